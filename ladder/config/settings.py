"""All settings, as one flat model: each is a YAML key, a flag and a keyword argument of the same name."""

from typing import Annotated, Literal

from ladder.config.audience import AudienceOptions
from ladder.config.delivery import DeliveryOptions
from ladder.config.encoding import EncodingOptions
from ladder.config.limits import Limits
from ladder.config.shots import ShotOptions
from ladder.config.source import SourceOptions
from ladder.config.values import Lowercase, Record

Effort = Literal["fast", "balanced", "exhaustive"]


class SearchOptions(Record):
    """How the ladder is searched for."""

    effort: Annotated[Effort, Lowercase] = "balanced"
    """fast, balanced, or exhaustive, which encodes the whole grid."""
    prior: str | None = None
    """A file from scripts/fit_prior.py with what to expect of a title. Default: the built-in one."""


class Config(DeliveryOptions, SourceOptions, AudienceOptions, Limits, ShotOptions, EncodingOptions, SearchOptions):
    """Everything that shapes a ladder."""


GROUPS = (SearchOptions, EncodingOptions, ShotOptions, Limits, AudienceOptions, SourceOptions, DeliveryOptions)
FILE_SETTINGS = ("prior", "audience", "fixed_ladder")
"""Those that may name a file."""
