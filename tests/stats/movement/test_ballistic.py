import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import analyzed
from tests.stats.movement.turns import design, position, power_law, submovements, turned


def steady(progress):
    return np.clip(progress, 0, 1)


def _stick(speed_deg_s, n_people=4, n_trials=20, columns=None, **options):
    size_deg = np.random.default_rng(0).uniform(30, 170, n_people * n_trials)
    trials = design(n_people, n_trials, **columns or {})
    return turned(trials, (0.5, size_deg / speed_deg_s, size_deg), shape=steady, **options)


@pytest.mark.parametrize("exponent", [0.3, 0.6, 1.0])
@pytest.mark.parametrize(
    "options",
    [{"tremor_deg": 0.1, "axis": (1, 2, 3)}, {"at_90_s": 0.35, "jitter_s": 0.002}],
    ids=["a trembling hand in 3D", "brief turns with uneven timestamps"],
)
def test_the_exponents_come_back(exponent, options):
    result = vb.stats.main_sequence(power_law(exponent, 3, 20, **options))
    assert result["estimate"].tolist() == pytest.approx([exponent, 1 - exponent], abs=0.03)
    assert not result["share_at_ceiling"].any()


def test_the_law_gives_the_speed_of_a_turn_of_90_degrees_and_each_persons_own():
    study = power_law(0.5, 2, 12)
    assert vb.stats.main_sequence(study)["at_90_deg"][0] == pytest.approx(1.875 * 150, rel=0.02)
    own = vb.stats.main_sequence(study, by="participant")
    assert own["estimate"].tolist() == pytest.approx([0.5] * 4, abs=0.02)
    assert own["df"].tolist() == [10] * 4


@pytest.mark.parametrize("columns", [{}, {"gain_deg_s": 300.0}], ids=["measured", "stated"])
def test_a_saturated_stick_is_said_and_has_no_law_of_speed(columns):
    study = _stick(np.tile([300.0, 300, 300, 220], 20), columns=columns)
    speed, duration = vb.stats.main_sequence(study).to_dict("records")
    assert np.isnan(speed["estimate"])
    assert "In 75% of the actions the stick reached its top speed of 300°/s" in speed["note"]
    assert duration["estimate"] == pytest.approx(1, abs=0.05)
    assert len(vb.plot.main_sequence(study).lines) == 1  # the ceiling alone


def test_too_few_actions_give_no_law():
    result = vb.stats.main_sequence(power_law(0.5, 3, 4))
    assert result["estimate"].isna().all()
    assert "No participant has 5 actions" in vb.stats.apa(result)[0]


def test_an_action_that_the_response_cut_short_is_left_out():
    study = turned(design(1, 7), (np.append([0.5] * 6, 1.7), 0.6, np.arange(40, 180, 20)))
    assert study["n_actions"].sum() == 7
    assert vb.stats.main_sequence(study)["n_fitted"].tolist() == [6, 6]


FRAMES_S = np.arange(40) / 72


@pytest.mark.parametrize(
    "time_s",
    [
        FRAMES_S + 0.009 * (np.arange(40) == 20),
        FRAMES_S - np.clip(np.arange(40) - 18, 0, 3) * 0.006,
        FRAMES_S - (np.arange(40) == 20) / 72,
    ],
    ids=["a late frame", "a clock that jumps back", "a repeated timestamp"],
)
def test_uneven_timestamps_make_no_peak_and_no_submovement(time_s):
    trials = design(1, 1)
    samples = trials.loc[[0] * 40, ["participant", "trial"]]
    study = vb.Study(trials, samples.assign(time_s=1 + time_s, angle_deg=5.0 * np.arange(40)))
    behavior = vb.analyze(study, method="hysteresis")
    assert behavior.velocity()["velocity_deg_s"].max() > 450
    assert behavior["peak_speed_deg_s"][0] == pytest.approx(360, rel=0.01)
    assert behavior["n_submovements"][0] == 1


@pytest.mark.parametrize(
    ("rate_hz", "decimals", "tracker_hz"),
    [(72, 2, None), (60, 2, None), (72, 6, 50)],
    ids=["hundredths at 72 Hz", "hundredths at 60 Hz", "a tracker slower than the log"],
)
def test_a_coarse_log_of_a_stick_keeps_its_speed(rate_hz, decimals, tracker_hz):
    time_s = np.arange(3 * rate_hz) / rate_hz
    posed_s = np.floor(time_s * tracker_hz) / tracker_hz if tracker_hz else time_s
    log = pd.DataFrame({"participant": "P1", "trial": 1, "time_s": time_s.round(decimals)})
    behavior = analyzed(log.assign(angle_deg=360 * (posed_s - 1).clip(0, 0.8)))
    assert behavior["peak_speed_deg_s"][0] == pytest.approx(360, rel=0.06)
    assert behavior["n_submovements"][0] == 1


def test_frames_that_really_are_uneven_keep_their_peak():
    time_s = np.cumsum(np.random.default_rng(0).choice([1 / 90, 1 / 45], 80, p=[0.7, 0.3]))
    actions = vb.detect_actions(time_s, 120 * position((time_s - 0.2) / 0.6))
    assert actions["peak_velocity_deg_s"][0] == pytest.approx(375, rel=0.03)


@pytest.mark.parametrize("method", ["hysteresis", "crossing", "published"])
def test_no_real_peak_exceeds_what_the_stick_can_do(real_study, method):
    behavior = vb.analyze(real_study, method=method)
    assert 355 < behavior.actions["peak_velocity_deg_s"].max() < 400
    speed = vb.stats.main_sequence(behavior).iloc[0]
    assert speed["share_at_ceiling"] > 0.5
    assert np.isnan(speed["estimate"])


@pytest.mark.parametrize("options", [{"jitter_s": 0.002}, {"tremor_deg": 0.2, "axis": (3, 1, 1)}])
def test_planted_submovements_are_counted(options):
    study, planted = submovements(300, **options)
    assert (study["n_submovements"] == planted).mean() >= 0.98
    assert (study["n_actions"] < planted).mean() > 0.05  # so that actions alone would not do


def test_the_share_of_the_first_submovement_and_the_time_to_its_peak():
    second_s, size_deg = np.array([1, 0.95, 1.4, 1]), np.array([0, 30, -30, 0])
    study = turned(design(1, 4), (0.5, 0.6, np.array([90, 90, 90, 0])), (second_s, 0.4, size_deg))
    np.testing.assert_array_equal(study["n_submovements"], [1, 2, 2, np.nan])
    np.testing.assert_allclose(study["first_submovement_share"], [1, 0.75, 0.75, np.nan], atol=0.02)
    np.testing.assert_allclose(study["relative_time_to_peak"][:2], [0.5, 0.3 / 0.85], atol=0.02)
    marks = vb.plot.speed(study, trial=2).collections[0].get_offsets()
    assert marks[:, 0].tolist() == pytest.approx([0.8, 1.15], abs=0.02)


@pytest.mark.parametrize("axis", [None, (1, 3, -2)], ids=["one axis", "3D"])
def test_aiming_gives_values_worked_by_hand(axis):
    needed_deg = np.tile(np.repeat([-120.0, -60, 60, 120, 180], 2), 3)
    gain = np.repeat([0.7, 0.8, 0.9], 10)
    made_deg = gain * needed_deg + 5 + np.tile([-6, 6], 15)
    study = turned(design(3, 10, target_deg=needed_deg), (0.5, 0.6, made_deg), axis=axis)
    result = vb.stats.aiming(study)
    # The line leaves ±6° in 8 trials, with 6 degrees of freedom. The mean disparity is 90°.
    assert result["estimate"].tolist() == pytest.approx([0.8, -18, 6 * np.sqrt(8 / 6)], abs=0.002)
    assert result.loc[0, ["intercept_deg", "sd_participants"]].tolist() == pytest.approx(
        [5, 0.1], abs=0.002
    )
    assert "leaves out 6 first actions" in result["note"][0]
    assert "constant error was M = -18.00°, SD = 9.00°" in vb.stats.apa(result)[1]
    line = vb.plot.aiming(study).lines[0].get_xydata()
    np.testing.assert_allclose(line, [[-120, -91], [120, 101]], atol=0.01)


def test_conditions_with_other_disparities_do_not_differ_in_their_aim():
    pattern = [60.0, 60, 60, 120, 60, 120, 120, 120]  # a is mostly 60°, and b 120°
    needed_deg = np.tile([*pattern, *np.negative(pattern)], 6)
    study = turned(design(6, 16, target_deg=needed_deg), (0.5, 0.6, 80 * np.sign(needed_deg)))
    result = vb.stats.aiming(study, by="condition")
    assert result["estimate"][:3].tolist() == pytest.approx(result["estimate"][3:].tolist())
    assert result["estimate"][1] == pytest.approx(-10)


def test_there_is_no_aim_at_180_degrees():
    study = turned(design(2, 6, target_deg=180.0), (0.5, 0.6, 150))
    for result in (vb.stats.aiming(study), vb.stats.means(study, "overshoot_deg")):
        assert result["estimate"].isna().all()
        assert "has no one direction" in vb.stats.apa(result)[0]
