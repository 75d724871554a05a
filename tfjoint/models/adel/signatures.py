"""Which types each relation joined in training. Setups 2 and 3 take their direction from that."""

from collections import Counter
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter

from tfjoint.alignment import Aligned, Arrow
from tfjoint.schema import Schema

# The earlier entity's type, the later one's, the label, whether the earlier is the head; a count.
_SAVED = TypeAdapter(list[tuple[str, str, str, bool, Annotated[int, Field(ge=1, le=2**53)]]])


def count_signatures(corpus: list[Aligned], before: Any) -> list[list[Any]]:
    counts = Counter({tuple(entry[:4]): entry[4] for entry in _SAVED.validate_python(before)})
    counts.update(
        (document.mentions[left].type, document.mentions[right].type, *arrow)
        for document in corpus
        for (left, right), arrows in document.links.items()
        for arrow in arrows
    )
    return [[*signature, count] for signature, count in sorted(counts.items())]


def allowed_classes(saved: Any, schema: Schema, predicts_direction: bool) -> np.ndarray:
    """`[earlier type, later type, (forward, backward), label]`: a relation class, or 0.

    A model that predicts no direction is allowed only the commoner one.
    """
    types, labels = schema.entity_types, schema.relation_types
    counts = np.zeros((len(types), len(types), 2, len(labels)))
    for left, right, label, forward, count in _SAVED.validate_python(saved):
        counts[types.index(left), types.index(right), int(not forward), labels.index(label)] = count
    # What was seen in one word order is possible in the other, but counts for less than once.
    counts += 0.5 * (counts.transpose(1, 0, 2, 3)[:, :, ::-1] > 0)
    allowed = counts > 0
    if not predicts_direction:
        allowed &= counts.argmax(axis=2, keepdims=True) == np.arange(2)[:, None]
    classes = [
        [schema.relation_classes.index((Arrow(label, forward),)) for label in labels]
        for forward in (True, False)
    ]
    return (allowed * np.array(classes)).astype(np.int32)
