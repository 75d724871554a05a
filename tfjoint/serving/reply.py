"""Requests to the export and its replies, as documents. A REST client needs no TensorFlow."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from tfjoint.documents import Document, Entity, Relation
from tfjoint.errors import InputError
from tfjoint.trees.forest import NO_PARSE, Links, TreeForm, forest_or_error

DEFAULT = "serving_default"
GIVEN_ENTITIES = "given_entities"
SIGNATURES = DEFAULT, GIVEN_ENTITIES
# In the export of a model that reads trees: the options that `tree_request` needs for it.
TREE_FORM_FILE = "assets.extra/tree_form.json"

_ENTITY_FIELDS = "start", "end", "type", "text", "score"
_RELATION_FIELDS = "head", "tail", "type", "score"
_INT32_MAX = 2**31 - 1


def signatures_for(trees: TreeForm | None) -> tuple[str, ...]:
    return SIGNATURES if trees is None else (DEFAULT,)


def request(
    documents: Sequence[Document], signature: str, trees: TreeForm | None = None
) -> dict[str, list]:
    """The inputs of a signature. `trees` is given for a model that reads trees."""
    if trees is not None:
        return tree_request(documents, binarize=trees.binarize, pyramid=trees.pyramid)
    if signature == GIVEN_ENTITIES:
        return given_entities_request(documents)
    return {"text": [_sendable(document.text) for document in documents]}


def given_entities_request(documents: Sequence[Document]) -> dict[str, list]:
    """The inputs of the `given_entities` signature, as rectangular lists."""
    if not all(isinstance(document, Document) for document in documents):
        raise InputError("Expected a list of Documents, each with its entities.")
    rows = _padded([document.entities for document in documents], Entity(0, 0))
    return {
        **request(documents, DEFAULT),
        "entity_count": [len(document.entities) for document in documents],
        "entity_start": [[_offset(entity.start) for entity in row] for row in rows],
        "entity_end": [[_offset(entity.end) for entity in row] for row in rows],
        "entity_type": [[_sendable(entity.type or "") for entity in row] for row in rows],
    }


def tree_request(
    documents: Sequence[Document],
    *,
    binarize: bool = TreeForm.binarize,
    pyramid: bool = TreeForm.pyramid,
) -> dict[str, list]:
    """The inputs of an `li2017` export, as rectangular lists. The options are the model's own."""
    if not all(isinstance(document, Document) for document in documents):
        raise InputError(f"Expected a list of Documents: {NO_PARSE}.")
    form, forests = TreeForm(binarize, pyramid), []
    for number, document in enumerate(documents):
        forest, error = forest_or_error(document, form)
        if error:
            raise InputError(f"{document.source or f'Text {number}'}: {error}.")
        forests.append(forest)
    offsets = [list(map(list, zip(f.starts, f.ends, strict=True))) for f in forests]
    return {
        **request(documents, DEFAULT),
        "tree_form": [str(form)] * len(documents),
        "token_count": [len(forest.starts) for forest in forests],
        "token_offsets": _padded(offsets, [0, 0]),
        "node_count": [len(forest.links) for forest in forests],
        "node_label": _padded([list(map(_sendable, forest.labels)) for forest in forests], ""),
        "node_links": _padded(
            [list(map(list, f.links)) for f in forests], [0] * len(Links._fields)
        ),
    }


def _padded(rows: list[list], filler: Any) -> list[list]:
    """At least one column, because the server cannot pad an empty tensor."""
    width = max([1, *map(len, rows)])
    return [[*row, *[filler] * (width - len(row))] for row in rows]


def _sendable(text: str) -> str:
    """A lone surrogate would fail the whole request. As in `extract`, it reads as "?"."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _offset(offset: int) -> int:
    """Beyond int32 the whole request would fail; clipped, only its row is refused."""
    return max(-1, min(int(offset), _INT32_MAX))


def read_reply(reply: Any, texts: Sequence[str | Document]) -> list[Document]:
    """One document for each of the `texts` that were sent. A refused one has an `error`.

    `reply` is parsed REST JSON in row or columnar format, a gRPC `PredictResponse`, or what a
    loaded signature returns.
    """
    rows = _rows(reply)
    if isinstance(texts, str | Document) or len(rows) != len(texts):
        raise InputError(f"The reply has {len(rows)} rows; pass the list of texts that was sent.")
    try:
        return [_document(row, text) for row, text in zip(rows, texts, strict=True)]
    except KeyError as error:
        raise InputError(f"The reply lacks the output {error}. Was it filtered out?") from None


def _rows(reply: Any) -> list[Mapping[str, Any]]:
    if hasattr(reply, "model_spec"):
        import tensorflow as tf

        reply = {name: tf.make_ndarray(tensor) for name, tensor in reply.outputs.items()}
    if not isinstance(reply, Mapping):
        raise InputError(f"Expected parsed JSON or a PredictResponse, not {type(reply).__name__}.")
    if isinstance(reply.get("error"), str):
        raise InputError(f"The server refused the request: {reply['error']}")
    rows, columns = reply.get("predictions"), reply.get("outputs", reply)
    fields = rows[0] if rows else columns
    if not isinstance(fields, Mapping) or "entity_count" not in fields:
        raise InputError("The reply is not from a tfjoint export. Check the model's name.")
    if rows:
        return rows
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
    return dataclasses.replace(sent, entities=entities, relations=relations, error=error)


def _string(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value
