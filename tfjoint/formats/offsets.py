"""Other ways in which tools count characters, each turned into code points."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import NamedTuple

Convert = Callable[[int], int]


class Counting(NamedTuple):
    """`converter(text)` gives the function from a tool's offset to ours."""

    name: str
    converter: Callable[[str], Convert]


def _widened(pattern: str, extra: int) -> Callable[[str], Convert]:
    """The tool counts `extra` more units than we do at each match of `pattern`."""

    def converter(text: str) -> Convert:
        matches = re.finditer(pattern, text)
        marks = [match.start() + extra * before for before, match in enumerate(matches)]
        return lambda offset: offset - extra * bisect_left(marks, offset)

    return converter


UTF16 = Counting("UTF-16 units", _widened("[\U00010000-\U0010ffff]", 1))
LINE_END_AS_ONE = Counting("a count that takes \\r\\n as one", _widened("\r\n", -1))
LINE_END_AS_TWO = Counting("a count that takes \\n as two", _widened("(?<!\r)\n", 1))
BYTE_ORDER_MARK = Counting("a count that includes a byte-order mark", lambda _: lambda at: at - 1)


def token_starts(tokens: Iterable[str]) -> list[int]:
    """Where each token starts once they are joined by spaces, and where one more would."""
    return [0, *accumulate([len(token) + 1 for token in tokens])]
