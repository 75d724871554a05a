"""The Python side of extraction from parsed documents."""

import dataclasses
import functools
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.models.extraction import Extraction, Signature
from tfjoint.models.pipeline import Answer
from tfjoint.models.tree import links as linking
from tfjoint.models.tree import requests
from tfjoint.models.tree.pipeline import TreePipeline
from tfjoint.models.words import to_utf8
from tfjoint.notes import logger
from tfjoint.trees.forest import PYRAMID_LABEL, Forest, TreeForm, forest_or_error

# With more unknown labels than this, the parses are of another kind than those trained on.
_MOST_UNKNOWN_LABELS = 0.25
_COMMON_LABELS = 20
_PROBE_SENTENCE_WORDS = 50


class TreeExtraction(Extraction):
    pipeline: TreePipeline
    trees: TreeForm

    def __init__(self, pipeline: TreePipeline, form: TreeForm, labels: list[str]) -> None:
        super().__init__(pipeline)
        self.trees, self.labels = form, labels
        self._has_warned = False

    def own_signature(self) -> Signature:
        answer = functools.partial(requests.answer_request, self.pipeline, self.trees)
        return Signature(requests.INPUTS, answer)

    def as_probe(self, document: Document) -> Document:
        """With made-up dependencies, in the model's commonest labels."""
        if document.parse is not None:
            return document
        words = document.text.split()
        chance = random.Random(len(document.text))
        common = self.labels[:_COMMON_LABELS]
        tags, labels = chance.choices(common, k=len(words)), chance.choices(common, k=len(words))
        # Each word depends on one of the two before it, or else begins a sentence.
        heads = [
            word - chance.randrange(min(before, 2))
            if (before := word % _PROBE_SENTENCE_WORDS)
            else 0
            for word in range(len(words))
        ]
        parse: dict[str, list] = {"words": words, "tags": tags, "heads": heads, "labels": labels}
        return dataclasses.replace(document, parse=parse)

    def _graph(self, given_entities: bool) -> Callable[..., Answer]:
        if given_entities:
            raise InputError("This model finds entities only, so it takes no given entities.")
        if not self._graphs:
            strings = tf.TensorSpec([None], tf.string)
            links, places = (tf.TensorSpec([None, n], tf.int32) for n in (linking.COLUMNS, 3))
            function = tf.function(self.pipeline.answer, autograph=False)
            self._graphs[False] = function.get_concrete_function(
                strings, strings, links, places, strings
            )
        return self._graphs[False]

    def _run(self, batch: list[Document], given_entities: bool, threshold: Any) -> Answer:
        forests, errors = zip(*(forest_or_error(d, self.trees) for d in batch), strict=True)
        self._warn_of_foreign_labels(forests)
        places = [
            (row, start, end)
            for row, forest in enumerate(forests)
            for start, end in zip(forest.starts, forest.ends, strict=True)
        ]
        return self._graph(False)(
            *linking.flattened(batch, forests),
            tf.constant(np.array(places, np.int32).reshape(-1, 3)),
            tf.constant(to_utf8(error or "" for error in errors), tf.string),
        )

    def _warn_of_foreign_labels(self, forests: tuple[Forest, ...]) -> None:
        labels = [label for forest in forests for label in forest.labels if label != PYRAMID_LABEL]
        known = set(self.labels)
        unknown = [label for label in labels if label not in known]
        if len(unknown) > _MOST_UNKNOWN_LABELS * len(labels) and not self._has_warned:
            self._has_warned = True
            logger.warning(
                "%.0f%% of the nodes have labels that the model was not trained on, such as %s. "
                "It needs parses of the kind it was trained on, with labels such as %s.",
                100 * len(unknown) / len(labels),
                ", ".join(list(dict.fromkeys(unknown))[:5]),
                ", ".join(self.labels[:5]),
            )
