"""Sentences a second through `extract`, for several models on the same text."""

import argparse
import statistics
import time

from relation_free import relation_free

import tfjoint

SECONDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="as kept by accuracy.py --keep")
    parser.add_argument("--sentences", type=int, default=300)
    options = parser.parse_args()
    texts = [document.text for document in relation_free().aside[: options.sentences]]
    for path in options.models:
        model, passes = tfjoint.load(path), []
        model.extract(texts[:8])
        while sum(passes) < SECONDS:
            started = time.perf_counter()
            model.extract(texts)
            passes.append(time.perf_counter() - started)
        print(f"{len(texts) / statistics.median(passes):8.0f}  {path}")


if __name__ == "__main__":
    main()
