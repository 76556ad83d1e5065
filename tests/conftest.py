import os
import warnings
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import vrbehavior as vb
from vrbehavior.cli import main

os.environ.setdefault("MPLBACKEND", "agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real files. Where it is named, a missing file fails its test."""
    if not os.environ.get("VRBEHAVIOR_DATA"):
        pytest.skip("VRBEHAVIOR_DATA does not name the folder of real data")
    return Path(os.environ["VRBEHAVIOR_DATA"]).resolve()


@pytest.fixture(scope="session")
def real_log(data):
    return data / "khazoum-2025" / "mr_vr_action.csv"


@pytest.fixture(scope="session")
def real_study(real_log):
    return vb.read(real_log)


@pytest.fixture(scope="session")
def example():
    return vb.analyze(vb.read(vb.datasets.example_log()))


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@dataclass
class Result:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code, *capsys.readouterr())

    return run
