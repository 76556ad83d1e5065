import io

import numpy as np
import pandas as pd
import pingouin
import pytest

import vrbehavior as vb
from tests.helpers import read_quietly, write
from vrbehavior.comparison.items.table import items_table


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
    by_agent = judged.rename(columns={"rt_s": "rt_s_in_file"}).assign(agent="some agent")
    assert vb.compare_items(people, by_agent)["predictor"].tolist() == ["p_match"]
    with_clock = by_agent.assign(rt_s=by_agent["image"].map(pictures.set_index("image")["steps"]))
    scores = vb.compare_items(people, with_clock)
    assert scores["predictor"].tolist() == ["p_match", "rt_s"]
    assert scores["estimate"][1] == pytest.approx(vb.compare_items(people, pictures)["estimate"][1])


@pytest.mark.parametrize(
    ("change", "terms", "covariates"),
    [
        (lambda t: t.query("is_match"), "disparity", ["disparity_deg"]),
        (lambda t: t.query("disparity_deg == 50"), "trial type", ["is_match"]),
        (lambda t: t.drop(columns="disparity_deg"), "trial type", ["is_match"]),
        (lambda t: t.query("is_match").drop(columns="disparity_deg"), "nothing", []),
        (
            lambda t: t.query("is_match or disparity_deg == 50"),
            "disparity, trial type",
            ["disparity_deg", "is_match"],
        ),
    ],
)
def test_it_names_only_what_it_partialled_out(trials, pictures, change, terms, covariates):
    some = change(trials)
    scores = vb.compare_items(vb.Study(some), pictures)
    assert scores["partialled_out"].tolist() == [terms, terms]
    assert f"Partialled out: {terms}." in items_table(scores).basis
    rt_s = some.query("is_match == response_match").groupby("image")["rt_s"].mean()
    table = pictures.astype({"is_match": float}).join(rt_s, on="image", how="inner")
    expected = table["steps"].corr(table["rt_s"])
    if covariates:
        expected = pingouin.partial_corr(table, "steps", "rt_s", covariates)["r"].item()
    assert scores["estimate"][1] == pytest.approx(expected)


def test_choices_are_scored_from_any_column_that_gives_the_chance_of_being_right(trials, pictures):
    def key(table):
        return table["is_match"].map({True: "1", False: "2"})

    chose = trials.assign(correct=trials["is_match"] == trials["response_match"], n_alternatives=2)
    chose = chose.assign(correct_choice=key(chose)).drop(columns=["is_match", "response_match"])
    people, named = vb.Study(chose), pictures[["image"]]
    right = named.assign(p_correct=1 - pictures["hardness"])
    table = pictures.join(chose.groupby("image")["correct"].mean(), on="image")
    expected = -pingouin.partial_corr(table, "hardness", "correct", "disparity_deg")["r"].item()
    each = named.assign(p_match_1=pictures["p_match"], p_match_2=1 - pictures["p_match"])
    # A hundred runs of each item, of which as many are wrong as its hardness says.
    runs = pictures.merge(pd.DataFrame({"run": np.arange(100) / 100}), how="cross")
    runs["is_match"] ^= runs["run"] < runs["hardness"]
    models = {"right": right, "each": each, "runs": runs[["image"]].assign(choice=key(runs))}
    scores = vb.compare_items(people, models)
    assert scores["estimate"].tolist() == pytest.approx([expected] * 3, abs=0.01)
    assert set(scores["partialled_out"]) == {"disparity"}
    unknown = vb.compare_items(vb.Study(chose.drop(columns="correct_choice")), models)
    assert unknown["estimate"].notna().tolist() == [True, False, False]
    assert "which answer was right" in unknown["note"][1]


def test_an_item_may_be_named_by_several_columns_of_the_logs(in_tmp, people, trials, pictures):
    def as_logged(table):
        logged = table.assign(figure=table["shape"], turn=360 - table["disparity_deg"])
        return logged.drop(columns=["image", "shape", "disparity_deg"])

    write("log.csv", as_logged(trials))
    write("judged.csv", as_logged(pictures))
    write("layout.toml", 'version = 1\n[columns]\ndisparity = "turn"\n')
    logged = vb.read("log.csv", layout="layout.toml")
    scores = vb.compare_items(
        logged, "judged.csv", item=["figure", "turn", "is_match"], shape="figure"
    )
    assert scores["n_shapes"].tolist() == [10, 10]
    assert scores["estimate"].tolist() == pytest.approx(
        list(vb.compare_items(people, pictures)["estimate"])
    )
    with pytest.raises(vb.InputError, match="has no shape, or several"):
        vb.compare_items(logged, "judged.csv", item=["turn", "is_match"], shape="figure")


def test_pictures_without_an_answer_are_named(people, pictures):
    with pytest.warns(
        vb.DataWarning, match="omits 1 item for which the model has no p_match: set/0.png"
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
        (lambda t: t.assign(image="other_" + t["image"]), "lists none of the items"),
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
    both = cli(*command, "--model", "oracle", "--splits", "1", "-o", "both.csv").out
    assert "Held-out log likelihood" in both
    assert pd.read_csv("both.csv")["model"].tolist() == ["judged", "oracle"]
    assert "oracle" in set(pd.read_csv("both_likelihoods.csv")["model"])


def test_pairs_in_two_files_go_by_both_names(people, trials, pictures):
    def in_two(table):
        names = {"target": table["shape"].astype(str) + ".png", "movable": table["image"]}
        return table.drop(columns="image").assign(**names)

    scores = vb.compare_items(vb.read(in_two(trials)), in_two(pictures))
    pd.testing.assert_frame_equal(scores, vb.compare_items(people, pictures))
