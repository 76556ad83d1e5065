"""Groups and visits from a participants sheet, and from the names of files."""

import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import read_quietly, small_log, write

SHEET = "participant,group,age\nP01,control,21.5\nP02,training,30\n"


@pytest.fixture
def log(in_tmp):
    return write("log.csv", pd.concat([small_log().assign(subject_ID=n) for n in ("P01", "P02")]))


def people(study, *columns):
    return study.trials[["participant", *columns]].drop_duplicates().to_numpy().tolist()


@pytest.mark.parametrize(
    "sheet",
    [
        SHEET,
        SHEET.strip(),
        "Our participants\n\nSubject;Group;Age\np2;training ;30\n;;\nP1;control;21,5\n",
        "ID\tGROUP\tAGE\r\nP01\tcontrol\t21.5\r\nP02\ttraining\t30\r\n".encode("utf-16"),
    ],
)
def test_a_sheet_as_people_save_it(log, sheet):
    study = vb.read(log, participants=write("people.csv", sheet))
    assert people(study, "group", "age") == [["P01", "control", 21.5], ["P02", "training", 30]]
    assert any(name.endswith("people.csv") for name in study.sources)


def test_a_workbook_is_a_sheet_too(log):
    pd.read_csv(write("people.csv", SHEET)).to_excel("people.xlsx", index=False)
    assert people(vb.read(log, participants="people.xlsx"), "age") == [["P01", 21.5], ["P02", 30]]


def test_one_group_in_two_letter_cases_is_one_group(log):
    sheet = write("people.csv", SHEET.replace("training", "Control"))
    assert vb.read(log, participants=sheet).trials["group"].nunique() == 1


def test_strangers_on_both_sides_are_named_and_no_trial_is_lost(log):
    with pytest.warns(vb.DataWarning) as caught:
        study = vb.read(log, participants=write("people.csv", SHEET.replace("P02", "P03")))
    text = " ".join(str(warning.message) for warning in caught)
    assert "in this sheet and not in the logs: participant 'P03'" in text
    assert "in the logs and not in this sheet: participant 'P02'" in text
    assert study.trials["group"].isna().tolist() == [False] * 3 + [True] * 3


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (
            SHEET + "p1,training,22\n",
            r"people.csv, row 4.*duplicate of row 2, for participant 'P01'",
        ),
        (SHEET + ",training,22\n", r"row 4.*no participant"),
        (SHEET.replace("P0", "Q0"), "none of the logs' participants"),
        (SHEET.replace("age", "rt_s"), "have a column of this name"),
        (
            SHEET.replace("participant", "name"),
            "exactly one column that names the participant",
        ),
    ],
)
def test_a_bad_sheet_is_refused(log, sheet, message):
    with pytest.raises(vb.InputError, match=message):
        vb.read(log, participants=write("people.csv", sheet))


def visit_files(folder):
    for name in ("P01_control_pre", "P01_Control_post", "P02_control_pre"):
        write(folder / f"{name}.csv", small_log().assign(subject_ID=name[:3]))
    return folder


def test_file_names_give_factors_and_keep_visits_apart(tmp_path):
    study = read_quietly(visit_files(tmp_path), name_pattern="{participant}_{group}_{visit}.csv")
    assert len(study.trials) == 9
    assert sorted(people(study, "group", "visit")) == [
        ["P01", "control", "post"],
        ["P01", "control", "pre"],
        ["P02", "control", "pre"],
    ]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{participant}-{visit}", "does not fit the pattern"),
        ("{group}_{visit}", "can read this file's name as"),
        ("*_{participant}_{visit}", "its rows give 'P01'"),
        ("visit.csv", "factors in braces"),
    ],
)
def test_a_pattern_that_does_not_settle_a_name_is_refused(tmp_path, pattern, message):
    with pytest.raises(vb.InputError, match=message):
        vb.read(visit_files(tmp_path), name_pattern=pattern)


def test_the_command_line_takes_both(cli, in_tmp):
    options = ["--name-pattern", "*_*_{visit}", "--participants", write("people.csv", SHEET)]
    assert cli("count-actions", visit_files(in_tmp / "logs"), *options, "-o", "out.csv").code == 0
    assert {"group", "visit", "age"} <= set(pd.read_csv("out.csv"))


def test_a_word_among_a_sheets_numbers_is_pointed_out(in_tmp):
    log = pd.DataFrame({"subject": [*"ABC"], "disparity": 0, "correct": 1, "rt": 1})
    sheet = write("people.csv", "subject,age\nA,23\nB,about 30\nC,41\n")
    with pytest.warns(
        vb.DataWarning, match="column age: the column was read as text, as 'about 30'"
    ):
        vb.read(log, participants=sheet)
