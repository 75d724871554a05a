"""CoNLL-2012 (OntoNotes) columns: word, tag and parse in columns 4 to 6, and names in column 11.

#begin document (news/01); part 000
news/01  0  0  Ann   NNP  (TOP(S(NP*)  -  -  -  -  (PERSON)  -
news/01  0  1  left  VBD  (VP*)))      -  -  -  -  *         -
"""

import re
from collections import Counter
from collections.abc import Iterator

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.formats.conll import cells
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import shown
from tfjoint.formats.source import Source
from tfjoint.trees.brackets import escape, read_brackets, unescape
from tfjoint.trees.nodes import BadParse

_WORD, _TAG, _PARSE, _NAMES = 3, 4, 5, 10
_START = re.compile(r"#\s?begin document|\S+\s+\d+\s+\d+\s+\S+\s+\S+\s+\(\S*\*", re.IGNORECASE)
_NAME_CELL = re.compile(r"((?:\([^()*]+)*)\*?(\)*)")
_BLANK = frozenset("*-_")

Rows = list[tuple[int, list[str]]]


def recognises(lines: list[str]) -> bool:
    first_row = next((line for line in lines if not line.startswith("#")), "")
    return any(_START.match(line.strip()) for line in (*lines[:1], first_row))


def read(source: Source, reading: Reading) -> Iterator[Document]:
    sentences: Counter[tuple[str, str]] = Counter()
    for rows in _sentences(source):
        for number, row in rows:
            if len(row) <= (_NAMES if reading.labels else _PARSE):
                raise InputError(
                    f"{source.at(number)}: expected the 12 or more columns of CoNLL-2012, but "
                    f"found {len(row)}: {shown(' '.join(row))}."
                )
        number, (name, part, *_) = rows[0]
        sentences[name, part] += 1
        draft = Draft.of_tokens(
            [unescape(row[_WORD]) for _, row in rows],
            source.at(number),
            reading,
            f"{name}:{part}:{sentences[name, part]}",
        )
        if set(draft.document.tokens or ()) == {"[WORD]"}:
            raise InputError(
                f"{draft.where}: this is a skeleton file, without words. Fill it from OntoNotes "
                "with the shared task's skeleton2conll, and move the *_skel files aside."
            )
        _add_parse(rows, draft)
        if reading.labels:
            if any(not _BLANK.issuperset(row[_NAMES + 1 :]) for _, row in rows):
                draft.note("sentences whose coreference and argument columns were left out")
            _add_names(rows, source, draft)
        yield draft.finish()


def _sentences(source: Source) -> Iterator[Rows]:
    """The end of a document ends a sentence too, with or without a blank line."""
    for block in source.blocks():
        rows: Rows = []
        for number, line in [*block, (0, "#end document")]:
            if not line.startswith("#"):
                rows.append((number, cells(line)))
            elif rows and "document" in line:
                yield rows
                rows = []


def _add_parse(rows: Rows, draft: Draft) -> None:
    if all(row[_PARSE] in _BLANK for _, row in rows):
        draft.note("sentences without a parse")
        return
    # A cell that is parted by tabs can hold spaces, which a leaf cannot.
    parse = " ".join(
        row[_PARSE]
        .replace("(", " (")
        .replace("*", " " + " ".join(_leaves(row[_TAG], row[_WORD])), 1)
        .strip()
        for _, row in rows
    )
    try:
        if any("*" not in row[_PARSE] for _, row in rows):
            raise BadParse("each word's part of the parse must hold a *")
        read_brackets(parse)
    except BadParse as error:
        raise InputError(f"{draft.where}: {error}.") from None
    draft.document.parse = parse


def _leaves(tag: str, word: str) -> Iterator[str]:
    return (
        f"({escape(tag).replace(' ', '')} {escape(piece)})" for piece in word.split(" ") if piece
    )


def _add_names(rows: Rows, source: Source, draft: Draft) -> None:
    unclosed: list[tuple[int, str]] = []
    for position, (number, row) in enumerate(rows):
        if row[_NAMES] in _BLANK:
            continue
        cell = _NAME_CELL.fullmatch(row[_NAMES])
        if cell:
            unclosed += [(position, label) for label in cell[1].split("(")[1:]]
        if not cell or len(cell[2]) > len(unclosed):
            raise InputError(
                f"{source.at(number)}: expected *, (TYPE), (TYPE* or a *) that closes it in "
                f"column 11, but found {shown(row[_NAMES])}."
            )
        for _ in cell[2]:
            first, label = unclosed.pop()
            draft.token_entity(None, first, position + 1, label)
    if unclosed:
        first, label = unclosed[0]
        raise InputError(
            f"{source.at(rows[first][0])}: the name {shown(label)} is not closed in its sentence."
        )
