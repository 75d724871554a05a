"""Lists of names, one name a line."""

from pathlib import Path

from tfjoint.errors import InputError
from tfjoint.formats.source import opened
from tfjoint.notes import Notes

MAX_LEXICONS = 30  # a node's matches are the bits of one int32
MAX_NAMES = 2_000_000
MAX_NAME_CHARACTERS = 200


def read_lexicons(sources: str | list[str]) -> list[list[str]]:
    """Each file is one lexicon. A folder stands for its files, in order of name."""
    if isinstance(sources, str):
        sources = [] if sources.lower() == "none" else [sources]
    files = [file for source in sources for file in _files(Path(source).expanduser())]
    if len(files) > MAX_LEXICONS:
        raise InputError(f"There are {len(files):,} lexicons; the limit is {MAX_LEXICONS}.")
    notes, room = Notes(), MAX_NAMES
    lexicons = []
    for file in files:
        lexicons.append(_names(file, room, notes))
        room -= len(lexicons[-1])
    notes.report("Reading the lexicons:")
    return lexicons


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.iterdir() if file.is_file() and file.name[0] != ".")
    if not files:
        raise InputError(f"The folder {path} holds no lexicons.")
    return files


def _names(path: Path, room: int, notes: Notes) -> list[str]:
    """Without spaces, so that `Coca-Cola` matches however it was tokenized."""
    names: set[str] = set()
    with opened(path) as source:
        for number, line in source.lines():
            name = "".join(line.split())
            if len(name) > MAX_NAME_CHARACTERS:
                notes.add(
                    f"names left out: over {MAX_NAME_CHARACTERS} characters", source.at(number)
                )
            elif name:
                names.add(name)
            if len(names) > room:
                raise InputError(f"{source.at(number)}: lexicons hold at most {MAX_NAMES:,} names.")
    if not names:
        raise InputError(f"The lexicon {path} holds no names. Write one name a line.")
    return sorted(names)
