"""The columns of Roth and Yih's corpus (conll04.corp). A row is a word or a whole entity.

Sentence number, entity type, row number, O, part of speech, words, O, O, O; then a blank line and
the relations as head row, tail row and type:

7  Peop  0  O  NNP/NNP  Ann/Lee  O  O  O
7  Loc   1  O  NNP      Rome     O  O  O

0  1  Live_In
"""

from collections.abc import Iterator

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.formats.conll import cells
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import as_integer, integer, shown
from tfjoint.formats.source import Source

_ESCAPES = {"COMMA": ",", "-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}"}


def recognises(lines: list[str]) -> bool:
    return bool(lines) and _is_word(row := cells(lines[0].strip())) and row[-3:] == ["O"] * 3


def read(source: Source, reading: Reading) -> Iterator[Document]:
    words: list[list[str]] = []
    relations: list[list[str]] = []
    where = ""
    for block in source.blocks():
        for position, (number, line) in enumerate(block):
            row = cells(line)
            if _is_word(row):
                if words and (row[0] != words[0][0] or (position == 0 and row[2] == "0")):
                    yield _sentence(words, relations, where, reading)
                    words, relations = [], []
                if not words:
                    where = source.at(number)
                words.append(row)
            elif words and len(row) == 3:
                relations.append(row)
            else:
                raise InputError(
                    f"{source.at(number)}: expected a word in nine columns or a relation in "
                    f"three, but found {shown(line)}."
                )
    if words:
        yield _sentence(words, relations, where, reading)


def _is_word(row: list[str]) -> bool:
    return len(row) == 9 and row[0].isdecimal() and row[2].isdecimal()


def _tokens(row: list[str]) -> list[str]:
    words = row[5].split("/")
    if row[1] == "O" or "" in words:  # only entities are joined by slashes
        words = [row[5]]
    return [_ESCAPES.get(word, word) for word in words]


def _sentence(
    words: list[list[str]], relations: list[list[str]], where: str, reading: Reading
) -> Document:
    groups = [_tokens(row) for row in words]
    tokens = [token for group in groups for token in group]
    draft = Draft.of_tokens(tokens, where, reading, as_integer(words[0][0]))
    if reading.labels:
        draft.note("sentences whose part-of-speech tags were left out")
        first = 0
        for row, group in zip(words, groups, strict=True):
            if row[1] != "O":
                draft.token_entity(as_integer(row[2]), first, first + len(group), row[1])
            first += len(group)
        for *ends, label in relations:
            head, tail = (integer(end, "a relation's row number", where) for end in ends)
            draft.relation(head, tail, label)
    return draft.finish()
