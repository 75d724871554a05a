"""Adam with a lower rate for pretrained weights."""

from typing import Any

import tensorflow as tf
from tensorflow import keras


class TwoRateAdam(keras.optimizers.legacy.Adam):
    """Weights under the layer named `layer` move at `share` of the rate, whatever its schedule."""

    def __init__(self, learning_rate: float, layer: str, share: float, **kwargs: Any) -> None:
        super().__init__(learning_rate, **kwargs)
        self.layer, self.share = layer, share

    def _resource_apply_dense(self, grad: tf.Tensor, var: tf.Variable, apply_state: Any) -> Any:
        if self.layer in var.name.split("/"):
            key = var.device, var.dtype.base_dtype
            terms = apply_state.get(key) or self._fallback_apply_state(*key)
            apply_state = {key: {**terms, "lr_t": self.share * terms["lr_t"]}}
        return super()._resource_apply_dense(grad, var, apply_state)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "layer": self.layer, "share": self.share}
