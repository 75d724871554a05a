import math

import pytest

import tfjoint

EXPORTS = [
    "brat/ehealthkd",
    "brat/ranis",
    "label_studio/heera",
    "label_studio/cprex",
    "doccano/paddle_uie",
    "doccano/medkit",
    "prodigy/rel_component",
    "semeval2010/TRAIN_FILE.head.TXT",
]


@pytest.mark.parametrize("name", EXPORTS)
def test_a_real_export_gives_batches_with_a_finite_loss(data, small, name):
    documents = tfjoint.read(data / "formats" / name)
    model = tfjoint.build_model(documents, **small)
    batch = next(iter(model.dataset(documents, shuffle=True)))
    assert 0 < float(model.total_loss(model(batch, training=True))) < math.inf
