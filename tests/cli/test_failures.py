"""What goes wrong outside the data gets a message and exit status 2, and leaves nothing behind."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import vrbehavior as vb
from tests.helpers import small_log, write
from vrbehavior._utils.files import whole_file, whole_folder
from vrbehavior.data import storage
from vrbehavior.io.export import tables

LONG = "n" * 300


@pytest.fixture(autouse=True)
def _log(in_tmp):
    write("log.csv", small_log())


def assert_refused(done, message):
    assert (done.code, message in done.err) == (2, True), done.err
    assert [path.name for path in Path().iterdir()] == ["log.csv"]


@pytest.mark.parametrize(
    "arguments",
    [
        "count-actions {}.csv",
        "count-actions log.csv --layout {}",
        "count-actions log.csv --participants {}",
        "count-actions log.csv -o a.csv --actions {}.csv",
        "convert log.csv -o {}",
        "convert log.csv -o new/folders/{}",
        "report log.csv -o {}.html",
    ],
)
def test_a_name_that_is_too_long(cli, arguments):
    assert_refused(cli(*arguments.format(LONG).split()), "name too long")


@pytest.mark.parametrize("command", ["count-actions", "convert"])
def test_a_full_disk(cli, monkeypatch, command):
    def fill(_, stream):
        stream.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(tables, "write_csv", fill)
    monkeypatch.setattr(storage, "write_csv", fill)
    assert_refused(cli(command, "log.csv", "-o", "out"), "The disk is full")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_behind_standard_output():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "vrbehavior", "check", "log.csv"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr


def test_a_folder_that_cannot_be_written(cli, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert_refused(cli("count-actions", "log.csv", "-o", "a.csv"), "Permission denied")


def test_a_saved_folder_that_cannot_be_written_stays(cli, monkeypatch):
    vb.read("log.csv").save("saved")
    monkeypatch.setattr(os, "access", lambda path, mode: (Path(path).name, mode) != ("saved", 2))
    done = cli("convert", "log.csv", "-o", "saved")
    assert (done.code, "Permission denied" in done.err) == (2, True)
    assert sorted(path.name for path in Path().iterdir()) == ["log.csv", "saved"]


@pytest.mark.parametrize("whole", [whole_file, whole_folder])
def test_sigterm_leaves_no_draft(whole):
    def write_until_stopped():
        with whole(Path("out")) as draft:
            draft.touch()
            assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(SystemExit, match="143"):
        write_until_stopped()
    assert [path.name for path in Path().iterdir()] == ["log.csv"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_damaged_or_missing_manifest(cli):
    vb.analyze(vb.read("log.csv")).save("saved")
    path = Path("saved/vrbehavior.json")
    whole = json.loads(path.read_text())
    changes = [{key: value} for key in whole.keys() - {"written_by"} for value in (None, [7])]
    changes += [{"settings": {"detector": {"rate_hz": "fast"}}}]
    for text in ["", "[]", path.read_text()[:99], *(json.dumps(whole | c) for c in changes)]:
        path.write_text(text)
        done = cli("count-actions", "saved")
        assert (done.code, "vrbehavior.json: this file is damaged" in done.err) == (2, True), text
    path.unlink()
    assert "it has no vrbehavior.json" in cli("count-actions", "saved").err


def test_only_clutter_may_be_lost_when_a_folder_is_saved_again():
    study = vb.read("log.csv")
    study.save("saved")
    write("saved/.DS_Store", "")
    study.save("saved")
    write("saved/.notes", "mine")
    with pytest.raises(vb.InputError, match=r"it holds \.notes"):
        study.save("saved")
