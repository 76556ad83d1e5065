"""Studies of pictures and paper tests, as PsychoPy, E-Prime and survey tools save them."""

import warnings

import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import write

PSYCHOPY = (
    "participant,image,is_match,prac.thisN,trials.thisN,prac_key.rt,response_match,rt\n"
    "P1,a.png,1,0,,2.5,,\nP1,b.png,0,1,,,,\nP1,a.png,1,,0,,1,1.5\nP1,b.png,0,,1,,,\n"
)


def read(table, layout=None):
    """Return the trials, and all warnings as one text."""
    with warnings.catch_warnings(record=True, action="always") as said:
        study = vb.read(write("log.csv", table), layout=layout and write("lab.toml", layout))
    return study.trials, " ".join(str(warning.message) for warning in said)


def test_a_practice_loop_is_no_time_out_but_an_unanswered_trial_is(in_tmp):
    trials, _ = read(PSYCHOPY)
    assert trials["image"].tolist() == ["a.png", "b.png"]
    assert trials["rt_s"].fillna(0).tolist() == [1.5, 0]


def test_trials_marked_as_practice_get_the_line_that_leaves_them_out(in_tmp):
    table = "Subject,Procedure,correct\n1,PracProc,0\n1,TrialProc,1\n1,TrialProc,1\n"
    trials, said = read(table)
    assert len(trials) == 3
    line = 'Procedure = ["TrialProc"]'
    assert line in said
    trials, said = read(table, f"[keep]\n{line}")
    assert (len(trials), "practice" in said) == (2, False)


def test_a_picture_without_an_answer_is_a_trial_and_needs_no_disparity(in_tmp):
    trials, said = read("participant,image,correct,note\nP1,,,hello\nP1,a.png,1,\nP1,b.png,,\n")
    assert trials["image"].tolist() == ["a.png", "b.png"]
    assert "No column" not in said
    _, said = read("participant,image,correct,Rotation\nP1,a.png,1,50\nP1,b.png,0,100\n")
    assert 'disparity = "Rotation"' in said


def test_people_in_a_column_id_are_not_pooled_as_one(in_tmp):
    runs = "ID,correct\n" + "7,1\n" * 5 + "8,0\n" * 5
    with pytest.raises(vb.InputError, match='participant = "ID"'):
        read(runs)
    assert read(runs, '[columns]\nignore = ["ID"]')[0]["participant"].nunique() == 1
    assert len(read("ID,correct\n" + "7,1\n8,0\n" * 5)[0]) == 10  # two stimuli, mixed


def test_keys_are_numbered_as_they_lie_on_the_keyboard(in_tmp):
    table = "participant,corrAns,key_resp.keys\nP1,z,z\nP1,m,z\n"
    trials, _ = read(table, '[columns]\ncorrect_choice = "corrAns"')
    assert trials[["correct_choice", "choice"]].to_numpy().tolist() == [["1", "1"], ["2", "1"]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("ResponseId,Q1,Q2,Q3,Q4,Q5\nR1,AB,AC,AD,BC,BD\nR2,AB,AB,AD,CD,BD\n", "Unpivot"),
        (
            "participant,correct_choice,choice_1,choice_2,choice_3,choice_4\nP1,AB,1,1,2,2\n",
            "whether '1' or '2' means ticked",
        ),
    ],
)
def test_a_paper_test_that_cannot_be_read_says_how_to_save_it(in_tmp, table, message):
    with pytest.raises(vb.InputError, match=message):
        read(table)


def test_one_time_for_each_condition_may_be_a_mean(in_tmp):
    table = "participant,disparity,rt\nP1,0,1.1\nP1,60,1.7\nP2,0,1.2\nP2,60,1.9\n"
    assert "If the rows are means" in read(table)[1]
    assert "If the rows are means" not in read(table + "P2,60,2.1\n")[1]


def test_a_paper_test_shows_its_score_beside_the_accuracy(cli, in_tmp):
    answers = {"choice": ["AB", "AC", "", "AB"] * 2, "correct_choice": "AB", "n_alternatives": 4}
    pd.DataFrame({"participant": ["P1"] * 4 + ["P2"] * 4} | answers).to_csv("log.csv", index=False)
    assert "8 67% 50%" in " ".join(cli("count-actions", "log.csv").out.split())
    cli("report", "log.csv")
    assert "mean item score was 50.0%" in (in_tmp / "report.html").read_text("utf-8")


def test_a_report_of_pictures_asks_for_no_disparity(cli, in_tmp):
    rows = [f"P{n % 3},{n % 4}.png,{n % 2},1,{1 + n % 2 + n / 100}" for n in range(24)]
    write("log.csv", "\n".join(["participant,image,is_match,correct,rt", *rows]))
    cli("report", "log.csv")
    page = (in_tmp / "report.html").read_text("utf-8")
    assert "Response time on mirror minus match trials" in page
    assert "Rotation slope, mixed model" not in page
