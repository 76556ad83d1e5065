import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import KEY, ROOT, analyzed, read_quietly, small_log, write
from vrbehavior.data.storage import FILES


@pytest.fixture
def small():
    return analyzed(small_log())


def test_known_answers(small):
    columns = ["n_actions", "planning_s", "action_s", "decision_s", "residual_deg"]
    np.testing.assert_allclose(
        small.trials[columns].astype(float),
        [[0, np.nan, np.nan, np.nan, 0], [1, 1, 0.2, 1.05, -10], [1, 2, 0.3, 0.825, 30]],
    )
    assert small.trials["trial"].tolist() == ["1", "2", "10"]
    assert small.trials["correct"].tolist() == [True, False, True]
    assert small.actions["amplitude_deg"].tolist() == [50, -90]
    assert small.actions["peak_velocity_deg_s"].tolist() == [250, 300]


def test_samples_after_the_response_do_not_count():
    trial = analyzed(small_log(response_time_sec="1.1")).trials.iloc[1]
    assert (trial["action_s"], trial["decision_s"], trial["residual_deg"]) == (0.1, 0, -35)


def test_a_time_out_keeps_its_actions():
    trial = analyzed(small_log(response_time_sec="", response_decision="")).trials.iloc[1]
    assert (trial["n_actions"], trial["action_s"]) == (1, 0.2)
    assert trial[["rt_s", "decision_s", "response_match", "correct"]].isna().all()


def test_velocity_runs_from_onset_to_response(small):
    velocity = small.velocity()
    assert velocity.groupby("trial", sort=False).size().tolist() == [150, 225, 313]
    last = small.velocity(trial=10).set_index("time_s")
    assert last.loc[[1.99, 2.0, 2.29, 2.3], "velocity_deg_s"].round(6).tolist() == [
        0,
        -300,
        -300,
        0,
    ]
    assert last["angle_deg"].iloc[-1] == -90


def test_it_cannot_be_changed(small):
    table = small.trials
    table.loc[0, "rt_s"] = 99
    small.settings["detector"]["method"] = "other"
    assert small.trials.loc[0, "rt_s"] == 1.5
    assert small.settings["detector"]["method"] == "hysteresis"
    with pytest.raises(AttributeError, match="cannot change"):
        small.trials = table
    with pytest.raises(vb.InputError, match="'rt_s' cannot be assigned"):
        small.assign(rt_s=1)


def test_a_filter_is_recorded_and_takes_samples_and_actions_along(small):
    kept = small.filter(correct=True).filter(lambda trials: trials["rt_s"] > 2, reason="fast")
    assert kept.exclusions[["trial", "reason"]].to_numpy().tolist() == [
        ["2", "filtered by correct=True"],
        ["1", "fast"],
    ]
    assert {*kept.trials["trial"], *kept.actions["trial"], *kept.samples["trial"]} == {"10"}


def test_it_is_indexed_like_a_data_frame(small):
    for record in (vb.read(small_log()), small):
        assert len(record) == 3
        pd.testing.assert_series_equal(record["rt_s"], record.trials["rt_s"])
        pd.testing.assert_frame_equal(record[["rt_s", "trial"]], record.trials[["rt_s", "trial"]])
        assert_same_tables(record[record["rt_s"] > 2], record.filter(lambda t: t["rt_s"] > 2))
        assert record[np.array([True, False, False])]["trial"].tolist() == ["1"]
        column = record["rt_s"]
        column[0] = 99
        assert record["rt_s"][0] == 1.5
        with pytest.raises(KeyError, match="no column 'rt'. Choose from participant"):
            record["rt"]
        with pytest.raises(TypeError, match="Give the name of a column"):
            record[0]
    np.testing.assert_array_equal(small["first_amplitude_deg"], [np.nan, 50, 90])


def test_a_mistyped_selector_is_refused(small):
    with pytest.raises(vb.InputError, match="No trial has participant 'zoe'. Choose from 'Zoë'"):
        small.filter(participant="zoe")
    with pytest.raises(vb.InputError, match="one True or False for each trial"):
        small.filter([0, 1, 2])


def assert_same_tables(ours, theirs):
    assert type(ours) is type(theirs)
    for table in ("trials", "samples", "exclusions", "actions")[: 3 + hasattr(ours, "actions")]:
        pd.testing.assert_frame_equal(
            getattr(ours, table), getattr(theirs, table), check_exact=True
        )
    assert (ours.settings, ours.warnings) == (theirs.settings, theirs.warnings)
    # Reading a saved folder adds the hashes of its own files.
    logged = {file: digest for file, digest in ours.sources.items() if Path(file).name not in FILES}
    assert logged == theirs.sources


@pytest.mark.parametrize("name", ["002", "1e3", "NA", "=1+1", 'a,"b"\nc', "True"])
def test_save_and_load_keep_everything(name, tmp_path):
    log = write(tmp_path / "log.csv", small_log(subject_ID=name).assign(age=31, note=name))
    study = vb.read(log).assign(
        third=1 / 3, flag=[True, None, False], band=pd.Categorical([*"aba"])
    )
    assert study.sources == {str(log): hashlib.sha256(log.read_bytes()).hexdigest()}
    for record in (
        study,
        vb.analyze(study, min_gap_s=0.1).filter(trial=[1, 2]),
        study.filter(rt_s=0),
    ):
        record.save(tmp_path / "saved")
        assert_same_tables(vb.load(tmp_path / "saved"), record)


def test_save_never_takes_other_files_with_it(small, tmp_path):
    write(tmp_path / "out" / "trials.csv", "mine")
    with pytest.raises(vb.InputError, match="not an empty folder"):
        small.save(tmp_path / "out")
    assert [path.read_text() for path in tmp_path.rglob("*.csv")] == ["mine"]


def test_format_1_still_opens():
    behavior = vb.load(ROOT / "tests" / "formats" / "behavior_1")
    assert behavior.trials[["trial", "n_actions", "age"]].to_numpy().tolist() == [
        ["2", 1, 31],
        ["10", 1, 31],
    ]
    assert behavior.actions["amplitude_deg"].tolist() == [50, -90]
    assert behavior.exclusions["reason"].tolist() == ["practice"]
    assert len(behavior.samples) == 7
    pd.testing.assert_frame_equal(vb.analyze(behavior).trials, behavior.trials)


def test_format_2_still_opens():
    behavior = vb.load(ROOT / "tests" / "formats" / "behavior_2")
    columns = ["disparity_deg", "residual_deg", "n_lost_frames"]
    np.testing.assert_allclose(
        behavior.trials[columns].astype(float), [[60, -10, 0], [90, 0, 1]], atol=1e-3
    )
    turns = behavior.actions[["amplitude_deg", "axis_x", "axis_y", "axis_z"]]
    np.testing.assert_allclose(turns, [[50, 0, 0, 1], [90, 0.6, 0.8, 0]], atol=1e-3)
    assert behavior.samples["held"].sum() == 8
    assert behavior.warnings[0].kind == "lost_tracking"
    again = vb.analyze(behavior, method="hysteresis")
    pd.testing.assert_frame_equal(again.actions, behavior.actions, check_exact=True)
    pd.testing.assert_frame_equal(again.trials[list(behavior.trials)], behavior.trials)


def test_format_3_still_opens():
    behavior = vb.load(ROOT / "tests" / "formats" / "behavior_3")
    assert behavior["n_actions"].tolist() == [1, 1, pd.NA]
    assert behavior["why_unknown"][2] == "the frames do not reach the response"
    assert behavior.actions["amplitude_deg"].isna().all()
    assert behavior.samples["stick_s"].max() == pytest.approx(0.2)
    assert set(behavior["note"]) == {"=1+1"}
    assert "1 file (notes.txt)" in repr(behavior)
    pd.testing.assert_frame_equal(vb.analyze(behavior).trials, behavior.trials)


def test_format_1_gets_the_axis_and_the_measures_of_its_samples():
    behavior = vb.load(ROOT / "tests" / "formats" / "behavior_1")
    columns = ["axis_x", "axis_y", "axis_z", "path_deg"]
    assert behavior.actions[columns].to_numpy().tolist() == [[0, 1, 0, 50], [0, 1, 0, 90]]
    assert behavior.kinematics()["path_deg"].tolist() == [50, 90]


def test_orientations_targets_and_grabs_are_saved_exactly(tmp_path):
    study = read_quietly(vb.synthetic.grabbing_log(1, 8, loss_share=0.5).log)
    for record in (study, vb.analyze(study, method="hand")):
        record.save(tmp_path / "saved")
        assert_same_tables(vb.load(tmp_path / "saved"), record)
    assert_same_tables(read_quietly(tmp_path / "saved"), study)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("samples.csv", lambda text: text.rsplit("\n", 2)[0] + "\n", "6 rows, but 7 were saved"),
        ("trials.csv", lambda text: text.replace("2.25", "slow"), "cannot be read"),
        ("trials.csv", lambda text: text.replace("2.25", "-2"), "row 2, column rt_s"),
        ("actions.csv", lambda text: text.replace(",10,", ",11,"), "no trial .* '11'"),
        ("vrbehavior.json", lambda text: text[:50], "damaged"),
        ("vrbehavior.json", lambda text: json.dumps({"format_version": 99}), "later release"),
    ],
)
def test_a_damaged_folder_is_refused(file, change, message, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "formats" / "behavior_1", tmp_path / "saved")
    write(folder / file, change((folder / file).read_text("utf-8")))
    with pytest.raises(vb.InputError, match=message):
        vb.load(folder)


def test_tables_made_by_hand_are_checked(small):
    trials = small.trials
    with pytest.raises(vb.InputError, match="occurs twice"):
        vb.Study(trials[KEY].assign(trial=1))
    with pytest.raises(vb.InputError, match="row 3, column n_actions"):
        vb.Behavior(trials, small.actions.tail(1))


def test_jupyter_shows_text_as_text():
    page = analyzed(small_log(subject_ID="<i>$a_&$"))._repr_html_()
    assert "&lt;i&gt;$a_&amp;$" in page
    assert "3 trials" in page


def test_the_residual_keeps_its_fraction():
    trials = analyzed(small_log(thumbstick_angle="[0, 25, 50.75]")).trials
    assert trials.loc[1, "residual_deg"] == -9.25


def test_saved_actions_without_samples_never_become_no_actions(cli, tmp_path):
    study = vb.synthetic.training_study(2, 2, 8)
    study.save(tmp_path / "saved")
    done = cli("count-actions", tmp_path / "saved")
    assert f"Actions: {len(study.actions)} (as saved)" in done.out
    with pytest.warns(vb.DataWarning, match="actions but not the movement"):
        assert vb.analyze(vb.read(tmp_path / "saved")).trials["n_actions"].isna().all()
