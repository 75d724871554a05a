import contextlib
import copy
import dataclasses
import json
import random
import runpy
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow import keras

import tfjoint
from tfjoint import Document, Entity, InputError
from tfjoint.cli import main
from tfjoint.config import read_toml
from tfjoint.models.tree import links as linking
from tfjoint.models.tree.decoding import decode
from tfjoint.models.tree.lexicons import read_lexicons
from tfjoint.models.tree.optimizer import RowwiseAdam
from tfjoint.models.tree.pipeline import NODES_AT_ONCE
from tfjoint.serving.graph_mode import GraphModeExport
from tfjoint.serving.reply import DEFAULT, tree_request
from tfjoint.trees import TreeForm, forest_of

ROOT = Path(__file__).parents[2]
node_by_node = runpy.run_path(str(ROOT / "benchmarks/node_by_node.py"))["node_by_node"]

PEOPLE = ["Ann", "Bo Lee", "Cy", "Di Ray", "Ed Orr", "Zoë"]
PLACES = ["Rome", "New York", "Oslo", "São Paulo"]
SMALL = {
    "preset": "li2017",
    "vectors": "none",
    "seed": 0,
    "word_size": 8,
    "character_kernels": 2,
    "hidden_size": 24,
    "hidden_layers": 1,
    "pyramid": True,
    "learning_rate": 0.01,
    "input_dropout": 0.1,
    "word_dropout": 0.1,
    "dropout": 0.0,
}


def sentence(person, place, kind="Place"):
    """A place of two words is no node, even once binarised."""
    people, places = ("".join(f"(NNP {w})" for w in name.split()) for name in (person, place))
    text = f"{person} saw {place} streets ."
    parse = f"(S (NP {people}) (VP (VBD saw) (NP {places} (NNS streets))) (. .))"
    start = len(person) + 5
    entities = [Entity(0, len(person), "Person"), Entity(start, start + len(place), kind)]
    return Document(text, entities, parse=parse)


CORPUS = [sentence(person, place) for person in PEOPLE for place in PLACES]


def found(documents):
    return [[(e.start, e.end, e.type) for e in document.entities] for document in documents]


def scores(documents):
    return [entity.score for document in documents for entity in document.entities]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("li2017")


@pytest.fixture(scope="module")
def tree_model(folder):
    lexicons = [folder / "people.txt", folder / "places.txt"]
    lexicons[0].write_text("ann\nBo  Lee\n")
    lexicons[1].write_bytes("\ufeffSÃO PAULO\r\n\r\nann\r\n".encode())
    model = tfjoint.train(
        CORPUS, CORPUS[:6], out=folder / "model.keras", epochs=8, lexicons=lexicons, **SMALL
    )
    for path in lexicons:
        path.unlink()
    return model


@pytest.fixture(scope="module")
def version(tree_model, folder):
    return tfjoint.export(tree_model, folder / "serving", verify_on=CORPUS[:2])


@pytest.fixture(scope="module")
def export(version):
    export = GraphModeExport(version)
    yield export
    export.close()


def test_it_finds_unseen_names_on_tree_and_pyramid_nodes(tree_model):
    new = [sentence("Al Ott", "Las Vegas"), Document(" "), sentence("Mo", "Bern")]
    assert found(tree_model.extract(new)) == found(new)
    assert tree_model.extract([]) == []


def test_validation_counts_entities_without_a_node_as_misses(tree_model):
    dev = [*CORPUS[:3], dataclasses.replace(CORPUS[0], entities=[Entity(4, 20, "Place")])]
    dev[3].entities[0].end = 11  # "saw Rom"
    expected = tfjoint.score(dev, tree_model.extract(dev)).entities.micro.f1
    logs = tree_model.evaluate(tree_model.dataset(dev), verbose=0, return_dict=True)
    assert logs["entity_f1"] == pytest.approx(expected) == pytest.approx(12 / 15)


def by_the_paper(model, document):
    """Each node's input is spelled out, then the recursion runs node by node."""
    forest, known, network = forest_of(document, model.settings.form), model.known, model.network
    words, links = forest.words(document.text), forest.links
    rows = [known.words.index(word) + 1 if word in known.words else 0 for word in words]
    table = network.table.table.numpy()[rows] * np.sign(rows)[:, None]
    spelled = network.spelling(model.pipeline.features(tf.constant(words))[0])
    vectors = np.pad(np.hstack([table, spelled]), [(0, 1), (0, 0)])  # row -1 is zeros
    hot = 10 * np.eye(len(known.labels) + 1)[:, :-1]
    labels = [*map(known.labels.index, forest.labels), -1]
    heads, parents = [*(node.head for node in links), -1], [node.parent for node in links]
    inputs, besides = [], []
    for place, node in enumerate(links):
        family = [n for n, parent in enumerate(parents) if parent == node.parent >= 0]
        left = max((n for n in family if n < place), default=-1)
        right = min((n for n in family if n > place), default=-1)
        own = -1 if place in parents else node.head
        name = " ".join(words[node.first : node.last + 1])
        parts = [vectors[:-1].mean(axis=0), *vectors[[own, node.head, heads[left], heads[right]]]]
        parts += [hot[labels[n]] for n in (place, left, right)]
        inputs.append(np.hstack([*parts, name in ("Ann", "Bo Lee"), name in ("Ann", "São Paulo")]))
        besides.append((place, left, right))
    inputs = tf.constant(np.array(inputs), tf.float32)
    states = node_by_node(network.recursion, inputs, parents, [node[4:] for node in links])
    states = np.pad(states, [(0, 1), (0, 0)])[np.array(besides)].reshape(len(links), -1)
    return states @ network.scorer.kernel.numpy() + network.scorer.bias.numpy()


@pytest.mark.parametrize("masks", ["word", "node"])
def test_the_network_is_the_papers(tree_model, masks):
    model = tfjoint.build_model(CORPUS, init=tree_model, input_masks=masks)
    documents = [sentence("Bo Lee", "São Paulo"), sentence("Ann", "Unseen")]
    (batch,) = model.dataset(documents)
    with tf.GradientTape() as tape:
        outputs = model(batch)
        loss = model.compute_loss(batch, y_pred=outputs)
    expected = np.vstack([by_the_paper(tree_model, document) for document in documents])
    np.testing.assert_allclose(outputs["logits"], expected, rtol=1e-4, atol=1e-4)
    # Ann and the NP above her both get the label.
    assert np.bincount(outputs["classes"])[1:].tolist() == [3, 2]
    chances = tf.nn.softmax(expected).numpy()[range(len(expected)), outputs["classes"]]
    assert loss.numpy() == pytest.approx(-np.log(chances).sum(), rel=1e-2, abs=1e-4)
    gradients = tape.gradient(loss, model.trainable_weights)
    assert all(np.any(tf.convert_to_tensor(gradient)) for gradient in gradients)


def walk_down(classes, links, nested):
    chosen = []
    for place, node in enumerate(links):  # parents first; then pyramid nodes in their order
        span, is_pyramid = set(range(node.first, node.last + 1)), node.left_part >= 0

        def blocks(other, other_is_pyramid, span=span, is_pyramid=is_pyramid):
            if not nested or other_is_pyramid:
                return bool(span & other)
            return span == other or (is_pyramid and span & other and span - other and other - span)

        if classes[place] and not any(blocks(*taken[1:]) for taken in chosen):
            chosen.append((place, span, is_pyramid))
    return sorted(place for place, *_ in chosen)


@pytest.mark.parametrize("nested", [False, True])
def test_decoding_equals_a_plain_walk(nested):
    documents = [sentence("A B C D", "E F G H I"), sentence("A", "B")] * 20
    forests = [forest_of(document, TreeForm(True, True)) for document in documents]
    links = linking.flattened(documents, forests)[2]
    classes = random.Random(0).choices([0, 1, 2], [6, 1, 1], k=len(links))
    chosen, types, _ = decode(tf.one_hot(classes, 3), linking.columns(links), nested)
    plain = [linking.Links(*node) for node in links.numpy().tolist()]
    assert sorted(chosen.numpy()) == walk_down(classes, plain, nested)
    assert types.numpy().tolist() == [classes[node] for node in chosen]
    assert [plain[n][:2] for n in chosen] == sorted(plain[n][:2] for n in chosen)


def right_branching(size):
    person = sentence("Ann", "Rome")
    before = size - 5
    parse = "(S (VBD saw) " * before + person.parse + ")" * before
    shift = 4 * before
    entities = [Entity(e.start + shift, e.end + shift, e.type) for e in person.entities]
    return Document("saw " * before + person.text, entities, parse=parse)


def test_a_right_branching_tree_of_500_tokens_is_trained_on_and_served(tree_model, export):
    deep = right_branching(500)
    (alone,), (_, beside) = tree_model.extract([deep]), tree_model.extract([CORPUS[0], deep])
    assert found([alone]) == found([beside]) and set(found([deep])[0]) <= set(found([alone])[0])
    reply = export.run(DEFAULT, tree_request([deep]))
    assert found(tfjoint.read_reply(reply, [deep])) == found([alone])

    model = tfjoint.build_model([deep, sentence("Ö Ö", "Rome", "City")], init=tree_model)
    assert model.spec.schema.entity_types == ("Person", "Place", "City")
    losses = model.fit(model.dataset([deep], shuffle=True), epochs=3, verbose=0).history["loss"]
    assert np.isfinite(losses).all() and all(np.isfinite(w).all() for w in model.get_weights())


def test_a_long_document_answers_as_its_sentences_do(tree_model):
    sentences = CORPUS * (NODES_AT_ONCE // 200)
    whole = Document(
        "\n".join(d.text for d in sentences), parse="".join(d.parse for d in sentences)
    )
    assert len(forest_of(whole, tree_model.settings.form).links) > 2 * NODES_AT_ONCE
    (answer,), apart = tree_model.extract([whole]), tree_model.extract(sentences)
    assert [e.text for e in answer.entities] == [e.text for d in apart for e in d.entities]
    assert scores([answer]) == pytest.approx(scores(apart), abs=1e-4)


def test_predict_uses_the_stored_lexicons_and_says_how_to_get_a_parse(tree_model, folder, capfd):
    data, out = folder / "input.jsonl", folder / "output.jsonl"
    tfjoint.write([*CORPUS[:8], Document("Ann left.")], data)
    assert main(["predict", str(folder / "model.keras"), str(data), "--out", str(out)]) == 1
    assert "--parse en_core_web_sm" in capfd.readouterr().err
    *answered, refused = map(json.loads, out.read_text("utf-8").splitlines())
    assert answered == [document.to_dict() for document in tree_model.extract(CORPUS[:8])]
    assert [record["parse"] for record in answered] == [d.parse for d in CORPUS[:8]]
    assert "needs a parse" in refused["error"]


def test_what_it_cannot_do_is_said(tree_model, caplog):
    with pytest.raises(InputError, match=r"needs a parse.*spaCy"):
        tfjoint.build_model(tfjoint.sample("dev"), **SMALL)
    with pytest.raises(InputError, match=r"Text 0: .*needs a parse"):
        tree_model.extract(["Ann left."])
    with pytest.raises(InputError, match="no given entities"):
        tree_model.extract(CORPUS, given_entities=True)
    tree_model.extract([Document("Ann ging", parse="(SMAIN (N Ann) (WW ging))")])
    assert "not trained on, such as SMAIN" in caplog.text
    related = dataclasses.replace(CORPUS[0], relations=[tfjoint.Relation(0, 1, "saw")])
    tree_model.dataset([related, Document("Ann", [Entity(0, 3, "Person")])])
    assert all(part in caplog.text for part in ("entities only", "no parse", "no node"))


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [
        ("tree_form", [], "binarize=False, pyramid=True", "binarize=True, pyramid=True"),
        ("node_count", [], 0, "needs a parse"),
        ("node_count", [], 999, "larger than its columns"),
        ("token_count", [], -1, "negative"),
        ("token_count", [], 3, "whole trees"),
        ("token_offsets", [1, 0], 1, "must rise"),
        ("token_offsets", [4, 1], 999, "within the text"),
        ("node_links", [0, 3], 1, "parents first"),
        ("node_links", [2, 3], 2, "parents first"),
        *(
            ("node_links", [n, c], v, "whole trees")
            for n in (1, 11)
            for c in range(6)
            for v in (-2, 99)
        ),
    ],
)
def test_a_bad_row_of_a_request_fails_alone(export, name, place, value, message):
    documents = [CORPUS[5], CORPUS[0], Document(""), CORPUS[7]]
    request = copy.deepcopy(tree_request(documents))
    *path, last = name, 1, *place
    column = request
    for key in path:
        column = column[key]
    column[last] = value
    before, bad, *after = tfjoint.read_reply(export.run(DEFAULT, request), documents)
    assert message in bad.error and not bad.entities
    assert [d.error for d in (before, *after)] == [None] * 3
    assert found([before, *after]) == found([CORPUS[5], Document(""), CORPUS[7]])


def test_the_export_runs_without_a_word_from_tensorflow(version, capfd):
    with contextlib.closing(GraphModeExport(version)) as export:
        export.run(DEFAULT, tree_request(CORPUS[:1]))
    assert capfd.readouterr().err == ""


def test_beam_makes_the_trees_that_the_export_asks_for(version, export):
    pytest.importorskip("apache_beam", reason="needs the beam extra")
    from tfjoint.serving.beam import ExportHandler

    handler = ExportHandler(str(version), DEFAULT, 1000)
    answered, refused = handler.run_inference([CORPUS[1], Document("Ann", id=7)], export)
    assert found([answered]) == found(CORPUS[1:2])
    assert (refused.id, refused.text) == (7, "Ann") and "needs a parse" in refused.error


def test_the_papers_settings(tmp_path):
    settings = read_toml(ROOT / "tuning/li2017-paper.toml")
    assert settings.pop("epochs") == 100
    vectors = tmp_path / "glove.txt"
    vectors.write_text("".join(f"{w}{f' {n} 1' * 150}\n" for n, w in enumerate(["saw", "Rome"])))
    model = tfjoint.build_model(CORPUS, **settings, vectors=vectors, seed=0)
    labels = len(model.known.labels)
    assert model.network.recursion.kernels[0].shape == (5 * 540 + 3 * labels + 350, 350)
    assert len(model.network.recursion.kernels) == 6 and np.all(model.network.scorer.bias)
    rows = dict(zip(model.known.words, model.network.table.table.numpy()[1:], strict=True))
    assert not rows["saw"].any() and rows["Oslo"].std() == pytest.approx(0.1, abs=0.02)
    optimizer, (stop,) = model.optimizer.get_config(), model.schedule(100)
    assert (optimizer["learning_rate"], optimizer["epsilon"]) == pytest.approx((1e-5, 1e-2))
    assert "global_clipnorm" not in optimizer and (stop.patience, stop.monitor_op) == (
        20,
        np.greater,
    )


def test_rowwise_adam_is_adam_on_the_rows_in_use():
    sparse, dense = tf.Variable(tf.ones([3, 2])), tf.Variable(tf.ones([1, 2]))
    ours, theirs = RowwiseAdam(0.1, epsilon=0.01), keras.optimizers.legacy.Adam(0.1, epsilon=0.01)
    for step, rows in enumerate([[0, 2, 0], [0, 0, 0], [0, 0, 0]]):
        values = tf.random.stateless_normal([3, 2], [step, 0])
        before = sparse[2].numpy()
        ours.apply_gradients([(tf.IndexedSlices(values, tf.constant(rows)), sparse)])
        theirs.apply_gradients([(tf.constant([np.equal(rows, 0) @ values.numpy()]), dense)])
    np.testing.assert_allclose(sparse[0], dense[0], rtol=1e-5)
    assert (sparse[1].numpy() == 1).all() and (sparse[2].numpy() == before).all()


def test_lexicon_folders_and_their_errors(tmp_path):
    with pytest.raises(InputError, match="holds no lexicons"):
        read_lexicons(str(tmp_path))
    with pytest.raises(InputError, match="Cannot read"):
        read_lexicons(str(tmp_path / "absent.txt"))
    (tmp_path / "b.txt").write_text("New York\n")
    (tmp_path / "a.txt").write_text("\n")
    with pytest.raises(InputError, match=r"a\.txt holds no names"):
        read_lexicons(str(tmp_path))
    (tmp_path / "a.txt").write_text("Ann\n")
    assert read_lexicons(str(tmp_path)) == [["Ann"], ["NewYork"]]
