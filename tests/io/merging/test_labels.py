import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import as_frames, read_quietly, small_log


def table(**columns):
    return pd.DataFrame({"subject": "A", "disparity": 60, "correct": 1, "rt": 1.5} | columns)


def test_a_level_is_one_in_any_letter_case_across_files():
    logs = [
        table(subject=name, group=group, sex=sex, letter=["b", "B"])
        for name, group, sex in [("A", "Sham", "f"), ("B", "SHAM", "F"), ("C", "Sham", "f")]
    ]
    study = read_quietly(logs)
    levels = [set(study.trials[name]) for name in ("group", "sex", "letter")]
    assert levels == [{"Sham"}, {"f"}, {"b", "B"}]
    assert "read 'SHAM' as 'Sham'" in study.warnings[0]


def test_trial_numbers_may_restart_in_each_block():
    trials = vb.read([table(block=block, trial=[1, 2]) for block in (10, 2)]).trials
    assert trials["trial"].tolist() == ["2-1", "2-2", "10-1", "10-2"]
    assert trials["block"].tolist() == [2, 2, 10, 10]
    assert vb.read(table(block=[1, 2], trial=[1, 2])).trials["trial"].tolist() == ["1", "2"]
    with pytest.raises(vb.InputError, match="logged twice"):
        vb.read(table(block=1, trial=[1, 1]))


def test_frames_join_their_trials_by_block():
    frames = as_frames(vb.read(small_log()))[["participant", "trial", "time_s", "angle_deg"]]
    frames = pd.concat([frames.assign(block=1), frames.assign(block=2, angle_deg=0.0)])
    rows = table(subject="Zoë", rt=4, block=[2] * 3 + [1] * 3, trial=[1, 2, 10] * 2)
    trials = vb.analyze(read_quietly([frames, rows])).trials
    assert trials["n_actions"].tolist() == [0, 1, 1, 0, 0, 0]


def test_the_sign_of_the_disparity_is_kept_where_there_is_one():
    trials = vb.read([table(disparity=[-45, 270]), table(subject="B", disparity=[30])]).trials
    assert trials["signed_disparity_deg"].tolist() == [-45, -90, 30]
    assert trials["disparity_deg"].tolist() == [45, 90, 30]
    assert vb.read(trials).trials["signed_disparity_deg"].tolist() == [-45, -90, 30]
    assert "signed_disparity_deg" not in vb.read(table(disparity=[30])).trials


def test_an_accent_is_the_same_however_it_is_stored():
    logs = [
        table(subject=name, group=name, trial=[n]) for n, name in enumerate(["Zoë", "Zoe\u0308"])
    ]
    trials = read_quietly(logs).trials
    assert {*trials["participant"], *trials["group"]} == {"Zoë"}


def test_a_level_with_a_stray_full_stop_is_the_same_level():
    with pytest.warns(vb.DataWarning, match="read 'Sham.' as 'Sham'"):
        trials = vb.read(table(group=["Sham", "Sham."], blood=["A+", "A-"])).trials
    assert (set(trials["group"]), set(trials["blood"])) == ({"Sham"}, {"A+", "A-"})
