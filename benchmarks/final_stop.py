"""What CoNLL04's sentence-final full stops cost. This is a diagnosis, not the score.

The corpus sometimes leaves the last full stop attached to a name and marks it as part of the
entity ("Kosovo."), and sometimes sets it apart ("Kosovo ."). tfjoint reads both alike.
"""

import argparse
import statistics

from common import split_path

import tfjoint


def without_final_stop(documents: list[tfjoint.Document]) -> list[tfjoint.Document]:
    for document in documents:
        for entity in document.entities:
            if entity.end == len(document.text):
                entity.end = entity.start + len(entity.text.rstrip(". ") or entity.text)
    return documents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="as kept by accuracy.py --keep")
    models = list(map(tfjoint.load, parser.parse_args().models))
    for split in ("dev", "test"):
        gold = tfjoint.read(split_path("conll04", split))
        final = [e for d in gold for e in d.entities if e.end == len(d.text) and e.text[-1] == "."]
        print(
            f"{split}: {len(final)} of {sum(len(d.entities) for d in gold)} entities hold the stop"
        )
        without_final_stop(gold)
        scores = [tfjoint.score(gold, without_final_stop(model.extract(gold))) for model in models]
        for kind in ("entities", "relations"):
            values = [100 * getattr(each, kind).micro.f1 for each in scores]
            print(f"  {kind} {statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}")


if __name__ == "__main__":
    main()
