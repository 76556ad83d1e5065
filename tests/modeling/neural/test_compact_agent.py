"""The shipped agent, and the tables that any agent's trials become."""

import io
import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import vrbehavior as vb
from tests.helpers import KEY, run_without_torch, write
from vrbehavior import modeling
from vrbehavior.modeling.neural.compact import evaluation
from vrbehavior.modeling.neural.compact.agent import NeuralAgent
from vrbehavior.modeling.neural.compact.stages.renderer_stage import novel_view_errors
from vrbehavior.stimuli import camera, pairs, trial_lists
from vrbehavior.stimuli.ray_casting import Scene


@pytest.fixture(scope="module")
def networks():
    return NeuralAgent().networks


def test_it_is_as_accurate_as_the_papers_on_a_sixth_of_the_papers_trials(cli, monkeypatch):
    trials = modeling.paper_trials()
    assert len(trials) == 11136
    sixth = trials.sample(frac=1 / 6, random_state=0)  # all would take minutes
    monkeypatch.setattr(trial_lists, "paper_trials", lambda split, seed: sixth)
    scores = pd.read_csv(io.StringIO(cli("model", "evaluate", "-o", "-").out)).iloc[0]
    assert scores["n_trials"] == len(sixth)
    assert scores["accuracy"] >= 0.9613
    assert abs(scores["accuracy_match"] - scores["accuracy_mirror"]) <= 0.03
    np.testing.assert_allclose(
        scores.filter(like="actions").astype(float), [0, 0.71, 1.03, 1.03], atol=0.1
    )
    assert NeuralAgent().weights_file.stat().st_size <= 10e6


def test_it_is_not_tied_to_our_drawing(networks):
    trials = modeling.paper_trials("validation").sample(240, random_state=0)
    plain, *others = (
        evaluation.responses(networks, trials, draw)["correct"].mean()
        for draw in evaluation.DRAWINGS.values()
    )
    assert min(others) >= plain - 0.02


def test_its_latent_is_spatial(networks):
    errors = novel_view_errors(networks, "test", 256, seed=0)
    assert errors["novel_view_error"] <= errors["constant_image_error"] / 2


def test_it_judges_views_from_the_papers_renderer(data, cli, in_tmp):
    views = sorted((data / "reference-views").glob("bbbdddrrb_*.png"))
    for view in views:
        Image.open(view).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(view.name)
    rows = [
        (target, path, path is movable)
        for target, movable in itertools.product(views, views)
        for path in (movable, movable.name)
    ]
    write("pairs.csv", pd.DataFrame(rows, columns=["target", "movable", "truth"]))
    judged = pd.read_csv(io.StringIO(cli("model", "judge", "pairs.csv", "--agent", "neural").out))
    assert judged["familiar"].all()
    assert (judged["response_match"] == judged["truth"]).mean() >= 0.94


def test_judge_keeps_the_rows_and_agrees_with_simulate(cli, in_tmp):
    cli("stimuli", "-o", "set", "--pairs", 16, "--split", "validation")
    listed = pd.read_csv("set/pairs.csv")
    write(
        "set/pairs.csv",
        listed.assign(code="002", n_actions=9)
        .rename(columns={"target": "Target"})
        .to_csv(sep=";", index=False),
    )
    assert cli("model", "judge", "set/pairs.csv", "-o", "out.csv", "--agent", "neural").code == 0
    judged, simulated = (
        pd.read_csv("out.csv", dtype={"code": str}),
        modeling.simulate("neural", listed).trials,
    )
    assert judged[["code", "n_actions_in_file"]].drop_duplicates().to_numpy().tolist() == [
        ["002", 9]
    ]
    for column in ("response_match", "n_actions"):
        assert judged[column].tolist() == simulated[column].tolist()
    Image.new("L", (128, 128), 255).save(f"set/{listed['movable'][3]}")
    with pytest.warns(vb.DataWarning, match="1 item got no answer.*00004_movable.png.*blank"):
        again = modeling.judge("set/pairs.csv", agent="neural")
    assert again["response_match"].isna().tolist() == [row == 3 for row in range(16)]


def _drawn(shape="bbbdddrrb", azimuth_deg=30, elevation_deg=25, style="paper"):
    pose = camera.world_to_camera(azimuth_deg, elevation_deg)
    return pairs.picture(Scene(shape, pose, pairs.CENTRE), style)


def test_it_answers_only_pictures_in_its_own_style(in_tmp):
    own = _drawn(azimuth_deg=140)
    kinds = {
        "own": (own, None),
        "larger": (own.resize((400, 400), Image.Resampling.BICUBIC), None),
        "shaded": (_drawn(style="grey"), "is shaded"),
        "coloured": (_drawn(style="colour"), "or coloured"),
        "chalk": (_drawn(style="chalk"), "no dark lines"),
        "closer": (own.crop((14, 14, 114, 114)), "through their camera"),
        "lower": (_drawn(elevation_deg=8), "through their camera"),
        "tilted": (own.rotate(25, Image.Resampling.BICUBIC, fillcolor=255), "upright"),
        "five_arms": (_drawn("rruubbllu"), "not one of the objects"),
    }
    _drawn().save("target.png")
    for name, (picture, _) in kinds.items():
        picture.save(f"{name}.png")
    write(
        "list.csv", pd.DataFrame({"target": "target.png", "movable": [f"{n}.png" for n in kinds]})
    )
    with pytest.warns(vb.DataWarning, match="7 items got no answer.*neural-general"):
        judged = modeling.judge("list.csv", agent="neural")
    assert judged["response_match"].tolist() == [True] * 2 + [pd.NA] * 7
    for (_, cause), reason in zip(kinds.values(), judged["reason"], strict=True):
        assert cause in reason if cause else pd.isna(reason)


def test_it_does_the_very_trials_that_people_saw(real_study, tmp_path):
    agent = modeling.simulate("neural", real_study.trials)
    trials = agent.trials
    pd.testing.assert_frame_equal(
        trials[[*KEY, "shape", "is_match"]], real_study.trials[[*KEY, "shape", "is_match"]]
    )
    assert trials["correct"].mean() > 0.95
    assert trials[["rt_s", "planning_s"]].isna().all(axis=None)
    assert (trials["steps"] == trials["n_actions"] + 1).all()
    # Sharing a quadrant leaves less than 90°, so this also checks the sign of its rotations.
    assert (agent.filter(is_match=True).trials["residual_deg"].abs() < 90).mean() > 0.9
    agent.save(tmp_path / "agent")
    pd.testing.assert_frame_equal(vb.load(tmp_path / "agent").actions, agent.actions)
    assert vb.stats.action_counts(agent)["model"].unique().tolist() == ["neural"]


def test_a_trial_with_no_answer_after_six_rotations_has_failed(example):
    agent = NeuralAgent()
    with torch.no_grad():
        agent.networks.decision.layers[-1].bias[2] = 1e6
    trials = example.trials.head(2).drop(columns="movable_shape")
    behavior = modeling.simulate(agent, trials, repeats=2)
    assert behavior.trials[["n_actions", "correct", "repeat"]].to_numpy().tolist() == [
        [6, False, repeat] for repeat in (1, 1, 2, 2)
    ]
    assert behavior.trials["response_match"].isna().all()
    # The first trial is mirrored, and a flipped picture turns against ``movable_deg``.
    assert behavior.actions["amplitude_deg"].tolist() == ([-90] * 6 + [90] * 6) * 2


def test_an_agent_is_told_nothing_that_a_person_did(example):
    class Idle:
        def act(self, stimuli, rng):
            self.told = stimuli.columns.tolist()
            return pd.DataFrame({"response_match": stimuli["is_match"]}), pd.DataFrame()

    idle = Idle()
    assert modeling.simulate(idle, example.trials).trials["correct"].all()
    told = ["shape", "target_deg", "movable_deg", "disparity_deg", "is_match"]
    assert idle.told == [*told, "movable_shape", "person", "has_stick"]
    modeling.simulate(idle, example.trials.drop(columns="movable_shape"))
    assert idle.told == [*told, "person", "has_stick"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda trials: trials.drop(columns="target_deg"), "row 2, column target_deg"),
        (
            lambda trials: trials.assign(shape=["bbbdddrrb", "rlrlrlrlr"]),
            "row 3, column shape: .* impossible",
        ),
    ],
)
def test_trials_that_cannot_be_drawn_are_refused(example, change, message):
    with pytest.raises(vb.InputError, match=message):
        modeling.simulate("neural", change(example.trials.head(2)))


def test_the_thinking_figure_shows_each_look():
    ax = vb.plot.thinking(
        {"shape": "bbbdddrrb", "target_deg": 20, "movable_deg": 200, "is_match": True}
    )
    labels = [panel.get_xlabel() for panel in ax.child_axes]
    plt.close(ax.figure)
    assert labels[:2] == ["Chooses 180°", "Chooses same"]
    assert labels[2] == labels[-1] == "reads bbbdddrrb"


def test_without_torch_stimuli_work_and_the_agent_names_its_install_command(tmp_path):
    stimuli = run_without_torch("stimuli", "-o", tmp_path, "--pairs", "8")
    evaluate = run_without_torch("model", "evaluate")
    assert (stimuli.returncode, evaluate.returncode) == (0, 2)
    assert 'pip install ".[neural]"' in evaluate.stderr
