from importlib import resources

import pytest

from tfjoint import InputError, sample
from tfjoint.alignment import align_all
from tfjoint.corpora import SPLITS
from tfjoint.notes import Notes

ENDS = {
    "works_for": ("Person", "Organization"),
    "lives_in": ("Person", "Place"),
    "based_in": ("Organization", "Place"),
    "located_in": ("Place", "Place"),
}


def arrows(split):
    return [
        (relation.type, document.entities[relation.head], document.entities[relation.tail])
        for document in sample(split)
        for relation in document.relations
    ]


@pytest.mark.parametrize("split", SPLITS)
def test_every_split_has_every_label_between_the_right_types(split):
    assert {(label, (head.type, tail.type)) for label, head, tail in arrows(split)} == {
        *ENDS.items()
    }


def test_training_shows_each_relation_in_both_orders():
    orders = {(label, head.start < tail.start) for label, head, tail in arrows("train")}
    assert len(orders) == 2 * len(ENDS)


@pytest.mark.parametrize("split", SPLITS)
def test_reading_and_aligning_alter_nothing(split, caplog):
    notes = Notes()
    align_all(sample(split), notes)
    assert notes.lines() == caplog.messages == []


def test_no_sentence_appears_twice():
    texts = [document.text for split in SPLITS for document in sample(split)]
    assert len(set(texts)) == len(texts)


@pytest.mark.parametrize("split", SPLITS)
def test_the_readme_gives_the_true_counts(split):
    documents = sample(split)
    unrelated = sum(bool(d.entities) and not d.relations for d in documents)
    empty = sum(not d.entities for d in documents)
    readme = (resources.files("tfjoint") / "data" / "README.md").read_text(encoding="utf-8")
    assert f"| `sample_{split}.jsonl` | {len(documents)} | {unrelated} | {empty} |" in readme


def test_the_default_is_a_fresh_copy_of_train():
    sample()[0].text = "changed"
    assert sample() == sample("train")
    assert sample()[0].text != "changed"


def test_an_unknown_split_names_the_choices():
    with pytest.raises(InputError, match=r"no split 'valid'.*train, dev, test"):
        sample("valid")
