"""A whole search, from a hypermodel to a folder of results."""

import contextlib
import logging
import math
import time
from collections.abc import Sequence

import tensorflow as tf

from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.notes import filtering, logger
from tfjoint.training.devices import describe_devices
from tfjoint.training.recipe import require_count
from tfjoint.tuning import METHODS, cluster
from tfjoint.tuning.folder import Folder
from tfjoint.tuning.hypermodel import HyperModel
from tfjoint.tuning.oracles import Oracle, make_oracle
from tfjoint.tuning.results import Results, write_results
from tfjoint.tuning.trials import run_trials


def search(
    hypermodel: HyperModel,
    out: PathLike,
    *,
    method: str = METHODS[0],
    max_trials: int | None = None,
    max_minutes: float | None = None,
    workers: int | None = None,
    worker_command: Sequence[str] = (),
) -> Results | None:
    """Try the defaults and then other settings, or resume doing so, and write the results.

    Args:
        out: the folder for `best.keras`, `best.toml`, `trials.csv` and `trials.png`.
        method: `bayesian`, `hyperband` or `random`.
        max_trials: counts the defaults and earlier runs. By default 20, or all of Hyperband's.
        max_minutes: for this run. The trial of the defaults is never cut short.
        workers: processes to run trials in. By default this one, or one for each of several GPUs.
        worker_command: starts a worker: a program that makes this same call.

    Returns:
        The results, or None in a worker.
    """
    require_count("trials", max_trials)
    require_count("workers", workers)
    if workers and not worker_command:
        raise InputError("Workers need a `worker_command`. `python -m tfjoint.tune` supplies one.")
    deadline = time.monotonic() + 60 * (math.inf if max_minutes is None else max_minutes)
    role, folder = cluster.role(), Folder(out)
    gpus = len(tf.config.get_visible_devices("GPU"))
    if not role and not workers and worker_command and gpus > 1:
        workers = gpus
    leads = role == "chief" or (not role and bool(workers))
    if leads:
        with contextlib.suppress(RuntimeError):  # unless it is too late, leave them to the workers
            tf.config.set_visible_devices([], "GPU")
    else:
        logger.info("Device: %s.", describe_devices(tf.distribute.get_strategy()))

    if (stored := folder.stored_settings()) is not None:
        hypermodel.resume_from(stored)
    with _each_warning_once():
        space, objective, epochs = hypermodel.space, hypermodel.objective, hypermodel.epochs
        oracle = make_oracle(method, space, folder, objective, epochs, max_trials)
        fingerprint = {**hypermodel.fingerprint(), "method": method}
        if role == "worker":
            with cluster.join(oracle) as chief:
                folder.require_same(fingerprint)
                run_trials(chief, chief.tuner_id, hypermodel, folder, deadline, alone=False)
            return None
        with folder.claim(fingerprint):
            oracle.reload()
            if oracle.trials:
                logger.info("Resuming after %d finished trials.", len(oracle.end_order))
            try:
                if leads:
                    cluster.lead(oracle, workers or 0, worker_command, deadline)
                else:
                    run_trials(oracle, "alone", hypermodel, folder, deadline, alone=True)
            except KeyboardInterrupt:
                logger.warning("Interrupted. The same command resumes the search.")
                if oracle.end_order:
                    _conclude(oracle, hypermodel, folder)
                raise
            finally:
                oracle.hand_back_all()
            if time.monotonic() > deadline:
                logger.info("The time is up. The same command resumes the search.")
            return _conclude(oracle, hypermodel, folder)


def _conclude(oracle: Oracle, hypermodel: HyperModel, folder: Folder) -> Results:
    results = write_results(list(oracle.trials.values()), hypermodel, folder)
    if not results.settings:
        raise InputError(f"No trial completed. {folder.table} says why.")
    completed = {row["trial"]: row for row in results.trials if row["status"] == "completed"}
    if 0 not in completed:
        logger.warning("The defaults did not complete, so the winner was not compared with them.")
    lengths = [row["epochs"] for number, row in completed.items() if number]
    if lengths and max(lengths) < hypermodel.epochs:
        logger.warning(
            "Hyperband stopped before any of its trials reached %d epochs. Allow it more trials, "
            "time or values, or choose another method.",
            hypermodel.epochs,
        )
    winner = results.trials[0]["trial"]
    logger.info(
        "Trial %d is best. Saved %s and %s.", winner, folder.best_model, folder.best_settings
    )
    return results


def _each_warning_once() -> contextlib.AbstractContextManager[None]:
    """Every trial would repeat the same remarks on the data."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        repeated = record.levelno == logging.WARNING and record.getMessage() in seen
        seen.add(record.getMessage())
        return not repeated

    return filtering(logger, is_new)
