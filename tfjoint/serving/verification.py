"""Checking that an export, loaded as TF Serving loads it, answers as the model does."""

import contextlib
import dataclasses
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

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
_RELATIVE_ROUNDING, _IN_16_BITS = 1e-3, 0.1
# Two ways of fusing the same ops round differently, which can tip a close decision: a threshold,
# or which of two nearly equal values k-max pooling keeps.
_SHARE_TIPPED = 0.1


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
        served = pool.submit(_ask_export, folder, documents, len(cuts) > 1)
        expected = [
            list(model.extraction.stream(documents, signature == GIVEN_ENTITIES, cut))
            for signature, cut in cases
        ]
    for (signature, _), ours, theirs in zip(cases, expected, served.result(), strict=True):
        _compare(signature, list(zip(ours, theirs, strict=True)), model.compute_dtype != "float32")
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


def _compare(signature: str, pairs: list[tuple[Document, Document]], in_16_bits: bool) -> None:
    """Each pair is the model's answer and the export's."""
    tolerance = _IN_16_BITS if in_16_bits else _RELATIVE_ROUNDING
    wrong = [pair for pair in pairs if not _agree(*pair, tolerance)]
    refused = [(ours, theirs) for ours, theirs in wrong if ours.error != theirs.error]
    # Texts in which neither finds anything must not make up for those in which they differ.
    telling = sum(in_16_bits or bool(ours.entities or theirs.entities) for ours, theirs in pairs)
    if refused or len(wrong) > _SHARE_TIPPED * telling:
        ours, theirs = (refused or wrong)[0]
        raise VerificationError(
            f"{signature} differs from the model on {len(wrong)} of {len(pairs)} texts.\n"
            f"  model:  {ours.to_dict()}\n  export: {theirs.to_dict()}"
        )


def _agree(ours: Document, theirs: Document, tolerance: float) -> bool:
    left: list[Any] = [*ours.entities, *ours.relations]
    right: list[Any] = [*theirs.entities, *theirs.relations]
    return (ours.error, len(left)) == (theirs.error, len(right)) and all(
        dataclasses.replace(a, score=b.score) == b
        and math.isclose(a.score, b.score, rel_tol=tolerance, abs_tol=_ROUNDING)
        for a, b in zip(left, right, strict=True)
    )
