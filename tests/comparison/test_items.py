import io

import numpy as np
import pandas as pd
import pingouin
import pytest

import vrbehavior as vb
from tests.helpers import read_quietly, write


@pytest.fixture(scope="module")
def pictures():
    """Ten shapes in six conditions. ``hardness`` is what people and a good model share."""
    index = pd.MultiIndex.from_product([range(10), [50, 100, 150], [True, False]])
    table = index.to_frame(False, ["shape", "disparity_deg", "is_match"])
    table["image"] = [f"set/{n}.png" for n in table.index]
    table["hardness"] = np.random.default_rng(0).uniform(0, 0.4, len(table))
    right = 1 - table["hardness"]
    return table.assign(p_match=right.where(table["is_match"], 1 - right), steps=9 - 9 * right)


@pytest.fixture(scope="module")
def trials(pictures):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"participant": range(60)}).merge(pictures, how="cross")
    errs = rng.random(len(table)) < table["hardness"] + table["disparity_deg"] / 1000
    table["response_match"] = table["is_match"] ^ errs
    table["rt_s"] = 1 + table["disparity_deg"] / 100 + table["hardness"] + rng.random(len(table))
    return table.drop(columns=["hardness", "p_match", "steps"]).assign(trial=table.index)


@pytest.fixture(scope="module")
def people(trials):
    return vb.read(trials)


def test_the_correlations_are_pingouins(people, pictures):
    scores = vb.compare_items(people, pictures)
    by_picture = people.trials.astype({"correct": float})
    table = pictures.astype({"is_match": float}).set_index("image")
    table["accuracy"] = by_picture.groupby("image")["correct"].mean()
    table["rt_s"] = by_picture.query("correct == 1").groupby("image")["rt_s"].mean()
    table["product"] = table["disparity_deg"] * table["is_match"]
    covariates = ["disparity_deg", "is_match", "product"]
    expected = [
        pingouin.partial_corr(table, "hardness", y, covariates)["r"].item()
        for y in ("accuracy", "rt_s")
    ]
    assert scores["estimate"].tolist() == pytest.approx([-expected[0], expected[1]])
    assert scores["n_shapes"].tolist() == [10, 10]
    assert scores["ceiling"].tolist() == pytest.approx(list(scores["estimate"]), abs=0.04)


def test_a_model_that_knows_only_the_conditions_gets_no_credit(people, pictures):
    right = 1 - pictures["disparity_deg"] / 1000
    blind = pictures[["image"]].assign(p_match=right.where(pictures["is_match"], 1 - right))
    assert "the model gives the same value" in vb.compare_items(people, blind)["note"].item()
    blind["p_match"] += np.random.default_rng(2).uniform(-0.01, 0.01, len(blind))
    row = vb.compare_items(people, blind).iloc[0]
    assert row["ci_low"] < 0 < row["ci_high"]


def test_peoples_own_times_in_a_judged_table_are_no_prediction(people, trials, pictures):
    judged = trials.merge(pictures[["image", "p_match"]])
    assert vb.compare_items(people, judged)["predictor"].tolist() == ["p_match"]


def test_pictures_without_an_answer_are_named(people, pictures):
    with pytest.warns(
        vb.DataWarning, match="omits 1 picture for which the model has no p_match: set/0.png"
    ):
        scores = vb.compare_items(people, pictures[["image", "p_match"]][1:])
    assert scores["n_items"].item() == 59


def test_spacetops_reliability_and_ceiling(data):
    people = read_quietly(data / "spacetop" / "trials.csv")
    judged = people.trials[["image"]].assign(p_match=people.trials["image"].str.len() / 100)
    row = vb.compare_items(people, judged).iloc[0]
    expected = pytest.approx([0.42, 0.59, 0.77], abs=0.02)
    assert row[["split_half", "reliability", "ceiling"]].tolist() == expected
    assert row[["n_items", "n_trials"]].tolist() == [108, 3480]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(p_match=100 * t["p_match"]), "percentages"),
        (lambda t: t.assign(p_match=np.nan), "has no answers"),
        (lambda t: t.drop(columns="p_match"), "p_match or response_match"),
        (lambda t: t.assign(image="other/" + t["image"]), "lists none of the pictures"),
        (lambda t: "absent.csv", "There is no file 'absent.csv'"),
    ],
)
def test_refusals(people, pictures, change, message):
    with pytest.raises(vb.InputError, match=message):
        vb.compare_items(people, change(pictures))


def test_the_command_takes_a_table_as_a_spreadsheet_saves_it(cli, in_tmp, people, trials, pictures):
    write("answers.csv", trials.drop(columns="rt_s"))
    judged = pictures[["image", "p_match"]].assign(image=pictures["image"].str.replace("/", "\\"))
    write("judged.csv", judged.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False))
    command = ["compare", "answers.csv", "--model", "judged.csv"]
    written = pd.read_csv(io.StringIO(cli(*command, "-o", "-").out))["estimate"].item()
    assert written == pytest.approx(vb.compare_items(people, pictures)["estimate"][0])
    assert f"{written:.2f}" in cli(*command).out
    assert "do not apply" in cli(*command, "--strict").err
    assert "Run the command twice" in cli(*command, "--model", "oracle").err


def test_pairs_in_two_files_go_by_both_names(people, trials, pictures):
    def in_two(table):
        names = {"target": table["shape"].astype(str) + ".png", "movable": table["image"]}
        return table.drop(columns="image").assign(**names)

    scores = vb.compare_items(vb.read(in_two(trials)), in_two(pictures))
    pd.testing.assert_frame_equal(scores, vb.compare_items(people, pictures))
