"""Requests to the export and its replies, as documents. A REST client needs no TensorFlow."""

from collections.abc import Mapping, Sequence
from typing import Any

from tfjoint.documents import Document, Entity, Relation
from tfjoint.errors import InputError

_ENTITY_FIELDS = "start", "end", "type", "text", "score"
_RELATION_FIELDS = "head", "tail", "type", "score"


def given_entities_request(documents: Sequence[Document]) -> dict[str, list]:
    """The inputs of the `given_entities` signature, as rectangular lists."""
    # At least one column, because the server cannot pad an empty tensor.
    width = max([1, *(len(document.entities) for document in documents)])
    rows = [d.entities + [Entity(0, 0)] * (width - len(d.entities)) for d in documents]
    return {
        "text": [document.text for document in documents],
        "entity_count": [len(document.entities) for document in documents],
        "entity_start": [[entity.start for entity in row] for row in rows],
        "entity_end": [[entity.end for entity in row] for row in rows],
        "entity_type": [[entity.type or "" for entity in row] for row in rows],
    }


def read_reply(reply: Any, texts: Sequence[str | Document]) -> list[Document]:
    """One document for each of the `texts` that were sent. A refused one has an `error`.

    `reply` is parsed REST JSON in row or columnar format, a gRPC `PredictResponse`, or what a
    loaded signature returns.
    """
    rows = _rows(reply)
    if isinstance(texts, str) or len(rows) != len(texts):
        raise InputError(f"The reply has {len(rows)} rows; pass the list of texts that was sent.")
    return [_document(row, text) for row, text in zip(rows, texts, strict=True)]


def _rows(reply: Any) -> list[Mapping[str, Any]]:
    if not isinstance(reply, Mapping):
        import tensorflow as tf

        reply = {name: tf.make_ndarray(tensor) for name, tensor in reply.outputs.items()}
    if "predictions" in reply:
        return reply["predictions"]
    columns = reply.get("outputs", reply)
    if "entity_count" not in columns:
        raise InputError(f"The server gave no extractions: {reply.get('error', list(reply))}")
    lists = [_as_list(column) for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def _as_list(column: Any) -> list:
    column = column.numpy() if hasattr(column, "numpy") else column
    return column if isinstance(column, list) else column.tolist()


def _document(row: Mapping[str, Any], sent: str | Document) -> Document:
    def records(prefix: str, fields: tuple[str, ...]) -> Any:
        columns = (row[f"{prefix}_{field}"][: row[f"{prefix}_count"]] for field in fields)
        return zip(*columns, strict=True)

    sent = Document(sent) if isinstance(sent, str) else sent
    entities = [
        Entity(start, end, _string(kind), _string(text), round(score, 6))
        for start, end, kind, text, score in records("entity", _ENTITY_FIELDS)
    ]
    relations = [
        Relation(head, tail, _string(kind), round(score, 6))
        for head, tail, kind, score in records("relation", _RELATION_FIELDS)
    ]
    error = _string(row["error"]) or None
    return Document(
        sent.text, entities, relations, sent.id, sent.tokens, sent.meta, sent.source, error
    )


def _string(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value
