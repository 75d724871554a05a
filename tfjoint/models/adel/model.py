"""The `adel2017` preset: the published model, with a sentence's table filled in one pass."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import keras

from tfjoint.adel2017.queries import Labels, Table, make_table
from tfjoint.adel2017.scoring import LenientScores, lenient_score
from tfjoint.adel2017.units import to_sentence
from tfjoint.alignment import Aligned, align_all
from tfjoint.documents import Document, as_documents, is_tokenized
from tfjoint.errors import InputError
from tfjoint.layers.tracing import without_autograph
from tfjoint.models.adel import batches, decoding, start
from tfjoint.models.adel.fitting import Halving, LenientF1
from tfjoint.models.adel.network import Network
from tfjoint.models.adel.sentences import MAX_TOKENS, SentencePipeline, split_documents
from tfjoint.models.adel.settings import AdelSettings
from tfjoint.models.adel.signatures import allowed_classes
from tfjoint.models.batches import Unpad, model_inputs, signature
from tfjoint.models.extractor import Extractor
from tfjoint.models.flat import UNTYPED, Found, Spans, Text, indices_of, take
from tfjoint.models.pipeline import Pipeline
from tfjoint.models.spec import Spec
from tfjoint.models.start import Start
from tfjoint.notes import Notes

# The CRF holds the square of this many floats for every pair of tokens.
MAX_LABELS = 64
_CLIP_NORM = 3.0


class AdelExtractor(Extractor):
    preset = "adel2017"
    settings_class = AdelSettings

    def __init__(self, spec: Spec) -> None:
        assert isinstance(spec.settings, AdelSettings)
        labels, directed = _labels(spec), spec.settings.setup == 1
        if (count := sum(map(len, labels))) > MAX_LABELS:
            raise InputError(
                f"The model would have {count:,} entity and relation labels; the limit of "
                f"adel2017 is {MAX_LABELS}. The cnn preset takes more."
            )
        classes = allowed_classes(spec.extras["signatures"], spec.schema, directed)
        network = Network(spec, spec.settings, labels)
        inputs = model_inputs(batches.SHAPES)
        text, _ = Unpad(name="unpad")(inputs)
        queries = batches.UnpadQueries(name="unpad_queries")(inputs)
        emissions = network.emissions(text, queries.spans, queries.pairs)
        outputs = {"queries": queries, "emissions": emissions, "chances": network.output(emissions)}
        super().__init__(spec, inputs, outputs)
        self.network = network
        self.read_table = decoding.TableReader(labels, classes, directed)
        self.lenient_f1 = LenientF1(labels)

    @classmethod
    def prepare(cls, documents: list[Document], settings: Any, base: Spec | None) -> Start:
        return start.prepare(documents, settings, base)

    @property
    def settings(self) -> AdelSettings:
        assert isinstance(self.spec.settings, AdelSettings)
        return self.spec.settings

    @property
    def crf_labels(self) -> Labels:
        """The names of the entity labels and of the relation labels, in the CRF's order."""
        return _labels(self.spec)

    @property
    def radius(self) -> int:
        return MAX_TOKENS

    @functools.cached_property
    def pipeline(self) -> Pipeline:
        pipeline = SentencePipeline(self, self.word_features())
        pipeline.own_tokens = self.settings.own_tokens
        pipeline.needs_entities = self.settings.setup != 3
        return pipeline

    def grown_from(self, old: Extractor) -> None:
        known = {*_labels(old.spec).entities[1:]}, {*_labels(old.spec).relations[1:]}
        for before, after in zip(known, self.crf_labels, strict=True):
            if new := sorted({*after[1:]} - before):
                raise InputError(
                    f"An adel2017 model cannot take on new labels ({', '.join(new)}). "
                    "Train a new one on all the data."
                )
        super().grown_from(old)

    def own_optimizer(self) -> keras.optimizers.legacy.Optimizer:
        return keras.optimizers.legacy.SGD(self.settings.learning_rate, global_clipnorm=_CLIP_NORM)

    def schedule(self, horizon: int) -> list[keras.callbacks.Callback]:
        return [Halving(self.settings.learning_rate, self.settings.halving == "no_best")]

    def validation_score(self, logs: dict[str, float]) -> float | None:
        return logs.get("val_lenient_f1")

    def make_dataset(
        self, documents: list[Document], shuffle: bool, notes: Notes
    ) -> tf.data.Dataset:
        corpus, schema = self._sentences(documents, notes), self.spec.schema
        if not corpus:
            raise InputError("None of the documents has any text.")
        for sentence in corpus:
            schema.restrict(sentence, notes)
        setup, labels = self.settings.setup, self.crf_labels
        tables = [make_table(to_sentence(sentence, notes), setup, labels) for sentence in corpus]
        prepared = batches.Batches(corpus, tables, schema, self.pipeline.features)
        return prepared.for_training(self.settings) if shuffle else prepared.in_order()

    @without_autograph
    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None
    ) -> tf.Tensor:
        """The mean over the batch's queries plus L2. The loss in the logs leaves L2 out."""
        queries = y_pred["queries"]
        losses = -self.network.log_likelihood(y_pred["emissions"], queries.gold)
        self.mean_loss.update_state(losses)
        penalty = self.settings.l2 * self.network.squared_weights()
        return tf.reduce_sum(queries.weights * (losses + penalty))

    @without_autograph
    def test_step(self, data: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        return super().test_step(data) | {self.lenient_f1.name: self.lenient_f1.result()}

    def annotate_batch(self, text: Text, outputs: dict[str, Any], threshold: tf.Tensor) -> Found:
        """Also counts the answers leniently, which saves decoding them twice."""
        queries, answers = outputs["queries"], self.network.decode(outputs["emissions"])
        self.lenient_f1.update_state(queries, answers)
        runs = None
        if self.pipeline.needs_entities:
            places = indices_of(queries.spans.type != UNTYPED)
            given = take(queries.spans, places)._replace(type=tf.fill(tf.shape(places), UNTYPED))
            runs = decoding.Runs(given, places, places)
        cells = decoding.Cells(queries.spans, queries.pairs, answers, outputs["chances"])
        return self.read_table(cells, text.passages, runs, threshold)

    def annotate(self, text: Text, given: Spans | None, threshold: tf.Tensor) -> Found:
        setup, network = self.settings.setup, self.network
        spans, runs = decoding.spans_to_ask(setup, text.passages, given)
        pairs = decoding.pairs_to_ask(spans, text.passages, both_orders=setup == 1)
        emissions = network.emissions(text, spans, pairs)
        cells = decoding.Cells(spans, pairs, network.decode(emissions), network.output(emissions))
        return self.read_table(cells, text.passages, runs, threshold)

    def fill_tables(self, documents: Iterable[Document]) -> list[Table]:
        """The entity-relation table of each sentence, as the paper decodes it.

        Setups 1 and 2 take their spans from the documents' entities, but not the types.
        """
        notes = Notes()
        corpus = self._sentences(documents, notes)
        sentences = [to_sentence(sentence, notes) for sentence in corpus]
        notes.report("In the paper's units:")
        labels = self.crf_labels.with_those_of(sentences)
        tables = [make_table(sentence, self.settings.setup, labels) for sentence in sentences]
        if not tables:
            return []
        bare = [replace(sentence, mentions=[], links={}) for sentence in corpus]
        prepared = batches.Batches(bare, tables, self.spec.schema, self.pipeline.features)
        answers = np.concatenate([self._answer(batch).numpy() for batch in prepared.in_order()])
        by_table = np.split(answers, np.cumsum([len(table.pairs) for table in tables])[:-1])
        return [replace(t, predicted=own) for t, own in zip(tables, by_table, strict=True)]

    def paper_scores(self, documents: Iterable[Document]) -> LenientScores:
        return lenient_score(self.fill_tables(documents))

    @functools.cached_property
    def _answer(self) -> Callable[[dict[str, Any]], tf.Tensor]:
        def answer(batch: dict[str, tf.Tensor]) -> tf.Tensor:
            return self.network.decode(self(batch, training=False)["emissions"])

        return tf.function(answer, input_signature=[signature(batches.SHAPES)], autograph=False)

    def _sentences(self, documents: Iterable[Document], notes: Notes) -> list[Aligned]:
        documents, own_tokens = as_documents(documents), self.settings.own_tokens
        tokenized = [own_tokens and is_tokenized(document) for document in documents]
        return split_documents(align_all(documents, notes, own_tokens), tokenized, notes)


def _labels(spec: Spec) -> Labels:
    return Labels(("O", *spec.schema.entity_types), ("N", *spec.schema.relation_types))
