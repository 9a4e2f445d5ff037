"""A plan, arranged as the page tells it."""

from dataclasses import dataclass
from functools import cached_property

from ladder.deliver.record import DeliveredRung
from ladder.reporting import figures
from ladder.schema import Plan, Rung
from ladder.select.comparison import Point

COLOURS = 8


@dataclass(frozen=True)
class RungView:
    rung: Rung
    colour: str
    """A CSS class, which all of one size share."""
    record: DeliveredRung | None
    fixed: Point | None
    """What the fixed ladder needs for the SSIM that was planned."""

    @property
    def style(self) -> str:
        return f"{'measured' if self.record else 'estimated'} {self.colour}"

    @property
    def label(self) -> str:
        return f"{min(self.rung.size)}p"

    @property
    def control(self) -> str:
        if crfs := self.rung.gop_crf:
            return f"CRF {min(crfs):.3g} to {max(crfs):.3g} by shot"
        return "two passes" if self.rung.two_pass_kbps else f"CRF {self.rung.crf:g}"


@dataclass(frozen=True)
class LadderView:
    plan: Plan

    @cached_property
    def sizes(self) -> list[tuple[int, int]]:
        """From the largest down."""
        curves = [(curve.width, curve.height) for curve in self.plan.curves]
        return sorted({*curves, *(rung.size for rung in self.plan.rungs)}, reverse=True)

    def colour(self, width: int, height: int) -> str:
        return f"size{self.sizes.index((width, height)) % COLOURS}" if (width, height) in self.sizes else ""

    @cached_property
    def rows(self) -> list[RungView]:
        """From the top rung down."""
        plan = self.plan
        records = {record.name: record for record in plan.delivery.rungs} if plan.delivery else {}
        equal = plan.comparison.equal_quality if plan.comparison else {}
        return [
            RungView(rung, self.colour(*rung.size), records.get(rung.name), equal.get(rung.name))
            for rung in reversed(plan.rungs)
        ]

    @cached_property
    def worst(self) -> RungView:
        return min(self.rows, key=lambda row: row.rung.worst.ssim)

    def line_style(self, row: RungView) -> str:
        """Every second rung of a size is paler."""
        alike = [other.rung.name for other in self.rows if other.colour == row.colour]
        return row.colour + " paler" * (alike.index(row.rung.name) % 2)

    @property
    def longest_bar(self) -> float:
        return max(max(row.rung.bitrate_kbps, row.fixed.bitrate_kbps if row.fixed else 0) for row in self.rows)

    @property
    def encoder(self) -> str:
        """From the plan alone: a report needs no encoder plugin."""
        words = *dict.fromkeys(rung.encoder for rung in self.plan.rungs), self.plan.config.preset
        source = self.plan.source
        depth = source.colour.video_range if source.hdr else "10-bit" if source.bit_depth == 10 else None
        return " ".join(filter(None, (*words, depth)))

    @property
    def failures(self) -> list[str]:
        found = []
        for row in self.rows:
            if row.record:
                found += [
                    f"{row.rung.name} failed the {c.name} check: {c.detail}" for c in row.record.checks if not c.ok
                ]
            elif row.rung.geometry and not row.rung.geometry.ok:
                found.append(f"{row.rung.name} failed the geometry check: {row.rung.geometry.cause}")
        return found

    @property
    def notes(self) -> list[str]:
        corrections = [f"{row.rung.name}: {text}" for row in self.rows if row.record for text in row.record.corrections]
        return [note for note in (*self.plan.notes, *corrections) if note not in self.failures]

    @property
    def legend(self) -> list[tuple[str, str]]:
        return [(self.colour(*size), figures.size(*size)) for size in self.sizes]
