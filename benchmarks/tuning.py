"""What a search costs beyond training: the time per trial, and memory over many trials.

python benchmarks/tuning.py                          # 30 tiny trials on the bundled sample
python benchmarks/tuning.py --data TRAIN --dev DEV --trials 3   # the default space
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import psutil
from tensorflow import keras

import tfjoint
from tfjoint.tune import search
from tfjoint.tuning.hypermodel import HyperModel

TINY_SPACE = {
    "vectors": "none",
    "context_filters": {"min": 16, "max": 48},
    "entity_hidden": {"min": 16, "max": 48},
    "relation_hidden": {"min": 16, "max": 48},
}
EARLY_TRIALS = 5


class StepClock(keras.callbacks.Callback):
    """Times training and validation steps. The first of each kind is mostly tracing."""

    def __init__(self) -> None:
        super().__init__()
        self.training: list[float] = []
        self.validation: list[float] = []

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.started = time.perf_counter()

    on_test_batch_begin = on_train_batch_begin

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.training.append(time.perf_counter() - self.started)

    def on_test_batch_end(self, batch: int, logs: Any = None) -> None:
        self.validation.append(time.perf_counter() - self.started)


class Watched(HyperModel):
    """Notes the time, the time in steps and the memory in use as each trial ends."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.ends: list[float] = []
        self.in_steps: list[float] = []
        self.megabytes: list[float] = []

    def fit(self, hp: Any, model: Any, *, callbacks: Any = (), **kwargs: Any) -> dict[str, float]:
        clock = StepClock()
        measures = super().fit(hp, model, callbacks=[clock], **kwargs)
        self.ends.append(time.perf_counter())
        self.in_steps.append(sum(clock.training[1:]) + sum(clock.validation[1:]))
        self.megabytes.append(psutil.Process().memory_info().rss / 2**20)
        return measures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", help="by default a little of the sample, with tiny models")
    parser.add_argument("--dev")
    parser.add_argument("--trials", type=int, default=30)
    options = parser.parse_args()
    if options.trials < 2:
        parser.error("--trials must be 2 or more: the first trial also prepares the data")
    if options.data:
        dev = tfjoint.read(options.dev) if options.dev else None
        hypermodel = Watched(tfjoint.read(options.data), dev, epochs=1)
    else:
        train, dev = tfjoint.sample("train")[:40], tfjoint.sample("dev")[:20]
        hypermodel = Watched(train, dev, space=TINY_SPACE, epochs=1)
    with tempfile.TemporaryDirectory() as folder:
        search(hypermodel, folder, method="random", max_trials=options.trials)

    ends, megabytes = hypermodel.ends, hypermodel.megabytes
    outside = [ends[n] - ends[n - 1] - hypermodel.in_steps[n] for n in range(1, len(ends))]
    report = {
        "trials": len(ends),
        "median_seconds_outside_steps": round(statistics.median(outside), 1),
        "megabytes_after_each_trial": list(map(round, megabytes)),
    }
    if len(ends) > EARLY_TRIALS:
        growth = megabytes[-1] / megabytes[EARLY_TRIALS - 1]
        report[f"memory_against_trial_{EARLY_TRIALS}"] = round(growth, 2)
    print(json.dumps(report))


if __name__ == "__main__":
    main()
