"""Table 1 of Adel and Schütze (2017) beside ours, by the paper's lenient rules."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tomli_w
from common import TFJOINT, run, split_path

import tfjoint
from tfjoint.adel2017 import as_units, disagreement, lenient_score, read_split, tables_of
from tfjoint.adel2017.published import ROWS, TABLE_1, figures_of
from tfjoint.config import read_toml
from tfjoint.tables import table_lines

CONFIG = Path(__file__).parents[1] / "tuning" / "adel2017-conll04.toml"
LENIENT = "F1 on {} by the paper's lenient rules; mean and standard deviation of {} seed(s)."
SPEED_SENTENCES = 12

Runs = dict[tuple[int, str], list[dict[str, float]]]


def trained(name: str, settings: dict, folder: Path) -> Path:
    """The model's file. One that is already in `folder` is not trained again."""
    model = folder / f"{name}.keras"
    if not model.exists():
        config = model.with_suffix(".toml")
        config.write_text(tomli_w.dumps(settings), encoding="utf-8")
        data = folder / "train.jsonl", "--dev", folder / "dev.jsonl"
        cost = run(*TFJOINT, "train", *data, "--config", config, "--out", model)
        minutes = f"{cost.seconds / 60:.1f} minutes, {cost.cpu_seconds / 60:.1f} of CPU"
        print(f"{name}: {minutes}, {cost.peak_gb:.2f} GB", flush=True)
    return model


def measure(options: argparse.Namespace, gold: list, folder: Path) -> Runs:
    runs: Runs = {}

    def record(setup: int, output: str, seed: int, tables: list) -> None:
        figures = figures_of(lenient_score(tables))
        runs.setdefault((setup, output), []).append(figures)
        print(f"{output}-{setup}-{seed}: lenient Avg EC+RE {figures['Avg EC+RE']:.2f}.", end=" ")
        print("" if options.cnn else disagreement(tables), flush=True)

    for seed in range(options.seeds):
        if options.cnn:
            model = tfjoint.load(trained(f"cnn-{seed}", {"seed": seed}, folder))
            for setup in [options.setup] if options.setup else [1, 3]:
                texts = [document.text for document in gold] if setup == 3 else as_units(gold)
                found = model.extract(texts, given_entities=setup != 3)
                record(setup, "cnn", seed, tables_of(gold, found, setup))
            continue
        for setup, output in TABLE_1:
            if options.setup in (None, setup) and options.output in (None, output):
                settings = read_toml(options.config) | {"setup": setup, "output": output}
                path = trained(f"{output}-{setup}-{seed}", settings | {"seed": seed}, folder)
                record(setup, output, seed, tfjoint.load(path).fill_tables(gold))
    return runs


def mean(runs: list[dict[str, float]], row: str) -> float:
    return statistics.mean(figures[row] for figures in runs)


def show(runs: Runs) -> None:
    for (setup, output), seeds in runs.items():
        published = dict(zip(ROWS, TABLE_1.get((setup, output), ()), strict=False))
        rows = [[], [f"Setup {setup}, {output}", "Ours", "±", "Paper"]]
        for row in seeds[0]:
            values = [figures[row] for figures in seeds]
            spread = f"{statistics.stdev(values):.2f}" if len(values) > 1 else ""
            theirs = f"{published[row]:.2f}" if row in published else ""
            rows.append([f"  {row}", f"{mean(seeds, row):.2f}", spread, theirs])
        print("\n".join(table_lines(rows)))


def compare_speed(path: Path, gold: list) -> None:
    """Both versions fill the same tables from the same weights, after one call to warm up."""
    from adel2017_per_pair import PerPair

    model, sentences = tfjoint.load(path), gold[:: len(gold) // SPEED_SENTENCES]

    def timed(fill, items: list) -> tuple[list, float]:
        fill(items[:1])
        started = time.process_time()
        return fill(items), time.process_time() - started

    tables, seconds = timed(model.fill_tables, sentences)
    ours = np.concatenate([table.predicted for table in tables])
    print(f"{len(tables)} sentences, {len(ours):,} pairs. One pass: {seconds:.3f} s of CPU.")
    per_pair = PerPair(model, trim=True)
    answers, slow = timed(
        lambda some: model.network.decode(np.concatenate([per_pair.emissions(t) for t in some])),
        tables,
    )
    different = np.any(answers != ours, axis=1).sum()
    print(
        f"Per pair: {slow:.1f} s, {slow / seconds:.0f} times as long; {different} answers differ."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--setup", type=int, choices=[1, 2, 3], help="default: all")
    parser.add_argument("--output", choices=["crf", "softmax"], help="default: both")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--config", type=Path, default=CONFIG, help="the settings of adel2017")
    parser.add_argument("--dev-only", action="store_true", help="for choosing between settings")
    parser.add_argument("--keep", type=Path, help="a folder for the models; those in it are reused")
    parser.add_argument("--json", action="store_true", help="end with the means as JSON")
    other = parser.add_mutually_exclusive_group()
    other.add_argument("--cnn", action="store_true", help="score the cnn preset by the same rules")
    other.add_argument("--speed", type=Path, metavar="MODEL", help="time one pass against per pair")
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")

    split = read_split(split_path("conll04", "test").parents[1])
    part = "dev" if options.dev_only else "test"
    if options.speed:
        compare_speed(options.speed, split[part])
        return
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("train", "dev"):
            tfjoint.write(split[name], folder / f"{name}.jsonl")
        runs = measure(options, split[part], folder)
    print("\n" + LENIENT.format(part, options.seeds))
    show(runs)
    if options.json:
        keys = {"ec": "Avg EC", "re": "Avg RE", "avg": "Avg EC+RE"}
        means = [
            {"setup": setup, "output": output} | {k: mean(seeds, row) for k, row in keys.items()}
            for (setup, output), seeds in runs.items()
        ]
        print(json.dumps(means))


if __name__ == "__main__":
    try:
        main()
    except tfjoint.InputError as error:
        sys.exit(str(error))
