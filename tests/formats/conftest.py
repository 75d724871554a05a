import json

import pytest

from tfjoint.formats import stream
from tfjoint.notes import Notes


class Result:
    """What reading gave, in a form that is short to compare."""

    def __init__(self, documents, notes):
        self.documents = documents
        self.notes = notes
        self.texts = [document.text for document in documents]
        self.entities = [(e.text, e.type) for document in documents for e in document.entities]
        self.relations = [
            (document.entities[r.head].text, r.type, document.entities[r.tail].text)
            for document in documents
            for r in document.relations
        ]
        for document in documents:
            assert all(document.text[e.start : e.end] == e.text for e in document.entities)

    def counted(self, words):
        return sum(count for kind, count in self.notes.counts.items() if words in kind)


@pytest.fixture
def save(tmp_path):
    """Save bytes, a string, or a list of records as JSON Lines."""

    def save(content, name="data"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def load():
    def load(path, format=None, **options):
        notes = Notes()
        return Result(list(stream(path, format, notes=notes, **options)), notes)

    return load


@pytest.fixture
def parse(save, load):
    """Read content from a file whose name says nothing of its format."""
    return lambda content, format=None, **options: load(save(content), format, **options)
