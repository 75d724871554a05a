import pytest

from tfjoint import Document, InputError, check, read, write
from tfjoint.notes import Notes
from tfjoint.trees import TreeForm, forest_of

COLUMNS = """\
#begin document (nw/a); part 000
nw/a  0  0  Ann    NNP    (TOP(S(NP*)  -      -   -  -  (PERSON)  (ARG0*)  (1)
nw/a  0  1  left   VBD    (VP*         leave  01  1  -  *         (V*)     -
nw/a  0  2  New    NNP    (NP*         -      -   -  -  (GPE*     (ARG1*   -
nw/a  0  3  York   NNP    *))          -      -   -  -  *)        *)       -
nw/a  0  4  -RRB-  -RRB-  *))          -      -   -  -  *         *        -

nw/a  0  0  #      #      (TOP*)       -      -   -  -  *         -
#end document
#begin document (nw/a); part 001
nw/a  1  0  Hi     -      -            -      -   -  -  *         -
"""
TREE = "(TOP (S (NP (NNP Ann)) (VP (VBD left) (NP (NNP New) (NNP York))) (-RRB- -RRB-)))"


def conllu(*misc, heads=(2, 0, 4, 2), before=""):
    words = [
        ("Ann", "NNP", "nsubj"),
        ("left", "_", "root"),
        ("New", "NNP", "compound"),
        ("York", "NNP", "obj"),
    ]
    return before + "".join(
        f"{n}\t{word}\t_\tX\t{tag}\t_\t{head}\t{label}\t_\t{last}\n"
        for n, ((word, tag, label), head, last) in enumerate(
            zip(words, heads, misc or "____", strict=True), 1
        )
    )


def test_conll_2012(parse):
    result = parse(COLUMNS)
    assert result.texts == ["Ann left New York )", "#", "Hi"]
    assert result.entities == [("Ann", "PERSON"), ("New York", "GPE")]
    assert [d.id for d in result.documents] == ["nw/a:0:1", "nw/a:0:2", "nw/a:1:1"]
    assert [d.parse for d in result.documents] == [TREE, "(TOP (# #))", None]
    assert (result.counted("coreference"), result.counted("without a parse")) == (1, 1)


def test_brackets_on_any_number_of_lines(parse):
    wrapped = "( (S (`` ``)\n  (NP-SBJ (-NONE- *))\n\n (VP (VB Go))) )"
    result = parse(f"*x* Copyright\n{wrapped} {TREE}\n(())\n")
    assert result.texts == ["`` Go", "Ann left New York )"]
    assert forest_of(result.documents[0], TreeForm(True, False)).labels == [
        "TOP",
        "S",
        "``",
        "VP",
        "VB",
    ]
    assert (result.counted("empty elements"), result.counted("no words")) == (1, 1)


@pytest.mark.parametrize("text", ["(see (figure 2) below)", "(A (very good) idea)", "(a) First"])
def test_prose_in_brackets_is_no_tree(parse, text):
    assert parse(text).texts == [text]


@pytest.mark.parametrize(
    "content",
    [
        conllu("NER=S-PER", "NER=O", "SpaceAfter=No|NER=B-LOC", "NER=E-LOC"),
        conllu("name=B-PER", "_", "name=B-LOC", "name=I-LOC"),
        conllu("B-PER", "O", "B-LOC", "I-LOC"),
        conllu("_\tB-PER", "_\tO", "_\tB-LOC", "_\tI-LOC"),
        conllu("Entity=(e1-PER-1)", "_", "Entity=(e2-LOC-2", "Entity=e2)"),
        conllu(
            "Entity=(1-x-PER)",
            "_",
            "Entity=(2-x-LOC",
            "Entity=2)",
            before="# global.Entity = eid-other-etype\n",
        ),
        conllu(
            "_\tB-PER",
            "_\t*",
            "_\tB-LOC",
            "_\tI-LOC",
            before="# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC NER\n",
        ),
    ],
)
def test_conllu_entities(parse, content):
    result = parse(content)
    assert result.entities == [("Ann", "PER"), ("New York", "LOC")]
    assert result.documents[0].parse == {
        "tags": ["NNP", "X", "NNP", "NNP"],
        "heads": [2, 0, 4, 2],
        "labels": ["nsubj", "root", "compound", "obj"],
    }


def test_conllu_keeps_words_and_counts_the_other_lines(parse):
    result = parse(conllu(before="# sent_id = s1\n1-2\tAnnleft" + "\t_" * 8 + "\n"))
    assert (result.texts, result.documents[0].id) == (["Ann left New York"], "s1")
    assert result.counted("multiword") == 1
    assert parse(conllu(heads="____")).documents[0].parse is None


@pytest.mark.parametrize("content", [COLUMNS, TREE + "\n", conllu("B-PER", "O", "O", "O")])
def test_saved_on_windows_and_converted(parse, content, tmp_path):
    documents = parse(content).documents
    assert parse("\ufeff\r\n" + content.replace("\n", " \r\n")).documents == documents
    write(documents, tmp_path / "out.jsonl")
    assert read(tmp_path / "out.jsonl") == documents
    notes = Notes()
    write(documents, tmp_path / "out.json", "spert", notes=notes)
    assert "parses left out" in str(notes.counts)


@pytest.mark.parametrize("value", ["done", {"heads": [[1]]}, 3])
def test_a_users_own_field_named_parse_stays_in_meta(parse, value):
    (document,) = parse([{"text": "Hi", "parse": value}]).documents
    assert (document.parse, document.meta) == (None, {"parse": value})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (COLUMNS.replace("*)        *)", "*  *"), "line 4: the name 'GPE' is not closed"),
        (COLUMNS.replace("(GPE*", "*"), "line 5: expected \\*"),
        (COLUMNS.replace("(VP*", "*"), "line 2: the parse closes a bracket"),
        (COLUMNS.replace("leave  01  1  -", ""), "line 3: expected the 12 or more columns"),
        ("a 0 0 [WORD] NNP (TOP*) - - - - * -", "skeleton"),
        (f"{TREE}\n{TREE[:-1]}\n{TREE}", "line 2: this tree lacks 1"),
        (f"{TREE}\n{TREE})", "line 2: found '\\)' outside a tree"),
        (conllu(heads=(2, 1, 4, 2)), "line 1: the heads form a cycle"),
        (conllu(heads=(2, 0, 9, 2)), "word 3 has the head 9"),
        (conllu(heads=(2, 0, "x", 2)), "line 3: .* is not CoNLL-U"),
        (conllu() + conllu(), "line 5: expected word 5"),
        (conllu("NER=PER", "_", "_", "_"), "line 1: expected O, B-PER"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_line(parse, content, message):
    with pytest.raises(InputError, match=message):
        parse(content)


def test_check_gives_the_share_of_entities_on_nodes(parse):
    # "a b c d" is a node, "c d" once binarised, "a b" only as a pyramid node, "a b c d e" never.
    spans = [[0, 7, "T"], [4, 7, "T"], [0, 3, "T"], [0, 9, "T"]]
    tree = "(S (NP (DT a) (JJ b) (JJ c) (NN d)) (VP (VB e) (RB f)))"
    documents = parse([{"text": "a b c d e f", "entities": spans, "parse": tree}]).documents
    report = check([*documents, Document("No parse"), Document("Other", parse=tree)])
    shares = {"as_parsed": 0.25, "binarized": 0.5, "with_pyramid": 0.75}
    assert report.to_dict()["splits"]["train"]["entities_on_nodes"] == shares
    assert "match a node of the parse" in str(report) and "75.0%" in str(report)
    assert "without a parse" in str(report.warnings) and "where the text has" in str(
        report.warnings
    )


def test_the_three_forms_of_gum_agree(data):
    if not (data / "gum").is_dir():
        pytest.skip("needs GUM")
    columns = read(data / "conll2012/gum_dev.conll")
    assert (len(columns), sum(len(d.entities) for d in columns)) == (438, 422)
    name = columns[0].id.split(":")[0]
    trees, dependencies = (
        read(data / f"gum/const/{name}.ptb"),
        read(data / f"gum/dep/{name}.conllu"),
    )
    for column, tree, dependency in zip(columns[: len(trees)], trees, dependencies, strict=True):
        assert column.tokens == tree.tokens == dependency.tokens
        assert forest_of(column, TreeForm()).links == forest_of(tree, TreeForm()).links
        # The names were derived from the mentions.
        mentions = {(e.start, e.end, e.type.upper()) for e in dependency.entities}
        assert {(e.start, e.end, e.type) for e in column.entities} <= mentions


def test_dutch_columns(data):
    path = data / "conll2012/Verne_ReisOmDeWereld.conll"
    if not path.exists():
        pytest.skip("needs the Dutch CoNLL-2012 file")
    documents = read(path)
    assert (len(documents), sum(len(d.entities) for d in documents)) == (497, 425)
    assert sum(len(forest_of(d, TreeForm()).starts) for d in documents) == 10_019
