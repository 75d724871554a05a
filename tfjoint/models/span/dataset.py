"""Documents as batches. For training, they are varied afresh in each epoch."""

import functools

import numpy as np
import tensorflow as tf

from tfjoint.alignment import align_all
from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.models import batches
from tfjoint.models.datasets import MIN_STEPS, Batcher, seed_of
from tfjoint.models.rows import make_rows
from tfjoint.models.span.augment import Augmenter
from tfjoint.models.span.settings import HeadSettings
from tfjoint.models.spec import Spec
from tfjoint.models.words import WordFeatures
from tfjoint.notes import Notes

MAX_PASSES = 4


def make_dataset(
    documents: list[Document], spec: Spec, features: WordFeatures, shuffle: bool, notes: Notes
) -> tf.data.Dataset:
    corpus, settings = align_all(documents, notes), spec.settings
    assert isinstance(settings, HeadSettings)
    for document in corpus:
        spec.schema.restrict(document, notes)
    rows, words = make_rows(corpus, spec.schema)
    if not rows:
        raise InputError(f"None of the {len(corpus):,} documents has any text.")
    tables = batches.WordTables.of(words, features)
    batcher = Batcher(batches.SHAPES, functools.partial(batches.pad_rows, tables=tables))
    if not shuffle:
        return batcher.in_order(rows)

    tokens = sum(len(row.words) for row in rows)
    passes = int(np.clip(round(settings.epoch_tokens / tokens), 1, MAX_PASSES))
    passes = max(passes, -(-MIN_STEPS // len(rows)))
    steps = min(max(tokens * passes // settings.batch_tokens, MIN_STEPS), len(rows) * passes)
    draw = functools.partial(Augmenter(rows, words, settings).shuffled, passes)
    return batcher.drawn(draw, steps, seed_of(settings))
