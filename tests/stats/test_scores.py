"""Ex-Gaussian scores, correlations with covariates, and the Bayes factor."""

import numpy as np
import pandas as pd
import pingouin
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import vrbehavior as vb
from vrbehavior import stats
from vrbehavior.stats._estimators.bayes_factor import jzs_bayes_factor
from vrbehavior.stats._estimators.ex_gaussian import fit_ex_gaussian
from vrbehavior.stats.grouping.levels import levels_of

PARAMETERS = ["exgauss_mu_s", "exgauss_sigma_s", "exgauss_tau_s"]


@pytest.mark.parametrize("tau", [0.2, 1.5])
def test_the_ex_gaussian_fit_equals_scipys(tau):
    rng = np.random.default_rng(0)
    times = rng.normal(2, 0.3, 200) + rng.exponential(tau, 200)
    k, mu, sigma = scipy.stats.exponnorm.fit(times)
    np.testing.assert_allclose(fit_ex_gaussian(times), [mu, sigma, k * sigma], rtol=2e-3)


@given(st.lists(st.floats(0.1, 60), min_size=5, max_size=30, unique_by=lambda t: round(t, 3)))
def test_no_nearby_ex_gaussian_fits_any_times_better(times):
    best = fit_ex_gaussian(np.array(times))
    steps = 1e-3 * np.std(times) * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
    points = best + steps
    mu, sigma, tau = points[(points[:, 1:] > 0.0099 * np.std(times)).all(axis=1)].T[..., None]
    likelihoods = scipy.stats.exponnorm.logpdf(times, tau / sigma, mu, sigma).mean(axis=1)
    assert likelihoods.max() < likelihoods[0] + 1e-5


@pytest.mark.parametrize("n_trials", [40, 400])
def test_ex_gaussian_means_recover_the_truth(n_trials):
    rng, trials = np.random.default_rng(1), vb.synthetic.response_times(12, n_trials).trials
    rt_s = rng.normal(2, 0.3, len(trials)) + rng.exponential(1, len(trials))
    table = stats.means(
        vb.Study(trials.assign(rt_s=rt_s)), PARAMETERS, by_disparity=False, subset="all"
    )
    np.testing.assert_allclose(table["estimate"], [2, 0.3, 1], atol=0.8 / np.sqrt(n_trials))
    assert (table["note"] == "").all()


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_a_correlation_with_a_covariate_equals_scipys(method):
    study = vb.synthetic.training_study(8, 8, 32)
    study = study.assign(age=lambda t: t["age"].mask(t["participant"] == "simulated-05"))
    cells = study.trials.query("correct and is_match").groupby(["participant", "disparity_deg"])
    people = cells[["rt_s", "age"]].mean().groupby("participant").mean()
    theirs = getattr(scipy.stats, f"{method}r")(*people.dropna().to_numpy(float).T)
    (ours,) = stats.correlation(study, "rt_s", method=method).to_dict("records")
    assert (ours["estimate"], ours["p"]) == pytest.approx((theirs.statistic, theirs.pvalue))
    assert (ours["covariate"], ours["n_left_out"]) == ("age", 1)
    assert "simulated-05 was left out because they had no age" in ours["note"]
    if method == "pearson":
        assert (ours["ci_low"], ours["ci_high"]) == pytest.approx(theirs.confidence_interval())


def test_a_covariate_of_each_visit_needs_a_split():
    study = vb.synthetic.training_study(3, 3, 16).assign(
        score=lambda t: t["age"] + (t["visit"] == "pre")
    )
    assert stats.correlation(study, "rt_s", "score", by="visit")["p"].notna().all()
    with pytest.raises(vb.InputError, match="takes several values for participant"):
        stats.correlation(study, "rt_s", "score")


@pytest.mark.parametrize(("t", "n"), [(0, 5), (2.5, 20), (-8, 200)])
def test_the_bayes_factor_equals_pingouins(t, n):
    theirs = float(pingouin.bayesfactor_ttest(t, n, r=np.sqrt(0.5)))
    assert jzs_bayes_factor(t, n, n - 1) == pytest.approx(theirs, rel=1e-4)
    assert jzs_bayes_factor(t, n, n - 1) == pytest.approx(theirs, rel=1e-4)


@pytest.mark.parametrize(
    ("n", "df"), [(2, 1), (4, 3), (0.05, 20), (6, 22), (2, 1500), (1500, 1499), (1e6, 1e6)]
)
def test_the_bayes_factor_holds_for_any_t_and_size(n, df):
    ts = [0, 1, -3, 10, 29.99, 30.01, 40, -100, 1e3, 1e4, 1e6]
    factors = [jzs_bayes_factor(t, n, df) for t in ts]
    assert np.isfinite(factors).all()
    assert (np.diff(factors) >= 0).all()


def test_a_bayes_factor_too_large_for_a_float_is_written_as_a_bound():
    study = vb.synthetic.response_times(1500, 8, slope_sd_ms_per_deg=0)
    (sentence,) = stats.apa(stats.contrast(study, {180: 1, 0: -1}, subset="all"))
    assert "BF₁₀ > 10³⁰⁰" in sentence


def test_pingouins_own_rounding_changes_no_result(example, monkeypatch):
    def results():
        return stats.contrast(example, "pairwise"), stats.reliability(example, "rt_s")

    before = results()
    monkeypatch.setitem(pingouin.options, "round", 1)
    for table, expected in zip(results(), before, strict=True):
        pd.testing.assert_frame_equal(table, expected, check_exact=True)


def test_visits_are_in_the_order_of_time():
    visits = ["Pre-training", "mid", "post", "follow-up"]
    assert levels_of(pd.Series(sorted(visits))) == visits
