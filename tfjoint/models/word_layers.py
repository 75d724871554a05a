"""The layers that give each distinct word a vector, whatever its context."""

from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers import CharCNNHighway
from tfjoint.layers.tracing import without_autograph
from tfjoint.models.spec import Spec, Vocabulary
from tfjoint.models.words import UNKNOWN_CHARACTER, WORD_CHARACTERS

_CHARACTER_SIZE = 16


def spelling_layer(spec: Spec, kernels: int) -> CharCNNHighway:
    return CharCNNHighway(
        len(spec.alphabet) + UNKNOWN_CHARACTER,
        _CHARACTER_SIZE,
        kernels,
        max_characters=WORD_CHARACTERS,
        end_after_padding=False,
        name="spelling",
    )


class PieceVectors(keras.layers.Layer):
    """A word's frozen vector, from those of its pieces: `[words, pieces]` to `[words, size]`."""

    def __init__(self, vocabulary: Vocabulary, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        shape = [len(vocabulary.keys), vocabulary.size]
        self.table = self.add_weight(
            "table", shape, tf.float16, "zeros", trainable=False, experimental_autocast=False
        )

    @without_autograph
    def call(self, pieces: tf.Tensor) -> tf.Tensor:
        places = tf.where(pieces > 0)
        vectors = tf.cast(tf.gather(self.table, tf.gather_nd(pieces, places) - 1), tf.float32)
        sums = tf.math.unsorted_segment_sum(vectors, places[:, 0], tf.shape(pieces)[0])
        counts = tf.cast(tf.reduce_sum(tf.sign(pieces), axis=1, keepdims=True), tf.float32)
        return tf.cast(sums / tf.maximum(counts, 1), self.compute_dtype)
