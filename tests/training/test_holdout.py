from tfjoint import Document, Entity
from tfjoint.training.holdout import hold_out


def corpus(size, label=lambda n: "T"):
    return [Document(f"text {n}", [Entity(0, 4, label(n))]) for n in range(size)]


def test_a_tenth_is_held_out_and_copies_stay_together():
    train, dev = hold_out(corpus(100) * 2)
    assert (len(train), len(dev)) == (180, 20)
    assert not {d.text for d in train} & {d.text for d in dev}
    assert hold_out(corpus(100) * 2) == (train, dev)


def test_every_label_stays_in_training():
    train, dev = hold_out(corpus(100, lambda n: f"T{min(n, 85)}"))
    assert len(dev) == 10
    assert len({d.entities[0].type for d in train}) == 86


def test_a_tiny_corpus_is_all_trained_on():
    assert hold_out(corpus(9)) == (corpus(9), [])
