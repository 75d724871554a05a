"""The objects of a JSON file, whether it holds an array, one a line, or one after another."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tfjoint.errors import InputError
from tfjoint.formats.fields import MAX_DEPTH, Record, shown
from tfjoint.formats.source import Source

# pandas writes NaN for a missing value, which JSON spells null.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
_SPACE = re.compile(r"[\s\ufeff]*")
_OPENING = re.compile(r"""(\[\s*)*\{\s*["'}]|\[\s*\[\s*"|\[\s*\]\s*$""")


class NotADocument(InputError):
    """Sound JSON of a shape that no reader knows."""


def recognises(source: Source) -> bool:
    """Prose may open with a bracket too, so look at what follows it."""
    if source.suffix in (".json", ".jsonl", ".ndjson"):
        return True
    for count in (1, 2, 3):  # one line at a time, so that a pipe is not kept waiting
        head = " ".join(line[:1000] for line in source.peek(count)).strip()
        if head.strip("[{ \t"):
            return bool(_OPENING.match(head))
    return False


def records(source: Source) -> Iterator[tuple[Record, str]]:
    """Each object with its place. JSON Lines are never held more than a line at a time."""
    first = "".join(source.peek(1)).strip()
    one_a_line = first.startswith("{") and first.endswith("}")
    for value, where in _each_line(source) if one_a_line else _whole_file(source):
        if not isinstance(value, dict):
            raise NotADocument(
                f'{where}: expected an object such as {{"text": "..."}}, found {shown(value)}.'
            )
        yield value, where


def _each_line(source: Source) -> Iterator[tuple[Any, str]]:
    for number, line in source.lines():
        position = _skip_space(line, 0)
        while position < len(line):
            value, position = _decode(line, position, source, number)
            yield value, source.at(number)


def _whole_file(source: Source) -> Iterator[tuple[Any, str]]:
    for number, value in enumerate(_values(source.rest(), source), 1):
        yield value, f"{source.name}, record {number}"


def _values(text: str, source: Source) -> Iterator[Any]:
    """Arrays are decoded an item at a time: a large one, decoded whole, fills the memory."""
    position = _skip_space(text, 0)
    while position < len(text):
        if text[position] != "[":
            value, position = _decode(text, position, source)
            yield value
            continue
        position = _skip_space(text, position + 1)
        while not text.startswith("]", position):
            value, position = _decode(text, position, source)
            yield value
            if text.startswith(",", position):
                position = _skip_space(text, position + 1)
            elif not text.startswith("]", position):
                raise _broken(json.JSONDecodeError("Expecting ',' or ']'", text, position), source)
        position = _skip_space(text, position + 1)


def _skip_space(text: str, position: int) -> int:
    return _SPACE.match(text, position).end()  # type: ignore[union-attr]


def _decode(text: str, position: int, source: Source, line: int | None = None) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        raise _broken(error, source, line) from None
    except (RecursionError, ValueError) as error:
        where = source.at(line or text.count("\n", 0, position) + 1)
        if isinstance(error, RecursionError):
            raise InputError(f"{where}: JSON is nested deeper than {MAX_DEPTH} levels.") from None
        raise InputError(f"{where}: a number has too many digits.") from None
    return value, _skip_space(text, end)


def _broken(error: json.JSONDecodeError, source: Source, line: int | None = None) -> InputError:
    near = error.doc[error.pos : error.pos + 30].strip()
    found = f"at {near!r}" if near else "where it ends, so it may have been cut short"
    return InputError(
        f"{source.at(line or error.lineno)}: broken JSON {found} "
        f"({error.msg.removesuffix(' at')}, column {error.colno})."
    )


def encode(record: Record) -> bytes:
    """Half a surrogate pair has no UTF-8, but its backslash form is a sound JSON escape."""
    return _ENCODER.encode(record).encode(errors="backslashreplace")
