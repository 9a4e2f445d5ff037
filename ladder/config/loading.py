"""Reads a config from a YAML file or a preset."""

import os
from pathlib import Path

from ladder.config.settings import FILE_SETTINGS, Config
from ladder.documents import Document, read_yaml
from ladder.errors import InputError, suggestion
from ladder.files import StrPath
from ladder.validation import validated


def presets(folder: str = "") -> dict[str, Path]:
    from importlib.resources import files

    return {path.stem: path for path in sorted(Path(str(files("ladder_configs")), folder).glob("*.yaml"))}


def load_config(config: Config | StrPath | None = None, **overrides: object) -> Config:
    """The settings of a Config, a YAML file or a named preset, with `overrides` on top."""
    if isinstance(config, Config):
        document = Document("", config.model_dump(exclude_unset=True))
    else:
        document = Document("", {}) if config is None else _read(find_file(config))
    given = document.values | overrides
    return validated(Config, given, lambda where: "" if overrides.keys() & where[:1] else document.place(where))


def find_file(config: StrPath, folder: str = "") -> StrPath:
    """The file itself, or the preset of that name in a folder of presets."""
    if os.access(config, os.F_OK) and not Path(config).is_dir():
        return config
    if preset := presets(folder).get(str(config).lower()):
        return preset
    if Path(config).suffix or os.sep in str(config):
        return config  # reading it says what is wrong
    raise InputError(f"{config}: no such file or preset; {suggestion(str(config), presets(folder))}")


def _read(path: StrPath) -> Document:
    """A key may also be spelt as its flag is."""
    written = read_yaml(path, "a config")
    if not isinstance(written.values, dict | None):
        raise InputError(f"{path}: a config holds lines such as `max_bitrate: 4.5M`, with a space after the colon")
    lines = {(_setting(where[0]), *where[1:]): line for where, line in written.lines.items() if where}
    document = Document(written.name, {}, lines)
    for key, value in (written.values or {}).items():
        name = _setting(key)
        if name in document.values:
            raise InputError(f"{written.place((key,))}: {name} is given twice")
        # A file beside the config is found from any working folder.
        is_beside = name in FILE_SETTINGS and os.path.isfile(beside := Path(path).parent / str(value))  # noqa: PTH113
        document.values[name] = str(beside) if is_beside else value
    return document


def _setting(key: object) -> str:
    return str(key).lower().lstrip("-").replace("-", "_")
