from types import SimpleNamespace

import numpy as np
import pytest

import tfjoint
from tfjoint import Document, InputError


def with_crf(types, relations, weights):
    crf = SimpleNamespace(name="crf", transitions=weights)
    return SimpleNamespace(layers=[crf], get_layer=lambda _: crf, crf_labels=(types, relations))


def curves(axes):
    return {line.get_label(): line.get_xydata().tolist() for line in axes.lines}


def names(labels):
    return [label.get_text() for label in labels]


def test_history_follows_the_epochs_that_were_run_and_validated():
    logs = {"loss": [4, 3, 2, 1], "val_loss": [5, 6], "val_entity_f1": [0.25, 0.5]}
    loss, f1 = tfjoint.plot_history(SimpleNamespace(history=logs, epoch=[2, 3, 4, 5])).axes
    assert curves(loss) == {"training": [[3, 4], [4, 3], [5, 2], [6, 1]], "dev": [[4, 5], [6, 6]]}
    assert curves(f1) == {"entities": [[4, 25], [6, 50]]}
    assert len(tfjoint.plot_history({"loss": [1.0]}).axes) == 1
    with pytest.raises(InputError, match="no training history"):
        tfjoint.plot_history(SimpleNamespace(history=None))


def test_transitions_show_both_steps_and_frame_the_strong_ones():
    weights = np.zeros((5, 5))
    weights[1, 4], weights[3, 0], weights[0, 2], weights[0, 1] = 0.9, 0.6, 0.5, 7
    relations = ["N", "in", r"$\broken{$"]
    figure = tfjoint.plot_transitions(with_crf(["A", "B"], relations, weights))
    first, second, _ = figure.axes
    assert first.images[0].get_array().tolist() == [[0.5, 0], [0, 0], [0, 0.9]]
    assert second.images[0].get_array().tolist() == [[0, 0], [0.6, 0], [0, 0]]
    framed = [[np.round(p.get_center()).tolist() for p in axes.patches] for axes in (first, second)]
    assert framed == [[[1, 2]], [[0, 1]]]
    assert names(first.get_yticklabels()) == relations
    assert figure._repr_png_().startswith(b"\x89PNG")  # as mathtext, the last label would raise


def test_a_large_grid_keeps_its_strongest_labels():
    weights = np.zeros((152, 152))
    weights[149, 151] = 1
    figure = tfjoint.plot_transitions(with_crf([f"T{n}" for n in range(150)], ["N", "r"], weights))
    assert names(figure.axes[0].get_xticklabels())[-2:] == ["T38", "T149"]
    assert "40 of 150 types" in figure.get_supxlabel()


def test_a_model_without_a_crf_is_told_so():
    with pytest.raises(InputError, match="no CRF"):
        tfjoint.plot_transitions(SimpleNamespace(layers=[SimpleNamespace(name="softmax")]))


def test_a_trained_crf_shows_the_types_of_a_relation(model):
    first, second, _ = tfjoint.plot_transitions(model).axes
    types, rows = names(first.get_xticklabels()), names(first.get_yticklabels())

    def likeliest(name):
        grids = (axes.images[0].get_array() for axes in (first, second))
        return [types[grid[rows.index(name)].argmax()] for grid in grids]

    assert likeliest("works_for →") == ["Person", "Organization"]
    assert likeliest("works_for ←") == ["Organization", "Person"]


def test_the_curves_equal_extraction_at_each_threshold(model):
    dev = tfjoint.sample("dev")
    against, along = map(curves, tfjoint.plot_precision_recall(model, dev).axes)
    for threshold in (0.05, 0.4, 0.8):
        micro = tfjoint.score(dev, model.extract(dev, threshold=threshold)).relations.micro
        for name in ("precision", "recall", "F1"):
            assert dict(along[name])[threshold] == pytest.approx(100 * getattr(micro, name.lower()))
    own = tfjoint.score(dev, model.extract(dev)).relations.micro
    assert [*against.values()][-1] == [pytest.approx([100 * own.recall, 100 * own.precision])]
    with pytest.raises(InputError, match="for relations"):
        tfjoint.plot_precision_recall(model, [Document("Hi")])
