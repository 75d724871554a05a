"""What a model takes from its corpus and from pretrained files before any training."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tfjoint.alignment import Aligned
from tfjoint.models.settings import Settings
from tfjoint.models.spec import Spec, Vocabulary
from tfjoint.models.vectors import load_vectors, warn_if_uncovered
from tfjoint.models.words import learn_alphabet
from tfjoint.schema import Schema


class Start(NamedTuple):
    """A spec, and the first weights of the layers that begin pretrained, by layer name."""

    spec: Spec
    pretrained: dict[str, list[np.ndarray]]


class Pretrained(NamedTuple):
    """What a source of weights gives: see `Spec` and `Start`."""

    vocabulary: Vocabulary
    extras: dict[str, Any]
    weights: dict[str, list[np.ndarray]]


def _read_vectors(source: str, training_words: set[str]) -> Pretrained:
    vocabulary, table = load_vectors(source, training_words)
    return Pretrained(vocabulary, {}, {"vectors": [table]} if vocabulary.keys else {})


def learn_start(
    corpus: list[Aligned],
    settings: Settings,
    base: Spec | None,
    setting: str = "vectors",
    read: Callable[[str, set[str]], Pretrained] = _read_vectors,
) -> Start:
    """The labels and characters of `corpus`, after those of `base`, whose vocabulary is kept.

    Without `base`, `read` gets the source that `setting` names, and the corpus's words.
    """
    schema, source = Schema.learn(corpus, base.schema if base else None), getattr(settings, setting)
    words = [word for document in corpus for word in document.words]
    vocabulary, extras, weights = (
        Pretrained(base.vocabulary, base.extras, {}) if base else read(source, set(words))
    )
    warn_if_uncovered(source, vocabulary, words, setting)
    alphabet = learn_alphabet(words, base.alphabet if base else "")
    return Start(Spec(settings, schema, alphabet, vocabulary, extras), weights)
