"""Teaching a fast model with a slow one's answers on plain text."""

import dataclasses
import re
from collections.abc import Iterable, Iterator
from typing import Any

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import PathLike, require_writable
from tfjoint.models import as_model, choose_settings
from tfjoint.models.extraction import checked_threshold
from tfjoint.models.extractor import Extractor
from tfjoint.notes import Notes, logger
from tfjoint.tokens import SENTENCE_ENDS
from tfjoint.training.recipe import MAX_STEPS, require_count, split, train

# An epoch shows each text this many times. A relation is marked in as many of them as the
# teacher's confidence says, so that on average the student learns that confidence.
COPIES = 4
EPOCHS = 8
_REPORT_EVERY = 2000


def distill(
    teacher: Extractor | PathLike,
    documents: Iterable[Document],
    unlabelled: Iterable[str | Document],
    dev: Iterable[Document] | None = None,
    *,
    threshold: float | None = None,
    out: PathLike | None = None,
    epochs: int | None = None,
    **options: Any,
) -> Extractor:
    """Train a student on `documents` and on what `teacher` finds in `unlabelled`.

    Args:
        teacher: a model, or its file, that knows every label in `documents`.
        unlabelled: plain texts. Any annotations are ignored, and so are texts that are also in
            `documents` or `dev`.
        threshold: the confidence that the teacher needs to mark a relation, in place of its own.
        options: as for `train`. The student is a `cnn` unless they say otherwise.
    """
    if isinstance(unlabelled, str | Document):
        raise InputError("Expected a list of unlabelled texts, such as tfjoint.read(path) returns.")
    # The teacher may take long, so whatever else can be refused is refused first.
    require_count("epochs", epochs)
    if threshold is not None:
        checked_threshold(threshold)
    if out is not None:
        require_writable(out)
    own = {
        k: v for k, v in options.items() if k not in ("preset", "init", "precision", "callbacks")
    }
    if options.get("init") is not None:
        options["init"] = as_model(options["init"])
    settings = choose_settings(options.get("preset"), options.get("init"), own)
    training, dev = split(documents, dev)
    texts = _new_texts(unlabelled, [*training, *dev])
    teacher = as_model(teacher)
    _require_same_labels(teacher, training)

    guessed = list(_labelled_by(teacher, texts, threshold))
    # Annotations are worth more than guesses, so they make up a quarter of the text at least.
    repeats = max(COPIES, COPIES * _words(guessed) // (3 * _words(training)))
    mixed = training * repeats + [copy for document in guessed for copy in soft_copies(document)]
    steps = _words(mixed) // settings.batch_tokens + 1
    epochs = epochs or max(1, min(EPOCHS, MAX_STEPS // steps))
    return train(mixed, dev, out=out, epochs=epochs, **options)


def soft_copies(document: Document) -> Iterator[Document]:
    for number in range(COPIES):
        cut = (number + 0.5) / COPIES
        relations = [r for r in document.relations if r.score is None or r.score >= cut]
        yield dataclasses.replace(document, relations=relations)


def _new_texts(unlabelled: Iterable[str | Document], annotated: list[Document]) -> list[Document]:
    notes, known, texts = Notes(), {_letters(d.text) for d in annotated}, {}
    for number, item in enumerate(unlabelled):
        if not isinstance(item, str | Document):
            raise InputError(f"Unlabelled text {number} is a {type(item).__name__}, not a string.")
        document = Document(item) if isinstance(item, str) else item
        where = document.source or f"unlabelled text {number}"
        whole = _letters(document.text) in known
        for part in [document.text] if whole else _parts(document.text):
            if (key := _letters(part)) in known:
                notes.add("texts left out: also in the labelled or dev data", where)
            elif key in texts:
                notes.add("texts left out: the same as an earlier one", where)
            else:
                texts[key] = Document(part, source=where)
    notes.report("In the unlabelled text:")
    if not texts:
        raise InputError("There is no unlabelled text that is not also in the labelled data.")
    return list(texts.values())


def _parts(text: str) -> list[str]:
    """The lines if most end a sentence. Otherwise sentences run over them, so the paragraphs."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if 2 * sum(line[-1] in SENTENCE_ENDS for line in lines) >= len(lines):
        return lines
    return [paragraph for paragraph in re.split(r"\n\s*\n", text) if paragraph.strip()]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold())) or text


def _words(documents: list[Document]) -> int:
    """About one for each five characters, which also holds for text without spaces."""
    return sum(len(document.text) for document in documents) // 5 + 1


def _require_same_labels(teacher: Extractor, training: list[Document]) -> None:
    """A label on one side only would be taught as absent by the other."""
    schema = teacher.spec.schema
    theirs = {*schema.entity_types, *schema.relation_types}
    ours = {e.type for d in training for e in d.entities if e.type}
    ours |= {r.type for d in training for r in d.relations}
    if lacking := ours - theirs:
        raise InputError(
            f"The teacher does not know the labels {', '.join(sorted(lacking))}. Train it on the "
            "same annotations first."
        )
    if extra := theirs - ours:
        raise InputError(
            f"The annotations lack the teacher's labels {', '.join(sorted(extra))}. Give those "
            "that it was trained on."
        )


def _labelled_by(
    teacher: Extractor, texts: list[Document], threshold: float | None
) -> Iterator[Document]:
    logger.info("The teacher is reading %s texts.", f"{len(texts):,}")
    for done, found in enumerate(teacher.extraction.stream(texts, False, threshold), 1):
        if found.error:
            raise InputError(f"{found.source}: {found.error}.")
        if done % _REPORT_EVERY == 0:
            logger.info("It has read %s.", f"{done:,}")
        yield found
