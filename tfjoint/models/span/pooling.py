"""Pooling over ranges of tokens, at a cost that does not depend on their length."""

import tensorflow as tf

from tfjoint.models.flat import take

_LARGEST_EXPONENT = 12.0


def soft_maximum(values: tf.Tensor, starts: tf.Tensor, limits: tf.Tensor) -> tf.Tensor:
    """`log(1 + sum(exp(values[start:limit])))` per range and channel; 0 for an empty range."""
    terms = tf.exp(tf.minimum(tf.cast(values, tf.float32), _LARGEST_EXPONENT))
    # Running sums are slow, so they run over the stretches between the ranges' ends.
    ends = tf.stack([starts, tf.maximum(limits, starts)])
    is_end = tf.math.unsorted_segment_max(tf.ones_like(ends), ends, tf.shape(values)[0] + 1)
    stretches = tf.cumsum(tf.maximum(is_end, 0))
    totals = tf.math.unsorted_segment_sum(terms, stretches[:-1], stretches[-1] + 1)
    # Their differences need float64 to be the same wherever the range stands.
    running = tf.cumsum(tf.cast(totals, tf.float64), exclusive=True)
    before, through = tf.unstack(take(running, take(stretches, ends)), 2)
    sums = through - before
    return tf.cast(tf.math.log(1 + tf.cast(sums, tf.float32)), values.dtype)


def buckets(values: tf.Tensor, edges: list[int], dtype: tf.DType) -> tf.Tensor:
    """Which of `edges` each value has reached, as ones and zeros."""
    return tf.cast(values[:, None] >= edges, dtype)
