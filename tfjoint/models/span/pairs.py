"""Scoring the relation between each two mentions that are near enough."""

from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers.tracing import without_autograph
from tfjoint.models.flat import Pairs, Passages, Spans, ranges, take
from tfjoint.models.span.encoder import Convolutions
from tfjoint.models.span.pooling import buckets, soft_maximum
from tfjoint.models.span.settings import HeadSettings
from tfjoint.schema import Schema

CONTEXT_TOKENS = 5
_GAPS = [0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128]
_COUNTS = [1, 2, 3, 5, 8]


class MentionContexts(keras.layers.Layer):
    """Reads the text again with the mentions marked in it.

    Returns the new token states, and the tokens before and after each mention as
    `[2 * mentions, CONTEXT_TOKENS, entity_filters]` with their mask.
    """

    def __init__(self, settings: HeadSettings, schema: Schema, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        size = settings.context_filters
        self.type_count = len(schema.entity_types)
        self.openings = keras.layers.Dense(size)
        self.closings = keras.layers.Dense(size)
        self.convolutions = Convolutions(size, settings.relation_layers)
        self.dropout = keras.layers.Dropout(settings.dropout)
        self.narrow = keras.layers.Dense(settings.entity_filters)

    @without_autograph
    def call(
        self, states: tf.Tensor, passages: Passages, mentions: Spans
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        types = tf.one_hot(mentions.type, self.type_count, 4.0, 0.0)
        marks = tf.concat([self.openings(types), self.closings(types)], axis=0)
        places = tf.concat([mentions.first, mentions.last], axis=0)
        marked = states + tf.math.unsorted_segment_sum(marks, places, tf.shape(states)[0])
        states = self.dropout(self.convolutions(marked, passages))

        starts = tf.stack([mentions.first - CONTEXT_TOKENS, mentions.last + 1], axis=1)
        around = starts[:, :, None] + tf.range(CONTEXT_TOKENS)
        first, last = (ends[:, None, None] for ends in take(passages, mentions.first))
        inside = tf.minimum(tf.maximum(around, first), last)
        contexts = take(self.narrow(states), tf.reshape(inside, [-1, CONTEXT_TOKENS]))
        return states, contexts, tf.reshape(inside == around, [-1, CONTEXT_TOKENS])


class PairScorer(keras.layers.Layer):
    """The pairs, and their logits `[pairs, relation classes]`."""

    def __init__(self, settings: HeadSettings, schema: Schema, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        size = settings.relation_hidden
        self.schema = schema
        self.context_size = 2 * settings.k * settings.entity_filters
        self.mention = keras.layers.Dense(size, "relu")
        self.as_left = keras.layers.Dense(size)
        self.as_right = keras.layers.Dense(size)
        self.between = keras.layers.Dense(size)
        self.pair = keras.layers.Dense(size)
        self.classes = keras.layers.Dense(len(schema.relation_classes))
        self.dropout = keras.layers.Dropout(settings.dropout)

    @without_autograph
    def call(
        self, states: tf.Tensor, contexts: tf.Tensor, passages: Passages, mentions: Spans
    ) -> tuple[Pairs, tf.Tensor]:
        pairs = left, right = self._pairs(passages, mentions)
        types = tf.one_hot(mentions.type, len(self.schema.entity_types), dtype=tf.int32)
        own = [
            take(states, mentions.first),
            take(states, mentions.last),
            tf.reshape(contexts, [-1, self.context_size]),
            tf.cast(4 * types, states.dtype),
        ]
        vectors = self.dropout(self.mention(tf.concat(own, axis=1)))
        as_left, as_right = take(self.as_left(vectors), left), take(self.as_right(vectors), right)
        start, limit = take(mentions.last, left) + 1, take(mentions.first, right)
        features = [
            self.dropout(soft_maximum(self.between(states), start, limit)),
            tf.tanh(as_left) * tf.tanh(as_right),
            buckets(limit - start, _GAPS, states.dtype),
            *(buckets(n, _COUNTS, states.dtype) for n in _mentions_between(pairs, mentions, types)),
        ]
        hidden = tf.nn.relu(as_left + as_right + self.pair(tf.concat(features, axis=1)))
        return pairs, tf.cast(self.classes(self.dropout(hidden)), tf.float32)

    def _pairs(self, passages: Passages, mentions: Spans) -> Pairs:
        following = tf.range(1, tf.size(mentions.first) + 1)
        furthest = tf.minimum(
            mentions.last + (self.schema.reach + 1), take(passages.last, mentions.first)
        )
        limits = tf.searchsorted(mentions.first, furthest, side="right")
        return Pairs(*ranges(following, tf.minimum(limits, following + self.schema.neighbours)))


def _mentions_between(pairs: Pairs, mentions: Spans, types: tf.Tensor) -> list[tf.Tensor]:
    """How many mentions stand between the two: in all, and of the type of each."""
    before = tf.cumsum(types, exclusive=True)

    def of_type(end: tf.Tensor) -> tf.Tensor:
        kind = take(mentions.type, end)
        upper, lower = (tf.stack([row, kind], axis=1) for row in (pairs.right, pairs.left + 1))
        return tf.gather_nd(before, upper) - tf.gather_nd(before, lower)

    return [pairs.right - pairs.left - 1, of_type(pairs.left), of_type(pairs.right)]
