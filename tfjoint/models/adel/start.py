"""The labels, limits and word vectors that a model starts from."""

from dataclasses import replace

import numpy as np

from tfjoint.alignment import align_all
from tfjoint.documents import Document
from tfjoint.models.adel.sentences import MAX_TOKENS
from tfjoint.models.adel.settings import AdelSettings
from tfjoint.models.adel.signatures import count_signatures
from tfjoint.models.spec import Spec
from tfjoint.models.start import Start, learn_start
from tfjoint.notes import Notes
from tfjoint.schema import MAX_NEIGHBOURS

# Tables list frequent words first, and these decide which directions are kept.
_ROWS_ANALYSED = 30_000


def prepare(documents: list[Document], settings: AdelSettings, base: Spec | None) -> Start:
    corpus = align_all(documents, Notes(), settings.own_tokens)
    spec, pretrained = learn_start(corpus, settings, base)
    # The model reaches across a whole sentence, and no further.
    schema = replace(
        spec.schema,
        width=MAX_TOKENS,
        reach=MAX_TOKENS,
        neighbours=MAX_NEIGHBOURS,
        blank_lines_split=True,
    )
    signatures = count_signatures(corpus, base.extras["signatures"] if base else [])
    spec = replace(spec, schema=schema, extras={"signatures": signatures})
    if pretrained and spec.vocabulary.size > settings.vector_size:
        pretrained = {"vectors": [_reduced(pretrained["vectors"][0], settings.vector_size)]}
        spec = replace(spec, vocabulary=replace(spec.vocabulary, size=settings.vector_size))
    return Start(spec, pretrained)


def _reduced(table: np.ndarray, size: int) -> np.ndarray:
    """The first principal components of a centred table, with a mean square of 1 again."""
    frequent = table[:_ROWS_ANALYSED].astype(np.float32)
    _, directions = np.linalg.eigh(frequent.T @ frequent)
    directions = directions[:, : -size - 1 : -1]
    directions /= np.sqrt(np.square(frequent @ directions).mean()) + 1e-12
    return (table.astype(np.float32) @ directions).astype(np.float16)
