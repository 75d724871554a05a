"""The preset as a user meets it: training, extraction, saving and export."""

import json
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf

import tfjoint
from tfjoint import Document, Entity, InputError, Relation
from tfjoint.cli import main
from tfjoint.documents import without_types
from tfjoint.models.adel.decoding import pairs_to_ask, spans_to_ask
from tfjoint.models.adel.sentences import cut_sentences
from tfjoint.models.adel.signatures import allowed_classes
from tfjoint.models.flat import Passages, Spans
from tfjoint.training.tracing import prepare_optimizer

SMALL = {"context_filters": 16, "entity_filters": 32, "relation_hidden": 32, "entity_hidden": 32}
SMALL |= {"preset": "adel2017", "vectors": "none", "character_kernels": 8, "seed": 0}
DEV = tfjoint.sample("dev")[:40]


def trained(**settings):
    """With Adam, which learns spellings in a few epochs where the paper's SGD needs many."""
    model = tfjoint.build_model(
        tfjoint.sample(), batch_tokens=128, l2=0.0, relation_rate=3.0, **SMALL, **settings
    )
    model.compile(tf.keras.optimizers.legacy.Adam(0.01))
    prepare_optimizer(model)
    batches, dev = model.dataset(tfjoint.sample(), shuffle=True), model.dataset(DEV)
    history = model.fit(batches, validation_data=dev, epochs=3, verbose=0).history
    model.best_dev_score = max(history["val_lenient_f1"])
    return model


@pytest.fixture(scope="module")
def tokens_model():
    return trained(own_tokens=True)


@pytest.fixture(scope="module")
def spans_model():
    return trained(setup=1, output="softmax")


def items(document, shift=0):
    spans = [(e.start + shift, e.end + shift, e.type) for e in document.entities]
    return {*spans, *((spans[r.head], r.type, spans[r.tail]) for r in document.relations)}


def test_validation_agrees_with_both_scorers(tokens_model, spans_model):
    for model, given in (tokens_model, False), (spans_model, True):
        logs = model.evaluate(model.dataset(DEV), verbose=0, return_dict=True)
        found = model.extract(without_types(DEV), given_entities=given)
        strict, lenient = tfjoint.score(DEV, found), model.paper_scores(DEV)
        assert logs["lenient_f1"] == pytest.approx(lenient.avg)
        assert logs["lenient_f1"] == pytest.approx(model.best_dev_score)
        assert logs["entity_f1"] == pytest.approx(strict.entities.micro.f1, abs=0.02)
        assert logs["relation_f1"] == pytest.approx(strict.relations.micro.f1, abs=0.02)
        assert lenient.ec > 0.4 and strict.relations.micro.correct > 0


def test_a_text_gets_the_same_answer_alone_and_in_a_long_document(tokens_model):
    texts = ["", "  ", "Hi", "Zoë 😀 moved to São Paulo.", *(d.text for d in DEV)] * 3
    expected, start = set(), 0
    for document in tokens_model.extract(texts, threshold=0.1):
        expected |= items(document, start)
        start += len(document.text) + 2
    assert items(tokens_model.extract(["\n\n".join(texts)], threshold=0.1)[0]) == expected != set()
    assert tokens_model.extract([""])[0].entities == tokens_model.fill_tables([]) == []


def test_a_corpus_keeps_its_own_tokens(tokens_model):
    tokens = ["Ann", "joined", "U.S.", "Steel", "in", "St.", "Louis."]
    own = Document(" ".join(tokens), tokens=tokens)
    assert tokens_model.fill_tables([own])[0].words == tokens
    flags, texts = tf.constant([True, False]), tf.constant([own.text] * 2)
    _, split = tokens_model.pipeline(texts, tf.constant(0.5), tokenized=flags)
    words = [word.decode() for word in split.strings(split.starts, split.ends).numpy()]
    assert words[:12] == [*tokens, "Ann", "joined", "U", ".", "S"]


@pytest.mark.parametrize(
    ("text", "tokenized", "starts"),
    [
        ("Dr . Lee joined Acme Inc . in St . Louis . He left", False, [0, 12]),
        ('It is " over . " Then J . Doe won ! So', False, [0, 6, 12]),
        ("李 明 。 北 京", False, [0, 3]),
        ("It ended . He left", True, [0]),
        ("It ended . He " + "left " * 250, True, [0, 3, 123, 243]),
    ],
    ids=range(5),
)
def test_sentences_are_cut_at_stops_and_at_the_limit(text, tokenized, starts):
    words = tf.constant(text.split())
    whole = Passages.from_numbers(tf.zeros(len(words), tf.int32))
    assert np.unique(cut_sentences(words, whole, tf.constant(tokenized)).first).tolist() == starts


def test_setup_2_asks_about_the_given_spans_and_every_other_token():
    passages = Passages.from_numbers(tf.constant([0, 0, 0, 0, 0, 1]))
    given = Spans(*tf.constant([[1, 2, 4], [2, 2, 5], [0, 0, 0]]))
    spans, runs = spans_to_ask(2, passages, given)
    assert np.transpose(spans[:2]).tolist() == [[0, 0], [1, 2], [2, 2], [3, 3], [4, 4], [5, 5]]
    assert runs.first.numpy().tolist() == [1, 2, 4]
    pairs = np.transpose(pairs_to_ask(spans, passages, both_orders=False)).tolist()
    assert pairs == [*np.transpose(np.triu_indices(5, 1)).tolist(), [5, 5]]


def test_a_model_without_direction_takes_the_commoner_one(tokens_model):
    schema = tokens_model.spec.schema
    (a, b, *_), label = schema.entity_types, schema.relation_types[0]
    seen = [[a, b, label, True, 9], [a, a, label, True, 1], [a, a, label, False, 2]]

    def directions(left, right, directed):
        classes = allowed_classes(seen, schema, directed)[left, right, :, 0]
        return [schema.relation_classes[number][0].forward for number in classes if number]

    cases = (0, 1), (1, 0), (0, 0), (1, 1)
    assert [directions(*types, False) for types in cases] == [[True], [False], [False], []]
    assert directions(0, 0, True) == [True, False]


def test_what_the_model_cannot_learn_is_counted(tokens_model, caplog):
    kind, label = tokens_model.crf_labels.entities[1], tokens_model.crf_labels.relations[1]
    marked = [Entity(0, 4, kind), Entity(13, 17, kind), Entity(22, 26, "Planet")]
    two = Document("Anna stayed. Bert saw Mars", marked, [Relation(0, 1, label)])
    tokens_model.dataset([two], shuffle=True)
    assert "cross sentences" in caplog.text and "no type 'Planet'" in caplog.text
    assert tokens_model.paper_scores([two]).entities["Planet"].gold == 1
    with pytest.raises(InputError, match=r"cannot take on new labels \(Planet\)"):
        tfjoint.build_model([two], init=tokens_model)
    many = [Document("a", [Entity(0, 1, f"T{n}")]) for n in range(63)]
    with pytest.raises(InputError, match="limit of adel2017 is 64"):
        tfjoint.build_model(many, **SMALL)


def test_a_model_that_needs_spans_says_so(spans_model):
    with pytest.raises(InputError, match="needs entities marked"):
        spans_model.extract(["Ann lives in Rome."])
    marked = [Document(""), Document("Ann", [Entity(0, 3)])]
    empty, lone = spans_model.extract(marked, given_entities=True)
    assert not empty.entities and lone.entities[0].type in spans_model.spec.schema.entity_types


def test_evaluate_says_what_it_was_given(spans_model, tmp_path, capsys, caplog):
    spans_model.save(tmp_path / "m.keras")
    tfjoint.write(DEV, tmp_path / "dev.jsonl")
    main(["evaluate", str(tmp_path / "m.keras"), str(tmp_path / "dev.jsonl"), "--json"])
    printed = capsys.readouterr()
    assert json.loads(printed.out)["lenient"] == spans_model.paper_scores(DEV).to_dict()
    assert "offsets" in printed.err + caplog.text


def test_the_export_passes_its_check_against_the_model(tokens_model, tmp_path):
    assert tfjoint.export(tokens_model, tmp_path, verify_on=[d.text for d in DEV]).name == "1"


def test_the_papers_recipe_trains_a_corpus_without_relations():
    corpus = [replace(document, relations=[]) for document in DEV]
    model = tfjoint.train(corpus, [], epochs=3, setup=2, output="softmax", **SMALL)
    losses = model.history.history["loss"]
    assert losses[-1] < losses[0]
    found = model.extract(without_types(corpus), given_entities=True)
    assert [len(d.entities) for d in found] == [len(d.entities) for d in corpus]
    grown = tfjoint.build_model(corpus, init=model)
    for new, old in zip(grown.trainable_weights, model.trainable_weights, strict=True):
        np.testing.assert_array_equal(new, old)
