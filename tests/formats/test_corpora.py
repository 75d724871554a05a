"""The formats in which research corpora come."""

import json

import pytest

from tfjoint import InputError

TOKENS = ["Ann", "Lee", "left", "Rome"]
SAMPLES = {
    "spert": json.dumps(
        [
            {
                "tokens": TOKENS,
                "entities": [
                    {"type": "P", "start": 0, "end": 2},
                    {"type": "L", "start": 3, "end": 4},
                ],
                "relations": [{"type": "left", "head": 0, "tail": 1}],
            }
        ],
        indent=1,
    ),
    "dygie": json.dumps(
        {
            "sentences": [TOKENS[:2], TOKENS[2:]],
            "ner": [[[0, 1, "P"]], [[3, 3, "L"]]],
            "relations": [[[0, 1, 3, 3, "left"]], []],
        }
    ),
    "roth-yih": "7\tP\t0\tO\tNNP/NNP\tAnn/Lee\tO\tO\tO\n7\tO\t1\tO\tVBD\tleft\tO\tO\tO\n"
    "7\tL\t2\tO\tNNP\tRome\tO\tO\tO\n\n0\t2\tleft\n\n",
    "semeval": '1\t"<e2>Ann Lee</e2> left <e1>Rome</e1>"\nleft(e2,e1)\nComment:\n',
    "conll": "Ann B-P\nLee I-P\nleft O\nRome B-L\n",
}
SAVED_AS = {
    "clean": lambda content: content,
    "byte-order mark": lambda content: "\ufeff" + content,
    "crlf": lambda content: content.replace("\n", "\r\n"),
    "cr": lambda content: content.replace("\n", "\r"),
    "blank lines": lambda content: f"\n \n{content}\n\n",
    "trailing spaces": lambda content: content.replace("\n", " \n"),
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("format", SAMPLES)
def test_each_is_recognised_however_it_was_saved(parse, format, saved_as):
    result = parse(SAVED_AS[saved_as](SAMPLES[format]))
    assert result.texts == ["Ann Lee left Rome"]
    assert sorted(text for text, _ in result.entities) == ["Ann Lee", "Rome"]
    assert result.relations == ([] if format == "conll" else [("Ann Lee", "left", "Rome")])
    assert result.documents[0].tokens == (None if format == "semeval" else TOKENS)
    assert result.documents == parse(SAMPLES[format], format).documents


@pytest.mark.parametrize(
    ("format", "sound", "broken", "message"),
    [
        ("spert", '"end": 4', '"end": 5', "record 1: .*token 3 to 5.*4 tokens"),
        ("dygie", '3, 3, "left"', '2, 3, "left"', r"line 1: .*entity \(2, 3\)"),
        ("dygie", '3, 3, "L"', '3, "L"', "line 1: .*2 token positions and a label"),
        ("roth-yih", "0\t2\tleft", "0\t1\tleft", "line 1: .*points to entity 1"),
        ("semeval", "left(e2,e1)", "left(e2)", r"line 2: .*'left\(e2\)'"),
        ("semeval", "</e1>", "", "line 1: .*needs one <e1>"),
        ("conll", "left O", "left X", "line 3: .*'left X'"),
    ],
)
def test_broken_annotation_is_an_error_unless_labels_are_ignored(
    parse, format, sound, broken, message
):
    content = SAMPLES[format].replace(sound, broken)
    with pytest.raises(InputError, match=message):
        parse(content)
    assert parse(content, labels=False).texts == ["Ann Lee left Rome"]


@pytest.mark.parametrize(
    "tags", ["B-P I-P B-P O B-L", "I-P I-P B-P O I-L", "B-P E-P S-P O S-L", "b-P l-P u-P o u-L"]
)
@pytest.mark.parametrize(
    "row", ["{word} {tag}", "{word} NN B-NP {tag}", "{tag}\t{word}", "{n}\t{word}\t{tag}\tO"]
)
def test_conll_schemes_and_layouts(parse, tags, row):
    pairs = enumerate(zip(["Ann", "Lee", "Bob", "#", "Rome"], tags.split(), strict=True), 1)
    sentence = "".join(row.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in pairs)
    result = parse(f"-DOCSTART- -X- O\n\n# a comment\n{sentence}\n{sentence}")
    assert result.texts == ["Ann Lee Bob # Rome"] * 2
    assert result.entities == [("Ann Lee", "P"), ("Bob", "P"), ("Rome", "L")] * 2


def test_roth_yih_escapes_and_sentence_ids(parse):
    rows = [(3, "L", 0, "Rome/COMMA/Italy"), (3, "O", 1, "-LRB-"), (9, "Other", 0, "/")]
    result = parse("".join(f"{id}\t{t}\t{n}\tO\tX\t{word}\tO\tO\tO\n" for id, t, n, word in rows))
    assert [(d.id, d.text) for d in result.documents] == [(3, "Rome , Italy ("), (9, "/")]


def test_semeval_other_and_unlabelled_sentences_have_no_relation(parse):
    result = parse('1\t"<e1>A</e1> "b" <e2>c</e2>"\nOther\n\n2\t"<e1>D</e1> <e2>e</e2>"\n')
    assert (result.texts, result.relations) == (['A "b" c', "D e"], [])
    assert (result.counted("Other"), result.counted("test file")) == (1, 1)


def test_dygie_counts_what_it_cannot_hold(parse):
    extras = {"clusters": [[[0, 0], [1, 1]]], "events": [[[[0, "Go"]], [[1, "Stay"]]]]}
    result = parse([{"doc_key": "a", "sentences": [TOKENS], **extras}])
    assert (result.counted("clusters"), result.counted("events")) == (1, 2)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("#FORMAT=WebAnno TSV 3.3\n", "WebAnno TSV"),
        ("T1\tP 0 3\tAnn\n", "brat annotations"),
    ],
)
def test_formats_that_are_not_read_are_refused_by_name(parse, content, name):
    with pytest.raises(InputError, match=f"looks like {name}"):
        parse(content)
