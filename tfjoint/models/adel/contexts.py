"""Which windows k-max pooling keeps of everything left and right of each span.

Pooling each context anew takes time quadratic in a sentence's length. Here one sweep in each
direction keeps the k best windows so far. It runs on keys that hold a window's score and, in the
spare bits, its place, so it needs only `maximum` and `minimum`, and no gradient.
"""

from typing import Any

import tensorflow as tf

from tfjoint.models.flat import Passages, Spans, indices_of, take

WIDTH = 3

_SPARE_BITS = 2**29 - 1  # those that a float32 leaves empty in a float64
# Lifts a score of 0 out of the subnormal numbers, which processors flush, and changes no other.
_LIFT = 2.0**-300


def kept_windows(scores: tf.Tensor, passages: Passages, spans: Spans, k: int) -> tf.Tensor:
    """Places in the flattened `scores`, `[spans, 2 * k * filters]`: k rows left, then k right.

    `scores` has a row for the whole window that starts at each token, then one for its first two
    tokens alone, then one for its first, and last a row of zeros. That row is the padding after a
    context, which is not masked and so competes.
    """
    tokens = tf.size(passages.first)
    keys = _keys(tf.stop_gradient(scores))
    forward_rows, backward_rows, running = _sweep(keys, passages, k)
    first, last = take(passages, spans.first)

    def in_sentence(places: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
        """The swept row of each place, or row 0, the padding alone, outside the sentence."""
        outside = (places < first) | (places > last)
        return take(tf.pad(rows, [[1, 0]]), tf.where(outside, 0, places + 1))

    left = take(running, in_sentence(spans.first - WIDTH, forward_rows))
    for missing in range(1, WIDTH):  # the windows that run from the left context into its padding
        start = spans.first - WIDTH + missing
        rows = tf.where(start < first, WIDTH * tokens, missing * tokens + start)
        left = _insert(left, take(keys, rows))
    right = take(running, in_sentence(spans.last + 1, backward_rows))
    return tf.concat([*_places_in_order(left), *_places_in_order(right)], axis=1)


def _keys(scores: tf.Tensor) -> tf.Tensor:
    """They sort as the scores do, and of two equal ones from 0 up the earlier is the larger."""
    bits = tf.bitcast(tf.cast(scores, tf.float64) + _LIFT, tf.int64)
    countdown = tf.range(_SPARE_BITS, _SPARE_BITS - tf.size(scores, tf.int64), -1, tf.int64)
    return tf.bitcast(bits + tf.reshape(countdown, tf.shape(scores)), tf.float64)


def _insert(best: list[tf.Tensor], key: tf.Tensor) -> list[tf.Tensor]:
    """The largest of `best` and `key`, as many as before and again in falling order."""
    kept = []
    for other in best:
        kept.append(tf.maximum(other, key))
        key = tf.minimum(other, key) if len(kept) < len(best) else None
    return kept


def _places_in_order(keys: list[tf.Tensor]) -> list[tf.Tensor]:
    countdowns: list[tf.Tensor] = []
    for key in keys:
        countdown = tf.bitwise.bitwise_and(
            tf.cast(tf.bitcast(key, tf.int64), tf.int32), _SPARE_BITS
        )
        for index, other in enumerate(countdowns):
            countdowns[index], countdown = (
                tf.maximum(other, countdown),
                tf.minimum(other, countdown),
            )
        countdowns.append(countdown)
    return [_SPARE_BITS - countdown for countdown in countdowns]


def _sweep(
    keys: tf.Tensor, passages: Passages, k: int
) -> tuple[tf.Tensor, tf.Tensor, list[tf.Tensor]]:
    """The best keys up to each token and from each token on: two row numbers, and k tables.

    All sentences advance together, the longest first, so that each step drops only last rows.
    """
    filters = keys.shape[1]
    starts = indices_of(passages.first == tf.range(tf.size(passages.first)))
    lengths = take(passages.last, starts) - starts + 1
    starts, lengths = take((starts, lengths), tf.argsort(-lengths))
    unfinished = tf.range(tf.maximum(tf.reduce_max(lengths), 0))[:, None] < lengths
    steps, sentences = tf.unstack(tf.cast(tf.where(unfinished), tf.int32), 2, axis=1)
    forward = take(starts, sentences) + steps
    backward = take(starts + lengths - 1, sentences) - steps
    # Each sentence has two rows, one for each direction.
    visits = tf.reshape(tf.stack([forward, backward], axis=1), [-1])
    sizes = 2 * tf.reduce_sum(tf.cast(unfinished, tf.int32), axis=1)
    count, padding = tf.size(sizes), keys[-1:]

    def array(size: tf.Tensor) -> tf.TensorArray:
        return tf.TensorArray(tf.float64, size, infer_shape=False, element_shape=[None, filters])

    arrivals = array(count).split(take(keys, visits), sizes)

    def advance(step: tf.Tensor, best: list[tf.Tensor], tables: list[Any]) -> tuple:
        key = arrivals.read(step)
        size = tf.shape(key)
        best = _insert([tf.slice(rows, [0, 0], size) for rows in best], key)
        best = [tf.ensure_shape(rows, [None, filters]) for rows in best]
        step += 1
        return step, best, [t.write(step, rows) for t, rows in zip(tables, best, strict=True)]

    best = [tf.tile(padding, [2 * tf.size(starts), 1])] * k
    tables = [array(count + 1).write(0, padding) for _ in range(k)]
    # This keeps the loop one op, whose small steps cost less than switches would.
    with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        _, _, tables = tf.while_loop(lambda step, *_: step < count, advance, (0, best, tables))
    forward_rows, backward_rows = map(tf.math.invert_permutation, (forward, backward))
    return 2 * forward_rows + 1, 2 * backward_rows + 2, [table.concat() for table in tables]
