"""Pooling over ranges of tokens, at a cost that does not depend on their length."""

import tensorflow as tf

from tfjoint.models.flat import take


def soft_maximum(values: tf.Tensor, starts: tf.Tensor, limits: tf.Tensor) -> tf.Tensor:
    """`log(1 + sum(exp(values[start:limit])))` per range and channel; 0 for an empty range."""
    # Differences of running sums need float64 to be the same wherever the range stands.
    terms = tf.cast(tf.exp(tf.minimum(tf.cast(values, tf.float32), 12.0)), tf.float64)
    running = tf.cumsum(tf.pad(terms, [[1, 0], [0, 0]]))
    sums = take(running, tf.maximum(limits, starts)) - take(running, starts)
    return tf.cast(tf.math.log(1 + tf.cast(sums, tf.float32)), values.dtype)


def buckets(values: tf.Tensor, edges: list[int], dtype: tf.DType) -> tf.Tensor:
    """Which of `edges` each value has reached, as ones and zeros."""
    return tf.cast(values[:, None] >= edges, dtype)
