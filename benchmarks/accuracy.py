"""Trains through the command line, and measures strict micro F1 from raw text, time and size."""

import argparse
import dataclasses
import json
import statistics
import tempfile
from pathlib import Path

from common import TFJOINT, run, split_path
from relation_free import relation_free

import tfjoint
from tfjoint.calibration import calibration_errors


def train(options: argparse.Namespace, seed: int, model: Path) -> dict[str, float]:
    data, dev = (split_path(options.corpus, split) for split in ("train", "dev"))
    with tempfile.TemporaryDirectory() as temporary:
        written = Path(temporary, "data.jsonl")
        command: list[object] = ["train", data]
        if options.teacher:
            tfjoint.write([tfjoint.Document(d.text) for d in relation_free().rest], written)
            teacher = options.teacher[seed % len(options.teacher)]
            command = ["distill", teacher, data, "--unlabelled", written]
        elif options.negatives:
            tfjoint.write(tfjoint.read(data) + relation_free().rest, written)
            command = ["train", written]
        command += ["--config", options.config] if options.config else []
        trained = run(*TFJOINT, *command, "--dev", dev, "--out", model, "--seed", seed)
    return {
        "minutes": trained.seconds / 60,
        "CPU minutes": trained.cpu_seconds / 60,
        "peak GB": trained.peak_gb,
    }


def measure(options: argparse.Namespace, path: Path) -> dict[str, float]:
    model, figures = tfjoint.load(path), {"file MB": path.stat().st_size / 1e6}
    for split in ["dev"] if options.dev_only else ["dev", "test"]:
        gold = tfjoint.read(split_path(options.corpus, split))
        found = model.extract([document.text for document in gold])
        scores = tfjoint.score(gold, found)
        lenient = tfjoint.score(*(list(map(without_final_stop, side)) for side in (gold, found)))
        for kind, error in calibration_errors(gold, found).items():
            figures[f"{split} {kind}"] = 100 * getattr(scores, kind).micro.f1
            figures[f"{split} {kind}, calibration error"] = 100 * (error or 0)
            figures[f"{split} {kind}, final stop ignored"] = 100 * getattr(lenient, kind).micro.f1
    if options.corpus == "conll04" and not options.dev_only:
        found = model.extract([document.text for document in relation_free().aside])
        figures["false relations per 100"] = 100 * statistics.mean(len(d.relations) for d in found)
    return figures


def without_final_stop(document: tfjoint.Document) -> tfjoint.Document:
    """CoNLL04 marks a sentence's last full stop as part of some names and not of others."""
    entities = [
        dataclasses.replace(e, end=e.start + len(e.text.rstrip(". ") or e.text), text="")
        if e.end == len(document.text)
        else e
        for e in document.entities
    ]
    return dataclasses.replace(document, entities=entities)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=["conll04", "scierc"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0, help="to share seeds between machines")
    parser.add_argument("--config", help="a preset and settings to use in place of the defaults")
    extra = parser.add_mutually_exclusive_group()
    extra.add_argument("--teacher", nargs="+", help="distil these, in turn, on relation-free text")
    extra.add_argument("--negatives", action="store_true", help="add that text with its entities")
    parser.add_argument("--dev-only", action="store_true", help="for choosing between settings")
    parser.add_argument("--keep", type=Path, help="a folder for the models")
    parser.add_argument("--json", action="store_true", help="end with every seed's figures")
    options = parser.parse_args()
    if options.corpus != "conll04" and (options.teacher or options.negatives):
        parser.error("only conll04 comes with relation-free text")
    runs = []
    with tempfile.TemporaryDirectory() as temporary:
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            path = (options.keep or Path(temporary)) / f"{options.corpus}-{seed}.keras"
            runs.append(train(options, seed, path) | measure(options, path))
    for name in runs[0]:
        values = [figures[name] for figures in runs]
        spread = statistics.stdev(values) if len(values) > 1 else float("nan")
        print(f"{name:36} {statistics.mean(values):5.1f} ± {spread:.1f}")
    if options.json:
        print(json.dumps(runs))


if __name__ == "__main__":
    main()
