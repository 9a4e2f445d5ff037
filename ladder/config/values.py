"""The base of every stored record, and values as people type them."""

import re
from fractions import Fraction
from typing import Annotated, NamedTuple

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
)
from pydantic_core import CoreSchema


class Record(BaseModel):
    """Immutable, finite and strict about keys. A field's docstring is its help text."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, use_attribute_docstrings=True
    )

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _stop_at_first_error(schema)
        return schema


def _stop_at_first_error(schema: object) -> None:
    """Or a list of a million wrong values would cost a gigabyte of errors."""
    if isinstance(schema, dict):
        if schema.get("type") == "tuple":
            schema["fail_fast"] = True
        for key in schema.keys() & {"schema", "fields"}:
            for inner in schema[key].values() if key == "fields" else [schema[key]]:
                _stop_at_first_error(inner)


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
    match = re.fullmatch(r"(\d+(?:\.\d*)?|\.\d+) *(?:([km])(?:b|bits?)?(?:ps|/s)?)?", value.strip().lower())
    if not match:
        raise ValueError(f"{value!r} is not a bitrate; write it as 4500, 4500k or 4.5M")
    if not match[2] and float(match[1]) >= 100_000:  # ffmpeg would take it for bit/s
        raise ValueError(f"{value} could be bit/s or kbit/s; give it a unit, such as {float(match[1]) / 1000:g}k")
    return float(match[1]) * (1000 if match[2] == "m" else 1)


def size_name(value: object) -> str:
    text = str(value).strip().lower()
    match = re.fullmatch(r"([1-9]\d{0,4}) *(?:p?|[x×] *([1-9]\d{0,4}))", {"4k": "2160p"}.get(text, text))
    if not match:
        raise ValueError(f"{value!r} is not a size; write it as 720p or 1280x720")
    return f"{match[1]}x{match[2]}" if match[2] else f"{match[1]}p"


# Taken to the letter, a limit of 29.97 would halve the rate of a source that everyone calls 29.97.
_ROUNDED_RATES = {"23.976": 24, "23.98": 24, "29.97": 30, "47.952": 48, "59.94": 60, "119.88": 120}


def _fraction(value: object) -> Fraction:
    text = re.sub(r" ?([/:]) ?", r"\1", str(value).strip())
    if whole := _ROUNDED_RATES.get(text.rstrip("0")):
        return Fraction(whole * 1000, 1001)
    if not re.fullmatch(r"\d{1,10}(\.\d{1,20}|[/:][1-9]\d{0,9})?", text):
        raise ValueError(f"{value!r} is not a number or a ratio such as 30000/1001")
    if not (fraction := Fraction(text.replace(":", "/"))):
        raise ValueError("must be above 0")
    return fraction


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"(?:(?:(\d{1,4}):)?(\d{1,6}):)?(\d+(?:\.\d*)?|\.\d+) *s?", value.strip().lower())
    if not match:
        raise ValueError(f"{value!r} is not a time; write it as 90, 90.5 or 1:30")
    return int(match[1] or 0) * 3600 + int(match[2] or 0) * 60 + float(match[3])


def _crop_box(value: object) -> str:
    if not re.fullmatch(r"\d{1,5}[:x×]\d{1,5}([:+]\d{1,5}[:+]\d{1,5})?", text := str(value).lower().replace(" ", "")):
        raise ValueError(f"{value!r} is not a crop; write it as WIDTH:HEIGHT:X:Y, such as 1920:800:0:140")
    return re.sub(r"\D", ":", text)


def _listed(value: object) -> object:
    if isinstance(value, str):
        return [word.strip() for word in value.split(",")]
    return [value] if isinstance(value, int | float) else value


Kbps = Annotated[float, BeforeValidator(_kbps), Field(ge=1, le=1_000_000)]
SizeName = Annotated[str, BeforeValidator(size_name)]
Seconds = Annotated[float, BeforeValidator(_seconds), Field(ge=0, le=1_000_000)]
CropBox = Annotated[str, BeforeValidator(_crop_box)]
Ratio = Annotated[
    Fraction,
    PlainValidator(_fraction),
    PlainSerializer(lambda ratio: f"{ratio.numerator}/{ratio.denominator}"),
    WithJsonSchema({"type": "string", "pattern": r"^\d+/\d+$"}),
]
Lowercase = BeforeValidator(lambda value: str(value).strip().lower() if isinstance(value, str | int) else value)
CommaSeparated = BeforeValidator(_listed)
Whole = BeforeValidator(lambda value: int(value) if re.fullmatch(r"\d{1,9}", str(value).strip()) else value)
