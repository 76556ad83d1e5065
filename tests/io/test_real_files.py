"""Other labs' public files, against values worked out without this package."""

import re

import numpy as np
import pytest

import vrbehavior as vb
from tests.helpers import LAYOUTS, analyzed, read_quietly, write

TRIAL_TABLES = {
    "ganis-kievit-2015": ("trial_table", 5071, 54, 4587, [1.538236, 2.466123, 3.018104, 3.277925]),
    "jost-jansen-2020": (
        "no_same_mirror_answer",
        4046,
        8,
        3523,
        [1.880559, 2.407060, 3.100053, 3.714534, 4.012637],
    ),
    "pavlovia": ("pavlovia", 100, 1, 90, [1.676600, 2.856429, 3.101750, 5.171364]),
    "psychopy-builder": ("psychopy", 384, 1, 384, [0.214024, 0.167320, 0.182495, 0.196448]),
}


@pytest.mark.parametrize("folder", TRIAL_TABLES)
def test_trial_tables(data, folder):
    layout, n_trials, n_people, n_correct, times_s = TRIAL_TABLES[folder]
    trials = read_quietly(data / folder, layout=LAYOUTS / f"{layout}.toml").trials
    assert (len(trials), trials["participant"].nunique()) == (n_trials, n_people)
    assert trials["correct"].sum() == n_correct
    matches = trials[trials["correct"] & trials["is_match"].fillna(True)]
    np.testing.assert_allclose(matches.groupby("disparity_deg")["rt_s"].mean(), times_s, atol=1e-6)


@pytest.mark.parametrize("folder", [*TRIAL_TABLES, "quest-stick"])
def test_nothing_is_guessed_without_a_layout(data, folder):
    with pytest.raises(vb.InputError, match="layout file"):
        vb.read(data / folder)


def test_a_choice_between_two_sides(data):
    layout = LAYOUTS / "no_same_mirror_answer.toml"
    trials = read_quietly(data / "jost-jansen-2020", layout=layout).trials
    assert trials["correct_choice"].value_counts().to_dict() == {"1": 2069, "2": 1977}
    assert (trials["choice"] == trials["correct_choice"]).sum() == 3523
    assert set(trials["n_alternatives"]) == {2}


def test_psychopy_keeps_its_participant_and_counts_other_rows(data):
    study = read_quietly(data / "psychopy-builder", layout=LAYOUTS / "psychopy.toml")
    assert "17 rows" in repr(study)
    assert set(study.trials["participant"]) == {"002"}


@pytest.mark.parametrize("layout", [None, LAYOUTS / "uxf.toml"])
def test_uxf_2(data, layout):
    study = read_quietly(data / "uxf-2", layout=layout)
    samples = study.samples
    assert (len(study.trials), study.trials["has_trace"].sum(), len(samples)) == (72, 6, 20103)
    assert samples.groupby("trial")["angle_deg"].diff().abs().max() < 5
    assert samples.groupby("trial")[["time_s", "angle_deg"]].first().eq(0).all(axis=None)
    assert any(re.search("no tracker file .* 66 rows", warning) for warning in study.warnings)


def test_uxf_1(data):
    behavior = analyzed(data / "uxf-1")
    assert len(behavior.samples) == 897
    assert behavior.trials["n_actions"].tolist() == [0] * 20


def test_a_real_stick(data):
    samples = read_quietly(data / "quest-stick", layout=LAYOUTS / "stick_frames.toml").samples
    assert len(samples) == 948
    assert 1 / samples["time_s"].diff().median() == pytest.approx(90, abs=2)
    raw = np.genfromtxt(data / "quest-stick" / "right_controller.csv", delimiter=",", names=True)
    turned_deg = 360 * np.cumsum(raw["right_stick_x"][:-1] * np.diff(raw["time_ms"]) / 1000)
    np.testing.assert_allclose(samples["angle_deg"][1:], turned_deg, atol=1e-6)


def test_a_real_quaternion(data):
    samples = read_quietly(data / "quest-stick", layout=LAYOUTS / "quaternion_frames.toml").samples
    assert len(samples) == 948
    assert 0 < samples["angle_deg"].diff().abs().max() < 5


def test_ragged_rows_are_refused_and_read_rightly_under_a_whole_header(data, tmp_path):
    layout = write(tmp_path / "lab.toml", '[columns]\nangle = "headRotationY"')
    with pytest.raises(vb.InputError, match="row 2: the row has 17 cells, but the header has 12"):
        vb.read(data / "unity-ragged", layout=layout)
    header, rows = (data / "unity-ragged" / "HeadData-P01.csv").read_text().split("\n", 1)
    study = read_quietly(write(tmp_path / "log.csv", f"{header},a,b,c,d,e\n{rows}"), layout=layout)
    assert (len(study.trials), len(study.samples)) == (20, 5787)
    assert study.samples.groupby("trial")["angle_deg"].diff().abs().max() < 180
