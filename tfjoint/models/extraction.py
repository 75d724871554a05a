"""The Python side of extraction: texts into batches, and tensors back into documents."""

import collections
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfjoint.documents import MAX_CHARACTERS, Document, Entity, Relation, is_tokenized
from tfjoint.errors import InputError
from tfjoint.models.flat import UNTYPED
from tfjoint.models.pipeline import Answer, Given, Pipeline
from tfjoint.models.text import Tokens
from tfjoint.models.words import to_utf8
from tfjoint.trees import TreeForm

_BATCH_CHARACTERS = 100_000
_CHARACTERS_PER_ROW = 20  # so that a run of empty texts also ends a batch
_BATCHES_AT_ONCE = 3


class Signature(NamedTuple):
    """Named inputs, and the function that answers them in core ops."""

    inputs: dict[str, tf.TensorSpec]
    answer: Callable[[dict[str, tf.Tensor]], tuple[Answer, Tokens]]


def checked_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold must be between 0 and 1, not {threshold}.")
    return float(threshold)


class Extraction:
    """Runs a pipeline on documents, and tells the export what the model takes.

    Attributes:
        trees: the form of the trees that the model reads, or None if it reads raw text.
    """

    trees: TreeForm | None = None

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.type_numbers = {name: n for n, name in enumerate(pipeline.schema.entity_types)}
        self._graphs: dict[bool, Callable[..., Answer]] = {}

    def own_signature(self) -> Signature | None:
        """What the export serves in place of the signatures for raw text, if anything."""
        return None

    def as_probe(self, document: Document) -> Document:
        """A text that checks an export, with whatever else the model needs made up."""
        return document

    def _graph(self, given_entities: bool) -> Callable[..., Answer]:
        """Traced once, for any batch."""
        if given_entities not in self._graphs:
            inputs = [tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.float32)]
            inputs.append(tf.TensorSpec([None], tf.bool))
            if given_entities:
                inputs.append(Given(*[tf.TensorSpec([None], tf.int32)] * len(Given._fields)))

            def answer(
                texts: tf.Tensor, cut: tf.Tensor, tokenized: tf.Tensor, given: Given | None = None
            ) -> Answer:
                return self.pipeline(texts, cut, given, tokenized)[0]

            function = tf.function(answer, autograph=False)
            self._graphs[given_entities] = function.get_concrete_function(*inputs)
        return self._graphs[given_entities]

    def all(
        self, texts: Iterable[str | Document], given_entities: bool, threshold: float | None
    ) -> list[Document]:
        documents: list[Document] = []
        for document in self.stream(texts, given_entities, threshold):
            if document.error:
                raise InputError(
                    f"{document.source or f'Text {len(documents)}'}: {document.error}."
                )
            documents.append(document)
        return documents

    def stream(
        self,
        texts: Iterable[str | Document],
        given_entities: bool = False,
        threshold: float | None = None,
    ) -> Iterator[Document]:
        """Documents in input order, a few batches at a time. A refused one has an `error`."""
        if isinstance(texts, str | bytes | Document):
            raise InputError("Expected a list of texts. Put a single one in a list: [text].")
        own = self.pipeline.model.threshold
        cut = tf.convert_to_tensor(own if threshold is None else checked_threshold(threshold))
        self._graph(given_entities)  # here, not in two threads at once

        def answer(batch: list[Document]) -> list[Document]:
            return self._results(batch, self._run(batch, given_entities, cut), given_entities)

        # The graph runs without the GIL, so it works on while Python reads and builds documents.
        with ThreadPoolExecutor(_BATCHES_AT_ONCE) as pool:
            running: collections.deque[Future[list[Document]]] = collections.deque()
            for batch, is_last in _batches(texts, given_entities):
                if is_last and not running:
                    yield from answer(batch)  # a thread would only add to a short wait
                    return
                running.append(pool.submit(answer, batch))
                if len(running) > _BATCHES_AT_ONCE:
                    yield from running.popleft().result()
            for future in running:
                yield from future.result()

    def _run(self, batch: list[Document], given_entities: bool, threshold: tf.Tensor) -> Answer:
        texts = tf.constant(to_utf8(d.text[: MAX_CHARACTERS + 1] for d in batch), tf.string)
        own = self.pipeline.own_tokens
        tokenized = tf.constant([own and is_tokenized(document) for document in batch], tf.bool)
        if not given_entities:
            return self._graph(False)(texts, threshold, tokenized)
        marked = [
            (row, entity.start, entity.end, self.type_numbers.get(entity.type or "", UNTYPED))
            for row, document in enumerate(batch)
            for entity in document.entities
        ]
        columns = np.array(marked, np.int64).reshape(-1, 4).clip(-1, 2**30).astype(np.int32).T
        return self._graph(True)(texts, threshold, tokenized, Given(*map(tf.constant, columns)))

    def _results(self, batch: list[Document], answer: Answer, given: bool) -> list[Document]:
        schema = self.pipeline.schema
        entity_types, relation_types = schema.entity_types, schema.relation_types
        documents = [
            Document(
                d.text, [], [], d.id, d.tokens, d.meta, d.source, error.decode() or None, d.parse
            )
            for d, error in zip(batch, answer.errors.numpy(), strict=True)
        ]
        for row, start, end, kind, score in _records(answer.entities):
            entities, name = documents[row].entities, entity_types[kind]
            if given and (marked := batch[row].entities[len(entities)].type):
                name, score = marked, 1.0
            entities.append(Entity(start, end, name, batch[row].text[start:end], score))
        for row, head, tail, kind, score in _records(answer.relations):
            documents[row].relations.append(Relation(head, tail, relation_types[kind], score))
        return documents


def _records(columns: tuple) -> Iterator[tuple]:
    *numbers, scores = (column.numpy() for column in columns)
    rounded = scores.astype(np.float64).round(6)
    return zip(*(column.tolist() for column in (*numbers, rounded)), strict=True)


def _batches(
    texts: Iterable[str | Document], given_entities: bool
) -> Iterator[tuple[list[Document], bool]]:
    """Each batch, and whether it is known to be the last."""
    batch, size = [], 0
    for number, text in enumerate(texts):
        if isinstance(text, str) and not given_entities:
            text = Document(text)
        elif not isinstance(text, Document):
            wanted = "a Document with its entities" if given_entities else "a string or a Document"
            raise InputError(f"Text {number} is a {type(text).__name__}; expected {wanted}.")
        batch.append(text)
        size += len(text.text) + _CHARACTERS_PER_ROW
        if size >= _BATCH_CHARACTERS:
            yield batch, False
            batch, size = [], 0
    if batch:
        yield batch, True
