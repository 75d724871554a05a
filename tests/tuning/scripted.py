"""A hypermodel whose trials take no training. Run as a script, this file is a worker for it."""

import os
import signal
import sys
from pathlib import Path

import tensorflow as tf
from tensorflow import keras

import tfjoint
from tfjoint.tune import HyperModel, search

SPACE = {"vectors": "none", "epochs": 4, "context_filters": [8, 16, 24, 40]}


class Counter(keras.Model):
    """Its one weight counts the epochs that it has been through."""

    def __init__(self, filters):
        super().__init__()
        self.filters, self.epochs = filters, self.add_weight("epochs", [], initializer="zeros")
        self.threshold = tf.Variable(0.5, trainable=False)
        self.calibration = tf.Variable(0.0, trainable=False)
        self.compile("sgd")

    def save(self, path):
        Path(path).write_text(f"{self.filters} filters, {self.epochs.numpy():.0f} epochs")


class Scripted(HyperModel):
    """F1 is `context_filters` / 100, or `default_f1`. `event` runs within each trial."""

    def __init__(self, space=SPACE, default_f1=0.1, event=lambda number, filters: None):
        super().__init__(tfjoint.sample("dev")[:20], space=space)
        self.default_f1, self.event, self.fitted = default_f1, event, []

    def fingerprint(self):
        return {}

    def build(self, hp):
        return Counter(self.settings(hp)["context_filters"])

    def fit(self, hp, model, *, epochs, initial_epoch, callbacks):
        self.fitted.append(model.filters)
        self.event(len(self.fitted) - 1, model.filters)
        for callback in callbacks:
            callback.on_train_batch_begin(0)
        model.epochs.assign_add(epochs - initial_epoch)
        default = model.filters == self.space.defaults["context_filters"]
        f1 = self.default_f1 if default else model.filters / 100 * epochs / self.epochs
        return {"val_entity_f1": f1, "val_relation_f1": f1, "parameters": 1, "texts_per_second": 9}


def die_at_24_filters(number, filters):
    if filters == 24:
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    search(Scripted(event=die_at_24_filters), sys.argv[1], method="random")
