"""The one contract: a user's agent, or part of an agent, gets all that the package's own do."""

import ast
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import simulated_people
from vrbehavior import modeling
from vrbehavior.comparison.tables import told_the_answer
from vrbehavior.modeling import registry
from vrbehavior.modeling.agent import is_told_the_answer, name_of
from vrbehavior.modeling.fitting.replay import Replay

TRIALS = modeling.balanced_trials(32)
# A small study leaves some of the aligner's parameters without an estimate.
pytestmark = pytest.mark.filterwarnings("ignore:These parameters of")


class Unchanged(modeling.AlignerAgent):
    def act(self, stimuli, rng):
        return super().act(stimuli, rng)


@pytest.mark.parametrize("has_trace", [True, False], ids=["with a stick", "with none"])
def test_a_subclass_that_calls_the_parents_act_gives_the_same_numbers(example, has_trace):
    trials = example.trials.assign(has_trace=has_trace)
    ours, theirs = (modeling.simulate(agent, trials, 10) for agent in ("aligner", Unchanged()))
    for table in ("trials", "actions"):
        pd.testing.assert_frame_equal(
            *(getattr(x, table).drop(columns="model") for x in (ours, theirs)), check_exact=True
        )
    assert theirs.trials.groupby(["repeat", "participant"])["rt_s"].median().std() > 0.8
    assert theirs.actions.empty != has_trace


def test_such_a_subclass_is_fitted_to_the_same_parameters(example):
    fitted = modeling.fit("aligner", example).fitted_parameters
    assert modeling.fit(Unchanged(), example).fitted_parameters == fitted


def test_a_timed_aligner_keeps_its_participants_differences(example):
    plain, timed = (
        modeling.simulate(agent, example.trials).trials
        for agent in ("aligner", modeling.TimedAgent("aligner", 1, 2))
    )
    assert timed["n_actions"].equals(plain["n_actions"])
    assert timed["rt_s"].tolist() == pytest.approx(list(1 + 2 * plain["n_actions"]))


class Spy:
    """Keeps what it was shown, and then spoils it."""

    def act(self, stimuli, rng):
        self.shown = stimuli.copy()
        stimuli["is_match"] = ~stimuli["is_match"]
        responses = {"response_match": self.shown["is_match"], "true_who": stimuli["person"]}
        return pd.DataFrame(responses).assign(private=1, true_text="a"), pd.DataFrame()


def test_act_gets_its_own_table_with_the_person_and_the_stick():
    trials = TRIALS.head(4).assign(participant=list("bbaa"), setup=list("xxxy"), rt_s=1.0)
    simulated = modeling.simulate(spy := Spy(), trials.assign(has_trace=[1, 0, 0, 0]), 2).trials
    assert set(spy.shown) == {*TRIALS, "person", "has_stick"}
    assert spy.shown["person"].tolist() == list(simulated["true_who"]) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert spy.shown["has_stick"].tolist() == [True, True, True, False] * 2
    assert simulated["correct"].all()
    assert not {"private", "true_text"} & set(simulated)


def by_pixels(stimuli):
    targets = modeling.render_pairs(stimuli)[0] < 255
    misfit = []
    for turn_deg in range(0, 360, 5):
        turned = stimuli.assign(movable_deg=stimuli["movable_deg"] + turn_deg)
        movables = modeling.render_pairs(turned)[1] < 255
        shared, either = (targets & movables).sum((1, 2)), (targets | movables).sum((1, 2))
        misfit.append(1 - shared / either)
    return np.column_stack(misfit)


def test_a_perception_of_ten_lines_does_the_task():
    sharp = {"temperature": 0.01, "criterion": 0.05, "judgement_noise": 0, "imagery_noise": 0}
    agent = modeling.AlignerAgent(perception=by_pixels, lapse_rate=0, **sharp)
    trials = modeling.simulate(agent, TRIALS.head(16), 10).trials
    assert trials["correct"].all()
    assert trials.query("is_match and n_actions > 0")["residual_deg"].abs().median() < 30
    blind = replace(agent, perception=lambda stimuli: np.zeros((len(stimuli), 72)))
    assert modeling.simulate(blind, TRIALS).trials["response_match"].all()
    assert (is_told_the_answer(agent), is_told_the_answer(modeling.AlignerAgent())) == (None, False)


def test_each_stimulus_is_perceived_once_in_a_whole_comparison(example):
    shown = []

    def perception(stimuli):
        shown.append(stimuli)
        return np.zeros((len(stimuli), 72))

    agent = modeling.AlignerAgent(perception=perception, policy=OneTurn())
    vb.compare(example, agent, n_splits=2, repeats=2, measures="n_actions")
    assert not pd.concat(shown).duplicated().any()
    assert "person" not in shown[0]


def test_a_cached_perception_sees_a_table_change():
    perceive, trials = modeling.CachedPerception(lambda x: x["target_deg"]), TRIALS.copy()
    perceive(trials)
    trials.loc[3, "target_deg"] = 0.5
    seen, position = perceive(trials)
    assert seen[position].tolist() == trials["target_deg"].tolist()


@dataclass
class OneTurn:
    gain: float = 1.0
    bounds = {"gain": (0.2, 1.5)}  # noqa: RUF012

    def __call__(self, percepts, rng):
        best_deg = percepts.turns_deg[percepts.misfit.argmin(axis=1)][percepts.pair]
        turn_deg = self.gain * best_deg * rng.lognormal(0, 0.3, len(best_deg))
        actions = pd.DataFrame({"stimulus": range(len(turn_deg)), "amplitude_deg": turn_deg})
        fits = percepts.misfit.min(axis=1)[percepts.pair] < 0.1
        return pd.DataFrame({"response_match": fits}), actions[turn_deg != 0][::-1]


def test_a_policy_is_replaced_timed_and_fitted():
    people = simulated_people(modeling.AlignerAgent(policy=OneTurn(0.6)), 8, 48)
    assert people.trials["n_actions"].max() == 1
    assert people.trials.groupby("participant")["true_pace"].nunique().eq(1).all()
    assert people.trials["true_pace"].nunique() == 8
    agent = modeling.AlignerAgent(policy=OneTurn())
    fitted = modeling.fit(agent, people)
    assert (agent.policy.gain, fitted.policy.gain) == pytest.approx((1, 0.6), abs=0.05)
    assert fitted.clock.planning_s == pytest.approx(people.trials["planning_s"].mean(), rel=0.03)
    assert {"policy.gain", "gain"} & set(fitted.fitted_parameters) == {"policy.gain"}
    each = modeling.fit_participants(fitted, people)
    assert each["policy.gain"].tolist() == pytest.approx([0.6] * 8, abs=0.06)


@dataclass
class Stopwatch:
    base_s: float = 1.0
    bounds = {"base_s": (0.5, 6)}  # noqa: RUF012

    def __call__(self, stimuli, responses, actions, rng):
        return responses.assign(rt_s=self.base_s * rng.lognormal(0, 0.3, len(stimuli))), actions


@pytest.mark.parametrize("make", [modeling.AlignerAgent, modeling.CorrectiveAgent])
def test_a_clock_is_replaced_and_fitted(make):
    people = simulated_people(make(clock=Stopwatch(3)), 8, 48)
    assert people.actions["amplitude_deg"].equals(
        simulated_people(make(), 8, 48).actions["amplitude_deg"]
    )
    fitted = modeling.fit(make(clock=Stopwatch()), people)
    assert fitted.fitted_parameters["clock.base_s"] == pytest.approx(3, rel=0.1)


def test_the_aligners_clock_is_a_setting_of_the_one_clock():
    settings = modeling.Clock(**vars(modeling.AlignerClock()))
    agents = modeling.AlignerAgent(), modeling.AlignerAgent(clock=settings)
    pd.testing.assert_frame_equal(*(modeling.simulate(agent, TRIALS).trials for agent in agents))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"perception": "cubes"}, "perception is not a function"),
        ({"perception": lambda x: np.zeros((1, 72))}, "one result for each"),
        ({"perception": lambda x: np.zeros((len(x), 36))}, "72 finite numbers"),
        ({"perception": lambda x: np.full((len(x), 72), np.nan)}, "72 finite numbers"),
        ({"policy": lambda percepts, rng: None}, "two DataFrames"),
    ],
)
def test_a_faulty_part_is_told_its_fault(parts, message):
    with pytest.raises(vb.InputError, match=message):
        modeling.simulate(modeling.AlignerAgent(**parts), TRIALS)


def test_a_refusal_names_the_row_among_all_trials():
    trials = modeling.balanced_trials(104)
    trials.loc[100, "shape"] = "rlrlrlrlr"
    with pytest.raises(vb.InputError, match="row 102, column shape"):
        modeling.simulate("aligner", trials)


def test_a_users_agent_estimates_its_own_participants(example):
    class Timer(Spy):
        name, told_the_answer = "timer", True

        def estimate_participants(self, behavior, person):
            return behavior.trials.groupby(person)[["rt_s"]].median().add_prefix("usual_")

    expected = example.trials.groupby("participant")["rt_s"].median().tolist()
    assert modeling.fit_participants(Timer(), example)["usual_rt_s"].tolist() == expected
    result = vb.compare(example, Timer(), n_splits=1, measures="n_actions")
    assert result.participants()["usual_rt_s"].tolist() == expected
    assert told_the_answer(result) == "Models that are told the correct answer: timer."


@pytest.mark.parametrize("name", registry.NAMES)
def test_every_agent_declares_its_name_and_what_it_is_told(name):
    agent = registry.as_agent(name)
    assert name_of(agent) == name
    assert is_told_the_answer(agent) is (name in ("corrective", "oracle", "quadrant"))


def test_a_simulation_remembers_what_its_agent_was_told(example, tmp_path):
    modeling.simulate("oracle", example.trials).save(tmp_path / "saved")
    result = vb.compare(example, tmp_path / "saved", n_splits=1)
    assert told_the_answer(result) == "Models that are told the correct answer: saved."


def test_a_subclass_inherits_neither():
    assert (name_of(Unchanged()), is_told_the_answer(Unchanged())) == ("Unchanged", None)


@pytest.mark.parametrize("fit", [modeling.fit, modeling.fit_bounds])
def test_an_agent_is_fitted_by_name_and_keeps_it(example, fit):
    fitted = fit("corrective", example)
    assert fitted == fit(modeling.CorrectiveAgent(), example) != modeling.CorrectiveAgent()
    assert set(modeling.simulate(fitted, TRIALS).trials["model"]) == {"corrective"}
    with pytest.raises(vb.InputError, match="'oracle' has no free parameters"):
        fit("oracle", example)


def test_replayed_numbers_are_the_generators_own():
    def draws(rng, n_skipped):
        first = rng.random(5)
        first += 1
        skipped = rng.integers(9, size=n_skipped, dtype=np.int32)
        later = rng.standard_normal(5), rng.random(5), rng.integers(9, size=2, dtype=np.int32)
        return np.concatenate([first, skipped, *later, [rng.random()], rng.random(size=2)]).tolist()

    replay = Replay([3, 1])
    for n_skipped in (0, 0, 1, 2, 1):
        assert draws(replay.rewound(), n_skipped) == draws(np.random.default_rng([3, 1]), n_skipped)


def peeks(source):
    """Return the places where source code reads the call stack, or asks an agent's class."""
    stack = {"currentframe", "walk_stack", "extract_stack", "_getframe", "f_back", "__mro__"}
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            if node.attr in stack or ast.unparse(node) == "inspect.stack":
                found.append(node.attr)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("isinstance", "issubclass"):
            names = [x.id for x in ast.walk(node.args[1]) if isinstance(x, ast.Name)]
            found += [name for name in names if name.endswith("Agent") and name != "Agent"]
    return found


def test_no_code_reads_the_call_stack_or_asks_which_class_an_agent_is():
    assert (
        len(peeks("isinstance(a, str | AlignerAgent), inspect.stack(), isinstance(a, Agent)")) == 2
    )
    for file in Path(vb.__file__).parent.rglob("*.py"):
        assert not peeks(file.read_text("utf-8")), file


class TenSecondsLater(modeling.AlignerClock):
    def __call__(self, *tables_and_rng):
        responses, actions = super().__call__(*tables_and_rng)
        return responses.assign(rt_s=responses["rt_s"] + 10), actions


@pytest.mark.parametrize(
    "make",
    [modeling.CorrectiveAgent, lambda **parts: modeling.AlignerAgent(policy=OneTurn(), **parts)],
)
def test_a_fit_keeps_a_subclass_of_the_clock(make, example):
    fitted = modeling.fit(make(clock=TenSecondsLater()), example)
    assert modeling.simulate(fitted, TRIALS)["rt_s"].min() > 10
    assert "pace" not in fitted.fitted_parameters


@pytest.mark.parametrize("parent", [modeling.AlignerAgent, modeling.CorrectiveAgent])
def test_a_subclass_that_reads_the_times_is_fitted(parent, example):
    class Later(parent):
        def act(self, stimuli, rng):
            responses, actions = super().act(stimuli, rng)
            return responses.assign(rt_s=responses["rt_s"] + 10), actions

    assert modeling.simulate(modeling.fit(Later(), example), TRIALS)["rt_s"].min() > 10


def test_an_aligner_with_other_parts_is_not_named_as_the_shipped_one():
    agent = modeling.AlignerAgent(perception=by_pixels, policy=OneTurn())
    assert name_of(agent) == "aligner with by_pixels and OneTurn"
    assert name_of(modeling.AlignerAgent(gain=1, clock=modeling.Clock())) == "aligner"
