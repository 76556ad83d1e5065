import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

import vrbehavior as vb
from tests.helpers import ROOT, write
from tests.modeling.neural.small_plans import FORMAT_1, keeping_copies, weights_in
from vrbehavior import modeling
from vrbehavior.modeling.neural import weight_files as weights
from vrbehavior.modeling.neural.compact.agent import NeuralAgent
from vrbehavior.modeling.neural.compact.networks import latent
from vrbehavior.modeling.neural.compact.networks.decision import CHOICES
from vrbehavior.modeling.neural.compact.stages.decision_stage import right_choice
from vrbehavior.modeling.neural.lookup import training_plan
from vrbehavior.modeling.neural.recipe import load_recipe
from vrbehavior.modeling.neural.training import loop
from vrbehavior.modeling.neural.training.machine import machine_for
from vrbehavior.stimuli import camera, shapes

SMOKE = (ROOT / "modeling" / "smoke.toml").read_text()
STAGES = ("renderer", "symbolic", "decision")


def train(recipe, folder, **options):
    with machine_for("cpu", 1, None) as machine:
        return loop.train(training_plan(load_recipe(recipe)), folder, machine, **options)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "whole"
    return train("smoke", folder, report=keeping_copies(folder)).parent


def test_every_stage_learns_and_is_logged(run):
    log = [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]
    for stage, score in zip(STAGES, ("novel_view_error", "read_exactly", "accuracy"), strict=True):
        records = [record for record in log if record["stage"] == stage]
        assert records[-1]["loss"] < records[0]["loss"]
        assert 0 <= records[-1][score] <= 1


def test_a_killed_run_leaves_no_worker_and_ends_with_the_same_weights(run, tmp_path):
    command = [sys.executable, "-m", "vrbehavior", "model", "train", "smoke", "-o", tmp_path]
    with subprocess.Popen([*command, "--workers=1"], stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("renderer") for line in process.stderr)
        process.kill()
        process.communicate(timeout=120)  # the worker holds this pipe open for as long as it lives
    assert not (tmp_path / "weights.safetensors").exists()
    train("smoke", tmp_path)
    assert weights_in(tmp_path) == weights_in(run)


@pytest.mark.parametrize("stop", ["symbolic-15", "symbolic-20", "decision-10"])
def test_a_run_that_stopped_later_ends_with_the_same_weights(run, stop):
    train("smoke", run.with_name(stop))
    assert weights_in(run.with_name(stop)) == weights_in(run)


def test_another_recipe_cannot_resume_a_run(run, tmp_path):
    with pytest.raises(vb.InputError, match="'seed' differs"):
        train(write(tmp_path / "other.toml", SMOKE.replace("seed = 0", "seed = 1")), run)


def test_a_users_own_weights_are_used(run, example):
    trials = example.trials.head(16)
    ours, theirs = (modeling.simulate("neural", trials, weights=path) for path in (None, run))
    assert theirs.trials["correct"].sum() < ours.trials["correct"].sum()
    assert list(theirs.sources) == [str(run / "weights.safetensors")]


def test_format_1_still_resumes_and_loads(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "run")
    steps = []
    train(
        folder / "recipe.toml",
        folder,
        report=lambda record: steps.append((record["stage"], record["step"])),
    )
    assert steps == [("symbolic", 2), ("decision", 1), ("decision", 2)]
    stored, resumed = (NeuralAgent(path).networks.state_dict() for path in (FORMAT_1, folder))
    assert stored.keys() == resumed.keys()
    assert all(
        torch.equal(stored[name], resumed[name]) for name in stored if name.startswith("renderer")
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("heads =", "haeds ="), "no setting 'symbolic.haeds'"),
        (lambda text: text.replace("steps = 40", "steps = 0"), "'decision.steps' cannot be '0'"),
        (lambda text: text.replace("seed = 0", ""), "'seed' is missing"),
    ],
)
def test_a_bad_recipe_is_refused_before_any_work(cli, in_tmp, change, message):
    done = cli("model", "train", write("recipe.toml", change(SMOKE)), "-o", "run")
    assert (done.code, (in_tmp / "run").exists()) == (2, False)
    assert message in done.err


def _rewritten(path, change):
    tensors, facts = weights.read_tensors(FORMAT_1 / "weights.safetensors", "weights")
    change(tensors, facts)
    save_file(tensors, path, {"vrbehavior": json.dumps(facts)})


def test_weights_that_lost_half_their_bytes_are_refused_with_or_without_a_checksum(tmp_path):
    data = NeuralAgent().weights_file.read_bytes()
    halved = write(tmp_path / "halved", data[: len(data) // 2].ljust(len(data), b"\0"))
    with pytest.raises(vb.InputError, match="damaged"):
        NeuralAgent(halved)
    tensors, facts = weights.read_tensors(FORMAT_1 / "weights.safetensors", "weights")
    weights.write_tensors(tmp_path / "new", "weights", tensors, recipe=facts["recipe"])
    NeuralAgent(tmp_path / "new")
    data = (tmp_path / "new").read_bytes()
    with pytest.raises(vb.InputError, match="damaged"):
        NeuralAgent(write(tmp_path / "one bit", data[:-4] + bytes([data[-4] ^ 1]) + data[-3:]))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists the mapped files")
def test_a_checkpoint_that_was_read_is_no_longer_mapped(tmp_path):
    path = shutil.copy(FORMAT_1 / "checkpoint.safetensors", tmp_path)
    tensors, _ = weights.read_tensors(Path(path), "checkpoint")
    assert tensors
    assert path not in Path("/proc/self/maps").read_text()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "no such file"),
        (lambda path: write(path, (FORMAT_1 / "weights.safetensors").read_bytes()[:-9]), "broken"),
        (lambda path: torch.save({"a": torch.ones(1)}, path), "not in the safetensors format"),
        (lambda path: save_file({"a": torch.ones(1)}, path), "not a vrbehavior weights file"),
        (
            lambda path: _rewritten(path, lambda tensors, _: tensors.popitem()),
            "do not have the sizes",
        ),
        (
            lambda path: _rewritten(path, lambda t, _: t["symbolic.step_place"].fill_(np.nan)),
            "missing or infinite",
        ),
        (
            lambda path: _rewritten(path, lambda _, facts: facts.update(format_version=2)),
            "later release",
        ),
    ],
)
def test_broken_or_foreign_weights_are_refused(cli, in_tmp, make, message):
    make(in_tmp / "file")
    done = cli("model", "evaluate", "--weights", "file")
    assert done.code == 2
    assert message in done.err


def test_turning_a_latent_moves_it_as_the_camera_moves():
    def occupancy(azimuth_deg):
        pose = torch.tensor(camera.world_to_camera([azimuth_deg]), dtype=torch.float32)
        centres = torch.tensor(shapes.cube_centres("bbbdddrrb"), dtype=torch.float32) @ pose.mT
        return latent.true_occupancy(centres, pose)

    turned = latent.turn(occupancy(20)[:, None], torch.tensor([70.0]), latent.ALONG_RAYS).flatten()
    right, wrong = (np.corrcoef(turned, occupancy(angle).flatten())[0, 1] for angle in (90, -50))
    assert right > 0.95
    assert wrong < 0.5


@pytest.mark.parametrize(
    ("movable_deg", "choice"), [(10, "same"), (-90, "+90°"), (90, "-90°"), (180, "180°")]
)
def test_the_right_choice_brings_the_views_into_one_quadrant(movable_deg, choice):
    target = modeling.describe("bbbdddrrb", 0)
    assert CHOICES[right_choice(target, modeling.describe("bbbdddrrb", movable_deg))] == choice
    mirrored = modeling.describe(modeling.mirror("bbbdddrrb"), movable_deg)
    assert CHOICES[right_choice(target, mirrored)] == choice.replace("same", "mirror")
