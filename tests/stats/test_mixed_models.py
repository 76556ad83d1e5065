"""Crossed items and generalised mixed models, against lme4 and against dense algebra."""

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
from scipy.special import expit

import vrbehavior as vb
from tests.helpers import LAYOUTS, ROOT, read_quietly
from vrbehavior import stats
from vrbehavior.stats._estimators import glmm, reml
from vrbehavior.stats._estimators.random_effects import RandomEffects

FROM_R = ROOT / "tests" / "stats" / "from_r"
GLMM = {"method": "glmm"}
MODELS = {
    "times": (stats.mixed_model, {"within": ["disparity_deg", "setup"], "items": "shape"}),
    "accuracy": (stats.binomial_model, GLMM | {"items": "shape"}),
    "counts": (stats.count_model, GLMM | {"items": "shape"}),
    "mirror_counts": (stats.count_model, GLMM | {"random": [], "subset": "correct_mirror"}),
    "spacetop": (stats.binomial_model, GLMM | {"items": "image"}),
    "ganis": (stats.binomial_model, GLMM),
}


@pytest.fixture(scope="module")
def real(data, published):
    both = vb.analyze(published)
    ganis = read_quietly(data / "ganis-kievit-2015", layout=LAYOUTS / "trial_table.toml")
    others = {"times": both, "spacetop": read_quietly(data / "spacetop"), "ganis": ganis}
    return dict.fromkeys(MODELS, both.filter(setup="Action")) | others


@pytest.mark.parametrize("name", MODELS)
def test_models_of_real_data_equal_lme4s(real, name):
    model, options = MODELS[name]
    ours, theirs = model(real[name], **options), pd.read_csv(FROM_R / "real_models.csv")
    theirs = theirs[theirs["model"] == name].reset_index()
    half_range_deg = np.ptp(real[name]["disparity_deg"].dropna().to_numpy()) / 2
    scale = np.where(ours["unit"].str.endswith("°"), half_range_deg, 1)
    scale = scale / np.where(ours["unit"] == "ms/°", 1000, 1)
    error = (ours["estimate"] * scale - theirs["estimate"]).abs()
    assert (error < np.maximum(0.01 * theirs["estimate"].abs(), 0.02 * theirs["se"])).all()
    np.testing.assert_allclose(ours["se"] * scale, theirs["se"], rtol=0.05)
    np.testing.assert_allclose(ours["df"].where(theirs["df"].notna()), theirs["df"], rtol=0.01)


def test_bayes_factors_equal_rs(real):
    ours = [
        stats.contrast(real["counts"], weights) for weights in ({180: 1, 120: -1}, {120: 2, 0: -2})
    ]
    ours.append(
        stats.contrast(real["ganis"], "pairwise", within=None, between="Sex", subset="correct")
    )
    theirs = pd.read_csv(FROM_R / "real_bayes_factors.csv")
    np.testing.assert_allclose(pd.concat(ours)["bf10"], theirs["bf10"], rtol=1e-3)


@pytest.mark.parametrize("method", ["cr2", "glmm"])
def test_the_counts_of_mirror_trials_are_said_to_be_overdispersed(real, method):
    match, mirror = (
        stats.count_model(real["counts"], method=method, subset=subset)
        for subset in ("correct_match", "correct_mirror")
    )
    assert (match["overdispersed"].item(), mirror["overdispersed"].item()) == (False, True)
    assert "overdispersed" in mirror["note"].item()
    assert "overdispersed" in stats.apa(mirror)[0]


def test_overdispersed_counts_widen_the_errors_of_a_mixed_model(monkeypatch):
    trials, rng = vb.synthetic.response_times(8, 48).trials, np.random.default_rng(0)
    trials["n_looks"] = rng.negative_binomial(1, 0.3, len(trials))
    wide = stats.count_model(trials, "n_looks", method="glmm").iloc[0]
    monkeypatch.setattr("vrbehavior.stats.regression.fitting._NEGLIGIBLE_DISPERSION", np.inf)
    plain = stats.count_model(trials, "n_looks", method="glmm").iloc[0]
    assert wide["t"] == pytest.approx(plain["t"] / wide["dispersion"] ** 0.5)
    assert wide["dispersion"] > 1.5


@pytest.mark.parametrize("family", ["linear", "binomial", "poisson"])
def test_the_deviance_and_its_gradient_equal_those_of_dense_algebra(family):
    rng, n = np.random.default_rng(0), 90
    person, item = np.arange(n) % 6, rng.integers(5, size=n)
    x, y = np.column_stack([np.ones(n), rng.integers(3, size=n) - 1]), rng.integers(2, size=n) * 1.0
    effects, theta, beta = (
        RandomEffects(x, person, item),
        np.array([0.8, -0.3, 0.5, 0.6]),
        [0.2, 0.4],
    )
    own = x @ effects.factor(theta)[:2, :2]
    u = np.hstack([*(own * (person == who)[:, None] for who in range(6)), 0.6 * np.eye(5)[item]])
    if family == "linear":
        deviance, point = reml._Deviance(x, effects, y).evaluate, theta
        inverse = np.linalg.inv(np.eye(n) + u @ u.T)
        residual = y - x @ np.linalg.solve(x.T @ inverse @ x, x.T @ inverse @ y)
        expected = np.log(np.linalg.det(x.T @ inverse @ x) / np.linalg.det(inverse))
        expected += (n - 2) * (1 + np.log(residual @ inverse @ residual / (n - 2)))
    else:
        is_binomial = family == "binomial"
        deviance, point = (
            glmm._Deviance(x, effects, y, is_binomial).evaluate,
            np.append(theta, beta),
        )

        def penalised(modes):
            eta = x @ beta + u @ modes
            return (
                2 * ((np.logaddexp(0, eta) if is_binomial else np.exp(eta)) - y * eta).sum()
                + modes @ modes
            )

        best = scipy.optimize.minimize(penalised, np.zeros(17))
        eta = x @ beta + u @ best.x
        weight = expit(eta) * expit(-eta) if is_binomial else np.exp(eta)
        expected = best.fun + np.linalg.slogdet(u.T * weight @ u + np.eye(17))[1]
    value, gradient = deviance(point)[:2]
    assert value == pytest.approx(expected, abs=1e-4)
    numerical = scipy.optimize.approx_fprime(point, lambda at: deviance(at)[0], 1e-5)
    np.testing.assert_allclose(gradient, numerical, atol=2e-3)


@pytest.fixture(scope="module")
def study():
    return vb.synthetic.training_study(3, 3, 32).assign(
        own=lambda t: t["participant"],
        once=lambda t: t.index,
        cell=lambda t: t["disparity_deg"],
        nothing=np.nan,
        is_older=lambda t: t["participant"] > "simulated-03",
        always=lambda t: (t.index % 3 == 0) | (t["visit"] == "post"),
    )


@pytest.mark.parametrize("model", [stats.mixed_model, stats.count_model])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"items": "own"}, "each participant has one item of their own"),
        ({"items": "once"}, "occurs once"),
        ({"items": "visit"}, "different items, but the data have 2"),
        ({"items": "cell", "slopes": None, "random": []}, "cannot be told from factors"),
        ({"items": "nothing"}, "nothing is missing on all"),
        ({"dv": "is_older"}, "does not vary within participants"),
    ],
)
def test_a_design_that_cannot_be_fitted_gets_its_cause_and_no_number(study, model, options, cause):
    table = model(study, **options, **(GLMM if model is stats.count_model else {}))
    assert table[["estimate", "p"]].isna().all(axis=None)
    assert cause in table["note"].item()


@pytest.mark.parametrize("method", ["cr2", "glmm"])
@pytest.mark.parametrize("model", [stats.binomial_model, stats.count_model])
def test_a_slope_through_one_participants_events_gives_no_number(study, model, method):
    rare = study.assign(slip=lambda t: (t["participant"] == "simulated-01") & (t.index % 5 == 0))
    table = model(rare, dv="slip", method=method, subset="all")
    assert table[["estimate", "p"]].isna().all(axis=None)
    assert "Only 1 participant had a trial with slip above 0" in table["note"].item()


def test_clustered_errors_need_more_than_a_few_participants_who_err():
    study = vb.synthetic.training_study(6, 6, 32)
    number, is_slip = study.trials["participant"].str[-2:].astype(int), study.trials.index % 13 == 0
    few, more = (
        stats.binomial_model(
            study.assign(right=~((number <= n) & is_slip)), dv="right", subset="all"
        )
        for n in (4, 5)
    )
    assert (few["p"].isna().item(), more["p"].isna().item()) == (True, False)
    assert "Only 4 participants had a trial with right equal to 0" in few["note"].item()


@pytest.mark.parametrize("model", [stats.mixed_model, stats.binomial_model, stats.count_model])
def test_a_cell_of_one_participant_gives_no_number(study, model):
    alone = study.filter(lambda t: (t["participant"] == "simulated-01") | (t["visit"] == "pre"))
    table = model(alone, within="visit")
    assert table[["estimate", "p"]].isna().all(axis=None)
    assert "Only one participant has trials with visit post" in table["note"].item()


def test_a_covariate_that_singles_one_out_gives_no_clustered_error(study):
    odd = study.assign(dose=lambda t: 1.0 * (t["participant"] == "simulated-01"))
    table = stats.count_model(odd, covariates="dose")
    assert (table["p"].isna().all(), "alone" in table["note"].item()) == (True, True)


@pytest.mark.parametrize("model", [stats.mixed_model, stats.rotation_slope])
@pytest.mark.parametrize("spread", [0, 0.001])
def test_times_without_noise_give_their_cause(study, model, spread):
    exact = study.assign(y_s=lambda t: 1 + t["disparity_deg"] * (0.01 + spread * t["age"]))
    assert "no residual variance" in model(exact, dv="y_s")["note"].item()


def test_a_cell_without_errors_gives_no_number(study):
    table = stats.binomial_model(study, dv="always", within="visit", **GLMM)
    assert (table["p"].isna().all(), "infinite" in table["note"].item()) == (True, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"items": "cell"}, 'pass method="glmm"'),
        ({"method": "glmer"}, "no method 'glmer'"),
        (GLMM | {"items": "participant"}, "random effect for items"),
        (GLMM | {"items": "disparity_deg"}, "random effect for items"),
        (GLMM | {"random": "visit"}, "not under within"),
        ({"dv": "exgauss_tau_s"}, "a value for each trial"),
    ],
)
def test_options_that_contradict_each_other_are_refused(study, options, message):
    with pytest.raises(vb.InputError, match=message):
        stats.count_model(study, **options)


def test_the_condition_that_stops_a_fit_is_named(study):
    after = study["visit"] == "post"
    perfect = study.assign(hit=after | (study.trials.index % 3 == 0))
    table = stats.binomial_model(perfect, dv="hit", within="visit", subset="all")
    assert "Every trial with visit post has the same outcome (hit is 1)" in table["note"].item()
    narrow = study.filter(~after | (study["disparity_deg"] == 60))
    table = stats.mixed_model(narrow, within=["disparity_deg", "visit"])
    assert "disparity does not vary in the trials with visit post" in table["note"].item()
