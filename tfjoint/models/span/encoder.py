"""From words to token vectors that know their context."""

from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers.tracing import without_autograph
from tfjoint.models.flat import Passages, take
from tfjoint.models.span.settings import HeadSettings


class Convolutions(keras.layers.Layer):
    """Residual convolutions of width 3 that never look past the ends of a passage."""

    def __init__(self, filters: int, depth: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters = filters
        self.dilations = [(1, 2, 4, 1)[level % 4] for level in range(depth)]
        self.radius = sum(self.dilations)
        start = {"class_name": "VarianceScaling", "config": {"scale": 0.3}}
        self.steps = [
            keras.layers.Dense(filters, "relu", kernel_initializer=start) for _ in range(depth)
        ]

    @without_autograph
    def call(self, states: tf.Tensor, passages: Passages) -> tf.Tensor:
        places = tf.range(tf.shape(states)[0])[:, None]
        first, last = passages.first[:, None], passages.last[:, None]
        around = {
            step: tf.minimum(tf.maximum(places + tf.constant([-step, 0, step]), first), last)
            for step in set(self.dilations)
        }
        for dilation, step in zip(self.dilations, self.steps, strict=True):
            windows = take(_normalize(states), around[dilation])
            states += step(tf.reshape(windows, [-1, 3 * self.filters]))
        return _normalize(states)


def _normalize(states: tf.Tensor) -> tf.Tensor:
    """Each token's vector scaled to a mean square of 1."""
    squares = tf.reduce_mean(tf.square(tf.cast(states, tf.float32)), axis=1, keepdims=True)
    return states * tf.cast(tf.math.rsqrt(squares + 1e-3), states.dtype)


class ContextEncoder(keras.layers.Layer):
    """Mixes each distinct word's spelling and vector once, then convolves over the tokens.

    Without `words`, the features are already those of each token.
    """

    def __init__(self, settings: HeadSettings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        size = settings.context_filters
        self.word_dropout = keras.layers.Dropout(settings.word_dropout, noise_shape=[None, 1])
        self.input_dropout = keras.layers.Dropout(settings.input_dropout)
        self.dropout = keras.layers.Dropout(settings.dropout)
        self.mix = keras.layers.Dense(size)
        self.ends = keras.layers.Dense(size, use_bias=False)
        self.convolutions = Convolutions(size, settings.context_layers)

    @without_autograph
    def call(
        self, features: list[tf.Tensor], words: tf.Tensor | None, passages: Passages
    ) -> tf.Tensor:
        spelling, *vectors = features
        joined = tf.concat([spelling, *map(self.word_dropout, vectors)], axis=1)
        states = self.mix(self.input_dropout(joined))
        states = states if words is None else take(states, words)
        at_end = tf.stack(passages, axis=1) == tf.range(tf.size(passages.first))[:, None]
        states += self.ends(tf.cast(at_end, states.dtype))
        return self.dropout(self.convolutions(states, passages))
