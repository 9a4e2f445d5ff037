"""The base of every stored record, and values as people type them."""

import re
from fractions import Fraction
from typing import Annotated, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, PlainValidator, WithJsonSchema


class Record(BaseModel):
    """Immutable, finite and strict about keys. A field's docstring is its help text."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, use_attribute_docstrings=True
    )


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def pixels(self) -> int:
        return self.width * self.height


def _kbps(value: object) -> object:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"(\d+(?:\.\d*)?|\.\d+) *(?:([km])(?:bps|b/s|bit/s)?)?", value.strip().lower())
    if not match:
        raise ValueError(f"{value!r} is not a bitrate; write it as 4500, 4500k or 4.5M")
    return float(match[1]) * (1000 if match[2] == "m" else 1)


def _size_name(value: object) -> str:
    match = re.fullmatch(r"([1-9]\d{0,4}) *(?:p?|[x×] *([1-9]\d{0,4}))", str(value).strip().lower())
    if not match:
        raise ValueError(f"{value!r} is not a size; write it as 720p or 1280x720")
    return f"{match[1]}x{match[2]}" if match[2] else f"{match[1]}p"


def _fraction(value: object) -> Fraction:
    if not re.fullmatch(r"\d{1,10}(\.\d{1,20}|[/:][1-9]\d{0,9})?", text := str(value).strip()):
        raise ValueError(f"{value!r} is not a number or a ratio such as 30000/1001")
    if not (fraction := Fraction(text.replace(":", "/"))):
        raise ValueError("must be above 0")
    return fraction


def _listed(value: object) -> object:
    if isinstance(value, str):
        return [word.strip() for word in value.split(",")]
    return [value] if isinstance(value, int | float) else value


Kbps = Annotated[float, BeforeValidator(_kbps), Field(ge=1, le=1_000_000)]
SizeName = Annotated[str, BeforeValidator(_size_name)]
Ratio = Annotated[
    Fraction,
    PlainValidator(_fraction),
    PlainSerializer(lambda ratio: f"{ratio.numerator}/{ratio.denominator}"),
    WithJsonSchema({"type": "string", "pattern": r"^\d+/\d+$"}),
]
Lowercase = BeforeValidator(lambda value: str(value).strip().lower() if isinstance(value, str | int) else value)
CommaSeparated = BeforeValidator(_listed)
