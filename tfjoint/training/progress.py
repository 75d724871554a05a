"""Training progress on standard error: a line for each epoch, and a bar on a terminal."""

import time
from typing import Any

from rich.console import Console
from rich.progress import Progress
from tensorflow import keras

from tfjoint.notes import logger

_SCORES = {"val_entity_f1": "entities", "val_relation_f1": "relations"}


class ShowProgress(keras.callbacks.Callback):
    def __init__(self) -> None:
        super().__init__()
        self._supports_tf_logs = True
        console = Console(stderr=True)
        self.bar = Progress(console=console, transient=True, disable=not console.is_terminal)
        self.task = self.bar.add_task("")
        self.finished_epochs = 0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.started = time.monotonic()
        self.title = f"Epoch {epoch + 1}/{self.params['epochs']}"
        self.bar.reset(self.task, total=self.params["steps"], description=self.title)
        self.bar.start()

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.bar.update(self.task, completed=batch)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.close()
        self.finished_epochs += 1
        scores = [f"{name} {100 * logs[key]:.1f}" for key, name in _SCORES.items() if key in logs]
        dev = f"  dev micro F1: {', '.join(scores)}" if scores else ""
        if "val_lenient_f1" in logs:
            dev += f"; lenient Avg EC+RE {100 * logs['val_lenient_f1']:.1f}"
        seconds = time.monotonic() - self.started
        logger.info("%s  %.1f s  loss %.3f%s", self.title, seconds, logs["loss"], dev)

    def close(self) -> None:
        if not self.bar.disable:
            self.bar.stop()
