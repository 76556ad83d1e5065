import os
import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

import vrbehavior as vb
from docs import make_pages
from tests.helpers import ROOT, write

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("modeling/*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", make_pages.PAGES)
def test_made_pages_are_current(name):
    """The API page holds every public name and signature, so this also pins the API."""
    assert (ROOT / "docs" / name).read_text("utf-8") == make_pages.PAGES[name]()


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_python_examples_run(tmp_path):
    script = "\n".join(block for page in PAGES for block in blocks(page, "python"))
    assert "vb.analyze" in script
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_the_log_that_we_recommend_needs_no_layout(tmp_path):
    (example,) = blocks(ROOT / "docs" / "your-files.md", "csv")
    trial = vb.analyze(vb.read(write(tmp_path / "log.csv", example))).trials.iloc[0]
    assert trial[["disparity_deg", "correct", "n_actions", "residual_deg"]].tolist() == [
        120,
        True,
        1,
        113.4,
    ]


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("analysis_notebooks/*.ipynb")), ids=lambda path: path.stem
)
def test_a_notebook_runs_from_top_to_bottom(path, tmp_path, request, monkeypatch):
    if "khazoum_2025" in path.read_text("utf-8"):
        monkeypatch.setenv("VRBEHAVIOR_DATA", str(request.getfixturevalue("data")))
    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.setenv("PATH", os.pathsep.join([sys.exec_prefix + "/bin", os.environ["PATH"]]))
    notebook = NotebookClient(
        nbformat.read(path, 4), resources={"metadata": {"path": tmp_path}}
    ).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output for output in outputs if output.get("name") == "stderr"]
