"""The paper's units, queries and lenient score, against its table 3 and hand-worked cases."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tfjoint import Document, Entity, InputError, Relation
from tfjoint.adel2017 import as_units, disagreement, lenient_score, read_split, tables_of
from tfjoint.adel2017.published import TABLE_1
from tfjoint.adel2017.votes import vote
from tfjoint.display.table import plot_table

TYPES = "Peop", "Org", "Loc", "Other", "O"
RELATIONS = "Located_In", "Work_For", "OrgBased_In", "Live_In", "Kill"
TABLE_3 = {
    "train": (1146, 596, 1204, 427, 20338, 243, 243, 239, 342, 203),
    "dev": (224, 189, 335, 110, 5261, 66, 82, 106, 79, 18),
    "test": (321, 198, 427, 125, 6313, 94, 76, 105, 100, 47),
}


def document(text, entities=(), relations=()):
    """Entities are (first token, last token, type)."""
    tokens = text.split()
    ends = np.cumsum([len(token) + 1 for token in tokens]).tolist()
    marked = [Entity(ends[a] - len(tokens[a]) - 1, ends[b] - 1, kind) for a, b, kind in entities]
    return Document(text, marked, [Relation(*relation) for relation in relations], tokens=tokens)


GOLD = document(
    "New York hired Ann Lee from Acme",
    [(0, 1, "Loc"), (3, 4, "Peop"), (6, 6, "Org")],
    [(1, 0, "Live_In")],
)


def blank(setup, gold=GOLD):
    return tables_of([gold], [Document(gold.text)], setup)[0]


def answered(table, types, cells):
    """`types` names each span's type, and `cells` the relation of some pairs of spans."""
    entities, relations = table.labels
    rows = [
        (
            entities.index(types[a]),
            relations.index(cells.get((a, b), "N")),
            entities.index(types[b]),
        )
        for a, b in table.pairs
    ]
    return replace(table, predicted=np.array(rows))


def counts(scores):
    both = scores.entities | scores.relations
    return {label: (each.gold, each.predicted, each.correct) for label, each in both.items()}


def relation_queries(tables):
    return Counter(
        table.labels.relations[label]
        for table in tables
        for label in table.gold[table.pairs[:, 0] != table.pairs[:, 1], 1]
    )


@pytest.fixture(scope="module")
def split(data):
    return read_split(data / "conll04")


@pytest.mark.parametrize("part", TABLE_3)
def test_table_3(split, part):
    tables = tables_of(split[part], split[part], 2)
    found = relation_queries(tables) + Counter(
        t.labels.entities[n] for t in tables for n in vote(t.pairs, t.gold, len(t.spans), TYPES)
    )
    assert tuple(found[label] for label in TYPES + RELATIONS) == TABLE_3[part]
    if part == "test":
        assert found["N"] == 120_716
        directed = relation_queries(tables_of(split[part], split[part], 1))
        assert [directed[label] for label in (*RELATIONS, "N")] == [*TABLE_3[part][5:], 3344]
        folded = counts(lenient_score(tables_of(split[part], split[part], 3)))
        assert folded == {label: (found[label],) * 3 for label in TYPES[:4] + RELATIONS}


def test_subsampling_leaves_about_the_negatives_of_table_3(split):
    training, chance = split["train"] + split["dev"], np.random.default_rng(0)
    tables = [table.subsampled(0.1, chance) for table in tables_of(training, training, 2)]
    assert relation_queries(tables)["N"] == pytest.approx(123_453 + 30_757, rel=0.01)


def test_the_rebuilt_split_is_the_listed_one(split, data):
    if not (data / "conll04" / "adel2017_split").is_dir():
        pytest.skip("needs the lists of sentence numbers in conll04/adel2017_split")
    for part, documents in split.items():
        listed = (data / "conll04" / "adel2017_split" / f"{part}_ids.txt").read_text().split()
        assert [document.id for document in documents] == list(map(int, listed))


def test_a_folder_without_the_corpus_says_how_to_get_it(tmp_path):
    with pytest.raises(InputError, match="tfjoint download conll04"):
        read_split(tmp_path)


def test_the_published_averages_follow_from_the_published_rows():
    for column in TABLE_1.values():
        averages = np.mean(column[:4]), np.mean(column[5:10]), (column[4] + column[10]) / 2
        assert averages == pytest.approx((column[4], column[10], column[11]), abs=0.011)


@pytest.mark.parametrize(
    ("setup", "queries", "related"),
    [(1, 6, [[1, 0]]), (2, 10, [[0, 2]]), (3, 21, [[0, 3], [0, 4], [1, 3], [1, 4]])],
)
def test_the_queries_of_each_setup(setup, queries, related):
    table = blank(setup)
    assert len(table.pairs) == queries
    assert table.pairs[table.gold[:, 1] > 0].tolist() == related


def test_touching_entities_merge_and_the_last_keeps_its_relations(caplog):
    marked = [(0, 0, "Loc"), (1, 1, "Loc"), (2, 2, "Peop"), (4, 4, "Peop")]
    gold = document("Rome Italy Ann and Bo", marked, [(2, 0, "Live_In"), (3, 1, "Live_In")])
    table = blank(1, gold)
    assert table.spans.tolist() == [[0, 1], [2, 2], [4, 4]]
    assert table.pairs[table.gold[:, 1] > 0].tolist() == [[2, 0]]
    assert "merged" in caplog.text and "1 relation left out" in caplog.text
    assert as_units([gold])[0].entities[0] == Entity(0, 10, None, "Rome Italy")


def test_setup_3_needs_one_right_token_and_one_right_cell():
    types = ["Org", "Loc", "O", "O", "Org", "O", "O"]
    # Every cell from "Ann Lee" to "Acme" is wrong, but only one of those from "New York".
    cells = dict.fromkeys([(1, 4), (3, 6), (4, 6), (0, 6)], "Live_In")
    scores = lenient_score([answered(blank(3), types, cells)])
    assert counts(scores) == {
        "Loc": (1, 1, 1),
        "Org": (1, 0, 0),
        "Peop": (1, 0, 0),
        "Live_In": (1, 2, 1),
    }
    assert (scores.ec, scores.re, scores.avg) == pytest.approx((1 / 3, 2 / 3, 1 / 2))
    assert "lenient" in repr(scores) and scores.to_dict()["avg"] == scores.avg


@pytest.mark.parametrize(("setup", "expected"), [(1, (1, 1, 0)), (2, (1, 1, 1)), (3, (1, 1, 1))])
def test_only_setup_1_scores_direction_and_none_the_types_of_a_relation(setup, expected):
    guess = document(GOLD.text, [(0, 1, "Org"), (3, 4, "Org")], [(0, 1, "Live_In")])
    assert counts(lenient_score(tables_of([GOLD], [guess], setup)))["Live_In"] == expected


def test_a_prediction_counts_for_the_token_that_it_overlaps():
    gold = document("in Kosovo.", [(1, 1, "Loc")])
    guess = Document(gold.text, [Entity(3, 9, "Loc")])
    assert counts(lenient_score(tables_of([gold], [guess], 3))) == {"Loc": (1, 1, 1)}


def test_the_majority_wins_and_ties_go_in_the_papers_order():
    names = "O", "Date", "Other", "Org", "Peop", "Loc"
    pairs = np.array([[0, 1], [2, 0]])
    for weaker in range(5):
        answers = np.array([[weaker, 0, 0], [0, 0, weaker + 1]])
        assert vote(pairs, answers, 3, names)[0] == weaker + 1
    outvoted = np.array([[0, 0, 0], [0, 0, 0], [5, 0, 0]])
    assert vote(np.array([[0, 1], [0, 2], [0, 3]]), outvoted, 4, names)[0] == 0


def test_disagreement_is_the_share_of_votes_against_the_majority():
    table = answered(blank(2), ["Loc", "O", "Peop", "O", "Org"], {})
    assert "unanimous" in repr(disagreement([table])) and not disagreement([table]).dissent
    table.predicted[0, 0] = 0
    assert (disagreement([table]).spans, disagreement([table]).dissent) == (5, (0.25,))


def test_mistakes_are_refused():
    with pytest.raises(InputError, match="same setup"):
        lenient_score([blank(1), blank(2)])
    with pytest.raises(InputError, match="Expected tables"):
        lenient_score([GOLD])
    with pytest.raises(InputError, match="no setup 4"):
        blank(4)
    with pytest.raises(InputError, match="texts differ"):
        tables_of([GOLD], [Document("Other")], 1)
    with pytest.raises(InputError, match="limit is 1,000"):
        blank(3, Document("a " * 1001))


def test_the_picture_colours_each_cell_by_its_label_and_crosses_mistakes():
    gold = document(r"$\x$ met Ann", [(0, 0, "$a_$"), (2, 2, "Peop")], [(0, 1, "Meet")])
    figure = plot_table(answered(blank(3, gold), ["$a_$", "O", "O"], {(0, 2): "Meet"}))
    axes, legend = figure.axes[0], figure.legends[0]
    assert [text.get_text() for text in legend.get_texts()] == ["$a_$", "Meet", "differs from gold"]
    image = axes.images[0].get_array()
    for patch, cell in zip(legend.get_patches(), [(0, 0), (0, 2)], strict=True):
        assert tuple(image[cell]) == patch.get_facecolor()
    assert axes.lines[0].get_xydata().tolist() == [[2, 2]]
    assert figure._repr_png_()  # mathtext would fail on these labels
    with pytest.raises(InputError, match="one table"):
        plot_table([blank(3)])


def test_the_rules_load_no_tensorflow():
    code = "import sys, tfjoint.adel2017; sys.exit('tensorflow' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
