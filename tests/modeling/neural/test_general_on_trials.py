"""The general agent as ``neural-general``, on trials about the vertical and in 3D."""

import numpy as np
import pytest

import vrbehavior as vb


def assert_it_aligns_and_answers(done):
    assert done.trials["correct"].mean() >= 0.9
    matched = done.trials.query("is_match and correct")
    assert (matched["residual_deg"].abs() < 20).mean() >= 0.75  # a symmetric shape fits twice
    assert (matched.query("disparity_deg == 0")["n_actions"] == 0).all()


def test_with_a_stick_it_turns_about_the_vertical_only():
    trials = vb.modeling.balanced_trials(24, "validation")
    done = vb.modeling.simulate("neural-general", trials, 2)
    assert_it_aligns_and_answers(done)
    assert "axis_x" not in done.actions or done.actions["axis_x"].fillna(0).eq(0).all()
    first, second = (rows["n_actions"].tolist() for _, rows in done.trials.groupby("repeat"))
    assert first == second


def test_a_flipped_picture_is_the_mirror_shape_at_the_opposite_azimuth():
    flipped = vb.modeling.balanced_trials(16, "validation").query("not is_match")
    named = flipped.assign(
        movable_shape=flipped["shape"].map(vb.modeling.mirror), movable_deg=-flipped["movable_deg"]
    )
    one, other = (
        vb.modeling.simulate("neural-general", trials).actions["amplitude_deg"]
        for trials in (flipped, named)
    )
    assert len(one) >= 4
    np.testing.assert_allclose(one, -other, atol=1e-3)


def test_in_a_planned_study_it_turns_about_each_trials_axis(tmp_path):
    axes = ["vertical", "picture-plane", "any"]
    trials = vb.design(
        tmp_path, participants=1, blocks=1, trials=24, disparities=[120], axes=axes, shapes=4
    )
    done = vb.modeling.simulate("neural-general", trials)
    assert_it_aligns_and_answers(done)
    in_plane = trials.query("is_match and axis == 'picture-plane'")["trial"].astype(str)
    assert done.actions[done.actions["trial"].isin(in_plane)]["axis_z"].abs().median() > 0.98


def test_a_shape_that_it_cannot_draw_is_refused_with_its_row():
    trials = vb.modeling.balanced_trials(8, "validation")
    trials.loc[2, "shape"] = "rrruuu"
    with pytest.raises(vb.InputError, match="row 4.*7 to 11 cubes with four arms"):
        vb.modeling.simulate("neural-general", trials)
