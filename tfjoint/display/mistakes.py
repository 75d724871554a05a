"""What kind of mistake each strict miss is.

A missed gold item and a wrong prediction that are plainly the same thing count as one mistake.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from tfjoint.scoring import Item

WRONG_TYPE, WRONG_LABEL = "wrong type", "wrong label"


class Mistake(NamedTuple):
    kind: str
    gold: Item | None
    predicted: Item | None


class _Unmatched:
    """The items on either side that no mistake explains yet. Each method takes those it yields."""

    def __init__(self, gold: set[Item], predicted: set[Item]) -> None:
        self.gold, self.predicted = gold - predicted, predicted - gold

    def alike(
        self,
        kind: str,
        key: Callable[[Item], Hashable],
        gold_key: Callable[[Item], Hashable] | None = None,
    ) -> Iterator[Mistake]:
        waiting = defaultdict(list)
        for item in sorted(self.predicted, reverse=True):
            waiting[key(item)].append(item)
        for item in sorted(self.gold):
            if partners := waiting.get((gold_key or key)(item)):
                yield self._take(kind, item, partners.pop())

    def overlapping(self, kind: str, group: Callable[[Item], str]) -> Iterator[Mistake]:
        gold, predicted = (
            sorted(side, key=lambda item: (group(item), item[1:], item), reverse=True)
            for side in (self.gold, self.predicted)
        )
        while gold and predicted:
            truth, guess = gold[-1], predicted[-1]
            if (group(truth), truth[2]) <= (group(guess), guess[1]):
                gold.pop()
            elif (group(guess), guess[2]) <= (group(truth), truth[1]):
                predicted.pop()
            else:
                yield self._take(kind, gold.pop(), predicted.pop())

    def _take(self, kind: str, gold: Item, predicted: Item) -> Mistake:
        self.gold.remove(gold)
        self.predicted.remove(predicted)
        return Mistake(kind, gold, predicted)


def entity_mistakes(gold: set[Item], predicted: set[Item]) -> Iterator[Mistake]:
    """Items are (type, start, end)."""
    left = _Unmatched(gold, predicted)
    yield from left.alike(WRONG_TYPE, lambda item: item[1:])
    yield from left.overlapping("wrong boundaries", lambda item: item[0])
    yield from left.overlapping("wrong boundaries and type", lambda item: "")
    yield from (Mistake("missed", item, None) for item in sorted(left.gold))
    yield from (Mistake("spurious", None, item) for item in sorted(left.predicted))


def relation_mistakes(
    gold: set[Item], predicted: set[Item], right_entities: set[Item]
) -> Iterator[Mistake]:
    """Items are (label, head, tail), of which the last two are entities."""
    left = _Unmatched(gold, predicted)
    yield from left.alike("wrong direction", lambda r: r, lambda r: (r[0], r[2], r[1]))
    yield from left.alike("wrong entity type", lambda r: (r[0], r[1][1:], r[2][1:]))
    yield from left.alike(WRONG_LABEL, lambda r: (r[1][1:], r[2][1:]))
    for item in sorted(left.gold):
        kind = "missed" if right_entities.issuperset(item[1:]) else "missed with its entity"
        yield Mistake(kind, item, None)
    for item in sorted(left.predicted):
        kind = "spurious" if right_entities.issuperset(item[1:]) else "spurious, on a wrong entity"
        yield Mistake(kind, None, item)
