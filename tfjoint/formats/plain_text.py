"""Text without annotation: a file as one document, or each line as one."""

from collections.abc import Iterator

from tfjoint.documents import MAX_CHARACTERS, Document
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.source import Source


def read_whole(source: Source, reading: Reading) -> Iterator[Document]:
    if source.peek(1):
        yield Draft(source.rest(), source.name, reading, source.id).finish()


def read_lines(source: Source, reading: Reading) -> Iterator[Document]:
    """A line's id is its number, so that blank lines do not put results out of step."""
    for number, line in source.lines():
        if not line.isspace():
            yield Draft(line.rstrip("\r\n"), source.at(number), reading, number).finish()


def read(source: Source, reading: Reading) -> Iterator[Document]:
    """A file stays whole where it can, since its sentences may run over line ends."""
    if source.path is None:
        return read_lines(source, reading)
    if source.is_longer_than(MAX_CHARACTERS):
        kind = f"files of over {MAX_CHARACTERS:,} characters read as one document a line"
        reading.notes.add(kind, source.name)
        return read_lines(source, reading)
    return read_whole(source, reading)
