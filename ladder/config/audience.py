"""Settings about who watches, and what the ladder is compared with."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ladder.config.values import Lowercase, Record

Goal = Literal["steps", "quality", "traffic"]
Named = BeforeValidator(lambda value: value.__fspath__() if hasattr(value, "__fspath__") else value)


class AudienceOptions(Record):
    """Who watches."""

    audience: Annotated[str, Named, Field(min_length=1)] | None = None
    """Viewers' bandwidths and screens: a YAML or CSV file, or an illustrative preset (mixed, mobile, television)."""
    optimise: Annotated[Goal, Lowercase] | None = None
    """Place the rungs in even steps, for the audience's best quality, or for its least traffic. Default: traffic if
    expected_ssim is given, quality if an audience is, and else steps."""
    expected_ssim: float | None = Field(None, gt=0, lt=1)
    """The mean over the viewers that the least traffic must give. Default: what even steps give."""
    headroom: float = Field(0.2, ge=0, le=0.9)
    """The share of a viewer's bandwidth that the player keeps free for audio and peaks."""
    fixed_ladder: Annotated[str, Named, Field(min_length=1)] | None = None
    """The ladder to compare with: a YAML or CSV file, apple-h264 or apple-hevc. Default: Apple's, by the codec."""

    @model_validator(mode="after")
    def _goal_is_clear(self) -> Self:
        if self.expected_ssim and self.goal != "traffic":
            raise ValueError(f"expected_ssim is for optimise=traffic, but optimise is {self.optimise}")
        return self

    @property
    def goal(self) -> Goal:
        return self.optimise or ("traffic" if self.expected_ssim else "quality" if self.audience else "steps")
