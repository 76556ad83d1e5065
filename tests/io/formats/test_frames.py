import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import vrbehavior as vb
from tests.helpers import (
    KEY,
    ROOT,
    analyzed,
    as_frames,
    as_stick,
    assert_same_actions,
    read_quietly,
    write,
)

pytestmark = pytest.mark.usefixtures("in_tmp")


@pytest.fixture(params=["example", "real_study"])
def expected(request):
    return vb.analyze(request.getfixturevalue(request.param))


def on_one_clock(frames):
    return frames.assign(time_s=frames["time_s"] + frames["start_time"])


FORMS = {
    "a clock that restarts": lambda frames: frames.drop(columns="start_time"),
    "start_time on another clock": lambda frames: frames,
    "one clock with start_time": on_one_clock,
    "one clock without": lambda frames: on_one_clock(frames).drop(columns="start_time"),
    "wrapped, from the object's own angle": lambda frames: frames.assign(
        angle_deg=(frames["angle_deg"] + frames["movable_deg"].round()) % 360
    ),
    "radians and milliseconds": lambda frames: frames.assign(
        time_ms=frames["time_s"] * 1000, angle_rad=np.radians(frames["angle_deg"])
    ).drop(columns=["time_s", "angle_deg"]),
    "the response on the last frame only": lambda frames: frames.assign(
        rt_s=frames["rt_s"].mask(frames.duplicated(KEY, keep="last"))
    ),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_frame_log_gives_the_trial_logs_actions(expected, form):
    assert_same_actions(analyzed(write("frames.csv", form(as_frames(expected)))), expected)


@pytest.mark.parametrize("tilt_deg", [0, 40, 90, 180])
def test_quaternions_do_however_the_object_is_tilted(expected, tilt_deg):
    frames = as_frames(expected)
    yaw = Rotation.from_euler("y", (frames.pop("angle_deg") + 77).to_numpy()[:, None], degrees=True)
    turned = (yaw * Rotation.from_euler("x", tilt_deg, degrees=True)).as_quat(canonical=True)
    frames[["qx", "qy", "qz", "qw"]] = turned
    assert_same_actions(analyzed(frames), expected)


def test_stick_deflections_give_nearly_every_count(expected):
    counts = analyzed(as_stick(expected)).trials["n_actions"]
    assert (counts == expected.trials["n_actions"]).mean() >= 0.99


def test_frames_join_a_trial_file(expected):
    frames = on_one_clock(as_frames(expected))
    write("logs/frames.csv", frames[[*KEY, "time_s", "angle_deg"]])
    write(
        "logs/trials.csv", frames.drop_duplicates(KEY).drop(columns=["time_s", "angle_deg"])[::-1]
    )
    assert_same_actions(analyzed("logs"), expected)


def test_a_uxf_folder_gives_the_trial_logs_actions(expected):
    frames = on_one_clock(as_frames(expected))
    for (participant, session), own in frames.groupby(["participant", "session"]):
        folder = f"study/{participant}/S{session:0>3}"
        results = own.drop_duplicates("trial")[["setup", "trial", "start_time", "rt_s"]]
        results = results.assign(
            ppid=participant, session_num=session, end_time=results["start_time"] + 29
        )
        write(f"{folder}/trial_results.csv", results.rename(columns={"trial": "trial_num"}))
        for trial, rows in own.groupby("trial"):
            tracker = pd.DataFrame({"time": rows["time_s"], "rot_y": rows["angle_deg"] % 360})
            write(f"{folder}/trackers/cube_movement_T{trial:0>3}.csv", tracker)
    assert_same_actions(analyzed("study"), expected)


def two_trials(**changes):
    time_s = np.arange(100) / 100
    one = pd.DataFrame(
        {"participant": "A", "time": time_s, "angle": (300 * (time_s - 0.5)).clip(0, 60)}
    )
    frames = pd.concat([one.assign(trial=1), one.assign(trial=2)], ignore_index=True)
    return frames.assign(**{"rt": 1.0, "disparity": 60, "correct": True} | changes)


def test_gain_and_dead_zone():
    frames = two_trials(stick=lambda f: np.where(f["time"].between(0.495, 0.695), -0.5, 0.1))
    write("lab.toml", '[columns]\nstick = "stick"\n[trace]\ngain_deg_s = 720\ndead_zone = 0.15')
    actions = analyzed(frames, layout="lab.toml").actions
    np.testing.assert_allclose(
        actions[["onset_s", "offset_s", "amplitude_deg"]], [[0.5, 0.7, -72]] * 2
    )


def test_a_jump_before_stimulus_onset_is_no_action():
    frames = two_trials(
        start_time=0.2, rt=0.8, angle=lambda f: f["angle"] + 100 * (f["time"] < 0.2)
    )
    actions = analyzed(frames).actions
    np.testing.assert_allclose(actions[["onset_s", "amplitude_deg"]], [[0.3, 60]] * 2)


def test_repeated_timestamps_and_dropped_frames():
    frames = two_trials().take([*range(55), 54, 54, *range(58, 200)])
    assert analyzed(frames).actions["amplitude_deg"].tolist() == [60, 60]


def test_only_columns_that_describe_the_trial_ride_along():
    trials = vb.read(two_trials(group="control", head_x=np.arange(200))).trials
    assert trials["group"].tolist() == ["control"] * 2
    assert "head_x" not in trials


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (two_trials(time=lambda f: f["time"] * 1000), 'write time = "ms"'),
        (two_trials(angle=lambda f: np.radians(f["angle"])), 'write angle = "rad"'),
        (two_trials(angle=60).drop(columns="disparity"), "could hold each trial's disparity"),
        (two_trials(stick=0), "several columns could hold the object's rotation"),
        (two_trials().rename(columns={"angle": "yaw"}), "looks like a frame log"),
        (
            two_trials(rt=lambda f: f["time"]),
            "row 3, column rt: the value of this column changes within the trial",
        ),
        (
            two_trials(time=lambda f: f["time"].mask(f.index == 7, 0)),
            "row 9, column time: time runs back",
        ),
        (
            two_trials(angle=lambda f: f["angle"].mask(f.index == 7, np.inf)),
            "row 9, column angle: the value 'inf' is not a finite number",
        ),
        (two_trials(time=lambda f: f["time"] / 1000), "10,000 a second"),
        (two_trials(stick=32767).drop(columns="angle"), "outside -1 to 1"),
        (two_trials(qx=0, qy=5, qz=0, qw=1).drop(columns="angle"), "length is not 1"),
        (pd.concat([two_trials(), two_trials()]), "logged twice"),
        (pd.concat([two_trials(), two_trials(angle=90)]).sort_index(), "several objects"),
    ],
)
def test_what_would_be_misread_is_refused(frames, message):
    with pytest.raises(vb.InputError, match=message):
        vb.read(frames)


def test_slow_traces_earn_a_remark():
    with pytest.warns(vb.DataWarning, match="only about 33 samples a second"):
        vb.read(two_trials()[::3])


def test_no_trial_vanishes_in_a_join():
    frames = two_trials().drop(columns=["rt", "disparity", "correct"])
    trials = pd.DataFrame({"participant": "A", "trial": [2, 3], "rt": 1.0})
    behavior = analyzed([frames, trials])
    assert behavior.trials["n_actions"].tolist() == [1, pd.NA]
    assert behavior.exclusions["trial"].tolist() == ["1"]
    with pytest.raises(vb.InputError, match="none of its trials is in"):
        read_quietly([frames, trials.assign(trial=["001", "002"])])
    with pytest.raises(vb.InputError, match="rt_s differs"):
        read_quietly([frames.assign(rt=2.0), trials])


def test_layout_format_1_still_opens():
    frames = pd.DataFrame({"Clock": range(0, 1000, 10), "Axis": [0.05] * 50 + [1] * 25 + [0] * 25})
    frames = frames.assign(
        Who="A", N=1, Deg=300, Kind="s", Outcome="miss", Latency=1000, block="main"
    )
    behavior = analyzed(frames, layout=ROOT / "tests" / "formats" / "layout_1.toml")
    columns = ["disparity_deg", "response_match", "planning_s", "action_s", "decision_s"]
    assert behavior.trials.loc[0, columns].tolist() == [60, False, 0.5, 0.25, 0.25]
    assert behavior.actions["amplitude_deg"].tolist() == [100]


def split(frames):
    """A frame log without its trials' columns, and the trial file that goes with it."""
    per_frame = ["participant", "trial", "time", "angle"]
    return [frames[per_frame], frames.drop(columns=per_frame[2:]).drop_duplicates()]


def test_each_participant_may_have_another_kind_of_clock():
    running = two_trials(participant="B", time=lambda f: f["time"] + 10 * f["trial"])
    frames = pd.concat([two_trials(), running])
    for source in (frames, split(frames)):
        assert analyzed(source).trials["planning_s"].tolist() == [0.5] * 4


def test_start_time_counts_although_another_table_lacks_it():
    frames = two_trials(start_time=lambda f: 10 * f["trial"]).query("0.49 < time < 0.71")
    other = pd.DataFrame({"participant": "C", "trial": [1], "rt": 1.0})
    logs = split(frames.assign(time=frames["time"] + frames["start_time"]))
    assert analyzed([*logs, other]).trials["planning_s"].tolist()[:2] == [0.5, 0.5]


def test_files_are_never_joined_on_a_guess():
    frames, trials = split(two_trials())
    with pytest.raises(vb.InputError, match="rows cannot be matched"):
        vb.read([frames, trials.drop(columns="trial")])
    anna = write("anna.csv", two_trials().drop(columns="participant"))
    ben = write("ben.csv", trials.drop(columns="participant"))
    has_trace = read_quietly([anna, ben]).trials.groupby("participant")["has_trace"].sum()
    assert has_trace.to_dict() == {"anna": 2, "ben": 0}


def test_letter_case_does_not_make_a_label_change_within_a_trial():
    frames = pd.DataFrame({"trial": 1, "time_s": [0, 0.01, 0.02], "angle_deg": [0, 4, 8]})
    trials = read_quietly(frames.assign(group=["Control", "CONTROL", "Control"])).trials
    assert trials["group"].tolist() == ["Control"]


def test_a_trial_with_a_damaged_frame_is_skipped_whole():
    content = two_trials().to_csv(index=False, lineterminator="\n")
    cut = "\n".join(content.splitlines()[:140]) + "\nA,0.3"
    study = read_quietly(write("log.csv", cut), skip_invalid=True)
    assert study.trials["trial"].tolist() == ["1"]
    assert study.exclusions["trial"].dropna().tolist() == ["2"]


def test_missing_rows_are_unknown():
    frames = pd.concat([two_trials(), two_trials(participant="B")], ignore_index=True)
    with pytest.warns(
        vb.DataWarning, match=r"1 trial \(from row 302\), because the frames do not reach"
    ):
        vb.read(frames.head(340))


def test_spaces_round_a_name_and_blocks_decide_where_a_trial_begins():
    frames = two_trials(participant=np.where(np.arange(200) % 3, "A", " A "), trial=1)
    trials = analyzed(frames.assign(block=np.repeat([1, 2], 100))).trials
    assert trials[["participant", "trial", "n_actions"]].to_numpy().tolist() == [
        ["A", "1-1", 1],
        ["A", "2-1", 1],
    ]


def clock(start, spelling):
    times = pd.Timestamp(start) + pd.to_timedelta(np.arange(200) * 10, "ms")
    return times.strftime(spelling).str.replace("000|", "")


@pytest.mark.parametrize(
    "time",
    [
        clock("2031-05-06 10:00", "%Y-%m-%dT%H:%M:%S.%f+02:00"),
        clock("2031-05-06 10:00", "%d.%m.%Y %H:%M:%S,%f"),
        clock("2031-05-06 10:00", "%H:%M:%S:%f|"),
        clock("2031-05-06 10:00", "%M:%S.%f"),
        clock("2031-05-06 12:59:59.4", "%m/%d/%Y %I:%M:%S.%f %p"),
        clock("2031-05-06 23:59:59.4", "%Y-%m-%d %H:%M:%S.%f"),
        pd.date_range("2031-05-06 10:00", periods=200, freq="10ms"),
    ],
    ids=["ISO", "German", "Unity's", "Excel's", "past 1 pm", "past midnight", "datetimes"],
)
def test_a_clock_as_text(time):
    frames = two_trials(time=time)
    for log in (frames, frames.assign(start_time=np.repeat(time[::100], 100))):
        assert analyzed(log).trials["planning_s"].tolist() == [0.5, 0.5]


def test_frame_numbers_need_their_rate():
    frames = two_trials(frame=np.arange(200) + 7000).drop(columns="time")
    layout = '[columns]\ntime = "frame"\nangle = "angle"\n'
    with pytest.raises(vb.InputError, match="frame_rate_hz"):
        vb.read(frames, layout=write("lab.toml", layout))
    write("lab.toml", layout + "[trace]\nframe_rate_hz = 100")
    assert analyzed(frames, layout="lab.toml").trials["planning_s"].tolist() == [0.5, 0.5]
    with pytest.raises(vb.InputError, match="holds no frame numbers"):
        vb.read(frames.assign(frame=frames["frame"] / 100), layout="lab.toml")


def test_a_running_clock_may_step_back_between_trials():
    frames = two_trials(time=lambda f: f["time"] + 0.97 * (f["trial"] - 1))
    assert analyzed(frames).trials["planning_s"].tolist() == [0.5, 0.5]


def test_a_running_clock_of_movement_alone_needs_start_time():
    frames = two_trials().query("0.49 < time < 0.71")
    frames = frames.assign(time=frames["time"] + 10 * frames["trial"])
    with pytest.warns(vb.DataWarning, match="actions are unknown .* Add a column start_time"):
        vb.read(frames)
    vb.read(frames.assign(start_time=10 * frames["trial"]))
