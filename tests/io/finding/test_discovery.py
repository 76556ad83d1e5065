import os
from pathlib import Path

import pytest

import vrbehavior as vb
from tests.helpers import ROOT, read_quietly, write
from tests.io.folders import passed_over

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
        "empty.txt": "",
        "binary.tab": b"\0\x81\x8d",
        "scan.nii.gz": b"\x1f\x8b",
        "run.log": "started",
        "photo.png": "",
    }
    for name, content in others.items():
        write(f"logs/{name}", content)
    study = read_quietly("logs")
    assert study.trials["participant"].tolist() == [*"abcde"]
    assert len(study.sources) == 5
    assert passed_over(study) == sorted(others)


def test_a_log_beside_another_programs_trial_results_is_read():
    write("logs/trial_results.csv", log("A"))
    write("logs/late/b.csv", log("B"))
    assert read_quietly("logs")["participant"].tolist() == ["A", "B"]


def test_a_plans_folder_means_its_logs():
    study = read_quietly(ROOT / "tests" / "formats" / "plan_1")
    assert [Path(file).name for file in study.sources] == ["P01.csv.gz"]
    assert passed_over(study) == ["trials.csv"]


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
    for folder in ("logs", "logs/locked"):
        with pytest.raises(vb.InputError, match="locked: this folder cannot be read"):
            vb.read(folder)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("txt", "*** Header Start ***\nSubject: 4\n".encode("utf-16"), "E-Prime.*E-DataAid"),
        ("log", "Scenario - turn\nLogfile written - today\n\nTrial\tTime\n", "Presentation"),
        ("xdf", b"XDF:\x01\x3a\x01\x00", "Lab Streaming Layer.*pyxdf"),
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
