import json
import os
import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

import vrbehavior as vb
from tests.helpers import ROOT, write

PAGES = [page for where in ("", "modeling/", "docs/") for page in sorted(ROOT.glob(f"{where}*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("table", ["trials", "samples", "actions", "exclusions"])
def test_the_page_of_columns_agrees_with_the_schema(table):
    page = (ROOT / "docs" / "columns.md").read_text("utf-8")
    section = page.partition(f"## {table}\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \| (\w+) \| (.*) \|$", section, re.MULTILINE)
    fields = json.loads((ROOT / "data_schema" / f"{table}.json").read_text("utf-8"))["fields"]
    own = fields if table == "trials" else fields[4:]  # the key is described once
    for (name, kind, meaning), field in zip(rows, own, strict=True):
        assert (name, kind) == (field["name"], field["type"])
        assert meaning.startswith(field["description"])


def test_the_citation_and_the_changelog_are_of_this_version():
    assert f"\nversion: {vb.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"\n## {vb.__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")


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
