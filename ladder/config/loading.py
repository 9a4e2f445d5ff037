"""Reads a config from a YAML file or a preset."""

from importlib.resources import files
from pathlib import Path

import yaml
from pydantic import ValidationError

from ladder.config.settings import Config
from ladder.errors import InputError, suggestion
from ladder.files import StrPath


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(files("ladder_configs"))).glob("*.yaml"))}


def load_config(config: Config | StrPath | None = None, **overrides: object) -> Config:
    """The settings of a Config, a YAML file or a named preset, with `overrides` on top."""
    if isinstance(config, Config):
        values = config.model_dump(exclude_unset=True)
    elif config is None:
        values = {}
    else:
        path = Path(config) if Path(config).is_file() else presets().get(str(config).lower())
        if path is None:
            raise InputError(f"{config}: no such file or preset; {suggestion(str(config), presets())}")
        values = yaml.safe_load(path.read_bytes()) or {}
    try:
        return Config.model_validate(values | overrides)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
