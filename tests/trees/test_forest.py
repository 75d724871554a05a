import random
import subprocess
import sys

import pytest

from tfjoint import Document, InputError, read
from tfjoint.trees import TreeForm, forest_of, parse_with_spacy
from tfjoint.trees.brackets import read_brackets
from tfjoint.trees.nodes import MAX_SENTENCE_NODES, MAX_SENTENCE_TOKENS, BadParse

AS_PARSED, BINARY, WITH_PYRAMID = (
    TreeForm(False, False),
    TreeForm(True, False),
    TreeForm(True, True),
)


def parsed(brackets):
    return Document(" ".join(read_brackets(brackets).words), parse=brackets)


def dependent(heads):
    words = [f"w{n}" for n in range(1, len(heads) + 1)]
    parse = {"words": words, "tags": words, "heads": heads, "labels": [f"to-{w}" for w in words]}
    return Document(" ".join(words), parse=parse)


def inner_nodes(document, form=BINARY):
    """Label, text and head word."""
    forest = forest_of(document, form)
    words, parents = forest.words(document.text), {node.parent for node in forest.links}
    return [
        (label, " ".join(words[node.first : node.last + 1]), words[node.head])
        for place, (label, node) in enumerate(zip(forest.labels, forest.links, strict=True))
        if place in parents
    ]


@pytest.mark.parametrize(
    "brackets",
    [
        "(S (NP (NN a)) (VP (VBD head)) (. .))",
        "(PP (RB a) (IN head) (IN b))",
        "(VP (VB a) (VBD b) (VBD head))",  # the earlier category, sought from the right
        "(VP (VP (TO head)) (VBD a))",  # a child matches by its head's tag
        "(FRAG (NN head) (NN a))",
        "(NEW (NN a) (JJ head))",
        "(NP (NP (NN head)) (, ,) (NP (NN a)) (, ,))",
        "(NP (NNP head) (CC and) (NNP a))",
        "(NP (NNP a) (NNP head) (POS 's))",
        "(NML (NN a) (NNS head) (JJ b))",
        "(NP (DT a) (NP (DT head)) (NP (DT b)))",
        "(NP (ADJP (JJ head)) (CD a))",
        "(NP (CD a) (CD head) (JJ b))",
        "(NP (JJ head) (DT a))",
        "(NP (DT a) (DT head))",
        "(NP-SBJ=2 (NN head) (DT a) (NP (-NONE- *)))",
    ],
)
def test_heads(brackets):
    assert inner_nodes(parsed(brackets), AS_PARSED)[0][2] == "head"


def test_binarising_splits_off_the_right_then_the_left_and_keeps_unary_chains():
    # The last word spells like the head, which must not make it the head.
    document = parsed("(TOP (NP (DT a) (JJ b) (NN c) (RB d) (RB c)))")
    texts = ["a b c d c", "a b c d", "a b c", "b c"]
    assert inner_nodes(document) == [("TOP", texts[0], "c"), *(("NP", t, "c") for t in texts)]
    assert len(inner_nodes(document, AS_PARSED)) == 2


def test_dependents_join_nearest_first_and_left_before_right():
    assert inner_nodes(dependent([3, 3, 0, 3, 3])) == [
        ("to-w5", "w1 w2 w3 w4 w5", "w3"),
        ("to-w4", "w1 w2 w3 w4", "w3"),
        ("to-w1", "w1 w2 w3", "w3"),
        ("to-w2", "w2 w3", "w3"),
    ]


def test_a_crossing_dependent_moves_up():
    assert inner_nodes(dependent([2, 0, 1])) == inner_nodes(dependent([2, 0, 2]))


def test_any_dependencies_give_whole_binary_trees_whose_heads_are_ancestors():
    chance = random.Random(0)
    for size in [*range(1, 12)] * 20:
        order = chance.sample(range(1, size + 1), size)
        heads = {word: chance.choice([0, *order[:at] * 4]) for at, word in enumerate(order)}
        links = forest_of(dependent([heads[w] for w in sorted(heads)]), BINARY).links
        below = [[c for c in links if c.parent == place] for place in range(len(links))]
        leaves = [node.first for node, own in zip(links, below, strict=True) if not own]
        assert leaves == list(range(size))
        for node, own in zip(links, below, strict=True):
            if own:
                left, right = own
                assert (left.first, left.last + 1, right.last) == (
                    node.first,
                    right.first,
                    node.last,
                )
                word = left.head + right.head - node.head + 1
                while word not in (0, node.head + 1):
                    word = heads[word]
                assert word


def test_pyramid_nodes_fill_each_sentence_in_the_order_of_decoding():
    document = parsed("(S (NP (X (NN a))) (VP (VB b) (NP (DT c) (NN d)))) (S (NN e) (NN f))")
    forest = forest_of(document, WITH_PYRAMID)
    names = [
        f"{n}:{document.text[slice(*s)]}"
        for n, s in zip(forest.labels, forest.spans(), strict=True)
    ]
    assert [
        (name, names[node.left_part], names[node.right_part], node.parent, node.head)
        for name, node in zip(names, forest.links, strict=True)
        if node.left_part >= 0
    ] == [
        ("(pyramid):a b c", "(pyramid):a b", "(pyramid):b c", -1, -1),
        ("(pyramid):b c", "VB:b", "DT:c", -1, -1),
        ("(pyramid):a b", "NN:a", "VB:b", -1, -1),
    ]


def test_words_are_found_in_text_that_was_never_tokenized():
    text = ' "Zoë 😀"\n(left).'
    words = ["``", "Zoë", "😀", "''", "-LRB-", "left", "-RRB-", "."]
    document = Document(text, parse=f"(S {' '.join(f'(X {word})' for word in words)})")
    assert forest_of(document, BINARY).words(text) == ['"', "Zoë", "😀", '"', "(", "left", ")", "."]


def test_the_longest_sentence_may_be_as_deep_as_it_is_long():
    size = MAX_SENTENCE_TOKENS
    for document in (parsed("(S (X a) " * size + ")" * size), dependent(list(range(size)))):
        assert len(forest_of(document, WITH_PYRAMID).starts) == size


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (Document("Ann"), "needs a parse.*spaCy"),
        (Document("Ann", parse="(S (X Bob))"), "word 1 of the parse is 'Bob'.*'Ann'"),
        (Document("Ann left", parse="(S (X Ann))"), "ends before the text does, at 'left'"),
        (Document("Ann", parse="(S (X Ann)"), "does not close"),
        (Document("Ann", parse="(X Ann))"), "has not opened"),
        (Document("Ann left", parse="(S Ann left)"), "'Ann' outside a leaf"),
        (Document("Ann", parse={"heads": [0]}), "needs 'words'"),
        (Document("Ann", parse=["Ann"]), "is a list"),
        (dependent([0, 3, 2]), "cycle, so word 2"),
        (dependent([0, 3]), "word 2 has the head 3"),
        (dependent([0, "1"]), "'heads', a list of whole numbers"),
        (dependent([0] + [1] * MAX_SENTENCE_TOKENS), "more than 2,000 tokens"),
        (parsed(f"(S {'(X a)' * (MAX_SENTENCE_TOKENS + 1)})"), "more than 2,000 tokens"),
        (parsed("(S" * MAX_SENTENCE_NODES + "(X a)" + ")" * MAX_SENTENCE_NODES), "20,000 nodes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_parses_say_what_is_wrong(document, message):
    with pytest.raises(BadParse, match=message):
        forest_of(document, BINARY)


def test_convert_adds_parses_from_spacy_and_keeps_the_offsets(tmp_path):
    pytest.importorskip("en_core_web_sm", reason="needs spaCy's en_core_web_sm")
    from tfjoint.cli import main

    text = "Ann  left New York.\n\nShe's back."
    path, out = tmp_path / "in.txt", tmp_path / "out.jsonl"
    path.write_text(text)
    assert main(["convert", str(path), "--parse", "en_core_web_sm", "--out", str(out)]) == 0
    (document,) = read(out)
    assert document.text == text and document.parse["heads"].count(0) == 2
    assert ("compound", "New York", "York") in inner_nodes(document)
    with pytest.raises(InputError, match="spacy download"):
        parse_with_spacy(["Ann"], "no_such_pipeline")


def test_trees_need_neither_tensorflow_nor_numpy():
    code = "import sys, tfjoint.trees, tfjoint.formats; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
