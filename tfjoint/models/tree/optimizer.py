from typing import Any

import tensorflow as tf
from tensorflow import keras


class RowwiseAdam(keras.optimizers.legacy.Adam):
    """Adam that leaves alone the rows of a table that a batch does not use.

    Plain Adam goes on moving every row by its momentum, which would take most of a step's time.
    """

    def _resource_apply_sparse(
        self, grad: tf.Tensor, var: tf.Variable, indices: tf.Tensor, apply_state: Any = None
    ) -> tf.Operation:
        key = var.device, var.dtype.base_dtype
        rates = (apply_state or {}).get(key) or self._fallback_apply_state(*key)
        means, squares = self.get_slot(var, "m"), self.get_slot(var, "v")
        mean, square = tf.gather(means, indices), tf.gather(squares, indices)
        mean += (grad - mean) * rates["one_minus_beta_1_t"]
        square += (tf.square(grad) - square) * rates["one_minus_beta_2_t"]
        step = -rates["lr"] * mean / (tf.sqrt(square) + rates["epsilon"])
        return tf.group(
            self._resource_scatter_update(means, indices, mean),
            self._resource_scatter_update(squares, indices, square),
            self._resource_scatter_add(var, indices, step),
        )
