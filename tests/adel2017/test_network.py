"""One pass for a sentence against one for each pair, and the recipe."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

import tfjoint
from tfjoint.models import parse_settings
from tfjoint.models.adel import contexts
from tfjoint.models.adel.fitting import Halving
from tfjoint.models.flat import Passages, Spans

PerPair = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/adel2017_per_pair.py"))[
    "PerPair"
]
TINY = {"context_filters": 7, "entity_filters": 5, "relation_hidden": 6, "entity_hidden": 4}


@pytest.fixture(scope="module")
def documents():
    long_name = tfjoint.Document("at " + "very " * 23 + "long", [tfjoint.Entity(3, 122, "Org")])
    return [*tfjoint.sample("dev")[:5], tfjoint.Document("Hi"), long_name]


@pytest.mark.parametrize(
    "settings",
    [
        {"setup": 1, "output": "softmax", "head_labels": "own", "k": 2},
        {"setup": 2, "head_labels": "own", "characters": True},
        {"setup": 3},
    ],
    ids=str,
)
def test_one_pass_equals_one_pass_for_each_pair(settings, documents, tmp_path):
    chance = np.random.default_rng(0)
    # Some words have no vector, so that their windows tie with the padding.
    words = sorted({word for document in documents for word in document.text.split()})[::2]
    rows = (" ".join([word, *map(str, chance.normal(size=9))]) for word in words)
    (tmp_path / "vectors.txt").write_text("\n".join(rows), encoding="utf-8")
    source = {"vectors": tmp_path / "vectors.txt", "vector_size": 6}
    model = tfjoint.build_model(documents, "adel2017", seed=0, **TINY, **source, **settings)
    assert model.spec.vocabulary.size == 6
    for weight in model.trainable_weights:
        weight.assign(chance.normal(0, 0.3, weight.shape))

    (batch,) = model.dataset(documents)
    tables = [table for table in model.fill_tables(documents) if len(table.pairs)]
    per_pair = PerPair(model, trim=settings["setup"] == 2)
    expected = np.concatenate([per_pair.emissions(table) for table in tables])
    np.testing.assert_allclose(model(batch)["emissions"], expected, atol=1e-4, rtol=0)
    answers = np.concatenate([table.predicted for table in tables])
    np.testing.assert_array_equal(answers, model.network.decode(expected))
    assert len(np.unique(answers, axis=0)) > 1

    with tf.GradientTape() as tape:
        loss = model.compute_loss(batch, y_pred=model(batch, training=True))
    for gradient in tape.gradient(loss, model.trainable_weights):
        assert np.abs(tf.convert_to_tensor(gradient)).max() > 0


@pytest.mark.parametrize("k", [1, 3, 5])
def test_the_sweep_keeps_what_sorting_each_context_keeps(k):
    chance = np.random.default_rng(k)
    sentences = np.repeat(np.arange(6), [4, 1, 17, 2, 9, 3])
    size, passages = len(sentences), Passages.from_numbers(sentences)
    scores = chance.integers(-3, 4, (3 * size + 1, 4)).astype(np.float32)  # with many ties
    scores[-1] = 0
    tokens = tf.range(size)
    places = contexts.kept_windows(tf.constant(scores), passages, Spans(tokens, tokens, tokens), k)
    for token, (first, last) in enumerate(np.transpose(passages)):
        left = [start + size * max(start + 3 - token, 0) for start in range(first, token)]
        sides = left, list(range(token + 1, last + 1))
        for rows, kept in zip(sides, places.numpy()[token].reshape(2, k, 4), strict=True):
            rows = np.array(rows + [3 * size] * k)
            best = np.sort(np.argsort(-scores[rows], axis=0, kind="stable")[:k], axis=0)
            np.testing.assert_array_equal(kept, 4 * rows[best] + np.arange(4))


def test_the_loss_is_the_mean_over_all_paths_plus_l2(documents):
    options = {"vectors": "none", "setup": 1, "head_labels": "own", "l2": 0.01}
    model = tfjoint.build_model(documents, "adel2017", seed=0, **TINY, **options)
    (batch,) = model.dataset(documents)
    outputs, crf = model(batch), model.get_layer("crf")
    one, two, three = outputs["emissions"].numpy().transpose(1, 0, 2)
    moves = crf.transitions.numpy()
    paths = (one + crf.begin.numpy())[:, :, None, None] + two[:, None, :, None]
    paths = paths + (three + crf.end.numpy())[:, None, None] + moves[:, :, None] + moves
    gold = outputs["queries"].gold.numpy() + np.array([0, len(model.crf_labels.entities), 0])
    losses = np.log(np.exp(paths).sum(axis=(1, 2, 3))) - paths[(range(len(gold)), *gold.T)]
    kernels = [w for w in model.trainable_weights if "kernel" in w.name and "spell" not in w.name]
    assert len(kernels) == 6
    expected = losses.mean() + 0.01 * sum(np.square(kernel).sum() for kernel in kernels)
    assert model.compute_loss(batch, y_pred=outputs).numpy() == pytest.approx(expected, rel=1e-5)

    def relation_gradient(rate):
        model.get_layer("heads").relation_rate = rate
        with tf.GradientTape() as tape:
            loss = model.compute_loss(batch, y_pred=model(batch))
        return tape.gradient(loss, model.get_layer("heads").relation_bias)

    np.testing.assert_allclose(relation_gradient(4.0), 4 * relation_gradient(1.0), atol=1e-6)

    for weight in model.trainable_weights:
        weight.assign(tf.fill(weight.shape, 5.0))
    model.optimizer.apply_gradients((tf.zeros_like(w), w) for w in model.trainable_weights)
    heads = model.get_layer("heads")
    for limited in heads.entity_hidden.kernel, heads.relation_kernel, crf.transitions:
        columns = limited.numpy().reshape(-1, limited.shape[-1])
        np.testing.assert_allclose(np.linalg.norm(columns, axis=0), 3, rtol=1e-4)
    assert (model.get_layer("parts").context_kernel.numpy() == 5).all()


@pytest.mark.parametrize(
    ("needs_best", "rates"), [(False, [8, 8, 4, 4, 4]), (True, [8, 8, 4, 2, 1])]
)
def test_the_rate_is_halved_by_the_papers_rule_or_the_codes(needs_best, rates):
    halving, seen = Halving(8e-5, needs_best), []
    optimizer = SimpleNamespace(learning_rate=8e-5)
    model = SimpleNamespace(optimizer=optimizer, validation_score=min, stop_training=False)
    halving.set_model(model)
    halving.on_train_begin()
    for epoch, score in enumerate([1, 5, 2, 3, 5]):
        halving.on_epoch_end(epoch, [score])
        seen.append(optimizer.learning_rate / 1e-5)
    assert seen == pytest.approx(rates) and not model.stop_training
    halving.on_epoch_end(5, [0])
    assert model.stop_training == needs_best


def test_the_defaults_are_table_4():
    def sizes(**chosen):
        settings = parse_settings("adel2017", chosen)
        return tuple(getattr(settings, name) for name in TINY)

    assert sizes() == sizes(setup=1, output="softmax") == (500, 100, 100, 50)
    assert (sizes(setup=1), sizes(setup=2)) == ((200, 50, 100, 50), (500, 100, 200, 50))
    assert sizes(setup=1, context_filters=9) == (9, 50, 100, 50)
    with pytest.raises(tfjoint.InputError, match="Setting setup = 4"):
        sizes(setup=4)
