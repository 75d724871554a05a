"""CoNLL-U dependencies. Entities are read from IOB tags or from CorefUD's brackets.

1	Ann	Ann	PROPN	NNP	_	2	nsubj	_	NER=B-PER
2	left	leave	VERB	VBD	_	0	root	_	NER=O
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.formats import conll
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import shown
from tfjoint.formats.source import Source
from tfjoint.trees.dependencies import checked_heads
from tfjoint.trees.nodes import BadParse

_COLUMNS = "id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"
_TAG_NAMES = "ner", "ne", "name", "ner_tag", "named_entity"
_ROW = re.compile(r"\d+([-.]\d+)?(\t[^\t]+){5}\t(\d+|_)(\t[^\t]+){3,4}$")
_HEADERS = "# newdoc", "# global.columns", "# sent_id"
_MENTION_EDGE = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")

# A line's number and its fields.
Rows = list[tuple[int, dict[str, Any]]]


def recognises(lines: list[str]) -> bool:
    first_row = next((line for line in lines if not line.startswith("#")), "").strip()
    if _ROW.match(first_row):
        return True
    if not lines or not lines[0].startswith(_HEADERS):
        return False
    return "DEPREL" in lines[0].upper() or not conll.recognises(lines)


def read(source: Source, reading: Reading) -> Iterator[Document]:
    headers: dict[str, str] = {}
    for block in source.blocks():
        comments, rows = _parse(block, source, headers)
        words = [(number, row) for number, row in rows if type(row["id"]) is int]
        if not words:
            continue
        for position, (number, row) in enumerate(words, 1):
            if row["id"] != position:
                raise InputError(
                    f"{source.at(number)}: expected word {position}, but found {row['id']}. Is a "
                    "line missing, or the blank line between two sentences?"
                )
        tokens = [row["form"] for _, row in words]
        draft = Draft.of_tokens(tokens, source.at(words[0][0]), reading, comments.get("sent_id"))
        draft.note("multiword tokens and empty nodes left out", len(rows) - len(words))
        _add_parse([row for _, row in words], draft)
        if reading.labels:
            tags = [_tag(row, source.at(number)) for number, row in words]
            if any(tags):
                conll.add_entities([tag or "O" for tag in tags], draft)
            else:
                _add_mentions(rows, headers.get("global.Entity", "eid-etype"), draft)
        yield draft.finish()


def _parse(
    block: list[tuple[int, str]], source: Source, headers: dict[str, str]
) -> tuple[dict[str, Any], Rows]:
    """Line by line, so that an error can name its line. `headers` hold for the rest of the file."""
    from conllu import exceptions, parser  # here, to keep it out of every command's start

    parsers = {name: parser.DEFAULT_FIELD_PARSERS[name] for name in ("id", "head")}
    comments: dict[str, Any] = {}
    rows: Rows = []
    for number, line in block:
        if line.startswith("#"):
            comments.update(parser.parse_comment_line(line))
            headers.update({k: v for k, v in comments.items() if k.startswith("global.")})
            continue
        columns = headers.get("global.columns", "").lower().split() or _COLUMNS
        try:
            row = parser.parse_line(line, [*columns, "extra"], parsers)
            if len(row) < len(columns) or row.get("id") is None or not row.get("form"):
                raise ValueError(f"expected {len(columns)} columns with an ID and a FORM")
        except (exceptions.ParseException, ValueError) as error:
            raise InputError(
                f"{source.at(number)}: {shown(line)} is not CoNLL-U ({str(error)[:200]})."
            ) from None
        misc = parser.parse_dict_value(row.get("misc") or "_") or {}
        rows.append((number, {**{key.lower(): value for key, value in misc.items()}, **row}))
    return comments, rows


def _add_parse(rows: list[dict[str, Any]], draft: Draft) -> None:
    heads = [row.get("head") for row in rows]
    if None in heads:
        draft.note("sentences without a parse")
        return
    try:
        checked_heads(heads)  # type: ignore[arg-type]
    except BadParse as error:
        raise InputError(f"{draft.where}: {error}.") from None
    draft.document.parse = {
        "tags": [
            row.get("upos", "_") if row.get("xpos", "_") == "_" else row["xpos"] for row in rows
        ],
        "heads": heads,
        "labels": [row.get("deprel", "_") for row in rows],
    }


def _tag(row: dict[str, Any], where: str) -> str | None:
    for name in _TAG_NAMES:
        if (tag := row.get(name)) not in (None, "_", "*"):
            if not conll.TAG.fullmatch(tag):
                raise InputError(f"{where}: expected O, B-PER or the like, but found {shown(tag)}.")
            return tag
    bare = row.get("extra", row.get("misc", ""))
    return bare if "=" not in bare and conll.TAG.fullmatch(bare) else None


def _add_mentions(rows: Rows, layout: str, draft: Draft) -> None:
    """`Entity=(7-person-new` opens mention 7 and `Entity=7)` closes it."""
    names = layout.split("-")
    place = next((names.index(name) for name in ("etype", "entity") if name in names), len(names))
    unclosed: dict[str, list[tuple[int, str]]] = defaultdict(list)
    stop = 0
    for _, row in rows:
        first, stop = stop, stop + (type(row["id"]) is int)
        for opening, alone, closing in _MENTION_EDGE.findall(row.get("entity") or ""):
            key, *_ = fields = (opening or closing).split("-")
            if opening:
                unclosed[key].append((first, "".join(fields[place : place + 1])))
            if (alone or closing) and unclosed[key]:
                start, label = unclosed[key].pop()
                if not label:
                    draft.note("mentions left out: no type")
                    continue
                if "[" in key:
                    draft.note("parts of discontinuous mentions read as entities of their own")
                draft.token_entity(None, start, stop, label)
    draft.note("mentions left out: not closed in their sentence", sum(map(len, unclosed.values())))
