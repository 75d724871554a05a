"""The whole job on the bundled sample, without a network."""

import tempfile
from pathlib import Path
from typing import Any

import tfjoint
from tfjoint.cli.common import Options, add_command, import_tensorflow, show
from tfjoint.documents import Document
from tfjoint.notes import logger

_SETTINGS = {
    "vectors": "none",
    "seed": 0,
    "epochs": 12,
    "input_dropout": 0.1,
    "learning_rate": 4e-3,
}
_TEXTS = [
    "Nadia Ferreira works for Brightwater Labs in Lisbon.",
    "Tomas Berg, who lives in Oslo, Norway, met a reporter on Monday.",
    "Halcyon Bank is based in Dublin. Priya Nair has never been there.",
]


def add_commands(commands: Any) -> None:
    parser = add_command(commands, demo)
    parser.add_argument("--out", metavar="DIR", help="keep the model and its export here")


def demo(options: Options) -> None:
    """Train on the bundled sample, score, export, and query the export."""
    import_tensorflow()
    import tensorflow as tf

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(options.out or temporary)
        train, dev, test = map(tfjoint.sample, ("train", "dev", "test"))
        model = tfjoint.train(train, dev, out=folder / "demo.keras", **_SETTINGS)
        show(tfjoint.score(test, model.extract(test)))
        show("The sample is small and model-labelled: these scores say nothing about real text.\n")
        version = tfjoint.export(model, folder / "serving")
        logger.info("Exported to %s. Asking the export:", version)
        served = tf.saved_model.load(str(version))
        reply = served.signatures["serving_default"](text=tf.constant(_TEXTS))
    for document in tfjoint.read_reply(reply, _TEXTS):
        show(_describe(document))
    if not options.out:
        logger.info("Nothing was kept. Pass --out DIR to keep the model and its export.")


def _describe(document: Document) -> str:
    entities = document.entities
    lines = [f"{entity.text}: {entity.type} ({entity.score:.2f})" for entity in entities]
    lines += [
        f"{entities[r.head].text} --{r.type}--> {entities[r.tail].text} ({r.score:.2f})"
        for r in document.relations
    ]
    return "\n  ".join([document.text, *lines])
