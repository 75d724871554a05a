import json
import random
import subprocess
import sys

import pytest

from tfjoint import Document, Entity, InputError, Relation, score
from tfjoint.scoring import relations_by_threshold

TEXT = "Ann and Bob joined Acme in Rome."
ANN, BOB, ACME, ROME = (0, 3, "Person"), (8, 11, "Person"), (19, 23, "Org"), (27, 31, "Place")


def document(entities, relations=(), text=TEXT):
    return Document(text, [Entity(*e) for e in entities], [Relation(*r) for r in relations])


def figures(each):
    return pytest.approx((each.precision, each.recall, each.f1))


def counts(each):
    return each.gold, each.predicted, each.correct


@pytest.fixture
def worked():
    gold = document([ANN, BOB, ACME, ROME], [(0, 2, "works"), (1, 2, "works"), (2, 3, "based")])
    # Bob is missed and Rome has the wrong type, which also spoils its relation.
    predicted = document([ACME, ANN, (27, 31, "Org")], [(1, 0, "works"), (0, 2, "based")])
    return score([gold], [predicted])


def test_entity_figures_worked_by_hand(worked):
    entities = worked.entities
    assert {label: counts(each) for label, each in entities.classes.items()} == {
        "Org": (1, 2, 1),
        "Person": (2, 1, 1),
        "Place": (1, 0, 0),
    }
    assert figures(entities.classes["Org"]) == (1 / 2, 1, 2 / 3)
    assert figures(entities.micro) == (2 / 3, 2 / 4, 4 / 7)
    assert figures(entities.macro) == (1 / 2, 1 / 2, 4 / 9)


def test_relation_figures_worked_by_hand(worked):
    assert figures(worked.relations.micro) == (1 / 2, 1 / 3, 2 / 5)
    assert figures(worked.relations.macro) == (1 / 2, 1 / 4, 1 / 3)


def test_table(worked):
    assert str(worked).splitlines() == [
        "Scores are strict: offsets, types and direction must match.",
        "",
        "Entities         Precision     Recall         F1       Gold  Predicted    Correct",
        "  Org                 50.0      100.0       66.7          1          2          1",
        "  Person             100.0       50.0       66.7          2          1          1",
        "  Place                0.0        0.0        0.0          1          0          0",
        "  micro average       66.7       50.0       57.1          4          3          2",
        "  macro average       50.0       50.0       44.4",
        "",
        "Relations        Precision     Recall         F1       Gold  Predicted    Correct",
        "  based                0.0        0.0        0.0          1          1          0",
        "  works              100.0       50.0       66.7          2          1          1",
        "  micro average       50.0       33.3       40.0          3          2          1",
        "  macro average       50.0       25.0       33.3",
    ]
    assert repr(worked) == str(worked)


def test_json_form(worked):
    relations = json.loads(json.dumps(worked.to_dict()))["relations"]
    assert relations["macro"] == pytest.approx({"precision": 0.5, "recall": 0.25, "f1": 1 / 3})
    assert relations["micro"]["f1"] == 0.4
    assert relations["classes"]["works"]["gold"] == 2


@pytest.mark.parametrize(
    ("entities", "relation", "correct"),
    [
        ([ANN, ACME], (0, 1, "works"), 1),
        ([ACME, ANN], (1, 0, "works"), 1),
        ([ANN, ACME], (1, 0, "works"), 0),
        ([ANN, ACME], (0, 1, "owns"), 0),
        ([ANN, (19, 23, "Place")], (0, 1, "works"), 0),
        ([(0, 4, "Person"), ACME], (0, 1, "works"), 0),
    ],
    ids=["same", "reordered", "direction", "label", "entity type", "entity offsets"],
)
def test_a_relation_must_match_in_everything(entities, relation, correct):
    gold = document([ANN, ACME], [(0, 1, "works")])
    assert score([gold], [document(entities, [relation])]).relations.micro.correct == correct


def test_duplicates_count_once():
    doubled = document([ANN, ACME, ANN], [(0, 1, "works"), (2, 1, "works")])
    scores = score([doubled], [doubled])
    assert counts(scores.entities.micro) == (2, 2, 2)
    assert counts(scores.relations.micro) == (1, 1, 1)


def test_items_do_not_match_across_documents():
    scores = score([document([ANN]), document([])], [document([]), document([ANN])])
    assert counts(scores.entities.micro) == (1, 1, 0)


def test_an_invented_label_lowers_the_macro_average():
    assert score([document([ANN])], [document([ANN, ROME])]).entities.macro.f1 == 0.5


@pytest.mark.parametrize("documents", [[], [document([])]])
def test_nothing_scores_zero(documents):
    scores = score(documents, iter(documents))
    assert figures(scores.entities.micro) == (0, 0, 0)
    assert figures(scores.relations.macro) == (0, 0, 0)
    assert "macro average" in str(scores)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ([], "1 gold documents but 0 predicted"),
        ([document([], text="Ann or Bob")], "document 0: .* from character 4: 'and Bob.*'or Bob'"),
        ([document([], text=TEXT + "\n")], "from character 32"),
        ([TEXT], "a list of documents"),
        (document([]), "a list of documents"),
        (
            [document([ANN], [(0, -1, "works")])],
            "prediction 0: relation 'works' points to entity -1",
        ),
        ([document([(0, 3)])], "'Ann' has no type"),
    ],
)
def test_mistakes_are_named(predicted, message):
    with pytest.raises(InputError, match=message):
        score([document([ANN])], predicted)


def random_document(rng):
    entities = [(rng.randrange(2), rng.randrange(2, 4), rng.choice("AB")) for _ in range(4)]
    relations = [(rng.randrange(4), rng.randrange(4), rng.choice("rs")) for _ in range(8)]
    return document(entities, relations[: rng.randrange(9)])


def spelled_out(each, task):
    if task == "entities":
        return each.entities
    return [Relation(each.entities[r.head], each.entities[r.tail], r.type) for r in each.relations]


@pytest.mark.parametrize("task", ["entities", "relations"])
@pytest.mark.parametrize("seed", range(5))
def test_counts_equal_brute_force(task, seed):
    rng = random.Random(seed)
    gold, predicted = ([random_document(rng) for _ in range(40)] for _ in range(2))
    expected = {}
    for pair in zip(gold, predicted, strict=True):
        true, found = (spelled_out(each, task) for each in pair)
        for column, items in enumerate([true, found, [item for item in true if item in found]]):
            for index, item in enumerate(items):
                expected.setdefault(item.type, [0, 0, 0])[column] += item not in items[:index]

    scores = getattr(score(gold, predicted), task)
    assert {label: list(counts(each)) for label, each in scores.classes.items()} == expected
    true, found, correct = map(sum, zip(*expected.values(), strict=True))
    precision, recall = correct / found, correct / true
    assert figures(scores.micro) == (precision, recall, 2 / (1 / precision + 1 / recall))


def test_scoring_loads_no_array_library():
    code = "import sys, tfjoint.scoring; assert not {'numpy', 'tensorflow'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_relations_by_threshold_count_a_duplicate_once_at_its_highest_confidence():
    entities = [Entity(0, 3, "P"), Entity(8, 11, "P")]
    gold = Document(TEXT, entities, [Relation(0, 1, "r"), Relation(0, 1, "s")])
    found = [Relation(0, 1, "r", 0.6), Relation(0, 1, "r", 0.2), Relation(1, 0, "r", 0.4)]
    scores = relations_by_threshold([gold], [Document(TEXT, entities, found)], [0.1, 0.4, 0.5, 0.7])
    counts = [(each.gold, each.predicted, each.correct) for each in scores]
    assert counts == [(2, 2, 1), (2, 2, 1), (2, 1, 1), (2, 0, 0)]
