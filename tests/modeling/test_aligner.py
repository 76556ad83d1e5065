from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import vrbehavior as vb
from tests.helpers import simulated_people
from vrbehavior import modeling
from vrbehavior.modeling.agents import overlap
from vrbehavior.stimuli import camera, shapes

AGENT = modeling.AlignerAgent()
TRIALS = modeling.balanced_trials(16)


def test_the_misfit_is_the_mean_distance_to_the_nearest_cube():
    trials = TRIALS.assign(movable_shape=TRIALS["shape"].map(modeling.mirror))
    misfit = overlap.cube_fit(trials)[:, 0]
    for row, trial in trials.iterrows():
        turned_deg = trial["movable_deg"] + overlap.TURNS_DEG[3 * row]
        distances = cdist(
            shapes.cube_centres(trial["shape"]) @ camera.world_to_camera(trial["target_deg"]).T,
            shapes.cube_centres(trial["movable_shape"]) @ camera.world_to_camera(turned_deg).T,
        )
        expected = (distances.min(axis=0).mean() + distances.min(axis=1).mean()) / 2
        assert misfit[row, 3 * row] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["aligner", "neural-aligner"])
def test_it_is_told_neither_the_disparity_nor_the_answer(name):
    shown = TRIALS.assign(movable_shape=TRIALS["shape"], is_match=True)
    misled = shown.assign(is_match=False, disparity_deg=77.0)
    honest, other = (modeling.simulate(name, trials, 20) for trials in (shown, misled))
    pd.testing.assert_frame_equal(honest.actions, other.actions)
    columns = ["response_match", "rt_s"]
    pd.testing.assert_frame_equal(honest.trials[columns], other.trials[columns])
    assert honest.trials["response_match"].mean() > 0.85
    assert honest.trials.query("n_actions > 0")["residual_deg"].abs().median() < 30


@pytest.mark.parametrize("name", ["aligner", "neural-aligner"])
def test_the_defaults_are_as_accurate_as_people(real_study, name):
    assert 0.93 <= modeling.simulate(name, real_study.trials, 10).trials["correct"].mean() <= 0.97


def test_the_defaults_are_the_fit_to_the_real_study(data):
    both = vb.analyze(vb.read(vb.datasets.khazoum_2025()))
    fitted = modeling.AlignerAgent(tolerance_deg=9, no_stick_imagery_noise=1).fit(both)
    for name, (low, high) in AGENT.bounds.items():
        assert abs(getattr(fitted, name) - getattr(AGENT, name)) < 0.2 * (high - low), name
    assert vars(fitted.clock) == pytest.approx(vars(AGENT.clock), rel=0.15)

    no_action = both.filter(setup="No-Action")
    model = modeling.simulate(fitted, no_action.trials, 40)
    assert model.actions.empty
    assert model.trials["correct"].mean() == pytest.approx(0.914, abs=0.02)
    for subset in ("correct_match", "correct_mirror"):
        ours, theirs = (vb.stats.means(x, "rt_s", subset=subset) for x in (model, no_action))
        assert ours["estimate"].between(theirs["ci_low"], theirs["ci_high"]).all()


def test_known_parameters_are_recovered():
    truth = replace(AGENT, tolerance_deg=30, gain=0.5, offset_deg=-12, readiness_spread=0.4)
    fitted = AGENT.fit(simulated_people(truth, 30, 64))
    margins = {"tolerance_deg": 5, "gain": 0.1, "offset_deg": 4, "readiness_spread": 0.15}
    for name, margin in margins.items():
        assert getattr(fitted, name) == pytest.approx(getattr(truth, name), abs=margin), name


def test_a_setup_without_a_stick_fits_only_the_answers_and_the_clock():
    clock = replace(AGENT.clock, no_stick_s_per_deg=0.03, no_stick_doubt_s=2.0)
    truth = replace(AGENT, stick=False, no_stick_imagery_noise=0.35, clock=clock)
    fitted = AGENT.fit(simulated_people(truth, 100, 32))
    found = fitted.clock.no_stick_s_per_deg, fitted.clock.no_stick_doubt_s
    assert [*found, fitted.no_stick_imagery_noise] == pytest.approx([0.03, 2, 0.35], rel=0.2)
    table = modeling.fit_table(fitted).set_index("parameter")
    left_alone = table.index[table["note"].str.contains("was not fitted")]
    assert {"gain", "readiness_spread", "planning_s"} <= set(left_alone)
    for name in set(left_alone) - {"pace_per_readiness"}:  # that one is part of the pace's spread
        assert fitted.fitted_parameters[name] == AGENT.fitted_parameters[name]


def test_pace_and_readiness_are_recovered():
    people = simulated_people(AGENT, 60, 96)
    truth = people.trials.groupby("participant")[["true_pace", "true_readiness"]].first()
    table = modeling.fit_participants("aligner", people).set_index("participant")
    assert table["pace"].corr(truth["true_pace"]) >= 0.9
    assert table["readiness"].corr(truth["true_readiness"]) >= 0.9
    assert (table["pace"] / truth["true_pace"]).median() == pytest.approx(1, abs=0.08)


def test_groups_can_be_tested_on_the_table_of_participants():
    people = simulated_people(replace(AGENT, readiness_spread=0), 24, 48)
    is_slow = people.trials["true_pace"] > people.trials["true_pace"].median()
    people = people.assign(group=np.where(is_slow, "slow", "quick"))
    table = vb.Study(modeling.fit_participants("aligner", people))
    pace, readiness = (
        vb.stats.anova(table, dv=dv, within=None, between="group").iloc[0]
        for dv in ("pace", "readiness")
    )
    assert pace["p"] < 0.001 < readiness["p"]
    assert pace["is_simulated"]


@settings(max_examples=15)
@given(st.fixed_dictionaries({name: st.floats(*b) for name, b in AGENT.bounds.items()}))
def test_any_parameters_give_consistent_tables(parameters):
    behavior = modeling.simulate(replace(AGENT, **parameters), TRIALS)
    trials = behavior.trials
    assert trials["n_actions"].sum() == len(behavior.actions)
    assert np.isfinite(trials[["rt_s", "residual_deg"]]).all(axis=None)
    acted = trials[trials["n_actions"] > 0]
    assert np.allclose(acted[["planning_s", "action_s", "decision_s"]].sum(axis=1), acted["rt_s"])
