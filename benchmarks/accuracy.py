"""Strict micro F1 from raw text, training time and memory, through the command line."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from common import TFJOINT, run, split_path


def measure(options: argparse.Namespace, seed: int, model: Path) -> dict[str, float]:
    train, dev = (split_path(options.corpus, split) for split in ("train", "dev"))
    config = ["--config", options.config] if options.config else []
    trained = run(*TFJOINT, "train", train, "--dev", dev, "--out", model, "--seed", seed, *config)
    figures = {"minutes": trained.seconds / 60, "peak GB": trained.peak_gb}
    for split in ["dev"] if options.dev_only else ["dev", "test"]:
        data = split_path(options.corpus, split)
        scores = json.loads(run(*TFJOINT, "evaluate", model, data, "--json").output)
        for kind in ("entities", "relations"):
            figures[f"{split} {kind}"] = 100 * scores[kind]["micro"]["f1"]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=["conll04", "scierc"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--config", help="settings to use in place of the defaults")
    parser.add_argument("--dev-only", action="store_true", help="for choosing between settings")
    parser.add_argument("--keep", type=Path, help="a folder for the models")
    parser.add_argument("--json", action="store_true", help="end with every seed's figures")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        runs = [
            measure(options, seed, folder / f"{options.corpus}-{seed}.keras")
            for seed in range(options.seeds)
        ]
    for name in runs[0]:
        values = [figures[name] for figures in runs]
        spread = statistics.stdev(values) if len(values) > 1 else float("nan")
        print(f"{name:16} {statistics.mean(values):5.1f} ± {spread:.1f}")
    if options.json:
        print(json.dumps(runs))


if __name__ == "__main__":
    main()
