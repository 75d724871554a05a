"""A sentence as the paper sees it: a row of units, each an entity or one other token."""

from typing import NamedTuple

from tfjoint.alignment import Aligned
from tfjoint.notes import Notes


class Unit(NamedTuple):
    """Both ends are included. A token outside every entity has no type."""

    first: int
    last: int
    type: str | None


class Sentence(NamedTuple):
    """`relations` holds one label at most for each key, the units (head, tail)."""

    words: list[str]
    units: list[Unit]
    relations: dict[tuple[int, int], str]


def to_sentence(document: Aligned, notes: Notes) -> Sentence:
    """Touching entities of one type merge, and only the last of them keeps its relations."""
    units: list[Unit] = []
    last_mentions: dict[int, int] = {}

    def fill_up_to(stop: int) -> None:
        start = units[-1].last + 1 if units else 0
        units.extend(Unit(token, token, None) for token in range(start, stop))

    outer_first = sorted(enumerate(document.mentions), key=lambda m: (m[1].first, -m[1].last))
    for number, (first, last, kind, _) in outer_first:
        if units and first <= units[-1].last:
            notes.add("entities left out: they overlap another", document.where)
            continue
        fill_up_to(first)
        if units and units[-1].type == kind:
            notes.add("entities merged with one of their type that they touch", document.where)
            first = units.pop().first
        last_mentions[len(units)] = number
        units.append(Unit(first, last, kind))
    fill_up_to(len(document.words))

    unit_of = {mention: unit for unit, mention in last_mentions.items()}
    relations: dict[tuple[int, int], str] = {}
    for (left, right), arrows in document.links.items():
        if left not in unit_of or right not in unit_of:
            problem = "relations left out: one of their entities was merged or left out"
            notes.add(problem, document.where, len(arrows))
            continue
        ends = unit_of[left], unit_of[right]
        kept = {ends if way else ends[::-1]: label for label, way in sorted(arrows, reverse=True)}
        if len(arrows) > len(kept):
            problem = "relations left out: their head and tail already have one"
            notes.add(problem, document.where, len(arrows) - len(kept))
        if len(kept) > 1:
            notes.add("relations kept only in setup 1: they run against another", document.where)
        relations |= kept
    return Sentence(document.words, units, relations)
