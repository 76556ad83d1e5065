"""The general agent's parts against known answers, and its training."""

import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file
from scipy.spatial.transform import Rotation

import vrbehavior as vb
from tests.modeling.neural.small_plans import GENERAL
from vrbehavior.modeling.neural.general.networks import decision
from vrbehavior.modeling.neural.general.networks.belief import belief_of, spelling_at
from vrbehavior.modeling.neural.general.stages import decision_stage, vision_stage
from vrbehavior.modeling.neural.lookup import load_agent, training_plan
from vrbehavior.modeling.neural.recipe import load_recipe
from vrbehavior.modeling.neural.training.loop import train
from vrbehavior.modeling.neural.training.machine import machine_for
from vrbehavior.stimuli import chains, shapes

KNOWN = chains.catalogue()


def certain_of(chain, pose):
    directions = chains.arms(KNOWN.spellings[chain])[0] @ pose.T
    return belief_of(
        directions[None], np.ones(1), np.float32(np.arange(len(KNOWN.prior)) == chain)[None]
    )


def cubes(shape, pose):
    places = shapes.cells(shape) @ pose.T
    return places - places.mean(axis=0)


def coincide(first, second):
    return min(np.abs(first - second).max(), np.abs(first - second[::-1]).max()) < 1e-6


@settings(max_examples=25)
@given(st.integers(0, len(KNOWN.prior) - 1), st.integers(0, 999), st.booleans())
def test_true_arms_give_the_true_description_and_the_aligning_turn(chain, seed, from_other_end):
    other = KNOWN.backwards[chain] if from_other_end else chain
    poses = Rotation.from_quat(np.random.default_rng(seed).normal(size=(2, 4))).as_matrix()
    target, movable = certain_of(chain, poses[0]), certain_of(other, poses[1])
    wanted = cubes(KNOWN.spellings[chain], poses[0])
    assert coincide(cubes(spelling_at(int(target.chances.argmax())), target.lattice), wanted)
    best = decision.evidence(target, movable)[:, 0].argmax()
    turn = decision.turns(target, movable)[best]
    assert coincide(cubes(KNOWN.spellings[other], turn @ poses[1]), wanted)


def test_a_mirror_image_with_the_same_twists_is_told_by_its_lengths():
    chain, mirrored = next(
        (c, m)
        for c, m in enumerate(KNOWN.mirrored)
        if KNOWN.twist[KNOWN.backwards[m]] == KNOWN.twist[c] and KNOWN.backwards[m] != c != m
    )
    features = decision.evidence(*(certain_of(c, np.eye(3)) for c in (chain, mirrored)))
    same, mirror = features[:, :2].max(axis=0)
    assert same < -5 < 5 < mirror


def trained(folder, stop_after=None):
    def report(record):
        if (record["stage"], record["step"]) == stop_after:
            raise KeyboardInterrupt

    with machine_for("cpu", 1, None) as machine:
        return train(training_plan(load_recipe(GENERAL)), folder, machine, report)


def test_it_learns_and_a_stopped_run_ends_with_the_same_weights(tmp_path):
    whole = trained(tmp_path / "whole")
    log = [json.loads(line) for line in (whole.parent / "log.jsonl").read_text().splitlines()]
    assert log[2]["loss"] < log[0]["loss"]
    for stop in [("vision", 4), ("decision", 4)]:
        with pytest.raises(KeyboardInterrupt):
            trained(tmp_path / "stopped", stop)
    resumed = trained(tmp_path / "stopped")
    torch.testing.assert_close(load_file(resumed), load_file(whole), rtol=0, atol=0)
    assert load_agent(None, whole, default="neural").name == "neural-general"
    with pytest.raises(vb.InputError, match="belong to the agent neural-general, so neural cannot"):
        load_agent("neural", whole, default="neural")


def test_neither_stage_draws_a_held_out_object(monkeypatch):
    drawn, plan = [], training_plan(load_recipe(GENERAL))

    class Noted(vision_stage.Scene):
        def __init__(self, shape, *placing):
            drawn.append(KNOWN.position[shape])
            super().__init__(shape, *placing)

    for module in (vision_stage, decision_stage):
        monkeypatch.setattr(module, "Scene", Noted)
    stages = [make() for _, make in plan.stages.values()]
    rng, shares = np.random.default_rng(0), chains.shares("train")
    for stage in stages:
        stage.draw(rng)
    drawn += [
        decision_stage.different_object(c, "train", rng)[0]
        for c in rng.choice(len(shares), 400, p=shares)
    ]
    assert shares[drawn].all()
    drawn.clear()
    stages[0].validate()
    assert chains.shares("validation")[drawn].all()
    assert not shares[drawn].any()
