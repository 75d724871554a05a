"""keras-tuner's oracles, made to try the defaults first and to survive being killed."""

import sys
import warnings
from collections import Counter
from typing import Any

import keras_tuner
from keras_tuner import oracles
from keras_tuner.engine.trial import Trial, TrialStatus

from tfjoint.errors import InputError
from tfjoint.notes import logger
from tfjoint.tuning import DEFAULT_TRIALS, METHODS
from tfjoint.tuning.folder import Folder, damaged, read_json, write_json
from tfjoint.tuning.space import Space

# The system ends a process that exhausts memory without warning, just as `kill -9` does.
# So one sudden end is forgiven, and a second is put down to the trial.
_DEATHS_TO_FAIL = 2


def is_default(trial: Trial) -> bool:
    return int(trial.trial_id) == 0


class Oracle(keras_tuner.Oracle):
    """Stands before one of keras-tuner's oracles, which chooses all trials but the first."""

    trials: dict[str, Trial]
    ongoing_trials: dict[str, Trial]

    def __init__(self, space: Space, folder: Folder, **kwargs: Any) -> None:
        hyperparameters = keras_tuner.HyperParameters()
        space.draw(hyperparameters)
        super().__init__(
            hyperparameters=hyperparameters, max_consecutive_failed_trials=sys.maxsize, **kwargs
        )
        self.space, self.folder = space, folder
        self.deaths: Counter[str] = Counter()
        self.verbose = 0

    def populate_space(self, trial_id: str) -> dict[str, Any]:
        if self.trials:
            return super().populate_space(trial_id)
        values = {name: self.space.defaults[name] for name in self.space.searched}
        return {"status": TrialStatus.RUNNING, "values": values}

    @keras_tuner.synchronized
    def end_trial(self, trial: Trial) -> None:
        """A trial that ends as STOPPED is handed back, to be run again."""
        own = self.trials[trial.trial_id]
        if trial.status == TrialStatus.STOPPED:
            for name in [name for name, held in self.ongoing_trials.items() if held is own]:
                del self.ongoing_trials[name]
                self.tuner_ids.discard(name)  # it is leaving, so the chief must not wait for it
            own.metrics = type(own.metrics)()
            self._retry_queue.append(own.trial_id)
            self._retry_queue.sort(key=int, reverse=True)  # it is served from the end
        else:
            super().end_trial(Trial(own.hyperparameters, own.trial_id, trial.status))
        self.save()

    @keras_tuner.synchronized
    def hand_back_all(self) -> None:
        for trial in list(self.ongoing_trials.values()):
            self._end(trial, TrialStatus.STOPPED)

    @keras_tuner.synchronized
    def fail(self, trial: Trial, reason: str) -> None:
        report_failure(self.folder, trial, reason)
        self._end(trial, TrialStatus.FAILED)

    @keras_tuner.synchronized
    def defaults_are_done(self) -> bool:
        return any(int(trial_id) == 0 for trial_id in self.end_order)

    def _end(self, trial: Trial, status: str) -> None:
        self.end_trial(Trial(trial.hyperparameters, trial.trial_id, status))

    def save(self) -> None:
        """One file, replaced whole. keras-tuner's many can be cut off or disagree after a kill."""
        trials = [trial.get_state() for trial in self.trials.values()]
        state = {"oracle": self.get_state(), "trials": trials, "deaths": self.deaths}
        write_json(self.folder.state, state)

    def _save_trial(self, trial: Trial) -> None:
        """`save` covers it."""

    def reload(self) -> None:
        if not self.folder.state.exists():
            return
        state = read_json(self.folder.state)
        try:
            self.trials = {t.trial_id: t for t in map(Trial.from_state, state["trials"])}
            self.set_state(state["oracle"])
            self.deaths = Counter(state["deaths"])
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise damaged(self.folder.state, error) from error
        self.ongoing_trials = {
            k: t for k, t in self.ongoing_trials.items() if t.trial_id not in self.end_order
        }
        for trial in list(self.ongoing_trials.values()):
            self.deaths[trial.trial_id] += 1
            if self.deaths[trial.trial_id] >= _DEATHS_TO_FAIL and not is_default(trial):
                self.fail(trial, "The search was killed twice in it, perhaps for lack of memory.")
        self.hand_back_all()


class _Gaussian(oracles.BayesianOptimizationOracle):
    trials: dict[str, Trial]

    def populate_space(self, trial_id: str) -> dict[str, Any]:
        everything = self.trials
        if not self.space.holds_defaults():  # a point outside the space has no coordinates
            self.trials = {key: t for key, t in everything.items() if not is_default(t)}
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # scikit-learn's remarks on fitting few points
                answer = super().populate_space(trial_id)
        finally:
            self.trials = everything
        if answer["values"] and self._duplicate(answer["values"]):
            return self._random_populate_space()  # the same settings would score the same again
        return answer


class _Bayesian(Oracle, _Gaussian):
    pass


class _Hyperband(Oracle, oracles.HyperbandOracle):
    pass


class _Random(Oracle, oracles.RandomSearchOracle):
    pass


def make_oracle(
    method: str,
    space: Space,
    folder: Folder,
    objective: keras_tuner.Objective,
    epochs: int,
    max_trials: int | None,
) -> Oracle:
    seed = (space.defaults["seed"] or 0) + 1  # keras-tuner takes 0 for no seed
    shared = {"objective": objective, "seed": seed}
    oracle: Oracle
    if method == "hyperband":
        oracle = _Hyperband(space, folder, max_epochs=epochs, **shared)
    elif method == "bayesian":
        # keras-tuner's three random trials a setting would use up a whole search of usual size.
        random_trials = max(len(space.searched), 3)
        oracle = _Bayesian(space, folder, num_initial_points=random_trials, **shared)
    elif method == "random":
        oracle = _Random(space, folder, **shared)
    else:
        raise InputError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")
    oracle.max_trials = max_trials or (None if method == "hyperband" else DEFAULT_TRIALS)
    return oracle


def report_failure(folder: Folder, trial: Trial, reason: str, details: str = "") -> None:
    """keras-tuner does not carry a worker's message to the chief, so it goes by the folder."""
    logger.warning("Trial %d failed: %s", int(trial.trial_id), reason)
    path = folder.failure(trial.trial_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{reason}\n{details}", encoding="utf-8", errors="backslashreplace")
