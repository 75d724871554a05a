"""Dependency parses from spaCy, for text that has none."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

from tfjoint.documents import Document
from tfjoint.errors import InputError


def parse_with_spacy(
    texts: Iterable[str | Document], pipeline: Any = "en_core_web_sm"
) -> Iterator[Document]:
    """Each text as a document with a parse. Its text, offsets and annotations stay as they are.

    Args:
        pipeline: a spaCy pipeline with a parser, or its name or folder.
    """
    if isinstance(texts, str | Document):
        raise InputError("Expected a list of texts. Put a single one in a list: [text].")
    nlp = pipeline if hasattr(pipeline, "pipe") else _load(pipeline)

    def inputs() -> Iterator[tuple[str, Document]]:
        for text in texts:
            document = Document(text) if isinstance(text, str) else text
            if len(document.text) > nlp.max_length:
                raise InputError(
                    f"{document.source or 'A text'}: spaCy parses at most {nlp.max_length:,} "
                    "characters. Split it into several documents."
                )
            yield document.text, document

    return (
        dataclasses.replace(document, parse=_dependencies(parsed))
        for parsed, document in nlp.pipe(inputs(), as_tuples=True)
    )


def _load(name: Any) -> Any:
    try:
        import spacy

        return spacy.load(name, exclude=["ner", "lemmatizer"])
    except ImportError as error:
        raise InputError(f"Parsing needs spaCy ({error}): install the `vectors` extra.") from error
    except OSError as error:
        raise InputError(
            f"Could not load the spaCy pipeline {name!r}. Get it with `python -m spacy download`."
        ) from error


def _dependencies(parsed: Any) -> dict[str, list]:
    """spaCy makes tokens of line ends and runs of spaces; here they are left out."""
    tokens = [token for token in parsed if not token.is_space]
    if tokens and not parsed.has_annotation("DEP"):
        raise InputError("This spaCy pipeline has no dependency parser.")
    numbers = {token.i: number for number, token in enumerate(tokens, 1)}
    return {
        "words": [token.text for token in tokens],
        "tags": [token.tag_ or token.pos_ for token in tokens],
        "heads": [
            next((numbers[above.i] for above in token.ancestors if not above.is_space), 0)
            for token in tokens
        ],
        "labels": [token.dep_ for token in tokens],
    }
