"""How annotations lie in their texts: overlaps, and sentences without a relation."""

from bisect import bisect_left
from itertools import accumulate

from tfjoint.alignment import Aligned, Mention
from tfjoint.notes import Notes
from tfjoint.tokens import SENTENCE_ENDS

# Sentence ends are guessed, so a few seemingly relation-free sentences prove nothing.
MIN_RELATION_FREE_SHARE = 0.1
# A full stop after a shorter or capitalised word may end an abbreviation.
MIN_WORD_BEFORE_FULL_STOP = 3


def note_nesting(corpus: list[Aligned], notes: Notes) -> None:
    for document in corpus:
        open_mentions: list[Mention] = []
        for mention in sorted(document.mentions, key=lambda each: (each.first, -each.last)):
            while open_mentions and open_mentions[-1].last < mention.first:
                open_mentions.pop()
            if open_mentions:
                inside = mention.last <= open_mentions[-1].last
                kind = "are nested in another" if inside else "partly overlap another"
                words = document.words[mention.first : mention.last + 1]
                notes.add(f"entities {kind}", f"{document.where}, {' '.join(words)[:40]!r}")
            open_mentions.append(mention)


def lacks_relation_free_sentences(corpus: list[Aligned]) -> bool:
    """Whether nearly every sentence holds a relation."""
    free = [count == 0 for document in corpus for count in _relations_per_sentence(document)]
    return sum(free) < MIN_RELATION_FREE_SHARE * len(free)


def _relations_per_sentence(document: Aligned) -> list[int]:
    """A relation counts for every sentence from its first entity to its last."""
    ends = [index for index in range(len(document.words)) if _ends_sentence(document, index)]
    changes = [0] * (len(ends) + 1)
    for left, right in document.links:
        changes[bisect_left(ends, document.mentions[left].first)] += 1
        changes[bisect_left(ends, document.mentions[right].last) + 1] -= 1
    return list(accumulate(changes[:-1]))


def _ends_sentence(document: Aligned, index: int) -> bool:
    words, paragraphs = document.words, document.paragraphs
    if index + 1 == len(words) or paragraphs[index] != paragraphs[index + 1]:
        return True
    if words[index] not in SENTENCE_ENDS or not words[index + 1][0].isalpha():
        return False
    before = words[max(index - 1, 0)]
    return words[index] != "." or (before.islower() and len(before) >= MIN_WORD_BEFORE_FULL_STOP)
