"""Annotations moved from character offsets onto tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tfjoint.documents import (
    MAX_CHARACTERS,
    Document,
    as_documents,
    is_tokenized,
    place_of,
    require_ends,
)
from tfjoint.errors import InputError
from tfjoint.notes import Notes
from tfjoint.tokens import Tokens, tokenize


class Mention(NamedTuple):
    """An entity as its first and last token. It is `exact` if their offsets are its own."""

    first: int
    last: int
    type: str
    exact: bool


class Arrow(NamedTuple):
    """A relation label on a pair of mentions; `forward` if the earlier one is the head."""

    label: str
    forward: bool


@dataclass(slots=True)
class Aligned:
    """A document in tokens. Mentions are sorted; `links` is keyed by (earlier, later) mention."""

    where: str
    words: list[str]
    paragraphs: list[int]
    mentions: list[Mention]
    links: dict[tuple[int, int], set[Arrow]]
    entity_count: int
    relation_count: int

    def gap(self, left: int, right: int) -> int:
        """How many tokens stand between two mentions; negative if they overlap."""
        return self.mentions[right].first - self.mentions[left].last - 1

    def crosses_blank_line(self, left: int, right: int) -> bool:
        return (
            self.paragraphs[self.mentions[left].first] != self.paragraphs[self.mentions[right].last]
        )


def align_all(
    documents: Iterable[Document], notes: Notes, own_tokens: bool = False
) -> list[Aligned]:
    """With `own_tokens`, a document that came tokenized is not split again."""
    return [
        align(document, place_of(document, index), notes, own_tokens)
        for index, document in enumerate(as_documents(documents))
    ]


def align(document: Document, where: str, notes: Notes, own_tokens: bool = False) -> Aligned:
    require_sound(document, where)
    tokens = tokens_of(document, own_tokens)
    starts, ends = tokens.starts.tolist(), tokens.ends.tolist()
    by_span: dict[tuple[int, int], Mention] = {}
    spans: list[tuple[int, int] | None] = []
    for entity in document.entities:
        first, last = bisect_right(ends, entity.start), bisect_left(starts, entity.end) - 1
        place = f"{where}, {entity.text[:40]!r}"
        if first > last:
            notes.add("entities left out: only whitespace", place)
            spans.append(None)
            continue
        exact = (starts[first], ends[last]) == (entity.start, entity.end)
        if not exact:
            notes.add("entities moved to the nearest token boundaries", place)
        mention = Mention(first, last, entity.type or "", exact)
        kept = by_span.setdefault((first, last), mention)
        if kept.type != entity.type:
            notes.add("entities left out: their tokens already have another type", place)
        if exact and not kept.exact:
            by_span[first, last] = mention
        spans.append((first, last))

    mentions = sorted(by_span.values())
    index = {(mention.first, mention.last): i for i, mention in enumerate(mentions)}
    links: dict[tuple[int, int], set[Arrow]] = {}
    for relation in document.relations:
        head, tail = spans[relation.head], spans[relation.tail]
        if head is None or tail is None or head == tail:
            notes.add("relations left out: their ends are not two separate mentions", where)
            continue
        ends_typed = (head, relation.head), (tail, relation.tail)
        if any(by_span[span].type != document.entities[end].type for span, end in ends_typed):
            notes.add("relations moved to the entity that was kept on the same tokens", where)
        pair = index[min(head, tail)], index[max(head, tail)]
        links.setdefault(pair, set()).add(Arrow(relation.type, head < tail))

    keys = [(entity.start, entity.end, entity.type) for entity in document.entities]
    return Aligned(
        where=where,
        words=[document.text[start:end] for start, end in zip(starts, ends, strict=True)],
        paragraphs=tokens.after_blank_line.cumsum().tolist(),
        mentions=mentions,
        links=links,
        entity_count=len(set(keys)),
        relation_count=len({(keys[r.head], keys[r.tail], r.type) for r in document.relations}),
    )


def tokens_of(document: Document, own_tokens: bool) -> Tokens:
    if not own_tokens or not is_tokenized(document):
        return tokenize(document.text)
    lengths = np.array(list(map(len, document.tokens or ())))
    ends = (lengths + 1).cumsum() - 1
    return Tokens(ends - lengths, ends, np.zeros(len(ends), bool))


def require_sound(document: Document, where: str) -> None:
    """Readers have checked all this; documents made in Python have not been through one."""
    length = len(document.text)
    if length > MAX_CHARACTERS:
        raise InputError(
            f"{where}: the text has {length:,} characters and the limit is {MAX_CHARACTERS:,}. "
            "Split it into several documents."
        )
    for entity in document.entities:
        if not 0 <= entity.start < entity.end <= length:
            raise InputError(
                f"{where}: entity {entity.start}:{entity.end} is not a span of this text, "
                f"which has {length} characters."
            )
        if not entity.type:
            raise InputError(f"{where}: entity {entity.text!r} has no type to learn from.")
    require_ends(document, where)
