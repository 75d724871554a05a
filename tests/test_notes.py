import pytest

from tfjoint.notes import Notes


@pytest.mark.parametrize(
    ("plural", "singular"),
    [
        ("documents repeat an earlier text", "document repeats an earlier text"),
        ("documents match train", "document matches train"),
        ("entities are nested in another", "entity is nested in another"),
        ("entities that open without a B tag", "entity that opens without a B tag"),
        ("two-way relations read as one", "two-way relation read as one"),
        ("token lists left out: they differ", "token list left out: it differs"),
        ("relations left out: their ends are apart", "relation left out: its ends are apart"),
        ("spans out of the model's reach: no 'them'", "span out of the model's reach: no 'them'"),
    ],
)
def test_a_count_of_one_reads_in_the_singular(plural, singular):
    notes = Notes()
    notes.add(plural, "here")
    assert notes.lines() == [f"1 {singular} (first: here)"]
    notes.add(plural, "there")
    assert notes.lines() == [f"2 {plural} (first: here)"]
