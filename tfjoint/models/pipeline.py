"""Raw text to entities and relations, in core ops. `extract` and the export both run this."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import tensorflow as tf

from tfjoint.models.flat import UNTYPED, Found, Passages, Spans, Text, indices_of, span_keys, take
from tfjoint.models.text import Tokens, text_errors, tokenize
from tfjoint.models.windows import annotate_in_windows
from tfjoint.models.words import WordFeatures
from tfjoint.schema import Schema

if TYPE_CHECKING:
    from tfjoint.models.extractor import Extractor

BAD_ENTITY = "a given entity lies outside the text or holds only whitespace"
NEEDS_ENTITIES = (
    "this model needs entities marked: give them with --given-entities, given_entities=True or "
    "the given_entities signature"
)


class Given(NamedTuple):
    """Entities that the caller has marked, in row order. A type may be UNTYPED."""

    row: tf.Tensor
    start: tf.Tensor
    end: tf.Tensor
    type: tf.Tensor


class Entities(NamedTuple):
    row: tf.Tensor
    start: tf.Tensor
    end: tf.Tensor
    type: tf.Tensor
    score: tf.Tensor


class Relations(NamedTuple):
    """`head` and `tail` index the entities of the row."""

    row: tf.Tensor
    head: tf.Tensor
    tail: tf.Tensor
    type: tf.Tensor
    score: tf.Tensor


class Answer(NamedTuple):
    """Flat lists in row order. A refused row has an error and nothing else."""

    entities: Entities
    relations: Relations
    errors: tf.Tensor


class Pipeline:
    """Runs a model from texts to an `Answer`.

    Attributes:
        own_tokens: a text that came tokenized is not split again.
        needs_entities: the model finds no spans itself, so it refuses a text without any given.
        core_tokens: how many tokens to answer for at a time, if not the usual number.
    """

    own_tokens = False
    needs_entities = False
    core_tokens: int | None = None

    def __init__(self, model: "Extractor", features: WordFeatures) -> None:
        self.model, self.features, self.schema = model, features, model.spec.schema

    def __call__(
        self,
        texts: tf.Tensor,
        threshold: tf.Tensor,
        given: Given | None = None,
        tokenized: tf.Tensor | None = None,
    ) -> tuple[Answer, Tokens]:
        """`tokenized` flags the texts that are a corpus's own tokens, joined by spaces."""
        errors = text_errors(texts)
        if self.needs_entities and given is None:
            errors = tf.fill(tf.shape(texts), NEEDS_ENTITIES)
            given = Given(*[tf.zeros([0], tf.int32)] * len(Given._fields))
        tokenized = tokenized if self.own_tokens else None
        readable = tf.where(errors == "", texts, "")
        tokens = tokenize(readable, self.schema.blank_lines_split, tokenized)
        spans = None
        if given is not None:
            given, errors = _refuse_rows(given, tokens, errors)
            spans, span_of_entity, entity_of_span = _distinct_spans(given, tokens)

        words = tokens.strings(tokens.starts, tokens.ends)
        found = self._annotate(words, self.passages(words, tokens, tokenized), spans, threshold)
        if given is None:
            rows = take(tokens.rows, found.spans.first)
            shift = take(tokens.row_starts, rows)
            start, end = take(tokens.starts, found.spans.first), take(tokens.ends, found.spans.last)
            entities = Entities(
                rows, start - shift, end - shift, found.spans.type, found.span_scores
            )
        else:
            types, scores = take((found.spans.type, found.span_scores), span_of_entity)
            entities = Entities(given.row, given.start, given.end, types, scores)
            left, right = take(entity_of_span, found.left), take(entity_of_span, found.right)
            found = found._replace(left=left, right=right)
        return Answer(entities, _relations(found, entities.row, self.schema), errors), tokens

    def passages(self, words: tf.Tensor, tokens: Tokens, tokenized: tf.Tensor | None) -> Passages:
        """The runs of tokens that the model reads apart from each other."""
        return tokens.passages

    def _annotate(
        self, words: tf.Tensor, passages: Passages, given: Spans | None, threshold: tf.Tensor
    ) -> Found:
        model, sizes = self.model, self.features.sizes(words)
        totals = None if sizes is None else tf.cumsum(sizes, exclusive=True)
        cut = model.network_threshold(threshold)

        def annotate(window: slice, inside: Passages, spans: Spans | None) -> Found:
            distinct, numbers = tf.unique(words[window])
            text = Text(*self.features(distinct), numbers, inside)
            if totals is not None:
                before = totals[window.start] - totals[passages.first[window.start]]
                text = text._replace(before=before)
            return model.annotate(text, spans, cut)

        found = annotate_in_windows(annotate, passages, given, model.radius, self.core_tokens)
        return model.with_confidences(found)


def _token_range(given: Given, tokens: Tokens) -> tuple[tf.Tensor, tf.Tensor]:
    shift = take(tokens.row_starts, given.row)
    first = tf.searchsorted(tokens.ends, given.start + shift, side="right")
    return first, tf.searchsorted(tokens.starts, given.end + shift) - 1


def _refuse_rows(given: Given, tokens: Tokens, errors: tf.Tensor) -> tuple[Given, tf.Tensor]:
    first, last = _token_range(given, tokens)
    bad = (given.start < 0) | (given.start >= given.end) | (first > last)
    bad |= given.end > take(tokens.row_lengths, given.row)
    counts = tf.math.unsorted_segment_sum(tf.cast(bad, tf.int32), given.row, tf.size(errors))
    errors = tf.where((errors == "") & (counts > 0), BAD_ENTITY, errors)
    return take(given, indices_of(take(errors, given.row) == "")), errors


def _distinct_spans(given: Given, tokens: Tokens) -> tuple[Spans, tf.Tensor, tf.Tensor]:
    """Entities on the same tokens are one span to the model; the first stands for them."""
    first, last = _token_range(given, tokens)
    keys = span_keys(first, last)
    distinct = tf.unique(tf.sort(keys))[0]
    span_of_entity = tf.searchsorted(distinct, keys)
    entities = tf.range(tf.size(keys))
    entity_of_span = tf.math.unsorted_segment_min(entities, span_of_entity, tf.size(distinct))
    return take(Spans(first, last, given.type), entity_of_span), span_of_entity, entity_of_span


def _relations(found: Found, entity_rows: tf.Tensor, schema: Schema) -> Relations:
    """One relation for each label in each link's class."""
    shape = len(schema.relation_classes), max(map(len, schema.relation_classes))
    labels, forward = np.full(shape, UNTYPED, np.int32), np.zeros(shape, bool)
    numbers = {label: number for number, label in enumerate(schema.relation_types)}
    for row, arrows in enumerate(schema.relation_classes):
        for column, arrow in enumerate(arrows):
            labels[row, column], forward[row, column] = numbers[arrow.label], arrow.forward
    link_labels = tf.gather(labels, found.classes)
    places = tf.where(link_labels != UNTYPED)
    left, right, scores = take((found.left, found.right, found.link_scores), places[:, 0])
    is_forward = tf.gather_nd(tf.gather(forward, found.classes), places)
    rows = take(entity_rows, left)
    shift = tf.searchsorted(entity_rows, rows)
    head, tail = tf.where(is_forward, left, right), tf.where(is_forward, right, left)
    return Relations(rows, head - shift, tail - shift, tf.gather_nd(link_labels, places), scores)
