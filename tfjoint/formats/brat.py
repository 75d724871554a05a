"""brat standoff: NAME.txt holds the text and NAME.ann its annotations, one a line.

T1<tab>Peop 0 3<tab>Ann
R1<tab>Live_In Arg1:T1 Arg2:T2
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.formats import brat_index
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import shown
from tfjoint.formats.offsets import BYTE_ORDER_MARK, LINE_END_AS_ONE, LINE_END_AS_TWO, UTF16
from tfjoint.formats.source import Source, opened

_RANGE = r"\d{1,12} +\d{1,12}"
_SPAN = re.compile(rf"(T\S*)\s+(\S[^\t]*?)[ \t]({_RANGE}(?: ?; ?{_RANGE})*)(?:\s(.*))?")
_RELATION = re.compile(r"R\S*\s+(\S+)\s+([^\s:]+):(\S+)\s+([^\s:]+):(\S+)\s*(?:\t.*)?")
_EQUIVALENCE = re.compile(r"\*\S*\s+(\S+)((?:\s+\S+){2,})")
_OTHER = re.compile(r"[EAMN]\S*\t|[EAMN]\d+ |#")
_LEFT_OUT = {"E": "events", "A": "attributes", "M": "attributes", "N": "links", "#": "comments"}
_COUNTINGS = (LINE_END_AS_ONE, LINE_END_AS_TWO, UTF16, BYTE_ORDER_MARK)


def partner(path: Path, suffix: str) -> Path | None:
    """The file of the same name with another suffix, in either letter case."""
    candidates = (path.with_suffix(spelling) for spelling in (suffix, suffix.upper()))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def annotations_of(path: Path) -> Path | None:
    """The .ann file, if `path` is either half of a brat document."""
    suffix = path.suffix.lower()
    return path if suffix == ".ann" else partner(path, ".ann") if suffix == ".txt" else None


def looks_like_annotations(lines: list[str]) -> bool:
    return bool(lines) and bool(re.match(rf"T\d+\t\S+ {_RANGE}[;\t]", lines[0]))


def read(source: Source, reading: Reading) -> Iterator[Document]:
    """`source` is the .ann file."""
    text_path = partner(source.path, ".txt") if source.path else None
    if source.path is None or text_path is None or source.suffix == ".txt":
        raise InputError(
            f"{source.name}: a brat document is an .ann and a .txt file of the same name, and one "
            "of them is missing."
        )
    entry = brat_index.entry(source.path, reading)
    id, meta = entry.record.get("id", source.id), entry.record.get("meta")
    with opened(text_path) as text:
        draft = Draft(text.rest(), source.name, reading, id, meta)
    draft.keep_tokens(entry.record.get("tokens"))
    if reading.labels:
        for number, line in source.lines():
            if line := line.strip():
                draft.where = source.at(number)
                _add_line(line, draft, entry.labels)
        draft.where = source.name
    yield draft.finish(_COUNTINGS)


def _add_line(line: str, draft: Draft, labels: dict[str, str]) -> None:
    if match := _SPAN.fullmatch(line):
        key, label, ranges, quote = match.groups()
        numbers = [int(number) for number in ranges.replace(";", " ").split()]
        fragments = list(zip(numbers[::2], numbers[1::2], strict=True))
        if len(fragments) > 1:
            draft.note("spans in fragments read as one span from first to last")
        draft.fragmented_entity(key, fragments, labels.get(label, label), quote)
    elif match := _RELATION.fullmatch(line):
        label, first_role, head, second_role, tail = match.groups()
        if (first_role.lower(), second_role.lower()) == ("arg2", "arg1"):
            head, tail = tail, head
        draft.relation(head, tail, labels.get(label, label))
    elif match := _EQUIVALENCE.fullmatch(line):
        draft.note("equivalence sets read as relations from each member to the next")
        for head, tail in pairwise(match[2].split()):
            draft.relation(head, tail, labels.get(match[1], match[1]))
    elif _OTHER.match(line):
        draft.leave_out(line.split()[0], f"brat {_LEFT_OUT[line[0]]} left out")
    else:
        raise InputError(
            f"{draft.where}: {shown(line)} is not a brat annotation. Expected a line like "
            "'T1<tab>Type 0 3<tab>Ann' or 'R1<tab>Type Arg1:T1 Arg2:T2'."
        )
