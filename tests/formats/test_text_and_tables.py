import pytest

from tfjoint import InputError
from tfjoint.documents import MAX_CHARACTERS


@pytest.mark.parametrize(
    "text",
    [
        "Ann left\r\nRome.\r\n\r\nBob too.\r\n",
        "[Reuters] Ann left.",
        "[1] Ann left.",
        "{citation needed} Ann left.",
        "(AP) Ann left (again).",
        "Take the I-95\nSend e-mail\n",
        "1 Ann left.\n2 Bob too.\n",
    ],
)
def test_a_text_file_is_one_document_unchanged(parse, text):
    assert parse(text).texts == [text]


def test_lines_are_numbered(parse):
    documents = parse("Ann left.\r\n\r\nBob\u2028too.", "lines").documents
    assert [(d.id, d.text) for d in documents] == [(1, "Ann left."), (3, "Bob\u2028too.")]


def test_a_file_too_long_for_one_document_is_read_by_line(parse):
    long = "a" * (MAX_CHARACTERS + 1)
    result = parse(f"Ann left.\n{long}\nBob too.\n")
    assert (result.texts, result.counted("a line")) == (["Ann left.", long, "Bob too."], 1)
    assert len(parse(f"Ann left.\n{long}", "text").documents) == 1


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("above", ["", "\ufeff", "Report\n\n"])
def test_a_column_of_a_table(parse, delimiter, above):
    rows = ["ID~ Body~year", 'a~"Ann, ""too"";\r\nleft"~2020', "~~", "b~~2021"]
    result = parse(above + "\r\n".join(rows).replace("~", delimiter), column="body")
    assert [(d.id, d.text, d.meta) for d in result.documents] == [
        ("a", 'Ann, "too";\r\nleft', {"year": "2020"}),
        ("b", "", {"year": "2021"}),
    ]


def test_a_csv_file_gives_its_text_column_however_long(save, load):
    long = "Ann, too, left. " * 20_000
    assert load(save(f"text\n{long}\n", "a.CSV")).texts == [long]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,body\n1,a\n", "no column 'text'.*'id,body'.*--column"),
        ("text,text\na,b\n", "2 columns are named"),
        ('id,text\n1,"a\nb"\n2,Ann, too\n', "line 4: this row has 3 cells"),
        ('id,text\n1,a\n2,"open\n3,b\n', "line 3: the quotes"),
    ],
)
def test_broken_tables(save, load, content, message):
    with pytest.raises(InputError, match=message):
        load(save(content, "a.csv"))


def test_a_column_may_be_a_json_field(parse):
    assert parse([{"body": "Ann left."}], column="body").texts == ["Ann left."]
