"""One CRF over (entity type, relation, entity type). Its labels are the types, then the classes."""

from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers import LinearChainCRF
from tfjoint.layers.tracing import without_autograph
from tfjoint.models.batches import Gold
from tfjoint.models.flat import IMPOSSIBLE, Pairs, indices_of, span_keys, take, values_at
from tfjoint.schema import Schema

# A CRF step holds labels * labels floats per pair, so pairs are taken this many floats at a time.
_FLOATS_AT_ONCE = 2**24
_OWN_VOTE = 0.5


def emissions(type_logits: tf.Tensor, class_logits: tf.Tensor, pairs: Pairs) -> tf.Tensor:
    """`[pairs, 3, labels]`, where each step can take only labels of its own kind."""
    types, classes = type_logits.shape[1], class_logits.shape[1]
    ends = tf.pad(type_logits, [[0, 0], [0, classes]], constant_values=IMPOSSIBLE)
    middle = tf.pad(class_logits, [[0, 0], [types, 0]], constant_values=IMPOSSIBLE)
    return tf.stack([take(ends, pairs.left), middle, take(ends, pairs.right)], axis=1)


class GoldTriples(keras.layers.Layer):
    """The CRF's emissions for the pairs of gold mentions, with their labels and loss weights."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)

    @without_autograph
    def call(
        self, type_logits: tf.Tensor, class_logits: tf.Tensor, pairs: Pairs, gold: Gold
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        types = type_logits.shape[1]
        classes = values_at(span_keys(gold.left, gold.right), gold.classes, span_keys(*pairs), 0)
        # Where memory would not hold every pair, a sample stands for the unrelated ones.
        room = _FLOATS_AT_ONCE / (types + class_logits.shape[1]) ** 2
        chance = tf.where(
            classes > 0, 1.0, tf.minimum(room / tf.cast(tf.size(classes), tf.float32), 1)
        )
        kept = indices_of(tf.random.uniform(tf.shape(chance)) < chance)
        pairs, classes, class_logits, chance = take((pairs, classes, class_logits, chance), kept)
        left, right = (take(gold.spans.type, end) for end in pairs)
        labels = tf.stack([left, types + classes, right], axis=1)
        return emissions(type_logits, class_logits, pairs), labels, 1 / chance


def settle_types(
    crf: LinearChainCRF, type_logits: tf.Tensor, class_logits: tf.Tensor, pairs: Pairs
) -> tf.Tensor:
    """Each mention's chance of each type, by a vote in which a pair counts if it is related."""
    count, types = tf.shape(type_logits)[0], type_logits.shape[1]
    left, middle, right = tf.unstack(crf(emissions(type_logits, class_logits, pairs)), axis=1)
    related = 1 - middle[:, types : types + 1]
    ballots = tf.concat([left * related, right * related], axis=0)[:, :types]
    votes = tf.math.unsorted_segment_sum(ballots, tf.concat(pairs, axis=0), count)
    votes += _OWN_VOTE * tf.nn.softmax(type_logits)
    return votes / tf.reduce_sum(votes, axis=1, keepdims=True)


def class_chances(
    crf: LinearChainCRF, types: tf.Tensor, class_logits: tf.Tensor, pairs: Pairs, schema: Schema
) -> tuple[tf.Tensor, tf.Tensor]:
    """The emissions with every other type ruled out, and each pair's best chance of a relation."""
    count = len(schema.entity_types)
    scores = emissions(tf.one_hot(types, count, 0.0, IMPOSSIBLE), class_logits, pairs)
    return scores, tf.reduce_max(crf(scores)[:, 1, count + 1 :], axis=1)


def decode_classes(crf: LinearChainCRF, scores: tf.Tensor, schema: Schema) -> tf.Tensor:
    """The best relation class of each pair that is known to be related."""
    types, labels = len(schema.entity_types), scores.shape[2]
    unrelated = tf.range(labels) == types
    at_once = max(_FLOATS_AT_ONCE // labels**2, 1)

    def decode_more(done: tf.Tensor) -> tuple[tf.Tensor]:
        chunk = scores[tf.size(done) : tf.size(done) + at_once]
        return (tf.concat([done, crf.decode(chunk, forbidden=unrelated)[:, 1] - types], axis=0),)

    return tf.while_loop(
        lambda done: tf.size(done) < tf.shape(scores)[0],
        decode_more,
        (tf.zeros([0], tf.int32),),
        shape_invariants=(tf.TensorShape([None]),),
        parallel_iterations=1,
    )[0]
