"""The data that every part of tfjoint reads and writes."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from tfjoint.errors import InputError

MAX_CHARACTERS = 1_000_000


@dataclass(slots=True)
class Entity:
    """A mention. Offsets count code points, end exclusive: `document.text[start:end]`.

    `type` is None only for a given entity that the model is asked to type.
    """

    start: int
    end: int
    type: str | None = None
    text: str = ""
    score: float | None = None

    def to_dict(self) -> dict[str, Any]:
        fields = {"start": self.start, "end": self.end, "type": self.type, "text": self.text}
        return fields if self.score is None else {**fields, "score": self.score}


@dataclass(slots=True)
class Relation:
    """A directed relation. `head` and `tail` index the document's entities."""

    head: int
    tail: int
    type: str
    score: float | None = None

    def to_dict(self) -> dict[str, Any]:
        fields = {"head": self.head, "tail": self.tail, "type": self.type}
        return fields if self.score is None else {**fields, "score": self.score}


@dataclass(slots=True)
class Document:
    """A text with its entities and relations.

    `tokens` holds a corpus's own tokens where it came tokenized; `text` is then those tokens
    joined by single spaces. `meta` carries the user's other fields through unchanged. `source`
    names the file and record for messages, and is not written out. `error` says why extraction
    refused the text.

    `parse` is what the `li2017` preset reads: bracketed trees, or dependencies as the lists
    `words`, `tags`, `heads` and `labels`. `docs/li2017.md` describes both.
    """

    text: str
    entities: list[Entity] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    id: str | int | None = None
    tokens: list[str] | None = None
    meta: dict[str, Any] | None = None
    source: str = field(default="", compare=False, repr=False)
    error: str | None = None
    parse: str | dict[str, list] | None = None

    def __post_init__(self) -> None:
        for entity in self.entities:
            if not entity.text:
                entity.text = self.text[entity.start : entity.end]

    def to_dict(self) -> dict[str, Any]:
        """The document as one record of our JSON Lines format."""
        record = {
            "id": self.id,
            "text": self.text,
            "entities": [entity.to_dict() for entity in self.entities],
            "relations": [relation.to_dict() for relation in self.relations],
            "tokens": self.tokens,
            "parse": self.parse,
            "meta": self.meta,
            "error": self.error,
        }
        return {key: value for key, value in record.items() if value is not None}

    def _repr_html_(self) -> str:
        """How a notebook draws the document."""
        from tfjoint.display import draw  # here, since the drawing code imports this module

        return draw(self).html


def as_documents(documents: Iterable[Document]) -> list[Document]:
    listed = list(documents) if isinstance(documents, Iterable) else [documents]
    if isinstance(documents, str | Document) or not all(
        isinstance(item, Document) for item in listed
    ):
        raise InputError("Expected a list of documents, such as tfjoint.read(path) returns.")
    return listed


def place_of(document: Document, index: int) -> str:
    """What a message calls the document that stands at `index` in its list."""
    return document.source or f"document {index}"


def is_tokenized(document: Document) -> bool:
    """Whether the document has tokens of its own, and its text is still made of them."""
    return bool(document.tokens) and " ".join(document.tokens or ()) == document.text


def without_types(documents: Iterable[Document]) -> list[Document]:
    """Copies that keep only where the entities stand, for a model to type and relate them."""
    return [
        replace(d, entities=[Entity(e.start, e.end) for e in d.entities], relations=[])
        for d in documents
    ]


def require_ends(document: Document, where: str) -> None:
    for relation in document.relations:
        for end in (relation.head, relation.tail):
            if not 0 <= end < len(document.entities):
                raise InputError(
                    f"{where}: relation {relation.type!r} points to entity {end}, but there are "
                    f"{len(document.entities)} entities. Entity indices start at 0."
                )
