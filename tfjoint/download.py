"""Public corpora, fetched from pinned addresses and checked against their SHA-256."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from tfjoint.errors import InputError
from tfjoint.files import PathLike, replacing
from tfjoint.notes import logger

TIMEOUT_SECONDS = 30
MAX_BYTES = 100_000_000  # far above any of our files; stops a server that never ends


class RemoteFile(NamedTuple):
    """`path` is where the file goes within the corpus's folder."""

    path: str
    url: str
    sha256: str


class Corpus(NamedTuple):
    credit: str
    files: tuple[RemoteFile, ...]


_GITHUB = "https://raw.githubusercontent.com"
_TF_MTRNN = f"{_GITHUB}/pgcool/TF-MTRNN/257d75d96c4f446c16bb0af491f2cc34229c8baa/data/CoNLL04"
_TABLERT = f"{_GITHUB}/YoumiMa/TablERT/4eab904878edd5a12dd9dbac021b1f958461dfe2/data/datasets"
_TANL = f"{_GITHUB}/JerryHao2001/thesis-tanl/79612fe4a2cfbd5a53b928c5224b7742a7a1515d/data/scierc"
_GUM = f"{_GITHUB}/amir-zeldes/gum/72ce5ac14978a324c2fd18d49484e65292cbe316"


def _listed(checksums: str, base_url: str) -> tuple[RemoteFile, ...]:
    """The files that a list in the package names, as `sha256sum` writes it."""
    lines = (Path(__file__).with_name("data") / checksums).read_text("utf-8").splitlines()
    return tuple(
        RemoteFile(path, f"{base_url}/{path}", sha256) for sha256, path in map(str.split, lines)
    )


def _files(folder: str, base_url: str, checksums: dict[str, str]) -> list[RemoteFile]:
    return [
        RemoteFile(f"{folder}/{name}", f"{base_url}/{name}", sha256)
        for name, sha256 in checksums.items()
    ]


CORPORA = {
    "conll04": Corpus(
        "CoNLL04 was labelled by Roth and Yih (2004). The splits are those of Gupta et al. "
        "(2016) and of Eberts and Ulges (2020). No licence is stated.",
        (
            RemoteFile(
                "conll04.corp",
                f"{_TF_MTRNN}/corp.tsv",
                "6310788c108fe573c76b2ebeb1acad4370141f320b32177b7b76be6115d06cd6",
            ),
            *_files(
                "gupta",
                _TF_MTRNN,
                {
                    "testing_indx_POS_sentence.txt": (
                        "1ed0d926bafba7b06f351118d3d592ed31d702152b75ca3de6494c56c67d8ff3"
                    ),
                    "testing_indx_ner_sentence_BILOU.txt": (
                        "59a4ef1274a037e2c594b391fc65a35089a222eb92b062d4901ac4f0de7f1383"
                    ),
                    "testing_indx_sentence.txt": (
                        "cf10c77691f6d3e80ccd3764b6a0b05e4ef05d63ef2db1346614ca70793bd2ed"
                    ),
                    "training_indx_POS_sentence.txt": (
                        "2c8e954c5370f16034ccb9e227e39920f2eaae5c0c9ee407204a053d142e177c"
                    ),
                    "training_indx_ner_sentence_BILOU.txt": (
                        "088a5b8873fba1abbc6b3e2f13d6b488db3103b08fbd3a6a5a5aeb62446906e6"
                    ),
                    "training_indx_sentence.txt": (
                        "0477734cac7eb562c4b9718a09f13fe47da9df4af8bc3cc748bc76ff85e01be0"
                    ),
                },
            ),
            *_files(
                "spert",
                f"{_TABLERT}/conll04",
                {
                    "conll04_train.json": (
                        "65c52d5b6134c72c44277c74c5ecb354bf33aa352fc7b856edf6bda0bb436eea"
                    ),
                    "conll04_dev.json": (
                        "3965a5110a79671fb74a78c0fd0113c4da6583c3833bd418c1ca414bb491e010"
                    ),
                    "conll04_test.json": (
                        "347f45cf181b5641d2373248a1af0592954415234f72536835dde1df1b504556"
                    ),
                    "conll04_types.json": (
                        "9244d21d2640430f03eda97f59ce3e0a28a766964b1c04683c80656b5e505ad8"
                    ),
                },
            ),
        ),
    ),
    "scierc": Corpus(
        "SciERC was labelled by Luan et al. (2018). These are third-party copies. "
        "No licence is stated.",
        (
            *_files(
                "dygie",
                _TANL,
                {
                    "train.json": (
                        "a1e656c4de5d5552c1fba0e5416ad10541e711e0723cec71ffa11179aa33060d"
                    ),
                    "dev.json": (
                        "56e16fa779f8315ad49826223c206803022f9a2148f8dc14ba8436748cca0a8a"
                    ),
                    "test.json": (
                        "82aaf0bf709c4da8bcaf28463e18fc6671eb7fe739f7312226dc18f3efff9989"
                    ),
                },
            ),
            *_files(
                "spert",
                f"{_TABLERT}/scierc",
                {
                    "scierc_train.json": (
                        "40879beb794a2d947c60f4e7e936c269b5f35ce516e9e155cbff1feea0c3e8da"
                    ),
                    "scierc_dev.json": (
                        "77506c1a9d9e6a3f596fdce937a1d80679c24df75a8b7cb836737c2a43ff0ec0"
                    ),
                    "scierc_test.json": (
                        "ecc88eca58a88cf2087aaa996dada9edad433c3c2f3f8f5be93625b098c20703"
                    ),
                    "scierc_types.json": (
                        "c092a29d28cc0186b5846c1c56e844e3cb07c6f5196c2efdf432888119434a85"
                    ),
                },
            ),
        ),
    ),
    "gum": Corpus(
        "GUM 11.1 (Zeldes 2017) was labelled by the annotators that its LICENSE.txt names. These "
        "are six of its genres. The annotations are under CC BY 4.0, and the texts under "
        "CC BY 4.0, CC BY-SA 3.0 or CC BY 2.5.",
        _listed("gum.sha256", _GUM),
    ),
}


def download(name: str, out: PathLike) -> Path:
    """Fetch the corpus into `out/name` and return that folder. Files already right are kept."""
    if name not in CORPORA:
        raise InputError(f"Unknown corpus {name!r}. Choose from {', '.join(CORPORA)}.")
    folder = Path(out, name)
    for file in CORPORA[name].files:
        target = folder / file.path
        try:
            if target.is_file() and hashlib.sha256(target.read_bytes()).hexdigest() == file.sha256:
                continue
            logger.info("Downloading %s", target)
            with replacing(target) as staged:
                staged.write_bytes(_fetch(file))
        except OSError as error:
            raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    logger.info("%s", CORPORA[name].credit)
    return folder


def _fetch(file: RemoteFile) -> bytes:
    # Imported here because they are slow to load, and the command line needs `CORPORA` for --help.
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(file.url, timeout=TIMEOUT_SECONDS) as response:
            content: bytes = response.read(MAX_BYTES)
    except (OSError, HTTPException) as error:
        raise InputError(
            f"Cannot download {file.url}: {error}. Check the connection and run the command "
            "again; finished files are kept."
        ) from error
    if (found := hashlib.sha256(content).hexdigest()) != file.sha256:
        raise InputError(
            f"{file.url} gave {len(content):,} bytes with the SHA-256 {found}, not {file.sha256}. "
            "The download was cut short or altered, and was not saved."
        )
    return content
