"""Trials with alternatives, loads, and the formulas that stand in for an aligner's runs."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import vrbehavior as vb
from vrbehavior.errors import DataWarning, InputError
from vrbehavior.modeling import AlignerAgent, AlignerClock
from vrbehavior.modeling.agents.overlap import TURNS_DEG
from vrbehavior.modeling.choosing import Pairs, chance_of_right_choice


def from_names(stimuli):
    """A made-up perception: a file named 90_same_4.png fits at 90°, and is 0.4 hidden."""
    parts = stimuli["movable"].str.extract(r"(\d+)_(same|other|blank)_(\d)\.png$")
    apart = np.abs((TURNS_DEG - parts[[0]].to_numpy(float) + 180) % 360 - 180) / 60
    return {
        "misfit": apart + (parts[[1]] == "other").to_numpy(float) * 0.6,
        "hidden": parts[2].to_numpy(float) / 10,
        "hidden_cube": parts[2].to_numpy(float) / 10,
        "reason": np.where(parts[1] == "blank", "the picture is blank", None),
    }


def pairs(n_people=1):
    rows = itertools.product(range(n_people), (0, 60, 180), ("same", "other"), (2, 4, 6))
    trials = pd.DataFrame(rows, columns=["participant", "disparity_deg", "kind", "hidden"])
    names = [f"{x.disparity_deg}_{x.kind}_{x.hidden}.png" for x in trials.itertuples()]
    trials = trials.assign(target="t.png", movable=names, is_match=trials["kind"] == "same")
    return trials.assign(trial=trials.index, has_trace=False).drop(columns=["kind", "hidden"])


def items(kinds, n_people=1):
    trials = pairs(n_people).query("is_match").drop(columns="is_match").reset_index(drop=True)
    for number, kind in enumerate(kinds, 1):
        trials[f"alternative_{number}"] = trials["movable"].str.replace("same", kind)
    right = " ".join(str(n) for n, kind in enumerate(kinds, 1) if kind == "same")
    return trials.drop(columns="movable").assign(correct_choice=right or None)


AGENT = AlignerAgent(
    perception=from_names,
    no_stick_directness=0.8,
    no_stick_imagery_noise=0.25,
    noise_per_hidden_cube=2,
    clock=AlignerClock(time_per_hidden=1.5, angle_power=0.7),
)


@pytest.mark.parametrize(
    "trials",
    [pairs(), items(["other", "same"]), items(["same", "other", "other", "same"])],
    ids=["pairs", "one of two", "two of four"],
)
def test_the_formulas_give_what_the_runs_do(trials):
    expected = AGENT.expected(trials)
    runs = vb.modeling.simulate(AGENT, trials, 3000).trials.groupby("trial", sort=False)
    assert np.ptp(expected["p_correct"]) > 0.1
    np.testing.assert_allclose(
        runs["correct"].mean().astype(float), expected["p_correct"], atol=0.03
    )
    np.testing.assert_allclose(runs["rt_s"].mean(), expected["rt_s"], rtol=0.06)


@pytest.mark.parametrize(
    ("p_match", "matches", "chance"),
    [
        ([0.5, 0.5], [1, 0], 1 / 2),
        ([0.3] * 4, [1, 0, 1, 0], 1 / 6),
        ([1, 0, 1, 0], [1, 0, 1, 0], 1),
        ([1, 0, 0, 0], [1, 0, 1, 0], 1 / 3),
        ([1, 1, 1, 0], [1, 0, 1, 0], 1 / 3),
        ([0.9, 0.2], [1, 0], 0.9 * 0.8 + (0.9 * 0.2 + 0.1 * 0.8) / 2),
    ],
)
def test_the_chance_of_a_right_choice(p_match, matches, chance):
    matches = np.array([matches], bool)
    found = chance_of_right_choice(np.array([p_match], float), matches, np.ones_like(matches))
    assert found == pytest.approx([chance])


def test_two_of_four_take_as_long_as_the_comparisons_that_settle_them():
    # Of the six orders, two are settled after two comparisons, and four after three.
    assert Pairs.of(items(["same", "other", "same", "other"])).n_comparisons == pytest.approx(8 / 3)
    assert Pairs.of(items(["same", "other"])).n_comparisons == pytest.approx(1)


def test_pairs_and_choices_may_be_mixed():
    trials = pd.concat([pairs().head(4), items(["other", "same"]).head(3)], ignore_index=True)
    sure = replace(AGENT, lapse_rate=0, judgement_noise=0, no_stick_imagery_noise=0)
    done = vb.modeling.simulate(sure, trials.assign(trial=trials.index)).trials
    assert done["response_match"].dropna().tolist() == [True, True, True, False]
    assert done["choice"].dropna().to_dict() == {4: "2", 5: "2", 6: "2"}
    assert done["correct"].all()


def test_an_agent_is_not_told_which_alternative_is_right():
    wrong_key = items(["other", "same"]).assign(correct_choice="1")
    assert vb.modeling.simulate(AGENT, wrong_key, 50).trials["correct"].mean() < 0.3


def test_without_the_right_answer_correctness_is_unknown():
    trials = items(["other", "same"]).drop(columns="correct_choice")
    done = vb.modeling.simulate(AGENT, trials).trials
    assert done["correct"].isna().all()
    assert done["choice"].notna().all()
    assert AGENT.expected(trials)["p_correct"].isna().all()


def test_an_agent_that_cannot_choose_is_refused():
    class Guesser:
        def act(self, stimuli, rng):
            return pd.DataFrame({"response_match": [True] * len(stimuli)}), pd.DataFrame()

    with pytest.raises(InputError, match="answers only same or different"):
        vb.modeling.simulate(Guesser(), items(["other", "same"]))


@pytest.mark.parametrize(
    "trials", [pairs(120), items(["other", "same"], 240)], ids=["pairs", "choices"]
)
def test_a_fit_recovers_the_effect_of_a_load(trials):
    people = vb.modeling.simulate(AGENT, trials)
    blind = replace(AGENT, noise_per_hidden_cube=0, clock=AlignerClock(angle_power=0.7))
    table = vb.modeling.fit_table(blind.fit(people)).set_index("parameter")
    assert table.loc["time_per_hidden", "ci_low"] < 1.5 < table.loc["time_per_hidden", "ci_high"]
    assert table.loc["time_per_hidden", "ci_low"] > 1
    assert "time_per_extent" not in table.index


@pytest.mark.parametrize("has_trace", [False, True])
def test_a_pair_that_cannot_be_read_has_no_answer_time_or_action(has_trace):
    trials = pairs().assign(has_trace=has_trace)
    trials.loc[[12, 13], "movable"] = "180_blank_4.png"
    with pytest.warns(DataWarning, match="no answer in 2 trials.*the picture is blank"):
        done = vb.modeling.simulate(AGENT, trials, 5)
    unread = done.trials["trial"].isin(["12", "13"])
    assert (done.trials["reason"].notna() == unread).all()
    assert done.trials.loc[unread, ["response_match", "rt_s", "n_actions"]].isna().all(axis=None)
    assert done.trials.loc[~unread, ["response_match", "rt_s"]].notna().all(axis=None)
    assert AGENT.expected(trials).loc[12].drop("reason").isna().all()


def test_one_unread_alternative_leaves_the_item_without_a_choice():
    expected = AGENT.expected(items(["same", "blank"]))
    assert expected[["choice", "rt_s", "p_match_1"]].isna().all(axis=None)


def test_a_fit_says_how_many_trials_it_cannot_read():
    people = vb.modeling.simulate(AGENT, pairs(20)).trials
    people.loc[:6, "movable"] = "0_blank_4.png"
    humans = vb.analyze(vb.Study(people.filter([*pairs(), "response_match", "correct", "rt_s"])))
    with pytest.warns(DataWarning, match="leaves out 7 trials"):
        fitted = AGENT.fit(humans)
    assert vb.modeling.fit_table(fitted)["n_trials"].max() == len(people) - 7


class Looker:
    """Says "same" where the two files have one size, which it can know only from the files."""

    def act(self, stimuli, rng):
        same = [a.size == b.size for a, b in zip(*vb.modeling.pictures_of(stimuli), strict=True)]
        return pd.DataFrame({"response_match": same}), pd.DataFrame()


@pytest.fixture
def log(tmp_path):
    (tmp_path / "lab" / "pictures").mkdir(parents=True)
    for name, side in (("a", 50), ("b", 50), ("c", 60)):
        Image.new("RGB", (side, side)).save(tmp_path / "lab" / "pictures" / f"{name}.png")
    rows = ["participant,trial,target,movable,is_match,response_match"]
    rows += [
        "P1,1,pictures\\a.png,pictures/b.png,True,True",
        "P1,2,pictures/a.png,pictures/c.png,False,False",
    ]
    (tmp_path / "lab" / "log.csv").write_text("\n".join(rows) + "\n")
    return tmp_path / "lab" / "log.csv"


def test_a_users_agent_gets_the_pictures_beside_the_log_or_in_a_named_folder(log, tmp_path):
    humans = vb.analyze(vb.read(log))
    assert (vb.modeling.log_likelihood(Looker(), humans)["answer"] > -0.05).all()
    done = vb.modeling.simulate(Looker(), humans.trials, images=log.parent).trials
    assert done["response_match"].tolist() == [True, False]
    assert done["movable"].tolist() == ["pictures/b.png", "pictures/c.png"]
    with pytest.raises(InputError, match=r"(?s)there is no file.*a\.png.*--images"):
        vb.modeling.simulate(Looker(), humans.trials, images=tmp_path)


def test_a_target_column_of_letters_is_no_picture():
    trials = vb.modeling.balanced_trials(8)
    with_letters, plain = (
        vb.modeling.pictures_of(x)[0] for x in (trials.assign(target="R"), trials)
    )
    assert with_letters == plain
