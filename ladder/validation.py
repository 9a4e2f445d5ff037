"""Checks values against a record, and says in one line what is wrong and where."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ladder.documents import Location
from ladder.errors import InputError, suggestion

Model = TypeVar("Model", bound=BaseModel)

LONGEST_PART = 400


def validated(model: type[Model], values: object, place: Callable[[Location], str] = lambda _: "") -> Model:
    """`place` names the file and line of a value, as `Document.place` does."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is what helps.
        first = min(error.errors(include_url=False), key=lambda details: details["type"] != "extra_forbidden")
        location = tuple(step for step in first["loc"] if step != "[key]")
        parts = place(location), _path(location), _problem(model, first)
        raise InputError(": ".join(_shortened(part) for part in parts if part)) from None


def _path(location: Location) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).removeprefix(".")


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_PART else f"{text[: LONGEST_PART // 2]}…{text[-LONGEST_PART // 2 :]}"


def _problem(model: type[BaseModel], error: ErrorDetails) -> str:
    kind, found = error["type"], error["input"]
    if kind == "extra_forbidden":
        *parents, key = error["loc"]
        return f"unknown key; {suggestion(str(key), _keys(model, tuple(parents)))}"
    if kind == "missing":
        return "this is missing"
    if kind == "value_error":
        return str(error["ctx"]["error"])
    shown = {list: "a list", tuple: "a list", dict: "a mapping", type(None): "null"}.get(type(found)) or repr(found)
    if kind == "literal_error":
        choices = [choice.strip("'") for choice in re.split(", | or ", error["ctx"]["expected"])]
        return f"{shown} is not allowed; {suggestion(str(found), choices)}"
    if kind in _EXPECTED:
        return f"{shown} is not {_EXPECTED[kind]}"
    rule = re.sub(r"^\w+ should", "must", error["msg"]).replace(" after validation", "")
    return rule if kind in ("too_long", "too_short") else f"{rule}, not {shown}"


_EXPECTED = {
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "a number such as 2 or 1.5"),
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "a whole number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "yes or no"),
    **dict.fromkeys(("model_type", "dict_type"), "a mapping of keys to values"),
    "tuple_type": "a list",
    "string_type": "text",
}


def _keys(model: type[BaseModel], location: Location) -> list[str]:
    """The keys that the record at `location` takes."""
    for step in location:
        if isinstance(step, str) and step in model.model_fields:
            model = next(_records_in(model.model_fields[step].annotation), model)
    return list(model.model_fields)


def _records_in(annotation: object) -> Iterator[type[BaseModel]]:
    for inner in get_args(annotation):
        yield from _records_in(inner)
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
