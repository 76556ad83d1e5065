"""What the tests and the docstrings' examples both need."""

import os
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

os.environ.setdefault("MPLBACKEND", "agg")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # test files run in parallel, one to a core
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
plt.switch_backend("agg")


@pytest.fixture(autouse=True)
def _leave_nothing_behind(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):  # an example may write files
        data = os.environ.get("VRBEHAVIOR_DATA")
        if data:
            monkeypatch.setenv("VRBEHAVIOR_DATA", str(Path(data).resolve()))
        elif "khazoum_2025()" in request.node.dtest.docstring:
            pytest.skip("VRBEHAVIOR_DATA does not name the folder of real data")
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
    yield
    plt.close("all")
