"""Choice tasks as labs log and type them, and same/different tasks that look like one."""

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import read_quietly, write
from vrbehavior.data import choices

pytestmark = pytest.mark.usefixtures("in_tmp")

KEYS = ["1 3", "2 4", "1 2", "3 4", "1 4", "2 3"] * 2
# Right, right in the other order, half right, one tick, three ticks, no answer, and six right.
TICKS = ["1 3", "4 2", "1 3", "3", "1 2 4", "", *KEYS[6:]]
CHOSEN = ["1 3", "2 4", "1 3", "3", "1 2 4", None, *KEYS[6:]]
SCORES = [True, True, False, False, False, None, *[True] * 6]


def listed(column):
    return [None if pd.isna(value) else value for value in column]


def read(layout=None, **columns):
    pd.DataFrame({"subject": "A", **columns}).to_csv("log.csv", index=False)
    return read_quietly("log.csv", layout=layout and write("lab.toml", layout))


def as_letters(text):
    return text.translate(str.maketrans("1234", "ABCD", " "))


def assert_is_the_paper_test(study):
    assert listed(study["choice"]) == CHOSEN
    assert listed(study["correct_choice"]) == KEYS
    assert listed(study["correct"]) == SCORES
    assert set(study["n_alternatives"]) == {4}
    assert study[["is_match", "response_match"]].isna().all(axis=None)


@pytest.mark.parametrize(
    "typed",
    [
        str,
        as_letters,
        lambda text: text.replace(" ", ","),
        lambda text: text.replace(" ", ""),
        lambda text: text and text.replace(" ", "") + ".0",
        lambda text: text.replace(" ", " and ") or "-",
        lambda text: str([int(word) - 1 for word in text.split()]),
    ],
)
@pytest.mark.parametrize(
    "names", [("choice", "correct_choice"), ("Response", "Correct Answer"), ("answer", "correct")]
)
def test_two_of_four_however_it_is_typed(typed, names):
    study = read(**{names[0]: list(map(typed, TICKS)), names[1]: list(map(typed, KEYS))})
    assert_is_the_paper_test(study)
    assert not study.warnings


@pytest.mark.parametrize(("yes", "no"), [("x", ""), (1, 0), (True, False)])
@pytest.mark.parametrize("names", ["choice_1 choice_2 choice_3 choice_4", "A B C D"])
def test_a_column_for_each_tick(yes, no, names):
    ticks = {
        name: [yes if str(k) in text else no for text in TICKS]
        for k, name in enumerate(names.split(), 1)
    }
    study = read(**ticks, key=KEYS)
    assert_is_the_paper_test(study)
    assert "one for each column of ticks" in repr(study)


def test_a_column_for_each_answer():
    answers = pd.Series(TICKS).str.split(expand=True).set_axis(["one", "two", "three"], axis=1)
    keys = pd.Series(KEYS).str.split(expand=True).set_axis(["correct_1", "correct_2"], axis=1)
    assert_is_the_paper_test(read('columns.choice = ["one", "two", "three"]', **answers, **keys))


@pytest.mark.parametrize(
    ("first", "second"), [("Left", "right"), (1, 2), ("a", "B"), ("ArrowLeft", "ArrowRight"), "fj"]
)
def test_one_of_two(first, second):
    given = [first, first, None, second] * 3
    study = read(correctSide=[first, second] * 6, response=given, rt=np.linspace(2, 1, 12))
    assert listed(study["choice"]) == ["1", "1", None, "2"] * 3
    assert listed(study["correct"]) == [True, False, None, True] * 3
    assert study["rt_s"].isna().tolist() == [False, False, True, False] * 3
    assert set(choices.chance(study.trials)) == {0.5}


def test_the_choice_follows_from_the_right_side_and_the_score_but_for_a_time_out():
    study = read(correctSide=["left", "left", "right"], correct=[1, 0, 0], rt=[1.2, 1.3, 0])
    assert listed(study["choice"]) == ["1", "2", None]


def test_keys_are_put_in_order_by_the_layout_file_where_there_are_pictures():
    log = {"correct_choice": list("zm"), "choice": list("zz"), "image": ["a.png", "b.png"]}
    with pytest.raises(vb.InputError, match=r"which picture each.*\[choices\]"):
        read(**log)
    study = read('choices.alternatives = ["z", "m"]', **log)
    assert listed(study["correct_choice"]) == ["1", "2"]


def test_the_number_of_alternatives_is_taken_only_where_it_is_settled():
    many, few = [1, 2, 3] * 5, [1, 2, 3]
    assert set(read(choice=many, correct_choice=many)["n_alternatives"]) == {3}
    unsettled = read(choice=few, correct_choice=few)
    assert unsettled["n_alternatives"].isna().all()
    assert "not known" in repr(unsettled)
    stated = read("choices.alternatives = 5", choice=many, correct_choice=many)
    assert set(choices.chance(stated.trials)) == {0.2}
    two_tasks = [1, 2] * 20 + [1, 2, 3, 4] * 5
    mixed = read(block=[1] * 40 + [2] * 20, choice=two_tasks, correct_choice=two_tasks)
    assert mixed["n_alternatives"].isna().all()
    twelve = list(range(1, 13)) * 5
    assert set(read(choice=twelve, correct_choice=twelve)["n_alternatives"]) == {12}


def test_a_log_with_only_scores():
    assert np.isnan(choices.chance(read("choices.alternatives = 4", correct=[1, 0]).trials)).all()
    study = read("[choices]\nalternatives = 4\nmatching = 2", correct=[1, 0])
    assert set(choices.chance(study.trials)) == {1 / 6}


@pytest.mark.parametrize("cell", ["1 5", "9", "1 1", "-1", "3-Jan"])
def test_a_cell_that_names_no_alternative_is_refused_with_a_line_that_works(cell):
    log = {"choice": [*KEYS[:-1], cell], "correct_choice": KEYS}
    with pytest.raises(vb.InputError, match=r"row 13, column choice: the value"):
        read(**log)
    assert read(f'time_outs.choice = ["{cell}"]', **log)["choice"].isna().sum() == 1


def test_answers_that_count_from_0_are_not_taken_for_no_answer():
    with pytest.raises(vb.InputError, match="'0' does not name"):
        read(choice=[0, 1] * 5, correct_choice=[1, 2] * 5)


def test_a_score_that_contradicts_the_choice_is_refused():
    with pytest.raises(vb.InputError, match=r"row 3.*contradicts"):
        read(choice=["a", "b"], correct_choice=["a", "a"], correct=[1, 1])


@pytest.mark.parametrize(
    "columns",
    [
        {"is_match": [1, 0], "choice": [1, 2], "correct_choice": [1, 2]},
        {"choice": ["same", "different"], "correct_choice": ["same", "different"]},
        {"correctSide": ["left", "right"], "condition": ["same", "mirror"]},
        {"response": ["left", "right"], "corrAns": ["left", "right"]},
        {"choice": [1, 2]},
        {"key": ["ab", "cd"]},
        {"correct_choice": [1, 1]},
    ],
)
def test_a_same_different_task_is_no_choice(columns):
    study = read(correct=[1, 1], **columns)
    assert not choices.is_choice(study.trials).any()
    assert "n_alternatives" not in study


def test_a_layout_file_cannot_make_a_trial_both():
    with pytest.raises(vb.InputError, match="name it as response_match"):
        read('columns.choice = "said"', said=["same", "mirror"], correct=[1, 1])
    with pytest.raises(vb.InputError, match=r'ignore = \["is_match"\]'):
        read('columns.choice = "said"', said=[1, 2], is_match=[1, 1])


def test_pictures_come_through_under_our_names():
    shown = {"TARGET": ["b.png", "B.png"], "Alternative 1": "x.png", "alternative2": "y.png"}
    study = read(**shown, correct=[1, 0])
    vb.analyze(study).save("saved")
    trials = vb.load("saved").trials
    assert trials[["target", "alternative_1", "alternative_2"]].to_numpy().tolist() == [
        ["b.png", "x.png", "y.png"],
        ["B.png", "x.png", "y.png"],
    ]
    assert set(trials["n_alternatives"]) == {2}


def test_the_layout_file_names_pictures():
    layout = '[columns]\nimage = "stimFile"\ntarget = "l"\nmovable = "r"'
    study = read(layout, stimFile=["007"], l="a.png", r="b.png", is_match=1, correct=1)
    assert study[["image", "target", "movable"]].to_numpy().tolist() == [["007", "a.png", "b.png"]]
    with pytest.raises(vb.InputError, match=r"'stimFile'.*no such column"):
        read('columns.image = "stimFile"', correct=[1])


def test_both_tasks_survive_our_own_table():
    pairs = pd.DataFrame({"subject": "A", "setup": "pairs", "is_match": [1, 0], "correct": 1})
    test = pd.DataFrame({"subject": "A", "setup": "test", "choice": TICKS, "correct_choice": KEYS})
    study = read_quietly([pairs, test])
    assert choices.is_choice(study.trials).tolist() == [False] * 2 + [True] * 12
    study.trials.to_csv("again.csv", index=False)
    again = read_quietly("again.csv").trials
    pd.testing.assert_frame_equal(again, study.trials, check_like=True)


def test_two_keys_may_be_of_either_task_until_the_layout_file_says():
    log = {"response": list("aba"), "correct_answer": list("aab")}
    with pytest.raises(vb.InputError, match='correct_choice = "correct_answer" and choice = '):
        read(**log)
    study = read('columns.correct_choice = "correct_answer"', **log)
    assert listed(study["correct"]) == [True, False, False]
