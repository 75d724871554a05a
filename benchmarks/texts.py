"""Kinds of raw text to time. None of it is in CoNLL04's training or dev split."""

import random
import re
import string

from common import split_path

import tfjoint
from tfjoint.notes import Notes


def kinds_of_text() -> dict[str, list[str]]:
    train = split_path("conll04", "train")
    corpus = tfjoint.read(train.parents[1] / "conll04.corp", notes=Notes())
    news = [document.text for document in corpus if not document.relations]
    generator = random.Random(0)
    generator.shuffle(news)

    def invented(word: re.Match[str]) -> str:
        letters = "".join(generator.choices(string.ascii_lowercase, k=len(word[0])))
        return letters.capitalize() if word[0][0].isupper() else letters

    names = sorted({e.text for d in corpus if not d.relations for e in d.entities})
    test = [document.text for document in tfjoint.read(split_path("conll04", "test"))]
    return {
        "sentences": generator.sample(news[:1712] + test, 2000),
        "short": [" ".join(text.split()[:5]) for text in news],
        "long": [" ".join(news[start : start + 100]) for start in range(0, 2000, 100)],
        "entity-dense": [", ".join(generator.sample(names, 12)) + "." for _ in range(1000)],
        "unseen words": [re.sub(r"[A-Za-z]{4,}", invented, text) for text in news[:2000]],
    }
