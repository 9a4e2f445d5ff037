"""Settings: their model, and how they are read from YAML."""

from ladder.config.loading import load_config
from ladder.config.settings import Config

__all__ = ["Config", "load_config"]
