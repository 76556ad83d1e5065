"""Reliability and power, against known answers."""

import numpy as np
import pandas as pd
import pingouin
import pytest
from statsmodels.stats.power import TTestIndPower, TTestPower

import vrbehavior as vb
from vrbehavior import stats

SLOPE = "slope_ms_per_deg"


def test_split_half_reliability_of_the_real_study(published):
    table = stats.reliability(published.filter(setup="Action")).set_index("measure")
    assert table["estimate"][SLOPE] == pytest.approx(0.8, abs=0.05)
    assert table["estimate"]["n_actions"] == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("noise_sd_s", [2, 8])
def test_split_half_is_the_share_of_true_variance(noise_sd_s):
    rng = np.random.default_rng(0)
    rt_s = 50 + rng.normal(0, 1, (400, 1)) + rng.normal(0, noise_sd_s, (400, 32))
    trials = vb.synthetic.response_times(400, 32).trials.assign(rt_s=rt_s.ravel())
    table = stats.reliability(vb.Study(trials), dv="rt_s", subset="all")
    assert table["estimate"].item() == pytest.approx(1 / (1 + noise_sd_s**2 / 32), abs=0.06)


@pytest.mark.filterwarnings("ignore:The inplace keyword")  # in pingouin
def test_retest_reliability_equals_pingouin():
    study = vb.synthetic.training_study(8, 9, effect_ms_per_deg=5)
    ours = stats.reliability(study, dv="rt_s", retest="visit", subset="all").iloc[0]
    means = study.trials.groupby(["participant", "visit"], as_index=False)["rt_s"].mean()
    theirs = pingouin.intraclass_corr(means, "participant", "visit", "rt_s")["ICC"]
    assert [ours["agreement"], ours["estimate"]] == pytest.approx(theirs[1:3].tolist())


def test_power_from_the_real_pilot_is_near_that_of_a_t_test(published):
    pilot = published.filter(setup="Action")
    slopes = (
        pilot.trials.query("correct and is_match")
        .groupby("participant")[["disparity_deg", "rt_s"]]
        .apply(lambda own: 1000 * np.polyfit(own["disparity_deg"], own["rt_s"], 1)[0])
    )
    table = stats.power(pilot, 5)
    expected = TTestIndPower().power(5 / slopes.std(), table["group_size"].to_numpy(float), 0.05)
    np.testing.assert_allclose(table["power"], expected, atol=0.05)
    assert (table["power_low"] <= table["power"]).all()
    assert (table["power"] <= table["power_high"]).all()


def test_power_is_alpha_without_a_difference_and_grows_with_trials():
    pilot = vb.synthetic.response_times(30, 32, slope_sd_ms_per_deg=2)
    assert stats.power(pilot, 0, group_sizes=20)["power"].item() == pytest.approx(0.05, abs=0.015)
    table = stats.power(pilot, 2, group_sizes=20, n_trials=[16, 64, 256])
    assert (table["power"].diff()[1:] > 0.05).all()


def test_the_pilots_own_groups_do_not_count_as_noise():
    spreads = [
        stats.power(
            vb.synthetic.training_study(effect_ms_per_deg=effect),
            3,
            change_over="visit",
            between="group",
            group_sizes=12,
        )["sd"].item()
        for effect in (0, 8)
    ]
    assert spreads[1] == pytest.approx(spreads[0], rel=0.05)


@pytest.mark.parametrize("weights", [{180: 1, 120: -1}, {180: 1, 60: -0.5, 0: -0.5}])
def test_power_within_participants_is_that_of_a_paired_t_test(weights):
    pilot = vb.synthetic.response_times(100, 48)
    cells = pilot.trials.query("correct and is_match").pivot_table(
        "rt_s", "participant", "disparity_deg"
    )
    sd_s = sum(weight * cells[level] for level, weight in weights.items()).std()
    table = stats.power(pilot, sd_s / 2, dv="rt_s", weights=weights, group_sizes=[12, 40])
    np.testing.assert_allclose(
        table["power"], TTestPower().power(0.5, np.array([12, 40]), 0.05), atol=0.04
    )


def test_the_power_command_plans_a_contrast_within_participants(cli, example):
    options = "--measure rt_s --difference 0.3 --weight 180=1 --weight 120=-1 --group-size 20"
    done = cli("power", vb.datasets.example_log(), *options.split())
    expected = stats.power(example, 0.3, dv="rt_s", weights={180: 1, 120: -1}, group_sizes=20)
    assert "(180° - 120°) within participants" in done.out
    assert f"{expected['power'].item():.0%}" in done.out


def test_the_power_command_writes_its_table_and_figure(cli, in_tmp):
    log = vb.datasets.example_log()
    done = cli("power", log, "--slope-difference", 5, "-o", "power.csv", "--plot", "power.svg")
    table = pd.read_csv("power.csv")
    assert f"{table['power'][0]:.0%}" in done.out
    assert "a difference of 5 ms/° in rotation slope between" in done.out
    assert "simulated" in done.out
    assert table["power"].is_monotonic_increasing
    assert "<svg" in (in_tmp / "power.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "smallest effect of interest"),
        (["--difference", 1], "--measure"),
        (["--slope-difference", 5, "--group-size", 1], "(--group-size) cannot be"),
        (["--slope-difference", 5, "--trials", 10**6], "5,000"),
        (["--slope-difference", 5, "--weight", "180"], "--weight 180=1"),
        (["--difference", 1, "--measure", "rt_s", "--within", "disparity_deg"], "has 4 levels"),
    ],
)
def test_the_power_command_refuses_what_it_cannot_plan(cli, options, message):
    done = cli("power", vb.datasets.example_log(), *options)
    assert (done.code, message in done.err) == (2, True)


def test_a_thin_pilot_gives_a_power_or_a_reason(thin):
    table = stats.power(thin, 5, group_sizes=8)
    assert (table["power"].notna() | (table["note"] != "")).all()
