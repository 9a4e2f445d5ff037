"""Settings of the packaged stream."""

from pydantic import Field

from ladder.config.values import Record


class DeliveryOptions(Record):
    """How rungs are packaged."""

    segment_seconds: float = Field(6.0, ge=0.1, le=60)
    """Length of an HLS or DASH segment."""
