"""What agents are shown: the movable object itself, and trials in 3D."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import vrbehavior as vb
from tests.helpers import write
from vrbehavior import modeling
from vrbehavior.data.targets import AXIS, MOVABLE, TARGET


def test_a_named_movable_shape_is_drawn_as_it_is_and_any_other_flipped():
    trials = pd.DataFrame({"movable_shape": ["fffdddrrf", None]}).assign(
        shape="bbbdddrrb", target_deg=10, movable_deg=70, is_match=False
    )
    named, unnamed = modeling.render_pairs(trials)[1]
    assert (named == modeling.render("fffdddrrf", 70)).all()
    assert (unnamed == modeling.render("bbbdddrrb", 70)[:, ::-1]).all()
    with pytest.raises(vb.InputError, match="row 2, column movable_shape"):
        modeling.render_pairs(trials.assign(movable_shape="rlrlrlrlr"))


@pytest.mark.parametrize("agent", ["quadrature", "hill-climbing"])
def test_agents_that_look_answer_by_the_movable_shape(agent):
    trials = modeling.balanced_trials(16)
    same = modeling.simulate(agent, trials.assign(is_match=True)).trials
    named = modeling.simulate(agent, trials.assign(is_match=False, movable_shape=trials["shape"]))
    assert named.trials["response_match"].equals(same["response_match"])


def trials_3d(turns_deg):
    start = Rotation.random(len(turns_deg), random_state=0)
    target = Rotation.from_rotvec(turns_deg, degrees=True) * start
    trials = pd.DataFrame(np.hstack([target.as_quat(), start.as_quat()]), columns=TARGET + MOVABLE)
    return trials.assign(is_match=True, shape="bbbdddrrb")


def test_an_action_without_an_axis_goes_along_the_shortest_turn():
    turns_deg = np.array([[30, -40, 0], [0, 0, -70], [0, 120, 0]])
    oracle = modeling.simulate("oracle", trials_3d(turns_deg))
    assert oracle.trials["disparity_deg"].tolist() == pytest.approx([50, 70, 120])
    assert oracle.trials["residual_deg"].tolist() == pytest.approx([0, 0, 0], abs=1e-4)
    assert oracle.actions["amplitude_deg"].tolist() == pytest.approx([50, -70, 120])
    np.testing.assert_allclose(oracle.actions[AXIS], [[0.6, -0.8, 0], [0, 0, 1], [0, 1, 0]])


class AboutXThenY:
    def __init__(self, **changes):
        self.changes = changes

    def act(self, stimuli, rng):
        turns = pd.DataFrame([[90, 2, 0, 0], [-90, 0, -1, 0]], columns=["amplitude_deg", *AXIS])
        actions = pd.DataFrame({"stimulus": range(len(stimuli))}).merge(turns, how="cross")
        return pd.DataFrame({"response_match": stimuli["is_match"]}), actions.assign(**self.changes)


def test_turns_about_several_axes_compose_as_scipys_do():
    turns_deg = np.random.default_rng(0).uniform(-100, 100, (5, 3))
    behavior = modeling.simulate(AboutXThenY(), trials_3d(turns_deg))
    left = Rotation.from_euler("xy", [90, 90], degrees=True)
    left = left * Rotation.from_rotvec(turns_deg, degrees=True).inv()
    np.testing.assert_allclose(behavior.trials["residual_deg"], np.degrees(left.magnitude()))
    first = behavior.actions[["amplitude_deg", *AXIS]].head(2)
    assert first.to_numpy().tolist() == [[90, 1, 0, 0], [90, 0, 1, 0]]
    with pytest.raises(vb.InputError, match="all 0, or partly missing"):
        modeling.simulate(AboutXThenY(axis_z=np.nan), trials_3d(turns_deg))


@pytest.fixture(scope="module")
def people_3d():
    axes = Rotation.random(240, random_state=1).apply([1, 0, 0])
    trials = trials_3d(axes * np.resize([60, 120, 170], 240)[:, None])
    trials["participant"] = np.repeat(list("abcd"), 60)
    return modeling.simulate("corrective", trials)


def test_compare_scores_agents_and_predictions_in_3d(people_3d, tmp_path):
    oracle = modeling.simulate("oracle", people_3d.trials)
    write(tmp_path / "trials.csv", oracle.trials[["participant", "trial", "response_match"]])
    write(tmp_path / "actions.csv", oracle.actions[["participant", "trial", "amplitude_deg"]])
    models = {"corrective": "corrective", "oracle": "oracle", "files": tmp_path}
    scores = vb.compare(people_3d, models, n_splits=1).summary().set_index("model")["distance"]
    assert scores["corrective"] < scores["oracle"] / 2
    assert scores["files"] == pytest.approx(scores["oracle"])


@pytest.mark.parametrize("agent", ["quadrant", "quadrature", "aligner"])
def test_an_agent_that_needs_a_single_axis_says_so(people_3d, agent):
    with pytest.raises(vb.InputError, match="cannot do participant '[a-d]'.* needs a single axis"):
        vb.compare(people_3d, agent, n_splits=1)
