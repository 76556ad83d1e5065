from pathlib import Path

import pytest

import vrbehavior as vb
from tests.helpers import analyzed, write
from tests.io.folders import passed_over

pytestmark = pytest.mark.usefixtures("in_tmp")

RESULTS = "ppid,session_num,trial_num,start_time,end_time,cube_movement_location_0\n"
RESULTS += "007,1,1,10.5,12.5,C:\\gone\\cube_movement_T001.csv\n"
TRACKER = "time,pos_x,rot_y\n10.5,0.5,350.5\n10.6,0.5,350.5\n10.7,0.5,15.5\n10.8,0.5,40.5\n"
COMMA_FORMS = {
    "US style": lambda text: text,
    "underscores, 2.0 to 2.1.3": lambda text: text.replace(".", "_").replace("_csv", ".csv"),
    "semicolons, 2.1.4 to 2.3.5": lambda text: (
        text.replace(",", ";").replace(".", ",").replace(",csv", ".csv")
    ),
}


def session(form=COMMA_FORMS["US style"], tracker="trackers/cube_movement_T001.csv"):
    write("study/007/S001/trial_results.csv", form(RESULTS))
    return write(f"study/007/S001/{tracker}", form(TRACKER))


def assert_read_rightly(behavior):
    trial = behavior.trials.iloc[0]
    assert (trial["participant"], trial["planning_s"]) == ("007", 0.1)
    assert behavior.actions["amplitude_deg"].tolist() == [50]


@pytest.mark.parametrize("form", COMMA_FORMS.values(), ids=COMMA_FORMS)
@pytest.mark.parametrize(
    "tracker",
    ["trackers/cube_movement_T001.csv", "cube_movement_T001.csv", "movement_cube_T001.csv"],
)
def test_every_version(form, tracker):
    session(form, tracker)
    behavior = analyzed("study", layout=write("lab.toml", 'columns.rt = "end_time - start_time"'))
    assert_read_rightly(behavior)
    assert behavior["rt_s"].tolist() == [2]


def test_the_length_of_a_trial_is_no_response_time_unasked():
    session()
    behavior = analyzed("study")
    assert behavior[["rt_s", "decision_s"]].isna().all(axis=None)
    assert any('rt = "end_time - start_time"' in warning for warning in behavior.warnings)


@pytest.mark.parametrize("suffix", ["", ".csv"])
def test_an_object_with_a_point_in_its_name(suffix):
    session(tracker=f"trackers/cube_T001.001_movement{suffix}")
    write("study/007/S001/trackers/cube_T001.002_movement", TRACKER.replace("40.5", "15.5"))
    write(
        "study/007/S001/trial_results.csv",
        RESULTS.replace("_movement_T001.csv", "_T001.001_movement"),
    )
    with pytest.raises(vb.InputError, match='tracker = "cube.001" or tracker = "cube.002"'):
        vb.read("study")
    behavior = analyzed("study", layout=write("lab.toml", 'trace.tracker = "Cube.001"'))
    assert_read_rightly(behavior)
    assert passed_over(behavior) == ["cube_T001.002_movement"]


@pytest.mark.parametrize(
    "given", ["study/007", "study/007/S001", "study/007/S001/trial_results.csv"]
)
def test_any_level_of_the_folder(given):
    session()
    write("study/007/S001/session_info/log.csv", "time,message\n1,hello\n")
    assert_read_rightly(analyzed(given))


@pytest.mark.parametrize("blank", [b"", b"\r\n", b"\xef\xbb\xbf\r\n"])
def test_blank_participant_details_are_passed_over(blank):
    session()
    write("study/007/S001/participant_details.csv", blank)
    assert_read_rightly(analyzed("study"))


def test_bare_decimal_commas_of_version_1_are_unrecoverable():
    session(lambda text: text.replace(".", ","))
    with pytest.raises(vb.InputError, match="Decimal commas .* cannot be undone"):
        vb.read("study")


def test_several_trackers_need_a_choice():
    session()
    write("study/007/S001/trackers/head_movement_T001.csv", TRACKER.replace("40.5", "15.5"))
    with pytest.raises(vb.InputError, match='tracker = "cube" or tracker = "head"'):
        vb.read("study")
    assert_read_rightly(analyzed("study", layout=write("lab.toml", '[trace]\ntracker = "Cube"')))


def test_an_absent_or_bad_tracker_never_counts_as_no_action():
    tracker = session()
    write(tracker, TRACKER.replace("10.7", "9.7"))
    with pytest.raises(vb.InputError, match=r"T001.csv, row 4, column time: time runs backwards"):
        vb.read("study")
    write(tracker, TRACKER.partition("10.5")[0])
    behavior = analyzed("study")
    assert behavior.trials["n_actions"].isna().all()
    assert any("only one with no frames" in warning for warning in behavior.warnings)
    Path(tracker).unlink()
    behavior = analyzed("study")
    assert behavior.trials["n_actions"].isna().all()
    assert any("no tracker file" in warning for warning in behavior.warnings)


def test_what_a_crash_leaves_is_named():
    write(session(), "")
    write("study/008/S001/trial_results.csv", RESULTS.replace("007", "008"))
    write("study/008/S001/trackers/cube_movement_T001.csv", TRACKER)
    behavior = analyzed("study", skip_invalid=True)
    assert behavior.trials["participant"].tolist() == ["008"]
    assert "the file is empty" in behavior.exclusions["reason"][0]
    write("study/009/S001/trackers/cube_movement_T001.csv", TRACKER)
    with pytest.raises(vb.InputError, match="009.* has no trial_results.csv"):
        vb.read("study")


@pytest.mark.parametrize("folder", ["session_info/", "participantdetails/", ""])
@pytest.mark.parametrize("form", COMMA_FORMS.values(), ids=COMMA_FORMS)
def test_details_and_other_results_become_columns(folder, form):
    session(form)
    write(
        "study/007/S001/trial_results.csv",
        form(RESULTS.replace("ppid", "sure,ppid").replace("007", "0.25,007")),
    )
    write(f"study/007/S001/{folder}participant_details.csv", form("ppid,height,arm\n7,1.75,b\n"))
    trial = analyzed("study").trials.iloc[0]
    assert trial[["participant", "sure", "height", "arm"]].tolist() == ["007", 0.25, 1.75, "b"]


@pytest.mark.parametrize("folder", ["other/", ""])
def test_the_participant_list_and_saved_tables_are_no_logs(folder):
    session()
    results = RESULTS.replace("ppid", "keys_location_0,ppid").replace(
        "007", f"S001/{folder}keys_T001.csv,007"
    )
    write("study/007/S001/trial_results.csv", results)
    write(f"study/007/S001/{folder}keys_T001.csv", "key,when\nA,1\n")
    write("study/participant_list.csv", "ppid,age\n007,30\n")
    behavior = analyzed("study")
    assert_read_rightly(behavior)
    assert "participant_list.csv" in passed_over(behavior)


def test_trackers_alone_give_actions():
    session()
    Path("study/007/S001/trial_results.csv").unlink()
    write("study/008/S002/trackers/cube_movement_T003.csv", TRACKER)
    behavior = analyzed("study")
    assert behavior.trials[
        ["participant", "session", "trial", "planning_s"]
    ].to_numpy().tolist() == [
        ["007", "1", "1", 0.1],
        ["008", "2", "3", 0.1],
    ]
    assert any("no trial_results.csv" in warning for warning in behavior.warnings)
