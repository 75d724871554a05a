"""Trees in Penn Treebank brackets: `(S (NP (NNP Ann)) (VP (VBD left)))`."""

import re
from dataclasses import dataclass, field

from tfjoint.trees.heads import head_child
from tfjoint.trees.nodes import BadParse, Node, Parsed

EMPTY_ELEMENT = "-NONE-"

_MARKS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}
_ESCAPED = re.compile("|".join(_MARKS))
# A whole leaf, an opening with its label, or anything else. A no-break space may be in a word.
_PIECE = re.compile(r"\(\s*([^\s()]+)\s+([^\s()]+)\s*\)|(\()\s*([^\s()]*)|\)|[^\s()]+", re.ASCII)
_FUNCTION_TAGS = re.compile(r"(?<=.)[-=].*")
_UNLABELLED = "TOP"


def escape(word: str) -> str:
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def unescape(word: str) -> str:
    return _ESCAPED.sub(lambda found: _MARKS[found[0]], word) if "B-" in word else word


@dataclass(slots=True)
class _Open:
    label: str
    children: list[Node] = field(default_factory=list)


def read_brackets(brackets: str) -> Parsed:
    """Any number of trees, without function tags (`NP-SBJ`) and empty elements."""
    words: list[str] = []
    tags: list[str] = []
    stack = [_Open("")]
    for piece in _PIECE.finditer(brackets):
        tag, word, opening, label = piece.groups()
        if opening:
            stack.append(_Open(_FUNCTION_TAGS.sub("", label) or _UNLABELLED))
        elif tag:
            if tag != EMPTY_ELEMENT:
                stack[-1].children.append(Node.leaf(tag, len(words)))
                words.append(word)
                tags.append(tag)
        elif piece[0] != ")":
            raise BadParse(
                f"the parse has {piece[0][:40]!r} outside a leaf; a leaf is written (TAG word)"
            )
        elif len(stack) == 1:
            raise BadParse("the parse closes a bracket that it has not opened")
        elif (closed := stack.pop()).children:
            head = head_child(closed.label, closed.children, tags).head
            stack[-1].children.append(Node.over(closed.label, tuple(closed.children), head))
    if len(stack) > 1:
        raise BadParse(f"the parse does not close the bracket ({stack[-1].label[:40]}")
    return Parsed(words, stack[0].children)
