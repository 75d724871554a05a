"""Documents cut into training rows: one per passage, or overlapping ones for a long passage."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfjoint.alignment import Aligned
from tfjoint.schema import Schema

_SHORTEST_CORE = 192
_CONTEXT = 16


class Row(NamedTuple):
    """One run of tokens with its annotations; `batches.SHAPES` describes the columns."""

    words: np.ndarray
    mentions: np.ndarray
    links: np.ndarray
    scored: tuple[int, int, int, int] = (0, 0, 0, 0)


def make_rows(corpus: list[Aligned], schema: Schema) -> tuple[list[Row], list[str]]:
    """The rows, and the words that they number from 1. `corpus` must fit the schema."""
    numbers = dict.fromkeys(word for document in corpus for word in document.words)
    words = {word: number for number, word in enumerate(numbers, 1)}
    types = {name: number for number, name in enumerate(schema.entity_types, 1)}
    classes = {arrows: number for number, arrows in enumerate(schema.relation_classes)}
    rows: list[Row] = []
    for document in corpus:
        mentions = [(m.first, m.last, types[m.type], m.exact) for m in document.mentions]
        links = [(*pair, classes[tuple(sorted(found))]) for pair, found in document.links.items()]
        whole = Row(
            np.array([words[word] for word in document.words], np.int32),
            np.array(mentions, np.int32).reshape(-1, 4),
            np.array(sorted(links), np.int32).reshape(-1, 3),
        )
        # The first row answers for all gold items, those out of the model's reach included.
        totals = document.entity_count, document.relation_count
        for start, stop, core_start, core_stop in _windows(document, schema):
            row = whole if stop - start == len(whole.words) else _cut(whole, start, stop)
            rows.append(row._replace(scored=(core_start - start, core_stop - start, *totals)))
            totals = 0, 0
    return rows, list(words)


def _windows(document: Aligned, schema: Schema) -> Iterator[tuple[int, int, int, int]]:
    """Each relation that starts in a window's core lies wholly in that window."""
    after = schema.reach + 2 * schema.width
    core = max(_SHORTEST_CORE, 2 * after)
    paragraphs = document.paragraphs if schema.blank_lines_split else [0] * len(document.words)
    first = 0
    for _, tokens in itertools.groupby(paragraphs):
        end = first + len(list(tokens))
        for start in range(first, end, core):
            stop = end if start + core + after >= end else start + core
            yield max(first, start - _CONTEXT), min(end, stop + after), start, stop
            if stop == end:
                break
        first = end


def _cut(whole: Row, start: int, stop: int) -> Row:
    low, high = np.searchsorted(whole.mentions[:, 0], [start, stop])
    kept = whole.mentions[low:high, 1] < stop
    links = whole.links[slice(*np.searchsorted(whole.links[:, 0], [low, high]))]
    links = links[links[:, 1] < high] - np.array([low, low, 0], np.int32)
    links = links[kept[links[:, 0]] & kept[links[:, 1]]]
    links[:, :2] = (kept.cumsum() - 1)[links[:, :2]]
    mentions = whole.mentions[low:high][kept] - np.array([start, start, 0, 0], np.int32)
    return Row(whole.words[start:stop], mentions, links)
