"""Someone who withdrew is never published again, and the record of them is never published."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import write
from vrbehavior.sharing.withdrawals import FILE

pytestmark = [pytest.mark.usefixtures("in_tmp"), pytest.mark.filterwarnings("ignore::UserWarning")]

PEOPLE = ["Ada", "Yusuf", "Quill"]


def trials_of(*names):
    rows = [(name, trial, 60, 1, 1.25 + trial) for name in names for trial in (1, 2)]
    return pd.DataFrame(rows, columns=["participant", "trial", "disparity_deg", "correct", "rt_s"])


@pytest.fixture
def withdrew(cli):
    """Quill has withdrawn from a study with a folder for each person, and a sheet elsewhere."""
    for name in PEOPLE:
        write(f"lab/logs/{name}/day1.csv", trials_of(name))
    write("desk/people.csv", pd.DataFrame({"id": PEOPLE, "age": 20}))
    options = ["--participants", "desk/people.csv", "--withdrawn", "Quill"]
    assert cli("share", "lab/logs", "-o", "out/public", *options).code == 0


def n_withdrawn(folder):
    return vb.read(folder).settings.get("n_withdrawn", 0)


@pytest.mark.parametrize(
    "options",
    [
        ["lab/logs", "-o", "out/public"],
        ["lab/logs", "-o", "elsewhere/new"],
        ["lab", "-o", "new", "--keep-names"],
        ["lab/logs/Quill/day1.csv", "-o", "new"],
        ["lab/logs", "-o", "new", "--withdrawn", "Ada"],
        ["copy/logs", "-o", "new"],
        ["saved", "-o", "new"],
        ["merged.csv", "-o", "out/public"],
        ["renamed.csv", "-o", "out/public"],
        ["lab/study.toml", "-o", "new"],
    ],
    ids=" ".join,
)
def test_a_later_run_that_would_bring_them_back_is_refused(cli, withdrew, options):
    shutil.copytree("lab", "copy")
    vb.read("lab/logs").save("saved")
    write("merged.csv", trials_of("Ada", "QUILL"))
    write("renamed.csv", trials_of("control-Ada", "control-Quill"))
    write("lab/study.toml", 'version = 1\n[data]\nlogs = "logs"\n')
    Path("out/public.key.csv").unlink()
    before = set(Path().rglob("*"))
    result = cli("share", *options)
    assert (result.code, "withdrew earlier" in result.err) == (2, True), result.err
    assert set(Path().rglob("*")) == before


def test_python_is_refused_too_and_naming_them_again_settles_it(withdrew):
    study = vb.read("lab/logs")
    with pytest.raises(vb.InputError, match=r"'Quill' withdrew earlier.*withdrawn=.*delete their"):
        vb.share(study, "new")
    assert vb.share(study, "new", withdrawn="Quill")["participant"].nunique() == 2


def test_only_the_private_files_name_them(withdrew):
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    assert [path for path in files if b"quill" in path.read_bytes().lower()] == [Path("out", FILE)]
    assert set(Path().rglob(FILE)) == {Path("out", FILE), Path("lab/logs", FILE)}


def test_they_still_count_once_their_logs_are_deleted(cli, withdrew):
    shutil.rmtree("lab/logs/Quill")
    assert cli("share", "lab/logs", "-o", "new").code == 0
    assert cli("share", "lab/logs", "-o", "out/public", "--withdrawn", "Ada").code == 0
    assert (n_withdrawn("new"), n_withdrawn("out/public")) == (1, 2)
    write("lab/logs/Yusuf/day1.csv", trials_of("Yusuf").assign(partner="Quill"))
    shared = vb.share(vb.read("lab/logs"), "named", keep_names=True, withdrawn="Ada")
    assert set(shared["partner"]) == {"withdrawn"}


def test_another_study_may_use_the_same_name(cli, withdrew):
    write("lab/other/log.csv", trials_of(*PEOPLE))
    options = ["--participants", "desk/people.csv"]
    assert cli("share", "lab/other", "-o", "out/other", *options).code == 0
    assert (len(vb.read("out/other")), n_withdrawn("out/other")) == (6, 0)


def test_a_newer_copy_of_the_log_is_covered_and_another_study_is_not_counted(cli):
    write("logs/first.csv", trials_of(*PEOPLE))
    assert cli("share", "logs/first.csv", "-o", "a", "--withdrawn", "Quill").code == 0
    assert cli("share", write("logs/final.csv", trials_of("Bo", *PEOPLE)), "-o", "b").code == 2
    assert cli("share", write("logs/pilot.csv", trials_of("Bo")), "-o", "b").code == 0
    assert n_withdrawn("b") == 0


@pytest.mark.parametrize("keep_names", [False, True])
def test_without_the_files_the_earlier_count_refuses(keep_names):
    study = vb.read(trials_of(*PEOPLE))
    vb.share(study, "public", withdrawn="Quill", keep_names=keep_names)
    Path(FILE).unlink()
    for withdrawn in ([], ["Ada"]):
        with pytest.raises(vb.InputError, match="1 participant withdrew from the data set"):
            vb.share(study, "public", withdrawn=withdrawn, keep_names=keep_names)
    vb.share(study, "public", withdrawn=["Quill", "Ada"], keep_names=keep_names)
    assert n_withdrawn("public") == 2


@pytest.mark.parametrize("name", ['Q"\\ü\x7f', "simulated-02"])
def test_data_with_no_logs_of_ones_own_are_remembered_beside_the_data_set(name):
    study = vb.read(vb.datasets.example_log() if name[0] == "s" else trials_of("Ada", name))
    vb.share(study, "one", withdrawn=[name])
    assert not (vb.datasets.example_log().parent / FILE).exists()
    with pytest.raises(vb.InputError, match="withdrew earlier"):
        vb.share(study, "two")


def test_a_data_set_that_is_shared_anew_gets_no_name(cli):
    assert (
        cli("share", write("log.csv", trials_of(*PEOPLE)), "-o", "a/all", "--keep-names").code == 0
    )
    assert cli("share", "a/all", "-o", "b/public", "--withdrawn", "Quill").code == 0
    assert not list(Path("a/all").rglob(FILE))
    assert cli("share", "a/all", "-o", "c/public").code == 2


@pytest.mark.parametrize(
    ("name", "other", "is_refused"),
    [("Anna_K", "annak", True), ("P07", "p7", True), ("P1_1", "P11", False), ("Al", "Al_B", False)],
)
def test_another_spelling_of_their_name_is_refused(name, other, is_refused):
    study = vb.Study(trials_of("Bo", name, other))
    if is_refused:
        with pytest.raises(vb.InputError, match=f"'{other}' may be '{name}', who withdrew"):
            vb.share(study, "public", withdrawn=name)
    assert (
        len(vb.share(study, "public", withdrawn=[name, *[other] * is_refused]))
        == 4 - 2 * is_refused
    )


def test_names_that_the_layout_calls_different_are_different():
    layout = write("layout.toml", 'version = 1\n[participants]\nsimilar_names = "different"\n')
    study = vb.read(trials_of("P07", "p7"), layout=layout)
    assert len(vb.share(study, "public", withdrawn="P07")) == 2


def test_a_key_is_never_put_inside_a_data_set(cli, withdrew):
    result = cli("share", "--example", "-o", "out/public/v2")
    assert (result.code, "its key would be published" in result.err) == (2, True)


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="Windows has no such signal")
def test_a_closed_terminal_leaves_no_draft_of_the_key():
    script = """
import os, signal, pandas, vrbehavior as vb, vrbehavior.sharing.key_file as key_file
signal.signal(signal.SIGHUP, signal.SIG_DFL)
key_file.write_csv = lambda *_: os.kill(os.getpid(), signal.SIGHUP)
vb.share(vb.Study(pandas.DataFrame({"participant": ["Ada"], "trial": "1"})), "public")
"""
    done = subprocess.run([sys.executable, "-c", script], check=False)
    assert (done.returncode, list(Path().iterdir())) == (128 + signal.SIGHUP, [])
