import threading
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vrbehavior as vb
from tests.helpers import simulated_people
from vrbehavior import modeling
from vrbehavior.modeling.registry import NAMES, is_neural

TRUTH = modeling.CorrectiveAgent(
    tolerance_deg=55,
    later_tolerance_deg=28,
    perceptual_noise_deg=20,
    gain=0.65,
    gain_noise=0.25,
    wrong_way=0.05,
    answer_at_once=0.3,
    mirror_guess_rate=0.4,
    error_rate=0.12,
    tolerance_spread=0.5,
    clock=modeling.Clock(planning_s=1.2, rest_s=0.4, decision_s=2, movement_s_per_deg=0.005),
)
MARGINS = {
    "tolerance_deg": 6,
    "tolerance_spread": 0.2,
    "later_tolerance_deg": 5,
    "perceptual_noise_deg": 5,
    "gain": 0.04,
    "gain_noise": 0.06,
    "wrong_way": 0.025,
    "answer_at_once": 0.04,
    "mirror_guess_rate": 0.06,
    "error_rate": 0.02,
}


def test_known_parameters_are_recovered():
    fitted = modeling.CorrectiveAgent().fit(simulated_people(TRUTH, 30, 320))
    for name, margin in MARGINS.items():
        assert getattr(fitted, name) == pytest.approx(getattr(TRUTH, name), abs=margin), name
    assert vars(fitted.clock) == pytest.approx(vars(TRUTH.clock), rel=0.12, abs=0.002)


@dataclass
class Scaler:
    gain: float = 1.0
    bounds = {"gain": (0.2, 1.5)}  # noqa: RUF012

    def act(self, stimuli, rng):
        turn_deg = (stimuli["target_deg"] - stimuli["movable_deg"] + 180) % 360 - 180
        amplitude_deg = self.gain * turn_deg * rng.lognormal(0, 0.3, len(stimuli))
        actions = pd.DataFrame({"stimulus": range(len(stimuli)), "amplitude_deg": amplitude_deg})
        return pd.DataFrame({"response_match": stimuli["is_match"]}), actions[turn_deg.abs() > 1]


def test_a_users_agent_is_fitted_to_one_participant():
    person = simulated_people(Scaler(0.6), 2, 400).filter(participant="p1")
    agent = Scaler()
    assert modeling.fit(agent, person).gain == pytest.approx(0.6, abs=0.05)
    assert agent.gain == 1


def test_fit_uses_the_agents_own_method(example):
    agent = modeling.CorrectiveAgent()
    assert modeling.fit(agent, example, seed=2) == agent.fit(example, seed=2)


def test_a_fit_method_that_calls_fit_bounds_runs_once_however_it_is_reached():
    class Doubler(Scaler):
        def fit(self, behavior):
            return Doubler(2 * modeling.fit_bounds(self, behavior).gain)

    person = simulated_people(Scaler(0.6), 1, 400)
    assert Doubler().fit(person).gain == pytest.approx(1.2, abs=0.1)
    assert modeling.fit(Doubler(), person).gain == pytest.approx(1.2, abs=0.1)


class CallsFit(Scaler):
    def fit(self, behavior):
        return CallsFit(2 * modeling.fit(self, behavior).gain)


def test_in_a_comparison_a_fit_method_that_calls_fit_runs_once():
    people = simulated_people(Scaler(0.6), 4, 200)
    values = vb.compare(people, CallsFit(), n_splits=1).parameters().set_index("parameter")["value"]
    assert values["gain"] == pytest.approx(1.2, abs=0.1)


@pytest.mark.parametrize("fit", [modeling.fit, CallsFit.fit], ids=["through fit", "directly"])
def test_elsewhere_it_might_run_twice_and_so_is_refused(example, fit):
    with pytest.raises(vb.InputError, match="In that method, call vb.modeling.fit_bounds"):
        fit(CallsFit(), example)


@pytest.mark.filterwarnings("ignore:The agent's 'lock' cannot be copied")
@pytest.mark.parametrize("lock", [None, threading.Lock()], ids=["plain", "with a lock"])
def test_no_split_remembers_the_people_of_another(example, lock):
    sizes = []

    class Hoarder(Scaler):
        def fit(self, behavior):
            self.seen.update(behavior.trials["participant"])
            sizes.append(len(self.seen))
            return self

    agent = Hoarder()
    agent.seen, agent.lock = set(), lock
    vb.compare(example, agent, n_splits=4, repeats=1)
    assert sizes == [example.trials["participant"].nunique() // 2] * 4
    assert not agent.seen


def test_a_subclass_that_replaces_act_is_run_by_it(example):
    class Contrary(modeling.CorrectiveAgent):
        def act(self, stimuli, rng):
            responses, actions = super().act(stimuli, rng)
            return responses.assign(response_match=~stimuli["is_match"]), actions

    assert not modeling.simulate(Contrary(), example.trials).trials["correct"].any()


def test_a_fixed_time_per_action_is_recovered():
    people = simulated_people(modeling.TimedAgent("quadrant", base_s=1.1, per_action_s=0.7), 2, 80)
    fitted = modeling.TimedAgent("quadrant").fit(people)
    assert (fitted.base_s, fitted.per_action_s) == pytest.approx((1.1, 0.7))


def test_the_clock_puts_every_phase_inside_peoples_interval(real_study):
    humans = vb.analyze(real_study)
    agent = modeling.CorrectiveAgent().fit(humans, subset="correct_match")
    model = modeling.simulate(agent, humans.trials, 20)
    ours, theirs = (vb.stats.phases(data).query("disparity_deg > 0") for data in (model, humans))
    assert len(theirs) == 9
    assert ours["estimate"].between(theirs["ci_low"], theirs["ci_high"]).all()


@given(st.fixed_dictionaries({name: st.floats(*b) for name, b in TRUTH.bounds.items()}))
def test_any_parameters_give_consistent_tables(parameters):
    behavior = modeling.simulate(replace(TRUTH, **parameters), modeling.balanced_trials(16))
    trials = behavior.trials
    assert trials["n_actions"].sum() == len(behavior.actions)
    acted = trials[trials["n_actions"] > 0]
    assert np.allclose(acted[["planning_s", "action_s", "decision_s"]].sum(axis=1), acted["rt_s"])


@pytest.mark.parametrize("name", [x for x in NAMES if not is_neural(x) and x != "flat-aligner"])
def test_statistics_and_storage_work_on_every_agent(name, example, tmp_path):
    behavior = modeling.simulate(name, example.trials, 2)
    assert vb.stats.action_counts(behavior)["estimate"].notna().all()
    assert "Simulated" in vb.plot.amplitudes(behavior).get_title("left")
    behavior.save(tmp_path / "saved")
    pd.testing.assert_frame_equal(vb.load(tmp_path / "saved").trials, behavior.trials)


def test_the_baselines_end_where_their_rules_say():
    trials = modeling.paper_trials("validation")
    assert modeling.simulate("oracle", trials).trials["residual_deg"].abs().max() < 1e-5
    quadrant = modeling.simulate("quadrant", trials).trials
    counts = quadrant.groupby("disparity_deg")["n_actions"].mean()
    assert counts.tolist() == pytest.approx([0, 2 / 3, 1, 1], abs=0.03)
    assert set(quadrant["residual_deg"].abs().round(3)) == {0, 30, 60}


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (lambda r, a: r, "two DataFrames"),
        (lambda r, a: (r.head(3), a), "3 responses to 16"),
        (lambda r, a: (r.assign(response_match="same"), a), "text in response_match"),
        (lambda r, a: (r, a.assign(stimulus=16)), "not a row number"),
        (lambda r, a: (r, a.assign(amplitude_deg=np.nan)), "without an amplitude"),
        (lambda r, a: (r.assign(rt_s=1), a.assign(onset_s=0.5, offset_s=2)), "needs 0 <="),
    ],
)
def test_a_faulty_agent_is_told_its_fault(returned, message):
    class Faulty(Scaler):
        def act(self, stimuli, rng):
            return returned(*super().act(stimuli, rng))

    with pytest.raises(vb.InputError, match=message):
        modeling.simulate(Faulty(), modeling.balanced_trials(16))
