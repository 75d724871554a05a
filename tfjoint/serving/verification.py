"""Checking an export through the graph-mode loader, which is how TF Serving runs it."""

import dataclasses
import math
from pathlib import Path
from typing import Any

import tensorflow as tf

from tfjoint.documents import Document, Entity
from tfjoint.models.extractor import Extractor
from tfjoint.serving import signatures
from tfjoint.serving.reply import given_entities_request, read_reply

# Our own sentences, so that no training text is written into an export.
_PROBES = [
    "Mara Lindqvist, who lives in Lisbon, works for Harbour Labs Inc. in Porto, Portugal.",
    "We apply a neural parser to machine translation.\n\nZoë 😀 moved to São Paulo; 李明住在北京。",
    "",
]
_TOLERANCE = 0.02  # wide enough for 16-bit models


class ExportMismatchError(RuntimeError):
    """The export does not answer as the model does. It was not published."""


def probes(model: Extractor) -> list[Document]:
    """Texts with entities marked, so that the relation layers run whatever the model finds."""
    kind = model.spec.schema.entity_types[0]
    marked = [Entity(0, 14, kind), Entity(29, 35), Entity(47, 64)]
    return [Document(_PROBES[0], marked), *map(Document, _PROBES[1:])]


def requests(documents: list[Document]) -> dict[str, dict[str, Any]]:
    """The inputs for each signature."""
    inputs = given_entities_request(documents)
    return {signatures.DEFAULT: {"text": inputs["text"]}, signatures.GIVEN_ENTITIES: inputs}


def verify(folder: Path, model: Extractor, threshold: float) -> None:
    documents = probes(model)
    replies = {}
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        loaded = tf.compat.v1.saved_model.load(session, [tf.saved_model.SERVING], str(folder))
        for name, inputs in requests(documents).items():
            signature = loaded.signature_def[name]
            replies[name] = session.run(
                {key: tensor.name for key, tensor in signature.outputs.items()},
                {signature.inputs[key].name: value for key, value in inputs.items()},
            )
    for name, reply in replies.items():
        given = name == signatures.GIVEN_ENTITIES
        expected = model.extract(documents, given_entities=given, threshold=threshold)
        for ours, theirs in zip(expected, read_reply(reply, documents), strict=True):
            if not _agree(ours, theirs):
                raise ExportMismatchError(
                    f"The signature {name} gave {theirs.to_dict()}, but the model {ours.to_dict()}."
                )


def _agree(ours: Document, theirs: Document) -> bool:
    left: list[Any] = [*ours.entities, *ours.relations]
    right: list[Any] = [*theirs.entities, *theirs.relations]
    return len(left) == len(right) and all(
        dataclasses.replace(a, score=b.score) == b
        and math.isclose(a.score, b.score, abs_tol=_TOLERANCE)
        for a, b in zip(left, right, strict=True)
    )
