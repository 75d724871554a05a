"""Which of the labelled nodes become entities. Probabilities are never compared."""

import numpy as np
import tensorflow as tf

from tfjoint.layers.ancestors import sum_over_ancestors
from tfjoint.models.flat import indices_of, span_keys, take
from tfjoint.models.tree.links import or_none
from tfjoint.trees.forest import NONE, Links

PYRAMID_TOKENS = 3


def decode(logits: tf.Tensor, links: Links, nested: bool) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The chosen nodes in the order of their spans, their classes and their probabilities.

    Each node takes its best class, of which 0 is no entity.
    Walking down, the first labelled node is an entity and hides those below it. With `nested`
    it hides only those of the same span. Pyramid nodes then take the tokens that are left.
    """
    classes = tf.argmax(logits, axis=1, output_type=tf.int32)
    labelled, in_tree = classes > 0, links.left_part == NONE
    parents = links.parent
    if nested:
        same = [or_none(ends, parents) == ends for ends in (links.first, links.last)]
        parents = tf.where(same[0] & same[1], parents, NONE)
    hidden = sum_over_ancestors(tf.cast(labelled, tf.int32), parents) > 0
    chosen = indices_of(labelled & in_tree & ~hidden)

    others = indices_of(labelled & ~in_tree)
    first, last = take((links.first, links.last), others)
    tokens = tf.minimum(first[:, None] + np.arange(PYRAMID_TOKENS, dtype=np.int32), last[:, None])
    count = tf.maximum(tf.reduce_max(links.last), 0) + 1
    clash = _crosses if nested else _overlaps
    free = ~clash(tokens, take(links.first, chosen), take(links.last, chosen), count)
    chosen = tf.concat([chosen, take(others, indices_of(_first_come(tokens, free, count)))], axis=0)
    chosen = take(chosen, tf.argsort(span_keys(*take((links.first, links.last), chosen))))
    logits = take(logits, chosen)
    # For a softmax here, TensorFlow's optimizer prints a warning that no setting silences.
    chances = 1 / tf.reduce_sum(tf.exp(logits - tf.reduce_max(logits, 1, keepdims=True)), axis=1)
    return chosen, take(classes, chosen), chances


def _overlaps(tokens: tf.Tensor, first: tf.Tensor, last: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    ones = tf.ones_like(first)
    opened, closed = (tf.math.unsorted_segment_sum(ones, at, count + 1) for at in (first, last + 1))
    return tf.reduce_any(take(tf.cumsum(opened - closed), tokens) > 0, axis=1)


def _crosses(tokens: tf.Tensor, first: tf.Tensor, last: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    furthest_end = take(tf.math.unsorted_segment_max(last, first, count), tokens)
    earliest_start = take(tf.math.unsorted_segment_min(first, last, count), tokens)
    own_first, own_last = tokens[:, :1], tokens[:, -1:]
    leaves_right = (tokens > own_first) & (furthest_end > own_last)
    leaves_left = (tokens < own_last) & (earliest_start < own_first)
    return tf.reduce_any(leaves_right | leaves_left, axis=1)


def _first_come(tokens: tf.Tensor, waiting: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """Takes each span in turn if its tokens are free. A round settles all that need not wait."""
    turns = tf.range(tf.size(waiting))[:, None] + tf.zeros_like(tokens)

    def settle(waiting: tf.Tensor, taken: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        claims = tf.where(waiting[:, None], tokens, NONE)
        earliest = take(tf.math.unsorted_segment_min(turns, claims, count), tokens)
        wins = waiting & tf.reduce_all(earliest == turns, axis=1)
        used = tf.math.unsorted_segment_max(turns, tf.where(wins[:, None], tokens, NONE), count)
        return waiting & tf.reduce_all(take(used, tokens) < 0, axis=1), taken | wins

    return tf.while_loop(
        lambda waiting, _: tf.reduce_any(waiting), settle, (waiting, tf.zeros_like(waiting))
    )[1]
