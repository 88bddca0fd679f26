"""The notebooks are stored without outputs, run, draw, and leave missions and their reports."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import navkit as nk

NOTEBOOKS = sorted((Path(__file__).resolve().parents[2] / "notebooks").glob("*.ipynb"))
assert NOTEBOOKS  # or the tests below would be skipped
PLOTLY = "application/vnd.plotly.v1+json"


@pytest.fixture(params=NOTEBOOKS, ids=lambda path: path.stem)
def notebook(request):
    return nbformat.read(request.param, as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_no_outputs_are_stored(notebook):
    nbformat.validate(notebook)
    assert not any(cell.outputs or cell.execution_count for cell in code_cells(notebook))


def test_it_runs_and_draws(notebook, tmp_path, monkeypatch):
    monkeypatch.delenv("PLOTLY_RENDERER", raising=False)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": str(tmp_path)}}).execute()

    drawing = [cell for cell in code_cells(notebook) if "nk.show" in cell.source]
    assert len(drawing) >= 2
    for cell in drawing:
        (figure,) = (output.data[PLOTLY] for output in cell.outputs if PLOTLY in output.get("data", {}))
        assert figure["data"]
    printed = "".join(output.get("text", "") for cell in code_cells(notebook) for output in cell.outputs)
    assert "NavkitWarning" not in printed
    missions, reports = list(tmp_path.glob("*.plan")), list(tmp_path.glob("*.html"))
    assert missions
    assert all(nk.read_mission(each).items for each in missions)
    assert reports
    assert all("proved clear" in each.read_text("utf-8").partition("</title>")[0] for each in reports)
