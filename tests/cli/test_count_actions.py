import io
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import ROOT, read_quietly, small_log, write

pytestmark = pytest.mark.usefixtures("in_tmp")


def test_the_readme_shows_the_real_output(cli):
    done = cli("count-actions", "--example")
    assert (done.code, done.err) == (0, "")
    assert done.out.startswith("Simulated data.")
    assert done.out in (ROOT / "README.md").read_text("utf-8")
    assert max(map(len, done.out.splitlines())) <= 80


def test_standard_output_holds_only_csv(cli):
    done = cli("count-actions", write("log.csv", small_log()), "-o", "-")
    table = pd.read_csv(io.StringIO(done.out), dtype=str, keep_default_na=False)
    assert table[["n_actions", "planning_s", "correct"]].to_numpy().tolist() == [
        ["0", "", "True"],
        ["1", "1", "False"],
        ["1", "2", "True"],
    ]


def test_every_option_reaches_the_detector(cli, example):
    flags = "--threshold 200 --edge-threshold 40 --rate 90 --min-gap 0.5 --min-amplitude 50"
    cli("count-actions", "--example", *flags.split(), "--smooth", 0.05, "--actions", "actions.csv")
    expected = vb.analyze(
        example,
        threshold_deg_s=200,
        edge_threshold_deg_s=40,
        rate_hz=90,
        min_gap_s=0.5,
        min_amplitude_deg=50,
        smooth_s=0.05,
    )
    ours = pd.read_csv("actions.csv")
    assert ours["amplitude_deg"].tolist() == pytest.approx(
        expected.actions["amplitude_deg"].tolist()
    )


BAD_CELLS = {
    "a broken list": ("thumbstick_angle", "[0.0, 25.0, 5", "not a complete list"),
    "a list cut by Excel": ("thumbstick_angle", "[0" + ", 1.5" * 6553, "Excel's limit"),
    "unequal lists": (
        "thumbstick_angle",
        "[0.0, 25.0]",
        "2 values, but the list in thumbstick_time_sec has 3",
    ),
    "one list only": ("thumbstick_angle", "", "0 values, but"),
    "backwards": ("thumbstick_time_sec", "[1.0, 1.2, 1.1]", "backwards, at item 3"),
    "before onset": ("thumbstick_time_sec", "[-1.0, 1.1, 1.2]", "negative"),
    "past an hour": ("thumbstick_time_sec", "[1.0, 1.1, 1e9]", "1 hour"),
    "nan": ("thumbstick_angle", "[0.0, nan, 50.0]", "not a finite number, at item 2"),
    "infinity": ("thumbstick_time_sec", "[1.0, 1.1, inf]", "not a finite number"),
    "a word in a list": ("thumbstick_angle", "[0.0, up, 50.0]", "not a finite number"),
    "a duplicate key": ("trial_ID", "1", "logged twice"),
    "an empty key": ("subject_ID", "", "participant is empty"),
    "a word for a time": ("response_time_sec", "slow", "'slow' is not a finite number"),
    "a typing error": ("response_decision", "Mtach", "not a known word for the answer"),
    "a huge angle": ("object_angles", "{'1': 1e308, '2': -1e308}", "not a pair of angles"),
    "a huge number": ("angular_disparity", "1e308", "not a finite number"),
    "code": ("object_angles", "__import__('os').mkdir('ran')", "not a pair of angles"),
}


@pytest.mark.parametrize(("column", "cell", "message"), BAD_CELLS.values(), ids=BAD_CELLS)
def test_a_bad_cell_is_named_and_nothing_is_written(cli, in_tmp, column, cell, message):
    write("log.csv", small_log(**{column: cell}))
    done = cli("count-actions", "log.csv", "-o", "trials.csv", "--actions", "actions.csv")
    assert (done.code, done.out) == (2, "")
    (line,) = [
        line for line in done.err.splitlines() if f"log.csv, row 3, column {column}:" in line
    ]
    assert message in line
    assert [path.name for path in in_tmp.iterdir()] == ["log.csv"]


@pytest.mark.parametrize(("column", "cell", "message"), BAD_CELLS.values(), ids=BAD_CELLS)
def test_a_skipped_trial_is_listed_and_the_others_are_untouched(cli, column, cell, message):
    write("log.csv", small_log(**{column: cell}))
    done = cli("count-actions", "log.csv", "--skip-invalid", "-o", "-")
    assert done.code == 0
    assert message in done.err
    assert ",1,2,0.3,0.825,30," in done.out.splitlines()[-1]
    study = read_quietly("log.csv", skip_invalid=True)
    assert len(study.trials) + len(study.exclusions) == 3


@pytest.mark.parametrize(
    "column",
    [
        "subject_ID",
        "trial_ID",
        "response_time_sec",
        "trial_condition",
        "thumbstick_angle",
        "thumbstick_time_sec",
    ],
)
def test_a_missing_column_is_named(cli, column):
    done = cli("count-actions", write("log.csv", small_log().drop(columns=column)))
    assert done.code == 2
    assert f"log.csv, row 1, column {column}: this column is missing" in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "--example"),
        ("absent.csv", "absent.csv: there is no such file"),
        ("empty.csv", "empty.csv: the file is empty"),
        ("header.csv", "header.csv, row 1: "),
        ("picture.csv", "not a text table"),
        ("log.csv log.csv", "logged twice"),
        ("log.csv --rate 0", "The resampling rate"),
        ("log.csv --threshold -5", "The speed threshold"),
        ("log.csv -o log.csv", "also an input"),
        ("log.csv -o a.csv --actions a.csv", "two outputs"),
        ("log.csv -o a.csv --actions absent/b.csv", "folder does not exist"),
        ("log.csv -o a.sav", ".csv or .xlsx"),
    ],
)
def test_bad_files_and_options(cli, in_tmp, arguments, message):
    write("log.csv", small_log())
    write("header.csv", small_log().head(0))
    write("empty.csv", "")
    write("picture.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x81\x8d")
    before = {path: path.read_bytes() for path in in_tmp.iterdir()}
    done = cli("count-actions", *arguments.split())
    assert done.code == 2
    assert message in done.err
    assert {path: path.read_bytes() for path in in_tmp.iterdir()} == before


def test_if_one_output_fails_none_appears(cli, in_tmp):
    write("log.csv", small_log(subject_ID="bell\a"))
    done = cli("count-actions", "log.csv", "-o", "trials.csv", "--actions", "actions.xlsx")
    assert "Excel cannot hold" in done.err
    assert [path.name for path in in_tmp.iterdir()] == ["log.csv"]


def test_users_text_stays_text_in_the_terminal(cli):
    done = cli("count-actions", write("log.csv", small_log(vr_setup="[red]<i>$a_&$\x1b[2J")))
    assert "Setup [red]<i>$a_&$\\x1b[2J: all trials" in done.out


@pytest.mark.parametrize("name", ["=1+1", "002", "1e3", "#N/A"])
@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_identifiers_survive_writing_and_reading_back(cli, name, output):
    cli(
        "count-actions",
        write("log.csv", small_log().assign(subject_ID=name, session_ID=name)),
        "-o",
        output,
    )
    trials = vb.read(output).trials
    assert {*trials["participant"], *trials["session"]} == {name}
    assert trials["rt_s"].tolist() == [1.5, 2.25, 3.125]
    if output.endswith("xlsx"):
        cell = openpyxl.load_workbook(output)["trials"]["A2"]
        assert (cell.value, cell.data_type) == (name, "s")


def test_every_command_reads_a_converted_folder(cli):
    write("log.csv", small_log())
    assert cli("convert", "log.csv", "-o", "study").code == 0
    assert (
        cli("count-actions", "study", "-o", "-").out
        == cli("count-actions", "log.csv", "-o", "-").out
    )
    assert "Problems: 0" in cli("check", "study").out
    assert cli("count-actions", "study", "-o", "study/trials.csv").code == 2


def test_check_lists_every_problem_of_every_file(cli):
    write(
        "a.csv", small_log(response_time_sec="?", thumbstick_angle="[0, 1", response_decision="?")
    )
    write("b.csv", "")
    done = cli("check", "a.csv", "b.csv")
    assert done.code == 2
    assert done.out.count("Problem: a.csv, row 3, column") == 3
    assert "Problem: b.csv: the file is empty" in done.out


def test_check_offers_a_layout_that_works_once_filled_in(cli):
    write("log.csv", "Subject,Rotation_Degree,key.rt\nA,50,1.5\nA,200,2.5\n")
    offered = cli("check", "log.csv").out.partition("--layout lab.toml\n")[2]
    write(
        "lab.toml", offered.replace('# rt = "key', 'rt = "key').replace("# disparity", "disparity")
    )
    trials = read_quietly("log.csv", layout="lab.toml").trials
    assert trials[["disparity_deg", "rt_s"]].to_numpy().tolist() == [[50, 1.5], [160, 2.5]]


def test_heavy_libraries_are_not_loaded():
    script = (
        "import atexit, sys; from vrbehavior.cli import main\n"
        "atexit.register(lambda: print(sorted({'scipy', 'torch', 'seaborn', 'pingouin', "
        "'matplotlib', 'openpyxl'} & set(sys.modules))))\n"
        "main(['count-actions', '--example', '--method', 'published'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.endswith("\n[]\n")
