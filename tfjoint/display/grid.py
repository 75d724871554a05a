"""The place of each part of one line in a grid: arrows on top, then labels, then the text.

The text is cut into cells wherever an entity begins or ends. A cell with `n` arrow ends takes
`n + 1` columns, so that each end has a grid line of its own. Rows and columns count from 1.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from tfjoint.display.lines import Line, Span, directions

# In place of an entity: the arrow's other end is on an earlier line, or on a later one.
BEFORE, AFTER = -1, -2


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return "grid-area:" + "/".join(map(str, self))


class Cell(NamedTuple):
    """A piece of text, and the entities that cover it, innermost first."""

    start: int
    end: int
    entities: list[int]
    direction: str
    area: Area


class Stem(NamedTuple):
    area: Area
    at_end: bool
    is_tip: bool


class Grid(NamedTuple):
    style: str
    cells: list[Cell]
    boxes: dict[int, Area]
    arrows: dict[int, tuple[Area, list[Stem]]]


def stack(spans: Sequence[Span]) -> list[int]:
    """A level from 1 up for each span, above every shorter one that it overlaps."""
    heights = np.zeros(max((end for _, end in spans), default=0), int)
    levels = [0] * len(spans)
    for at in sorted(range(len(spans)), key=lambda at: spans[at][1] - spans[at][0]):
        under = heights[slice(*spans[at])]
        under[:] = levels[at] = int(under.max()) + 1
    return levels


def arrange(
    text: str,
    line: Line,
    spans: dict[int, Span],
    levels: dict[int, int],
    arrows: dict[int, tuple[int, int]],
) -> Grid:
    """`spans` are the entities, clipped to the line; `arrows` the head and tail of relations."""
    edges = sorted({line.start, line.end}.union(*spans.values()))
    pieces = list(pairwise(edges))
    inside = {key: range(edges.index(a), edges.index(b)) for key, (a, b) in spans.items()}
    covering: list[list[int]] = [[] for _ in pieces]
    for key in sorted(spans, key=levels.__getitem__):
        for piece in inside[key]:
            covering[piece].append(key)
    places, turned = _reading_order([text[a:b] for a, b in pieces], line.direction, inside)

    def home(key: int) -> int:
        """An arrow ends over the longest part that its entity shares with the fewest others."""
        best = min(inside[key], key=lambda at: (len(covering[at]), pieces[at][0] - pieces[at][1]))
        return places[best]

    homes = {key: home(key) for key in spans} | {BEFORE: -1, AFTER: len(pieces)}
    starts, ports = _columns(len(pieces), {k: (homes[h], homes[t]) for k, (h, t) in arrows.items()})
    reaches = [(min(ends), max(ends)) for ends in ports.values()]
    heights = stack(reaches)
    stems_row = max(heights, default=0) + 1
    tiers = sorted({levels[key] for key in spans})
    text_row = stems_row + len(tiers) + 1

    def area(top: int, parts: Sequence[int]) -> Area:
        columns = [places[part] for part in parts]
        return Area(top, starts[min(columns)], text_row + 1, starts[max(columns) + 1])

    cells = [
        Cell(*piece, covering[at], turned.get(at, ""), area(text_row, [at]))
        for at, piece in enumerate(pieces)
    ]
    boxes = {key: area(text_row - 1 - tiers.index(levels[key]), inside[key]) for key in spans}
    drawn = {}
    for (key, ends), (left, right), height in zip(ports.items(), reaches, heights, strict=True):
        row, stems = stems_row - height, []
        for entity, port, is_tip in zip(arrows[key], ends, (False, True), strict=True):
            if entity in boxes:
                column = port - (port == right)
                stem = Area(row + 1, column, boxes[entity].top, column + 1)
                stems.append(Stem(stem, port == right, is_tip))
        drawn[key] = Area(row, left, row + 1, right), stems
    return Grid(_template(stems_row, len(tiers), starts) if spans else "", cells, boxes, drawn)


def _template(stems_row: int, label_rows: int, starts: list[int]) -> str:
    """Labels have a fixed height, and the ends of arrows keep their distance."""
    columns = ["auto"] * (starts[0] - 1)
    for left, right in pairwise(starts):
        columns += ["auto", *["minmax(.7em,auto)"] * (right - left - 2), "auto"][: right - left]
    rows = f"repeat({stems_row},minmax(.4em,auto)) repeat({label_rows},1.15em)"
    return f"grid-template:{rows}/{' '.join(columns)}"


def _columns(cells: int, arrows: dict[int, Span]) -> tuple[list[int], dict[int, list[int]]]:
    """The first column of each cell, and the grid lines of each arrow's head and tail."""
    arriving: list[list[tuple[bool, int, int, int, int]]] = [[] for _ in range(cells)]
    for key, ends in arrows.items():
        for side, (here, there) in enumerate((ends, ends[::-1])):
            if 0 <= here < cells:
                # In this order, arrows that share a cell do not cross.
                onwards = there > here
                arriving[here].append((onwards, -there, -key if onwards else key, key, side))
    margin = any(-1 in ends for ends in arrows.values())
    starts = list(accumulate((len(ends) + 1 for ends in arriving), initial=1 + margin))
    ports = {key: [1 if at < 0 else starts[-1] + 1 for at in ends] for key, ends in arrows.items()}
    for start, waiting in zip(starts, arriving, strict=False):
        for port, (*_, key, side) in enumerate(sorted(waiting), start + 1):
            ports[key][side] = port
    return starts, ports


def _reading_order(
    texts: list[str], direction: str, entities: dict[int, range]
) -> tuple[list[int], dict[int, str]]:
    """Each cell's place, with runs that read against the line reversed, and their direction."""
    other = "ltr" if direction == "rtl" else "rtl"
    runs: list[list[int]] = [[]]
    for at, text in enumerate(texts):
        ways = directions(text)
        if direction in ways:
            runs.append([])
        elif ways:
            runs[-1].append(at)
    places = list(range(len(texts)))
    turned: dict[int, str] = {}
    for run in (range(run[0], run[-1] + 1) for run in runs if run):
        # Reversing must not tear an entity that lies partly in the run.
        shared = ((len({*run} & {*cells}), len(cells)) for cells in entities.values())
        if all(count in (0, len(run), size) for count, size in shared):
            places[run.start : run.stop] = reversed(run)
            turned |= dict.fromkeys(run, other)
    return places, turned
