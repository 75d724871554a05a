import itertools

import numpy as np
import pytest
import tensorflow as tf
from tensorflow import keras

from tfjoint.layers import LinearChainCRF

LABELS = 3


@pytest.fixture(scope="module")
def crf():
    layer = LinearChainCRF()
    layer.build([None, None, LABELS])
    rng = np.random.default_rng(0)
    layer.set_weights([rng.normal(size=weight.shape) for weight in layer.weights])
    return layer


def run(crf, emissions, labels, forbidden=None, mask=None):
    return (
        crf.log_likelihood(emissions, labels, forbidden, mask),
        crf.decode(emissions, forbidden, mask),
        crf(emissions, forbidden=forbidden, mask=mask),
    )


def enumerate_paths(crf, emissions, labels, forbidden=None, mask=None):
    """What `run` should give, from the score of every allowed path."""
    transitions, begin, end = (w.numpy() for w in (crf.transitions, crf.begin, crf.end))
    allowed = ~np.broadcast_to(False if forbidden is None else forbidden, emissions.shape)
    mask = np.ones(labels.shape, bool) if mask is None else mask
    likelihoods, best = np.zeros(len(labels)), np.zeros(labels.shape, int)
    marginals = np.zeros(emissions.shape)
    for row in np.flatnonzero(mask.any(axis=1)):
        steps = np.flatnonzero(mask[row])
        scores = {
            path: emissions[row, steps, path].sum(dtype=float)
            + sum(transitions[move] for move in itertools.pairwise(path))
            + begin[path[0]]
            + end[path[-1]]
            for path in itertools.product(*map(np.flatnonzero, allowed[row, steps]))
        }
        total = np.logaddexp.reduce(list(scores.values()))
        likelihoods[row] = scores[tuple(labels[row, steps])] - total
        best[row, steps] = max(scores, key=scores.get)
        for path, score in scores.items():
            marginals[row, steps, path] += np.exp(score - total)
    return likelihoods, best, marginals


def assert_same(found, expected, tolerance=2e-5):
    for name, a, b in zip(["likelihood", "path", "marginals"], found, expected, strict=True):
        assert tuple(a.shape) == b.shape, name
        np.testing.assert_allclose(a, b, atol=tolerance, equal_nan=False, err_msg=name)


def every_mask(steps, masked=True, forbid=True):
    """One row for each way of masking `steps` steps: full, empty, padded and with holes."""
    rng = np.random.default_rng(steps)
    mask = np.array(list(itertools.product([True, False], repeat=steps)), bool)
    labels = rng.integers(LABELS, size=mask.shape, dtype=np.int32)
    emissions = rng.normal(size=(*mask.shape, LABELS)).astype(np.float32)
    forbidden = (rng.random(emissions.shape) < 0.4) & (np.arange(LABELS) != labels[..., None])
    batch = {"emissions": emissions, "labels": labels}
    return batch | ({"mask": mask} if masked else {}) | ({"forbidden": forbidden} if forbid else {})


@pytest.mark.parametrize("forbid", [False, True])
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("steps", [0, 1, 2, 3, 5])
def test_equals_enumeration(crf, steps, masked, forbid):
    batch = every_mask(steps, masked, forbid)
    assert_same(run(crf, **batch), enumerate_paths(crf, **batch))


@pytest.mark.parametrize(("masked", "known_steps"), [(True, None), (False, None), (False, 3)])
def test_equals_enumeration_in_a_graph_with_unknown_shapes(crf, masked, known_steps):
    specs = {
        name: tf.TensorSpec([None, known_steps, *value.shape[2:]], value.dtype)
        for name, value in every_mask(1, masked).items()
    }
    graph = tf.function(lambda batch: run(crf, **batch), input_signature=[specs])
    for steps in [known_steps] if known_steps else [0, 1, 2, 5]:
        batch = every_mask(steps, masked)
        assert_same(graph(batch), enumerate_paths(crf, **batch))
        no_rows = {name: value[:0] for name, value in batch.items()}
        assert_same(graph(no_rows), enumerate_paths(crf, **no_rows))


def test_begin_end_and_the_direction_of_transitions_by_hand():
    crf = LinearChainCRF()
    crf.build([None, 2, 2])
    crf.begin.assign(np.log([2, 1]))
    crf.transitions.assign(np.log([[1, 3], [1, 1]]))
    crf.end.assign(np.log([1, 5]))
    # The paths 00, 01, 10 and 11 weigh 2, 30, 1 and 5.
    expected = np.log([1 / 38]), np.array([[0, 1]]), np.array([[[32, 6], [3, 35]]]) / 38
    assert_same(run(crf, tf.zeros([1, 2, 2]), [[1, 0]]), expected)


def test_forbidden_labels_broadcast(crf):
    batch = every_mask(3) | {"forbidden": np.eye(3, dtype=bool)}
    batch["labels"][:] = [1, 2, 0]
    assert_same(run(crf, **batch), enumerate_paths(crf, **batch))


def test_large_scores_do_not_overflow(crf):
    batch = every_mask(5)
    batch["emissions"] *= 300
    assert_same(run(crf, **batch), enumerate_paths(crf, **batch), tolerance=2e-3)


@pytest.mark.parametrize("junk", [np.nan, -np.inf])
def test_whatever_stands_under_the_mask_is_ignored(crf, junk):
    batch = every_mask(3)
    batch["emissions"][~batch["mask"]] = junk
    batch["labels"][~batch["mask"]] = -100
    assert_same(run(crf, **batch), enumerate_paths(crf, **batch))


@pytest.mark.parametrize("steps", [1, 3])
def test_the_gradient_is_gold_minus_marginals(crf, steps):
    batch = every_mask(steps)
    emissions = tf.constant(batch["emissions"])
    with tf.GradientTape() as tape:
        tape.watch(emissions)
        likelihood = crf.log_likelihood(**batch | {"emissions": emissions})
    gold = np.eye(LABELS)[batch["labels"]] * batch["mask"][..., None]
    expected = gold - enumerate_paths(crf, **batch)[2]
    np.testing.assert_allclose(tape.gradient(likelihood, emissions), expected, atol=2e-5)


def test_labels_add_the_mean_negative_log_likelihood_as_a_loss(crf):
    batch = every_mask(3)
    crf(**batch)
    expected = -enumerate_paths(crf, **batch)[0].mean()
    np.testing.assert_allclose(crf.losses, [expected], atol=1e-5)


def test_a_tagger_learns_what_only_transitions_can_tell():
    keras.utils.set_random_seed(0)
    words, tags = keras.Input([None], dtype="int32"), keras.Input([None], dtype="int32")
    emissions = keras.layers.Embedding(2, LABELS, mask_zero=True)(words)
    tagger = keras.Model([words, tags], LinearChainCRF()(emissions, labels=tags))
    tagger.compile(keras.optimizers.SGD(0.5))
    x = np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
    y = np.array([[2, 0, 1, 2, 0], [2, 0, 1, 0, 0]])
    tagger.fit(tf.data.Dataset.from_tensors(((x, y),)).repeat(30), verbose=0)
    np.testing.assert_array_equal(np.argmax(tagger([x, 0 * y]), axis=-1), y)


def test_a_random_initializer_gives_begin_and_end_different_values():
    crf = LinearChainCRF("random_normal")
    crf.build([None, None, LABELS])
    assert not np.allclose(crf.begin, crf.end)


def test_the_number_of_labels_must_be_known():
    with pytest.raises(ValueError, match="number of labels must be known"):
        LinearChainCRF()(keras.Input([4, None]))


def test_another_number_of_labels_is_refused(crf):
    with pytest.raises(ValueError, match="expected axis -1 of input shape to have value 3"):
        crf(tf.zeros([1, 2, 1]))
