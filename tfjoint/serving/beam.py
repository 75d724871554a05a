"""Bulk extraction with Apache Beam. Workers run the export, and import no model code."""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

try:
    import apache_beam as beam
    from apache_beam.ml.inference.base import ModelHandler, RunInference
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}. Install tfjoint with its `beam` extra.") from error

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.formats.json_records import encode
from tfjoint.notes import Notes
from tfjoint.serving.records import RecordParser
from tfjoint.serving.reply import DEFAULT, GIVEN_ENTITIES, read_reply, request
from tfjoint.serving.versions import GRAPH_FILE
from tfjoint.trees.forest import forest_or_error

_METRICS = "tfjoint"
_LEAST_CHARACTERS = 50  # what a row counts as, so that a run of empty texts also ends a batch


class Extracted(NamedTuple):
    """Two collections of `Document`. Each one in `refused` has an `error`."""

    documents: beam.PCollection
    refused: beam.PCollection


class Extract(beam.PTransform):
    """Finds entities and relations in JSON lines (strings or bytes), dicts or documents.

    Args:
        version: one version folder of an export, which every worker can read.
        given_entities: relate the entities marked in the records.
        column: the field that holds the text, if not `text`.
        plain_text: strings and bytes are the texts themselves, not JSON.
        batch_characters: about how much text goes through the model at once.
    """

    def __init__(
        self,
        version: PathLike,
        *,
        given_entities: bool = False,
        column: str | None = None,
        plain_text: bool = False,
        batch_characters: int = 100_000,
    ) -> None:
        super().__init__()
        if given_entities and plain_text:
            raise InputError("given_entities needs records with entities marked, not plain text.")
        if batch_characters < 1:
            raise InputError(f"batch_characters must be at least 1, not {batch_characters}.")
        self.parser = RecordParser(given_entities, column, plain_text)
        signature = GIVEN_ENTITIES if given_entities else DEFAULT
        self.handler = ExportHandler(os.fspath(version), signature, batch_characters)

    def expand(self, records: beam.PCollection) -> Any:
        """Returns `Extracted`. Beam would warn about that as an annotation."""
        parsed = records | "Parse" >> beam.FlatMap(_parse, self.parser)
        sound, malformed = parsed | "SplitParsed" >> _split_off_errors()
        answers = sound | RunInference(self.handler, metrics_namespace=_METRICS)
        documents, refused = answers | "SplitAnswers" >> _split_off_errors()
        return Extracted(documents, (malformed, refused) | "JoinRefused" >> beam.Flatten())


class ExportHandler(ModelHandler):
    """`RunInference` calls `load_model` once in each process, and shares it among threads."""

    def __init__(self, version: str, signature: str, batch_characters: int) -> None:
        super().__init__()
        self.version, self.signature, self.batch_characters = version, signature, batch_characters

    def load_model(self) -> Any:
        # Imported here, so that the process that submits the job does without TensorFlow.
        import tensorflow as tf

        from tfjoint.serving.graph_mode import GraphModeExport

        if not tf.io.gfile.exists(f"{self.version}/{GRAPH_FILE}"):
            raise InputError(
                f"{self.version} holds no {GRAPH_FILE}. Give one version of an export, such as "
                "serving/news/1, at a path that every worker can read."
            )
        export = GraphModeExport(self.version)
        if self.signature not in export.meta_graph.signature_def:
            raise InputError(f"{self.version} finds entities only, so it takes no given entities.")
        return export

    def run_inference(
        self, batch: Sequence[Document], model: Any, inference_args: Any = None
    ) -> list[Document]:
        errors = [model.trees and forest_or_error(d, model.trees)[1] for d in batch]
        # A blank stands in for a document whose parse cannot be sent.
        sent = [Document("") if error else d for d, error in zip(batch, errors, strict=True)]
        reply = model.run(self.signature, request(sent, self.signature, model.trees))
        return [
            dataclasses.replace(document, error=error) if error else document
            for document, error in zip(read_reply(reply, batch), errors, strict=True)
        ]

    def batch_elements_kwargs(self) -> dict[str, Any]:
        # By characters, not rows: time follows the text, and outputs are padded to the widest row.
        size = self.batch_characters
        return {"min_batch_size": size, "max_batch_size": size, "element_size_fn": _characters}

    def get_num_bytes(self, batch: Sequence[Document]) -> int:
        """For a metric. The default would pickle every batch."""
        return sum(len(document.text.encode(errors="replace")) for document in batch)


def to_json_line(document: Document) -> bytes:
    """The line that `tfjoint predict` writes, without its line end."""
    return encode(document.to_dict())


def _parse(element: Any, parser: RecordParser) -> Iterator[Document]:
    notes = Notes()
    yield from parser(element, notes)
    for kind, count in notes.counts.items():
        beam.metrics.Metrics.counter(_METRICS, kind).inc(count)


def _split_off_errors() -> beam.PTransform:
    # Beam's annotation leaves out the plain functions that it accepts.
    return beam.Partition(lambda document, _: int(bool(document.error)), 2)  # type: ignore[arg-type]


def _characters(document: Document) -> int:
    return max(len(document.text), _LEAST_CHARACTERS)
