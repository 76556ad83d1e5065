"""A shared data set is valid BIDS, and reads back as it was."""

import json
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vrbehavior as vb
from tests.helpers import KEY, ROOT, analyzed, read_quietly, small_log, write
from vrbehavior.synthetic.grabbing import grabbing_log


def validator_errors(folder):
    beside_python = Path(sys.executable).with_name("bids-validator-deno")
    command = [shutil.which(beside_python) or beside_python.name, folder, "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    errors = [i for i in json.loads(done.stdout)["issues"]["issues"] if i["severity"] == "error"]
    assert bool(done.returncode) == bool(errors)
    return errors


def assert_reads_back(folder, original):
    with warnings.catch_warnings(action="ignore", category=vb.DataWarning):
        back = vb.analyze(vb.read(folder), **original.settings["detector"])
    for table in ("trials", "samples", "actions", "exclusions"):
        ours, theirs = getattr(back, table), getattr(original, table)
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    return back


def grabbing():
    study = read_quietly(grabbing_log(2, 16, loss_share=0.01).log)
    return vb.analyze(study, method="hand")


def awkward():
    """Names that BIDS forbids or uses itself, and sessions with and without samples."""
    names = ["P01", "P_01", "p01", "P01+2", "Zoë", "李", "n/a x", "../up"]
    log = pd.concat(small_log().assign(subject_ID=name) for name in names)
    still = log["subject_ID"] == "p01"
    log.loc[still, ["thumbstick_angle", "thumbstick_time_sec"]] = "[]"
    log.loc[log["trial_ID"] == "2", ["thumbstick_angle", "thumbstick_time_sec"]] = None
    texts = ["n/a", 'a\t"b"\r\nc', "%09 100%"] * len(names)
    own = {"onset": "soon", "Duration": -1.5, "stim_file": texts, "HED": "?", "my col\t": True}
    own |= {"TaskName": 1, "Instructions": "=1+1", "StimulusPresentation": "a", "Sources": -1}
    layout = write("layout.toml", 'version = 1\n[participants]\nsimilar_names = "different"\n')
    return analyzed(log, layout=layout).assign(
        **own, **{"my col": 1, "sample": 0.1 + 0.2, "response_time": "x"}
    )


def with_sheet():
    write("sheet.csv", "id,age,sex,handedness,group\nZoë,20-25,w,0.8,a\n")
    return analyzed(small_log(), participants="sheet.csv")


STUDIES = {
    "3D": grabbing,
    "no traces": lambda: vb.analyze(vb.synthetic.response_times(3, 16)),
    "awkward": awkward,
    "sheet": with_sheet,
}


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_is_valid_and_reads_back(name, in_tmp):
    study = STUDIES[name]()
    vb.share(
        study, "public", keep_names=True, columns=study.settings.get("participant_columns", ())
    )
    assert validator_errors("public") == []
    assert_reads_back("public", study)


def test_an_anonymised_study_is_valid_and_reads_back(in_tmp):
    with pytest.warns(vb.DataWarning):
        shared = vb.share(awkward(), "public", columns=["stim_file", "my col"])
    assert validator_errors("public") == []
    assert_reads_back("public", shared)


def test_the_real_study_is_valid_and_reads_back(published, tmp_path):
    vb.share(published, tmp_path, keep_names=True)
    assert validator_errors(tmp_path) == []
    assert_reads_back(tmp_path, published)
    next(tmp_path.rglob("*_channels.tsv")).write_text("name\nangle\n")
    assert validator_errors(tmp_path), "the validator must be able to fail"


def test_angles_and_orientations_in_one_study_read_back(in_tmp):
    study = analyzed([grabbing_log(1, 8).log, small_log()])
    vb.share(study, "public", keep_names=True)
    assert_reads_back("public", study)


@settings(max_examples=15)
@given(st.lists(st.text("aA1_+/ é\t%2F\"n=-'", min_size=1), min_size=1, max_size=4, unique=True))
def test_any_names_stay_apart(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("public")
    trials = pd.DataFrame({"participant": names, "setup": names[::-1], "trial": "1", "own": names})
    vb.share(vb.Study(trials), folder, keep_names=True)
    assert len({path.name.lower() for path in folder.glob("sub-*")}) == len(names)
    back = read_quietly(folder).trials[trials.columns]
    assert sorted(back.to_numpy().tolist()) == sorted(trials.to_numpy().tolist())


def test_another_program_finds_each_trials_samples_by_the_clock(in_tmp):
    vb.share(vb.read(small_log()), "public", keep_names=True)
    stem = "public/sub-Zoe/ses-1/motion/sub-Zoe_ses-1_task-Action_tracksys-object"
    events, channels = (pd.read_table(f"{stem}_{name}.tsv") for name in ("events", "channels"))
    motion = pd.read_table(f"{stem}_motion.tsv", names=channels["name"])
    # The first sample comes 1 s into the second trial, which follows one of 1.5 s.
    np.testing.assert_allclose(events["onset"], [-2.5, -1, 1.25])
    np.testing.assert_allclose(events["duration"], events["response_time"])
    np.testing.assert_allclose(motion["latency"], [0, 0.1, 0.2, 3.25, 3.35, 3.45, 3.55])
    assert motion["angle"].tolist() == [0, 25, 50, 0, -30, -60, -90]
    assert json.loads(Path(f"{stem}_motion.json").read_text())["SamplingFrequency"] == 10
    codebook = json.loads(Path(f"{stem}_events.json").read_text("utf-8"))
    assert list(codebook) == list(events.columns)
    assert codebook["disparity_deg"]["Units"] == "deg"


def test_exclusions_are_listed_and_quality_is_still_judged_before_them(example, in_tmp):
    trimmed = vb.exclude.by_rt_limits(example, max_s=4).filter(is_match=True)
    vb.share(trimmed, "public", keep_names=True)
    back = assert_reads_back("public", trimmed)
    pd.testing.assert_frame_equal(vb.stats.quality(back), vb.stats.quality(trimmed))
    assert "These data are simulated" in Path("public/README").read_text()


def test_reading_says_when_the_authors_options_were_not_the_default(example, in_tmp):
    vb.share(example, "public")
    assert vb.read("public").warnings == ()
    vb.share(vb.analyze(example, min_amplitude_deg=30), "public")
    with pytest.warns(vb.DataWarning, match=r"other options \(min_amplitude_deg=30.0\)"):
        vb.read("public")


def test_participants_and_channels_are_described_as_bids_asks(in_tmp):
    log = pd.concat(small_log().assign(subject_ID=name) for name in "ABC")
    sheet = (
        "id,Age,sex,handedness,age_months,age_rank\nA,93,F,left,1116,95\nB,89,m,R,,3\nC,,d,,240,1"
    )
    study = analyzed(log, participants=write("sheet.csv", sheet))
    with pytest.warns(vb.DataWarning) as said:
        vb.share(study, "public", columns="age,age_months,age_rank", safe="sex,handedness")
    assert sum("every age above" in str(warning.message) for warning in said) == 2
    assert validator_errors("public") == []
    people = pd.read_table("public/participants.tsv", index_col="sex")
    ages = (
        people.loc[["F", "m", "d"], ["age", "age_months", "age_rank"]].fillna(0).to_numpy().tolist()
    )
    assert ages == [[89, 1068, 95], [89, 0, 3], [0, 240, 1]]
    about = json.loads(Path("public/participants.json").read_text("utf-8"))
    assert about["age"]["Units"] == "year"
    assert about["handedness"]["Levels"] == {"R": "right", "left": "left"}
    assert about["sex"]["Levels"].items() > {("F", "female"), ("m", "male")}
    channels = next(Path("public").rglob("*_channels.tsv"))
    name = pd.read_table(channels, index_col="name")["reference_frame"]["angle"]
    frame = json.loads(channels.with_suffix(".json").read_text())["reference_frame"]["Levels"][name]
    assert (frame["SpatialAxes"], frame["RotationRule"]) == ("RSA", "left-hand")


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_still_opens(version):
    behavior = analyzed(ROOT / "tests" / "formats" / f"bids_{version}")
    assert version == 1 or behavior.trials["note"].tolist() == ["=1+1", "'-"]
    assert behavior.trials[[*KEY, "n_actions"]].to_numpy().tolist() == [
        ["Zoë", "Action", "1", "1", 0],
        ["Zoë", "Action", "1", "2", 1],
    ]
    assert behavior.actions["amplitude_deg"].tolist() == pytest.approx([50])
    assert behavior.exclusions["trial"].tolist() == ["10"]


@pytest.fixture
def shared(cli, in_tmp):
    write("logs/log.csv", pd.concat([small_log(), small_log().assign(subject_ID="Bo")]))
    assert cli("share", "logs", "-o", "public", "--keep-names").code == 0
    return Path("public")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["notes.txt", "sub-Bo/ses-1/photo.png", "README", ".git/HEAD"])
def test_a_folder_that_holds_anything_else_is_left_alone(cli, shared, name):
    assert cli("share", "logs", "-o", "public", "--keep-names").code == 0
    write(shared / name, "mine")
    write(Path("other", name), "mine")
    before = contents(Path())
    for folder in ("public", "other", "logs", "logs/log.csv", "."):
        result = cli("share", "logs", "-o", folder, "--anonymise")
        assert (result.code, "Name a new folder" in result.err) == (2, True)
    assert contents(Path()) == before


def test_a_data_set_among_its_logs_is_not_counted_twice(cli, shared):
    assert cli("share", "logs", "-o", "logs/public", "--anonymise").code == 0
    study = vb.read("logs")
    assert len(study) == 6
    assert "a data set that vrbehavior shared" in " ".join(study.receipt["text"])
    Path("logs/log.csv").unlink()
    assert len(vb.read("logs").trials) == 6
    assert "part of a shared data set" in cli("count-actions", "public/sub-Bo").err
    assert "also an input" in cli("count-actions", "public", "-o", "public/participants.tsv").err


def cut(path):
    path.write_text("".join(path.read_text("utf-8").splitlines(keepends=True)[:-1]), "utf-8")


@pytest.mark.parametrize(
    ("pattern", "damage", "code", "message"),
    [
        ("sub-Bo", shutil.rmtree, 0, "3 tables went missing after sharing"),
        ("*_events.tsv", cut, 0, "1 table changed after sharing"),
        ("*_motion.tsv", cut, 2, "lacks samples"),
        ("*_motion.tsv", Path.unlink, 2, "no such file"),
        ("*_motion.tsv", lambda path: write(path, "0\t1\tn/a\n" * 7), 2, "row 1: a sample's"),
        ("*_events.tsv", lambda path: write(path, "onset\n1\n"), 2, "cannot be read"),
        ("vrbehavior_bids.json", Path.unlink, 2, "Restore the data set"),
        ("vrbehavior_bids.json", cut, 2, "this file is damaged"),
        ("vrbehavior_bids.json", lambda path: write(path, '{"format_version": 9}'), 2, "Upgrade"),
    ],
)
def test_damage_is_named(cli, shared, pattern, damage, code, message):
    damage(next(shared.rglob(pattern)))
    result = cli("count-actions", shared)
    assert (result.code, message in result.err) == (code, True), result.err
