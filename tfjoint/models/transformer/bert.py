"""A BERT encoder over sequences that are packed end to end."""

import functools
import itertools
import os
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers.tracing import without_autograph
from tfjoint.models.flat import indices_of, ranges, take
from tfjoint.models.transformer.architecture import Architecture

# Attention alone needs padding. Sequences are grouped by length, so that little is added.
_LENGTH_LIMITS = (0, 40, 128, 512)
_MASKED = -1e9


class _Groups(NamedTuple):
    """Per group, the places `[sequences, length]` and a bias that hides padding; the way back."""

    places: list[tf.Tensor]
    biases: list[tf.Tensor]
    unpadded: tf.Tensor


def _group(lengths: tf.Tensor, total: tf.Tensor) -> _Groups:
    starts = tf.cumsum(lengths, exclusive=True)
    places, biases, real_places = [], [], []
    for shorter, longest in itertools.pairwise(_LENGTH_LIMITS):
        start, length = take(
            (starts[:, None], lengths[:, None]),
            indices_of((lengths > shorter) & (lengths <= longest)),
        )
        steps = tf.range(tf.maximum(tf.reduce_max(length), 1))
        real = steps < length
        places.append(start + tf.minimum(steps, length - 1))
        biases.append(tf.where(real, 0.0, _MASKED)[:, None, None])
        real_places.append(tf.reshape(tf.where(real, places[-1], -1), [-1]))
    padded = tf.concat(real_places, axis=0)
    return _Groups(
        places, biases, tf.math.unsorted_segment_sum(tf.range(tf.size(padded)), padded, total)
    )


@functools.cache
def _cpu_is_faster_in_bfloat16() -> bool:
    """Then a product takes half the time. Without such instructions it takes far longer."""
    cpus = Path("/proc/cpuinfo")
    return (
        not tf.config.get_visible_devices("GPU")
        and os.environ.get("TF_ENABLE_ONEDNN_OPTS", "").lower() not in ("0", "false")
        and cpus.exists()
        and "avx512_bf16" in cpus.read_text(encoding="utf-8")
    )


class _Projection(keras.layers.Dense):
    """Only the product is in low precision; what it returns is float32."""

    def __init__(self, units: int) -> None:
        super().__init__(units, kernel_initializer="zeros", autocast=False)

    @without_autograph
    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        dtype = self.compute_dtype
        if training and dtype == "float32" and _cpu_is_faster_in_bfloat16():
            dtype = "bfloat16"
        product = tf.matmul(tf.cast(inputs, dtype), tf.cast(self.kernel, dtype))
        return tf.nn.bias_add(tf.cast(product, tf.float32), tf.cast(self.bias, tf.float32))


def _normalization(architecture: Architecture) -> keras.layers.Layer:
    return keras.layers.LayerNormalization(epsilon=architecture.epsilon, dtype="float32")


class _Block(keras.layers.Layer):
    def __init__(self, architecture: Architecture, dropout: float) -> None:
        super().__init__(autocast=False)
        self.size, self.heads = architecture.size, architecture.heads
        self.queries_keys_values = _Projection(3 * self.size)
        self.attended = _Projection(self.size)
        self.attention_normalization = _normalization(architecture)
        self.widen = _Projection(architecture.inner_size)
        self.narrow = _Projection(self.size)
        self.normalization = _normalization(architecture)
        self.dropout = keras.layers.Dropout(dropout, dtype="float32")

    @without_autograph
    def call(self, states: tf.Tensor, groups: _Groups) -> tf.Tensor:
        projected = self.queries_keys_values(states)
        padded = map(functools.partial(self._attend, projected), groups.places, groups.biases)
        attended = self.attended(take(tf.concat(list(padded), axis=0), groups.unpadded))
        states = self.attention_normalization(states + self.dropout(attended))
        changes = self.narrow(tf.nn.gelu(self.widen(states)))
        return self.normalization(states + self.dropout(changes))

    def _attend(self, projected: tf.Tensor, places: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        depth = self.size // self.heads
        # Gathering by head does the work of a transpose.
        parts = tf.reshape(tf.range(3 * self.heads), [3, 1, self.heads, 1])
        by_head = take(tf.reshape(projected, [-1, depth]), 3 * self.heads * places[:, None] + parts)
        queries, keys, values = tf.unstack(by_head, 3)
        weights = tf.nn.softmax(tf.matmul(queries * depth**-0.5, keys, transpose_b=True) + bias)
        return tf.reshape(tf.transpose(tf.matmul(weights, values), [0, 2, 1, 3]), [-1, self.size])


class Bert(keras.layers.Layer):
    """The last hidden states `[pieces, size]`, from the pieces' rows and the sequences' lengths.

    The table of pieces is frozen, so that pieces unseen in training stay in step with the others.
    """

    def __init__(
        self, architecture: Architecture, rows: int, dropout: float, **kwargs: Any
    ) -> None:
        super().__init__(autocast=False, **kwargs)
        add = functools.partial(self.add_weight, initializer="zeros", experimental_autocast=False)
        self.table = add("table", [rows, architecture.size], trainable=False)
        self.positions = add(f"{self.name}/positions", [architecture.positions, architecture.size])
        self.normalization = _normalization(architecture)
        self.dropout = keras.layers.Dropout(dropout, dtype="float32")
        self.blocks = [_Block(architecture, dropout) for _ in range(architecture.layers)]

    @without_autograph
    def call(self, rows: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        _, positions = ranges(tf.zeros_like(lengths), lengths)
        # Read whole, the positions get a dense gradient like every other weight.
        states = take(self.table, rows) + take(1.0 * self.positions, positions)
        states = self.dropout(self.normalization(states))
        groups = _group(lengths, tf.size(rows))
        for block in self.blocks:
            states = block(states, groups)
        return states
