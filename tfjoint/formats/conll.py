"""CoNLL columns: a token a line, a blank line after each sentence, IOB, BIOES or BILOU tags.

Ann   NNP  B-PER
left  VBD  O
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import shown
from tfjoint.formats.source import Source

SAMPLE_LINES = 50

TAG = re.compile(r"O|[BIESLUM][-_]\S.*", re.IGNORECASE)
_HEADINGS = frozenset({"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags"})


class Layout(NamedTuple):
    """Which columns hold the token and the tag. -1 is the last, however many there are."""

    token: int
    tag: int


def cells(line: str) -> list[str]:
    """Only tabs and plain spaces part columns: a no-break space may be a token."""
    if "\t" in line:
        return [cell.strip(" ") for cell in line.split("\t") if cell]
    row = line.split(" ")
    return [cell for cell in row if cell] if "" in row else row


def recognises(lines: list[str]) -> bool:
    rows = _sample(lines)
    layout = _layout(rows)
    if layout is None:
        return False
    # Lines of prose end in a word like "e-mail" now and then, but not in O or B-PER.
    tags = [row[layout.tag] for row in rows if _has_tag(row, layout.tag)]
    telling = any(tag in ("O", "o") or tag.startswith(("B-", "S-", "U-")) for tag in tags)
    return (telling or len(tags) > 4) and (len(rows) > 1 or len(rows[0]) == 2)


def read(source: Source, reading: Reading) -> Iterator[Document]:
    layout = _layout(_sample(source.peek(SAMPLE_LINES))) or Layout(token=0, tag=-1)
    for block_number, block in enumerate(source.blocks()):
        rows = [(number, cells(line)) for number, line in block if not _is_aside(line, layout)]
        if block_number == 0 and rows and rows[0][1][-1].lower() in _HEADINGS:
            del rows[0]
        if not rows:
            continue
        for number, row in rows:
            if len(row) <= layout.token or (reading.labels and not _has_tag(row, layout.tag)):
                raise InputError(
                    f"{source.at(number)}: expected a token and a tag such as O, B-PER or I-PER, "
                    f"but found {shown(' '.join(row))}."
                )
        tokens = [row[layout.token] for _, row in rows]
        draft = Draft.of_tokens(tokens, source.at(rows[0][0]), reading)
        if reading.labels:
            add_entities([row[layout.tag] for _, row in rows], draft)
            if len(rows[0][1]) > 2:
                draft.note("sentences whose columns other than token and tag were left out")
        yield draft.finish()


def _sample(lines: list[str]) -> list[list[str]]:
    rows = [cells(line.strip(" \t")) for line in lines if not line.startswith(("#", "-DOCSTART-"))]
    rows = [row for row in rows if row]
    return rows[1:] if rows and rows[0][-1].lower() in _HEADINGS else rows


def _has_tag(row: list[str], column: int) -> bool:
    return len(row) > max(1, column) and bool(TAG.fullmatch(row[column]))


def _layout(rows: list[list[str]]) -> Layout | None:
    if not rows:
        return None

    def mostly(count: int) -> bool:
        return count >= 0.6 * len(rows)  # a broken line is to be reported, not to hide the format

    width = min(20, max(map(len, rows)))
    tagged = [at for at in (*range(width), -1) if mostly(sum(_has_tag(row, at) for row in rows))]
    if not tagged:
        return None
    if tagged[0] == 0:
        return Layout(token=1, tag=0)
    if tagged[0] > 1 and mostly(sum(row[0].isdecimal() for row in rows)):
        return Layout(token=1, tag=tagged[0])  # numbered tokens; later tags are inner layers
    return Layout(token=0, tag=tagged[-1])


def _is_aside(line: str, layout: Layout) -> bool:
    if line.startswith("#"):
        return not _has_tag(cells(line), layout.tag)
    return line.startswith("-DOCSTART-")


def add_entities(tags: list[str], draft: Draft) -> None:
    first, label = 0, None
    for position, tag in enumerate([*tags, "O"]):
        if label is None and tag == "O":
            continue
        prefix, name = tag[0].upper(), tag[2:]
        if label is not None and (prefix in "OBSU" or name != label):
            draft.token_entity(None, first, position, label)
            label = None
        if label is None and prefix != "O":
            first, label = position, name
            if prefix not in "BSU":
                draft.note("entities that open without a B tag, read as in IOB1")
        if prefix in "ELSU":
            draft.token_entity(None, first, position + 1, label)
            label = None
