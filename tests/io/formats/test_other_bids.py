"""BIDS data sets that vrbehavior did not write. All are made up."""

import json

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import analyzed, read_quietly, write
from tests.io.folders import passed_over

pytestmark = pytest.mark.usefixtures("in_tmp")


def tsv(path, table, **options):
    text = pd.DataFrame(table).to_csv(sep="\t", index=False, na_rep="n/a", **options)
    return write(f"set/{path}", text)


def sidecar(path, about):
    return write(f"set/{path}", json.dumps(about))


def events(**columns):
    trials = {"onset": [1, 5], "duration": 3, "disparity": [90, 120], "is_match": [1, 0]}
    return trials | {"correct": 1, "response_time": [2.0, 2.5]} | columns


def data_set():
    sidecar("dataset_description.json", {"Name": "Made up", "BIDSVersion": "1.10.0"})
    tsv("participants.tsv", {"participant_id": ["sub-a1", "sub-b2"], "age": [24, None]})
    for who in ("sub-a1", "sub-b2"):
        write(f"set/{who}/ses-pre/anat/{who}_ses-pre_T1w.nii.gz", b"\x1f\x8b")
        for run in (1, 2):
            tsv(f"{who}/ses-pre/func/{who}_ses-pre_task-turn_run-{run}_events.tsv", events())
        other = {"onset": [1, 2], "duration": 1, "response_time": 0.4}
        tsv(f"{who}/ses-pre/func/{who}_ses-pre_task-nback_events.tsv", other)
        tsv(f"derivatives/clean/{who}/{who}_task-turn_events.tsv", events())


@pytest.mark.parametrize("options", [{}, {"participants": "set/participants.tsv"}])
def test_names_give_the_keys_and_participants_tsv_its_columns(options):
    data_set()
    study = vb.read("set", **options)
    keys = study[["participant", "setup", "session", "trial"]].to_numpy().tolist()
    trials = ["1-1", "1-2", "2-1", "2-2"]
    assert keys == [[who, "turn", "pre", n] for who in ("sub-a1", "sub-b2") for n in trials]
    assert study["age"].fillna(0).tolist() == [24] * 4 + [0] * 4
    assert (study.warnings, len(passed_over(study))) == ((), 7)


def test_a_part_of_a_data_set_and_a_chosen_run():
    data_set()
    assert set(read_quietly("set/sub-b2")["participant"]) == {"sub-b2"}
    assert read_quietly(sorted(vb.read("set").sources)[1:])["participant"].nunique() == 2
    study = read_quietly("set", layout=write("lab.toml", "keep.run = 2"))
    assert (len(study), set(study["run"])) == (4, {2})


def test_a_damaged_events_file_stops_the_run():
    data_set()
    tsv("sub-c3/func/sub-c3_task-turn_events.tsv", {"onset": [1], "duration": 3})
    with pytest.raises(vb.InputError, match="sub-c3_task-turn"):
        vb.read("set")


def test_a_data_set_with_only_empty_files_is_refused():
    write("set/sub-1/beh/sub-1_task-turn_beh.tsv", "")
    with pytest.raises(vb.InputError, match="empty"):
        vb.read("set")


def test_the_nearest_sidecar_gives_units_and_levels():
    levels = {"correct": {"Levels": {"1": "Correct response", "2": "Error", "3": "No response"}}}
    levels["is_match"] = {"Levels": {"0": "Same object", "1": {"Description": "Mirrored object"}}}
    sidecar("task-turn_beh.json", {"response_time": {"Units": "ms"}, **levels})
    sidecar("task-other_beh.json", {"disparity": {"Units": "rad"}})
    sidecar("sub-2/sub-2_beh.json", {"response_time": {"Units": "seconds"}})
    tsv("sub-1/beh/sub-1_task-turn_beh.tsv", events(correct=[1, 2], response_time=[2000, 2500]))
    tsv("sub-2/beh/sub-2_task-turn_beh.tsv", events(correct=[1, 3], response_time=[2, None]))
    study = read_quietly("set")
    assert study["rt_s"].fillna(0).tolist() == [2, 2.5, 2, 0]
    assert study["is_match"].tolist() == [False, True] * 2
    assert study["correct"].tolist() == [True, False, True, pd.NA]
    assert "in milliseconds, as the sidecar says" in " ".join(study.receipt["text"])
    assert passed_over(study) == ["task-other_beh.json"]


@pytest.mark.parametrize(
    ("about", "message"),
    [
        ('{"response_time": {"Units": "frames"}}', "unit as 'frames'"),
        ('{"response_time": ', "sidecar is damaged"),
        ("[1]", "sidecar is damaged"),
        ('{"is_match": {"Levels": {"0": "not mirrored", "1": "mirrored"}}}', "other meanings"),
    ],
)
def test_a_sidecar_that_leaves_doubt_is_refused(about, message):
    write("set/task-turn_beh.json", about)
    tsv("sub-1/beh/sub-1_task-turn_beh.tsv", events())
    with pytest.raises(vb.InputError, match=message):
        vb.read("set")


def test_the_same_trials_as_events_and_as_beh_count_once():
    tsv("sub-1/beh/sub-1_task-turn_beh.tsv", events())
    tsv("sub-1/func/sub-1_task-turn_events.tsv", events())
    assert len(read_quietly("set")) == 2


TIME_S = np.arange(900) / 100
YAW_DEG = np.interp(TIME_S, [2, 2.3, 5.5, 5.9], [0, 90, 90, -30])
HALF = np.radians(YAW_DEG) / 2
FORMS = {
    "quaternion": {"quat_w": np.cos(HALF), "quat_x": 0, "quat_y": np.sin(HALF), "quat_z": 0},
    "deg": {"x": 0, "y": YAW_DEG, "z": 0},
    "rad": {"y": np.radians(YAW_DEG)},
}
STEM = "sub-1/motion/sub-1_task-turn_tracksys-vr"


def recording(form="quaternion", points=("cube",), latency=None):
    channels, samples = [["px", "x", "POS", "cube", "m"]], {"px": np.zeros(len(TIME_S))}
    for point in points:
        for component, values in FORMS[form].items():
            channels.append(
                [
                    f"{point}_{component}",
                    component,
                    "ORNT",
                    point,
                    form.replace("quaternion", "n/a"),
                ]
            )
            samples[f"{point}_{component}"] = values if point == "cube" else np.resize(values, 1)[0]
    if latency is not None:
        channels.append(["clock", "n/a", "LATENCY", "n/a", "s"])
        samples["clock"] = latency
    columns = ["name", "component", "type", "tracked_point", "units"]
    tsv("task-turn_tracksys-vr_channels.tsv", pd.DataFrame(channels, columns=columns))
    sidecar("task-turn_motion.json", {"SamplingFrequency": 100 if latency is None else 60})
    tsv(f"{STEM}_motion.tsv", samples, header=False)
    return tsv("sub-1/motion/sub-1_task-turn_events.tsv", events())


def assert_turned_rightly(behavior):
    np.testing.assert_allclose(behavior.actions["amplitude_deg"], [90, -120], atol=1e-3)
    np.testing.assert_allclose(
        behavior[["planning_s", "decision_s"]], [[1, 0.7], [0.5, 1.6]], atol=0.08
    )


@pytest.mark.parametrize("latency", [None, TIME_S])
@pytest.mark.parametrize("form", FORMS)
def test_a_recording_is_cut_at_the_events(form, latency):
    recording(form, latency=latency)
    assert_turned_rightly(analyzed("set"))


def test_several_tracked_points_need_a_choice():
    recording(points=("head", "cube"))
    with pytest.raises(vb.InputError, match='tracker = "head" or tracker = "cube"'):
        vb.read("set")
    assert_turned_rightly(analyzed("set", layout=write("lab.toml", 'trace.tracker = "cube"')))
    study = read_quietly("set", layout=write("lab.toml", 'trace.tracker = "none"'))
    assert (len(study), study["has_trace"].any()) == (2, False)


def test_a_trial_after_the_recording_has_unknown_actions():
    recording()
    tsv("sub-1/motion/sub-1_task-turn_events.tsv", events(onset=[1, 50]))
    assert analyzed("set")["n_actions"].tolist() == [1, pd.NA]


def test_a_recording_without_events_is_one_trial():
    recording().unlink()
    assert analyzed("set")["n_actions"].tolist() == [2]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("task-turn_motion.json", "{}", "SamplingFrequency"),
        (f"{STEM}_motion.tsv", "0\t1\n0\t1\n", "motion.tsv"),
        (f"{STEM}_channels.tsv", "name\ttype\npx\tPOS\n", "column component"),
    ],
)
def test_a_damaged_recording_is_refused(file, content, message):
    recording()
    write(f"set/{file}", content)
    with pytest.raises(vb.InputError, match=message):
        vb.read("set")


def test_levels_hold_for_codes_that_were_written_as_decimals():
    sidecar("task-turn_events.json", {"is_match": {"Levels": {"0": "Same", "1": "Mirrored"}}})
    sidecar("dataset_description.json", {"Name": "Made up", "BIDSVersion": "1.10.0"})
    tsv("sub-1/beh/sub-1_task-turn_events.tsv", events(is_match=[1.0, 0.0]), float_format="%.2f")
    assert read_quietly("set")["is_match"].tolist() == [False, True]
