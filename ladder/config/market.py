"""Audiences and fixed ladders, from a user's file or a preset."""

from pathlib import Path
from statistics import median_low
from typing import Annotated, NamedTuple, Self, TypeVar

import av
from pydantic import BeforeValidator, Field, model_validator

from ladder.config.audience import AudienceOptions
from ladder.config.loading import find_file, presets
from ladder.config.values import Kbps, Record, SizeName
from ladder.documents import read_yaml
from ladder.encoder import Encoder
from ladder.errors import InputError
from ladder.select.ceiling import EFFICIENT_CODECS
from ladder.tables import read_csv
from ladder.validation import validated

DEFAULT_AUDIENCE = "mixed"
MOST_VIEWER_ROWS = 10_000
LEAST_USUAL_KBPS = 100

Share = Annotated[float, BeforeValidator(lambda value: str(value).strip().removesuffix("%")), Field(ge=0, le=1e15)]
Name = Annotated[str, Field(max_length=200)]


class Viewers(Record):
    bandwidth: Kbps
    up_to: Kbps | None = None
    """If set, their bandwidths are spread up to this, evenly in the logarithm."""
    screen: SizeName | None = None
    """The largest size that their player takes. Default: any."""
    share: Share | None = None
    """A weight in any unit. Default: all rows weigh the same."""

    @model_validator(mode="after")
    def _range_is_in_order(self) -> Self:
        if self.up_to and self.up_to < self.bandwidth:
            raise ValueError(f"up_to ({self.up_to:g}) is below bandwidth ({self.bandwidth:g})")
        return self


class Audience(Record):
    name: Name
    illustrative: bool = False
    """Whether its figures are made up."""
    viewers: tuple[Viewers, ...] = Field(min_length=1, max_length=MOST_VIEWER_ROWS)

    @model_validator(mode="after")
    def _shares_add_up(self) -> Self:
        shares = [row.share for row in self.viewers]
        if None in shares and set(shares) != {None}:
            raise ValueError(f"viewers[{shares.index(None)}] has no share; give one in every row or in none")
        if set(shares) == {0}:
            raise ValueError("every share is 0")
        return self

    @model_validator(mode="after")
    def _unit_is_plausible(self) -> Self:
        if (usual := median_low(row.up_to or row.bandwidth for row in self.viewers)) < LEAST_USUAL_KBPS:
            raise ValueError(f"half of the bandwidths are {usual:g} kbit/s or less; for Mbit/s, write {usual:g}M")
        return self


class FixedRung(Record):
    size: SizeName
    bitrate: Kbps


class FixedLadder(Record):
    name: Name
    rungs: tuple[FixedRung, ...] = Field(min_length=1, max_length=30)


class Market(NamedTuple):
    audience: Audience
    fixed: FixedLadder


def load_market(options: AudienceOptions, encoder: Encoder) -> Market:
    codec = av.Codec(encoder.codec, "w").canonical_name
    audience = options.audience or presets("audiences")[DEFAULT_AUDIENCE]
    fixed = options.fixed_ladder or presets("ladders")["apple-hevc" if codec in EFFICIENT_CODECS else "apple-h264"]
    return Market(
        _load(Audience, Path(find_file(audience, "audiences")), "an audience", "viewers", Viewers),
        _load(FixedLadder, Path(find_file(fixed, "ladders")), "a fixed ladder", "rungs", FixedRung),
    )


Table = TypeVar("Table", Audience, FixedLadder)


def _load(model: type[Table], path: Path, what: str, rows: str, row: type[Record]) -> Table:
    is_yaml = path.suffix.lower() in (".yaml", ".yml", ".json")
    document = read_yaml(path, what) if is_yaml else read_csv(path, what, rows, list(row.model_fields))
    if not isinstance(document.values, dict):
        raise InputError(f"{path}: {what} has a line `{rows}:`, and below it a list")
    return validated(model, {"name": path.stem[:200]} | document.values, document.place)
