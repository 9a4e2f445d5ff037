"""What delivered.json holds beyond a plan."""

from pydantic import Field

from ladder.config.values import Record


class Planned(Record):
    """What the plan predicted for a rung."""

    crf: float
    bitrate_kbps: float
    ssim: float
    psnr: float
    scores: dict[str, float] = Field(default_factory=dict)
    """By other metrics, which delivery does not measure."""


class Check(Record):
    name: str
    ok: bool
    detail: str
    """What was found, in words."""


class Variant(Record):
    """A rung as the HLS manifest declares it. Its rates count the segments' bytes, with audio."""

    codecs: str
    peak_kbps: float
    average_kbps: float


class DeliveredRung(Record):
    name: str
    planned: Planned | None
    """Null for a rung that delivery added."""
    corrections: tuple[str, ...] = ()
    """What was changed to keep the rung within a limit."""
    checks: tuple[Check, ...]
    variant: Variant | None = None
    """Null unless the rung was packaged."""


class Delivery(Record):
    """Marks a plan whose rungs were encoded and hold the real figures."""

    rungs: tuple[DeliveredRung, ...]
    """In the order of the plan's rungs. Each one's file is NAME.mp4."""
    manifests: tuple[str, ...] = ()
    """File names."""
    plans: tuple[str, ...]
    """The file names of all delivered plans in the package, this one among them."""
