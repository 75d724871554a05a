from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers.tracing import without_autograph


@keras.saving.register_keras_serializable(package="tfjoint")
class CharCNNHighway(keras.layers.Layer):
    """A word vector from the word's characters (Li et al. 2017).

    A word is cut or padded to `max_characters` and put between a start and an end symbol;
    padding is the zero vector. Convolutions of heights 1 to `max_height`, without bias, are
    each max-pooled and rectified, giving `u`. One highway layer follows:
    `t = sigmoid(u Wt + bt)`, `output = (1 - t) * u + t * relu(u Wv + bv)`.

    A word of padding alone gives zeros, and is masked for the layers that follow.

    Args:
        alphabet_size: characters are numbered 1 to `alphabet_size`; 0 is padding.
        character_size: the size of learned character vectors, or None for one-hot.
        kernels: there are `kernels * h` kernels of height `h`.
        max_height: the height of the tallest kernels.
        max_characters: how many of a word's characters are read.
        end_after_padding: put the end symbol last, as the paper does. With False it follows the
            last character, as in the authors' code, which lets kernels see suffixes.
        gate_bias: the mean of `bt` at the start. Negative, so that `u` first passes through.
        bias_initializer: for `bv`.

    Input shape: integers `[batch, ..., characters]`, padded on the right.

    Output shape: `[batch, ..., kernels * (1 + 2 + ... + max_height)]`; 240 by default.

    Example:
        >>> CharCNNHighway(alphabet_size=26)(tf.constant([[[3, 1, 20, 0]]])).shape
        TensorShape([1, 1, 240])
    """

    def __init__(
        self,
        alphabet_size: int,
        character_size: int | None = None,
        kernels: int = 40,
        max_height: int = 3,
        max_characters: int = 18,
        end_after_padding: bool = True,
        gate_bias: float = -2.0,
        bias_initializer: Any = "zeros",
        **kwargs: Any,
    ) -> None:
        # Character numbers may come as floats, which half precision would round.
        super().__init__(**{"autocast": False, **kwargs})
        sizes = {"alphabet_size": alphabet_size, "kernels": kernels, "max_height": max_height}
        sizes |= {"max_characters": max_characters}
        sizes |= {} if character_size is None else {"character_size": character_size}
        for name, size in sizes.items():
            if size < 1:
                raise ValueError(f"`{name}` must be at least 1, not {size}.")
        if max_height > max_characters + 2:
            raise ValueError(
                f"`max_height` {max_height} exceeds a word's {max_characters + 2} positions."
            )
        self.alphabet_size = alphabet_size
        self.character_size = character_size
        self.kernels = kernels
        self.max_height = max_height
        self.max_characters = max_characters
        self.end_after_padding = end_after_padding
        self.gate_bias = gate_bias
        self.bias_initializer = keras.initializers.get(bias_initializer)
        self.units = kernels * max_height * (max_height + 1) // 2
        self.input_spec = keras.layers.InputSpec(min_ndim=2)

    def build(self, input_shape: tf.TensorShape) -> None:
        symbols = self.alphabet_size + 2  # with start and end
        depth = self.character_size or symbols
        if self.character_size:
            initializer = keras.initializers.RandomNormal(stddev=0.5)
            self.embeddings = self.add_weight("embeddings", [symbols, depth], None, initializer)
        self.filters = [
            self.add_weight(f"filters_{height}", [height, depth, self.kernels * height])
            for height in range(1, self.max_height + 1)
        ]
        gate_start = keras.initializers.RandomNormal(self.gate_bias, 0.1)
        self.gate_kernel = self.add_weight("gate_kernel", [self.units, self.units])
        self.gate_offset = self.add_weight("gate_bias", [self.units], initializer=gate_start)
        self.value_kernel = self.add_weight("value_kernel", [self.units, self.units])
        self.value_offset = self.add_weight("value_bias", [self.units], None, self.bias_initializer)
        super().build(input_shape)

    @without_autograph
    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        shape = tf.shape(inputs)
        words = tf.reshape(tf.cast(inputs, tf.int32), [tf.reduce_prod(shape[:-1]), shape[-1]])
        words = words[:, : self.max_characters]
        lengths = tf.reduce_sum(tf.cast(words > 0, tf.int32), axis=1, keepdims=True)
        features = tf.nn.relu(self._convolve_and_pool(self._spell(words, lengths)))
        gate = tf.sigmoid(tf.nn.bias_add(features @ self.gate_kernel, self.gate_offset))
        value = tf.nn.relu(tf.nn.bias_add(features @ self.value_kernel, self.value_offset))
        outputs = (features + gate * (value - features)) * tf.cast(lengths > 0, features.dtype)
        outputs = tf.reshape(outputs, tf.concat([shape[:-1], [self.units]], axis=0))
        outputs.set_shape(self.compute_output_shape(inputs.shape))
        return outputs

    def _spell(self, words: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        start, end = self.alphabet_size + 1, self.alphabet_size + 2
        positions = tf.range(self.max_characters + 2)
        padded = tf.pad(words, [[0, 0], [1, self.max_characters + 1 - tf.shape(words)[1]]])
        end_at = self.max_characters + 1 if self.end_after_padding else lengths + 1
        return tf.where(positions == 0, start, tf.where(positions == end_at, end, padded))

    def _convolve_and_pool(self, symbols: tf.Tensor) -> tf.Tensor:
        """Skips windows of padding alone: they score 0, which the ReLU gives anyway."""
        tallest, positions = self.max_height, self.max_characters + 2
        padded = tf.pad(symbols, [[0, 0], [0, tallest - 1]])
        in_use = tf.add_n([padded[:, i : i + positions] for i in range(tallest)]) > 0
        words, places = tf.unstack(tf.cast(tf.where(in_use), tf.int32), 2, axis=1)
        starts = words * (positions + tallest - 1) + places
        windows = tf.gather(tf.reshape(padded, [-1]), starts[:, None] + tf.range(tallest))
        if self.character_size:
            characters = tf.gather(tf.pad(self.embeddings, [[1, 0], [0, 0]]), windows)
        else:
            characters = tf.one_hot(windows - 1, self.alphabet_size + 2, dtype=self.compute_dtype)
        characters = tf.reshape(characters, [-1, tallest * characters.shape[2]])
        pooled = []
        for height, filters in enumerate(self.filters, 1):
            tall = tf.pad(filters, [[0, tallest - height], [0, 0], [0, 0]])
            scores = characters @ tf.reshape(tall, [-1, filters.shape[2]])
            owners = tf.where(places <= positions - height, words, -1)
            pooled.append(tf.math.unsorted_segment_max(scores, owners, tf.shape(symbols)[0]))
        return tf.concat(pooled, axis=1)

    def compute_mask(self, inputs: tf.Tensor, mask: tf.Tensor | None = None) -> tf.Tensor:
        return tf.reduce_any(inputs > 0, axis=-1)

    def compute_output_shape(self, input_shape: tf.TensorShape) -> tf.TensorShape:
        return tf.TensorShape(input_shape)[:-1].concatenate([self.units])

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "alphabet_size": self.alphabet_size,
            "character_size": self.character_size,
            "kernels": self.kernels,
            "max_height": self.max_height,
            "max_characters": self.max_characters,
            "end_after_padding": self.end_after_padding,
            "gate_bias": self.gate_bias,
            "bias_initializer": keras.initializers.serialize(self.bias_initializer),
        }
