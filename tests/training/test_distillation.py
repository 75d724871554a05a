import pytest

import tfjoint
from tfjoint import Document, Entity, InputError, Relation
from tfjoint.cli import main
from tfjoint.training import distillation


@pytest.fixture
def taught(monkeypatch):
    """Distils, and returns what the student would be trained on."""
    monkeypatch.setattr(distillation, "train", lambda documents, *_, **__: documents)
    return tfjoint.distill


def test_a_student_learns_from_plain_text_what_few_annotations_cannot_teach(
    model_file, small, tmp_path
):
    train = tfjoint.sample("train")
    labels, few = set(), []
    for document in train:
        if new := {item.type for item in document.entities + document.relations} - labels:
            labels |= new
            few.append(document)
    tfjoint.write(few, tmp_path / "few.jsonl")
    (tmp_path / "plain.txt").write_text("\r\n".join(d.text for d in train), encoding="utf-8-sig")
    (tmp_path / "small.toml").write_text("\n".join(f"{k} = {v!r}" for k, v in small.items()))
    files = {"--unlabelled": "plain.txt", "--config": "small.toml", "--out": "student.keras"}
    flags = [part for flag, name in files.items() for part in (flag, str(tmp_path / name))]
    assert (
        main(["distill", str(model_file), str(tmp_path / "few.jsonl"), *flags, "--epochs", "2"])
        == 0
    )
    test = tfjoint.sample("test")
    scores = tfjoint.score(test, tfjoint.load(tmp_path / "student.keras").extract(test))
    assert len(few) < 10
    assert scores.entities.micro.f1 > 0.7
    assert scores.relations.micro.f1 > 0.3


@pytest.mark.parametrize(("score", "marked"), [(0.1, 0), (0.3, 1), (0.5, 2), (0.7, 3), (0.95, 4)])
def test_a_relation_is_marked_as_often_as_the_teacher_believes_it(score, marked):
    document = Document("a b", [Entity(0, 1, "X"), Entity(2, 3, "X")], [Relation(0, 1, "r", score)])
    assert sum(len(copy.relations) for copy in distillation.soft_copies(document)) == marked


def test_dev_text_and_given_labels_never_reach_the_student(taught, model, caplog):
    train, dev = tfjoint.sample("train"), tfjoint.sample("dev")
    new = "Nadia Ferreira works for Brightwater Labs in Lisbon, they say."
    lines = "\n".join([dev[0].text.upper().replace(".", " ."), train[0].text, "", new])
    mixed = taught(model, train, [lines, Document(new, [Entity(0, 2, "Wrong")])], dev)
    guessed = [document for document in mixed if not any(document is d for d in train)]
    assert guessed == list(distillation.soft_copies(model.extract([new])[0]))
    assert "2 texts left out: also in the labelled or dev data" in caplog.text


def test_wrapped_lines_stay_one_paragraph(taught, model):
    paragraphs = ["Ann Reyes has\nworked for\nBrightwater Labs.", "She lives\nin Porto."]
    mixed = taught(model, tfjoint.sample("train"), ["\n\n".join(paragraphs)])
    assert [document.text for document in mixed[-8::4]] == paragraphs


def test_mistakes_are_refused_before_any_training(taught, model):
    train, jazz = tfjoint.sample("train"), Document("Ann likes jazz.", [Entity(10, 14, "Genre")])
    for documents, texts, options, message in [
        ([*train, jazz], ["New."], {}, "does not know the labels Genre"),
        (train[:1], ["New."], {}, "lack the teacher's labels"),
        (train, [train[0].text, " "], {}, "no unlabelled text"),
        (train, "New.", {}, "list of unlabelled texts"),
        (train, [3], {}, "text 0 is a int"),
        (train, ["New."], {"dropuot": 0.1}, "Did you mean 'dropout'"),
    ]:
        with pytest.raises(InputError, match=message):
            taught(model, documents, texts, **options)


def test_a_student_that_goes_on_from_a_model_takes_the_settings_of_its_preset(taught, model):
    train = tfjoint.sample("train")
    init = tfjoint.build_model(train, "adel2017", vectors="none", context_filters=4)
    assert taught(model, train, ["New."], init=init, l2=0.0)
    with pytest.raises(InputError, match="initial model has context_filters = 4"):
        taught(model, train, ["New."], init=init, context_filters=8)
