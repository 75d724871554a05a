"""Tracing the training step once, and leaving nothing of it behind."""

from typing import Any

from tensorflow import keras


def prepare_optimizer(model: keras.Model) -> None:
    """Call before `fit`. It changes no result."""
    optimizer = getattr(model.optimizer, "inner_optimizer", model.optimizer)
    alone = model.distribute_strategy.num_replicas_in_sync == 1
    if not alone or not isinstance(optimizer, keras.optimizers.legacy.Optimizer):
        return
    # Summing over replicas, even over one, registers a gradient that holds the graph for ever.
    optimizer.gradient_aggregator = _unchanged
    # A step that creates variables is traced twice. This optimizer has no public `build`.
    with model.distribute_strategy.scope():
        optimizer._create_all_weights(model.trainable_weights)


def _unchanged(gradients_and_weights: Any) -> list:
    return list(gradients_and_weights)
