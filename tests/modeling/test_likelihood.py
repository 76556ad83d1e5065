"""The likelihood, and fits by it, against agents whose exact likelihood is known."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.stats
from scipy.stats import norm

import vrbehavior as vb
from tests.helpers import LogNormal, WithFormula, simulated_people
from vrbehavior import modeling

TRUTH = LogNormal(base_s=1.5, slope_s_per_deg=0.02, spread=0.3, mirror_s=0.2, error_rate=0.08)


@pytest.fixture(scope="module")
def people():
    return simulated_people(TRUTH, 15, 104)


def estimates(agent):
    return pd.DataFrame(modeling.fit_table(agent)).set_index("parameter")


@pytest.mark.parametrize("spread", [0.05, 0.9])
@pytest.mark.parametrize("every_angle", [False, True])
def test_the_simulated_likelihood_is_near_the_exact_one(spread, every_angle):
    agent, trials = replace(TRUTH, spread=spread), modeling.balanced_trials(400)
    if every_angle:
        trials = trials[["is_match"]].assign(disparity_deg=np.linspace(0, 180, 400))
    made = modeling.simulate(agent, trials)
    scores, exact = (
        modeling.log_likelihood(agent, made, seed=1),
        agent.exact(made.trials, made.trials),
    )
    assert list(scores)[-3:] == ["log_likelihood", "answer", "time"]
    assert scores["log_likelihood"].mean() == pytest.approx(sum(exact.values()).mean(), abs=0.03)


class TwoTurns:
    """Makes up to two turns. Its time depends on its answer and on their number."""

    def act(self, stimuli, rng):
        n = len(stimuli)
        needed_deg = ((stimuli["target_deg"] - stimuli["movable_deg"] + 180) % 360 - 180).to_numpy()
        is_right, count = rng.random(n) < 0.8, rng.choice(3, n, p=[0.3, 0.4, 0.3])
        first_deg, left_deg = rng.normal(0.7 * needed_deg.round(), 20), rng.normal(0, 10, n)
        turns_deg = np.column_stack([first_deg, needed_deg - first_deg + left_deg])
        trial, nth = np.nonzero(count[:, None] > [0, 1])
        rt_s = rng.lognormal(0.5 * count + 0.6 * ~is_right, 0.2)
        responses = pd.DataFrame({"response_match": stimuli["is_match"] == is_right, "rt_s": rt_s})
        return responses, pd.DataFrame({"stimulus": trial, "amplitude_deg": turns_deg[trial, nth]})


def test_each_part_is_given_those_before_it():
    shown = modeling.balanced_trials(800).query("disparity_deg < 180")
    made = modeling.simulate(TwoTurns(), shown)
    trials, scores = made.trials, modeling.log_likelihood(TwoTurns(), made, seed=1)
    count, is_right = trials["n_actions"].to_numpy(int), trials["correct"].to_numpy(bool)
    needed_deg = ((trials["target_deg"] - trials["movable_deg"] + 180) % 360 - 180).round()
    first_deg = trials["trial"].map(made.actions.groupby("trial")["amplitude_deg"].first())
    exact = pd.DataFrame(
        {
            "answer": np.log(np.where(is_right, 0.8, 0.2)),
            "n_actions": np.log([0.3, 0.4, 0.3])[count],
            "first_amplitude": norm.logpdf(first_deg, 0.7 * needed_deg, 20),
            "residual": norm.logpdf(trials["residual_deg"].where(count == 2), 0, 10),
            "time": norm.logpdf(np.log(trials["rt_s"]), 0.5 * count + 0.6 * ~is_right, 0.2),
        }
    )
    assert scores[list(exact)].isna().equals(exact.isna())
    assert scores["log_likelihood"].mean() == pytest.approx(exact.sum(axis=1).mean(), abs=0.03)


class ByShape(LogNormal):
    """Is slower on the shapes whose names begin with the first letters."""

    bounds: ClassVar = {"base_s": (0.5, 5), "spread": (0.05, 1), "mirror_s": (-1, 1)}

    def mean_log(self, stimuli):
        return np.log(self.base_s) + self.mirror_s * (stimuli["shape"] < "g").to_numpy(float)


def test_trials_that_an_agent_tells_apart_do_not_share_their_runs():
    truth = ByShape(spread=0.2, mirror_s=0.5)
    made = simulated_people(truth, 1, 640)
    exact = truth.exact(made.trials, made.trials)["time"].mean()
    assert modeling.log_likelihood(truth, made)["time"].mean() == pytest.approx(exact, abs=0.03)
    assert modeling.fit(ByShape(), made).mirror_s == pytest.approx(0.5, abs=0.05)


def test_a_formula_gives_the_maximum_and_the_interval_that_scipy_finds():
    made = simulated_people(TRUTH, 1, 800)
    found = scipy.optimize.minimize(
        lambda x: -sum(LogNormal(*np.exp(x)).exact(made.trials, made.trials).values()).sum(),
        np.log(list(vars(TRUTH).values())),
    )
    table = estimates(modeling.fit(WithFormula(), made))
    assert table["estimate"].tolist() == pytest.approx(np.exp(found.x), rel=0.01)
    spread = table.loc["spread"]
    margin = 1.96 * spread["estimate"] / np.sqrt(2 * 800)
    assert (spread["ci_high"] - spread["ci_low"]) / 2 == pytest.approx(margin, rel=0.15)


@pytest.mark.parametrize("mirror_s", [0.2, 3.8])
def test_a_simulated_fit_agrees_with_the_exact_one(mirror_s):
    made = simulated_people(replace(TRUTH, mirror_s=mirror_s), 15, 104)
    ours, exact = (estimates(modeling.fit(agent, made)) for agent in (LogNormal(), WithFormula()))
    margins = (exact["ci_high"] - exact["ci_low"]) / 2
    assert ((ours["estimate"] - exact["estimate"]).abs() < 0.6 * margins).all()
    assert ((ours["ci_high"] - ours["ci_low"]) / 2 / margins).between(0.75, 1.5).all()
    assert ours["converged"].all()


@dataclass
class Padded(LogNormal):
    idle: float = 0.123
    twin_s: float = 0.5
    n_skipped: float = 10

    bounds: ClassVar = {**LogNormal.bounds, "idle": (0, 1), "twin_s": (0, 4), "n_skipped": (0, 999)}

    def mean_log(self, stimuli):
        return np.log(np.exp(super().mean_log(stimuli)) + self.twin_s)

    def act(self, stimuli, rng):
        rng.random(int(self.n_skipped))  # this changes the random numbers, and no distribution
        return super().act(stimuli, rng)


def test_parameters_that_the_data_do_not_inform_are_named_and_have_no_estimate():
    made = simulated_people(replace(TRUTH, base_s=4), 15, 104)
    with pytest.warns(vb.DataWarning, match="base_s, idle, twin_s, n_skipped. Do not report"):
        fitted = modeling.fit(Padded(), made)
    table = estimates(fitted)
    assert table["estimate"].notna().equals(table["is_informed"].astype(bool))
    assert "changes nothing" in table.loc["idle", "note"]
    assert fitted.idle == 0.123
    assert fitted.base_s + fitted.twin_s == pytest.approx(4, abs=0.3)


def test_an_estimate_on_a_bound_is_said(people):
    narrow = type("Narrow", (LogNormal,), {"bounds": {"spread": (0.5, 1)}})(**vars(TRUTH))
    row = estimates(modeling.fit(narrow, people)).loc["spread"]
    assert (row["estimate"], row["on_bound"]) == (pytest.approx(0.5), True)


def test_a_table_belongs_to_its_values(people):
    fitted = modeling.fit(WithFormula(), people)
    fitted.spread = 0.9
    for agent in (fitted, LogNormal()):
        with pytest.raises(vb.InputError, match="has not been fitted, or its parameters were"):
            modeling.fit_table(agent)


def test_intervals_widen_where_participants_differ():
    made = each_their_own([1.0, 3.0] * 4, 96)
    row = estimates(modeling.fit(WithFormula(), made)).loc["base_s"]
    assert row["ci_high"] - row["ci_low"] > 1.2


def each_their_own(bases_s, n_trials):
    made = (
        simulated_people(replace(TRUTH, base_s=x), 1, n_trials, n) for n, x in enumerate(bases_s)
    )
    trials = pd.concat(x.trials.assign(participant=f"p{n}") for n, x in enumerate(made))
    return vb.Behavior(trials, simulated_people(TRUTH, 1, 8).actions)


class OnlyBase(WithFormula):
    bounds: ClassVar = {"base_s": (0.3, 6)}


class SimulatedBase(LogNormal):
    bounds = OnlyBase.bounds


@pytest.mark.parametrize("agent", [OnlyBase, SimulatedBase])
def test_pooling_brings_participants_nearer_to_the_truth(agent):
    bases_s = np.random.default_rng(0).normal(2.5, 0.25, 24)
    made, start = each_their_own(bases_s, 16), agent(**vars(TRUTH))
    table = modeling.fit_participants(start, made)
    alone = [
        modeling.fit(OnlyBase(**vars(TRUTH)), made.filter(participant=x))
        for x in table["participant"]
    ]
    pooled_error, own_error = (
        np.std(x - bases_s) for x in (table["base_s"], [a.base_s for a in alone])
    )
    assert pooled_error < 0.85 * own_error
    assert table["base_s"].corr(pd.Series(bases_s)) > 0.4
    table["group"] = np.where(bases_s > 2.5, "slow", "quick")
    assert vb.stats.anova(table, "base_s", within=None, between="group")["p"].item() < 0.2


def test_an_agent_with_only_a_fit_method_has_participants_too():
    made = each_their_own([1.0, 2.0, 3.0, 4.0], 96)
    table = modeling.fit_participants(modeling.TimedAgent("oracle"), made)
    assert table["base_s"].is_monotonic_increasing
    assert table["base_s"].iloc[-1] - table["base_s"].iloc[0] == pytest.approx(3, abs=0.8)


class InSeconds(LogNormal):
    def log_likelihood(self, stimuli, observed):
        return {"time": self.exact(stimuli, observed)["time"] - np.log(observed["rt_s"])}


class Raises(LogNormal):
    def act(self, stimuli, rng):
        return stimuli["no such column"]


def returning(value):
    return type("Rubbish", (LogNormal,), {"log_likelihood": lambda *_: value})()


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (InSeconds(), "does not describe what its act method does: for the time"),
        (Raises(), r"'Raises' failed at line \d+ of test_likelihood.py, with KeyError.*base_s = 2"),
        (returning(None), "one value for each"),
        (returning({"speed": 1}), "unknown part 'speed'"),
        (returning({"time": np.full(500, np.nan)}), "returned NaN"),
    ],
)
def test_a_faulty_agent_gets_a_clear_error(people, agent, message):
    with pytest.raises(vb.InputError, match=message):
        modeling.log_likelihood(agent, people)


def test_recovery_gives_the_parameters_and_the_model():
    class Flat(WithFormula):
        bounds: ClassVar = {"base_s": (0.5, 9), "spread": (0.05, 1)}

    trials = simulated_people(TRUTH, 4, 104).trials
    recovery = modeling.recover({"sloped": WithFormula(), "flat": Flat(2, 0, 0.4, 0)}, trials, 6)
    assert recovery.parameters()["r"].min() > 0.9
    assert recovery.parameters()["coverage"].mean() > 0.85
    wins = recovery.confusion().query("true_model == winner")
    assert wins["share"].tolist() == pytest.approx([1, 1], abs=0.2)
    ax = vb.plot.parameter_recovery(recovery)
    own = recovery.draws().query("model == 'sloped' and parameter == 'base_s'")
    assert ax.lines[1].get_xydata().tolist() == own[["true", "estimate"]].to_numpy().tolist()
    drawn = vb.plot.model_confusion(recovery).images[0].get_array()
    assert drawn.diagonal().tolist() == wins["share"].tolist()


def test_a_plan_is_recovered_before_the_study(cli, in_tmp):
    vb.design("plan", participants=4, blocks=1, trials=16)
    models = ["--model", "oracle", "--model", "quadrant"]
    result = cli(
        "recover", "--plan", "plan", *models, "--studies", 2, "-o", "r.csv", "--figures", "f"
    )
    assert "2 simulated studies of 64 trials" in result.out
    assert pd.read_csv("r.csv")["share"].tolist() == [1, 0, 0, 1]
    assert (in_tmp / "f" / "confusion.png").is_file()
    assert "lists no parameters" in cli("recover", "--plan", "plan", "--model", "oracle").err


@pytest.mark.parametrize("name", ["drift", "criterion", "gain"])
def test_a_parameter_named_like_one_of_our_measures_can_be_tested(name):
    table = pd.DataFrame({"participant": list("abcdef"), "group": list("xxxyyy")})
    table[name] = values = np.array([1.0, 2, 3, 5, 6, 9])
    result = vb.stats.anova(table, name, within=None, between="group")
    assert result["p"].item() == pytest.approx(scipy.stats.f_oneway(values[:3], values[3:]).pvalue)
