"""Checking that an export, loaded as TF Serving loads it, answers as the model does."""

import contextlib
import dataclasses
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.models.extractor import Extractor
from tfjoint.notes import logger
from tfjoint.serving.graph_mode import GraphModeExport
from tfjoint.serving.reply import DEFAULT, GIVEN_ENTITIES, read_reply, request, signatures_for
from tfjoint.serving.signatures import THRESHOLD_VARIABLE

_FOREIGN_OPS = "PyFunc", "EagerPyFunc", "Addons>", "Xla", "_Xla"
_ROUNDING = 2e-6  # scores have six decimals


class _Tolerance(NamedTuple):
    relative_score: float
    share_of_texts: float


_FLOAT32 = _Tolerance(1e-3, 0)
# In 16 bits, two ways of fusing the same ops can tip a close decision.
_HALF_PRECISION = _Tolerance(0.1, 0.1)


class VerificationError(InputError):
    """The export would not work in a server, or not answer as the model does."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"The export failed its check and was not published. {problem}")


def verify(folder: Path, model: Extractor, threshold: float, documents: list[Document]) -> None:
    """Compare each signature at `threshold`, and at 0, where every pair shows its score."""
    cuts = (threshold, 0.0) if model.spec.schema.relation_types else (threshold,)
    cases = [(name, cut) for cut in cuts for name in signatures_for(model.extraction.trees)]
    # The session optimises its graph without the GIL, so the model can trace its own meanwhile.
    with ThreadPoolExecutor(1) as pool:
        served = pool.submit(_ask_export, folder, documents, also_at_zero=len(cuts) > 1)
        expected = [
            list(model.extraction.stream(documents, signature == GIVEN_ENTITIES, cut))
            for signature, cut in cases
        ]
    tolerance = _FLOAT32 if model.compute_dtype == "float32" else _HALF_PRECISION
    for (signature, _), ours, theirs in zip(cases, expected, served.result(), strict=True):
        wrong = [pair for pair in zip(ours, theirs, strict=True) if not _agree(*pair, tolerance)]
        if len(wrong) > tolerance.share_of_texts * len(documents):
            raise VerificationError(
                f"{signature} differs from the model on {len(wrong)} of {len(documents)} texts.\n"
                f"  model:  {wrong[0][0].to_dict()}\n  export: {wrong[0][1].to_dict()}"
            )
    if not model.pipeline.needs_entities and not any(d.entities for d in expected[0]):
        logger.warning(
            "The model finds no entity in the texts that check the export, so %s was not compared "
            "on real answers. Add texts of your own with --verify-on or verify_on=[...].",
            DEFAULT,
        )


def _ask_export(
    folder: Path, documents: list[Document], also_at_zero: bool
) -> list[list[Document]]:
    def answers(export: GraphModeExport) -> list[list[Document]]:
        names = signatures_for(export.trees)
        replies = (export.run(name, request(documents, name, export.trees)) for name in names)
        return [read_reply(reply, documents) for reply in replies]

    try:
        with contextlib.closing(GraphModeExport(folder)) as export:
            if missing := _missing_in_the_server(export.meta_graph.graph_def):
                raise ValueError(f"TF Serving cannot run {', '.join(sorted(missing))}.")
            as_saved = answers(export)
            if not also_at_zero:
                return as_saved
            export.assign(THRESHOLD_VARIABLE, 0.0)
            return as_saved + answers(export)
    except (tf.errors.OpError, ValueError) as error:
        raise VerificationError(f"It does not run: {str(error).strip()[:500]}") from error


def _missing_in_the_server(graph: Any) -> set[str]:
    """These run in this process, so only looking at the graph can find them."""
    functions = graph.library.function
    nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
    missing = {node.op for node in nodes if node.op.startswith(_FOREIGN_OPS)}
    if any("_XlaMustCompile" in f.attr and f.attr["_XlaMustCompile"].b for f in functions):
        missing.add("jit_compile")
    return missing


def _agree(ours: Document, theirs: Document, tolerance: _Tolerance) -> bool:
    left: list[Any] = [*ours.entities, *ours.relations]
    right: list[Any] = [*theirs.entities, *theirs.relations]
    return (ours.error, len(left)) == (theirs.error, len(right)) and all(
        dataclasses.replace(a, score=b.score) == b
        and math.isclose(a.score, b.score, rel_tol=tolerance.relative_score, abs_tol=_ROUNDING)
        for a, b in zip(left, right, strict=True)
    )
