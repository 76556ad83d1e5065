import os

import pytest

import vrbehavior as vb
from tests.helpers import read_quietly, write

pytestmark = pytest.mark.usefixtures("in_tmp")


def log(name, separator=","):
    return f"subject,disparity,correct,rt\n{name},60,1,1.5\n".replace(",", separator)


def test_every_log_is_read_and_every_other_file_is_listed(in_tmp):
    for name in ("a.csv", "b.TXT", "deep/c.dat", "d.iqdat", "../elsewhere/e.csv", "._f.csv"):
        write(f"logs/{name}", log(name.split("/")[-1][0], "\t"))
    (in_tmp / "logs/linked").symlink_to(in_tmp / "elsewhere")
    (in_tmp / "logs/loop").symlink_to(in_tmp / "logs")
    others = {
        "README.txt": "Columns: subject, disparity, correct, rt\nAsk me, or Kim\n",
        "diary.txt": "time\tevent\n10:00\tstarted\n",
        "means.txt": "subject\taccuracy\nA\t0.93\n",
        "summary.txt": "subject\taccuracy\trt\nA\t0.93\t1.5\nB\t1\t2.5\n",
        "times.txt": "subject\trt\nA\t1.5\nB\t2.5\n",
        "example.txt": "subject, disparity, correct, rt\nA, 0, 1, 1.5 s\nThat is all.\n",
        "empty.txt": "",
        "binary.dat": b"\0\x81\x8d",
        "run.log": "started",
        "photo.png": "",
    }
    for name, content in others.items():
        write(f"logs/{name}", content)
    study = read_quietly("logs")
    assert study.trials["participant"].tolist() == [*"abcde"]
    assert len(study.sources) == 5
    assert all(name in " ".join(study.warnings) for name in others)


def test_a_file_beside_trial_results_is_listed():
    write("logs/trial_results.csv", log("A"))
    write("logs/late/b.csv", log("B"))
    with pytest.warns(vb.DataWarning, match=r"passed over 1 file \(late.b.csv\)"):
        vb.read("logs")


def test_inquisit_needs_no_layout():
    rows = ["subject,trialcode,disparity,response,correct,latency", "4,turn,60,18,1,1500"]
    write("logs/raw.iqdat", "\n".join([*rows, "4,turn,60,0,0,6000\n"]).replace(",", "\t"))
    write("logs/summary.iqdat", "subject\tpropCorrect\tmeanRT\n4\t0.5\t1500\n")
    assert read_quietly("logs").trials["rt_s"].fillna(-1).tolist() == [1.5, -1]


def test_a_text_file_that_is_a_log_is_held_to_the_same_rules():
    write("logs/a.csv", log("A"))
    write("logs/b.txt", log("B") + "B,60,1,slow\n")
    with pytest.raises(vb.InputError, match="b.txt, row 3, column rt"):
        vb.read("logs")


def test_a_folder_that_cannot_be_read(monkeypatch):
    write("logs/a.csv", log("A"))
    write("logs/locked/b.csv", log("B"))
    scandir = os.scandir

    def guarded(path):  # permissions would not stop root, which tests may run as
        if "locked" in str(path):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    with pytest.warns(vb.DataWarning, match="locked: this folder cannot be read"):
        assert len(vb.read("logs").trials) == 1
    with pytest.raises(vb.InputError, match="locked: this folder cannot be read"):
        vb.read("logs/locked")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("txt", "*** Header Start ***\nSubject: 4\n".encode("utf-16"), "E-Prime.*E-DataAid"),
        ("log", "Scenario - turn\nLogfile written - today\n\nTrial\tTime\n", "Presentation"),
        ("jsonl", '{"rt": 1}\n{"rt": 2}\n', "JSON Lines.*Export"),
        ("xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "old Excel workbook"),
    ],
)
def test_another_format_is_refused_once_by_name(name, content, message):
    for participant in "abc":
        write(f"logs/{participant}.{name}", content)
    write("logs/README.txt", "Three people took part.\n")
    with pytest.raises(vb.InputError, match=f"{message}.*occurs 3 times") as caught:
        vb.read("logs")
    assert "\n" not in str(caught.value)
