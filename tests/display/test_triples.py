import csv

import pandas as pd
import pytest

import tfjoint
from tfjoint import Document, Entity, InputError, Relation


@pytest.fixture
def documents(marked):
    entities = [("Zoë", "P"), ("北京", "L"), ("May", "D")]
    document = marked("Zoë saw 北京 in May", entities, [(1, 0, "hosts")])
    document.id = 2**60 + 1
    return [Document("Hi", [Entity(0, 2, "X")]), document]


def test_the_frame_has_a_row_for_each_relation(documents):
    (row,) = tfjoint.to_frame(documents).to_dict("records")
    assert row == {
        **{"document": 1, "id": 2**60 + 1, "relation": "hosts", "score": 0.75},
        **{"head": "北京", "head_type": "L", "head_score": 0.9, "head_start": 8, "head_end": 10},
        **{"tail": "Zoë", "tail_type": "P", "tail_score": 0.9, "tail_start": 0, "tail_end": 3},
    }
    assert tfjoint.to_frame([]).dtypes.equals(tfjoint.to_frame(documents).dtypes)


def test_entities_in_no_relation_get_a_row_or_are_counted(documents, tmp_path, caplog):
    frame = tfjoint.to_frame(documents, lone_entities=True)
    assert list(frame["head"]) == ["Hi", "北京", "May"] and frame["id"][1] == 2**60 + 1
    assert list(frame["tail_start"].isna()) == [True, False, True]
    tfjoint.to_csv(iter(documents), tmp_path / "a.csv")
    assert "2 entities without a row: in no relation (first: document 0)" in caplog.text
    read = pd.read_csv(tmp_path / "a.csv")
    assert read.to_dict("records") == tfjoint.to_frame(documents).to_dict("records")


@pytest.mark.parametrize(
    ("text", "prefix"),
    [(text, "'") for text in ("=1+1", "+1", "-A1", "@SUM(A1)", "\tx", "\rx", " =1", "＝1")]
    + [(text, "") for text in ('a,"b"\nc', "a;=1", "1-2")],
)
def test_a_formula_stays_text(tmp_path, text, prefix):
    document = Document(text, [Entity(0, len(text), text)], [Relation(0, 0, text)], id=text)
    tfjoint.to_csv([document], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    names = "id", "head", "head_type", "relation", "tail", "tail_type"
    assert {row[name] for name in names} == {prefix + text}
    assert tfjoint.to_frame([document])["head"][0] == text


@pytest.mark.parametrize("bad", ["text", Document("a", [], [Relation(0, -1, "r")])])
def test_a_mistake_leaves_the_old_file(documents, tmp_path, bad):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(InputError, match=r"list of documents|points to entity 0"):
        tfjoint.to_csv(iter([*documents, bad]), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "old"
