from contextlib import ExitStack

import pytest

from tests.task.participant import driving
from vrbehavior.task.analyses import Analyses


@pytest.fixture(scope="module")
def browser():
    if not driving.CHROMIUM:
        pytest.skip("chromium is not on the path")
    with driving.chromium() as browser:
        yield browser


@pytest.fixture
def lab(browser, tmp_path, monkeypatch):
    """Call it to plan and serve a study. No page may have had an error by the end of the test."""
    # The verdict on a finished session would start another Python each time.
    monkeypatch.setattr(Analyses, "result", lambda *_, inputs: None)
    with ExitStack() as stack:
        labs = []

        def start(task_toml="", **design):
            folder = tmp_path / f"plan{len(labs)}"
            labs.append(stack.enter_context(driving.Lab(browser, folder, task_toml, **design)))
            return labs[-1]

        yield start
        assert [error for one in labs for person in one.people for error in person.errors] == []
