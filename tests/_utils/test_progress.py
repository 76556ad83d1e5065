import io
import sys
import threading

import pytest

from vrbehavior._utils import progress


class Screen(io.StringIO):
    def __init__(self):
        super().__init__()
        self.shows_bar = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "Reading" in text:
            self.shows_bar.set()
        return super().write(text)


@pytest.fixture(autouse=True)
def _at_once(monkeypatch):
    monkeypatch.setattr(progress, "DELAY_S", 0)
    monkeypatch.setenv("TERM", "xterm")


def test_a_terminal_gets_a_bar_even_during_one_long_call(monkeypatch):
    monkeypatch.setattr(progress, "_in_notebook", lambda: False)
    monkeypatch.setattr(sys, "stderr", Screen())
    with progress.progress("Reading", 1):
        assert sys.stderr.shows_bar.wait(60)


@pytest.mark.parametrize(("in_notebook", "shown"), [(True, "Reading: 25%"), (False, "")])
def test_a_notebook_gets_a_line_and_a_pipe_nothing(in_notebook, shown, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_in_notebook", lambda: in_notebook)
    with progress.progress("Reading", 4) as advance:
        advance(1)
    assert "".join(capsys.readouterr()).strip() == shown
