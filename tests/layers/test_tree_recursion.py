import random
import runpy
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow import keras

from tfjoint.layers import TreeRecursion

REFERENCE = Path(__file__).parents[2] / "benchmarks/node_by_node.py"
node_by_node = runpy.run_path(str(REFERENCE))["node_by_node"]


def random_forest(chance, size):
    """In no particular order. Three nodes are made of parts, and one of them of the others."""
    parents = [chance.randrange(-1, node) if node else -1 for node in range(size - 3)] + [-1] * 3
    parts = [[-1, -1]] * (size - 3) + [[0, 2], [1, -1], [size - 3, size - 2]]
    order = chance.sample(range(size), size)
    place = {old: new for new, old in enumerate(order)} | {-1: -1}
    return [place[parents[n]] for n in order], [[place[p] for p in parts[n]] for n in order]


def with_gradients(function, layer, inputs):
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        outputs = function(inputs)
        loss = tf.reduce_sum(outputs * tf.random.stateless_normal(tf.shape(outputs), [1, 2]))
    return [outputs, *map(tf.convert_to_tensor, tape.gradient(loss, [inputs, *layer.weights]))]


@pytest.mark.parametrize(
    ("directions", "depth", "traced"), [("both", 2, True), ("up", 3, False), ("down", 1, False)]
)
def test_equal_to_plain_recursion_with_its_gradients(directions, depth, traced):
    keras.utils.set_random_seed(0)
    layer = TreeRecursion(6, depth, directions, bias_initializer="glorot_uniform")
    forests = [random_forest(random.Random(row), 14) for row in range(3)]
    parents, parts = (tf.constant(column) for column in zip(*forests, strict=True))
    inputs = tf.random.normal([3, 14, 5])
    layer.build(inputs.shape)

    def batched(inputs):
        return with_gradients(lambda x: layer(x, parents, parts), layer, inputs)

    def plain(inputs):
        return tf.stack([node_by_node(layer, x, *f) for x, f in zip(inputs, forests, strict=True)])

    found = (tf.function(batched, autograph=False) if traced else batched)(inputs)
    for ours, expected in zip(found, with_gradients(plain, layer, inputs), strict=True):
        assert np.any(expected)
        np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-5)


def with_ones(directions, **options):
    return TreeRecursion(1, directions=directions, kernel_initializer="ones", **options)


def test_by_hand():
    inputs, parents = tf.constant([[1.0], [2], [4], [8], [-99]]), tf.constant([-1, 0, 0, 2, 2])
    assert with_ones("up")(inputs, parents).numpy().ravel().tolist() == [15, 2, 12, 8, 0]
    assert with_ones("down")(inputs, parents).numpy().ravel().tolist() == [1, 3, 5, 13, 0]


def test_a_table_with_rows_stands_for_the_rows_themselves():
    table, rest = tf.random.normal([2, 3]), tf.random.normal([4, 2])
    parents, layer = tf.constant([-1, 0, 0, 1]), TreeRecursion(8)
    found = layer([(table, tf.constant([1, -1, 0, 1])), rest], parents)
    joined = tf.concat([tf.stack([table[1], tf.zeros(3), table[0], table[1]]), rest], axis=1)
    np.testing.assert_allclose(found, layer(joined, parents), atol=1e-6)


def test_a_state_is_dropped_towards_other_nodes_but_not_towards_its_next_layer():
    keras.utils.set_random_seed(0)
    ones, roots = tf.ones([200, 1]), tf.fill([200], -1)
    stacked = with_ones("up", dropout=0.5, depth=2)
    assert set(stacked(ones, roots, training=True).numpy().ravel()) == {0, 2}
    assert set(stacked(ones, roots).numpy().ravel()) == {1}
    pairs = tf.where(tf.range(200) % 2 == 0, -1, tf.range(200) - 1)
    for directions in ("up", "down"):  # 2 * (1 + 0) or 2 * (1 + 2), unless dropped itself
        found = with_ones(directions, dropout=0.5)(ones, pairs, training=True)
        assert set(found.numpy().ravel()) == {0, 2, 6}


def test_a_very_deep_tree_is_summed_and_cannot_overflow():
    chain, ones = tf.range(-1, 499), tf.ones([500, 1])
    assert with_ones("up")(ones, chain).numpy().ravel().tolist() == list(range(500, 0, -1))
    doubling = TreeRecursion(2, directions="down", kernel_initializer="ones")
    assert doubling(ones[:200], chain[:200]).numpy().max() == 6144


def test_masked_nodes_give_zeros_and_send_nothing():
    inputs, parents = tf.constant([[[1.0], [2], [4]]]), tf.constant([[-1, 0, 0]])
    found = with_ones("up")(inputs, parents, mask=tf.constant([[True, True, False]]))
    assert found.numpy().ravel().tolist() == [3, 2, 0]


def test_a_cycle_and_bad_arguments_are_refused():
    with pytest.raises(tf.errors.InvalidArgumentError, match="cycle"):
        TreeRecursion(2)(tf.ones([2, 1]), tf.constant([1, 0]))
    for name, value in {"depth": 0, "directions": "left", "dropout": 1}.items():
        with pytest.raises(ValueError, match=f"`{name}` must .* not .?{value}"):
            TreeRecursion(2, **{name: value})
