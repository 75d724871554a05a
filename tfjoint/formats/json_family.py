"""Which JSON format a record is in. Each is judged alone, since the first may have no labels."""

from collections.abc import Callable, Iterator

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.formats import doccano, dygie, jsonl, label_studio, prodigy, spert
from tfjoint.formats.draft import Reading
from tfjoint.formats.fields import Record, as_integer, shown
from tfjoint.formats.json_records import NotADocument, records
from tfjoint.formats.source import Source

PARSERS: dict[str, Callable[[Record, str, Reading], Document | None]] = {
    "jsonl": jsonl.parse,
    "spert": spert.parse,
    "label-studio": label_studio.parse,
    "doccano": doccano.parse,
    "prodigy": prodigy.parse,
    "dygie": dygie.parse,
}

_IN_ANY_CASE = jsonl.FIELDS | {
    "parse",
    "spans",
    "answer",
    "sentences",
    "ner",
    "annotations",
    "data",
}
_PLAIN = jsonl.FIELDS | {"meta", "orig_id", "parse"}


def read(source: Source, reading: Reading, format: str | None = None) -> Iterator[Document]:
    for record, where in records(source):
        name, record = identify(record, where, reading.column, format)
        if not format and name == "jsonl" and reading.labels and _may_count_tokens(record):
            raise InputError(
                f"{where}: this record has both a text and tokens, and its offsets could count "
                "either. Give --format jsonl for characters or --format spert for tokens."
            )
        document = PARSERS[name](record, where, reading)
        if document is None:
            continue
        if document.meta and reading.labels and _has_unread_lists(record, document.meta):
            reading.notes.add("records with a list kept in meta, not read as annotation", where)
        yield document


def identify(
    record: Record, where: str, column: str | None, format: str | None = None
) -> tuple[str, Record]:
    """The record's format, and the record with the field names that this format expects."""
    plain = record.keys() <= _PLAIN  # most records, which need fewer questions
    if not plain:
        record = _in_lower_case(record)
        if format == "label-studio" or (not format and label_studio.recognises(record)):
            return "label-studio", record
    if column:
        record = _with_text_from(column, record, where)
    if format:
        return format, record
    if not plain and dygie.recognises(record):
        return "dygie", record
    if not plain and prodigy.recognises(record):
        return "prodigy", record
    if doccano.recognises(record):
        return "doccano", record
    if "text" in record:
        return "jsonl", record
    if "tokens" in record:
        return "spert", record
    raise NotADocument(
        f"{where}: found no text among the fields {shown(list(record))}. Name the field "
        "'text', or point to it with --column."
    )


def _may_count_tokens(record: Record) -> bool:
    entities, tokens = record.get("entities"), record.get("tokens")
    if not (entities and isinstance(entities, list) and isinstance(tokens, list)):
        return False
    return (
        isinstance(entities[0], dict)
        and "text" not in entities[0]
        and all(
            isinstance(entity, dict) and (as_integer(entity.get("end")) or 0) <= len(tokens)
            for entity in entities
        )
    )


def _in_lower_case(record: Record) -> Record:
    return {
        lower if (lower := key.lower()) in _IN_ANY_CASE and lower not in record else key: value
        for key, value in record.items()
    }


def _with_text_from(column: str, record: Record, where: str) -> Record:
    name = column if column in record else column.lower()
    if name not in record:
        raise NotADocument(f"{where}: there is no field {column!r} among {shown(list(record))}.")
    renamed = {"text": "other_text", name: "text"}
    return {renamed.get(key, key): value for key, value in record.items()}


def _has_unread_lists(record: Record, meta: Record) -> bool:
    """Such as `ner_tags` or a misspelt `relations`, which the user may believe to be read."""
    return any(value and isinstance(value, list) and key in record for key, value in meta.items())
