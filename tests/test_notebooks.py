import re
from pathlib import Path

import nbclient
import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)


@pytest.fixture(scope="module")
def kernel():
    """One for all notebooks, so that TensorFlow starts once."""
    manager = AsyncKernelManager()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFJOINT_QUICK", "1")
        patch.setenv("HF_HUB_OFFLINE", "1")
        run_sync(manager.start_kernel)()
    yield manager
    run_sync(manager.shutdown_kernel)(now=True)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@each_notebook
def test_the_notebook_runs_offline(path, kernel, tmp_path):
    notebook = nbformat.read(path, 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"%cd -q {tmp_path}\n%reset -f"))
    client = nbclient.NotebookClient(notebook, km=kernel)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    assert code_cells(notebook)[-1].outputs


@each_notebook
def test_the_notebook_is_committed_with_clean_outputs(path):
    cells = code_cells(nbformat.read(path, 4))
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert outputs and all(output.output_type != "error" for output in outputs)
    for output in outputs:
        output.get("data", {}).pop("image/png", None)
    assert not re.search(r"""[\s"'>(]/\w+/[\w.-]+/""", str(outputs)), "a machine's path is shown"
