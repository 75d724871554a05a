"""One element of a bulk job as a document. A bad element becomes a refusal, never an exception."""

import dataclasses
import io
from numbers import Integral
from typing import Any

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.formats import json_family
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import shown
from tfjoint.formats.source import Source
from tfjoint.notes import Notes

_WHERE = "the record"


class _Line(Source):
    """Lets the file readers parse a single line, so that they judge it as `predict` does."""

    def __init__(self, line: str) -> None:
        super().__init__(io.StringIO(line), None)
        self.name = _WHERE

    def at(self, line_number: int) -> str:
        return _WHERE


@dataclasses.dataclass(frozen=True)
class RecordParser:
    given_entities: bool = False
    column: str | None = None
    plain_text: bool = False

    def __call__(self, element: Any, notes: Notes) -> list[Document]:
        """Nothing for a blank line. A malformed element gives an `error`, and is kept in `meta`."""
        given = self.given_entities
        reading = Reading(notes, self.column, labels=given, untyped=given)
        try:
            documents = self._parse(element, reading)
            reading.require_sound_quotes()
            return documents
        except InputError as error:
            if isinstance(element, bytes):
                element = element.decode(errors="backslashreplace")
            kept = element if isinstance(element, str | dict) else repr(element)
            return [Document("", meta={"record": kept}, error=str(error))]

    def _parse(self, element: Any, reading: Reading) -> list[Document]:
        if isinstance(element, bytes):
            try:
                element = element.decode("utf-8-sig")
            except UnicodeDecodeError:
                raise InputError(f"{_WHERE} is not valid UTF-8.") from None
        if isinstance(element, str):
            if self.plain_text:
                return [Draft(element, _WHERE, reading).finish()]
            return list(json_family.read(_Line(element), reading))
        if isinstance(element, dict) and all(isinstance(key, str) for key in element):
            name, record = json_family.identify(element, _WHERE, self.column)
            document = json_family.PARSERS[name](record, _WHERE, reading)
            return [document] if document else []
        if isinstance(element, Document):
            return [self._checked(element)]
        raise InputError(f"{_WHERE} must be a line, a dict or a Document, not {shown(element)}.")

    def _checked(self, document: Document) -> Document:
        """A Document's fields can hold anything, and one wrong type would fail a whole batch."""
        entities = document.entities if self.given_entities else []
        if not isinstance(document.text, str) or not all(
            isinstance(e.start, Integral)
            and isinstance(e.end, Integral)
            and isinstance(e.type, str | None)
            for e in entities
        ):
            raise InputError(f"{_WHERE} needs a string as text, and whole numbers as offsets.")
        return dataclasses.replace(document, error=None)
