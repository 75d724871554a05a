"""Finding the spans that are entities."""

from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers.tracing import without_autograph
from tfjoint.models.flat import (
    UNTYPED,
    Passages,
    Spans,
    indices_of,
    look_up,
    ranges,
    span_keys,
    take,
)
from tfjoint.models.span.pooling import buckets, soft_maximum
from tfjoint.models.span.settings import HeadSettings
from tfjoint.schema import Schema

_LIKELY_EDGE = -4.0  # a logit: about one chance in fifty
_TRAINING_NOISE = 3.0
_ENDS_PER_START = 24
_WIDTHS = [1, 2, 3, 4, 5, 7, 10, 16, 32]


class SpanProposer(keras.layers.Layer):
    """Scores each token as a start and as an end, and joins the likely ones into spans.

    With `gold`, those spans come first and the rest are wrong ones to learn from.
    """

    def __init__(self, schema: Schema, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = schema.width
        self.edges = keras.layers.Dense(2, bias_initializer=keras.initializers.Constant(-2.0))

    @without_autograph
    def call(
        self,
        states: tf.Tensor,
        passages: Passages,
        gold: Spans | None = None,
        training: bool | None = None,
    ) -> tuple[tf.Tensor, Spans]:
        edges = tf.cast(self.edges(states), tf.float32)
        noise = tf.random.normal(tf.shape(edges), stddev=_TRAINING_NOISE) if training else 0.0
        starts, ends = map(indices_of, tf.unstack(edges + noise > _LIKELY_EDGE, axis=1))
        furthest = tf.minimum(starts + (self.width - 1), take(passages.last, starts))
        nearest = tf.searchsorted(ends, starts)
        limits = tf.minimum(tf.searchsorted(ends, furthest, "right"), nearest + _ENDS_PER_START)
        owners, chosen = ranges(nearest, limits)
        spans = Spans(take(starts, owners), take(ends, chosen), tf.fill(tf.shape(owners), UNTYPED))
        if gold is None:
            return edges, spans
        _, is_gold = look_up(span_keys(gold.first, gold.last), span_keys(spans.first, spans.last))
        wrong = take(spans, indices_of(~is_gold))
        return edges, Spans(*(tf.concat(parts, 0) for parts in zip(gold, wrong, strict=True)))


class SpanScorer(keras.layers.Layer):
    """Logits `[spans, types]`, each against a logit of 0 for being no entity."""

    def __init__(self, settings: HeadSettings, schema: Schema, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.inside = keras.layers.Dense(max(settings.entity_hidden // 2, 1))
        self.hidden = keras.layers.Dense(settings.entity_hidden, "relu")
        self.dropout = keras.layers.Dropout(settings.dropout)
        self.types = keras.layers.Dense(len(schema.entity_types))

    @without_autograph
    def call(self, states: tf.Tensor, spans: Spans) -> tf.Tensor:
        features = [
            take(states, spans.first),
            take(states, spans.last),
            soft_maximum(self.inside(states), spans.first, spans.last + 1),
            buckets(spans.last - spans.first, _WIDTHS, states.dtype),
        ]
        return tf.cast(self.types(self.dropout(self.hidden(tf.concat(features, 1)))), tf.float32)


def edge_loss(edges: tf.Tensor, gold: Spans) -> tf.Tensor:
    ones, tokens = tf.ones(tf.shape(gold.first)), tf.shape(edges)[0]
    counts = [tf.math.unsorted_segment_sum(ones, ends, tokens) for ends in (gold.first, gold.last)]
    labels = tf.minimum(tf.stack(counts, axis=1), 1.0)
    return tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(labels, edges))


def span_loss(logits: tf.Tensor, spans: Spans) -> tf.Tensor:
    logits = tf.pad(logits, [[0, 0], [1, 0]])
    labels = tf.one_hot(spans.type + 1, logits.shape[1])
    return -tf.reduce_sum(labels * tf.nn.log_softmax(logits))


def without_conflicts(spans: Spans, scores: tf.Tensor, schema: Schema) -> tf.Tensor:
    """The indices of the spans that overlap no better one in a way that training data never did."""
    count = tf.size(scores)
    earlier, later = ranges(
        tf.range(1, count + 1), tf.searchsorted(spans.first, spans.last, "right")
    )
    losers = tf.where(take(scores, earlier) < take(scores, later), earlier, later)
    if schema.nested or schema.crossing:
        a, b = take(spans, earlier), take(spans, later)
        crossing = (a.first < b.first) & (a.last < b.last)
        allowed = tf.where(crossing, schema.crossing, schema.nested)
        losers = tf.where(allowed, -1, losers)
    return indices_of(tf.math.unsorted_segment_sum(tf.ones_like(losers), losers, count) == 0)
