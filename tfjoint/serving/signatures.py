"""The served functions: strings in, padded tensors out, each with the batch first."""

from pathlib import Path
from typing import Any

import tensorflow as tf

from tfjoint.models.extraction import Signature
from tfjoint.models.extractor import Extractor
from tfjoint.models.flat import UNTYPED, take
from tfjoint.models.pipeline import Answer, Given
from tfjoint.models.text import Tokens
from tfjoint.models.words import to_utf8
from tfjoint.schema import Schema
from tfjoint.serving.reply import DEFAULT, GIVEN_ENTITIES

THRESHOLD_VARIABLE = "served_threshold"
BAD_COUNT = "entity_count is negative or larger than the entity columns are wide"

_TEXT = tf.TensorSpec([None], tf.string, "text")
_ENTITIES = [
    tf.TensorSpec([None], tf.int32, "entity_count"),
    tf.TensorSpec([None, None], tf.int32, "entity_start"),
    tf.TensorSpec([None, None], tf.int32, "entity_end"),
    tf.TensorSpec([None, None], tf.string, "entity_type"),
]

Outputs = dict[str, tf.Tensor]


def save_signatures(model: Extractor, threshold: float, folder: Path) -> None:
    own = model.extraction.own_signature()
    # A variable, so that verification can lower it in its own session.
    cut = tf.Variable(threshold, trainable=False, name=THRESHOLD_VARIABLE)
    signatures = _for_text(model, cut) if own is None else _as_default(own, model.spec.schema)
    # Only what the signatures capture. Saving would trace again any function or layer held here.
    root = tf.Module()
    root.weights = [weight for function in signatures.values() for weight in function.variables]
    root.features = model.pipeline.features
    tf.saved_model.save(root, str(folder), signatures)


def _as_default(signature: Signature, schema: Schema) -> dict[str, Any]:
    function = tf.function(
        lambda **inputs: _outputs(*signature.answer(inputs), schema), autograph=False
    )
    return {DEFAULT: function.get_concrete_function(**signature.inputs)}


def _for_text(model: Extractor, cut: tf.Variable) -> dict[str, Any]:
    pipeline, schema = model.pipeline, model.spec.schema

    def find(text: tf.Tensor) -> Outputs:
        return _outputs(*pipeline(text, cut.read_value()), schema)

    def relate(
        text: tf.Tensor,
        entity_count: tf.Tensor,
        entity_start: tf.Tensor,
        entity_end: tf.Tensor,
        entity_type: tf.Tensor,
    ) -> Outputs:
        fits, rows, starts, ends, names = _unpad(
            text, entity_count, entity_start, entity_end, entity_type
        )
        known = names[:, None] == to_utf8(schema.entity_types)
        types = tf.reduce_max(tf.where(known, tf.range(known.shape[1]), UNTYPED), axis=1)
        answer, tokens = pipeline(text, cut.read_value(), Given(rows, starts, ends, types))
        answer = answer._replace(errors=tf.where(fits, answer.errors, BAD_COUNT))
        return _outputs(answer, tokens, schema, names[take(answer.errors, rows) == ""])

    return {
        DEFAULT: tf.function(find, autograph=False).get_concrete_function(_TEXT),
        GIVEN_ENTITIES: tf.function(relate, autograph=False).get_concrete_function(
            _TEXT, *_ENTITIES
        ),
    }


def _unpad(text: tf.Tensor, counts: tf.Tensor, *columns: tf.Tensor) -> list[tf.Tensor]:
    """Whether each count fits; then the row of each entity, and its columns.

    Goes by the counts, because the server pads with real values.
    """
    heights, widths = tf.unstack(tf.stack([tf.shape(column) for column in columns]), axis=1)
    aligned = tf.reduce_all(heights == tf.size(text)) & (tf.size(counts) == tf.size(text))
    # This fails no other caller: a batching server turns such a request away before merging it.
    check = tf.raw_ops.Assert(condition=aligned, data=["every input needs one row for each text"])
    with tf.control_dependencies([check]):
        width = tf.reduce_min(widths)
        fits = (counts >= 0) & (counts <= width)
    places = tf.where(tf.range(width) < tf.where(fits, counts, 0)[:, None])
    return [fits, tf.cast(places[:, 0], tf.int32), *(tf.gather_nd(c, places) for c in columns)]


def _outputs(
    answer: Answer, tokens: Tokens, schema: Schema, marked: tf.Tensor | None = None
) -> Outputs:
    entities, relations, errors = answer
    shift = take(tokens.row_starts, entities.row)
    entity_columns = entities._asdict() | {
        "type": tf.gather(to_utf8(schema.entity_types), entities.type),
        "text": tokens.strings(entities.start + shift, entities.end + shift),
    }
    if marked is not None:
        valid = tf.strings.unicode_transcode(marked, "UTF-8", "UTF-8")
        entity_columns["type"] = tf.where(marked == "", entity_columns["type"], valid)
        entity_columns["score"] = tf.where(marked == "", entities.score, 1.0)
    labels = tf.gather(to_utf8(schema.relation_types or [""]), relations.type)
    return {
        **_pad("entity", entity_columns, tf.size(errors)),
        **_pad("relation", relations._asdict() | {"type": labels}, tf.size(errors)),
        "error": errors,
    }


def _pad(prefix: str, columns: Outputs, batch: tf.Tensor) -> Outputs:
    rows = columns.pop("row")
    # An overflow in a 16-bit model must not reach the reply: NaN is not JSON.
    columns["score"] = tf.where(tf.math.is_finite(columns["score"]), columns["score"], 0.0)
    counts = tf.math.unsorted_segment_sum(tf.ones_like(rows), rows, batch)
    places = tf.stack([rows, tf.range(tf.size(rows)) - tf.searchsorted(rows, rows)], axis=1)
    shape = [batch, tf.maximum(tf.reduce_max(counts), 0)]
    # Number 0 is the padding, which is put before each column.
    numbers = tf.scatter_nd(places, tf.range(1, tf.size(rows) + 1), shape)
    padded = {
        name: take(tf.concat([tf.zeros([1], values.dtype), values], axis=0), numbers)
        for name, values in columns.items()
    }
    return {f"{prefix}_{name}": values for name, values in {**padded, "count": counts}.items()}
