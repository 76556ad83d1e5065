"""What fits and scores make of choices and of unread pictures. The people are simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import write
from tests.modeling.test_choosing import AGENT, items, pairs
from vrbehavior.modeling import fit_table, likelihood, simulate
from vrbehavior.modeling.likelihood.parts import Observed


@pytest.fixture(autouse=True)
def few_runs(monkeypatch):
    monkeypatch.setattr(likelihood, "_RUNS_OF_A_TRIAL", (30, 30))


def log_of(trials):
    trials = trials.assign(trial=np.arange(len(trials)))
    done = simulate(AGENT, trials).trials
    return trials.drop(columns="has_trace").join(done.filter(["correct", "choice", "rt_s"]))


@pytest.fixture(scope="module")
def one_of_four():
    orders = (np.roll(["same", "other", "other", "other"], n) for n in range(4))
    return log_of(pd.concat([items(kinds, 4) for kinds in orders], ignore_index=True))


def test_a_wrong_choice_counts_although_the_log_does_not_say_which(one_of_four, tmp_path):
    write(tmp_path / "log.csv", one_of_four.drop(columns="choice"))
    humans = vb.analyze(vb.read(tmp_path / "log.csv"))
    assert Observed.of(humans).outcomes["answer"].mean() == one_of_four["correct"].mean() < 0.9


def test_choices_that_were_simulated_or_written_elsewhere_can_be_compared(one_of_four, tmp_path):
    humans = vb.analyze(vb.Study(one_of_four))
    simulated = simulate(AGENT, humans.trials, 5)
    simulated.save(tmp_path / "saved")
    (tmp_path / "written").mkdir()
    columns = ["participant", "trial", "repeat", "choice", "rt_s"]
    write(tmp_path / "written" / "trials.csv", simulated.trials[columns])
    write(tmp_path / "written" / "actions.csv", "participant,trial,repeat,amplitude_deg\n")
    summary = vb.compare(humans, [tmp_path / "saved", tmp_path / "written"], n_splits=1).summary()
    assert summary["log_likelihood"].nunique() == 1
    assert summary["accuracy"].tolist() == pytest.approx([simulated.trials["correct"].mean()] * 2)


def test_an_agent_cannot_tell_which_items_somebody_got_right():
    trials = items(["same", "other", "same", "other"])
    some = trials.assign(correct_choice=trials["correct_choice"].where(trials.index > 3))
    assert AGENT.expected(some)["rt_s"].tolist() == AGENT.expected(trials)["rt_s"].tolist()


def test_choices_without_a_disparity_are_fitted_beside_pairs_with_one():
    choices = items(["other", "same"], 2).drop(columns="disparity_deg")
    trials = pd.concat([pairs(2), choices], ignore_index=True)
    people = simulate(AGENT, trials.assign(trial=trials.index))
    assert fit_table(AGENT.fit(people))["n_trials"].max() == len(trials)


def test_movement_in_choice_trials_changes_no_fit():
    still = simulate(AGENT, items(["other", "same"], 20))
    moved = vb.Behavior(still.trials.assign(has_trace=True, n_actions=0), still.actions)
    assert AGENT.fit(moved).clock == AGENT.fit(still).clock


def test_the_interval_of_a_load_says_that_it_is_for_these_shapes():
    notes = fit_table(AGENT.fit(simulate(AGENT, pairs(20)))).set_index("parameter")["note"]
    assert "shapes and pictures as fixed" in notes["time_per_hidden"]
    assert "fixed" not in notes["no_stick_s_per_deg"]


def test_a_table_of_file_names_is_scored_on_a_log_of_whole_paths():
    log = log_of(pairs(8)).rename(columns={"movable": "image"}).drop(columns="disparity_deg")
    table = log.groupby("image", as_index=False)["rt_s"].mean().assign(p_match=0.5)
    plain = vb.compare_items(vb.Study(log), table).iloc[1]
    study = vb.Study(log.assign(image="C:\\lab\\stimuli\\" + log["image"]))
    assert vb.compare_items(study, table)["estimate"][1] == plain["estimate"] > 0.5
    with pytest.raises(vb.InputError, match="lists none of the items"):
        vb.compare_items(study, table.assign(image="another set/" + table["image"]))
    assert "the angle alone can make this correlation" in plain["note"]


def best_fit(percepts, rng):
    responses = {"response_match": percepts.closeness > 0.5, "has_trace": percepts.has_stick}
    return pd.DataFrame(responses), pd.DataFrame()


def test_a_users_policy_gets_times_and_a_fitted_clock_without_a_stick_or_disparities():
    agent = replace(AGENT, policy=best_fit)
    slow = replace(agent, clock=replace(agent.clock, no_stick_s_per_deg=0.05))
    people = simulate(slow, pairs(100).drop(columns="disparity_deg"))
    assert agent.fit(people).clock.no_stick_s_per_deg == pytest.approx(0.05, rel=0.15)


def test_without_a_stick_the_times_are_recovered_and_no_parameter_of_turning():
    draws = vb.modeling.recover(AGENT, pairs(40), n_studies=1).draws().set_index("parameter")
    assert [name for name in draws.index if "clock" not in name] == ["criterion", "lapse_rate"]
    slope = draws.loc["clock.no_stick_s_per_deg"]
    assert slope["estimate"] == pytest.approx(slope["true"], rel=0.3)


@pytest.fixture(scope="module")
def with_blanks():
    log = log_of(pairs(4))
    return vb.analyze(vb.Study(log.replace("60_same_4.png", "60_blank_4.png")))


def test_an_unread_pair_has_no_likelihood(with_blanks):
    with pytest.warns(vb.DataWarning, match="leaves out 4 trials"):
        scores = vb.modeling.log_likelihood(AGENT, with_blanks)
    is_blank = with_blanks.trials["movable"].str.contains("blank")
    assert scores["log_likelihood"].isna().tolist() == is_blank.tolist()


def test_a_comparison_leaves_out_what_an_agent_without_formulas_cannot_read(with_blanks):
    class Own:
        def act(self, stimuli, rng):
            return AGENT.act(stimuli, rng)

    with pytest.warns(vb.DataWarning, match="leaves out 4 trials"):
        result = vb.compare(with_blanks, Own(), n_splits=1)
    assert result.summary()["excluded"][0] == "4 trials: Own cannot read the pictures"


def test_an_unread_pair_gets_no_time_and_without_a_key_is_no_error(with_blanks):
    trials = with_blanks.trials.drop(columns="is_match")
    with pytest.warns(vb.DataWarning, match="no answer in 4 trials"):
        done = simulate(vb.modeling.TimedAgent(AGENT), trials).trials
    assert done["rt_s"].isna().sum() == 4
    assert done["correct"].isna().all()
