"""The scores of a participant's cell: their formulas, their reasons, and every place they serve."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import vrbehavior as vb
from vrbehavior import plot, stats
from vrbehavior.data.scores import EX_GAUSSIAN, OF_A_LINE, SCORES
from vrbehavior.stats._estimators.decisions import ez_diffusion
from vrbehavior.study_file import PlannedTest

EZ = ["drift", "boundary", "non_decision_s"]
OF_ALL_TRIALS = ["d_prime", "criterion", "inverse_efficiency_s", *EZ]
NEW = [name for name in SCORES if name not in (*EX_GAUSSIAN, "slope_ms_per_deg")]


def person(correct, rt_s=1.0, is_match=True, disparity_deg=0, name="A"):
    columns = {"correct": np.array(correct, bool), "rt_s": rt_s, "is_match": is_match}
    return pd.DataFrame({"participant": name, "disparity_deg": disparity_deg} | columns)


def estimates(trials, dv, **options):
    return stats.means(trials, dv, by_disparity=False, **options)["estimate"].tolist()


def diffusing(drift, boundary, rng, step_s=0.001):
    """Return the answers and decision times of unbiased random walks, with s = 0.1."""
    position, time_s = boundary / 2, np.zeros(len(drift))
    while len(going := np.flatnonzero((position > 0) & (position < boundary))):
        position[going] += drift[going] * step_s + rng.normal(0, 0.1 * step_s**0.5, len(going))
        time_s[going] += step_s
    return position > 0, time_s


@pytest.fixture(scope="module")
def study():
    """Twelve simulated people in two groups, who are quick enough for EZ-diffusion."""
    rng = np.random.default_rng(0)
    names = ["participant", "visit", "disparity_deg", "is_match", "repeat"]
    cells = itertools.product(range(12), ["pre", "post"], [0, 90, 180], [True, False], range(9))
    trials = pd.DataFrame(cells, columns=names).drop(columns="repeat")
    who = trials["participant"]
    rt_s = 1 + who / 10 + trials["disparity_deg"] * (1 + who / 6) / 1000
    trials = trials.assign(
        rt_s=rt_s + rng.gamma(2, 0.1, len(trials)),
        correct=rng.random(len(trials)) < 0.78 + who / 60,
        group=np.where(who % 2, "training", "control"),
        age=20 + who * 7 % 12,
        participant="P" + who.astype(str),
    )
    trials = trials.sample(frac=1, random_state=0).sort_values(names[:2], kind="stable")
    return vb.analyze(vb.Study(trials.assign(trial=np.arange(len(trials)) % 108)))


def test_d_prime_and_the_criterion_are_those_worked_by_hand():
    # 8 hits of 10, and 3 false alarms of 12
    trials = person([1] * 8 + [0] * 5 + [1] * 9, is_match=[True] * 10 + [False] * 12)
    z_hits, z_alarms = norm.ppf([8.5 / 11, 3.5 / 13])
    assert estimates(trials, ["d_prime", "criterion"]) == pytest.approx(
        [1.36300, -0.06636], abs=1e-5
    )
    assert estimates(trials, "d_prime") == pytest.approx([z_hits - z_alarms])
    perfect = person([1] * 20, is_match=[True, False] * 10)
    assert estimates(perfect, ["d_prime", "criterion"]) == pytest.approx([2 * norm.ppf(21 / 22), 0])
    timed_out = pd.concat([trials, person([0] * 3, np.nan, is_match=False)])
    assert estimates(timed_out, "d_prime") == estimates(trials, "d_prime")


def test_the_median_the_intercept_and_inverse_efficiency_are_those_worked_by_hand():
    trials = person([1, 1, 1, 1, 0], [1, 2, 4, 9, 30], disparity_deg=[0, 0, 100, 100, 100])
    found = estimates(trials, ["median_rt_s", "intercept_s", "inverse_efficiency_s"])
    assert found == pytest.approx([3, 1.5, 4 / 0.8])
    trials = person([1] * 6, [1, 2, 9, 3, 4, 20], disparity_deg=[0] * 3 + [100] * 3)
    assert estimates(trials, "median_slope_ms_per_deg") == pytest.approx([20])
    assert estimates(trials, "log_rt_slope_per_deg") == pytest.approx([np.log(240 / 18) / 300])


def test_ez_diffusion_gives_its_authors_example():
    z = np.random.default_rng(0).exponential(size=802)
    times_s = 0.723 + (z - z.mean()) / z.std(ddof=1) * np.sqrt(0.112)
    trials = person([1] * 802 + [0] * 198, np.append(times_s, times_s[:198] + 0.2))
    assert estimates(trials, EZ) == pytest.approx([0.0999, 0.1400, 0.300], abs=5e-5)
    expected = ez_diffusion(*np.array([[1 - 0.5 / 802], [0.723], [0.112]])).ravel()
    assert estimates(trials[:802], EZ[:2]) == pytest.approx(expected[:2])


def test_ez_diffusion_recovers_simulated_parameters_from_200_trials():
    rng = np.random.default_rng(0)
    true = rng.uniform([0.05, 0.08, 0.2], [0.3, 0.18, 0.6], (60, 3))
    drift, boundary, non_decision_s = true.repeat(200, axis=0).T
    correct, decision_s = diffusing(drift, boundary, rng)
    trials = person(correct, decision_s + non_decision_s, name=np.arange(60).repeat(200))
    found = stats.wide(trials, EZ)
    assert min(np.corrcoef(found[n], own)[0, 1] for n, own in zip(EZ, true.T, strict=True)) >= 0.9


_SKEWED = 0.2 + np.arange(20) ** 3 / 400


@pytest.mark.parametrize(
    ("dv", "trials", "reason"),
    [
        ("exgauss_tau_s", person([1] * 5, _SKEWED[:5]), "at least 40 response times"),
        ("exgauss_mu_s", person([1] * 39, 1 + np.arange(39) % 7), "at least 40 response times"),
        ("intercept_s", person([1] * 5), "two or more disparities"),
        ("d_prime", person([1] * 20), "4 mirror trials"),
        ("criterion", person([1] * 4, is_match=[True, False] * 2), "4 mirror trials"),
        ("inverse_efficiency_s", person([0] * 9), "3 correct answers"),
        ("drift", person([1] * 5, _SKEWED[:5]), "10 correct answers"),
        ("drift", person([1] * 20), "whose times vary"),
        ("boundary", person([1, 0] * 10, _SKEWED), "other than 50%"),
        ("non_decision_s", person([1] * 19 + [0], _SKEWED), "A negative one"),
    ],
)
def test_a_score_that_its_trials_cannot_support_is_missing_with_its_reason(dv, trials, reason):
    for table, column in ((stats.means(trials, dv), "estimate"), (stats.wide(trials, dv), dv)):
        assert table[column].isna().all()
        assert reason in table.loc[0, "note"]
    assert reason in stats.apa(stats.means(trials, dv))[0]


def test_a_participant_without_a_score_is_named_and_never_counts_as_zero(study):
    holed = study.filter(lambda t: (t["participant"] != "P3") | t["is_match"])
    without = study.filter(lambda t: t["participant"] != "P3")
    for test in (
        lambda data: stats.means(data, "d_prime", by_disparity=False),
        lambda data: stats.anova(data, "d_prime", within="visit"),
        lambda data: stats.correlation(data, "d_prime"),
    ):
        (row,) = test(holed).to_dict("records")
        assert row["estimate"] == pytest.approx(test(without).loc[0, "estimate"])
        assert "P3 was left out because they lacked an estimate of the sensitivity" in row["note"]


@pytest.mark.parametrize("options", [{"subset": "correct"}, {"by": "correct"}])
def test_a_score_of_errors_has_no_value_among_correct_answers_alone(study, options):
    table = stats.means(study, OF_ALL_TRIALS, by_disparity=False, **options)
    assert table["estimate"].isna().all()
    assert table["note"].str.contains("correct and incorrect answers together").all()
    assert "together" in plot.means(study, "drift", **options).texts[0].get_text()


def test_a_column_with_the_name_of_a_score_is_not_silently_passed_over(study):
    assert (stats.means(study.assign(drift=7.0), "drift")["estimate"] == 7).all()
    ax = plot.means(study.assign(drift=7.0), "drift", show_participants=False)
    assert (ax.get_ylabel(), set(ax.lines[0].get_ydata())) == ("Own drift", {7})
    table = stats.wide(study.assign(drift=7.0), "drift", within="visit")
    assert set(table["own_drift_visit_pre_0deg"]) == {7}


@pytest.mark.parametrize("dv", NEW)
def test_every_score_serves_wherever_dv_does(study, dv):
    change = {"within": "visit", "weights": {"post": 1, "pre": -1}}
    own = stats.wide(study, dv, within="visit")
    differences = own[f"{dv}_visit_post"] - own[f"{dv}_visit_pre"]
    tables = [
        PlannedTest(dv=dv, **keys).run(study)
        for keys in (
            {"kind": "means", "by": "visit", "by_disparity": False},
            {"kind": "contrast", **change},
            {"kind": "anova", "within": "visit", "between": "group"},
            {"kind": "correlation"},
            {"kind": "reliability", "retest": "visit"},
            {"kind": "reliability"},
            {"kind": "learning"},
            {
                "kind": "power",
                "difference": differences.std(),
                "within": "visit",
                "group_sizes": 10,
            },
        )
    ]
    for table in tables:
        assert set(table["trial_subset"]) == {"all" if dv in OF_ALL_TRIALS else "correct_match"}
        assert all(SCORES[dv].words in text and "_" not in text for text in stats.apa(table))
    means, contrast, *_, power = tables
    assert means.loc[0, "estimate"] == pytest.approx(own[f"{dv}_visit_pre"].mean())
    assert contrast.loc[0, "estimate"] == pytest.approx(differences.mean())
    assert power.loc[0, "power"] == pytest.approx(0.80, abs=0.05)  # of a paired t test at dz = 1
    drawn = plot.means(study, dv, by="visit").lines[0].get_ydata()
    assert list(drawn) == pytest.approx(means["estimate"].tolist())
    assert len(stats.means(study, dv)) == (1 if dv in OF_A_LINE else 3)
    with pytest.raises(vb.InputError, match="a value for each trial"):
        stats.mixed_model(study, dv, within="visit")


def test_more_trials_give_a_score_more_power_and_too_few_give_none(study):
    table = stats.power(study, 0.5, dv="d_prime", group_sizes=20, n_trials=[4, 24, 96])
    assert "4 mirror trials" in table.loc[0, "note"]
    assert np.isnan(table.loc[0, "power"])
    assert table.loc[1, "power"] + 0.1 < table.loc[2, "power"]


@pytest.mark.parametrize("dv", ["median_rt_s", "d_prime", "inverse_efficiency_s", *EZ])
@pytest.mark.parametrize("shares", [(1, 2, 6), (0, 3, 6)], ids=["uneven", "lacking"])
def test_conditions_that_differ_only_in_their_disparities_have_the_same_score(dv, shares):
    """Times and errors rise with disparity, and are the same at each in both conditions."""
    parts = []
    for name, (side, repeats) in itertools.product("ABC", [("a", (3, 3, 3)), ("b", shares)]):
        for level, n in enumerate(repeats):
            correct = np.tile(np.arange(20) >= 2 + 2 * level, 2 * n)
            rt_s = 2 + level / 4 + np.tile(np.arange(20) * 7 % 20 / 25, 2 * n)
            own = person(correct, rt_s, np.repeat([True, False], 20 * n), 90 * level, name)
            parts.append(own.assign(side=side))
    trials = pd.concat(parts)
    fair, plain = (
        np.ptp(estimates(trials, dv, by="side", weighting=weighting))
        for weighting in ("participants", "unadjusted")
    )
    assert fair < (0.15 if all(shares) else 0.2) * plain  # a stand-in is only an approximation


def test_the_subsets_of_errors_hold_the_wrong_answers(study):
    errors = study.trials.query("not correct")
    for subset, rows in (("", errors), ("_match", errors[errors["is_match"]])):
        options = {"subset": f"incorrect{subset}", "weighting": "trials", "by_disparity": False}
        (row,) = stats.means(study, "rt_s", **options).to_dict("records")
        assert (row["n_trials"], row["estimate"]) == (len(rows), pytest.approx(rows["rt_s"].mean()))
        assert row["filter"] == f"incorrect{subset.replace('_', ' ')} trials"
