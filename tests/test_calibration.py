import pytest

from tfjoint import Document, Entity
from tfjoint.calibration import calibration_errors


def test_the_error_is_the_one_worked_by_hand():
    text = "a b c d e"
    gold = Document(text, [Entity(n, n + 1, "X") for n in (0, 2, 6)])
    scores = [1.0, 0.9, 0.95, 0.55, 0.51]
    found = Document(text, [Entity(2 * n, 2 * n + 1, "X", score=s) for n, s in enumerate(scores)])
    # The top bin has confidence 0.95 and precision 2/3; the middle one has 0.53 and 1/2.
    expected = 3 / 5 * (0.95 - 2 / 3) + 2 / 5 * (0.53 - 0.5)
    assert calibration_errors([gold], [found]) == {
        "entities": pytest.approx(expected),
        "relations": None,
    }
