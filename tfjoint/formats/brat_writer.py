"""Documents as a folder that brat opens: a .txt and an .ann file each, and annotation.conf."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from tfjoint.documents import Document, Entity
from tfjoint.errors import InputError
from tfjoint.files import replacing
from tfjoint.formats.brat_index import INDEX_NAME
from tfjoint.formats.json_records import encode
from tfjoint.notes import Notes

_UNTYPED = "Entity"
_LINE = re.compile("[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")


def write(documents: Iterable[tuple[Document, str]], folder: Path, notes: Notes) -> None:
    """The folder must be new or empty, so that nobody's corrections are overwritten."""
    if not folder.exists():
        with replacing(folder) as staged:
            _fill(staged, documents, notes)
        return
    if not folder.is_dir() or any(folder.iterdir()):
        raise InputError(
            f"Cannot write brat files to {folder}: it exists and is not an empty folder. "
            "Give a new folder, so that no annotation is overwritten."
        )
    # An existing folder may be a mount or someone's working directory: fill it, never replace it.
    finished = folder / ".tfjoint-finished"
    write(documents, finished, notes)
    for file in list(finished.iterdir()):
        file.rename(folder / file.name)
    finished.rmdir()


class _Names:
    """Gives each key a name of safe characters that no other key has."""

    def __init__(self, unsafe: str, fold: Callable[[str], str] = str) -> None:
        self._unsafe = unsafe
        self._fold = fold
        self._taken: dict[str, int] = {}

    def new(self, wish: str) -> str:
        name = base = re.sub(self._unsafe, "_", wish)[:60]
        while self._fold(name) in self._taken:
            self._taken[self._fold(base)] += 1
            name = f"{base}-{self._taken[self._fold(base)]}"
        self._taken[self._fold(name)] = 1
        return name


def _fill(folder: Path, documents: Iterable[tuple[Document, str]], notes: Notes) -> None:
    folder.mkdir()
    file_names = _Names(r"^\.|[^\w.-]+", str.casefold)  # some file systems ignore case
    label_names = _Names(r"[^\w-]+")
    spelled: dict[str, str] = {}
    entity_types: set[str] = set()
    relation_types: set[str] = set()
    with (folder / INDEX_NAME).open("wb") as index:
        for number, (document, where) in enumerate(documents, 1):
            entity_labels = [entity.type or _UNTYPED for entity in document.entities]
            relation_labels = [relation.type for relation in document.relations]
            labels = {}
            for label in (*entity_labels, *relation_labels):
                if label not in spelled:
                    spelled[label] = label_names.new(label)
                    if spelled[label] != label:
                        labels[spelled[label]] = label
                        notes.add("labels respelled for brat, and restored on reading", where)
            entity_types.update(spelled[label] for label in entity_labels)
            relation_types.update(spelled[label] for label in relation_labels)
            _count_losses(document, where, notes)

            name = file_names.new(f"{number:06}" if document.id in (None, "") else str(document.id))
            # Readers drop one byte-order mark, so a text that begins with one needs another.
            mark = "\ufeff" * document.text.startswith("\ufeff")
            (folder / f"{name}.txt").write_bytes((mark + document.text).encode(errors="replace"))
            (folder / f"{name}.ann").write_bytes(_standoff(document, spelled))
            entry = {"name": name, "id": document.id, "tokens": document.tokens}
            index.write(encode({**entry, "meta": document.meta, "labels": labels}) + b"\n")
    (folder / "annotation.conf").write_bytes(_configuration(entity_types, relation_types))


def _count_losses(document: Document, where: str, notes: Notes) -> None:
    scores = [entity.score for entity in document.entities]
    scores += [relation.score for relation in document.relations]
    if count := len(scores) - scores.count(None):
        notes.add("scores left out: brat has no place for them", where, count)
    if count := sum(not entity.type for entity in document.entities):
        notes.add(f"entities without a type written as {_UNTYPED}", where, count)


def _standoff(document: Document, spelled: dict[str, str]) -> bytes:
    lines = [
        f"T{number}\t{spelled[entity.type or _UNTYPED]} {_span(entity, document.text)}\n"
        for number, entity in enumerate(document.entities, 1)
    ]
    lines += [
        f"R{number}\t{spelled[relation.type]} Arg1:T{relation.head + 1} Arg2:T{relation.tail + 1}\n"
        for number, relation in enumerate(document.relations, 1)
    ]
    return "".join(lines).encode(errors="replace")


def _span(entity: Entity, text: str) -> str:
    """An annotation is one line, so brat cuts a mention into fragments at its line ends."""
    pieces = list(_LINE.finditer(text, entity.start, entity.end))
    ranges = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
    return f"{ranges or f'{entity.start} {entity.start}'}\t{' '.join(p[0] for p in pieces)}"


def _configuration(entity_types: set[str], relation_types: set[str]) -> bytes:
    lines = [
        "[entities]",
        *sorted(entity_types),
        "[relations]",
        *(f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>" for name in sorted(relation_types)),
        "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
        "[events]",
        "[attributes]",
    ]
    return "\n".join([*lines, ""]).encode()
