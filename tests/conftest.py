import os
import warnings
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import vrbehavior as vb
from tests.helpers import analyzed
from vrbehavior.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Keep bytes out of test names: archives hold the time, and workers must agree on the names."""
    return argname if isinstance(val, bytes) else None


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
def published(data):
    return vb.analyze(vb.read(vb.datasets.khazoum_2025()), method="published")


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


THIN = {
    "one participant": lambda log: log[log["subject_ID"] == "simulated-01"],
    "one trial": lambda log: log[log["thumbstick_angle"] != "[]"].head(1),
    "one disparity": lambda log: log[log["angular_disparity"] == 60],
    "an empty cell": lambda log: log[
        (log["subject_ID"] != "simulated-01") | (log["angular_disparity"] != 180)
    ],
    "no traces": lambda log: log.drop(columns=["thumbstick_angle", "thumbstick_time_sec"]),
    "no actions": lambda log: log.assign(thumbstick_angle="[]", thumbstick_time_sec="[]"),
    "no right answer": lambda log: log.assign(
        trial_condition="Match", response_decision="Mismatch"
    ),
    "no variance": lambda log: log.assign(
        response_time_sec=9, cohort_ID=log.index // 32 % 2, object_angles="{'1': 0, '2': 0}"
    ),
    "only traces": lambda log: log[
        ["subject_ID", "trial_ID", "thumbstick_angle", "thumbstick_time_sec"]
    ],
}


@pytest.fixture(scope="session", params=THIN)
def thin(request):
    """Studies that cannot give every result."""
    return analyzed(THIN[request.param](vb.synthetic.quest_log(4, 32).log))
