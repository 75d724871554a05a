"""A sentence's entity-relation table, as Adel and Schütze (2017) draw it."""

from typing import TYPE_CHECKING

import numpy as np

from tfjoint.adel2017.queries import Table
from tfjoint.adel2017.votes import vote
from tfjoint.errors import InputError
from tfjoint.tables import shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SPANS = 120
_CELL_INCHES = 0.27
_NONE = "#f0f0f0"


def plot_table(table: Table, *, gold: bool = False) -> "Figure":
    """Voted types on the diagonal and relations off it. A cross marks a cell that is wrong.

    Args:
        table: one of those that `model.fill_tables` or `tfjoint.adel2017.tables_of` returns.
        gold: draw the annotations and not the predictions.
    """
    from matplotlib import colormaps, colors, patches

    from tfjoint.display.figure import Figure, verbatim

    if not isinstance(table, Table):
        raise InputError("Expected one table, such as model.fill_tables(documents)[0].")
    if not 0 < (size := len(table.spans)) <= MAX_SPANS:
        raise InputError(f"A table needs 1 to {MAX_SPANS} spans to be drawn; this has {size:,}.")
    truth = _cells(table, table.gold)
    cells = truth if gold else _cells(table, table.predicted)
    names = [*table.labels.entities, *table.labels.relations]
    nones = 0, len(table.labels.entities)
    # Dark shades come first, and a label has the same one in every sentence.
    shades = [*colormaps["tab20"].colors[::2], *colormaps["tab20"].colors[1::2]]  # type: ignore[attr-defined]
    shades = [shade for shade in shades if len(set(shade)) > 1]  # grey stands for none
    palette = [_NONE if n in nones else shades[(n - 1) % len(shades)] for n in range(len(names))]

    side = 1.8 + _CELL_INCHES * max(size, 6)
    figure = Figure(figsize=(side + 1.6, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(colors.to_rgba_array([*palette, "white"])[cells], aspect="auto")
    spans = [shortened(" ".join(table.words[a : b + 1]), 30) for a, b in table.spans]
    axes.xaxis.tick_top()
    axes.set_xticks(range(size), spans, rotation=90, size="small", **verbatim())
    axes.set_yticks(range(size), spans, size="small", **verbatim())
    for lines in axes.hlines, axes.vlines:
        lines(np.arange(size + 1) - 0.5, -0.5, size - 0.5, color="white")
    axes.set_frame_on(False)
    axes.tick_params(length=0)

    shown = [n for n in np.unique(cells) if n >= 0 and n not in nones]
    keys: list = [patches.Patch(color=palette[n]) for n in shown]
    labels = [shortened(names[n], 30) for n in shown]
    if table.gold.any() and (cells != truth).any():  # a text without annotations has no mistakes
        rows, columns = np.nonzero(cells != truth)
        keys += axes.plot(columns, rows, "kx", markersize=5)
        labels.append("differs from gold")
    if keys:
        legend = figure.legend(keys, labels, loc="outside right center", frameon=False)
        for text in legend.get_texts():
            text.set(**verbatim())
    caption = "Diagonal: types. Other cells: relations"
    caption += ", from row to column." if table.setup == 1 else ", without direction."
    figure.supxlabel(caption, fontsize="small")
    return figure


def _cells(table: Table, answers: np.ndarray) -> np.ndarray:
    """Entity labels, then relation labels, as one run of numbers; -1 where nothing is asked."""
    size, types = len(table.spans), table.labels.entities
    cells = np.full((size, size), -1)
    cells[tuple(table.pairs.T)] = len(types) + answers[:, 1]
    np.fill_diagonal(cells, vote(table.pairs, answers, size, types))
    return cells
