"""What a batch asks of each title, what it says of it, and what it remembers in the title's folder."""

import hashlib
import re
from pathlib import Path
from typing import Literal, Self

from ladder.config.values import Record
from ladder.files import write_text

RECORD, PLAN = ".ladder-title.json", "plan.json"
LOCK = ".ladder-batch-lock"

Product = Literal["mp4", "hls", "dash"]


class TitleResult(Record):
    """A row of the summary. An encoded title has its real figures, and a failed one has none."""

    title: str
    status: Literal["planned", "encoded", "failed"]
    source: str
    folder: str | None = None
    """Within the batch's folder. It holds plan.json and report.html."""
    width: int | None = None
    height: int | None = None
    duration_s: float | None = None
    rungs: tuple[str, ...] = ()
    top_kbps: float | None = None
    top_ssim: float | None = None
    storage_mb: float | None = None
    """Of all the rungs' video."""
    traffic_kbps: float | None = None
    """The planned mean over the audience."""
    fixed_traffic_kbps: float | None = None
    """What the fixed ladder needs for the same quality."""
    traffic_saved: float | None = None
    storage_saved: float | None = None
    extrapolated: bool | None = None
    """Whether the last three rest on an extrapolated point."""
    notes: tuple[str, ...] = ()
    error: str | None = None


class BatchResult(Record):
    """What summary.json holds."""

    batch_format: Literal[1] = 1
    titles: tuple[TitleResult, ...]
    """In the order in which they were found."""
    unchanged: int
    """How many of them an earlier run had finished."""
    passed_over: tuple[str, ...]
    """Files in the folders that do not end like a video."""

    @property
    def failed(self) -> list[TitleResult]:
        return [title for title in self.titles if title.status == "failed"]


class TitleRecord(Record):
    """With only `source`, it claims a folder for a title."""

    source: str
    stamp: str = ""
    """The source's, when it was last found to match the plan."""
    settings: str = ""
    """A digest of all else that the plan depends on."""
    plan: str = ""
    """A digest of plan.json as it was made."""
    seen_plan: str = ""
    """The same, as it was reported and encoded. The user may have edited it."""
    products: frozenset[Product] = frozenset()
    """All that were ever made in the folder."""
    sizes: dict[str, int] = {}  # noqa: RUF012 (pydantic copies it)
    """Of each file that encoding that plan left."""
    result: TitleResult | None = None

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json((folder / RECORD).read_bytes())
        except (OSError, ValueError):
            return None

    def write(self, folder: Path) -> None:
        write_text(folder / RECORD, self.model_dump_json())

    def holds(self, folder: Path, products: frozenset[Product]) -> bool:
        """Whether these products were made from the plan that is there now, and are still whole."""
        try:
            whole = all((folder / name).stat().st_size == size for name, size in self.sizes.items())
        except OSError:
            return False
        made = self.products if self.sizes else frozenset()
        return whole and products <= made and self.seen_plan == plan_digest(folder)


def plan_digest(folder: Path) -> str | None:
    """Without the plan's stats, which only tell how much of it came from the cache."""
    try:
        return hashlib.sha256(re.sub(rb'"stats": {[^}]*}', b"", (folder / PLAN).read_bytes())).hexdigest()
    except OSError:
        return None
