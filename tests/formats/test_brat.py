import pytest

from tfjoint import InputError


@pytest.fixture
def brat(save, load):
    def brat(text, *lines, **options):
        save(text, "doc.txt")
        return load(save("\n".join(lines), "doc.ann"), **options)

    return brat


ANN, ROME = "T1\tP 0 3\tAnn", "T2\tL 9 13\tRome"


def test_either_file_or_the_folder_gives_the_document(brat, load, tmp_path):
    result = brat("Ann left Rome.", "R1\tleft Arg2:T2 Arg1:T1\t", ANN, ROME)
    assert (result.relations, result.documents[0].id) == ([("Ann", "left", "Rome")], "doc")
    assert load(tmp_path).documents == load(tmp_path / "doc.txt").documents == result.documents


def test_suffixes_in_capitals(save, load, tmp_path):
    save("Ann", "DOC.TXT")
    save(ANN, "DOC.ANN")
    assert load(tmp_path).entities == [("Ann", "P")]


def test_fragments_become_the_span_that_covers_them(brat):
    result = brat("North and South America", "T1\tL 0 5;16 23\tNorth America")
    assert (result.entities, result.counted("fragments")) == ([("North and South America", "L")], 1)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("a\r\nb\r\nRome", 6),
        ("a\r\nb\r\nRome", 4),
        ("a\nb\nRome", 6),
        ("😀 Rome", 2),
        ("😀 Rome", 3),
        ("\ufeffa Rome", 2),
        ("\ufeffa Rome", 3),
    ],
)
def test_the_marked_mention_is_found_however_the_file_was_counted(brat, text, start):
    result = brat(text, f"T1\tL {start} {start + 4}\tRome")
    assert (result.texts, result.entities) == ([text.lstrip("\ufeff")], [("Rome", "L")])


def test_what_is_neither_span_nor_relation_is_counted(brat):
    others = ["E1\tGo:T1 To:T2", "A1\tNegated E1", "N1\tRef T2 Wiki:1\tRome", "#1\tNotes T1\tsure"]
    result = brat("Ann left Rome.", ANN, ROME, *others, "R1\tx Arg1:E1 Arg2:T2", "*\tSame T1 T2")
    assert result.relations == [("Ann", "Same", "Rome")]
    assert [result.counted(kind) for kind in ("brat", "one end", "equivalence")] == [4, 1, 1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("T2\tL 9 99\tRome", "9 to 99"),
        ("T2\tL 8 11\tRome", "'Rome' is marked at 8 to 11"),
        ("T2\tL nine\tRome", "not a brat annotation"),
        ("R1\tleft Arg1:T1 Arg2:T7", "'T7'"),
        (ANN, "two entities have the id 'T1'"),
    ],
)
def test_errors_name_the_line(brat, line, message):
    with pytest.raises(InputError, match=f"doc.ann, line 2: .*{message}"):
        brat("Ann left Rome.", ANN, line)
    assert brat("Ann left Rome.", ANN, line, labels=False).texts == ["Ann left Rome."]


def test_annotations_without_their_text(save, load):
    with pytest.raises(InputError, match="one of them is missing"):
        load(save(ANN, "alone.ann"))
