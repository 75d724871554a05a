import copy
import json
import subprocess
import sys
import time

import pytest

from tfjoint import Document, Entity, Relation, check, read, sample
from tfjoint.audit.labels import MAX_NAMED, RARE_BELOW
from tfjoint.schema import MAX_ENTITY_TYPES, MAX_WIDTH

ANN, ACME = ("Ann", "Person"), ("Acme", "Org")
WORKS = (0, 1, "works")


def marked(text, mentions=(), relations=(), source=""):
    entities = [Entity(text.index(m), text.index(m) + len(m), label) for m, label in mentions]
    return Document(text, entities, [Relation(*each) for each in relations], source=source)


def related(count=RARE_BELOW):
    return [marked(f"Ann joined Acme in {year}.", [ANN, ACME], [WORKS]) for year in range(count)]


def clean():
    return [*related(), marked("Ann left.", [ANN])]


def only(findings, phrase):
    (finding,) = [each for each in findings if phrase in each]
    return finding


def reach(summary):
    return [(counts.reachable, counts.total) for counts in (summary.entities, summary.relations)]


def test_the_sample_corpus_is_clean():
    report = check(sample("train"), sample("dev"))
    assert report.errors == report.warnings == report.notes == []
    assert report.splits["dev"].relations.reachable_share == 1


def test_text_and_json_forms():
    dev = [marked("Ann saw Acme in Rome.", [ANN, ACME, ("Rome", "Place")], source="dev.jsonl:1")]
    report = check(clean(), dev)
    assert str(report).splitlines() == [
        "                                        train        dev",
        "Documents                                  11          1",
        "Entities                                   21          3",
        "  Person                                   11          1",
        "  Org                                      10          1",
        "  Place                                     0          1",
        "Entities within the model's reach      100.0%      66.6%",
        "Relations                                  10          0",
        "  works                                    10          0",
        "Relations within the model's reach     100.0%          -",
        "",
        f"Note: {only(report.notes, 'no relation-free sentences')}",
        *(f"Warning: {warning}" for warning in report.warnings),
        "",
        "Errors: 0. Warnings: 2.",
    ]
    record = json.loads(json.dumps(report.to_dict()))
    assert record["warnings"] == report.warnings
    assert record["splits"]["dev"]["entities"] == {
        "labels": {"Org": 1, "Person": 1, "Place": 1},
        "total": 3,
        "reachable": 2,
        "reachable_share": 2 / 3,
    }


def test_rare_labels():
    assert check(clean()).warnings == []
    assert check(clean()[1:]).warnings == [
        "train: entity labels with fewer than 10 examples: 'Org' (9) (first: document 0)",
        "train: relation labels with fewer than 10 examples: 'works' (9) (first: document 0)",
    ]


def test_a_long_list_of_labels_is_cut_short():
    train = [marked(f"Ann {n}", [("Ann", f"T{n}")]) for n in range(MAX_NAMED + 3)]
    assert f"'T{MAX_NAMED - 1}' (1) and 3 more" in only(check(train).warnings, "fewer")


def test_labels_that_differ_only_in_case():
    dev = [marked("Ann runs Acme.", [("Ann", "PERSON"), ACME], [(0, 1, "works ")], "dev.jsonl:7")]
    warnings = check(clean(), dev).warnings
    assert only(warnings, "entity labels differ").endswith(
        "'Person' (first in train: document 0), 'PERSON' (first in dev: dev.jsonl:7)"
    )
    assert "'works '" in only(warnings, "relation labels differ")


def test_dev_labels_absent_from_training_are_named_and_out_of_reach():
    report = check(clean(), [marked("Ann owns Acme.", [ANN, ACME], [(0, 1, "owns")], "d:3")])
    assert only(report.warnings, "absent").endswith("'owns' (1) (first: d:3)")
    assert reach(report.splits["dev"]) == [(2, 2), (0, 1)]
    assert report.errors == []


def test_duplicates_are_compared_as_tokens_and_conflicts_stand_apart():
    same = marked("Ann joined  Acme in 0 .", [ACME, ANN], [(1, 0, "works")])
    turned = marked("Ann joined Acme in 1.", [ANN, ACME], [(1, 0, "works")])
    retyped = marked("Ann left.", [("Ann", "Org")])
    assert check([*clean(), same, turned, retyped, Document(""), Document(" ")]).warnings == [
        "train: 2 documents repeat an earlier text with conflicting labels "
        "(first: document 12, which repeats document 1)",
        "train: 1 document repeats an earlier text with the same labels "
        "(first: document 11, which repeats document 0)",
    ]


def test_overlap_of_train_and_dev():
    dev = [marked("Ann stayed.", [ANN]), marked("Ann left.", [ANN], source="dev.jsonl:2")]
    warnings = check(clean(), [*dev, marked("Ann joined Acme in 3 .")]).warnings
    assert "document 2, which repeats document 3" in only(warnings, "but for spacing")
    finding = only(warnings, "also stands in train")
    assert finding.startswith("dev: 1 document ")
    assert finding.endswith("(first: dev.jsonl:2, which repeats document 10)")


def test_nesting_and_partial_overlap():
    spans = ["Bank of China", "Bank", "China", "China Sea", "Office"]
    document = marked("Bank of China Sea Office", [(span, "Org") for span in spans])
    assert check([*clean(), document]).notes == [
        "train: 2 entities are nested in another (first: document 11, 'Bank')",
        "train: 1 entity partly overlaps another (first: document 11, 'China Sea')",
    ]


def test_a_span_off_token_boundaries_is_out_of_reach_with_its_relation():
    report = check([*clean(), marked("Ann runs Acmeco.", [ANN, ACME], [WORKS])])
    assert "document 11, 'Acme'" in only(report.warnings, "token boundaries")
    assert reach(report.splits["train"]) == [(22, 23), (10, 11)]


@pytest.mark.parametrize(
    ("mentions", "relations", "expected"),
    [
        ([ANN, ACME, ACME], [WORKS, (0, 2, "works")], [(2, 2), (1, 1)]),
        ([ANN, ACME, ("Acme", "Person")], [(0, 2, "works")], [(2, 3), (0, 1)]),
        ([ANN, ACME, ("Acm", "Org")], [(0, 2, "works")], [(2, 3), (0, 1)]),
        ([ANN, ACME], [(0, 0, "works"), (1, 0, "works")], [(2, 2), (1, 2)]),
    ],
    ids=["duplicates", "second type", "second span", "relation to itself"],
)
def test_reach_is_what_the_scorer_would_accept(mentions, relations, expected):
    dev = [marked("Ann runs Acme.", mentions, relations)]
    assert reach(check(clean(), dev).splits["dev"]) == expected


def test_what_is_too_far_or_too_long_is_out_of_reach():
    far = marked("Ann " + "and " * 50 + "Acme", [ANN, ACME], [WORKS], "dev:1")
    long = marked("x " * MAX_WIDTH + "x", [("x " * MAX_WIDTH + "x", "Org")], source="dev:2")
    report = check(clean(), [far, long])
    assert "dev:1" in only(report.warnings, "tokens apart")
    assert "dev:2" in only(report.warnings, "longer than")
    assert reach(report.splits["dev"]) == [(2, 3), (0, 1)]


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        ("Ann joined Acme.", True),
        ("Dr. Ann joined Acme Inc. in St. Louis, U.S.A.", True),
        ("Ann was there. She was pleased. So was Acme.", True),
        ("Ann joined Acme today. It rained.", False),
        ("Weather\n\nAnn joined Acme.", False),
        ("下雨了。Ann加入Acme。", False),
    ],
)
def test_relation_free_sentences_are_looked_for_inside_documents(text, noted):
    notes = check([marked(text, [ANN, ACME], [WORKS])]).notes
    assert any("no relation-free sentences" in note for note in notes) == noted


@pytest.mark.parametrize(("related_count", "noted"), [(30, True), (9, False)])
def test_one_relation_free_sentence_among_many_is_not_enough(related_count, noted):
    notes = check([*related(related_count), marked("Ann left.", [ANN])]).notes
    assert any("no relation-free sentences" in note for note in notes) == noted


@pytest.mark.parametrize("label", ["no_relation", "No-rel", "NA"])
def test_a_label_that_means_no_relation_is_named(label):
    labels = [(0, 1, label), (0, 1, "north_of"), (0, 1, "nominated")]
    warning = only(check([marked("Ann and Acme", [ANN, ACME], labels)]).warnings, "mean none")
    assert f"none: {label!r} (1) (first" in warning


def test_entities_alone_are_no_error():
    report = check([marked("Ann left.", [ANN])], [Document("Hello")])
    assert report.errors == []
    assert report.notes == ["train: there are no relations, so the model will find entities only"]
    assert only(report.warnings, "no entities").startswith("dev:")


@pytest.mark.parametrize(
    ("train", "dev", "message"),
    [
        ([], None, "train: There are no documents."),
        (clean(), [], "dev: There are no documents."),
        ([Document("Hello")], None, "train: There is nothing to learn"),
        ("train.jsonl", None, "train: Expected a list of documents"),
        (clean(), [Document("Hi", [Entity(0, 9, "A")])], "dev: document 0: entity 0:9"),
        (
            [marked("Ann", [("Ann", f"T{n}")]) for n in range(MAX_ENTITY_TYPES + 1)],
            None,
            "train: The model would have 1,001 entity types",
        ),
    ],
    ids=["empty", "empty dev", "no entity", "a path", "bad offsets", "too many types"],
)
def test_errors(train, dev, message):
    report = check(train, dev)
    (error,) = report.errors
    assert error.startswith(message)
    assert f"Error: {error}" in str(report)


def test_a_stream_of_documents_gives_the_same_report():
    assert check(iter(clean())) == check(clean())


def test_documents_are_left_as_they_are():
    train, dev = clean(), [marked("Ann owns Acmeco.", [("Ann", "New"), ACME], [WORKS])]
    before = copy.deepcopy((train, dev))
    check(train, dev)
    assert (train, dev) == before


def one_long_document(sentences):
    text = "Ann joined Acme today. "
    entities = [
        Entity(n * len(text) + start, n * len(text) + end, label)
        for n in range(sentences)
        for start, end, label in [(0, 3, "Person"), (11, 14, "Org")]
    ]
    relations = [Relation(2 * n, 2 * n + 1, "works") for n in range(sentences)]
    return [Document(text * sentences, entities, relations)]


@pytest.mark.parametrize("corpus_of", [related, one_long_document])
def test_time_is_linear(corpus_of):
    def seconds(corpus):
        start = time.process_time()
        check(corpus, corpus)
        return time.process_time() - start

    small = min(seconds(corpus_of(250)) for _ in range(3))
    assert seconds(corpus_of(5000)) < 5 * 20 * small  # quadratic time would be 400 times


def test_checking_does_not_load_tensorflow():
    code = "import sys, tfjoint as t; t.check(t.sample()); assert 'tensorflow' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_conll04(data):
    train, dev, test = (
        read(data / "conll04" / "spert" / f"conll04_{split}.json")
        for split in ("train", "dev", "test")
    )
    report = check(train + dev, test)
    assert only(report.warnings, "also stand in train").startswith("dev: 19 documents")
    assert only(report.warnings, "but for spacing").startswith("dev: 2 documents")
    assert only(report.notes, "no relation-free sentences")
    assert report.splits["dev"].entities.total == 1079
    assert report.splits["dev"].relations.total == 422
    assert report.errors == []
