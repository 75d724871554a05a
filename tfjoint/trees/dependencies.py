"""Dependencies as binary trees.

Starting from a word's leaf, its dependents are joined one at a time: left ones nearest first,
then right ones nearest first. Each new node has the relation as its label and that word as its
head.
"""

from collections.abc import Mapping
from typing import Any

from tfjoint.trees.nodes import BadParse, Node, Parsed, require_short

_ROOT = -1


def read_dependencies(parse: Mapping[str, Any], tokens: list[str] | None) -> Parsed:
    """`heads` count words from 1, and 0 marks a root, as in CoNLL-U."""
    words = _column({"words": tokens, **parse}, "words", str, None)
    tags, labels = (_column(parse, name, str, len(words)) for name in ("tags", "labels"))
    heads, order = checked_heads(_column(parse, "heads", int, len(words)))
    heads = _without_crossings(heads, order)
    dependents = _dependents(heads)
    subtrees = [Node.leaf(tag, word) for word, tag in enumerate(tags)]
    for word in reversed(order):
        node = subtrees[word]
        for left in (d for d in reversed(dependents[word]) if d < word):
            node = Node.over(labels[left], (subtrees[left], node), word)
        for right in (d for d in dependents[word] if d > word):
            node = Node.over(labels[right], (node, subtrees[right]), word)
        subtrees[word] = node
    return Parsed(words, [subtrees[word] for word in dependents[_ROOT]])


def checked_heads(numbers: list[int]) -> tuple[list[int], list[int]]:
    """The heads counted from 0, and an order of the words in which heads come first."""
    for word, number in enumerate(numbers, 1):
        if not 0 <= number <= len(numbers):
            raise BadParse(f"word {word} has the head {number}, but there are {len(numbers)} words")
    heads = [number - 1 for number in numbers]
    return heads, _heads_first(heads)


def _column(parse: Mapping[str, Any], name: str, kind: type, length: int | None) -> list[Any]:
    values = parse.get(name)
    if not isinstance(values, list | tuple) or not set(map(type, values)) <= {kind}:
        items = "strings" if kind is str else "whole numbers"
        raise BadParse(f"the parse needs {name!r}, a list of {items}")
    if length not in (None, len(values)):
        raise BadParse(f"the parse has {len(values)} {name} for {length} words")
    return list(values)


def _dependents(heads: list[int]) -> list[list[int]]:
    """For each word, and last of all for the root."""
    dependents: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads):
        dependents[head].append(word)
    return dependents


def _heads_first(heads: list[int]) -> list[int]:
    """The words in an order in which each is directly followed by all that depend on it."""
    dependents, order = _dependents(heads), []
    waiting = dependents[_ROOT]
    while waiting:
        order.append(waiting.pop())
        waiting += dependents[order[-1]]
    if len(order) < len(heads):
        lost = min(set(range(len(heads))).difference(order))
        raise BadParse(f"the heads form a cycle, so word {lost + 1} reaches no root (head 0)")
    return order


def _without_crossings(heads: list[int], order: list[int]) -> list[int]:
    """A node must be a span. So a word that is cut off from its head moves up until it is not."""
    places = {word: place for place, word in enumerate(order)}
    sizes = [1] * (len(heads) + 1)
    # For each word, the unbroken run around it of the words that depend on it.
    firsts, lasts = list(range(len(heads))), list(range(len(heads)))
    for word in reversed(order):
        require_short(sizes[word])
        sizes[heads[word]] += sizes[word]
        below = range(places[word], places[word] + sizes[word])
        while places.get(firsts[word] - 1, -1) in below:
            firsts[word] = firsts[firsts[word] - 1]
        while places.get(lasts[word] + 1, -1) in below:
            lasts[word] = lasts[lasts[word] + 1]
    lifted = []
    for word, head in enumerate(heads):
        while head != _ROOT and not firsts[head] <= word <= lasts[head]:
            head = heads[head]
        lifted.append(head)
    return lifted
