"""What a corpus teaches about its own shape: labels, nesting and distances."""

import itertools
from dataclasses import dataclass

from tfjoint.alignment import Aligned, Arrow, Mention
from tfjoint.errors import InputError
from tfjoint.notes import Notes

# The most that any corpus can ask for. They bound the work done per token.
MAX_WIDTH = 128
MAX_REACH = 512
MAX_NEIGHBOURS = 96
MAX_ENTITY_TYPES = 1000
MAX_RELATION_CLASSES = 1000


@dataclass(frozen=True)
class Schema:
    """The labels and limits of a model.

    Attributes:
        relation_classes: what one pair of mentions can be given. Class 0 is no relation.
        width: the most tokens in an entity.
        reach: the most tokens between two related mentions.
        neighbours: how many of the following mentions each mention is paired with.
        nested: one entity may lie inside another.
        crossing: two entities may overlap without either holding the other.
        blank_lines_split: a blank line ends all context.
    """

    entity_types: tuple[str, ...]
    relation_classes: tuple[tuple[Arrow, ...], ...]
    width: int
    reach: int
    neighbours: int
    nested: bool
    crossing: bool
    blank_lines_split: bool

    def __post_init__(self) -> None:
        for name, value, limit in [
            ("entity types", len(self.entity_types), MAX_ENTITY_TYPES),
            ("directed relation labels", len(self.relation_classes), MAX_RELATION_CLASSES),
            ("tokens in an entity", self.width, MAX_WIDTH),
            ("tokens of reach", self.reach, MAX_REACH),
            ("neighbours", self.neighbours, MAX_NEIGHBOURS),
        ]:
            if not 0 <= value <= limit:
                raise InputError(f"The model would have {value:,} {name}; the limit is {limit:,}.")

    @property
    def relation_types(self) -> tuple[str, ...]:
        return tuple(sorted({arrow.label for arrows in self.relation_classes for arrow in arrows}))

    @classmethod
    def learn(cls, corpus: list[Aligned], base: "Schema | None" = None) -> "Schema":
        """The schema that holds `corpus`, and `base` too, whose labels keep their numbers."""
        base = base or cls((), ((),), 1, 0, 0, False, False, True)
        mentions = [mention for document in corpus for mention in document.mentions]
        if not mentions and not base.entity_types:
            raise InputError(
                f"There is nothing to learn: none of the {len(corpus):,} documents has an entity."
            )
        links = [(document, *pair) for document in corpus for pair in document.links]
        label_sets = {tuple(sorted(d.links[left, right])) for d, left, right in links}
        labels = {arrow.label for arrows in label_sets for arrow in arrows}
        label_sets |= {(Arrow(label, way),) for label in labels for way in (False, True)}
        overlaps = {kind for document in corpus for kind in _overlaps(document)}
        widths = [mention.last - mention.first + 1 for mention in mentions]
        gaps = [max(document.gap(left, right), 0) for document, left, right in links]
        steps = [right - left for _, left, right in links]
        return cls(
            entity_types=_extend(base.entity_types, {mention.type for mention in mentions}),
            relation_classes=_extend(base.relation_classes, label_sets),
            width=max(base.width, _with_margin(widths, 2, MAX_WIDTH)),
            reach=max(base.reach, _with_margin(gaps, 8, MAX_REACH)),
            neighbours=max(base.neighbours, _with_margin(steps, 2, MAX_NEIGHBOURS)),
            nested=base.nested or "nested" in overlaps,
            crossing=base.crossing or "crossing" in overlaps,
            blank_lines_split=base.blank_lines_split
            and not any(d.crosses_blank_line(left, right) for d, left, right in links),
        )

    def restrict(self, document: Aligned, notes: Notes) -> None:
        """Take from `document` what a model of this schema cannot express, and count it."""
        kept: dict[int, int] = {}
        unfinished: list[Mention] = []
        for index, mention in enumerate(document.mentions):
            unfinished = [m for m in unfinished[-MAX_NEIGHBOURS:] if m.last >= mention.first]
            if mention.type not in self.entity_types:
                problem = f"the model has no type {mention.type!r}"
            elif mention.last - mention.first >= self.width:
                problem = f"longer than {self.width} tokens"
            elif self.blank_lines_split and document.crosses_blank_line(index, index):
                problem = "they span a blank line"
            elif not all(getattr(self, _overlap(other, mention)) for other in unfinished):
                problem = "they overlap another in a way that the model does not"
            else:
                kept[index] = len(kept)
                unfinished.append(mention)
                continue
            notes.add(f"entities out of the model's reach: {problem}", document.where)

        links = {}
        for (left, right), arrows in document.links.items():
            if left not in kept or right not in kept:
                problem = "so is one of their entities"
            elif document.gap(left, right) > self.reach:
                problem = f"more than {self.reach} tokens apart"
            elif kept[right] - kept[left] > self.neighbours:
                problem = f"more than {self.neighbours} entities apart"
            elif self.blank_lines_split and document.crosses_blank_line(left, right):
                problem = "they cross a blank line"
            else:
                if known := self._largest_class_within(arrows):
                    links[kept[left], kept[right]] = known
                if not (arrows := arrows - known):
                    continue
                labels = " + ".join(sorted({repr(arrow.label) for arrow in arrows}))
                problem = f"the model has no label {labels}" + (" beside another" if known else "")
            notes.add(f"relations out of the model's reach: {problem}", document.where, len(arrows))
        document.mentions = [document.mentions[index] for index in kept]
        document.links = links

    def _largest_class_within(self, arrows: set[Arrow]) -> set[Arrow]:
        if tuple(sorted(arrows)) in self.relation_classes:
            return arrows
        within = [set(labels) for labels in self.relation_classes if arrows.issuperset(labels)]
        return max(within, key=len)


def _extend(known: tuple, seen: set) -> tuple:
    return (*known, *sorted(seen.difference(known)))


def _with_margin(sizes: list[int], margin: int, limit: int) -> int:
    """The largest size within the limit, with room for new text to go a little further."""
    largest = max((size for size in sizes if size <= limit), default=limit if sizes else -margin)
    return min(largest + margin, limit)


def _overlaps(document: Aligned) -> set[str]:
    kinds = set()
    mentions = document.mentions
    for index, left in enumerate(mentions):
        following = map(mentions.__getitem__, range(index + 1, len(mentions)))
        for right in itertools.islice(following, MAX_NEIGHBOURS):
            if right.first > left.last:
                break
            kinds.add(_overlap(left, right))
    return kinds


def _overlap(earlier: Mention, later: Mention) -> str:
    return "crossing" if earlier.first < later.first and earlier.last < later.last else "nested"
