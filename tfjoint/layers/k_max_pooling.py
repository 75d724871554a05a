from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers.tracing import without_autograph


@keras.saving.register_keras_serializable(package="tfjoint")
class KMaxPooling(keras.layers.Layer):
    """Keeps each channel's `k` largest values, in the order in which they stand.

    Masked steps are never chosen. A sequence with fewer than `k` real steps is followed by
    zeros, so an empty one gives zeros alone. Of equal values the earlier is taken, and all share
    its gradient. The mask is consumed.

    Args:
        k: how many values to keep per channel. Time grows with `k`, so keep it small.

    Input shape: `[batch, steps, channels]`, with an optional mask `[batch, steps]`.

    Output shape: `[batch, k, channels]`.

    Example:
        >>> KMaxPooling(k=2)(tf.constant([[[3.0], [1.0], [7.0]]])).numpy().ravel()
        array([3., 7.], dtype=float32)
    """

    def __init__(self, k: int = 3, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if k < 1:
            raise ValueError(f"`k` must be at least 1, not {k}.")
        self.k = k
        self.supports_masking = True
        self.input_spec = keras.layers.InputSpec(ndim=3)

    @without_autograph
    def call(self, inputs: tf.Tensor, mask: tf.Tensor | None = None) -> tf.Tensor:
        # Taking the maximum k times is several times faster than `top_k` on a CPU.
        absent = tf.constant(float("-inf"), inputs.dtype)
        left = (
            inputs if mask is None else tf.where(tf.cast(mask, tf.bool)[..., None], inputs, absent)
        )
        left = tf.transpose(left, [1, 0, 2])
        # Earlier steps rank higher, and 0 stands for no step at all.
        ranks = tf.range(tf.cast(tf.shape(left)[0], tf.float32), 0.0, -1.0)[:, None, None]
        values: list[tf.Tensor] = []
        places: list[tf.Tensor] = []
        for _ in range(self.k):
            best = tf.reduce_max(left, axis=0)
            place = tf.reduce_max(tf.cast(left == best, tf.float32) * ranks, axis=0)
            left = tf.where(ranks == place, absent, left)
            found = best != absent
            values.append(tf.where(found, best, tf.zeros_like(best)))
            places.append(tf.where(found, place, 0.0))
            for i in range(len(values) - 1, 0, -1):  # insertion sort, by place
                swap = places[i] > places[i - 1]
                for row in (values, places):
                    before, after = row[i - 1], row[i]
                    row[i - 1], row[i] = (
                        tf.where(swap, after, before),
                        tf.where(swap, before, after),
                    )
        return tf.stack(values, axis=1)

    def compute_mask(self, inputs: tf.Tensor, mask: tf.Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, input_shape: tf.TensorShape) -> tf.TensorShape:
        return tf.TensorShape([input_shape[0], self.k, input_shape[2]])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "k": self.k}
