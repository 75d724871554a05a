"""Running the trials that an oracle hands out, be it in this process or the chief's."""

import gc
import time
import traceback
from typing import Any

import tensorflow as tf
from keras_tuner.engine.trial import Trial, TrialStatus
from keras_tuner.errors import FailedTrialError
from tensorflow import keras

from tfjoint.errors import InputError
from tfjoint.models.extractor import DEFAULT_THRESHOLD, Extractor
from tfjoint.models.fitting import calibrate
from tfjoint.notes import logger
from tfjoint.training.progress import ShowProgress
from tfjoint.tuning.folder import Folder, damaged
from tfjoint.tuning.hypermodel import HyperModel
from tfjoint.tuning.oracles import is_default, report_failure

_IDLE_SECONDS = 1


class _OutOfTimeError(Exception):
    pass


class _Deadline(keras.callbacks.Callback):
    def __init__(self, deadline: float) -> None:
        super().__init__()
        self.deadline = deadline
        self._supports_tf_logs = True

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        if time.monotonic() > self.deadline:
            raise _OutOfTimeError


def run_trials(
    oracle: Any, name: str, hypermodel: HyperModel, folder: Folder, deadline: float, alone: bool
) -> None:
    """Until the oracle has no more, or `deadline` passes. The defaults always run to their end.

    Args:
        name: this process's name before the oracle.
        alone: no other process writes to the terminal, so there is room for each epoch.
    """
    while True:
        if alone and time.monotonic() > deadline and oracle.defaults_are_done():
            return
        trial = oracle.create_trial(name)
        if trial.status == TrialStatus.STOPPED:
            return
        if trial.status == TrialStatus.IDLE:  # Hyperband is waiting for other workers' scores
            time.sleep(_IDLE_SECONDS)
            continue
        progress = ShowProgress()
        callbacks = [progress] * alone + [_Deadline(deadline)] * (not is_default(trial))
        status = TrialStatus.STOPPED
        try:
            if measures := _attempt(trial, hypermodel, folder, callbacks):
                oracle.update_trial(trial.trial_id, measures)
            status = TrialStatus.COMPLETED if measures else TrialStatus.FAILED
        except _OutOfTimeError:
            return
        finally:
            progress.close()
            oracle.end_trial(Trial(trial.hyperparameters, trial.trial_id, status))
        del progress, callbacks  # they hold the model


def restore(hypermodel: HyperModel, folder: Folder, trial: Trial) -> Extractor:
    """The model that a completed trial was scored on."""
    model = hypermodel.build(trial.hyperparameters)
    _read_weights(model, folder, trial.trial_id)
    stored = tf.train.list_variables(str(folder.weights(trial.trial_id)))
    if not any(name.startswith("calibration/") for name, _ in stored):
        _calibrate_again(model, hypermodel)
    return model


def _calibrate_again(model: Extractor, hypermodel: HyperModel) -> None:
    """Earlier releases did not store a trial's calibration. The dev data gives the same again."""
    model.threshold.assign(DEFAULT_THRESHOLD)
    model.evaluate(model.dataset(hypermodel.dev), verbose=0)
    calibrate(model, model.entity_f1.counts(), model.relation_f1.counts())


def _attempt(
    trial: Trial, hypermodel: HyperModel, folder: Folder, callbacks: list[Any]
) -> dict[str, float] | None:
    """The trial's measures, or None if it failed."""
    try:
        return _train(trial, hypermodel, folder, callbacks)
    except (_OutOfTimeError, OSError):  # a full disk is no fault of the trial's
        raise
    except (tf.errors.ResourceExhaustedError, MemoryError):
        report_failure(folder, trial, "It ran out of memory.", traceback.format_exc())
    except (FailedTrialError, InputError) as error:
        report_failure(folder, trial, str(error))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        report_failure(folder, trial, f"{type(error).__name__}: {cause}", traceback.format_exc())
    return None


def _train(
    trial: Trial, hypermodel: HyperModel, folder: Folder, callbacks: list[Any]
) -> dict[str, float]:
    started, number, hp = time.monotonic(), int(trial.trial_id), trial.hyperparameters
    settings = hypermodel.settings(hp)
    shown = ", ".join(f"{name} = {settings[name]}" for name in hypermodel.space.searched)
    logger.info("Trial %d%s: %s", number, " (defaults)" * is_default(trial), shown)
    _forget_earlier_models()
    model = hypermodel.build(hp)
    if "tuner/trial_id" in hp.values:
        _read_weights(model, folder, hp.values["tuner/trial_id"])
    epochs = hp.values.get("tuner/epochs", hypermodel.epochs)
    first = hp.values.get("tuner/initial_epoch", 0)
    measures = hypermodel.fit(hp, model, epochs=epochs, initial_epoch=first, callbacks=callbacks)
    try:
        _checkpoint(model).write(str(folder.weights(trial.trial_id)))
    except tf.errors.OpError as error:
        raise OSError(f"Cannot write to {folder.trials}: {error.message}") from error
    seconds = time.monotonic() - started
    objective = hypermodel.objective.name
    logger.info(
        "Trial %d done in %.0f s: dev %s micro F1 %.1f",
        *(number, seconds, objective.split("_")[1], 100 * measures[objective]),
    )
    return {**measures, "epochs": epochs, "seconds": seconds}


def _forget_earlier_models() -> None:
    policy = keras.mixed_precision.global_policy()
    keras.backend.clear_session()
    keras.mixed_precision.set_global_policy(policy)
    gc.collect()


def _checkpoint(model: Extractor) -> tf.train.Checkpoint:
    """Only what training changes: the frozen vectors would be most of every trial's file."""
    return tf.train.Checkpoint(
        weights=list(model.trainable_weights),
        threshold=model.threshold,
        calibration=model.calibration,
        optimizer=model.optimizer,
    )


def _read_weights(model: Extractor, folder: Folder, trial_id: str) -> None:
    path = folder.weights(trial_id)
    try:
        _checkpoint(model).read(str(path)).expect_partial()
    except (tf.errors.OpError, ValueError, IndexError, RuntimeError) as error:
        raise damaged(path.parent, error) from error
