"""`TreeRecursion` one node at a time, as the paper has it: the reference for tests and timing."""

import functools
from collections.abc import Sequence

import tensorflow as tf

from tfjoint.layers import TreeRecursion


def node_by_node(
    layer: TreeRecursion,
    inputs: tf.Tensor,
    parents: Sequence[int],
    parts: Sequence[Sequence[int]] = (),
) -> tf.Tensor:
    """What `layer` should give for one forest, without dropout."""
    rows = tf.split(inputs, len(parents))
    children: list[list[int]] = [[] for _ in parents]
    for node, parent in enumerate(parents):
        if parent >= 0:
            children[parent].append(node)
    for node, own in enumerate(parts):
        children[node] += [part for part in own if part >= 0]
    sources = {"up": children, "down": [[parent] if parent >= 0 else [] for parent in parents]}
    directions = list(sources) if layer.directions == "both" else [layer.directions]
    nothing = tf.zeros([1, layer.units])

    @functools.cache
    def state(direction: str, level: int, node: int) -> tf.Tensor:
        own = state(direction, level - 1, node) if level else rows[node]
        received = [state(direction, level, other) for other in sources[direction][node]]
        joined = tf.concat([own, tf.add_n(received or [nothing])], axis=1)
        weights = directions.index(direction) * layer.depth + level
        return tf.nn.relu(joined @ layer.kernels[weights] + layer.biases[weights])

    outputs = [
        tf.add_n([state(direction, layer.depth - 1, node) for direction in directions])
        for node in range(len(parents))
    ]
    return tf.concat(outputs, axis=0)
