import random
import re

import pytest

import tfjoint
from tfjoint import Document, Entity, Relation
from tfjoint.display.mistakes import entity_mistakes, relation_mistakes

ANN, BOB, ROME = ("P", 0, 3), ("P", 4, 7), ("L", 8, 12)


def tables(report):
    def cells(row):
        return [cell.strip() for cell in re.findall(r"<t[dh]\b[^>]*>([^<]*)", row)]

    return [
        [cells(row) for row in table.split("<tr>")[1:]]
        for table in re.findall(r"<table>.*?</table>", report.html)
    ]


@pytest.mark.parametrize(
    ("predicted", "kinds"),
    [
        ([ANN], []),
        ([("L", 0, 3)], ["wrong type"]),
        ([("P", 1, 5)], ["wrong boundaries"]),
        ([("L", 2, 5)], ["wrong boundaries and type"]),
        ([("P", 3, 5)], ["missed", "spurious"]),
        ([("P", 0, 1), ("P", 2, 3)], ["wrong boundaries", "spurious"]),
    ],
)
def test_kinds_of_entity_mistake(predicted, kinds):
    assert [mistake.kind for mistake in entity_mistakes({ANN}, set(predicted))] == kinds


@pytest.mark.parametrize(
    ("predicted", "found", "kinds"),
    [
        (("r", BOB, ANN), {ANN, BOB}, ["wrong direction"]),
        (("s", ANN, BOB), {ANN, BOB}, ["wrong label"]),
        (("r", ANN, ("L", 4, 7)), {ANN}, ["wrong entity type"]),
        (("r", ANN, ROME), {ANN, BOB, ROME}, ["missed", "spurious"]),
        (("r", ANN, ROME), {ANN}, ["missed with its entity", "spurious, on a wrong entity"]),
    ],
)
def test_kinds_of_relation_mistake(predicted, found, kinds):
    assert [m.kind for m in relation_mistakes({("r", ANN, BOB)}, {predicted}, found)] == kinds


def test_a_report_worked_by_hand(marked):
    text = "Ann Bob Rome"
    gold = marked(text, [("Ann", "P"), ("Bob", "P"), ("Rome", "L")], [(0, 2, "in"), (1, 2, "in")])
    bad = marked(text, [("Ann", "P"), ("Bob", "L"), ("Rome", "L")], [(0, 2, "at")])
    fair = Document(text, gold.entities, gold.relations[:1])
    report = tfjoint.error_report([gold] * 3, [gold, fair, bad], worst=5)
    entities, _, types, labels, *_ = tables(report)
    assert entities[1] == ["L", "75.0", "100.0", "85.7", "3", "4", "3"]
    assert types[1:] == [["L", "3", "·", "·"], ["P", "1", "5", "·"], ["(none)", "·", "·", "·"]]
    assert labels[2] == ["in", "1", "3", "2"]
    headings = re.findall(r"<h4[^>]*>([^<]*)", report.html)
    assert headings == ["document 2: 3 mistakes", "document 1: 1 mistake"]
    assert re.findall(r">✗ (\w+)", report.html) == ["P", "in", "in", "L", "at", "in"]
    assert "2 of 3. Shown: 1." in tfjoint.error_report([gold] * 3, [gold, fair, bad], worst=1).html


@pytest.mark.parametrize("seed", range(10))
def test_the_matrices_add_up_to_the_scores(seed):
    rng = random.Random(seed)

    def document():
        spans = [sorted(rng.sample(range(5), 2)) for _ in range(4)]
        links = [Relation(*rng.sample(range(4), 2), rng.choice("rs")) for _ in range(5)]
        return Document("abcd", [Entity(*span, rng.choice("AB")) for span in spans], links)

    gold, predicted = ([document() for _ in range(20)] for _ in range(2))
    scores, found = tfjoint.score(gold, predicted), tables(tfjoint.error_report(gold, predicted))
    for task, matrix in ((scores.entities, found[2]), (scores.relations, found[3])):
        counts = [[int(cell.replace("·", "0")) for cell in row[1:]] for row in matrix[1:]]
        for at, each in enumerate(task.classes.values()):
            sums = sum(counts[at]), sum(row[at] for row in counts), counts[at][at]
            assert sums == (each.gold, each.predicted, each.correct)


def test_many_labels_get_a_list_and_no_matrix():
    gold = [Document("a", [Entity(0, 1, f"T{at}")]) for at in range(150)]
    report = tfjoint.error_report(gold, gold[::-1])
    assert "too many labels" in report.html and "commonest 15 of 150" in report.html
