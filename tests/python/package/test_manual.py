"""The Python examples of the manual, and the notebook, run."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest
from support import CHECKOUT, ENVIRONMENT, command, python

PAGES = ["README.md", "docs/python.md", "docs/from-splink.md"]


@pytest.fixture(autouse=True)
def demo_without_a_browser(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(ENVIRONMENT, "BROWSER", "true")
    for name in ["BROWSER", "PYTHONPATH"]:
        monkeypatch.setenv(name, ENVIRONMENT[name])


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_a_page_run_in_order(page: str) -> None:
    command("init")
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", (CHECKOUT / page).read_text())
    assert blocks
    Path("page.py").write_text("\n".join(blocks))
    done = python("page.py")
    assert done.returncode == 0, done.stderr


def test_the_notebook_runs_and_draws() -> None:
    notebook = nbformat.read(CHECKOUT / "examples/matching.ipynb", as_version=4)
    nbclient.NotebookClient(notebook).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    drawn = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert all(part in drawn for part in ['class="bars"', 'class="histogram"', "<svg", "Open the workbench"])
