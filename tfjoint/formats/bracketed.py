"""Penn Treebank brackets, on one line or many. Each tree is a document, without entities.

(ROOT (S (NP (NNP Ann))
         (VP (VBD left))))
"""

import re
from collections.abc import Iterator

from tfjoint.documents import MAX_CHARACTERS, Document
from tfjoint.errors import InputError
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import shown
from tfjoint.formats.source import Source
from tfjoint.trees.brackets import EMPTY_ELEMENT, read_brackets, unescape
from tfjoint.trees.nodes import BadParse

MAX_TREE_CHARACTERS = 20 * MAX_CHARACTERS

_COMMENTS = "#", "*x*"
_LABEL = r"[^\s()a-z][^\s()]*"
_START = re.compile(
    rf"\(\s*({_LABEL}\s*)?(\(\s*{_LABEL}\s*)+\s[^\s()]+\s*\)|(\(\s*[^\s()]+\s*){{3}}\("
)
_BRACKET_OR_RUN = re.compile(r"[()]|[^()]+")
_SPACES = re.compile(r"\s+", re.ASCII)


def recognises(lines: list[str]) -> bool:
    return bool(_START.match(" ".join(n for n in lines if not n.startswith(_COMMENTS)).strip()))


def read(source: Source, reading: Reading) -> Iterator[Document]:
    for count, (number, parse) in enumerate(_trees(source), 1):
        where = source.at(number)
        try:
            words = read_brackets(parse).words
        except BadParse as error:
            raise InputError(f"{where}: {error}.") from None
        if not words:
            reading.notes.add("trees skipped: no words", where)
            continue
        id = f"{source.id}:{count}" if source.id else count
        draft = Draft.of_tokens(list(map(unescape, words)), where, reading, id)
        draft.note("empty elements left out of the text", parse.count(f"({EMPTY_ELEMENT} "))
        draft.document.parse = parse
        yield draft.finish()


def _trees(source: Source) -> Iterator[tuple[int, str]]:
    """The line on which each tree starts, and the tree on one line."""
    pieces: list[str] = []
    depth = start = size = 0
    for number, line in source.lines():
        if not depth and line.startswith(_COMMENTS):
            continue
        for found in _BRACKET_OR_RUN.finditer(line):
            piece = found[0]
            if not depth:
                if not piece.strip(" \t\r\n\f\x1a\ufeff"):
                    continue
                if piece != "(":
                    raise InputError(f"{source.at(number)}: found {shown(piece)} outside a tree.")
                pieces, start, size = [], number, 0
            pieces.append(piece)
            depth += (piece == "(") - (piece == ")")
            size += len(piece)
            if size > MAX_TREE_CHARACTERS:
                raise InputError(
                    f"{source.at(start)}: this tree does not end within {MAX_TREE_CHARACTERS:,} "
                    "characters."
                )
            if not depth:
                yield start, _SPACES.sub(" ", "".join(pieces))
    if depth:
        raise InputError(f"{source.at(start)}: this tree lacks {depth} of its closing brackets.")
