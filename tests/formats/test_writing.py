import io
import json
import random
import sys

import pytest

from tfjoint import Document, Entity, InputError, Relation
from tfjoint.formats import WRITERS, read, write
from tfjoint.notes import Notes

WORDS = ["Ann", "Zoë", "e\u0301", "😀", "北京", "Москва", "a-b", '"', "\\n", "T1", "5;6", "\ufeff"]
GAPS = [" ", " ", "", "  ", "\n", "\r\n", "\t", "\xa0", "\u2028", "\n\n"]
LABELS = ["P", "p", "Has Value", "Has_Value", "org:founded", "地点", "T1 0 3"]
IDS = [None, 0, 1, "1", "a", "A", "../up", "/root", ".hidden", "README", "x" * 300, "", "a.b"]


def random_document(rng, scored):
    tokens = rng.choices(WORDS, k=rng.randrange(8))
    tokenized = rng.random() < 0.3
    text, edges = "", []
    for position, token in enumerate(tokens):
        text += (" " if position else "") if tokenized else rng.choice(GAPS)
        edges.append((len(text), len(text + token)))
        text += token
    spans = {
        (first[0], last[1], rng.choice(LABELS))
        for first, last in (sorted(rng.choices(edges, k=2)) for _ in range(len(edges) // 2))
    }
    score = round(rng.random(), 3) if scored else None
    entities = [Entity(*span, score=score) for span in sorted(spans)]
    rng.shuffle(entities)
    pairs = [(head, tail) for head in range(len(spans)) for tail in range(len(spans))]
    relations = [
        Relation(head, tail, label, score)
        for head, tail in rng.sample(pairs, min(3, len(pairs)))
        for label in rng.sample(LABELS, rng.randint(1, 2))
    ]
    meta = rng.choice([None, {"text": "other", "tags": ["é"]}, {"meta": {"id": 1}}])
    return Document(text, entities, relations, rng.choice(IDS), tokens if tokenized else None, meta)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("to", WRITERS)
def test_reading_back_gives_the_same_documents(tmp_path, to, seed):
    rng = random.Random(seed)
    documents = [random_document(rng, to != "brat" and rng.random() < 0.5) for _ in range(80)]
    write(iter(documents), tmp_path / "deep" / "out", to)
    assert read(tmp_path / "deep" / "out") == documents
    assert {path.name for path in (*tmp_path.iterdir(), *tmp_path.glob("*/*"))} == {"deep", "out"}


def sample(score=None):
    entities = [Entity(0, 3, "P", score=score), Entity(9, 17, "Big City", score=score)]
    return Document("Zoë left New\nYork.", entities, [Relation(0, 1, "left", score)], id="a")


@pytest.mark.parametrize("to", WRITERS)
def test_a_failure_leaves_nothing_behind(tmp_path, to):
    def documents():
        yield sample()
        raise InputError("stop")

    with pytest.raises(InputError, match="stop"):
        write(documents(), tmp_path / "out", to)
    assert list(tmp_path.iterdir()) == []


def test_standard_output_is_utf8_in_any_locale(monkeypatch):
    pipe = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe, encoding="ascii"))
    write([sample()], None)
    assert "Zoë" in pipe.getvalue().decode()
    with pytest.raises(InputError, match="needs a folder"):
        write([sample()], None, "brat")


def test_brat_files_are_plain_standoff_and_lost_scores_are_counted(tmp_path):
    notes = Notes()
    write([sample(score=0.5)], tmp_path, "brat", notes=notes)
    assert (tmp_path / "a.ann").read_text("utf-8") == (
        "T1\tP 0 3\tZoë\nT2\tBig_City 9 12;13 17\tNew York\nR1\tleft Arg1:T1 Arg2:T2\n"
    )
    assert "[entities]\nBig_City\nP\n" in (tmp_path / "annotation.conf").read_text("utf-8")
    assert notes.counts["scores left out: brat has no place for them"] == 3


def test_corrections_in_a_brat_folder_are_read_and_never_overwritten(tmp_path):
    write([sample()], tmp_path, "brat")
    (tmp_path / "a.ann").write_text("T1\tBig_City 13 17\tYork\n")
    with pytest.raises(InputError, match="not an empty folder"):
        write([sample()], tmp_path, "brat")
    assert read(tmp_path)[0].entities == [Entity(13, 17, "Big City", "York")]


def test_label_studio_gets_model_output_as_predictions(tmp_path):
    write([sample(), sample(score=0.5)], tmp_path / "out", "label-studio")
    gold, predicted = json.loads((tmp_path / "out").read_bytes())
    assert (set(gold), set(predicted)) == ({"data", "annotations"}, {"data", "predictions"})
    span, _, relation = gold["annotations"][0]["result"]
    assert (span["from_name"], span["to_name"], span["type"]) == ("label", "text", "labels")
    assert span["value"] == {"start": 0, "end": 3, "text": "Zoë", "labels": ["P"]}
    assert (relation["from_id"], relation["labels"]) == (span["id"], ["left"])


def test_spert_tokens_are_cut_where_an_entity_ends(tmp_path):
    notes = Notes()
    document = Document("in Paris-based", [Entity(3, 8, "L")], tokens=["in", "Paris-based"])
    write([document], tmp_path / "out", "spert", notes=notes)
    (record,) = json.loads((tmp_path / "out").read_bytes())
    assert record["tokens"] == ["in", "Paris", "-based"]
    assert record["entities"] == [{"type": "L", "start": 1, "end": 2}]
    assert sum(notes.counts.values()) == 1
