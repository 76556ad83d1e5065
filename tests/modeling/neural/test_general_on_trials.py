"""The general agent as ``neural-general``, on trials about the vertical, in 3D and in pictures."""

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from vrbehavior.modeling.neural.general.agent import GeneralAgent
from vrbehavior.stimuli import camera, pairs
from vrbehavior.stimuli.ray_casting import Scene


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


@pytest.mark.filterwarnings("ignore:The agent gave no answer in 1 trial")  # too little shows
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


def test_it_does_trials_that_have_only_pictures_and_choices_among_them(tmp_path):
    shape, rng = "bbbdddrrb", np.random.default_rng(0)
    shown = {"a": (shape, 30), "b": (shape, 150), "c": (vb.modeling.mirror(shape), 210)}
    for name, (own, azimuth_deg) in (shown | {"d": ("uuuuddrrrbb", 30)}).items():
        scene = Scene(own, camera.world_to_camera(azimuth_deg), pairs.CENTRE)
        pairs.picture(scene, "grey").save(tmp_path / f"{name}.png")
    a, b, c, d = (str(tmp_path / f"{name}.png") for name in "abcd")
    agent = GeneralAgent()

    responses, actions = agent.act(pd.DataFrame({"target": a, "movable": [b, c, d, b]}), rng)
    assert responses["response_match"].tolist() == [True, False, pd.NA, True]
    assert "could not be read" in responses["reason"].iloc[2]
    turned_deg = actions.set_index("stimulus")["amplitude_deg"]
    np.testing.assert_allclose(turned_deg[[0, 3]], 120, atol=4)

    offered = {"alternative_1": [b, c, d], "alternative_2": [c, b, b], "n_alternatives": 2}
    responses, _ = agent.act(pd.DataFrame({"target": a, **offered}), rng)
    assert responses["choice"].fillna("none").tolist() == ["1", "2", "none"]
