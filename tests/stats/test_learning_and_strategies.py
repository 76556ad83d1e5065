"""The tests of learning and of strategies, and derived measures as predictors and as columns."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import vrbehavior as vb
from vrbehavior import plot, stats
from vrbehavior.report import answers
from vrbehavior.study_file import PlannedTest


def session(lengths, per_trial_s=0.0, seed=0):
    """People who are as slow as they have few trials, and whose disparities grow over a session."""
    rng, parts = np.random.default_rng(seed), []
    for number, (n, trend_s) in enumerate(np.broadcast(lengths, per_trial_s)):
        place = np.arange(1, n + 1)
        disparity_deg = 60 * rng.binomial(3, 0.2 + 0.6 * place / n)
        rt_s = 2 + 100 / n + disparity_deg / 100 + trend_s * place + rng.normal(0, 0.1, n)
        columns = {"trial": place, "disparity_deg": disparity_deg, "rt_s": rt_s}
        parts.append(pd.DataFrame({"participant": f"P{number}", "correct": True} | columns))
    return pd.concat(parts, ignore_index=True).assign(is_match=True)


def test_learning_is_each_participants_trend_at_the_same_disparity():
    trials = session([30, 40, 60, 90, 120, 150], -0.005)

    def trend(own):
        design = np.column_stack([own["trial"], pd.get_dummies(own["disparity_deg"])])
        return np.linalg.lstsq(design.astype(float), own["rt_s"])[0][0]

    trends = [trend(own) for _, own in trials.groupby("participant")]
    (row,) = (table := stats.learning(trials)).to_dict("records")
    assert row["estimate"] == pytest.approx(np.mean(trends))
    assert row["estimate"] == pytest.approx(-0.005, abs=0.002)
    assert row["p"] == pytest.approx(scipy.stats.ttest_1samp(trends, 0).pvalue)
    assert "change in response time per trial was significant, M = -0.00" in stats.apa(table)[0]


def test_neither_a_change_of_people_nor_of_disparities_is_learning():
    tables = [stats.learning(session([20, 25, 30, 90, 120, 150], seed=n)) for n in range(8)]
    assert sum(table.loc[0, "p"] < 0.05 for table in tables) <= 2
    assert abs(np.mean([table.loc[0, "estimate"] for table in tables])) < 0.0005


def test_learning_follows_the_order_shown_and_has_no_result_without_it():
    trials = session([48] * 6, -0.01).sort_values(["participant", "disparity_deg"])
    listed = trials.assign(trial=trials.groupby("participant").cumcount() + 1)
    assert stats.learning(listed.sort_index()).loc[0, "estimate"] == pytest.approx(-0.01, abs=0.002)
    (row,) = stats.learning(listed).to_dict("records")
    assert np.isnan(row["estimate"])
    assert "order in which the trials were shown is unknown" in row["note"]


def test_learning_over_sessions_and_between_groups_has_its_direction():
    trials = session([60] * 8, [-0.002] * 4 + [-0.012] * 4)
    trials["group"] = np.where(trials["participant"] < "P4", "control", "training")
    behavior = vb.analyze(vb.Study(trials))
    test = PlannedTest(kind="learning", between="group")
    table = test.run(behavior)
    assert table.loc[0, "estimate"] == pytest.approx(-0.01, abs=0.003)
    (answer,) = answers.of_test(behavior, test, table)
    assert "fell more steeply with practice over trials in the training group than" in answer
    # Each session has its own name, and only slow people come back.
    first = session([40] * 4 + [100] * 4).assign(session=lambda t: t["participant"] + "a")
    again = session([40] * 4, seed=1).assign(session=lambda t: t["participant"] + "b")
    both = pd.concat([first, again.assign(rt_s=again["rt_s"] - 0.3)])
    (row,) = stats.learning(both, over="session").to_dict("records")
    assert (row["estimate"], row["n_left_out"]) == (pytest.approx(-0.3, abs=0.05), 4)


@pytest.fixture(scope="module")
def groups(example):
    return example.assign(group=np.where(example["participant"] < "simulated-04", "a", "b"))


def test_strategies_between_groups_are_welchs_tests_above_0_degrees(groups):
    result = stats.strategies(groups, between="group", subset="match")
    table = result.set_index("dv")
    trials = groups.trials.assign(acted=groups["acted"]).query("is_match and disparity_deg > 0")
    a, b = (own.groupby("participant")["acted"].mean() for _, own in trials.groupby("group"))
    assert table.index.tolist() == ["acted", "shorter_way", "positive_way", "gain"]
    assert table.loc["acted", "estimate"] == pytest.approx(b.mean() - a.mean())
    assert table.loc["acted", "p"] == pytest.approx(scipy.stats.ttest_ind(a, b, equal_var=False)[1])
    assert "on match trials, above 0°, the contrast" in stats.apa(result)[0]
    panels = plot.strategies(groups, by="group", subset="match").figure.axes
    assert list(panels[0].lines[0].get_ydata()) == pytest.approx([a.mean(), b.mean()])
    assert panels[3].get_ylabel() == "Gain of the first action"


def test_without_movement_there_are_no_strategies_to_compare():
    trials = session([20] * 4).assign(group=lambda t: t["participant"] < "P2")
    table = stats.strategies(vb.analyze(vb.Study(trials)), between="group")
    assert table["estimate"].isna().all()
    assert table["note"].str.contains("No movement was recorded").all()


@pytest.mark.parametrize("name", ["first_amplitude_deg", "path_deg"])
def test_a_derived_measure_is_a_predictor_like_a_column_that_holds_it(example, name):
    copied, options = example.assign(copy=example[name]), {"random": [], "subset": "all"}
    ours = stats.mixed_model(example, within=name, **options)
    theirs = stats.mixed_model(copied, within="copy", slopes="copy", **options)
    assert ours.loc[0, "p"] == theirs.loc[0, "p"] < 0.05
    assert ours.loc[0, "n_trials"] == example[name].notna().sum()


def test_a_derived_measure_is_a_factor_and_a_covariate(example):
    copied = example.assign(moved=example["n_actions"] > 0)
    ours, theirs = stats.anova(example, within="acted"), stats.anova(copied, within="moved")
    assert ours.loc[0, "F"] == theirs.loc[0, "F"]
    assert "effect of acting on response time" in stats.apa(ours)[0]
    assert len(plot.means(example, by="acted").get_xticks()) == 2
    own = example.trials.groupby("participant").agg({"rt_s": "mean", "n_actions": "mean"})
    table = stats.correlation(example, "rt_s", ["n_actions", "d_prime"], subset="all")
    assert table.loc[0, "estimate"] == pytest.approx(own.corr().iloc[0, 1])
    assert table.loc[1, "n_participants"] == 6


def test_count_actions_adds_measures_to_the_trials_and_the_wide_table(example, cli, tmp_path):
    trials, wide = tmp_path / "trials.csv", tmp_path / "wide.csv"
    asked = [
        "count-actions",
        "--example",
        "--measure",
        "gain",
        "--measure",
        "d_prime",
        "-o",
        trials,
    ]
    assert "Add --wide FILE" in " ".join(cli(*asked).err.split())
    assert cli(*asked, "--wide", wide).code == 0
    np.testing.assert_allclose(pd.read_csv(trials)["gain"], example["gain"], atol=1e-5)
    means = stats.means(example, ["gain", "d_prime"], weighting="unadjusted").set_index("dv")
    for dv in ("gain", "d_prime"):
        expected = means.query("disparity_deg == 120").loc[dv, "estimate"]
        assert pd.read_csv(wide)[f"{dv}_120deg"].mean() == pytest.approx(expected, abs=1e-5)
