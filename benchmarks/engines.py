"""Times one engine on every kind of text, in a process of its own. `speed.py` runs it."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

Engine = Callable[[list[str]], object]

EXPORT_BATCH = 256
BERT_BATCH = 16
# BERT is timed on a sample, since the whole would take many minutes.
BERT_WORDS = 3000


def extract(model: str) -> Engine:
    import tfjoint

    return tfjoint.load(model).extract


def export(folder: str) -> Engine:
    import tensorflow as tf

    served = tf.saved_model.load(folder)

    def ask(texts: list[str]) -> object:
        signature = served.signatures["serving_default"]
        batches = (texts[i : i + EXPORT_BATCH] for i in range(0, len(texts), EXPORT_BATCH))
        replies = (signature(text=tf.constant(batch)) for batch in batches)
        return [{name: value.numpy() for name, value in reply.items()} for reply in replies]

    return ask


def spacy(name: str) -> Engine:
    import spacy

    pipeline = spacy.load(name, enable=["ner"])
    return lambda texts: [document.ents for document in pipeline.pipe(texts, batch_size=256)]


def bert(name: str) -> Engine:
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval()

    @torch.inference_mode()
    def forward(texts: list[str]) -> None:
        pieces = tokenizer(texts, verbose=False)["input_ids"]
        rows = sorted((p[i : i + 512] for p in pieces for i in range(0, len(p), 512)), key=len)
        for start in range(0, len(rows), BERT_BATCH):
            batch = {"input_ids": rows[start : start + BERT_BATCH]}
            model(**tokenizer.pad(batch, return_tensors="pt"))

    return forward


def seconds(engine: Engine, texts: list[str]) -> float:
    started = time.perf_counter()
    engine(texts)
    return time.perf_counter() - started


def main(name: str, source: str, texts_file: str) -> None:
    kinds = json.loads(Path(texts_file).read_text())
    started = time.perf_counter()
    engine = {"extract": extract, "export": export, "spacy": spacy, "bert": bert}[name](source)
    engine(["Ann lives in Rome."])
    startup = time.perf_counter() - started
    engine(kinds["sentences"][-32:])
    slow, rates = name == "bert", {}
    for kind, texts in kinds.items():
        words = sum(len(text.split()) for text in texts)
        timed = texts[: max(len(texts) * BERT_WORDS // words, 1)] if slow else texts
        share = sum(len(text.split()) for text in timed) / words
        taken = statistics.median(seconds(engine, timed) for _ in range(1 if slow else 3))
        rates[kind] = len(texts) * share / taken
    singles = [
        1000 * seconds(engine, [text]) for text in kinds["sentences"][: 100 if slow else 1000]
    ]
    cuts = statistics.quantiles(singles, n=100)
    print(json.dumps({**rates, "p50 ms": cuts[49], "p99 ms": cuts[98], "start s": startup}))


if __name__ == "__main__":
    main(*sys.argv[1:])
