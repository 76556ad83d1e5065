"""The held-out likelihood of a comparison, and the workers that compute it."""

from dataclasses import replace
from typing import ClassVar

import joblib
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from distributed import Client
from scipy.stats import norm

import vrbehavior as vb
from tests.helpers import LogNormal, WithFormula, simulated_people
from vrbehavior import modeling


@pytest.fixture(scope="module")
def people():
    return simulated_people(LogNormal(), 6, 96)


def scores(result, column="estimate"):
    return pd.DataFrame(result.likelihoods()).set_index(["model", "part"])[column]


def test_one_split_equals_a_fit_and_a_score_by_hand(people):
    result = vb.compare(people, {"exact": WithFormula(), "simulated": LogNormal()}, n_splits=1)
    is_held_out = people.trials["participant"].isin(
        result.splits().query("held_out")["participant"]
    )
    trials = people.trials.astype({"correct": float, "is_match": float})
    known, unseen, ours = trials[~is_held_out], trials[is_held_out], scores(result)
    exact = sum(
        modeling.fit(WithFormula(), people.filter(~is_held_out)).exact(unseen, unseen).values()
    )
    assert ours["exact", "total"] == pytest.approx(exact.mean(), abs=0.005)
    assert ours["simulated", "total"] == pytest.approx(exact.mean(), abs=0.03)
    for baseline, terms in (
        ("constant", "1"),
        ("regression", "disparity_deg * is_match + correct"),
    ):
        line = smf.ols(f"np.log(rt_s) ~ {terms}", known).fit()
        time = norm.logpdf(np.log(unseen["rt_s"]), line.predict(unseen), line.resid.std(ddof=0))
        assert ours[f"{baseline} baseline", "time"] == pytest.approx(time.mean(), abs=0.015)
    right = 0.99 * known["correct"].mean() + 0.005  # with the uniform share
    answer = np.log(np.where(unseen["correct"], right, 1 - right)).mean()
    assert ours["constant baseline", "answer"] == pytest.approx(answer, abs=1e-9)


def test_a_model_that_only_memorises_gains_nothing(people):
    class Memory(LogNormal):
        bounds: ClassVar = {}

        def fit(self, behavior):
            self.seen = behavior.trials.groupby(["shape", "target_deg", "movable_deg"])[
                "rt_s"
            ].first()
            return self

        def act(self, stimuli, rng):
            responses, actions = super().act(stimuli, rng)
            shown = pd.MultiIndex.from_frame(stimuli[self.seen.index.names])
            remembered = self.seen.reindex(shown).to_numpy() * rng.lognormal(0, 0.02, len(stimuli))
            return responses.assign(rt_s=pd.Series(remembered).fillna(responses["rt_s"])), actions

    leaked = modeling.simulate(Memory().fit(people), people.trials, 20)
    over = scores(
        vb.compare(people, {"fair": Memory(), "leaked": leaked}, n_splits=4), "over_regression"
    )
    assert over["fair", "time"] < 0.05 < 0.3 < over["leaked", "time"]


class Coin(modeling.AlignerAgent):
    def act(self, stimuli, rng):
        responses, actions = super().act(stimuli, rng)
        return responses.assign(response_match=rng.random(len(stimuli)) < 0.5), actions


@pytest.mark.parametrize("measures", ["rt_s", None])
def test_the_coin_flipper_comes_last_whichever_measures_are_asked_for(measures):
    made = simulated_people("aligner", 6, 48)
    models = [modeling.simulate(x, made.trials, 100) for x in (Coin(), "aligner")]
    result = vb.compare(made, models, measures=measures, n_splits=2)
    assert result.summary()["model"].tolist() == ["aligner", "Coin"]
    assert result.difference("Coin", "aligner")["better"].item() == "aligner"


def test_models_are_ranked_on_the_parts_that_all_have(example):
    table = vb.compare(
        example, ["quadrant", LogNormal()], n_splits=2, measures="rt_s"
    ).likelihoods()
    assert set(table.query("in_total")["part"]) == {"total", "answer"}
    own = table.groupby("model")["part"].agg(set)
    assert own["LogNormal"] == {"total", "answer", "time"}
    assert own["quadrant"] == {"total", "answer", "n_actions", "first_amplitude", "residual"}


@pytest.mark.parametrize(
    "change",
    [{"response_match": np.nan}, {"response_match": True}, {"rt_s": 0.0}, {"rt_s": 1e300}],
    ids=str,
)
def test_an_agent_that_never_gives_what_people_did_has_a_finite_score(people, change):
    class Odd(LogNormal):
        bounds: ClassVar = {"spread": (0.05, 1)}

        def act(self, stimuli, rng):
            responses, actions = super().act(stimuli, rng)
            return responses.assign(**change), actions

    summary = vb.compare(people, [Odd(), WithFormula()], n_splits=2).summary()
    assert summary["model"].tolist() == ["WithFormula", "Odd"]
    assert np.isfinite(summary[["log_likelihood", "over_regression_low"]]).all(axis=None)


def test_a_study_of_answers_alone_has_a_likelihood_and_no_ratio(people):
    answers = vb.Behavior(people.trials.assign(rt_s=np.nan), people.actions)
    row = vb.compare(answers, replace(WithFormula()), n_splits=2).summary().iloc[0]
    assert row["log_likelihood"] == pytest.approx(0.9 * np.log(0.9) + 0.1 * np.log(0.1), abs=0.06)
    assert np.isnan(row["ratio"])


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_the_numbers_are_the_same_for_any_workers_and_on_a_cluster(people):
    def tables(**options):
        result = vb.compare(people, LogNormal(), n_splits=3, **options)
        return pd.DataFrame(result.likelihoods()), pd.DataFrame(result.parameters())

    here, in_processes = tables(n_jobs=1), tables(n_jobs=2)
    with (
        Client(
            processes=True,
            n_workers=1,
            threads_per_worker=2,
            dashboard_address="127.0.0.1:0",
            host="127.0.0.1",
        ) as client,
        joblib.parallel_config("dask"),
    ):
        on_a_cluster = tables()
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 0
    for other in (in_processes, on_a_cluster):
        for ours, theirs in zip(here, other, strict=True):
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def test_with_no_stick_the_aligner_beats_the_regression_on_held_out_people(data):
    without = vb.compare(vb.analyze(vb.read(vb.datasets.khazoum_2025()[1])), "aligner")
    assert scores(without, "over_regression")["aligner"].min() > 0
    drawn = vb.plot.likelihoods(without).lines[0].get_xdata()[0]
    assert drawn == without.summary()["over_regression"].item()
