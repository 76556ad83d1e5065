"""The aligner on the cubes that the general agent reads."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import vrbehavior as vb
from vrbehavior.data import targets
from vrbehavior.modeling.agents import any_axis
from vrbehavior.modeling.agents.overlap import TURNS_DEG, cube_fit
from vrbehavior.modeling.neural.general import sighting
from vrbehavior.stimuli import pairs, trial_scenes
from vrbehavior.stimuli.ray_casting import Scene

SHAPE = "bbbdddrrb"
POSE = Rotation.from_euler("xy", [25, 35], degrees=True)


@pytest.fixture(scope="module")
def agent():
    return vb.modeling.GeneralAlignerAgent()


def scene(rotation=POSE, shape=SHAPE):
    return Scene(shape, rotation.as_matrix(), pairs.CENTRE)


@pytest.mark.parametrize("seed", range(5))
def test_it_finds_the_turn_about_any_axis(seed):
    turn = Rotation.random(random_state=seed)
    target, movable = scene(turn * POSE), scene()
    about = any_axis.best_axis(target, movable, "any")
    best_deg = TURNS_DEG[any_axis.percept(target, movable, about, 1)["misfit"].argmin()]
    left = Rotation.from_rotvec(about * best_deg, degrees=True) * turn.inv()
    assert np.degrees(left.magnitude()) <= 2.5


def test_about_the_vertical_it_sees_what_the_aligner_does():
    trials = vb.modeling.balanced_trials(16).query("is_match")
    views = trial_scenes.views_about_any_axis(trials.reset_index(drop=True))
    for (_, view), (misfit, parallel) in zip(views.iterrows(), cube_fit(trials), strict=True):
        seen = any_axis.percept(*trial_scenes.scenes_of(view), trial_scenes.VERTICAL, 1)
        np.testing.assert_allclose(
            [seen["misfit"], seen["parallel"]], [misfit, parallel], atol=1e-6
        )


def test_the_loads_of_a_known_figure():
    # From the front, its ten cubes show as six squares. Its end arms are parallel.
    flat_on = scene(Rotation.identity())
    seen = any_axis.percept(flat_on, flat_on, trial_scenes.VERTICAL, 1)
    assert seen["hidden"] == pytest.approx(1 - 6 / (10 * np.sqrt(3)), abs=0.01)
    assert (seen["parallel_ends"], seen["plane_turn"]) == (1, 0)
    upside_down = scene(Rotation.from_euler("z", 180, degrees=True), "rrruuullb")
    seen = any_axis.percept(scene(Rotation.identity(), "rrruuullb"), upside_down, np.eye(3)[2], 1)
    assert (seen["parallel_ends"], seen["plane_turn"]) == (0, 1)


def test_from_files_it_is_right_slower_at_larger_angles_and_sees_each_picture_once(
    agent, tmp_path, monkeypatch
):
    seen, see = [], sighting.sighting_of
    monkeypatch.setattr(sighting, "sighting_of", lambda *given: seen.append(1) or see(*given))
    angles_deg, axis = [0, 50, 100, 150], np.array([0.6, 0.8, 0])
    for angle in angles_deg:
        turned = Rotation.from_rotvec(axis * angle, degrees=True) * POSE
        pairs.picture(scene(turned), "colour").save(tmp_path / f"{angle}.png")
    pairs.picture(scene(shape="bbbdddllb"), "colour").save(tmp_path / "mirror.png")
    turned = [str(tmp_path / f"{angle}.png") for angle in angles_deg]
    same = agent.expected(pd.DataFrame({"target": turned[0], "movable": turned}))
    other = agent.expected(
        pd.DataFrame({"target": str(tmp_path / "mirror.png"), "movable": turned})
    )
    assert same["p_match"].min() > 0.7 > 0.3 > other["p_match"].max()
    np.testing.assert_allclose(same["angle_deg"], angles_deg, atol=10)
    assert same["rt_s"].is_monotonic_increasing
    assert len(seen) == 5


def keen_agent(**settings):
    keen = {"tolerance_deg": 10, "tolerance_spread": 0, "readiness_spread": 0, "wrong_way": 0}
    keen |= {"temperature": 0.01, "offset_deg": 0, "least_turn_deg": 0, "gain": 1, "gain_noise": 0}
    return vb.modeling.GeneralAlignerAgent(**settings, **keen)


@pytest.mark.parametrize(
    ("axis", "told", "sense"),
    [("vertical", "any", 1), ("vertical", "vertical", -1), ("picture-plane", "picture-plane", 1)],
)
def test_it_turns_named_pictures_the_way_that_their_table_counts(tmp_path, axis, told, sense):
    trials = pd.DataFrame({"target_deg": 20.0, "movable_deg": [80.0, 320.0], "is_match": True})
    table = pairs.write_stimuli(trials.assign(shape=SHAPE), tmp_path / "pairs", "grey", axis)
    trials = pd.read_csv(table)
    trials[list(trials.filter(like="_deg"))] *= sense
    done = vb.modeling.simulate(keen_agent(axis=told), trials, 20, images=table.parent).trials
    assert (done["residual_deg"].abs().groupby(done["trial"]).median() < 15).all()


@pytest.mark.parametrize(("needed_deg", "is_against"), [(60, False), (-60, True), (-90, False)])
def test_figures_that_differ_show_the_sense_of_a_turn_by_their_edges(needed_deg, is_against):
    turn = Rotation.from_rotvec(trial_scenes.VERTICAL * abs(needed_deg), degrees=True)
    seen = any_axis.percept(scene(turn * POSE), scene(shape="bbbdddllb"), trial_scenes.VERTICAL, 0)
    assert any_axis.runs_against(seen, needed_deg, is_same=False) == is_against


def test_an_axis_that_an_agent_cannot_take_is_refused(agent):
    humans = vb.modeling.simulate("oracle", vb.modeling.balanced_trials(8))
    with pytest.raises(vb.InputError, match="set the axis when you make the agent"):
        vb.compare(humans, agent, axis="vertical")


def test_with_a_stick_it_turns_toward_the_target_about_the_vertical_or_in_3d(agent):
    exact = keen_agent(perception=agent.perception)
    upright = vb.modeling.balanced_trials(16).query("is_match and 0 < disparity_deg < 180")
    turns = Rotation.from_rotvec([[0.9, 0.9, 0], [0, -0.8, 1.2]])
    start = Rotation.from_euler("xy", [[25, 35]] * 2, degrees=True)
    free = pd.DataFrame(
        np.hstack([(turns * start).as_quat(), start.as_quat()]),
        columns=[*targets.TARGET, *targets.MOVABLE],
    )
    for trials in (upright, free.assign(shape=SHAPE, is_match=True)):
        done = vb.modeling.simulate(exact, trials, 20).trials
        assert (done["residual_deg"].abs().groupby(done["trial"]).median() < 15).all()


def test_a_picture_that_it_cannot_read_costs_no_other_pair_its_answer(agent, tmp_path):
    pairs.picture(scene(), "grey").save(tmp_path / "cubes.png")
    Image.new("RGB", (64, 64), "white").save(tmp_path / "blank.png")
    files = [str(tmp_path / name) for name in ("cubes.png", "blank.png")]
    expected = agent.expected(pd.DataFrame({"target": files[0], "movable": files}))
    assert expected["rt_s"].notna().tolist() == [True, False]
    assert "blank.png holds no figure" in expected["reason"][1]
