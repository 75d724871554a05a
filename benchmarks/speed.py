"""tfjoint beside spaCy's small entity pipeline and a BERT-base forward pass, on the same text."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import TFJOINT, run, split_path
from texts import kinds_of_text

import tfjoint

PREDICT_SENTENCES = 100_000
ENGINES = [sys.executable, Path(__file__).with_name("engines.py")]
EXTRACT_ALL = """
import sys, time, tfjoint
model, texts = tfjoint.load(sys.argv[1]), [d.text for d in tfjoint.read(sys.argv[2])]
model.extract(texts[:1])
started = time.perf_counter()
model.extract(texts)
print(time.perf_counter() - started)
"""


def matrix_rate() -> float:
    """The best float32 GFLOP/s that these cores give on a large product."""
    square = np.ones((2048, 2048), np.float32)
    rates = []
    for _ in range(10):
        started = time.perf_counter()
        square @ square
        rates.append(2 * 2048**3 / (time.perf_counter() - started) / 1e9)
    return max(rates)


def product_flops(model: Path, texts: list[str]) -> float:
    """The operations per text in the model's dense layers, counted as they run."""
    import tensorflow as tf

    total, dense = [0], tf.keras.layers.Dense.call

    def counting(layer, inputs):
        total[0] += 2 * inputs.shape[0] * inputs.shape[1] * layer.units
        return dense(layer, inputs)

    loaded = tfjoint.load(model)
    tf.keras.layers.Dense.call = counting
    loaded.pipeline(tf.constant(texts), loaded.threshold)
    tf.keras.layers.Dense.call = dense
    return total[0] / len(texts)


def command_line(model: Path, sentences: list[str], folder: Path) -> dict[str, float]:
    lines = folder / "sentences.jsonl"
    many = sentences * (PREDICT_SENTENCES // len(sentences))
    tfjoint.write(map(tfjoint.Document, many), lines)
    predicted = run(*TFJOINT, "predict", model, lines, "--out", folder / "out.jsonl")

    def median_seconds(*command: object) -> float:
        return statistics.median(run(*command).seconds for _ in range(3))

    one = median_seconds(*TFJOINT, "predict", model, "--text", sentences[0])
    in_python = run(sys.executable, "-c", EXTRACT_ALL, model, lines).output
    return {
        "sentences/s of extract on the same": len(many) / float(in_python),
        "sentences/s with start-up": len(many) / predicted.seconds,
        "sentences/s after start-up": len(many) / (predicted.seconds - one),
        "peak GB": predicted.peak_gb,
        "--text s": one,
        "import tensorflow s": median_seconds(sys.executable, "-c", "import tensorflow"),
    }


def measure(model: Path | None, folder: Path) -> dict:
    if model is None:
        model = folder / "model.keras"
        train, dev = (split_path("conll04", split) for split in ("train", "dev"))
        run(*TFJOINT, "train", train, "--dev", dev, "--out", model)
    version = Path(run(*TFJOINT, "export", model, folder / "serving").output.strip())
    kinds = kinds_of_text()
    (folder / "texts.json").write_text(json.dumps(kinds))
    sources = {
        "extract": model,
        "export": version,
        "spacy": "en_core_web_sm",
        "bert": "google-bert/bert-base-cased",
    }
    engines = {}
    for name, source in sources.items():
        done = run(*ENGINES, name, source, folder / "texts.json")
        engines[name] = json.loads(done.output.splitlines()[-1]) | {"peak GB": done.peak_gb}
    predict, peak = command_line(model, kinds["sentences"], folder), matrix_rate()
    reached = product_flops(model, kinds["sentences"]) * engines["extract"]["sentences"] / 1e9
    return {
        "engines": engines,
        "predict": predict,
        "other": {
            "export MB": sum(f.stat().st_size for f in version.rglob("*") if f.is_file()) / 1e6,
            "matrix GFLOP/s": peak,
            "% of it reached": 100 * reached / peak,
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="by default one is trained on CoNLL04")
    parser.add_argument("--json", action="store_true", help="end with the figures as JSON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(options.model, Path(folder))
    engines = figures["engines"]
    print(f"{'texts/s':16}", *(f"{name:>10}" for name in engines), "extract/spacy extract/bert")
    for row, ours in engines["extract"].items():
        ratios = (f"{ours / engines[peer][row]:12.2f}" for peer in ("spacy", "bert"))
        print(f"{row:16}", *(f"{engine[row]:10.2f}" for engine in engines.values()), *ratios)
    for group in ("predict", "other"):
        print(f"{group}:", ", ".join(f"{name} {n:.2f}" for name, n in figures[group].items()))
    if options.json:
        print(json.dumps(figures))


if __name__ == "__main__":
    main()
