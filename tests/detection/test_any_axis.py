"""Turns in 3D, made with SciPy's rotations, and the hands in the real files."""

import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import vrbehavior as vb
from tests.helpers import KEY, ROOT, analyzed, as_frames, read_quietly, write
from vrbehavior._utils import quaternions

QUATERNION, AXIS = ["qx", "qy", "qz", "qw"], ["axis_x", "axis_y", "axis_z"]
TARGET, EULER = [f"target_{part}" for part in QUATERNION], ["rot_x", "rot_y", "rot_z"]
TIME_S = np.arange(241) / 80
TILT = Rotation.from_rotvec([25, -40, 70], degrees=True)


def turn(vector_deg):
    return Rotation.from_rotvec(vector_deg, degrees=True)


def turning(*vectors_deg, pause_s=0.0, start=TILT):
    """Steady turns of 0.5 s each, one after another from 0.5 s, as a frame log of one trial."""
    poses = start
    for n, vector in enumerate(vectors_deg):
        poses = turn(np.outer((2 * (TIME_S - n * pause_s) - 1 - n).clip(0, 1), vector)) * poses
    frames = pd.DataFrame(poses.as_quat(), columns=QUATERNION)
    return frames.assign(participant="A", trial=1, time_s=TIME_S, rt_s=3.0, correct=True)


def with_target(frames, vector_deg):
    return frames.assign(**dict(zip(TARGET, (turn(vector_deg) * TILT).as_quat(), strict=True)))


THIRD = 3**-0.5
CASES = {
    "about Z, backwards": ([[0, 0, -120]], [[-120, 0, 0, 1, 120]]),
    "about X, past a half turn": ([[200, 0, 0]], [[200, 1, 0, 0, 200]]),
    "oblique": ([[-60, 0, 80]], [[100, -0.6, 0, 0.8, 100]]),
    "oblique, past a half turn": ([[0, 150, 200]], [[250, 0, 0.6, 0.8, 250]]),
    "oblique, a whole turn": ([[0, 216, 288]], [[360, 0, 0.6, 0.8, 360]]),
    "oblique, past a whole turn": ([[0, -300, 400]], [[500, 0, -0.6, 0.8, 500]]),
    "X and then Y is one turn of 120": (
        [[90, 0, 0], [0, 90, 0]],
        [[120, THIRD, THIRD, -THIRD, 180]],
    ),
    "more than a right angle is two": (
        [[90, 0, 0], [-60, 80, 0]],
        [[90, 1, 0, 0, 90], [100, -0.6, 0.8, 0, 100]],
    ),
}


@pytest.mark.parametrize(("vectors", "expected"), CASES.values(), ids=CASES)
def test_amplitude_axis_and_path(vectors, expected):
    actions = analyzed(turning(*vectors)).actions
    np.testing.assert_allclose(actions[["amplitude_deg", *AXIS, "path_deg"]], expected, atol=1e-6)


def test_the_angle_and_the_velocity_are_signed_only_on_an_axis():
    behavior = analyzed(
        pd.concat([turning([0, 0, -200]), turning([0, -120, -160]).assign(trial=2)])
    )
    assert behavior.samples.groupby("trial")["angle_deg"].last().tolist() == pytest.approx(
        [-200, 160]
    )
    moving = behavior.velocity().query("time_s == 0.7")
    columns = ["velocity_deg_s", *(f"velocity_{axis}_deg_s" for axis in "xyz")]
    np.testing.assert_allclose(
        moving[columns], [[-400, 0, 0, -400], [400, 0, -240, -320]], atol=1e-6
    )


@given(st.integers(0, 1000), st.permutations("xyz"))
def test_our_rotations_equal_scipys(seed, order):
    first, second = (Rotation.random(5, seed + n) for n in range(2))
    ours = quaternions.to_vectors(quaternions.between(first.as_quat().T, -second.as_quat().T))
    np.testing.assert_allclose(ours.T, (second * first.inv()).as_rotvec(degrees=True), atol=1e-8)
    xyz_deg = np.random.default_rng(seed).uniform(-360, 360, (3, 5))
    theirs = Rotation.from_euler(
        "".join(order), xyz_deg[list(map("xyz".index, order))].T, degrees=True
    )
    assert Rotation.from_quat(quaternions.from_euler(xyz_deg, order).T).approx_equal(theirs).all()


@pytest.mark.parametrize("order", ["zxy", "xyz"])
def test_euler_angles_through_their_flip(order, tmp_path):
    frames = turning([170, 0, 0])
    poses = Rotation.from_quat(frames[QUATERNION].to_numpy())
    frames[[f"rot_{axis}" for axis in order]] = poses.as_euler(order, degrees=True) % 360
    frames[[f"target_rot_{axis}" for axis in order]] = poses[-1].as_euler(order, degrees=True)
    layout = write(tmp_path / "lab.toml", "" if order == "zxy" else '[trace]\neuler_order = "XYZ"')
    behavior = analyzed(frames.drop(columns=QUATERNION), layout=layout)
    np.testing.assert_allclose(behavior.actions[["amplitude_deg", *AXIS]], [[170, 1, 0, 0]])
    assert behavior.trials.loc[0, ["disparity_deg", "residual_deg"]].tolist() == [170, 0]


def test_an_angle_wins_over_euler_columns_and_a_table_of_trials_keeps_them():
    frames = (
        turning([0, 0, 0]).drop(columns=QUATERNION).assign(rot_x=TIME_S * 300, rot_y=0, rot_z=0)
    )
    assert analyzed(frames.assign(angle_deg=TIME_S * -200)).actions["amplitude_deg"].tolist() == [
        -600
    ]
    trials = read_quietly(frames.assign(trial=frames.index)).trials
    assert (trials["has_trace"].sum(), trials["rot_x"].iloc[-1]) == (0, 900)


@pytest.mark.parametrize(
    ("columns", "layout"),
    [
        (dict(zip(TARGET, -(turn([0, 0, -130]) * TILT).as_quat().round(3), strict=True)), ""),
        ({"disparity": -130, "axis": "Z"}, ""),
        ({"disparity": 130, "target_axis_x": 0, "target_axis_y": 0, "target_axis_z": -2}, ""),
        ({"target_deg": 30, "movable_deg": 260, "plane": "-z"}, '[target]\naxis = "plane"'),
    ],
    ids=["a rounded quaternion", "a letter", "a vector", "two angles"],
)
def test_every_form_of_target(columns, layout, tmp_path):
    frames = turning([0, 0, -100]).assign(**columns)
    trial = analyzed(frames, layout=write(tmp_path / "lab.toml", layout)).trials.iloc[0]
    assert trial["disparity_deg"] == 130
    assert trial["residual_deg"] == pytest.approx(30, abs=0.1)


def test_a_disparity_that_lacks_its_sign_gives_no_target():
    frames = pd.concat(
        turning([0, 0, sign * 90]).assign(trial=n) for n, sign in enumerate([1, -1] * 2)
    )
    with pytest.warns(vb.DataWarning, match="lacks its sign"):
        study = vb.read(frames.assign(disparity=90, axis="z"))
    assert vb.analyze(study).trials["residual_deg"].isna().all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.assign(qw=f["qw"] + 1), "row 2, column qx: the quaternion's length is not 1"),
        (lambda f: f.drop(columns="qw"), "the component 'qw' is missing"),
        (lambda f: f.drop(columns="qx"), "the component 'qx' is missing"),
        (lambda f: f.assign(qy=f["qy"].mask(f.index == 5)), "row 7, .* a component of the quat"),
        (lambda f: f.drop(columns=QUATERNION).assign(rot_x=0, rot_y=9), "'rot_z' is missing"),
        (lambda f: with_target(f, [9, 0, 0]).drop(columns="target_qz"), "'target_qz' is missing"),
        (lambda f: f.assign(**dict.fromkeys(TARGET, 9)), "target_qx: the quaternion's length"),
    ],
)
def test_what_cannot_be_a_rotation_is_refused(change, message):
    with pytest.raises(vb.InputError, match=message):
        vb.read(change(turning([0, 50, 0])))


def test_quaternions_with_too_few_decimals_are_said():
    frames = turning([0, 50, 70])
    assert not vb.read(frames.assign(disparity=90).round(dict.fromkeys(QUATERNION, 3))).warnings
    said = read_quietly(frames.round(dict.fromkeys(QUATERNION, 2))).warnings
    assert "rounded" in {warning.kind for warning in said}
    with pytest.raises(vb.InputError, match="one decimal"):
        vb.read(frames.round(dict.fromkeys(QUATERNION, 1)))


def test_a_study_made_by_hand_is_checked_too():
    frames = turning([0, 50, 0])
    trials = frames[["participant", "trial", "rt_s"]].head(1).assign(has_trace=True)
    assert vb.Study(trials, frames).samples["angle_deg"].iloc[-1] == pytest.approx(50)
    for wrong, message in [
        (frames.assign(qx=3), "length is not 1"),
        (frames.drop(columns="qz"), "qz"),
    ]:
        with pytest.raises(vb.InputError, match=message):
            vb.Study(trials, wrong)


def test_measures_worked_out_by_hand():
    frames = with_target(turning([90, 0, 0], [0, 90, 0], pause_s=0.5), [60, 60, 0])
    frames["held"] = (TIME_S >= 0.4) & (TIME_S < 1.1) | (TIME_S >= 1.4) & (TIME_S < 2.2)
    behavior = vb.analyze(read_quietly(frames), method="hysteresis")
    left_deg = np.degrees((turn([0, 90, 0]) * turn([90, 0, 0]) * turn([-60, -60, 0])).magnitude())
    assert behavior.trials["residual_deg"][0] == pytest.approx(left_deg)
    expected = {"path_deg": 180, "path_efficiency": 120 / 180, "axis_error_deg": 45}
    expected |= {"peak_speed_deg_s": 180, "n_grabs": 2, "first_grab_s": 0.4, "held_s": 1.5}
    assert behavior.kinematics().loc[0, list(expected)].to_dict() == pytest.approx(expected)
    course = behavior.kinematics("time")["disparity_deg"]
    halfway = turn([90 * (25 / 33 - 0.5) * 2, 0, 0]) * turn([-60, -60, 0])  # at point 25 of 99
    expected_deg = [60 * 2**0.5, np.degrees(halfway.magnitude()), left_deg]
    assert course[[0, 25, 99]].tolist() == pytest.approx(expected_deg)
    assert vb.stats.means(behavior, "axis_error_deg")["estimate"].tolist() == pytest.approx([45])


def test_sparc_and_time_to_peak_of_a_bell():
    """The value for exp(-5t²) is that of Balasubramanian et al. 2015."""
    speed_deg_s = 1000 * np.exp(-5 * np.arange(-1, 1, 0.01) ** 2)
    frames = pd.DataFrame({"time_s": np.arange(201) / 100, "rt_s": 2})
    study = read_quietly(frames.assign(angle_deg=np.append(0, np.cumsum(speed_deg_s)) / 100))
    action = vb.analyze(study, edge_threshold_deg_s=1).kinematics("action").iloc[0]
    assert (action["sparc"], action["time_to_peak_s"]) == pytest.approx((-1.41403, 1.005), abs=5e-6)


def test_measures_of_one_axis(example):
    trials, found = example.trials, example.kinematics()
    assert set(found["axis_error_deg"].dropna()) <= {0, 180}
    assert (
        found["axis_error_deg"]
        .notna()
        .equals((trials["n_actions"] > 0).astype(bool) & trials["disparity_deg"].isin([60, 120]))
    )
    steps = example.samples.groupby(KEY, sort=False)["angle_deg"].agg(
        lambda a: a.diff().abs().sum()
    )
    np.testing.assert_allclose(found.set_index(KEY)["path_deg"][steps.index], steps, atol=6)


def test_thin_studies_have_measures_or_none(thin):
    assert len(thin.kinematics("time")) == 100 * len(thin.kinematics())
    assert thin.kinematics("action")["sparc"].lt(0).all()


def test_the_filter_is_scipys_butterworth():
    frames = turning([0, 0, 120])
    study = read_quietly(frames)
    raw = vb.analyze(study).velocity()["velocity_deg_s"]
    theirs = scipy.signal.sosfiltfilt(scipy.signal.butter(2, 5, fs=100, output="sos"), raw)
    ours = vb.analyze(study, method="hand").velocity()["velocity_deg_s"]
    np.testing.assert_allclose(ours, theirs, atol=0.02)


def test_the_hand_methods_options_can_be_overridden():
    study = read_quietly(turning([30, 30, 0]))
    assert len(vb.analyze(study, method="hand").actions) == 1
    for option in (
        {"threshold_deg_s": 99},
        {"min_amplitude_deg": 50},
        {"low_pass_hz": 0.5, "threshold_deg_s": 60},
    ):
        with warnings.catch_warnings(action="ignore"):
            assert vb.analyze(study, method="hand", **option).actions.empty


def test_the_same_movements_about_y_and_z_give_no_effect_of_axis():
    study = read_quietly(vb.synthetic.quest_log(6, 16).log)
    frames = as_frames(study)
    angle_deg = frames.pop("angle_deg")
    logs = []
    for session, (name, axis) in enumerate({"Y": [0, 1, 0], "Z": [0, 0, 1]}.items()):
        poses = (turn(np.outer(angle_deg, axis)) * TILT).as_quat().T
        logs.append(
            frames.assign(**dict(zip(QUATERNION, poses, strict=True)), axis=name, session=session)
        )
    behavior = analyzed(pd.concat(logs))
    for dv in (
        "n_actions",
        "planning_s",
        "first_amplitude_deg",
        "absolute_residual_deg",
        "path_deg",
        "sparc",
    ):
        means = vb.stats.means(behavior, dv, by="axis").groupby("axis")["estimate"].mean()
        assert means["Y"] == pytest.approx(means["Z"], rel=1e-6)


@pytest.mark.parametrize("method", ["hysteresis", "crossing", "hand"])
def test_the_real_study_is_the_same_in_any_frame(real_study, method):
    expected = vb.analyze(real_study, method=method)
    frames, rng = as_frames(real_study), np.random.default_rng(1)
    poses = TILT * turn(np.outer(frames.pop("angle_deg"), [0, 1, 0])) * Rotation.random(None, 1)
    frames[QUATERNION] = poses.as_quat() * rng.choice([-1, 1], (len(frames), 1))
    ours = vb.analyze(read_quietly(frames), method=method)
    phases = ["n_actions", "planning_s", "action_s", "decision_s"]
    pd.testing.assert_frame_equal(ours.trials[phases], expected.trials[phases])
    sizes_deg = expected.actions["amplitude_deg"].abs()
    np.testing.assert_allclose(ours.actions["amplitude_deg"], sizes_deg, atol=1e-5)


@pytest.fixture(scope="module")
def resting_hand(data):
    log = pd.read_csv(data / "questset" / "sample_movement_data.csv").query("60 <= time <= 125")
    return log.rename(columns={f"RightTouchOrientation{p[1].upper()}": p for p in QUATERNION})


def test_a_real_resting_hand_does_nothing(resting_hand):
    assert vb.analyze(read_quietly(resting_hand), method="hand").actions.empty


def test_real_people_who_dock_an_object(data, tmp_path):
    columns = [f"Rotation {part}" for part in "XYZW"]
    layout = write(tmp_path / "lab.toml", f"[columns]\nquaternion = {columns}")
    study = read_quietly(sorted((data / "grandi-2017").glob("*Task2*")), layout=layout)
    assert (vb.analyze(study, method="hand").trials["n_actions"] >= 1).all()
    net_deg = study.samples.groupby("participant", sort=False)["angle_deg"].last()
    assert net_deg.round(2).tolist() == [45.49, 43.59, 46.61, 45.62, 45.13]


@pytest.mark.parametrize("with_sway", [False, True])
def test_hand_held_turns_with_a_real_tremor_and_lost_frames(data, with_sway):
    from benchmarks.hand_method import score

    scores = score(data / "questset" / "sample_movement_data.csv", 400, 0, with_sway=with_sway)
    assert scores["counts right"] >= 0.99
    assert scores["onset (s)"] <= 0.08
    # Sway really turns the object, so there the truth is the turn that the object made.
    assert scores["amplitude, sway included (°)" if with_sway else "amplitude (°)"] <= 3
    assert scores["axis (°)"] <= 6


def test_the_simulated_grabbing_study_is_recovered():
    simulated = vb.synthetic.grabbing_log(2, 32, loss_share=0.3)
    behavior = vb.analyze(read_quietly(simulated.log), method="hand")
    ours, truth = behavior.actions, simulated.true_actions
    pd.testing.assert_frame_equal(ours[[*KEY, "action"]], truth[[*KEY, "action"]])
    np.testing.assert_allclose(ours["amplitude_deg"], truth["amplitude_deg"], atol=2)
    np.testing.assert_allclose(ours[AXIS], truth[AXIS], atol=0.02)
    assert behavior.kinematics()["n_grabs"].tolist() == behavior.trials["n_actions"].tolist()
    assert set(behavior.trials["disparity_deg"]) == {0, 60, 120, 180}


def test_a_grabbing_study_gets_the_hand_method_and_shows_its_kinematics_unasked(example):
    behavior = vb.analyze(vb.read(vb.synthetic.grabbing_log(4, 32).log))
    assert behavior.settings["detector"]["method"] == "hand"
    first = behavior.kinematics()[behavior.trials.eval("disparity_deg == 120")].head(8)
    wide = vb.stats.wide(behavior, within="axis", subset="all").filter(like="sparc")
    assert wide.filter(like="120deg").iloc[0].mean() == pytest.approx(first["sparc"].mean())
    assert {"axis_error_deg", "n_grabs"} <= set(vb.stats.reliability(behavior)["measure"])
    assert vb.stats.wide(example).filter(like="sparc").empty


def test_the_log_that_we_recommend_needs_no_layout(tmp_path):
    page = (ROOT / "docs" / "frame-logs.md").read_text("utf-8")
    behavior = analyzed(write(tmp_path / "log.csv", page.split("```csv\n")[1].split("```")[0]))
    trial = behavior.trials.join(behavior.kinematics()["n_grabs"]).iloc[0]
    assert trial[["disparity_deg", "residual_deg", "n_grabs"]].tolist() == pytest.approx(
        [60, -58, 1], abs=0.01
    )
