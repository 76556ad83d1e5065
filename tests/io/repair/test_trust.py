"""The rules by which a trace is trusted, each on a made-up log whose actions are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import vrbehavior as vb
from benchmarks.damaged_logs import Lab, judged_studies, shows_fewer_turns
from tests.helpers import analyzed, read_quietly, write
from vrbehavior.data import unknown

TIME_S = np.arange(180) / 60
QUATERNION = ["qx", "qy", "qz", "qw"]
PUSHED_DEG = np.interp(TIME_S, [1.2, 1.7], [0, 140])


def bell(onset_s, duration_s, size_deg):
    tau = ((TIME_S - onset_s) / duration_s).clip(0, 1)
    return size_deg * (10 * tau**3 - 15 * tau**4 + 6 * tau**5)


def log(*angles_deg, axis=None, **columns):
    """A trial for each angle, which starts at 200° and has its target 140° on."""
    trials = []
    for number, angle_deg in enumerate(angles_deg, 1):
        frames = pd.DataFrame({"trial": number, "time_s": TIME_S, "rt_s": 3.0, **columns})
        if axis is None:
            frames = frames.assign(
                angle_deg=(200 + angle_deg) % 360, movable_deg=200, target_deg=340
            )
        else:
            turns = Rotation.from_rotvec(np.outer([*(200 + angle_deg), 340], axis), degrees=True)
            frames[QUATERNION] = turns[:-1].as_quat().round(6)
            frames[[f"target_{q}" for q in QUATERNION]] = turns[-1].as_quat().round(6)
        trials.append(frames)
    return pd.concat(trials, ignore_index=True).assign(participant="A", correct=True)


def frozen(angle_deg, start_s, end_s=9):
    is_frozen = (start_s < TIME_S) & (end_s > TIME_S)
    return np.where(is_frozen, angle_deg[is_frozen.argmax() - 1], angle_deg)


def reasons(behavior):
    return behavior.trials["why_unknown"].fillna("").tolist()


@pytest.mark.parametrize("n_cut", [1, 3])
@pytest.mark.parametrize(
    ("cut", "reason"),
    [
        ("time_s > 0.9", unknown.ENDS_EARLY),
        ("time_s < 1.9", unknown.STARTS_LATE),
        ("0.3 < time_s < 0.61", unknown.PAUSED),
    ],
)
def test_frames_must_cover_the_trial_however_many_trials_lack_them(cut, reason, n_cut):
    behavior = analyzed(log(*[PUSHED_DEG] * 3).query(f"not ({cut} and trial <= {n_cut})"))
    assert reasons(behavior) == [reason] * n_cut + [""] * (3 - n_cut)
    assert behavior.trials["n_actions"].tolist() == [pd.NA] * n_cut + [1] * (3 - n_cut)
    assert behavior.trials["residual_deg"].isna().sum() == n_cut
    assert vb.stats.quality(behavior)["lacks_traces"].all()


def test_a_log_of_movement_alone_stays_readable(tmp_path):
    frames = log(PUSHED_DEG, PUSHED_DEG)
    assert analyzed(frames.query("1.19 < time_s < 1.71")).trials["planning_s"].tolist() == [1.2] * 2
    with_margins = frames.query("0.7 < time_s < 2.2")
    assert reasons(analyzed(with_margins)) == [unknown.STARTS_LATE] * 2
    layout = write(tmp_path / "lab.toml", "[trace]\nonly_movement = true")
    assert analyzed(with_margins, layout=layout).trials["planning_s"].tolist() == [1.2] * 2


NOISE_DEG = np.random.default_rng(0).normal(0, 0.04, len(TIME_S))


@pytest.mark.parametrize(
    "angle_deg",
    [frozen(bell(1, 1, 140), 1.4), frozen(bell(1, 1, 140), 0.5, 1.25)],
    ids=["in mid-turn", "until the turn has begun"],
)
@pytest.mark.parametrize("columns", [{}, {"held": TIME_S > 0.4}], ids=["no grabs", "held"])
def test_a_hand_that_freezes_is_unknown(angle_deg, columns):
    behavior = analyzed(log(bell(1, 1, 140), angle_deg, axis=[0.6, 0.8, 0], **columns))
    assert reasons(behavior) == ["", unknown.FROZEN]


def test_a_pose_that_trembles_cannot_stand_still_but_one_that_is_let_go_can():
    trembling = bell(1, 1, 140) + NOISE_DEG
    assert reasons(analyzed(log(trembling, frozen(trembling, 0.7)))) == ["", unknown.FROZEN]
    let_go = analyzed(log(frozen(bell(1, 1, 140), 1.5), held=(TIME_S > 0.9) & (TIME_S <= 1.5)))
    assert let_go.actions["amplitude_deg"].tolist() == pytest.approx([70], abs=0.1)


def test_a_stale_first_frame_and_a_last_one_that_is_put_back_change_nothing():
    stale, put_back = PUSHED_DEG.copy(), PUSHED_DEG.copy()
    stale[:2], put_back[-1] = 75, 0
    trials = analyzed(log(stale, put_back, axis=[0, 0, 1])).trials
    columns = ["n_actions", "disparity_deg", "planning_s", "residual_deg"]
    np.testing.assert_allclose(trials[columns].astype(float), [[1, 140, 1.2, 0]] * 2, atol=1e-3)


def test_other_jumps_leave_the_actions_and_a_derived_disparity_unknown(tmp_path):
    elsewhere, long_stale = PUSHED_DEG - 33 * (TIME_S > 2.97), PUSHED_DEG + 75 * (TIME_S < 0.5)
    study = read_quietly(log(elsewhere, long_stale, PUSHED_DEG, axis=[0, 0, 1]))
    assert reasons(study) == [unknown.JUMPS] * 2 + [""]
    assert study.trials["disparity_deg"].isna().tolist() == [True, True, False]
    study.save(tmp_path / "saved")
    again = vb.load(tmp_path / "saved")
    assert (len(again.samples), len(vb.analyze(again).samples)) == (540, 180)


def test_snap_turns_there_and_back_are_actions():
    snapping = 30.0 * ((TIME_S > 0.6) ^ (TIME_S > 1.1) ^ (TIME_S > 2))
    behavior = vb.analyze(vb.read(log(*[snapping - 200] * 3)))
    assert behavior.actions["amplitude_deg"].tolist() == [30, -30, 30] * 3


def test_only_held_movement_turns_the_object():
    hand_deg = bell(0.2, 0.5, 40) + bell(1.2, 0.6, 140) + bell(2.2, 0.5, -70)
    for axis in (None, [0.6, 0, 0.8]):
        behavior = analyzed(log(hand_deg, axis=axis, held=(TIME_S > 1) & (TIME_S < 2)))
        found = behavior.trials.loc[0, ["n_actions", "planning_s", "residual_deg"]]
        assert found.tolist() == pytest.approx([1, 1.2, 0], abs=0.011)


@pytest.mark.parametrize(
    "held",
    [
        np.where((TIME_S >= 1) & (TIME_S < 2), "True", None),
        ((TIME_S >= 1) & (TIME_S < 2)) * (0.52 + 0.06 * np.cos(TIME_S * 20 * np.pi)),
    ],
    ids=["empty when released", "a pressure about one half"],
)
def test_one_grab_of_a_second(held):
    found = analyzed(log(bell(1.1, 0.8, 140), held=held)).kinematics().iloc[0]
    assert found[["n_grabs", "held_s"]].tolist() == pytest.approx([1, 1])


def test_a_disparity_with_no_sign_gives_no_residual_if_anyone_turns_the_other_way():
    frames = log(*[PUSHED_DEG] * 9, -PUSHED_DEG, axis=[0, 1, 0], disparity=140)
    frames = frames.drop(columns=[f"target_{q}" for q in QUATERNION])
    unsigned = analyzed(frames.assign(axis="y"))
    assert unsigned.trials["residual_deg"].isna().all()
    assert set(reasons(unsigned)) == {unknown.NO_SIGN}
    residuals_deg = analyzed(frames.assign(axis="+y")).trials["residual_deg"]
    assert residuals_deg.tolist() == pytest.approx([0] * 9 + [80], abs=1e-3)


def test_a_disparity_that_disagrees_with_the_angles_gives_no_residual():
    trial = analyzed(log(PUSHED_DEG, disparity=60)).trials.iloc[0]
    assert trial[["n_actions", "why_unknown"]].tolist() == [1, unknown.DISAGREES]
    assert np.isnan(trial["residual_deg"])


def test_only_documented_names_give_the_target_and_the_receipt_says_which():
    frames = log(PUSHED_DEG, axis=[0, 1, 0])
    assert "a quaternion in 'target_qx'" in repr(vb.read(frames))
    scene = frames.drop(columns=[f"target_{q}" for q in QUATERNION])
    scene = scene.assign(target_euler_x=0, target_euler_y=50, target_euler_z=0)
    assert read_quietly(scene).trials["disparity_deg"].isna().all()


def test_three_rotation_columns_beside_w_are_a_quaternion():
    frames = log(PUSHED_DEG, axis=[0.6, 0, 0.8])
    frames = frames.rename(columns={"qx": "rot_x", "qy": "rot_y", "qz": "rot_z", "qw": "w"})
    assert analyzed(frames).actions["amplitude_deg"].tolist() == pytest.approx([140], abs=1e-3)
    with pytest.raises(vb.InputError, match="radians"):
        vb.read(frames.drop(columns="w").assign(rot_z=-frames["rot_z"]))


def test_rows_that_are_missing_beside_a_repeated_pose_are_still_a_gap():
    angle_deg = PUSHED_DEG.copy()
    angle_deg[78] = angle_deg[77]
    frames = log(PUSHED_DEG, angle_deg).drop(index=180 + np.arange(79, 95))
    assert reasons(analyzed(frames)) == ["", unknown.LOST]


def test_a_first_pose_that_a_gap_follows_gives_no_disparity():
    frames = log(PUSHED_DEG, PUSHED_DEG + 75 * (TIME_S == 0), PUSHED_DEG, axis=[0, 0, 1])
    frames = frames.query("not (trial == 2 and 0 < time_s < 0.4 or trial == 3 and 1 < time_s < 2)")
    disparities_deg = read_quietly(frames).trials["disparity_deg"]
    np.testing.assert_allclose(disparities_deg, [140, np.nan, 140])


def test_a_stick_whose_frames_are_timed_unevenly_has_not_frozen():
    frames = log(*[PUSHED_DEG] * 4)
    jitter_s = np.random.default_rng(0).uniform(0, 0.005, len(frames))
    behavior = analyzed(frames.assign(time_s=frames["time_s"] + jitter_s))
    assert behavior.settings["detector"]["method"] == "hysteresis"
    assert behavior.trials["n_actions"].tolist() == [1] * 4


def test_the_small_pushes_of_a_slow_and_noisy_stick_count_but_not_a_hands_sway():
    pushed_deg = np.interp(TIME_S, [0.5, 1.5, 2.2, 2.3], [0, 70, 70, 77]) + 2 * NOISE_DEG
    actions = analyzed(log(*[pushed_deg] * 3)).actions
    assert actions["amplitude_deg"].tolist() == pytest.approx([70, 7] * 3, abs=1)
    swaying_deg = bell(0.5, 1, 70) + bell(2.2, 0.2, 7) + 2 * NOISE_DEG
    assert analyzed(log(*[swaying_deg] * 3)).trials["n_actions"].tolist() == [1] * 3


def test_a_lone_step_is_a_tap_where_the_stick_is_often_tapped():
    lone = PUSHED_DEG + 3.5 * (TIME_S > 2.2)
    brief = PUSHED_DEG + np.interp(TIME_S, [2.2, 2.25], [0, 12])
    assert reasons(analyzed(log(lone, *[PUSHED_DEG] * 3))) == [unknown.JUMPS, "", "", ""]
    assert analyzed(log(lone, *[brief] * 3)).trials["n_actions"].tolist() == [2] * 4


def test_neither_a_stale_start_nor_a_stray_frame_is_a_tap():
    stale, stray = PUSHED_DEG + 4 * (TIME_S < 0.04), PUSHED_DEG + 4 * (TIME_S == 2.5)
    behavior = analyzed(log(stale, stray, PUSHED_DEG, turned_by="stick"))
    assert behavior.trials["n_actions"].tolist() == [1, pd.NA, 1]


@pytest.mark.parametrize("duration_s", [0.8, 2.2])
def test_a_hand_logged_with_two_decimals_neither_jumps_nor_freezes(duration_s):
    turns_deg = [bell(0.4, duration_s, size_deg) for size_deg in range(60, 160, 8)]
    frames = log(*turns_deg, axis=[0.48, 0.6, 0.64]).round(dict.fromkeys(QUATERNION, 2))
    behavior = analyzed(frames)
    assert behavior.settings["detector"]["method"] == "hand"
    assert behavior.trials["n_actions"].tolist() == [1] * len(turns_deg)


def test_a_tremor_as_fine_as_the_rounding_still_shows_a_freeze():
    noise_deg = np.random.default_rng(0).normal(0, 0.008, (6, len(TIME_S)))
    angles_deg = (PUSHED_DEG + noise_deg).round(2)
    behavior = analyzed(log(*angles_deg[1:], frozen(angles_deg[0], 0.9)))
    assert reasons(behavior) == [""] * 5 + [unknown.FROZEN]


def test_a_hand_that_is_put_back_as_its_turn_begins_jumps():
    angle_deg = bell(1, 0.8, 140)
    reset = angle_deg - angle_deg[67] * (np.arange(len(TIME_S)) >= 67)
    assert angle_deg[66] < 3 < angle_deg[67]
    assert reasons(analyzed(log(angle_deg, reset))) == ["", unknown.JUMPS]


def test_a_hand_that_lands_on_its_very_first_pose_was_put_back_however_small_the_step():
    angle_deg = bell(1, 1.2, 100) + NOISE_DEG
    later = np.arange(len(TIME_S)) >= 71
    reset = angle_deg - (angle_deg[71] - angle_deg[0]) * later
    corrected = reset + 0.2 * later
    assert 1.5 < reset[70] - reset[71] < 2.5
    for axis in (None, [0.6, 0.8, 0]):
        behavior = analyzed(log(angle_deg, reset, corrected, axis=axis))
        assert reasons(behavior) == ["", unknown.JUMPS, ""]


def test_a_tremor_beside_a_jump_does_not_excuse_it():
    angle_deg = bell(1, 1, 140) + 0.1 * np.sin(TIME_S * 20 * np.pi)
    jumps = [angle_deg - size_deg * (TIME_S > 2.97) for size_deg in (2.8, 3.08)]
    assert reasons(analyzed(log(angle_deg, *jumps))) == ["", "", unknown.JUMPS]


def test_of_two_poses_in_the_first_frames_neither_is_taken_for_the_start():
    early, late = (PUSHED_DEG + 75 * (np.abs(TIME_S - at_s) < 0.04) for at_s in (0.05, 0.5))
    behavior = analyzed(log(early, late, PUSHED_DEG, axis=[0, 0, 1]))
    assert reasons(behavior) == [unknown.JUMPS, "", ""]
    np.testing.assert_allclose(behavior.trials["disparity_deg"], [np.nan, 140, 140])


def test_a_first_frame_is_stale_only_if_the_object_moves_on_or_the_last_trial_left_it():
    astray, left_over = 75.0 * (TIME_S > 0.05), 140.0 * (TIME_S < 0.04)
    behavior = analyzed(log(PUSHED_DEG, left_over, PUSHED_DEG + 9, astray, axis=[0, 0, 1]))
    assert reasons(behavior) == ["", "", "", unknown.JUMPS]
    np.testing.assert_allclose(behavior.trials["disparity_deg"], [140, 140, 131, np.nan])


def test_a_stick_has_caught_up_after_a_freeze_only_if_it_goes_on_turning():
    reset = PUSHED_DEG + 20 * (TIME_S > 1.79)
    behavior = analyzed(log(PUSHED_DEG, frozen(PUSHED_DEG, 1.39, 1.46), reset))
    assert reasons(behavior) == ["", "", unknown.JUMPS]
    assert behavior.actions["amplitude_deg"].tolist() == pytest.approx([140, 140])


@pytest.mark.parametrize(("left_deg", "reason"), [(2, unknown.JUMPS), (4, unknown.JUMPS), (40, "")])
def test_a_stray_frame_within_a_sticks_reach_may_end_a_hidden_turn(left_deg, reason):
    stray = left_deg * (np.arange(len(TIME_S)) == 120)
    behavior = analyzed(log(PUSHED_DEG, PUSHED_DEG, stray, PUSHED_DEG - 33 * (TIME_S > 2.5)))
    assert reasons(behavior) == ["", "", reason, unknown.JUMPS]


def test_only_a_log_that_lacks_whole_turns_passes_for_a_sound_one():
    lab = replace(Lab.at_random(np.random.default_rng(0)), form="angle", rate_hz=60)
    lab = replace(lab, by_hand=False, noise_deg=0, ramp_s=0)
    turns = [(onset_s, 0.5, 140, np.array([0, 1, 0])) for onset_s in (0.3, 1.2)]
    truth, kept = {"turns": turns, "start": Rotation.identity()}, TIME_S >= 0

    def passes(angle_deg, kept=kept):
        return shows_fewer_turns(lab, TIME_S, angle_deg[:, None], kept, truth)

    assert passes(PUSHED_DEG)
    assert not passes(PUSHED_DEG + np.interp(TIME_S, [0.3, 0.8], [0, 140]))
    assert not passes(PUSHED_DEG + 0.5 * (TIME_S > 0.8))
    assert not passes(PUSHED_DEG, kept=np.abs(TIME_S - 0.55) > 0.25)


def test_a_damaged_trial_is_right_or_unknown():
    table = judged_studies(n_trials=600, seed=7, per_study=20)
    outcomes = table.groupby(table["damage"] != "")["outcome"].value_counts()
    assert not table["outcome"].isin(["wrong", "refused"]).any()
    assert outcomes[False].get("unknown", 0) <= 0.005 * outcomes[False].sum()
    assert min(outcomes[True]["right"], outcomes[True]["unknown"]) > 20
