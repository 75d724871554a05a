"""The callbacks that `fit` adds, so that a plain call trains as well as the command does."""

import math
from typing import Any

import numpy as np
from tensorflow import keras

from tfjoint.models.confidence import calibrated
from tfjoint.models.metrics import THRESHOLDS, Counts

_WARMUP_SHARE = 0.05
# With fewer gold relations than this, the best threshold on them is mostly chance.
_RELATIONS_TO_CHOOSE_THRESHOLD = 30
_SMOOTHING = 0.08


class WarmupCosine(keras.callbacks.Callback):
    """Raises the learning rate to `peak`, then lowers it to zero at the end of epoch `horizon`."""

    def __init__(self, peak: float, horizon: int) -> None:
        super().__init__()
        self.peak, self.horizon = peak, horizon
        self._supports_tf_logs = True

    def on_train_begin(self, logs: Any = None) -> None:
        self.steps = self.params["steps"]

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.batch = batch
        within = (batch + 0.5) / self.steps if self.steps else 0.5
        done = min((self.epoch + within) / self.horizon, 1.0)
        factor = min(done / _WARMUP_SHARE, (1 + math.cos(math.pi * done)) / 2)
        self.model.optimizer.learning_rate = self.peak * factor

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.steps = self.steps or self.batch + 1

    def on_train_end(self, logs: Any = None) -> None:
        self.model.optimizer.learning_rate = self.peak


class KeepBest(keras.callbacks.Callback):
    """Ends with the epoch of the highest validation score, its calibration and threshold."""

    def __init__(self) -> None:
        super().__init__()
        self.best = -1.0
        self.epoch: int | None = None
        self.kept: list[np.ndarray] | None = None

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        total = self.model.validation_score(logs)
        if total is not None and total >= self.best and math.isfinite(logs["loss"]):
            self.best, self.epoch = total, epoch + 1
            self.kept = keras.backend.batch_get_value(self.model.trainable_weights)
            self.counts = self.model.entity_f1.counts(), self.model.relation_f1.counts()

    def on_train_end(self, logs: Any = None) -> None:
        self.restore()

    def restore(self) -> None:
        if self.kept:
            weights = self.model.trainable_weights
            keras.backend.batch_set_value(zip(weights, self.kept, strict=True))
            calibrate(self.model, *self.counts)


def calibrate(model: keras.Model, entities: Counts, relations: Counts) -> None:
    """Set the model's calibration and threshold from its answers on validation data."""
    cut = _best_threshold(relations) or model.network_threshold(model.threshold)
    model.calibration.assign([entities.calibration(), relations.calibration()])
    model.threshold.assign(calibrated(cut, model.calibration[1]))


def _best_threshold(counts: Counts) -> float | None:
    curve = counts.by_threshold()
    if counts.gold < _RELATIONS_TO_CHOOSE_THRESHOLD or not curve.any():
        return None
    # The middle of a broad peak carries over to new text better than the highest point.
    distances = THRESHOLDS[:, None] - THRESHOLDS
    weights = np.exp(-0.5 * (distances / _SMOOTHING) ** 2)
    return float(np.clip(THRESHOLDS[(weights @ curve / weights.sum(axis=1)).argmax()], 0.05, 0.9))
