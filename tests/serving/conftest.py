import contextlib

import pytest

import tfjoint
from tfjoint.serving.reply import DEFAULT, read_reply, request


@pytest.fixture(scope="session")
def version(model, tmp_path_factory):
    """Shared, so no test may change it."""
    return tfjoint.export(model, tmp_path_factory.mktemp("serving") / "sample")


@pytest.fixture(scope="session")
def open_export():
    from tfjoint.serving.graph_mode import GraphModeExport

    return lambda folder: contextlib.closing(GraphModeExport(folder))


@pytest.fixture(scope="session")
def served(open_export, version):
    with open_export(version) as export:
        yield export


@pytest.fixture(scope="session")
def ask(served):
    def ask(documents, signature=DEFAULT, export=served):
        return read_reply(export.run(signature, request(documents, signature)), documents)

    return ask


@pytest.fixture(scope="session")
def documents():
    """Annotated sentences that the model was not trained on."""
    return tfjoint.sample("test")


@pytest.fixture(scope="session")
def assert_same():
    """Compares documents or their records: exactly, but for rounding in the scores."""

    def split(documents):
        records, scores = [], []
        for document in documents:
            record = dict(document) if isinstance(document, dict) else document.to_dict()
            for name in ("entities", "relations"):
                scores += [item["score"] for item in record[name]]
                record[name] = [{**item, "score": None} for item in record[name]]
            records.append(record)
        return records, scores

    def assert_same(actual, expected):
        (records, scores), (expected_records, expected_scores) = split(actual), split(expected)
        assert records == expected_records
        assert scores == pytest.approx(expected_scores, abs=1e-4)

    return assert_same
