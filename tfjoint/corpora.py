"""The sample corpus that comes with the package."""

from importlib import resources

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.formats import read

SPLITS = ("train", "dev", "test")


def sample(split: str = "train") -> list[Document]:
    """Sentences about fictional people and organisations, for demos and tests.

    A model wrote the text and the labels, so scores on them are not accuracy figures.

    Args:
        split: "train", "dev" or "test".
    """
    if split not in SPLITS:
        raise InputError(f"The sample has no split {split!r}. Choose from: {', '.join(SPLITS)}.")
    with resources.as_file(resources.files("tfjoint") / "data" / f"sample_{split}.jsonl") as path:
        return read(path)
