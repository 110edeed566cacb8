"""The example notebook, in a real kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "measurements" / "first-day.ipynb"


def test_the_notebook_shows_tables_and_figures_that_say_simulated(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, timeout=600).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output for output in outputs if output.output_type == "error"]
    bring_up, keys, reading, run, frame = (o.data["text/html"] for o in outputs if "data" in o)
    for html in (bring_up, keys, reading, run, frame):
        assert "<table" in html
        assert "simulated" in html.lower()
    assert "300 MHz" in keys
    assert "data:image/png" in run
