"""Start-up times, long documents, and one export under many threads."""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import TFJOINT, run, split_path
from texts import kinds_of_text

import tfjoint

THREADS, REQUESTS = 8, 20_000


def commands(folder: Path) -> dict[str, float]:
    documents = tfjoint.read(split_path("conll04", "train"))
    tfjoint.write(documents[:10], folder / "small.jsonl")
    tfjoint.write((documents * 109)[:100_000], folder / "large.jsonl")

    def median(*arguments: object) -> float:
        return statistics.median(run(*TFJOINT, *arguments).seconds for _ in range(3))

    return {
        "--help, s": median("--help"),
        "convert 10 sentences, s": median("convert", folder / "small.jsonl"),
        "convert 100,000 sentences, s": median("convert", folder / "large.jsonl"),
        "demo, s": run(*TFJOINT, "demo").seconds,
    }


def long_documents(model: Path, sentences: list[str]) -> dict[str, float]:
    text = " ".join(sentences * 4)[:1_000_000]
    loaded = tfjoint.load(model)
    loaded.extract([text[:30_000]])
    figures = {}
    for length in (100_000, 1_000_000):
        times = []
        for _ in range(3):
            started = time.perf_counter()
            loaded.extract([text[:length]])
            times.append(time.perf_counter() - started)
        figures[f"{length:,} characters, s"] = statistics.median(times)
    return figures


def peak_memory(model: Path, sentences: list[str], folder: Path) -> dict[str, float]:
    figures = {}
    for name, unit in {
        "news": " ".join(sentences),
        "names": "Ann Lee, Rome, ",
        "marks": ".",
    }.items():
        text = (unit * (1_000_000 // len(unit) + 1))[:1_000_000]
        tfjoint.write([tfjoint.Document(text)], folder / "long.jsonl")
        done = run(*TFJOINT, "predict", model, folder / "long.jsonl")
        figures[f"1,000,000 characters of {name}, peak GB"] = done.peak_gb
    return figures


def under_threads(model: Path, kinds: dict[str, list[str]], folder: Path) -> dict[str, float]:
    import psutil
    import tensorflow as tf

    loaded = tfjoint.load(model)
    served = tf.saved_model.load(str(tfjoint.export(loaded, folder / "serving")))
    texts = [
        "",
        kinds["long"][0][:3000],
        *(t for k in kinds if k != "long" for t in kinds[k][:100]),
    ]
    expected = dict(zip(texts, map(_facts, loaded.extract(texts)), strict=True))

    def wrong_answers(number: int) -> int:
        generator = random.Random(number)
        sent = generator.choices(texts, k=generator.choice([1, 1, 1, 2, 8]))
        reply = served.signatures["serving_default"](text=tf.constant(sent))
        return sum(_facts(d) != expected[d.text] for d in tfjoint.read_reply(reply, sent))

    figures = {"wrong answers": 0.0}
    with ThreadPoolExecutor(THREADS) as pool:
        for stop in range(REQUESTS // 4, REQUESTS + 1, REQUESTS // 4):
            figures["wrong answers"] += sum(
                pool.map(wrong_answers, range(stop - REQUESTS // 4, stop))
            )
            figures[f"GB after {stop:,} requests"] = psutil.Process().memory_info().rss / 1e9
    return figures


def _facts(document: tfjoint.Document) -> tuple[list, list]:
    entities = [(entity.start, entity.end, entity.type) for entity in document.entities]
    return entities, [(r.head, r.tail, r.type) for r in document.relations]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model trained on CoNLL04")
    parser.add_argument("--json", action="store_true", help="end with the figures as JSON")
    options = parser.parse_args()
    kinds = kinds_of_text()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Child processes first, since their peak memory would include this one's.
        figures = peak_memory(options.model, kinds["sentences"], folder) | commands(folder)
        figures |= long_documents(options.model, kinds["sentences"])
        figures |= under_threads(options.model, kinds, folder)
    for label, value in figures.items():
        print(f"{label:48} {value:7.2f}")
    if options.json:
        json.dump(figures, sys.stdout)


if __name__ == "__main__":
    main()
