import pytest

from tfjoint.formats import WRITERS, read, write

# Documents, entities and relations. A remark says why a count differs from the published one.
COUNTS = {
    "formats/brat/ehealthkd": (1, 166, 148),  # with two equivalences
    "formats/brat/ranis": (1, 88, 89),
    "formats/doccano/medkit": (1, 2, 1),
    "formats/doccano/paddle_uie": (22, 705, 450),
    "formats/label_studio/cprex": (41, 226, 85),  # four tasks cancelled, one relation two-way
    "formats/label_studio/heera": (100, 238, 152),  # one span is a space
    "formats/prodigy/rel_component": (52, 164, 99),  # one relation repeated
    "formats/semeval2010/TRAIN_FILE.head.TXT": (1000, 2000, 843),  # 157 are Other
    "formats/semeval2010/TEST_FILE.head.txt": (100, 200, 0),
    "conll04/conll04.corp": (5516, 14177, 2048),
    "conll04/spert/conll04_dev.json": (231, 893, 343),
    "scierc/dygie/dev.json": (50, 811, 455),
    "scierc/spert/scierc_dev.json": (275, 811, 455),
}


@pytest.mark.parametrize("name", COUNTS)
def test_counts_and_round_trips(data, load, tmp_path, name):
    if not (data / name).exists():
        pytest.skip(f"needs {name}")
    result = load(data / name)
    assert (len(result.documents), len(result.entities), len(result.relations)) == COUNTS[name]
    for to in WRITERS:
        write(result.documents[:100], tmp_path / to, to)
        assert read(tmp_path / to) == result.documents[:100]


def test_the_two_forms_of_conll04_agree(data):
    def facts(document):
        entities = [(e.text.replace(" ", ""), e.type) for e in document.entities]
        return sorted((entities[r.head], r.type, entities[r.tail]) for r in document.relations)

    columns = {document.id: document for document in read(data / "conll04/conll04.corp")}
    for document in read(data / "conll04/spert/conll04_test.json"):
        assert facts(columns[document.id]) == facts(document)
