"""A tree in memory. No code walks it by recursion, so its depth is free."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

MAX_SENTENCE_TOKENS = 2_000
MAX_SENTENCE_NODES = 20_000


class BadParse(ValueError):
    """The message is a clause that can follow the name of a file or record."""


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """`first`, `last` and `head` number the tokens of the document. A leaf's label is its tag."""

    label: str
    first: int
    last: int
    head: int
    children: tuple["Node", ...] = ()

    @classmethod
    def leaf(cls, tag: str, token: int) -> "Node":
        return cls(tag, token, token, token)

    @classmethod
    def over(cls, label: str, children: tuple["Node", ...], head: int) -> "Node":
        return cls(label, children[0].first, children[-1].last, head, children)


class Parsed(NamedTuple):
    """The words of a document, and one tree for each of its sentences."""

    words: list[str]
    roots: list[Node]


def top_down(root: Node) -> Iterator[tuple[Node, int]]:
    """Each node before its children, left to right, with its parent's place in this order."""
    waiting, place = [(root, -1)], 0
    while waiting:
        node, parent = waiting.pop()
        yield node, parent
        waiting += [(child, place) for child in reversed(node.children)]
        place += 1


def require_short(tokens: int) -> None:
    if tokens > MAX_SENTENCE_TOKENS:
        raise BadParse(
            f"a tree has more than {MAX_SENTENCE_TOKENS:,} tokens; give each sentence its own tree"
        )
