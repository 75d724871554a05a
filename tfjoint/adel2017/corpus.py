"""The paper's split of CoNLL04, rebuilt from the files of `tfjoint download conll04`.

The paper takes the test sentences of Gupta et al. (2016), and the end of their training sentences
as dev. Its code holds them in a Python 2 dict that it pickles and loads, so that is their order.
"""

from pathlib import Path

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.formats import read

# The cut that gives the entity counts of the paper's table 3.
_TRAINING_SENTENCES = 911


def read_split(folder: PathLike) -> dict[str, list[Document]]:
    """The `train`, `dev` and `test` sentences, from the folder that holds `conll04.corp`."""
    training, test = (
        _listed_ids(Path(folder, "gupta", f"{part}_indx_sentence.txt"))
        for part in ("training", "testing")
    )
    by_id = {document.id: document for document in read(Path(folder, "conll04.corp"))}
    if missing := {*training, *test}.difference(by_id):
        raise InputError(f"{Path(folder, 'conll04.corp')} lacks sentence {min(missing)}.")
    training = _python_2_order(_python_2_order(training))
    ids = {"train": training[:_TRAINING_SENTENCES], "dev": training[_TRAINING_SENTENCES:]}
    return {name: [by_id[n] for n in sorted(part)] for name, part in (ids | {"test": test}).items()}


def _listed_ids(path: Path) -> list[int]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        return [int(line.partition(":")[0]) for line in lines if line.strip()]
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read sentence numbers from {path} ({error}). Run `tfjoint download conll04`."
        ) from error


def _python_2_order(keys: list[int]) -> list[int]:
    """The order of a Python 2.7 dict into which these integers were put one by one."""

    def put(key: int) -> None:
        probe = perturbation = abs(key)
        while probe % size in slots:
            probe, perturbation = 5 * probe + perturbation + 1, perturbation >> 5
        slots[probe % size] = key

    size = 8
    slots: dict[int, int] = {}
    for key in keys:
        put(key)
        if 3 * len(slots) >= 2 * size:
            held, slots, size = sorted(slots.items()), {}, 1 << (4 * len(slots)).bit_length()
            for _, moved in held:
                put(moved)
    return [key for _, key in sorted(slots.items())]
