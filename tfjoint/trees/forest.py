"""A document's parse as columns of numbers."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tfjoint.documents import MAX_CHARACTERS, Document
from tfjoint.trees.brackets import read_brackets, unescape
from tfjoint.trees.dependencies import read_dependencies
from tfjoint.trees.nodes import MAX_SENTENCE_NODES, BadParse, Node, require_short, top_down
from tfjoint.trees.shaping import binarize, pyramid_spans

NONE = -1
PYRAMID_LABEL = "(pyramid)"  # with brackets, which no treebank's label can hold
NO_PARSE = (
    "this model needs a parse, and the text has none. Give CoNLL-2012, CoNLL-U or bracketed "
    "trees, or parse with spaCy: `tfjoint convert FILE --parse en_core_web_sm`, or "
    "tfjoint.trees.parse_with_spacy. Use the kind of parse that the model was trained on"
)

_SPACES = re.compile(r"\s*")
_QUOTES = {"``": '"“„«', "''": '"”“»', "`": "'‘", "'": "’"}  # as treebank tokenizers respell them


@dataclass(frozen=True)
class TreeForm:
    """How parses are reshaped for a model. The defaults are those of the `li2017` settings."""

    binarize: bool = True
    pyramid: bool = True

    def __str__(self) -> str:
        return f"binarize={self.binarize}, pyramid={self.pyramid}"


class Links(NamedTuple):
    """One node. `first`, `last` and `head` number tokens; the others, nodes. Absent is -1."""

    first: int
    last: int
    head: int
    parent: int
    left_part: int = NONE
    right_part: int = NONE


class Forest(NamedTuple):
    """The tokens and nodes of a document.

    Nodes go sentence by sentence: the tree from the top down, then its pyramid nodes. Only those
    have parts, which are their two spans one token shorter.

    Attributes:
        starts, ends: the offsets of each token in the text.
    """

    starts: list[int]
    ends: list[int]
    labels: list[str]
    links: list[Links]

    @classmethod
    def empty(cls) -> "Forest":
        return cls([], [], [], [])

    def words(self, text: str) -> list[str]:
        return [text[start:end] for start, end in zip(self.starts, self.ends, strict=True)]

    def spans(self) -> Iterator[tuple[int, int]]:
        """The offsets of each node in the text."""
        return ((self.starts[node.first], self.ends[node.last]) for node in self.links)


def forest_of(document: Document, form: TreeForm) -> Forest:
    """Raises `BadParse`. Only a blank text needs no parse."""
    parse = document.parse
    if len(document.text) > MAX_CHARACTERS:
        raise BadParse(f"the text has more than {MAX_CHARACTERS:,} characters; split it")
    if parse is None and document.text.strip():
        raise BadParse(NO_PARSE)
    if isinstance(parse, Mapping):
        words, roots = read_dependencies(parse, document.tokens)
    elif isinstance(parse, str | None):
        words, roots = read_brackets(parse or "")
    else:
        raise BadParse(f"the parse is a {type(parse).__name__}, not brackets or dependencies")
    forest = Forest.empty()
    _locate(words, document.text, forest)
    for root in roots:
        require_short(root.last - root.first + 1)
        if form.binarize:
            binarize(root)
        _add_tree(root, form.pyramid, forest)
    return forest


def forest_or_error(document: Document, form: TreeForm) -> tuple[Forest, str | None]:
    try:
        return forest_of(document, form), None
    except BadParse as error:
        return Forest.empty(), str(error)


def _locate(words: list[str], text: str, forest: Forest) -> None:
    """The words must spell the text, but for whitespace and the treebank's escapes."""
    end = 0
    for number, word in enumerate(words, 1):
        start = _SPACES.match(text, end).end()  # type: ignore[union-attr]
        bare = word.strip()
        if not bare:  # a token of whitespace, such as a no-break space
            start = end
        for spelling in (bare, unescape(bare), *_QUOTES.get(bare, "")):
            if text.startswith(spelling, start):
                break
        else:
            raise BadParse(
                f"word {number} of the parse is {word[:40]!r}, where the text has "
                f"{text[start : start + 40]!r}"
            )
        end = start + len(spelling)
        forest.starts.append(start)
        forest.ends.append(end)
    if rest := text[end:].strip():
        raise BadParse(f"the parse ends before the text does, at {rest[:40]!r}")


def _add_tree(root: Node, pyramid: bool, forest: Forest) -> None:
    links, shift = forest.links, len(forest.links)
    for node, parent in top_down(root):
        forest.labels.append(node.label)
        links.append(
            Links(node.first, node.last, node.head, NONE if node is root else parent + shift)
        )
    if pyramid:
        # Of a unary chain, the lowest node comes last and so is kept.
        places = {(node.first, node.last): place for place, node in enumerate(links[shift:], shift)}
        missing = [span for span in pyramid_spans(root) if span not in places]
        places |= {span: place for place, span in enumerate(missing, len(links))}
        for first, last in missing:
            forest.labels.append(PYRAMID_LABEL)
            links.append(
                Links(first, last, NONE, NONE, places[first, last - 1], places[first + 1, last])
            )
    if len(links) - shift > MAX_SENTENCE_NODES:
        raise BadParse(f"a tree has more than {MAX_SENTENCE_NODES:,} nodes")
