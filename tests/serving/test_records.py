import pytest

from tfjoint import Document, Entity
from tfjoint.notes import Notes
from tfjoint.serving.records import RecordParser

MARKED = {"text": "Zoë left", "entities": [{"start": 0, "end": 3}]}


def parse(element, **options):
    return RecordParser(**options)(element, Notes())


@pytest.mark.parametrize(
    "element",
    [
        '{"id": 7, "text": "Zoë left", "page": 3}',
        '\ufeff{"id": 7, "text": "Zoë left", "page": 3}\r\n'.encode(),
        {"id": 7, "text": "Zoë left", "page": 3, "entities": "ignored"},
        Document("Zoë left", id=7, meta={"page": 3}, error="from an earlier run"),
    ],
)
def test_each_kind_of_element_gives_the_same_document(element):
    assert parse(element) == [Document("Zoë left", id=7, meta={"page": 3})]


def test_options():
    assert parse({"body": "Hi"}, column="body") == [Document("Hi")]
    assert parse(b'{"text": "Hi"}', plain_text=True) == [Document('{"text": "Hi"}')]
    assert parse(MARKED, given_entities=True) == [Document("Zoë left", [Entity(0, 3)])]


@pytest.mark.parametrize("line", ["", " \r", b""])
def test_a_blank_line_is_no_record(line):
    assert parse(line) == []


@pytest.mark.parametrize(
    ("element", "reason"),
    [
        ('{"text": "cut sho', "broken JSON"),
        ("Plain words", "broken JSON"),
        ("42", "expected an object"),
        pytest.param('{"text": ' + "[" * 100_000, "nested deeper", id="deep"),
        ('{"body": "Hi"}', "found no text"),
        ('{"text": null}', "must be a string"),
        ({"text": 5}, "must be a string"),
        ({**MARKED, "text": "Z"}, "offsets must rise"),
        ({**MARKED, "entities": "Zoë"}, "must be a list"),
        ({"text": "Zoë left", "entities": [{"start": 0, "end": 3, "text": "Ann"}]}, "do not fit"),
    ],
)
def test_a_malformed_record_is_kept_with_its_reason(element, reason):
    (refused,) = parse(element, given_entities=True)
    assert reason in refused.error
    assert refused.meta == {"record": element}


@pytest.mark.parametrize(
    ("element", "kept"),
    [
        (b'{"text": "Zo\xeb"}', '{"text": "Zo\\xeb"}'),
        (None, "None"),
        (("key", "text"), "('key', 'text')"),
        (Document(None), repr(Document(None))),
        (Document("Hi", [Entity("0", "2", text="Hi")]), "start='0'"),
    ],
)
def test_what_json_cannot_hold_is_kept_as_a_string(element, kept):
    (refused,) = parse(element, given_entities=True)
    assert refused.error
    assert kept in refused.meta["record"]
