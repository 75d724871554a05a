"""From words to the sequences of pieces that the encoder reads, and back."""

from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers.tracing import without_autograph
from tfjoint.models.flat import Text, indices_of, ranges, take
from tfjoint.models.transformer.architecture import Architecture


class Sequences(NamedTuple):
    """Packed pieces. `tokens` names the token that a piece stands for, or is -1."""

    rows: tf.Tensor
    lengths: tf.Tensor
    tokens: tf.Tensor


class Sequencer(keras.layers.Layer):
    """One sequence for each passage, or overlapping ones for a passage that is too long.

    These are laid out from the start of the passage, so they depend on nothing outside it.
    """

    def __init__(self, architecture: Architecture, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.opening, self.closing = architecture.opening, architecture.closing
        self.room = architecture.positions - 2
        self.margin = self.room // 8

    @without_autograph
    def call(self, text: Text) -> Sequences:
        counts = take(tf.reduce_sum(tf.sign(text.pieces), axis=1), text.words)
        tokens, within = ranges(tf.zeros_like(counts), counts)
        rows = tf.gather_nd(text.pieces, tf.stack([take(text.words, tokens), within], axis=1)) - 1

        bounds = tf.pad(tf.cumsum(counts), [[1, 0]])
        firsts = indices_of(text.passages.first == tf.range(tf.size(counts)))
        low, high = take(bounds, firsts), take(bounds, take(text.passages.last, firsts) + 1)
        origin = low - tf.where(firsts == 0, text.before, 0)
        core = tf.where(high - origin <= self.room, self.room, self.room - 2 * self.margin)
        passages, number = ranges((low - origin) // core, (high - origin + core - 1) // core)
        low, high, origin, core = take((low, high, origin, core), passages)
        core_start = origin + number * core
        start = tf.maximum(core_start - self.margin, low)
        stop = tf.minimum(core_start + core + self.margin, high)

        sequences, places = ranges(start - 1, stop + 1)
        lengths = stop - start + 2
        start, stop, core_start, core = take((start, stop, core_start, core), sequences)
        rows, tokens = take((rows, tokens), tf.clip_by_value(places, start, stop - 1))
        rows = tf.where(places < start, self.opening, tf.where(places < stop, rows, self.closing))
        owned = (places >= tf.maximum(core_start, start)) & (
            places < tf.minimum(core_start + core, stop)
        )
        return Sequences(rows, lengths, tf.where(owned, tokens, -1))


class TokenMeans(keras.layers.Layer):
    """The mean state of each token's pieces, beside the spelling of its word."""

    @without_autograph
    def call(
        self, states: tf.Tensor, tokens: tf.Tensor, spelling: tf.Tensor, words: tf.Tensor
    ) -> list[tf.Tensor]:
        means = tf.math.unsorted_segment_mean(states, tokens, tf.size(words))
        return [take(spelling, words), tf.ensure_shape(means, [None, states.shape[1]])]
