"""The files of a pretrained model, named by its Hugging Face Hub id or its folder."""

import re
from pathlib import Path

from tfjoint.errors import InputError
from tfjoint.notes import logger


def is_hub_name(source: str) -> bool:
    return bool(re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", source))


def model_file(source: str, name: str, advice: str) -> Path | None:
    """None if the model has no such file. `advice` ends the message if a download fails."""
    folder = Path(source).expanduser()
    if folder.is_dir():
        return folder / name if (folder / name).is_file() else None
    if not is_hub_name(source):
        raise InputError(f"{source!r} is neither a folder nor a Hub name like 'owner/model'.")
    import huggingface_hub
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    try:
        cached = huggingface_hub.try_to_load_from_cache(source, name)
        if cached is not None:  # the cache also remembers which files do not exist
            return Path(cached) if isinstance(cached, str) else None
        logger.info("Downloading %s of %s", name, source)
        return Path(huggingface_hub.hf_hub_download(source, name))
    except Exception as error:  # the client's errors share no base class across its versions
        if isinstance(error, EntryNotFoundError) and not isinstance(error, LocalEntryNotFoundError):
            return None
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"Could not download {source!r} from the Hugging Face Hub ({cause}). {advice}"
        ) from error
