"""One document as HTML, without a script.

Where a viewer strips the styles, what remains still reads: the text with its entities marked and
typed, and under each line its relations in words.
"""

import re
import zlib
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup

from tfjoint.display.grid import AFTER, BEFORE, Area, Grid, Stem, arrange, stack
from tfjoint.display.lines import Line, Span, break_lines, isolated, pointing
from tfjoint.display.markup import remark, tag
from tfjoint.documents import Document, Entity, Relation
from tfjoint.tables import shortened

# What lies beyond these is counted in a remark.
MAX_CHARACTERS = 20_000
MAX_ITEMS = 2_000
# What lies beyond these is listed in words.
MAX_NESTING = 6
MAX_ARROWS_PER_LINE = 24

_HUES = 210, 30, 140, 285, 55, 180, 320, 90, 250  # no red, which marks mistakes
_LABEL, _FAR_END, _MENTION = 40, 16, 120  # characters shown of each
_LABEL_SCALE = 0.85
_SPACES = re.compile(r"[\t-\r \x85\u2028\u2029]+")


class Palette:
    """A type has the same hue in every picture, unless another type here took it first."""

    def __init__(self) -> None:
        self._hues: dict[str, int] = {}

    def hue(self, label: str) -> int:
        if label not in self._hues:
            first = zlib.crc32(label.encode(errors="replace")) % len(_HUES)
            taken = self._hues.values() if len(self._hues) < len(_HUES) else ()
            self._hues[label] = next(h for h in _HUES[first:] + _HUES if h not in taken)
        return self._hues[label]


@dataclass(frozen=True)
class Flags:
    """The entities and relations to mark as mistakes, by index, and the word for them."""

    word: str = ""
    entities: Collection[int] = ()
    relations: Collection[int] = ()


@dataclass
class _Contents:
    """What one line holds: entities clipped to it, arrows, and items that only get words."""

    spans: dict[int, Span] = field(default_factory=dict)
    arrows: dict[int, tuple[int, int]] = field(default_factory=dict)
    listed: list[str] = field(default_factory=list)


class Drawing:
    """`left_out` says what of the document is beyond the limits, if anything is."""

    def __init__(
        self, document: Document, width: int, palette: Palette, flags: Flags | None = None
    ) -> None:
        self.document, self.palette, self.flags = document, palette, flags or Flags()
        self.text = document.text[:MAX_CHARACTERS]
        within = [
            (at, entity)
            for at, entity in enumerate(document.entities)
            if 0 <= entity.start < entity.end <= len(self.text)
        ]
        self.entities = dict(within[:MAX_ITEMS])
        joined = [
            (at, relation)
            for at, relation in enumerate(document.relations)
            if relation.head in self.entities and relation.tail in self.entities
        ]
        self.relations = dict(joined[:MAX_ITEMS])
        spans = [(entity.start, entity.end) for entity in self.entities.values()]
        self.levels = dict(zip(self.entities, stack(spans), strict=True))
        arrows = list(map(self._reach, self.relations.values()))
        self.lines = list(break_lines(self.text, width, spans, arrows, self._label_widths()))

    @property
    def left_out(self) -> str:
        document = self.document
        counts = {
            "characters": (len(self.text), len(document.text)),
            "entities": (len(self.entities), len(document.entities)),
            "relations": (len(self.relations), len(document.relations)),
        }
        return ", ".join(
            f"{total - shown:,} of {total:,} {name}"
            for name, (shown, total) in counts.items()
            if shown < total
        )

    def markup(self) -> Markup:
        parts = []
        for line, contents in zip(self.lines, self._distribute(), strict=True):
            grid = arrange(self.text, line, contents.spans, self.levels, contents.arrows)
            kind = "tfj-line tfj-break" if line.before_blank else "tfj-line"
            row = tag("div", *self._row(line, contents, grid), class_=kind, style=grid.style)
            parts.append(tag("div", row, dir=line.direction))
            if contents.listed:
                parts.append(remark(f"No room to draw: {'; '.join(contents.listed)}."))
        if self.document.error:
            parts.append(remark(f"Refused: {self.document.error}."))
        elif not self.text.strip():
            parts.append(remark("No text."))
        if self.left_out:
            parts.append(remark(f"Not shown: {self.left_out}."))
        return tag("div", *parts, class_="tfj-document")

    def _reach(self, relation: Relation) -> Span:
        head, tail = self.entities[relation.head], self.entities[relation.tail]
        return min(head.start, tail.start), max(head.end, tail.end)

    def _label_widths(self) -> np.ndarray:
        """Roughly how much wider than its text a label makes a line."""
        labelled = [(e.start, e.end, e.type or "") for e in self.entities.values()]
        labelled += [(*self._reach(r), r.type) for r in self.relations.values()]
        extra = np.zeros(len(self.text))
        for start, end, label in labelled:
            needed = _LABEL_SCALE * min(len(label), _LABEL) + 2 - (end - start)
            extra[start] = max(extra[start], needed, 1.5)
        return extra

    def _distribute(self) -> list[_Contents]:
        contents = [_Contents() for _ in self.lines]
        starts = [line.start for line in self.lines]
        first = {at: bisect_right(starts, e.start) - 1 for at, e in self.entities.items()}
        for at, entity in self.entities.items():
            if self.levels[at] > MAX_NESTING:
                contents[first[at]].listed.append(self._entity_words(at))
                continue
            for number in range(first[at], bisect_right(starts, entity.end - 1)):
                line = self.lines[number]
                contents[number].spans[at] = (
                    max(entity.start, line.start),
                    min(entity.end, line.end),
                )
        for at, relation in sorted(self.relations.items(), key=lambda item: self._length(item[1])):
            head, tail = relation.head, relation.tail
            source, target = contents[first[head]], contents[first[tail]]
            crowded = max(len(source.arrows), len(target.arrows)) >= MAX_ARROWS_PER_LINE
            if crowded or head not in source.spans or tail not in target.spans:
                source.listed.append(self._relation_words(at))
            elif source is target:
                source.arrows[at] = head, tail
            else:
                onwards = first[head] < first[tail]
                source.arrows[at] = head, AFTER if onwards else BEFORE
                target.arrows[at] = BEFORE if onwards else AFTER, tail
        return contents

    def _length(self, relation: Relation) -> int:
        start, end = self._reach(relation)
        return end - start

    def _row(self, line: Line, contents: _Contents, grid: Grid) -> Iterator[Markup]:
        for cell in grid.cells:
            yield tag(
                "mark" if cell.entities else "span",
                _SPACES.sub(" ", self.text[cell.start : cell.end]),
                style=cell.area,
                class_=cell.direction and f"tfj-{cell.direction}",
                title="\n".join(map(self._entity_words, cell.entities)),
            )
            for at in cell.entities:
                if contents.spans[at][1] == cell.end:
                    yield self._box(at, grid.boxes[at], line)
        for at, (area, stems) in grid.arrows.items():
            yield self._arrow(at, contents.arrows[at], area, stems)

    def _box(self, at: int, area: Area, line: Line) -> Markup:
        entity, wrong = self.entities[at], at in self.flags.entities
        label = entity.type or "?"
        shown = "…" * (entity.start < line.start) + shortened(label, _LABEL)
        return tag(
            "sub",
            " ",
            tag("bdi", "✗ " * wrong + shown + "…" * (entity.end > line.end)),
            class_="tfj-wrong" * wrong,
            style=f"{area};z-index:{area.top};--hue:{self.palette.hue(label)}",
            title=self._entity_words(at),
        )

    def _arrow(self, at: int, ends: tuple[int, int], area: Area, stems: list[Stem]) -> Markup:
        relation, wrong = self.relations[at], at in self.flags.relations
        label = tag("bdi", "✗ " * wrong + shortened(relation.type, _LABEL))
        for end, word, key in zip(
            ends, ("from", "to"), (relation.head, relation.tail), strict=True
        ):
            if end in (BEFORE, AFTER):
                label += f" ({word} {self._mention(key, _FAR_END)})"
        opening = "tfj-before" if BEFORE in ends else "tfj-after" if AFTER in ends else ""
        legs = [
            tag("i", style=stem.area, class_="tfj-end " * stem.at_end + "tfj-tip" * stem.is_tip)
            for stem in stems
        ]
        return tag(
            "div",
            tag("span", f"{self._ends(relation)}: ", class_="tfj-plain"),
            tag("small", tag("span", label, dir="ltr"), style=area, class_=opening),
            *legs,
            class_="tfj-arrow" + " tfj-wrong" * wrong,
            title=self._relation_words(at),
        )

    def _mention(self, at: int, limit: int = _MENTION) -> str:
        entity = self.entities[at]
        mention = self.text[entity.start : min(entity.end, entity.start + limit + 1)]
        return isolated(_SPACES.sub(" ", shortened(mention, limit)))

    def _ends(self, relation: Relation) -> str:
        return pointing(self._mention(relation.head), self._mention(relation.tail))

    def _entity_words(self, at: int) -> str:
        verdict = self._verdict(self.entities[at], at in self.flags.entities)
        return f"{self._mention(at)}: {verdict}"

    def _relation_words(self, at: int) -> str:
        relation = self.relations[at]
        verdict = self._verdict(relation, at in self.flags.relations)
        return f"{self._ends(relation)}: {verdict}"

    def _verdict(self, item: Entity | Relation, wrong: bool) -> str:
        words = [shortened(item.type or "no type", _MENTION)]
        words += [f"confidence {item.score:.2f}"] if item.score is not None else []
        return ", ".join(words + [self.flags.word] * wrong)
