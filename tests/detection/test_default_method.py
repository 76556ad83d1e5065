"""The default method follows from the traces, and a stick's thresholds from its gain."""

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from benchmarks.noisy_sticks import as_logged, simulated_study
from tests.helpers import analyzed, read_quietly, write
from tests.io.repair.test_trust import TIME_S, bell, log
from vrbehavior.data import unknown


def pushed(speed_deg_s, duration_s=0.5):
    return speed_deg_s * (TIME_S - 1).clip(0, duration_s)


def deflections(*levels):
    frames = log(*(level * ((TIME_S >= 1) & (TIME_S < 1.5)) - 200 for level in levels))
    return frames.rename(columns={"angle_deg": "stick"})


def test_hands_of_any_pace_get_the_hand_method_and_the_output_says_why(cli, tmp_path):
    frames = log(bell(0.5, 0.5, 140), bell(0.5, 1.6, 70), axis=[0.6, 0.8, 0])
    assert vb.analyze(vb.read(frames)).trials["n_actions"].tolist() == [1, 1]
    printed = cli("count-actions", write(tmp_path / "log.csv", frames)).out
    assert "by the hand method, because the object speeds up" in " ".join(printed.split())


@pytest.mark.parametrize("columns", [{}, {"held": True}], ids=["no grabs", "held"])
def test_a_slow_turn_is_one_whole_action(columns):
    behavior = vb.analyze(vb.read(log(bell(0.1, 2.8, 45), **columns)))
    assert behavior.actions["amplitude_deg"].tolist() == pytest.approx([45], abs=1)


@pytest.mark.parametrize("gain_deg_s", [60, 200, 720])
def test_a_sticks_thresholds_are_shares_of_full_deflection(gain_deg_s, tmp_path):
    levels = [1, 1, 0.5, 0.3]
    layout = write(tmp_path / "lab.toml", f"[trace]\ngain_deg_s = {gain_deg_s}")
    angles = log(*(pushed(level * gain_deg_s) for level in levels))
    for behavior in (analyzed(deflections(*levels), layout=layout), analyzed(angles)):
        assert behavior.trials["n_actions"].tolist() == [1, 1, 1, 0]
        expected_deg = np.multiply(levels[:3], gain_deg_s / 2)
        np.testing.assert_allclose(behavior.actions["amplitude_deg"], expected_deg)


def test_a_stick_with_no_gain_has_counts_and_phases_but_no_sizes(cli, tmp_path):
    analyzed(deflections(1)).save(tmp_path / "saved")
    behavior = vb.analyze(vb.load(tmp_path / "saved"))
    trial = behavior.trials.iloc[0]
    assert trial[["n_actions", "planning_s", "action_s"]].tolist() == [1, 1, 0.5]
    assert trial["why_unknown"] == unknown.NO_GAIN
    sizes = [
        behavior.actions[["amplitude_deg", "peak_velocity_deg_s", "path_deg"]],
        behavior[["residual_deg", "path_deg", "mean_disparity_deg"]],
        behavior.samples[["angle_deg"]],
        behavior.velocity()[["angle_deg", "velocity_deg_s"]],
    ]
    assert all(table.isna().all(axis=None) for table in sizes)
    printed = cli("count-actions", tmp_path / "saved").out
    assert "unknown, because the stick's gain is not stated" in " ".join(printed.split())


def test_each_device_of_a_study_gets_its_own_method():
    by_hand = log(pushed(100), setup="Grab", turned_by="hand", held=TIME_S > 0.8)
    slow, fast = (
        log(pushed(gain), setup=f"Stick {gain}", turned_by="stick", gain_deg_s=gain)
        for gain in (60, 720)
    )
    behavior = vb.analyze(vb.read(pd.concat([by_hand, slow, fast])))
    found = behavior.actions[["onset_s", "offset_s", "amplitude_deg"]]
    np.testing.assert_allclose(found, [[1, 1.5, 50], [1, 1.5, 30], [1, 1.5, 360]])
    again = vb.analyze(behavior, **behavior.settings["detector"])
    pd.testing.assert_frame_equal(again.actions, behavior.actions)
    peaks = behavior.velocity().groupby("setup")["velocity_deg_s"].max()
    assert peaks.tolist() == pytest.approx([103.4, 60, 720], abs=0.1)  # only the hand is filtered


@pytest.mark.parametrize("stated", [{}, {"gain_deg_s": 60}], ids=["found", "stated"])
@pytest.mark.parametrize(
    ("form", "noise_deg", "rate_hz"),
    [
        ("angle", 0.2, 72),
        ("angle", 0.5, 120),
        ("quaternion", 0.1, 72),
        ("two decimals", 0, 72),
        ("two decimals", 0.05, 144),
        ("whole degrees", 0.2, 50),
        ("whole Euler degrees", 0, 90),
    ],
)
def test_a_slow_stick_is_counted_through_noise_and_rounding(form, noise_deg, rate_hz, stated):
    frames, truth = simulated_study(60, form, noise_deg, rate_hz, np.random.default_rng(1))
    behavior = analyzed(frames.assign(**stated))
    assert behavior.trials["n_actions"].tolist() == truth["n_actions"].tolist()
    off_s = behavior.trials["planning_s"] - truth["planning_s"]
    assert off_s.abs().max() < 0.04
    assert abs(off_s.mean()) < 0.01
    assert "n_lost_frames" not in behavior.trials


def test_the_filter_is_said_and_recorded_and_a_clean_stick_has_none():
    rng = np.random.default_rng(0)
    study = read_quietly(simulated_study(60, "angle", 0.2, 72, rng)[0])
    behavior = vb.analyze(study)
    settings = behavior.settings["detector"]
    assert (
        f"is filtered out at {settings['low_pass_hz']:g} Hz"
        in behavior.settings["detection"]["why"][0]
    )
    pd.testing.assert_frame_equal(vb.analyze(study, **settings).actions, behavior.actions)
    clean = analyzed(simulated_study(60, "angle", 0, 72, rng)[0])
    assert "low_pass_hz" not in clean.settings["detector"]


def test_a_sweep_of_detectors_keeps_a_noisy_sticks_filter():
    frames, truth = simulated_study(60, "angle", 0.2, 72, np.random.default_rng(0), n_trials=6)
    fixed = {"rate_hz": 100, "min_gap_s": 0, "min_amplitude_deg": 0, "smooth_s": 0}
    sweep = vb.stats.sensitivity(
        read_quietly(frames), lambda b: b.trials["n_actions"].sum(), **fixed
    )
    assert sweep["estimate"].iloc[0] == truth["n_actions"].sum()


def test_a_noisy_stick_that_is_barely_deflected_makes_no_action():
    noise_deg = np.random.default_rng(0).normal(0, 0.2, (5, len(TIME_S)))
    frames = log(*(np.outer([1, 1, 1, 0.6, 0.25], pushed(60, 1)) + noise_deg))
    assert analyzed(frames).trials["n_actions"].tolist() == [1, 1, 1, 1, 0]


def test_the_noise_of_a_first_or_last_frame_is_no_action():
    noise_deg = np.random.default_rng(0).normal(0, 0.7, (4, len(TIME_S)))
    noise_deg[:, [0, -1]] = 2.4
    assert analyzed(log(*(pushed(60, 1) + noise_deg))).trials["n_actions"].tolist() == [1] * 4


def test_a_slow_hand_stays_a_hand_in_noise_and_rounding():
    rng = np.random.default_rng(0)
    for form, noise_deg in (("two decimals", 0), ("quaternion", 0.2)):
        trials = (as_logged(bell(0.4, 2, size), form, noise_deg, rng) for size in (60, 70, 80))
        frames = pd.concat(log(TIME_S).assign(trial=n, **q) for n, q in enumerate(trials, 1))
        behavior = analyzed(frames.drop(columns=["angle_deg", "movable_deg", "target_deg"]))
        assert behavior.settings["detector"]["method"] == "hand"
        assert behavior.trials["n_actions"].tolist() == [1] * 3


def test_noise_that_would_hide_pushes_is_refused_with_the_filter_that_settles_it():
    frames, _ = simulated_study(60, "quaternion", 1, 60, np.random.default_rng(0))
    study = read_quietly(frames)
    with pytest.raises(vb.InputError, match=r"too much for a stick.*--low-pass [23]\.?\d? "):
        vb.analyze(study)
    assert vb.analyze(study, low_pass_hz=3).settings["detector"]["method"] == "hysteresis"


TWITCHES = pushed(360) + np.cumsum(3.0 * (np.arange(len(TIME_S)) % 30 < 2) * (TIME_S > 0.2))


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (log(pushed(100), gain_deg_s=360), "100% of the rotation outside .* --threshold 50"),
        (log(pushed(360) + 40 * TIME_S, gain_deg_s=360), "drifts at up to 40°/s"),
        (log(TWITCHES, TWITCHES, gain_deg_s=360), "count noise as actions"),
    ],
    ids=["too slow", "drift", "twitches"],
)
def test_a_default_that_does_not_suit_is_refused_and_a_named_method_is_not(frames, message):
    study = read_quietly(frames)
    with pytest.raises(vb.InputError, match=message):
        vb.analyze(study)
    with pytest.warns(vb.DataWarning):
        vb.analyze(vb.read(frames), method="hysteresis")


def test_the_published_method_refuses_turns_about_several_axes():
    with pytest.raises(vb.InputError, match="only turns about one axis"):
        vb.analyze(vb.read(log(pushed(360), axis=[0.6, 0.8, 0])), method="published")
