"""The one validation: every reader fills a `Draft`, which checks it and gives the document."""

import math
import re
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfjoint.documents import Document, Entity, Relation
from tfjoint.errors import InputError
from tfjoint.formats.fields import Record, integer, shown, wrong
from tfjoint.formats.offsets import Convert, Counting, token_starts
from tfjoint.notes import Notes

_SURROGATE = re.compile("[\ud800-\udfff]")
# Label Studio writes a line break within a mention as a backslash and an n.
_LAYOUT = re.compile(r"\s+|\\n")


def _letters(mention: str) -> str:
    return unicodedata.normalize("NFC", _LAYOUT.sub("", mention))


@dataclass
class Reading:
    """The options of one call to `stream`, and what it has met so far."""

    notes: Notes
    column: str | None = None
    labels: bool = True
    untyped: bool = False
    sound_labels: set[str] = field(default_factory=set)
    quoted: int = 0
    misquoted: int = 0
    first_misquote: str = ""
    brat_indexes: dict[Path, Any] = field(default_factory=dict)

    def require_sound_quotes(self) -> None:
        """A few mentions at odds with their offsets are strays; many mean the text has changed."""
        if self.misquoted > min(max(1, self.quoted // 10), max(0, self.quoted - 1) // 2):
            raise InputError(
                f"{self.first_misquote}. The offsets of {self.misquoted:,} of {self.quoted:,} "
                "mentions do not fit their text. Was the text changed after it was annotated?"
            )


class Draft:
    """A document as its file states it. Relations name entities by the format's own keys.

    A reader whose document spans many lines moves `where` along as it adds annotations.
    """

    def __init__(
        self, text: Any, where: str, reading: Reading, id: Any = None, meta: Record | None = None
    ) -> None:
        if not isinstance(text, str):
            raise wrong(where, "the text", "a string", text)
        if isinstance(id, bool) or not isinstance(id, str | int | None):
            id, meta = None, {**(meta or {}), "id": id}
        self.where = where
        self.reading = reading
        if not text.isascii() and _SURROGATE.search(text):
            self.note("texts in which half a surrogate pair became U+FFFD")
            text = _SURROGATE.sub("\ufffd", text)
        self.document = Document(text, id=id, meta=meta, source=where)
        self._entities: list[Entity] = []
        self._entity_wheres: list[str] = []
        self._fragments: dict[int, Sequence[tuple[int, int]]] = {}
        self._keys: dict[Hashable, int | None] = {}
        self._relations: list[tuple[Hashable, Hashable, str, float | None, str]] = []
        self._token_starts: list[int] = []

    @classmethod
    def of_tokens(
        cls,
        tokens: list[str],
        where: str,
        reading: Reading,
        id: Any = None,
        meta: Record | None = None,
    ) -> "Draft":
        text = " ".join(tokens)
        draft = cls(text, where, reading, id, meta)
        if draft.document.text != text:
            tokens = [_SURROGATE.sub("\ufffd", token) for token in tokens]
        draft.document.tokens = tokens
        draft._token_starts = token_starts(tokens)
        return draft

    def note(self, kind: str, count: int = 1) -> None:
        if count:
            self.reading.notes.add(kind, self.where, count)

    def keep_tokens(self, tokens: Any) -> None:
        """Keep tokens that came beside a text, if they are that text."""
        strings = isinstance(tokens, list) and set(map(type, tokens)) <= {str}
        if strings and " ".join(tokens) == self.document.text:
            self.document.tokens = tokens
        elif tokens:
            self.note("token lists left out: joined by spaces, they differ from the text")

    def entity(
        self, key: Hashable, start: Any, end: Any, label: Any, quote: Any = None, score: Any = None
    ) -> None:
        """Add a span of characters. `quote` is its text, where the format repeats that."""
        if type(start) is not int or type(end) is not int:
            start = integer(start, "an entity's start", self.where)
            end = integer(end, "an entity's end", self.where)
        if type(label) is not str or label not in self.reading.sound_labels:
            untyped = self.reading.untyped and not label
            label = None if untyped else self._label(label, "an entity's type")
        if quote is not None and type(quote) is not str:
            quote = str(quote)  # a spreadsheet makes a number of "2022"
        if score is not None:
            score = self._score(score)
        if key is not None:
            if self._keys.get(key) is not None:
                raise InputError(f"{self.where}: two entities have the id {shown(key)}.")
            self._keys[key] = len(self._entities)
        self._entities.append(Entity(start, end, label, quote or "", score))
        self._entity_wheres.append(self.where)

    def fragmented_entity(
        self, key: Hashable, fragments: Sequence[tuple[int, int]], label: Any, quote: str | None
    ) -> None:
        """Add the span that covers all the fragments."""
        self._fragments[len(self._entities)] = fragments
        self.entity(key, min(fragments)[0], max(end for _, end in fragments), label, quote)

    def token_entity(
        self, key: Hashable, first: Any, stop: Any, label: Any, score: Any = None
    ) -> None:
        """Add the span of `tokens[first:stop]`."""
        if type(first) is not int or type(stop) is not int:
            first = integer(first, "an entity's start", self.where)
            stop = integer(stop, "an entity's end", self.where)
        starts = self._token_starts
        if not 0 <= first <= stop < len(starts):
            raise InputError(
                f"{self.where}: entity {shown(label)} runs from token {first} to {stop} (end "
                f"exclusive), but there are {len(starts) - 1} tokens."
            )
        if first == stop:
            self.entity(key, 0, 0, label)
        else:
            self.entity(key, starts[first], starts[stop] - 1, label, None, score)

    def leave_out(self, key: Hashable, kind: str) -> None:
        """Count something that is no entity, so that a relation to it is a stray, not an error."""
        self._keys.setdefault(key, None)
        self.note(kind)

    def knows(self, key: Hashable) -> bool:
        return key in self._keys

    def has_entity(self, key: Hashable) -> bool:
        return self._keys.get(key) is not None

    def relation(self, head: Hashable, tail: Hashable, label: Any, score: Any = None) -> None:
        label = self._label(label, "a relation's type")
        score = None if score is None else self._score(score)
        self._relations.append((head, tail, label, score, self.where))

    def convert_offsets(self, counting: Counting) -> None:
        convert = counting.converter(self.document.text)
        moved = 0
        for entity in self._entities:
            span = convert(entity.start), convert(entity.end)
            moved += span != (entity.start, entity.end)
            entity.start, entity.end = span
        for index, fragments in self._fragments.items():
            self._fragments[index] = [(convert(start), convert(end)) for start, end in fragments]
        self.note(f"spans whose offsets were converted from {counting.name}", moved)

    def finish(self, countings: Sequence[Counting] = ()) -> Document:
        """`countings` are tried where the quoted mentions do not stand at their offsets."""
        if countings and (misses := self._misquotes()):
            text = self.document.text
            tried = {way: self._misquotes(way.converter(text)) for way in countings}
            best = min(tried, key=tried.__getitem__)
            if tried[best] < misses:
                self.convert_offsets(best)
        self._link(self._settle_entities())
        return self.document

    def _label(self, label: Any, name: str) -> str:
        stripped = label.strip() if isinstance(label, str) else ""
        if not stripped or (not stripped.isascii() and _SURROGATE.search(stripped)):
            raise wrong(self.where, name, "a name", label)
        if stripped != label:
            self.note("labels stripped of the spaces around them")
        self.reading.sound_labels.add(stripped)
        return stripped

    def _score(self, score: Any) -> float | None:
        if type(score) is int or (type(score) is float and math.isfinite(score)):
            return score
        self.note("scores left out: not a number")
        return None

    def _misquotes(self, convert: Convert = int) -> int:
        return sum(
            not self._fits_quote(index, convert)
            for index, entity in enumerate(self._entities)
            if entity.text
        )

    def _fits_quote(self, index: int, convert: Convert = int) -> bool:
        entity, text = self._entities[index], self.document.text
        fragments = self._fragments.get(index) or [(entity.start, entity.end)]
        spans = [(convert(start), convert(end)) for start, end in fragments]
        if any(end > len(text) for _, end in spans):
            return False
        found = " ".join([text[start:end] for start, end in spans])
        return found == entity.text or _letters(found) == _letters(entity.text)

    def _settle_entities(self) -> list[int | None]:
        """Move the sound entities into the document; return where each one went."""
        kept = self.document.entities
        places: list[int | None] = []
        seen: dict[tuple[int, int, str | None], int] = {}
        for index, entity in enumerate(self._entities):
            self.where = self._entity_wheres[index]
            if not self._settle(index, entity):
                places.append(None)
                continue
            place = seen.setdefault((entity.start, entity.end, entity.type), len(kept))
            if place == len(kept):
                kept.append(entity)
            else:
                self.note("repeated entities merged")
            places.append(place)
        return places

    def _settle(self, index: int, entity: Entity) -> bool:
        text = self.document.text
        if not 0 <= entity.start <= entity.end <= len(text):
            raise InputError(
                f"{self.where}: entity {shown(entity.text or entity.type)} runs from "
                f"{shown(entity.start)} to {shown(entity.end)}, but offsets must rise from 0 to "
                f"at most {len(text)}, the length of the text."
            )
        mention = text[entity.start : entity.end]
        if entity.text:
            self.reading.quoted += 1
            if entity.text != mention and not self._fits_quote(index):
                self._misquoted(entity, mention)
                return False
        entity.text = mention.strip()
        if not entity.text:
            self.note("entities left out: empty or only spaces")
            return False
        if entity.text != mention:
            self.note("spans trimmed of the spaces at their ends")
            entity.start += len(mention) - len(mention.lstrip())
            entity.end = entity.start + len(entity.text)
        return True

    def _misquoted(self, entity: Entity, mention: str) -> None:
        detail = (
            f"{self.where}: {shown(entity.text)} is marked at {entity.start} to {entity.end}, "
            f"where the text has {shown(mention)}"
        )
        self.reading.misquoted += 1
        self.reading.first_misquote = self.reading.first_misquote or detail
        self.reading.notes.add("entities left out: their offsets do not fit their text", detail)

    def _link(self, places: list[int | None]) -> None:
        seen = set()
        for head_key, tail_key, label, score, where in self._relations:
            self.where = where
            head, tail = self._place(head_key, label, places), self._place(tail_key, label, places)
            if head is None or tail is None:
                self.note("relations left out: one end was left out")
            elif (head, tail, label) in seen:
                self.note("repeated relations merged")
            else:
                seen.add((head, tail, label))
                self.document.relations.append(Relation(head, tail, label, score))

    def _place(self, key: Hashable, label: str, places: list[int | None]) -> int | None:
        if key not in self._keys:
            raise InputError(
                f"{self.where}: relation {shown(label)} points to entity {shown(key)}, which does "
                f"not exist. The entities here are {shown(list(self._keys))}."
            )
        index = self._keys[key]
        return None if index is None else places[index]
