"""Traces of known actions, corrupted as trackers and loggers corrupt them."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import vrbehavior as vb
from tests.helpers import analyzed, write

RATE_HZ = 90
TIME_S = np.arange(3 * RATE_HZ + 1) / RATE_HZ
QUATERNION = ["qx", "qy", "qz", "qw"]
either_form = pytest.mark.parametrize("form", ["angle", "quaternion", "euler"])


def turning(time_s=TIME_S, speed_deg_s=270):
    """From 140°, a turn that starts at 1 s and lasts 0.4 s: 108° by default."""
    return 140 + speed_deg_s * (time_s - 1).clip(0, 0.4)


def log(angle_deg, form="angle", time_s=TIME_S):
    """One trial, in which an angle of 0 becomes the identity, and NaN becomes empty cells."""
    frames = pd.DataFrame({"participant": "A", "trial": 1, "time_s": time_s})
    frames = frames.assign(rt_s=3.0, disparity=100, correct=True)
    if form == "angle":
        return frames.assign(angle_deg=angle_deg % 360)
    turn = Rotation.from_rotvec(np.outer(np.nan_to_num(angle_deg), [0.6, 0, 0.8]), degrees=True)
    if form == "quaternion":
        columns, values = QUATERNION, turn.as_quat()
    else:
        columns, values = ["rot_z", "rot_x", "rot_y"], turn.as_euler("zxy", degrees=True) % 360
    frames[columns] = np.where(np.isnan(angle_deg)[:, None], np.nan, values)
    return frames


def lose(angle_deg, start_s, n_frames, how):
    angle_deg, first = angle_deg.copy(), round(start_s * RATE_HZ)
    before = angle_deg[first - 1]
    logged = {"empty": np.nan, "zero": 0, "last pose": before, "elsewhere": before + 70}
    angle_deg[first : first + n_frames] = logged[how]
    return angle_deg


def kinds(record):
    return {warning.kind for warning in record.warnings}


def actions(behavior):
    return behavior.actions[["onset_s", "offset_s", "amplitude_deg"]].to_numpy()


@either_form
@pytest.mark.parametrize("how", ["empty", "zero", "last pose", "elsewhere"])
def test_a_brief_loss_is_bridged_and_counted(form, how):
    angle_deg = lose(lose(turning(), 1.1, 8, how), 1.3, 1, how)
    behavior = analyzed(log(angle_deg, form))
    np.testing.assert_allclose(actions(behavior), [[1, 1.4, 108]])
    assert behavior.actions["peak_velocity_deg_s"][0] == pytest.approx(270, abs=1e-3)
    assert behavior.trials["n_lost_frames"].tolist() == [9]
    assert kinds(behavior) == {"lost_tracking"}


@pytest.mark.parametrize("form", ["angle", "quaternion"])
@pytest.mark.parametrize("how", ["empty", "zero"])
@pytest.mark.parametrize("start_s", [0, 0.5, 2.97])
def test_a_loss_at_rest_or_at_either_end_is_no_action(form, how, start_s):
    behavior = analyzed(log(lose(turning(), start_s, 4, how), form))
    np.testing.assert_allclose(actions(behavior), [[1, 1.4, 108]])
    assert behavior.samples["angle_deg"].iloc[[0, -1]].tolist() == pytest.approx([0, 108])


def test_four_zeros_are_a_lost_quaternion():
    frames = log(turning(), "quaternion")
    frames.loc[100:103, QUATERNION] = 0.0
    np.testing.assert_allclose(actions(analyzed(frames)), [[1, 1.4, 108]])


@pytest.mark.parametrize("form", ["angle", "quaternion"])
@pytest.mark.parametrize("how", ["empty", "zero", "last pose", "no rows"])
def test_a_long_loss_makes_only_its_own_trial_unknown(form, how):
    frames = log(lose(turning(), 1.1, 18, "empty" if how == "no rows" else how), form)
    frames = frames.dropna() if how == "no rows" else frames
    behavior = analyzed(pd.concat([frames, log(turning(), form).assign(trial=2)]))
    assert behavior.trials["n_actions"].tolist() == [pd.NA, 1]
    assert "unknown_actions" in kinds(behavior)


def test_a_long_loss_after_the_response_hides_nothing_and_a_total_one_everything():
    late = log(lose(turning(), 2.5, 90, "empty")).assign(rt_s=2.4)
    never = log(TIME_S * np.nan).assign(trial=2)
    assert analyzed(pd.concat([late, never])).trials["n_actions"].tolist() == [1, pd.NA]


@pytest.mark.parametrize("form", ["angle", "quaternion"])
@pytest.mark.parametrize("tracker_hz", [30, 50, 60, 72])
def test_a_tracker_that_is_slower_than_the_log(form, tracker_hz):
    seen_s = np.floor(TIME_S * tracker_hz + 1e-6) / tracker_hz
    behavior = analyzed(log(turning(seen_s), form))
    np.testing.assert_allclose(actions(behavior), [[1, 1.4, 108]], atol=0.04, rtol=0.002)
    speed = behavior.velocity().query("1.1 < time_s < 1.3")["velocity_deg_s"]
    np.testing.assert_allclose(speed, 270, rtol=0.1)


@pytest.mark.parametrize("form", ["angle", "quaternion"])
def test_a_jump_among_smooth_turns_is_unknown_until_it_is_stated_to_be_a_snap_turn(form, tmp_path):
    frames = log(turning() - 45 * (TIME_S > 2), form)
    assert analyzed(frames).trials["why_unknown"].str.contains("jumps").all()
    behavior = analyzed(frames, layout=write(tmp_path / "lab.toml", "[trace]\nsnap_deg = 45"))
    assert behavior.actions["amplitude_deg"].abs().round(6).tolist() == [108, 45]
    assert behavior.trials["n_jumps"].tolist() == [1]
    assert not behavior.warnings


TWO_TURNS = turning() + turning(TIME_S - 0.7) - 140  # the second from 1.7 s


@pytest.mark.parametrize("form", ["angle", "quaternion"])
@pytest.mark.parametrize("how", ["empty", "zero"])
@pytest.mark.parametrize("start_s", [1.01, 1.71])
def test_a_loss_as_a_turn_begins_takes_none_of_the_rest_before_it(form, how, start_s):
    behavior = analyzed(log(lose(TWO_TURNS, start_s, 6, how), form))
    np.testing.assert_allclose(actions(behavior), [[1, 1.4, 108], [1.7, 2.1, 108]])
    assert behavior.trials["n_lost_frames"].tolist() == [6]
    assert kinds(behavior) == {"lost_tracking"}


@pytest.mark.parametrize("form", ["angle", "quaternion"])
@pytest.mark.parametrize(
    ("start_s", "n_frames", "away_deg"),
    [(1.1, 2, 178), (1.1, 3, -175), (1.1, 9, 45), (1.5, 2, 60)],
    ids=["half a turn", "half a turn back", "ahead of the movement", "soon after it"],
)
def test_a_jump_away_and_back_is_no_action(form, start_s, n_frames, away_deg):
    angle_deg, first = turning(), round(start_s * RATE_HZ)
    angle_deg[first : first + n_frames] = angle_deg[first - 1] + away_deg
    np.testing.assert_allclose(actions(analyzed(log(angle_deg, form))), [[1, 1.4, 108]])


@pytest.mark.parametrize(("n_frames", "n_actions"), [(5, 1), (15, pd.NA)])
def test_zeros_while_the_object_passes_zero(n_frames, n_actions):
    behavior = analyzed(log(lose(turning() - 188, 1.13, n_frames, "zero")))
    assert behavior.trials["n_actions"].tolist() == [n_actions]


@pytest.mark.parametrize("how", ["last pose", "no rows"])
def test_a_long_loss_of_a_turns_last_degrees_is_unknown(how):
    angle_deg = turning() + 0.05 * np.sin(2 * np.pi * 9.3 * TIME_S)
    frames = log(lose(angle_deg, 1.38, 60, "empty" if how == "no rows" else how)).dropna()
    assert analyzed(frames).trials["n_actions"].tolist() == [pd.NA]


def test_real_rests_and_reversals_are_left_alone():
    speeds = np.repeat(
        [0, 360, 0, 360, -360, 0, 360, 0, 360, 0], [50, 10, 6, 10, 20, 5, 12, 30, 1, 127]
    )
    angle_deg = np.cumsum(speeds / RATE_HZ)  # back to exactly 0, off again, and one tap
    study = vb.read(log(angle_deg).assign(turned_by="stick"))
    np.testing.assert_allclose(study.samples["angle_deg"], angle_deg)


def test_an_empty_cell_of_a_stick_is_bridged(tmp_path):
    stick = np.where((TIME_S >= 1) & (TIME_S < 1.4), 0.75, 0)
    frames = log(TIME_S).drop(columns="angle_deg").assign(stick=lose(stick, 1.2, 3, "empty"))
    behavior = analyzed(frames, layout=write(tmp_path / "lab.toml", "[trace]\ngain_deg_s = 360"))
    np.testing.assert_allclose(actions(behavior), [[1, 1.4, 108]])
    assert kinds(behavior) == {"lost_tracking"}


def test_a_stick_that_rests_off_centre_is_refused_with_its_dead_zone(tmp_path):
    rest = np.random.default_rng(0).normal(-0.07, 0.005, len(TIME_S))
    frames = log(TIME_S).drop(columns="angle_deg").assign(gain_deg_s=360)
    frames["stick"] = np.where((TIME_S >= 1) & (TIME_S < 1.4), 0.75, rest)
    with pytest.raises(vb.InputError, match=r"rests at -0\.07") as refusal:
        vb.read(frames)
    offered = str(refusal.value).partition("write ")[2].partition(" to ignore")[0]
    behavior = analyzed(frames, layout=write(tmp_path / "lab.toml", f"[trace]\n{offered}"))
    np.testing.assert_allclose(actions(behavior), [[1, 1.4, 108]])
    assert not behavior.warnings


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (log(np.radians(turning(speed_deg_s=1100))), "hardly moves, .* 'A' .at most 7.7°"),
        (log(TIME_S * 0 + 30), "hardly moves"),
        (log(turning() - 12 * TIME_S), "drifts one way, .* 'A' .12°/s"),
    ],
    ids=["radians past a turn", "still", "drift"],
)
def test_one_participants_implausible_traces_are_said(frames, message):
    with pytest.warns(vb.DataWarning, match=message) as said:
        vb.read(pd.concat([frames, log(turning()).assign(participant="B")]))
    assert not any("'B'" in str(warning.message) for warning in said)


def test_a_clock_of_hundredths_makes_no_ripple():
    behavior = vb.analyze(vb.read(log(turning(), time_s=TIME_S.round(2))))
    np.testing.assert_allclose(actions(behavior), [[1, 1.4, 108]], atol=0.011)
    speed = behavior.velocity().query("1.02 < time_s < 1.37")["velocity_deg_s"]
    np.testing.assert_allclose(speed, 270, rtol=0.1)  # as logged, it falls to 150


def test_strong_tremor_gets_the_hand_method_which_sees_through_it():
    study = vb.read(log(turning() + 3 * np.sin(2 * np.pi * 9 * TIME_S)))
    assert vb.analyze(study).actions["amplitude_deg"].tolist() == pytest.approx([108], abs=3)
    with pytest.warns(vb.DataWarning, match="very brief and small"):
        vb.analyze(study, method="hysteresis")
