"""What a search leaves behind: the winner, its settings, and a table and plot of all trials."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w
from keras_tuner.engine.trial import Trial, TrialStatus

from tfjoint.files import replacing
from tfjoint.tables import spreadsheet_cell
from tfjoint.tuning.folder import Folder
from tfjoint.tuning.hypermodel import HyperModel
from tfjoint.tuning.plot import plot_trials
from tfjoint.tuning.trials import restore

_STATUSES = {TrialStatus.COMPLETED: "completed", TrialStatus.FAILED: "failed"}
# Each column, with the name of its measure in keras-tuner and the decimals that it keeps.
_MEASURES = {
    "relation_f1": ("val_relation_f1", 6),
    "entity_f1": ("val_entity_f1", 6),
    "parameters": ("parameters", None),
    "texts_per_second": ("texts_per_second", 1),
    "epochs": ("epochs", None),
    "seconds": ("seconds", 1),
}


@dataclass(frozen=True, repr=False)
class Results:
    """It prints as a table, with F1 on the scale of 0 to 100.

    Attributes:
        trials: the rows of `trials.csv`, best first. Trial 0 has the default settings.
        objective: the column that ranks them.
        settings: the content of `best.toml`; empty if no trial has completed.
    """

    trials: list[dict[str, Any]]
    objective: str
    settings: dict[str, Any]

    def __repr__(self) -> str:
        names = [name for name in self.trials[0] if name not in ("failure", "seconds")]
        rows = [names, *([_shown(name, trial[name]) for name in names] for trial in self.trials)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join(["Strict micro F1 on dev, best first. Trial 0 has the defaults.", *lines])


def _shown(name: str, value: Any) -> str:
    if value is None:
        return "-"
    if name.endswith("_f1"):
        return f"{100 * value:.1f}"
    return str(value) if str(value).isprintable() else repr(value)


def write_results(trials: list[Trial], hypermodel: HyperModel, folder: Folder) -> Results:
    objective = hypermodel.objective.name.removeprefix("val_")
    rows = {trial: _row(trial, hypermodel, folder) for trial in trials}

    def rank(trial: Trial) -> tuple:
        """Ties go to the better entities, then to the earlier trial, and so to the defaults."""
        row = rows[trial]
        if row["status"] != "completed":
            return 1, row["trial"]
        return 0, -row[objective], -row["entity_f1"], row["trial"]

    ranked = sorted(trials, key=rank)
    table = [rows[trial] for trial in ranked]
    _write_table(table, folder.table)
    if ranked[0].status != TrialStatus.COMPLETED:
        return Results(table, objective, {})
    settings = hypermodel.settings(ranked[0].hyperparameters)
    settings |= {"epochs": hypermodel.epochs, "precision": hypermodel.precision}
    settings = {name: value for name, value in settings.items() if value is not None}
    restore(hypermodel, folder, ranked[0]).save(folder.best_model)
    with replacing(folder.best_settings) as staged:
        staged.write_text(tomli_w.dumps(settings), encoding="utf-8")
    with replacing(folder.plot) as staged:
        completed = [row for row in table if row["status"] == "completed"]
        plot_trials(completed, objective).savefig(staged, dpi=120)
    return Results(table, objective, settings)


def _row(trial: Trial, hypermodel: HyperModel, folder: Folder) -> dict[str, Any]:
    row: dict[str, Any] = {
        "trial": int(trial.trial_id),
        "status": _STATUSES.get(trial.status, "unfinished"),
    }
    for column, (name, decimals) in _MEASURES.items():
        done = trial.status == TrialStatus.COMPLETED
        row[column] = round(float(trial.metrics.get_last_value(name)), decimals) if done else None
    if hypermodel.objective.name != "val_relation_f1":
        del row["relation_f1"]
    settings = hypermodel.settings(trial.hyperparameters)
    row |= {name: settings[name] for name in hypermodel.space.searched}
    path = folder.failure(trial.trial_id)
    explained = trial.status == TrialStatus.FAILED and path.exists()
    row["failure"] = path.read_text(encoding="utf-8").partition("\n")[0] if explained else None
    return row


def _write_table(rows: list[dict[str, Any]], path: Path) -> None:
    with replacing(path) as staged, staged.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0])
        writer.writerows(map(spreadsheet_cell, row.values()) for row in rows)
