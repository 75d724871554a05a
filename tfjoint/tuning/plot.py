"""F1 against speed, for choosing a trial by more than its score."""

from typing import Any

from matplotlib.figure import Figure


def plot_trials(trials: list[dict[str, Any]], objective: str) -> Figure:
    """`trials` are the completed rows of the table, best first."""
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()

    def points(rows: list[dict[str, Any]]) -> tuple[list[float], list[float]]:
        return [row["texts_per_second"] for row in rows], [100 * row[objective] for row in rows]

    unbeaten: list[dict[str, Any]] = []
    for trial in trials:
        if not unbeaten or trial["texts_per_second"] > unbeaten[-1]["texts_per_second"]:
            unbeaten.append(trial)
    axes.plot(*points(trials), "o", color="0.65", label="trials")
    axes.plot(*points(unbeaten), "o-", color="C0", label="none is both better and faster")
    if defaults := [trial for trial in trials if trial["trial"] == 0]:
        axes.plot(*points(defaults), "s", color="C1", fillstyle="none", ms=12, label="defaults")
    for trial, *point in zip(unbeaten, *points(unbeaten), strict=True):
        place = (point[0], point[1])
        axes.annotate(str(trial["trial"]), place, xytext=(8, 6), textcoords="offset points")
    axes.set_xlabel("Dev texts per second")
    axes.set_ylabel(f"Dev {objective.removesuffix('_f1')} micro F1")
    axes.margins(0.1)
    axes.legend()
    return figure
