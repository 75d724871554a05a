"""The sentences of Roth and Yih's corpus that hold no relation, which CoNLL04 leaves out."""

import random
from typing import NamedTuple

from common import split_path

import tfjoint
from tfjoint.notes import Notes

SET_ASIDE = 1000


class RelationFree(NamedTuple):
    """`aside` is kept from all training. No sentence of `rest` matches one in it or in a split."""

    aside: list[tfjoint.Document]
    rest: list[tfjoint.Document]


def relation_free() -> RelationFree:
    splits = [split_path("conll04", split) for split in ("train", "dev", "test")]
    corpus = tfjoint.read(splits[0].parents[1] / "conll04.corp", notes=Notes())
    free = [document for document in corpus if not document.relations]
    random.Random(0).shuffle(free)
    seen = {_letters(document) for split in splits for document in tfjoint.read(split)}
    distinct = []
    for document in free:
        if _letters(document) not in seen:
            seen.add(_letters(document))
            distinct.append(document)
    return RelationFree(distinct[:SET_ASIDE], distinct[SET_ASIDE:])


def _letters(document: tfjoint.Document) -> str:
    """The two copies of the corpus write commas and brackets differently."""
    text = document.text
    for mark in ("COMMA", "-LRB-", "-RRB-"):
        text = text.replace(mark, "")
    return "".join(filter(str.isalnum, text.casefold()))
