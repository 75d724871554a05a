"""Varied copies of training rows, which stretch a small corpus."""

from collections import defaultdict

import numpy as np

from tfjoint.models.rows import Row
from tfjoint.models.span.settings import HeadSettings
from tfjoint.tokens import SENTENCE_ENDS


class Augmenter:
    def __init__(self, rows: list[Row], words: list[str], settings: HeadSettings) -> None:
        self.rows, self.settings = rows, settings
        self.sentence_ends = {n for n, word in enumerate(words, 1) if word in SENTENCE_ENDS}
        names: dict[int, dict[bytes, np.ndarray]] = defaultdict(dict)
        for row in rows:
            for first, last, kind, _ in row.mentions.tolist():
                name = row.words[first : last + 1]
                names[kind][name.tobytes()] = name
        self.names = {kind: list(distinct.values()) for kind, distinct in names.items()}

    def shuffled(self, passes: int, random: np.random.Generator) -> list[Row]:
        """Each row `passes` times, in random order."""
        rows: list[Row] = []
        for index in random.permutation(len(self.rows) * passes) % len(self.rows):
            row = self.rows[index]
            if random.random() < self.settings.swap_entities:
                row = self._swap_entities(row, random)
            crop = self.settings.unrelated_parts
            if crop and random.random() < crop:
                rows += _unrelated_part(row, random)
            # Without this, a model that has seen only single sentences relates across full stops.
            ended = rows and rows[-1].words[-1] in self.sentence_ends
            if ended and random.random() < self.settings.join_sentences:
                row = _join(rows.pop(), row)
            rows.append(row)
        return rows

    def _swap_entities(self, row: Row, random: np.random.Generator) -> Row:
        """Gives half the mentions that overlap no other the words of another of their type."""
        mentions = row.mentions.tolist()
        parts, copied, shift, reached = [], 0, 0, -1
        for index, mention in enumerate(mentions):
            first, last, kind, _ = mention
            alone = first > reached and (
                index + 1 == len(mentions) or mentions[index + 1][0] > last
            )
            reached = max(reached, last)
            mention[0] += shift
            if alone and random.random() < 0.5:
                name = self.names[kind][random.integers(len(self.names[kind]))]
                parts += [row.words[copied:first], name]
                copied = last + 1
                shift += len(name) - (last - first + 1)
            mention[1] += shift
        words = np.concatenate([*parts, row.words[copied:]])
        return Row(words, np.array(mentions, np.int32).reshape(-1, 4), row.links)


def _unrelated_part(row: Row, random: np.random.Generator) -> list[Row]:
    """A stretch with two mentions or more and no relation, if the row has one, and its last token.

    Corpora often hold only sentences with a relation, which teaches that some pair must have one.
    """
    mentions, links, count = row.mentions, row.links, len(row.mentions)
    # For each mention, the earliest at which a relation from it or from a later one is complete.
    limits = np.full(count, count)
    np.minimum.at(limits, links[:, 0], links[:, 1])
    limits = np.minimum.accumulate(limits[::-1])[::-1]
    choices = np.flatnonzero(limits - np.arange(count) >= 2)
    if not len(links) or not len(choices):
        return []
    low = choices[random.integers(len(choices))]
    high = limits[low]
    start = mentions[:low, 1].max(initial=-1) + 1
    stop = mentions[high, 0] if high < count else len(row.words) - 1
    kept = mentions[low:high]
    if start > kept[0, 0] or stop <= kept[:, 1].max() or mentions[:, 1].max() == len(row.words) - 1:
        return []  # it would hold a part of another mention
    words = np.concatenate([row.words[start:stop], row.words[-1:]])
    return [Row(words, kept - np.array([start, start, 0, 0], np.int32), links[:0])]


def _join(before: Row, after: Row) -> Row:
    tokens, mentions = len(before.words), len(before.mentions)
    return Row(
        np.concatenate([before.words, after.words]),
        np.concatenate([before.mentions, after.mentions + np.array([tokens, tokens, 0, 0])]),
        np.concatenate([before.links, after.links + np.array([mentions, mentions, 0])]),
    )
