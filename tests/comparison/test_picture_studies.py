"""Studies that have only pictures, answers and times. The people are simulated."""

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import write
from tests.polygons import draw_items
from vrbehavior.comparison import tables
from vrbehavior.modeling import figures
from vrbehavior.modeling.likelihood.answer_keys import with_scorable_answers


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("polygons")


def done_by_people(items, folder):
    trials = pd.DataFrame({"participant": range(8)}).merge(items, how="cross")
    done = vb.modeling.simulate("flat-aligner", trials, images=folder).trials
    return trials.assign(trial=trials.index, correct=done["correct"], rt_s=done["rt_s"].round(3))


@pytest.fixture(scope="module")
def pairs(folder):
    return done_by_people(draw_items(folder, n_shapes=4), folder)


@pytest.fixture(scope="module")
def choices(folder):
    return done_by_people(draw_items(folder, n_shapes=4, as_choices=True), folder)


def test_without_disparities_an_agent_that_sees_them_beats_the_regression(pairs, folder):
    humans = vb.analyze(vb.Study(pairs.drop(columns="disparity_deg")))
    result = vb.compare(humans, "flat-aligner", images=folder, n_splits=2, repeats=5, n_jobs=1)
    summary = result.summary().iloc[0]
    assert summary["over_regression_low"] > 0
    assert 0 < summary["ratio"] < 2
    assert tables.regression_words(result) == "a regression on trial type"
    assert "Disparity" not in tables.means_table(result).headers


def test_the_command_scores_choices_by_item_too_and_sees_each_picture_once(
    cli, in_tmp, choices, folder, monkeypatch
):
    trials = choices.copy()
    write(folder / "torn.png", "not a picture")
    trials.loc[trials["target"] == trials["target"][0], "target"] = "torn.png"
    write("log.csv", trials)
    opened, read = [], figures.read_picture
    monkeypatch.setattr(figures, "read_picture", lambda path: opened.append(path) or read(path))
    options = ["--images", folder, "--splits", 1, "--jobs", 1, "-o", "scores.csv"]
    result = cli("compare", "log.csv", "--model", "flat-aligner", *options)
    assert len(opened) == len(set(opened)) == len(np.unique(trials.filter(regex="target|_[12]")))
    items = pd.read_csv("scores.csv")
    assert items["held_out"].tolist() == ["people and shapes"] * 2
    assert items["n_items"].tolist() == [31, 31]
    assert "Partialled out: disparity, differences between folds." in " ".join(result.out.split())
    assert "The fit leaves out" not in result.err
    excluded = pd.read_csv("scores_likelihoods.csv")["excluded"]
    assert set(excluded) == {"8 trials: flat-aligner cannot read the pictures"}


def test_choices_without_a_key_are_scored_on_their_times(choices, folder):
    humans = vb.analyze(vb.Study(choices.drop(columns="correct_choice")))
    with pytest.warns(vb.DataWarning, match="No agent's answer can be scored in 256 trials"):
        result = vb.compare(humans, "flat-aligner", images=folder, n_splits=1, repeats=5)
    summary = result.summary().iloc[0]
    assert summary["filter"] == "all trials"
    assert summary["distance"] < 0.6


def test_a_key_that_only_the_right_answers_show_holds_for_the_wrong_ones_too(choices):
    choices = choices.assign(correct=choices["participant"] > 2)
    some = choices.assign(correct_choice=choices["correct_choice"].where(choices["correct"]))
    settled = with_scorable_answers(vb.analyze(vb.Study(some))).trials
    assert settled["correct_choice"].tolist() == choices["correct_choice"].tolist()
    assert settled["correct"].mean() == 5 / 8


def test_an_agent_that_can_read_nothing_is_refused(pairs, folder):
    write(folder / "torn.png", "not a picture")
    study = vb.Study(pairs.assign(target="torn.png"))
    with pytest.raises(vb.InputError, match="cannot read any trial"):
        vb.compare_items(study, "flat-aligner", images=folder)
