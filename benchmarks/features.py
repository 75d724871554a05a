"""Times every feature through Python, the command line and the export, at three sizes.

The sizes are a corpus as it is, ten copies of it, and those copies as ten long documents.
"""

import argparse
import logging
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import tensorflow as tf
from common import TFJOINT, run
from engines import EXPORT_BATCH

import tfjoint
from tfjoint import Document, Entity, Relation
from tfjoint.formats import WRITERS
from tfjoint.serving.reply import request, signatures_for

Features = Iterator[tuple[str, Callable[[], object]]]

COPIES = 10
GROUPS = "data", "model", "export", "beam", "command", "recipe"


def joined(documents: list[Document]) -> Document:
    """One paragraph. Parses must be in brackets."""
    whole, start = Document(" ".join(document.text for document in documents)), 0
    for document in documents:
        known = len(whole.entities)
        whole.entities += [
            Entity(e.start + start, e.end + start, e.type, e.text) for e in document.entities
        ]
        whole.relations += [
            Relation(r.head + known, r.tail + known, r.type) for r in document.relations
        ]
        start += len(document.text) + 1
    whole.parse = " ".join(document.parse or "" for document in documents).strip() or None
    return whole


def data_in_python(model, documents: list[Document], folder: Path) -> Features:
    for name in WRITERS:
        yield f"write {name}", lambda name=name: tfjoint.write(documents, folder / name, name)
        yield f"read {name}", lambda name=name: tfjoint.read(folder / name)
    yield "check", lambda: tfjoint.check(documents)
    found = model.extract(documents)
    yield "score", lambda: tfjoint.score(documents, found)
    yield "error_report", lambda: tfjoint.error_report(documents, found)
    yield "draw", lambda: tfjoint.draw(found)
    yield "to_frame", lambda: tfjoint.to_frame(found)
    yield "to_csv", lambda: tfjoint.to_csv(found, folder / "triples.csv")


def model_in_python(model, documents: list[Document], folder: Path) -> Features:
    yield "extract", lambda: model.extract(documents)
    if model.spec.schema.relation_types:
        yield "extract, given entities", lambda: model.extract(documents, given_entities=True)
        yield "plot_precision_recall", lambda: tfjoint.plot_precision_recall(model, documents)
    built = []
    yield "build_model", lambda: built.append(tfjoint.build_model(documents, init=model))
    yield "dataset", lambda: built.append(built[0].dataset(documents, shuffle=True))
    yield "fit, first epoch", lambda: built[0].fit(built[1], verbose=0)


def through_the_export(served, trees, documents: list[Document]) -> Features:
    size = EXPORT_BATCH if len(documents) > COPIES else 1

    def ask(signature: str) -> None:
        for start in range(0, len(documents), size):
            sent = documents[start : start + size]
            inputs = {k: tf.constant(v) for k, v in request(sent, signature, trees).items()}
            tfjoint.read_reply(served.signatures[signature](**inputs), sent)

    for signature in signatures_for(trees):
        yield signature, lambda signature=signature: ask(signature)


def on_the_command_line(model: Path, documents: list[Document], folder: Path) -> Features:
    data, page = folder / "data.jsonl", folder / "page.html"
    tfjoint.write(documents, data)
    commands = {
        "convert": ["convert", data],
        "check": ["check", data],
        "predict": ["predict", model, data],
        "predict, CSV and page": [
            "predict",
            model,
            data,
            "--out",
            folder / "a.csv",
            "--html",
            page,
        ],
        "evaluate, with page": ["evaluate", model, data, "--html", page],
        "train, one epoch": ["train", data, "--init", model, "--epochs=1", "--out", folder / "m"],
    }
    for name, arguments in commands.items():
        yield name, lambda arguments=arguments: run(*TFJOINT, *arguments)


def recipes(model: Path, documents: list[Document], folder: Path) -> Features:
    data, texts = folder / "data.jsonl", folder / "texts.jsonl"
    tfjoint.write(documents, data)
    # Numbered, since distillation leaves out a text that it has seen.
    tfjoint.write([Document(f"{n}: {d.text}") for n, d in enumerate(documents)], texts)
    shared = [data, "--dev", data, "--epochs=1", "--out"]
    student = ["distill", model, *shared, folder / "m", "--unlabelled", texts]
    yield "distill, one epoch", lambda: run(*TFJOINT, *student)
    search = [sys.executable, "-m", "tfjoint.tune", *shared, folder / "search", "--max-trials=1"]
    yield "tune, one trial of one", lambda: run(*search)


def in_beam(version: str, documents: list[Document]) -> Features:
    import apache_beam as beam

    from tfjoint.serving.beam import Extract, to_json_line

    lines = list(map(to_json_line, documents))

    def job() -> None:
        with beam.Pipeline("FnApiRunner") as pipeline:
            pipeline | beam.Create(lines) | Extract(version)

    yield "Extract", job


def seconds(feature: Callable[[], object]) -> float:
    started = time.perf_counter()
    feature()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="trained on the labels of DATA")
    parser.add_argument("data", help="annotated sentences")
    parser.add_argument("--sentences", type=int, default=2000, help="how many make the corpus")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    options = parser.parse_args()
    logging.getLogger("tfjoint").setLevel(logging.ERROR)
    usual, model = tfjoint.read(options.data)[: options.sentences], tfjoint.load(options.model)
    sizes = [usual, usual * COPIES, [joined(usual)] * COPIES]
    with tempfile.TemporaryDirectory() as temporary:
        took = seconds(lambda: tfjoint.export(model, Path(temporary, "serving")))
        print(f"{len(usual):,} sentences. Exporting took {took:.1f} s.")
        version = f"{temporary}/serving/1"
        served = tf.saved_model.load(version)
        groups = {
            "data": lambda *given: data_in_python(model, *given),
            "model": lambda *given: model_in_python(model, *given),
            "export": lambda documents, _: through_the_export(
                served, model.extraction.trees, documents
            ),
            "command": lambda *given: on_the_command_line(options.model, *given),
            "recipe": lambda *given: recipes(options.model, *given),
            "beam": lambda documents, _: in_beam(version, documents),
        }
        for group in options.only:
            # Imports and tracing are paid for on a few sentences, and show in the commands.
            warm_up = [] if group in ("command", "recipe") else [usual[:20]]
            columns = [
                groups[group](d, Path(tempfile.mkdtemp(dir=temporary))) for d in warm_up + sizes
            ]
            for row in zip(*columns, strict=True):
                times = [seconds(feature) for _, feature in row][len(warm_up) :]
                print(f"{group:8}{row[0][0]:26}", *(f"{t:7.2f}" for t in times), flush=True)


if __name__ == "__main__":
    main()
