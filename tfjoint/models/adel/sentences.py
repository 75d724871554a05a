"""The network reads one sentence at a time, so longer text is cut, alike in training and use."""

import itertools
from dataclasses import replace

import numpy as np
import tensorflow as tf

from tfjoint.alignment import Aligned
from tfjoint.models.flat import Passages, take
from tfjoint.models.pipeline import Pipeline
from tfjoint.models.text import Tokens
from tfjoint.models.words import to_utf8
from tfjoint.notes import Notes

MAX_TOKENS = 120  # the length to which the paper pads a context

# These match three tokens and the one that may start a sentence, joined by spaces.
_AFTER_A_STOP = r""".* ([.!?]( ["'”’)])? \p{Lu}\S*|[。！？] [^\s」』]+)"""
_AFTER_AN_ABBREVIATION = r".* (\pL|\p{Lu}\p{Ll}{1,2}|Corp|Prof) \. \S+"
_CHARACTERS_READ = 5


def cut_sentences(words: tf.Tensor, passages: Passages, tokenized: tf.Tensor) -> Passages:
    """Cuts after full stops, and then every MAX_TOKENS.

    A passage that came tokenized, as `tokenized` says of each word, stays whole if it fits.
    """
    places = tf.range(tf.size(words))
    heads = tf.pad(tf.strings.substr(words, 0, _CHARACTERS_READ, unit="UTF8_CHAR"), [[3, 0]])
    recent = tf.strings.reduce_join(take(heads, places[:, None] + tf.range(4)), 1, separator=" ")
    starts = tf.strings.regex_full_match(recent, _AFTER_A_STOP)
    starts &= ~tf.strings.regex_full_match(recent, _AFTER_AN_ABBREVIATION)
    starts &= ~tokenized | (passages.last - passages.first >= MAX_TOKENS)
    sentences = _starting_at(starts | (places == passages.first))
    return _starting_at((places - sentences.first) % MAX_TOKENS == 0)


def _starting_at(flags: tf.Tensor) -> Passages:
    return Passages.from_numbers(tf.cumsum(tf.cast(flags, tf.int32)))


class SentencePipeline(Pipeline):
    # A window holds up to MAX_TOKENS / 2 pairs for each token.
    core_tokens = 512

    def passages(self, words: tf.Tensor, tokens: Tokens, tokenized: tf.Tensor | None) -> Passages:
        flags = tf.constant(False) if tokenized is None else take(tokenized, tokens.rows)
        return cut_sentences(words, tokens.passages, flags)


def split_documents(corpus: list[Aligned], tokenized: list[bool], notes: Notes) -> list[Aligned]:
    """One document for each sentence. The first answers for all of its text's gold items."""
    sizes = [len(document.words) for document in corpus]
    paragraphs = np.array([number for document in corpus for number in document.paragraphs], int)
    owners = np.arange(len(corpus)).repeat(sizes)
    sentences = cut_sentences(
        tf.constant(to_utf8(word for document in corpus for word in document.words), tf.string),
        Passages.from_numbers(owners * (paragraphs.max(initial=0) + 1) + paragraphs),
        tf.constant(np.array(tokenized, bool)[owners]),
    )
    firsts = np.split(sentences.first.numpy(), np.cumsum(sizes)[:-1])
    return [
        sentence
        for document, first in zip(corpus, firsts, strict=False)
        if document.words
        for sentence in _split(document, (first - first[0]).tolist(), notes)
    ]


def _split(document: Aligned, starts: list[int], notes: Notes) -> list[Aligned]:
    """`starts` holds, for each token, the first token of its sentence."""
    sentences: dict[int, Aligned] = {}
    for start, tokens in itertools.groupby(starts):
        size = len(list(tokens))
        words = document.words[start : start + size]
        sentences[start] = replace(
            document, words=words, paragraphs=[0] * size, mentions=[], links={}
        )
        if start:
            sentences[start].entity_count = sentences[start].relation_count = 0
    homes: dict[int, tuple[int, int]] = {}
    for number, mention in enumerate(document.mentions):
        start = starts[mention.first]
        if starts[mention.last] != start:
            notes.add("entities out of the model's reach: they cross sentences", document.where)
            continue
        homes[number] = start, len(sentences[start].mentions)
        moved = mention._replace(first=mention.first - start, last=mention.last - start)
        sentences[start].mentions.append(moved)
    for (left, right), arrows in document.links.items():
        if left in homes and right in homes and homes[left][0] == homes[right][0]:
            sentences[homes[left][0]].links[homes[left][1], homes[right][1]] = arrows
        else:
            problem = "relations out of the model's reach: they cross sentences"
            notes.add(problem, document.where, len(arrows))
    return list(sentences.values())
