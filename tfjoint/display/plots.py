"""Plots of a training run and of a model. Each returns a matplotlib figure."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tfjoint.alignment import Arrow
from tfjoint.documents import Document, as_documents
from tfjoint.errors import InputError
from tfjoint.scoring import extract_to_score, relations_by_threshold
from tfjoint.tables import shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The weight above which Adel and Schütze (2017) mark a transition.
STRONG_TRANSITION = 0.5
MAX_GRID_LABELS = 40
_MAX_NUMBERED_CELLS = 300
_THRESHOLDS = [step / 100 for step in range(1, 100)]
_SCORES = {"val_entity_f1": "entities", "val_relation_f1": "relations"}


def plot_history(history: Any) -> "Figure":
    """The loss and the dev F1 by epoch.

    Args:
        history: what `fit` returned, its `history` dict, or the model that `train` returned.
    """
    logs, epochs = history, None
    while hasattr(logs, "history"):
        logs, epochs = logs.history, getattr(logs, "epoch", None)
    if not isinstance(logs, Mapping) or "loss" not in logs:
        raise InputError(
            "There is no training history to plot. Pass what `model.fit` returned: a model "
            "forgets its history when it is loaded or evaluated."
        )
    numbers = np.array(epochs or range(len(logs["loss"]))) + 1
    panels = [("Loss", 1, {"loss": "training", "val_loss": "dev"})]
    if _SCORES.keys() & logs.keys():
        panels.append(("Dev micro F1", 100, _SCORES))
    figure, row = _figure(len(panels), 4.5, 3.4)
    for axes, (title, scale, names) in zip(row, panels, strict=True):
        for key, name in names.items():
            if key in logs:
                every = _validation_step(numbers, len(logs[key]))
                values = scale * np.array(logs[key])
                axes.plot(numbers[numbers % every == 0], values, ".-", label=name)
        axes.set(xlabel="Epoch", ylabel=title)
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.grid(alpha=0.3)
        axes.legend()
    return figure


def _validation_step(epochs: np.ndarray, count: int) -> int:
    """A history does not record `validation_freq`, so it is told from the number of values."""
    steps = [step for step in range(1, epochs[-1] + 1) if (epochs % step == 0).sum() == count]
    if not steps:
        raise InputError(f"Cannot tell to which of {len(epochs)} epochs {count} values belong.")
    return min(steps, key=lambda step: epochs[-1] % step)  # of several, one that ends the run


def plot_transitions(model: Any) -> "Figure":
    """The CRF's weights between entity types and relations, with those above 0.5 framed."""
    if not any(layer.name == "crf" for layer in getattr(model, "layers", [])):
        raise InputError(
            "This model has no CRF over types and relations, so there are no transitions to plot. "
            "Models without relations, and those with a softmax output, have none."
        )
    types, relations = getattr(model, "crf_labels", None) or _crf_labels(model)
    weights, split = np.asarray(model.get_layer("crf").transitions), len(types)
    both = slice(split, split + len(relations))
    grids = np.stack([weights[:split, both].T, weights[both, :split]])
    rows, columns = _strongest(grids.max(axis=(0, 2))), _strongest(grids.max(axis=(0, 1)))
    grids = grids[:, rows][:, :, columns]

    figure, row = _figure(2, 2.4 + 0.5 * len(columns), 2.2 + 0.3 * len(rows), sharey=True)
    limit = max(np.abs(grids).max(), STRONG_TRANSITION)
    titles = "First entity → relation", "Relation → second entity"
    for axes, grid, title in zip(row, grids, titles, strict=True):
        image = axes.imshow(grid, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
        axes.set_title(title, fontsize="medium")
        _name_ticks(axes.xaxis, [types[at] for at in columns], rotation=45, ha="right")
        _name_ticks(axes.yaxis, [relations[at] for at in rows])
        _mark_cells(axes, grid, limit)
    figure.colorbar(image, ax=row, label="Transition weight")
    caption = f"Framed: above {STRONG_TRANSITION}."
    if any(name.endswith("←") for name in relations):
        caption += " ← after a label: the second entity is the head."
    if (len(columns), len(rows)) != (len(types), len(relations)):
        caption += (
            f"\nShown: the strongest {len(columns)} of {len(types):,} types"
            f" and {len(rows)} of {len(relations):,} relations."
        )
    figure.supxlabel(caption, fontsize="small")
    return figure


def _crf_labels(model: Any) -> tuple[Sequence[str], Sequence[str]]:
    if not hasattr(model, "spec"):
        raise InputError("Give your model `crf_labels`: its entity labels and relation labels.")
    schema = model.spec.schema
    return schema.entity_types, [_class_name(arrows) for arrows in schema.relation_classes]


def _class_name(arrows: Sequence[Arrow]) -> str:
    names = [f"{label} {'→' if forward else '←'}" for label, forward in arrows]
    return " + ".join(names) or "no relation"


def _strongest(peaks: np.ndarray) -> np.ndarray:
    return np.sort(np.argsort(-peaks, kind="stable")[:MAX_GRID_LABELS])


def _name_ticks(axis: Any, names: list[str], **style: Any) -> None:
    from tfjoint.display.figure import verbatim

    axis.set_ticks(
        range(len(names)), [shortened(name, 40) for name in names], **verbatim(), **style
    )


def _mark_cells(axes: Any, grid: np.ndarray, limit: float) -> None:
    from matplotlib.patches import Rectangle

    for (y, x), weight in np.ndenumerate(grid):
        if weight > STRONG_TRANSITION:
            axes.add_patch(Rectangle((x - 0.46, y - 0.44), 0.92, 0.88, fill=False, linewidth=1.5))
        if grid.size <= _MAX_NUMBERED_CELLS:
            colour = "white" if abs(weight) > 0.65 * limit else "black"
            axes.text(x, y, f"{weight:.2f}", ha="center", va="center", color=colour, size="small")


def plot_precision_recall(
    model: Any, gold: Iterable[Document], *, given_entities: bool = False
) -> "Figure":
    """The strict micro scores of relations at each threshold, with the model's own marked.

    Args:
        gold: annotated documents. To choose a threshold, use dev data and not test data.
        given_entities: relate the gold entities, as in `model.extract`.
    """
    if not hasattr(model, "extract"):
        raise InputError("Expected a model first, and then the annotated documents.")
    gold, own = as_documents(gold), float(model.threshold.numpy())
    if not any(document.relations for document in gold) or not model.spec.schema.relation_types:
        raise InputError("A threshold is for relations, and the model or the documents have none.")
    found = extract_to_score(model, gold, given_entities, min(_THRESHOLDS[0], own))
    scores = relations_by_threshold(gold, found, [*_THRESHOLDS, own])
    # Where nothing is predicted there is no precision, which is not a precision of 0.
    points = [(s.precision if s.predicted else np.nan, s.recall, s.f1) for s in scores]
    precision, recall, f1 = 100 * np.array(points).T

    figure, (against, along) = _figure(2, 4.5, 3.6)
    label = f"the model's threshold, {own:.2f}"
    against.plot(recall[:-1], precision[:-1])
    against.plot(recall[-1], precision[-1], "o", color="C3", label=label)
    against.set(xlabel="Recall", ylabel="Precision", xlim=(0, 102))
    for name, values in {"precision": precision, "recall": recall, "F1": f1}.items():
        along.plot(_THRESHOLDS, values[:-1], label=name)
    along.axvline(own, color="C3", linestyle=":")
    along.set(xlabel="Threshold", ylabel="Relations, strict micro", xlim=(0, 1))
    for axes in (against, along):
        axes.set_ylim(0, 102)
        axes.grid(alpha=0.3)
        axes.legend()
    return figure


def _figure(panels: int, width: float, height: float, **shared: Any) -> tuple["Figure", Any]:
    from tfjoint.display.figure import Figure

    figure = Figure(figsize=(panels * width, height), layout="constrained")
    return figure, figure.subplots(1, panels, squeeze=False, **shared)[0]
