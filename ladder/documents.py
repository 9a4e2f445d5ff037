"""Reads the YAML and JSON files that people edit, within limits on size and nesting."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ladder.errors import InputError
from ladder.files import StrPath

if TYPE_CHECKING:
    import yaml

LARGEST_YAML_BYTES, MOST_YAML_VALUES = 64 * 1024, 10_000
LARGEST_JSON_BYTES, MOST_JSON_VALUES = 64 * 1024**2, 4_000_000
DEEPEST = 16

Location = tuple[str | int, ...]


@dataclass
class Document:
    """A file's values, and where each one stands."""

    name: str
    values: Any = None
    lines: dict[Location, int] = field(default_factory=dict)

    def place(self, location: Location) -> str:
        known = (location[:end] for end in range(len(location), 0, -1) if location[:end] in self.lines)
        return next((f"{self.name}, line {self.lines[part]}" for part in known), self.name)


def read_text(path: StrPath, largest_bytes: int, what: str, errors: str = "replace") -> str:
    """UTF-8, or UTF-16 as Windows writes it. By default any other byte becomes U+FFFD, harmless in a comment."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(largest_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', str(error)).lower()}") from error
    encoding = json.detect_encoding(data)
    if "\0" in data[:512].decode(encoding, "replace"):
        raise InputError(f"{path}: this is not a text file, so it cannot be {what}")
    if len(data) > largest_bytes:
        limit = f"{largest_bytes // 1024**2} MiB" if largest_bytes >= 1024**2 else f"{largest_bytes // 1024} KiB"
        raise InputError(f"{path}: the file is too large: {what} may have at most {limit}")
    try:
        return data.decode(encoding, errors).rstrip("\x1a")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: {_NOT_UTF8}") from error


def read_json(path: StrPath, what: str) -> Document:
    """`what` names the kind of file in errors, such as "a plan"."""
    text = read_text(path, LARGEST_JSON_BYTES, what, errors="strict")
    # A list, an object or a key takes the memory of many numbers, so it counts as twenty.
    if text.count(",") + 20 * sum(map(text.count, "[{:")) > MOST_JSON_VALUES:
        raise InputError(f"{path}: the file is too large: {what} may have at most {MOST_JSON_VALUES:,} values")
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty")
    try:
        values = json.loads(text, object_pairs_hook=_without_repeats)
        _check_depth(values)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not the JSON of {what}: {_json_problem(error)}") from error
    except RecursionError as error:
        raise InputError(f"{path}: {_TOO_DEEP}") from error
    except ValueError as error:
        raise InputError(f"{path}: {str(error).partition(';')[0]}") from error
    return Document(str(path), values)


_TOO_DEEP = f"values are nested more than {DEEPEST} deep"
_NOT_UTF8 = "a character here is not UTF-8; save the file as UTF-8"


def _json_problem(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 20].partition("\n")[0].strip()
    if error.pos >= len(error.doc.rstrip()):
        return "the file ends too early"
    if found.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        return f"there is a comma before the closing {found[0]}"
    return f"{error.msg.lower().removesuffix(' at')} at {found!r}"


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(values := dict(pairs)) < len(pairs):
        raise ValueError(f"{Counter(key for key, _ in pairs).most_common(1)[0][0]} is given twice")
    return values


def _check_depth(value: object, depth: int = 1) -> None:
    if isinstance(value, dict | list):
        if depth > DEEPEST:
            raise RecursionError
        for inner in value.values() if isinstance(value, dict) else value:
            if not isinstance(inner, float):
                _check_depth(inner, depth + 1)


def read_yaml(path: StrPath, what: str) -> Document:
    """Every scalar stays text, as a flag's value does: YAML's own types would take 32:27 for 1947 and `off` for false.

    A key with no value is left out.
    """
    import yaml

    text = read_text(path, LARGEST_YAML_BYTES, what).expandtabs(2).replace("\xa0", " ")
    document = Document(str(path))
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):  # unlike composing, this does not recurse
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST:
                raise InputError(f"{path}: {_TOO_DEEP}")
        roots = [root for root in yaml.compose_all(text, yaml.BaseLoader) if root.value]
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if error.context and "scanning" in error.context else error.problem_mark
        raise InputError(f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML: {error.problem}") from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line}: not valid YAML: {error.reason}") from error
    if len(roots) > 1:
        raise InputError(f"{path}, line {roots[1].start_mark.line + 1}: a second YAML document starts here")
    document.values = _yaml_value(roots[0], (), document) if roots else None
    return document


def _yaml_value(node: "yaml.Node", location: Location, document: Document) -> object:
    """Aliases are expanded here, so the limits hold for what they stand for."""
    import yaml

    document.lines.setdefault(location, node.start_mark.line + 1)
    if len(document.lines) > MOST_YAML_VALUES:
        raise InputError(f"{document.name}: the file stands for more than {MOST_YAML_VALUES:,} values")
    if len(location) > DEEPEST:
        raise InputError(f"{document.name}: {_TOO_DEEP}")
    if isinstance(node.value, str):
        if "\ufffd" in node.value:
            raise InputError(f"{document.place(location)}: {_NOT_UTF8}")
        is_null = not getattr(node, "style", None) and node.value.lower() in ("", "~", "null")
        return None if is_null else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_yaml_value(item, (*location, index), document) for index, item in enumerate(node.value)]
    values = {}
    for key, inner in node.value:
        place, where = f"{document.name}, line {key.start_mark.line + 1}", (*location, key.value)
        if not isinstance(key.value, str):
            raise InputError(f"{place}: a key must be a word")
        if where in document.lines:
            raise InputError(f"{place}: {key.value} is given twice, here and on line {document.lines[where]}")
        document.lines[where] = key.start_mark.line + 1
        if (value := _yaml_value(inner, where, document)) is not None:
            values[key.value] = value
    return values
