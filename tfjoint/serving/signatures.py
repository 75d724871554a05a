"""The served functions: strings in, padded tensors out, each with the batch first."""

import tensorflow as tf

from tfjoint.models.extractor import Extractor
from tfjoint.models.flat import UNTYPED, take
from tfjoint.models.pipeline import Answer, Given
from tfjoint.models.text import Tokens
from tfjoint.models.words import to_utf8
from tfjoint.schema import Schema

DEFAULT = "serving_default"
GIVEN_ENTITIES = "given_entities"

Outputs = dict[str, tf.Tensor]


class Served(tf.Module):
    """Holds only what the signatures need, so that no Keras object is written."""

    def __init__(self, model: Extractor, threshold: float) -> None:
        super().__init__()
        schema = model.spec.schema

        def find(text: tf.Tensor) -> Outputs:
            return _outputs(*model.pipeline(text, tf.constant(threshold)), schema)

        def relate(
            text: tf.Tensor,
            entity_count: tf.Tensor,
            entity_start: tf.Tensor,
            entity_end: tf.Tensor,
            entity_type: tf.Tensor,
        ) -> Outputs:
            rows, starts, ends, names = _unpad(
                text, entity_count, entity_start, entity_end, entity_type
            )
            known = names[:, None] == to_utf8(schema.entity_types)
            types = tf.reduce_max(tf.where(known, tf.range(known.shape[1]), UNTYPED), axis=1)
            answer, tokens = model.pipeline(
                text, tf.constant(threshold), Given(rows, starts, ends, types)
            )
            return _outputs(answer, tokens, schema, names[take(answer.errors, rows) == ""])

        text = tf.TensorSpec([None], tf.string, "text")
        entities = [
            tf.TensorSpec([None], tf.int32, "entity_count"),
            tf.TensorSpec([None, None], tf.int32, "entity_start"),
            tf.TensorSpec([None, None], tf.int32, "entity_end"),
            tf.TensorSpec([None, None], tf.string, "entity_type"),
        ]
        self.find = tf.function(find, [text], autograph=False)
        self.relate = tf.function(relate, [text, *entities], autograph=False)
        self.weights = list(self.find.get_concrete_function().variables)
        self.word_rows = model.pipeline.features.rows

    def signatures_by_name(self) -> dict[str, tf.types.experimental.ConcreteFunction]:
        functions = {DEFAULT: self.find, GIVEN_ENTITIES: self.relate}
        return {name: function.get_concrete_function() for name, function in functions.items()}


def _unpad(text: tf.Tensor, counts: tf.Tensor, *columns: tf.Tensor) -> list[tf.Tensor]:
    """Goes by the counts, because the server pads with real values."""
    width = tf.reduce_min([tf.shape(column)[1] for column in columns])
    # A count that does not fit reaches an added empty span, for which its row is refused.
    counts = tf.where(
        (counts < 0) | (counts > width), width + 1, tf.ensure_shape(counts, text.shape)
    )
    places = tf.where(tf.range(width + 1) < counts[:, None])
    empty = {tf.int32: 0, tf.string: ""}
    padded = (
        tf.pad(c[:, :width], [[0, 0], [0, 1]], constant_values=empty[c.dtype]) for c in columns
    )
    return [tf.cast(places[:, 0], tf.int32), *(tf.gather_nd(column, places) for column in padded)]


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
