"""What a model takes from its corpus and from pretrained files before any training."""

from typing import NamedTuple

import numpy as np

from tfjoint.alignment import Aligned
from tfjoint.models.settings import Settings, VectorSettings
from tfjoint.models.spec import Spec, Vocabulary
from tfjoint.models.vectors import load_vectors, warn_if_uncovered
from tfjoint.models.words import learn_alphabet
from tfjoint.schema import Schema


class Start(NamedTuple):
    """A spec, and the first weights of the layers that begin pretrained, by layer name."""

    spec: Spec
    pretrained: dict[str, list[np.ndarray]]


def learn_spec(corpus: list[Aligned], settings: Settings, base: Spec | None) -> Spec:
    """The labels and characters of `corpus`, after those of `base`, whose vocabulary is kept."""
    schema = Schema.learn(corpus, base.schema if base else None)
    words = (word for document in corpus for word in document.words)
    if base is None:
        return Spec(settings, schema, learn_alphabet(words), Vocabulary())
    return Spec(
        settings, schema, learn_alphabet(words, base.alphabet), base.vocabulary, base.extras
    )


def start_with_vectors(corpus: list[Aligned], settings: VectorSettings, base: Spec | None) -> Start:
    """For a network whose layer named `vectors` holds the table of `settings.vectors`."""
    spec, pretrained = learn_spec(corpus, settings, base), {}
    words = [word for document in corpus for word in document.words]
    if base is None:
        vocabulary, table = load_vectors(settings.vectors, set(words))
        spec = Spec(settings, spec.schema, spec.alphabet, vocabulary)
        pretrained = {"vectors": [table]} if vocabulary.keys else {}
    warn_if_uncovered(settings.vectors, spec.vocabulary, words)
    return Start(spec, pretrained)
