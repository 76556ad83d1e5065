import warnings

import numpy as np
import pandas as pd
import pingouin
import pytest
import scipy.stats
import statsmodels.formula.api as smf
from statsmodels.stats.anova import AnovaRM

import vrbehavior as vb
from tests.helpers import analyzed
from vrbehavior import stats
from vrbehavior.stats._estimators import random_effects
from vrbehavior.stats._estimators.intervals import wilson_interval


@pytest.fixture(scope="module")
def study():
    return vb.synthetic.response_times(10, 160).assign(third=lambda t: t["trial"].astype(int) % 3)


@pytest.fixture(scope="module")
def trials(study):
    return study.trials.astype({"is_match": bool, "third": int})


@pytest.fixture(autouse=True)
def _their_warnings_are_not_ours():
    warnings.filterwarnings("ignore", module="pingouin|statsmodels")
    # pandas 2 has no class of its own for what it will change.
    change = getattr(pd.errors, "PandasChangeWarning", FutureWarning)
    warnings.filterwarnings("ignore", category=change)


def test_one_way_anova_equals_pingouins(study, trials):
    ours = stats.anova(study, subset="all").iloc[0]
    theirs = pingouin.rm_anova(
        trials,
        dv="rt_s",
        within="disparity_deg",
        subject="participant",
        correction=True,
        effsize="np2",
    ).iloc[0]
    np.testing.assert_allclose(
        ours[["F", "epsilon", "p", "estimate"]].astype(float),
        theirs[["F", "eps", "p_GG_corr", "np2"]].astype(float),
    )
    assert ours["ci_low"] < ours["estimate"] < ours["ci_high"]


def test_three_way_anova_equals_statsmodels(study, trials):
    within = ["disparity_deg", "is_match", "third"]
    ours = stats.anova(study, within=within, subset="all")
    theirs = AnovaRM(trials, "rt_s", "participant", within, aggregate_func="mean").fit().anova_table
    np.testing.assert_allclose(ours[["F", "df1", "df2", "p_uncorrected"]], theirs)


def test_contrast_and_equivalence_equal_pingouins(study, trials):
    cells = trials.pivot_table("rt_s", "participant", "disparity_deg")
    ours = stats.contrast(study, {180: 1, 120: -1}, equivalence_bound=1, subset="all").iloc[0]
    assert ours["p"] == pytest.approx(scipy.stats.ttest_rel(cells[180], cells[120]).pvalue)
    for bound, p in ((1, ours["p_equivalence"]), (ours["equivalent_within"], 0.05)):
        assert pingouin.tost(cells[180], cells[120], bound, paired=True)["pval"].iloc[
            0
        ] == pytest.approx(p)


def test_a_pooled_mean_has_the_cluster_robust_interval(study, trials):
    ours = stats.response_times(study, by_disparity=False, subset="correct", weighting="trials")
    right = trials[trials["correct"]]
    groups = {"groups": pd.factorize(right["participant"])[0]}
    fit = smf.ols("rt_s ~ 1", right).fit(cov_type="cluster", cov_kwds=groups, use_t=True)
    np.testing.assert_allclose(ours[["ci_low", "ci_high"]], fit.conf_int())


def test_a_participants_slope_equals_scipys(study, trials):
    ours = stats.participant_slopes(study, subset="all").iloc[0]
    own = trials[trials["participant"] == ours["participant"]]
    line = scipy.stats.linregress(own["disparity_deg"], own["rt_s"])
    expected = [1000 * line.slope, line.intercept, line.rvalue, line.pvalue]
    np.testing.assert_allclose(
        ours[["estimate", "intercept", "effect_size", "p"]].astype(float), expected
    )


def test_when_balanced_the_mixed_model_equals_the_t_test_of_slopes(study):
    both = [
        stats.rotation_slope(study, method=method, subset="all")
        for method in ("mixed", "participants")
    ]
    np.testing.assert_allclose(*(table[["estimate", "se", "ci_low"]] for table in both), rtol=1e-3)


@pytest.mark.parametrize(
    ("seed", "se_ms_per_deg"), [(45, 1.2011), (63, 1.3129), (792, 1.6957), (847, 0.7829)]
)
def test_a_singular_fit_has_lme4s_standard_error(seed, se_ms_per_deg):
    # From lmer(rt_s ~ turn + (turn | participant)) on the same simulated trials.
    study = vb.synthetic.response_times(15, slope_ms_per_deg=12.0, seed=seed)
    row = stats.rotation_slope(study).iloc[0]
    assert row["se"] == pytest.approx(se_ms_per_deg, rel=1e-3)
    assert "singular" in row["note"]


def test_a_fit_that_no_second_start_confirms_is_not_reported(study, monkeypatch):
    monkeypatch.setattr(random_effects, "_SAME_DEVIANCE", -1)
    row = stats.rotation_slope(study).iloc[0]
    assert np.isnan(row["estimate"])
    assert "did not converge" in row["note"]


def test_the_repeated_measures_correlation_equals_pingouins(example):
    ours = stats.rt_action_correlation(example, subset="all").iloc[-1]
    own = example.trials.query("disparity_deg == 180")[["participant", "n_actions", "rt_s"]]
    own = own.astype({"n_actions": float, "participant": object})
    theirs = pingouin.rm_corr(own, x="n_actions", y="rt_s", subject="participant").iloc[0]
    assert ours[["estimate", "df", "p"]].tolist() == pytest.approx(
        theirs[["r", "dof", "pval"]].tolist()
    )


@pytest.mark.parametrize(("k", "n"), [(0, 5), (3, 10), (40, 40)])
def test_wilsons_interval_equals_scipys(k, n):
    ours, theirs = wilson_interval(k, n), scipy.stats.binomtest(k, n).proportion_ci(method="wilson")
    assert (ours["ci_low"], ours["ci_high"]) == pytest.approx(theirs)


def test_session_agreement_equals_scipys(study):
    trials = study.trials.assign(session=lambda t: np.where(t["trial"].astype(int) > 80, "10", "9"))
    ours = stats.session_agreement(vb.Study(trials), subset="all").iloc[0]
    means = trials.pivot_table("rt_s", ["participant", "disparity_deg"], "session")
    means = means.groupby("participant").mean()
    theirs = scipy.stats.pearsonr(means["9"], means["10"])
    expected = [theirs.statistic, *theirs.confidence_interval(), (means["10"] - means["9"]).mean()]
    np.testing.assert_allclose(
        ours[["estimate", "ci_low", "ci_high", "mean_change"]].astype(float), expected
    )


def test_strategies_follow_from_the_simulated_truth():
    simulated = vb.synthetic.quest_log(1, 200)
    behavior = analyzed(simulated.log)
    ours = stats.strategies(behavior, subset="all").set_index("measure")["estimate"]
    first = simulated.true_actions.query("action == 1").merge(behavior.trials)
    assert ours["acted"] == pytest.approx(len(first) / 150)
    assert ours["shorter_way"] == 1
    assert ours["positive_way"] == pytest.approx(
        (first["amplitude_deg"] > 0).groupby(first["disparity_deg"]).mean().mean()
    )
    assert ours["gain"] == pytest.approx(
        (first["amplitude_deg"].abs() / first["disparity_deg"])
        .groupby(first["disparity_deg"])
        .mean()
        .mean(),
        abs=0.01,
    )
