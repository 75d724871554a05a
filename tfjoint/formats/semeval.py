"""SemEval-2010 Task 8. The test file has the first line of each record alone.

1<tab>"The <e1>author</e1> uses a <e2>disassembler</e2>."
Instrument-Agency(e2,e1)
Comment:
"""

import re
from collections.abc import Iterator

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import shown
from tfjoint.formats.source import Source

# The task gives its nominals no types.
ENTITY_TYPE = "Entity"

_SENTENCE = re.compile(r'(\d{1,18})\s+(?:"(.*)"|(.*))')
_TAG = re.compile(r"<(/?e[12])>", re.IGNORECASE)
_RELATION = re.compile(r"([^()]+)\(\s*(e[12])\s*,\s*(e[12])\s*\)", re.IGNORECASE)


def recognises(lines: list[str]) -> bool:
    return bool(lines and _SENTENCE.fullmatch(lines[0].strip()) and _TAG.search(lines[0]))


def read(source: Source, reading: Reading) -> Iterator[Document]:
    for sentence, where, answers in _records(source):
        draft = _draft(sentence, where, reading)
        if reading.labels:
            if not answers:
                draft.note("sentences read without a relation line, as in a test file")
            for answer, answer_where in answers:
                _add_answer(answer, answer_where, draft)
        yield draft.finish()


def _records(source: Source) -> Iterator[tuple[re.Match[str], str, list[tuple[str, str]]]]:
    record = None
    for number, line in source.lines():
        if not (line := line.strip()):
            continue
        if sentence := _SENTENCE.fullmatch(line):
            if record:
                yield record
            answers: list[tuple[str, str]] = []
            record = sentence, source.at(number), answers
        elif record:
            answers.append((line, source.at(number)))
        else:
            raise InputError(
                f"{source.at(number)}: expected a number and a sentence, found {shown(line)}."
            )
    if record:
        yield record


def _draft(sentence: re.Match[str], where: str, reading: Reading) -> Draft:
    marked = sentence[3] if sentence[2] is None else sentence[2]
    pieces = _TAG.split(marked)
    offsets, length = {}, 0
    for before, tag in zip(pieces[::2], pieces[1::2], strict=False):
        length += len(before)
        offsets[tag.lower()] = length
    draft = Draft("".join(pieces[::2]), where, reading, int(sentence[1]))
    if reading.labels:
        if len(offsets) != 4 or len(pieces) != 9:
            raise InputError(f"{where}: {shown(marked)} needs one <e1>…</e1> and one <e2>…</e2>.")
        for name in ("e1", "e2"):
            draft.entity(name, offsets[name], offsets[f"/{name}"], ENTITY_TYPE)
    return draft


def _add_answer(line: str, where: str, draft: Draft) -> None:
    if line.lower().startswith("comment"):
        draft.note("comments left out", int(bool(line[len("comment") :].strip(": "))))
    elif line.lower() == "other":
        draft.note("pairs labelled Other read as not related")
    elif match := _RELATION.fullmatch(line):
        draft.relation(match[2].lower(), match[3].lower(), match[1].strip())
    else:
        raise InputError(
            f"{where}: expected a relation such as Cause-Effect(e1,e2), or Other, "
            f"but found {shown(line)}."
        )
