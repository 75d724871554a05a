import shutil

import numpy as np
import pytest

import tfjoint
from tfjoint.models import windows
from tfjoint.models.extraction import Extraction
from tfjoint.models.transformer.checkpoint import read_checkpoint


def facts(document):
    spans = [(e.start, e.end, e.type) for e in document.entities]
    return spans, [(r.head, r.tail, r.type) for r in document.relations]


def assert_same(ours, theirs):
    assert list(map(facts, ours)) == list(map(facts, theirs))
    scores = [[x.score for d in side for x in d.entities + d.relations] for side in (ours, theirs)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4) != []


@pytest.fixture(scope="module")
def texts():
    return [document.text for document in tfjoint.sample("test")]


def test_it_learns_and_moves_the_encoder_but_not_its_table(tuned, encoder):
    test = tfjoint.sample("test")
    assert tfjoint.score(test, tuned.extract(test)).entities.micro.f1 > 0.5
    *layers, table = zip(
        tuned.get_layer("bert").get_weights(), read_checkpoint(str(encoder)).weights, strict=True
    )
    assert not any(np.array_equal(*pair) for pair in layers)
    assert np.array_equal(*table)


def test_every_weight_of_the_encoder_and_no_other_has_the_lower_rate(tuned):
    slow = [w.name for w in tuned.trainable_weights if tuned.optimizer.layer in w.name.split("/")]
    assert slow == [weight.name for weight in tuned.get_layer("bert").trainable_weights]


def test_a_text_gives_the_same_alone_and_in_a_batch(tuned, texts):
    batch = ["", *texts[:5], " ".join(texts), "  ", "x" * 100_000]
    assert_same(tuned.extract(batch), [tuned.extract([text])[0] for text in batch])
    assert tuned.extract([]) == []


def test_long_text_is_read_to_its_end_wherever_the_windows_fall(tuned, texts, monkeypatch):
    long = " ".join(texts * 2)
    whole = tuned.extract([long])
    assert whole[0].entities[-1].start > len(long) - 200
    monkeypatch.setattr(windows, "CORE_TOKENS", 1)
    assert 8 * tuned.radius < len(long.split())
    assert_same(Extraction(tuned.pipeline).all([" ".join(texts[:7]), long], False, None)[1:], whole)


def test_the_file_and_the_export_need_no_encoder(tuned, encoder, texts, tmp_path):
    tuned.save(tmp_path / "m.keras")
    shutil.move(encoder, tmp_path / "away")
    try:
        loaded = tfjoint.load(tmp_path / "m.keras")
        assert_same(loaded.extract(texts), tuned.extract(texts))
        # It refuses a graph that answers differently or has ops that TF Serving lacks.
        assert (
            tfjoint.export(loaded, tmp_path / "served", verify_on=texts) / "saved_model.pb"
        ).exists()
    finally:
        shutil.move(tmp_path / "away", encoder)


def test_training_can_go_on_with_a_new_label(tuned):
    new = tfjoint.Document("Ann likes jazz.", [tfjoint.Entity(10, 14, "Genre")])
    grown = tfjoint.build_model([new], init=tuned, encoder_rate=1e-5)
    assert grown.spec.schema.entity_types[-1] == "Genre"
    np.testing.assert_equal(*(m.get_layer("bert").get_weights() for m in (grown, tuned)))
