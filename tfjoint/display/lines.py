"""Where a text is broken into lines, and which way each line reads."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

Span = tuple[int, int]

_PARAGRAPH = re.compile(r"[^\r\n\f\u2028\u2029]+\s*|\s+")
_BLANK_LINE = re.compile(r"\n\s*\n|[\f\u2029]")
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}
_SHORTEST_LINE = 0.55
# What it costs to cut each of these; an arrow costs 1.
_ENTITY, _WORD, _CHARACTER = 100, 10_000, 1_000_000


class Line(NamedTuple):
    start: int
    end: int
    direction: str
    before_blank: bool


def break_lines(
    text: str, width: int, entities: Sequence[Span], arrows: Sequence[Span], extra: np.ndarray
) -> Iterator[Line]:
    """Lines that cover `text` and cut as few entities and arrows as they can.

    Args:
        width: in Latin characters.
        extra: the further width that labels need at each character.
    """
    cuts = np.zeros(len(text) + 1, int)
    for spans, cost in ((entities, _ENTITY), (arrows, 1)):
        for start, end in spans:
            cuts[start + 1 : end] += cost
    reach = np.concatenate([[0], np.cumsum(extra + list(map(_width, text)))])
    for paragraph in _PARAGRAPH.finditer(text):
        start, end = paragraph.span()
        ways = directions(paragraph[0])
        direction = "rtl" if ways.count("rtl") > ways.count("ltr") else "ltr"
        last = start + len(paragraph[0].rstrip())
        while reach[last] - reach[start] > width and last - start > 1:
            limits = reach[start] + np.array([_SHORTEST_LINE * width, width])
            near, far = (reach.searchsorted(limits, "right") - 1).clip(start + 1, last - 1)
            cut = min(range(far, near - 1, -1), key=lambda at: cuts[at] + _cost(text, at))
            yield Line(start, cut, direction, False)
            start = cut
        yield Line(start, end, direction, bool(_BLANK_LINE.search(text, last, end)))


def directions(text: str) -> list[str]:
    """The direction of each character that has one."""
    return list(filter(None, map(_DIRECTIONS.get, map(unicodedata.bidirectional, text))))


def isolated(text: str) -> str:
    """`text` such that, if it reads right to left, it cannot reorder the words around it."""
    return f"\u2068{text}\u2069" if "rtl" in directions(text) else text


def pointing(head: str, tail: str) -> str:
    """An arrow between two `isolated` texts. It is not mirrored, so it must read left to right."""
    words = f"{head} → {tail}"
    is_plain = set(directions(head)) == set(directions(tail)) == {"ltr"}
    return words if is_plain else f"\u2066{words}\u2069"


def _width(character: str) -> float:
    if unicodedata.combining(character):
        return 0.1  # not nothing, or a line could hold any number of them
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _cost(text: str, at: int) -> int:
    before, here = text[at - 1], text[at]
    if unicodedata.category(here) in ("Mn", "Mc", "Me", "Sk", "Cf") or before == "\u200d":
        return _CHARACTER
    between_words = before.isspace() or (here.isalnum() and 2 in (_width(before), _width(here)))
    return 0 if between_words and not here.isspace() else _WORD
