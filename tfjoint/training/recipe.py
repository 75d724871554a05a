"""From documents to a trained model, with every choice made for the user."""

import math
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.documents import Document, as_documents
from tfjoint.errors import InputError
from tfjoint.files import PathLike, require_writable
from tfjoint.models import build_model
from tfjoint.models.extractor import Extractor
from tfjoint.models.settings import Settings
from tfjoint.notes import logger
from tfjoint.training import devices
from tfjoint.training.holdout import hold_out
from tfjoint.training.progress import ShowProgress
from tfjoint.training.tracing import prepare_optimizer

# A large corpus needs fewer epochs: as many as fit in this many steps.
MAX_STEPS = 30_000
MIN_EPOCHS = 3


def default_epochs(settings: Settings, steps_per_epoch: int) -> int:
    return max(MIN_EPOCHS, min(settings.default_epochs, MAX_STEPS // steps_per_epoch))


def require_count(name: str, count: int | None) -> None:
    if count is not None and (type(count) is not int or count < 1):
        raise InputError(f"The number of {name} must be a whole number from 1 up, not {count!r}.")


def split(
    documents: Iterable[Document], dev: Iterable[Document] | None
) -> tuple[list[Document], list[Document]]:
    """Training and dev documents. Without `dev`, some of `documents` are held out."""
    documents = as_documents(documents)
    return hold_out(documents) if dev is None else (documents, as_documents(dev))


def train(
    documents: Iterable[Document],
    dev: Iterable[Document] | None = None,
    *,
    out: PathLike | None = None,
    epochs: int | None = None,
    precision: str | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    **options: Any,
) -> Extractor:
    """Build a model, fit it, and return it at its best epoch.

    Args:
        dev: documents on which the epoch and the threshold are chosen. By default a tenth of
            `documents` is held out.
        out: a file to save to. If training is interrupted, it gets the best epoch so far.
        precision: `float32`, `mixed_float16` or `mixed_bfloat16`. By default it is mixed for
            large models on GPUs with tensor cores.
        options: the preset, `init` and settings, as for `build_model`.
    """
    require_count("epochs", epochs)
    strategy = devices.choose_strategy()
    if not devices.is_chief(strategy):
        out = None
    if devices.machine_count(strategy) > 1 and options.get("seed") is None:
        options["seed"] = 0  # machines share each batch, so they must all draw the same ones
    if out is not None:
        require_writable(out)
    training, dev = split(documents, dev)
    with nullcontext() if strategy is tf.distribute.get_strategy() else strategy.scope():
        model = devices.build_in_precision(lambda: build_model(training, **options), precision)
    logger.info("Device: %s, in %s.", devices.describe_devices(strategy), model.dtype_policy.name)
    batches = model.dataset(training, shuffle=True)
    validation = model.dataset(dev) if dev else None
    choice = f"choosing the epoch on {len(dev):,}" if dev else "with none to validate on"
    logger.info("Training on %s documents, %s.", f"{len(training):,}", choice)

    prepare_optimizer(model)
    progress = ShowProgress()
    try:
        history = model.fit(
            batches,
            validation_data=validation,
            epochs=epochs or default_epochs(model.spec.settings, len(batches)),
            callbacks=[RefuseDivergence(), progress, *callbacks],
            verbose=0,
        )
    except KeyboardInterrupt:
        if out is not None and progress.finished_epochs:
            model.save(out)
            logger.warning("Interrupted. Saved the best model so far to %s.", out)
        raise
    finally:
        progress.close()
    if history.best_epoch:
        needed = f" A relation needs a confidence of {model.threshold.numpy():.2f}."
        needed *= bool(model.spec.schema.relation_types)
        logger.info("Kept epoch %d, the best on dev.%s", history.best_epoch, needed)
    if out is not None:
        model.save(out)
        logger.info("Saved %s.", out)
    return model


class RefuseDivergence(keras.callbacks.Callback):
    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            raise InputError(f"Training diverged in epoch {epoch + 1}. Lower `learning_rate`.")
