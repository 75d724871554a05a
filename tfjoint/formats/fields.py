"""Values taken out of JSON records, with a plain error when one has the wrong shape."""

import reprlib
from collections.abc import Collection
from typing import Any

from tfjoint.errors import InputError

Record = dict[str, Any]

MAX_DEPTH = 100

_NAMES: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}
_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxdict, _SHORT.maxlevel = 60, 8, 2


def shown(value: Any) -> str:
    """A value cut to a length that suits a message."""
    return _SHORT.repr(value)


def wrong(where: str, name: str, expected: str, value: Any) -> InputError:
    found = "it is missing or null" if value is None else f"found {shown(value)}"
    return InputError(f"{where}: {name} must be {expected}, but {found}.")


def as_integer(value: Any) -> int | None:
    """Also takes 3.0 and "3", as data frames and spreadsheets write them."""
    if type(value) is int:
        return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str) and value.strip().isdecimal() and len(value) < 20:
        return int(value)
    return None


def integer(value: Any, name: str, where: str) -> int:
    number = as_integer(value)
    if number is None:
        raise wrong(where, name, "a whole number", value)
    return number


def listed(value: Any, name: str, where: str, of: type = dict) -> list[Any]:
    """A list whose items are all of the type `of`. A missing list is an empty one."""
    if value is None:
        return []
    if not isinstance(value, list):
        raise wrong(where, repr(name), "a list", value)
    if not set(map(type, value)) <= {of}:
        for item in value:
            if not isinstance(item, of):
                raise InputError(
                    f"{where}: each item of {name!r} must be {_NAMES[of]}, but found {shown(item)}."
                )
    return value


def first_item(value: Any) -> Any:
    """A look into what may be a list, for telling formats apart."""
    return value[0] if isinstance(value, list) and value else None


def mapping(value: Any, name: str, where: str) -> Record:
    if not isinstance(value, dict):
        raise wrong(where, repr(name), "an object", value)
    return value


def other_fields(record: Record, known: Collection[str], where: str) -> Record | None:
    """The record's `meta`, joined by the fields that its format does not define."""
    others = {key: value for key, value in record.items() if key not in known}
    if not others:
        return None
    if isinstance(others.get("meta"), dict | None):
        others = {**(others.pop("meta", None) or {}), **others}
    level: list[Any] = [others]
    for _ in range(MAX_DEPTH):
        level = [
            item
            for value in level
            for item in (value.values() if isinstance(value, dict) else value)
            if isinstance(item, dict | list)
        ]
        if not level:
            return others or None
    raise InputError(f"{where}: JSON is nested deeper than {MAX_DEPTH} levels.")
