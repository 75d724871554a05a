import numpy as np
import pytest
import tensorflow as tf

from tfjoint.layers import KMaxPooling


def by_sorting(values, mask, k):
    """The pooled values, and the gradient of `sum((slot + 1) * pooled[slot])`."""
    pooled, gradient = np.zeros((len(values), k, values.shape[2])), np.zeros(values.shape)
    for row, channel in np.ndindex(len(values), values.shape[2]):
        steps = np.flatnonzero(mask[row])
        chosen = np.sort(steps[np.argsort(-values[row, steps, channel], kind="stable")[:k]])
        pooled[row, : len(chosen), channel] = values[row, chosen, channel]
        gradient[row, chosen, channel] = np.arange(1, len(chosen) + 1)
    return pooled, gradient


def batch(steps, ties, rows=12):
    """Masks run from empty in the first row to full in the last."""
    rng = np.random.default_rng(steps)
    values = rng.normal(size=(rows, steps, 4)).astype(np.float32)
    mask = rng.random((rows, steps)) < np.linspace(0, 1, rows)[:, None]
    return values.round() if ties else values, mask


def test_order_is_kept_and_the_earlier_of_equals_is_taken():
    values = tf.constant([[[2.0, -1.0], [9.0, -5.0], [2.0, -3.0], [1.0, -2.0]]])
    assert KMaxPooling(2)(values).numpy().tolist() == [[[2, -1], [9, -2]]]


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("steps", [0, 1, 2, 9])
@pytest.mark.parametrize("k", [1, 3, 5])
def test_equals_sorting(k, steps, ties):
    values, mask = batch(steps, ties)
    layer = KMaxPooling(k)
    np.testing.assert_array_equal(layer(values, mask=mask), by_sorting(values, mask, k)[0])
    np.testing.assert_array_equal(layer(values), by_sorting(values, mask | True, k)[0])


@pytest.mark.parametrize(("rows", "steps"), [(12, 0), (12, 1), (12, 9), (0, 4)])
def test_equals_sorting_in_a_graph_with_unknown_shapes(rows, steps):
    layer = KMaxPooling(3)
    specs = [tf.TensorSpec([None, None, 4]), tf.TensorSpec([None, None], tf.bool)]
    graph = tf.function(lambda values, mask: layer(values, mask=mask), input_signature=specs)
    values, mask = batch(steps, ties=True, rows=rows)
    np.testing.assert_array_equal(graph(values, mask), by_sorting(values, mask, 3)[0])


def gradient_of(values, mask):
    values = tf.constant(values)
    with tf.GradientTape() as tape:
        tape.watch(values)
        weighted = KMaxPooling(3)(values, mask=mask) * [[1.0], [2.0], [3.0]]
    return tape.gradient(weighted, values).numpy()


@pytest.mark.parametrize("steps", [0, 2, 9])
def test_the_gradient_reaches_the_chosen_steps_alone(steps):
    values, mask = batch(steps, ties=False)
    np.testing.assert_array_equal(gradient_of(values, mask), by_sorting(values, mask, 3)[1])


def test_equal_values_share_the_gradient_without_adding_to_it():
    values, mask = batch(9, ties=True)
    found, expected = gradient_of(values, mask), by_sorting(values, mask, 3)[1]
    for value in np.unique(values):
        equal = values == value
        np.testing.assert_allclose((found * equal).sum(1), (expected * equal).sum(1), atol=1e-5)
    assert not found[~mask].any()


def test_half_precision_keeps_the_order_of_a_long_sequence():
    values = np.zeros((1, 5000, 1), np.float32)
    values[0, :3, 0] = [1, 3, 2]
    pooled = KMaxPooling(3, dtype="mixed_bfloat16")(values)
    assert tf.cast(pooled, tf.float32).numpy().ravel().tolist() == [1, 3, 2]


def test_k_must_be_positive():
    with pytest.raises(ValueError, match="`k` must be at least 1, not 0"):
        KMaxPooling(0)
