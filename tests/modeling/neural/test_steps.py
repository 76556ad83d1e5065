"""A step draws purely, never waits for the device, and saves nothing that is not finite.

PyTorch's meta device stands in for a GPU. Its tensors have no values, so reading one fails.
"""

import pickle
from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import vrbehavior as vb
from tests.modeling.neural.small_plans import PLANS, few_siamese_pairs, keeping_copies, weights_in
from vrbehavior.modeling.neural import weight_files
from vrbehavior.modeling.neural.recipe import Schedule, load_recipe
from vrbehavior.modeling.neural.training import loop
from vrbehavior.modeling.neural.training.batches import Batches
from vrbehavior.modeling.neural.training.machine import Machine
from vrbehavior.modeling.neural.training.optimizer import Optimizer
from vrbehavior.modeling.neural.training.stage import TrainingPlan

CPU, META = torch.device("cpu"), torch.device("meta")


class WaitError(Exception):
    pass


class NoWaiting(TorchDispatchMode):
    """Fails where a GPU would be waited for: on a read, a size from values, or a plain copy."""

    def __init__(self, device=META):
        super().__init__()
        self.device = device

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, Tensor)]
        name, uses_device = operation.__name__, any(x.device == self.device for x in tensors)
        if name.startswith("_to_copy"):
            to = kwargs.get("device", args[0].device)
            waits = to != args[0].device and (uses_device or not kwargs.get("non_blocking"))
        elif name.startswith(("index.", "index_put")):
            indices = [x for x in args[1] if x is not None]
            waits = any(x.dtype == torch.bool or x.device != args[0].device for x in indices)
        else:
            needs_values = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
            is_mixed = any(x.device != self.device and x.ndim for x in tensors)
            waits = uses_device and (is_mixed or needs_values & set(operation.tags))
        if waits:
            raise WaitError(name)
        return operation(*args, **kwargs)


class MetaMachine(Machine):
    def precision(self):
        return nullcontext()


def take_steps_on_meta(plan, folder, monkeypatch):
    """Run the real loop up to each checkpoint, and return each stage's number of steps."""
    stages, counts = {name: make() for name, (_, make) in plan.stages.items()}, {}

    def checkpoint(run, name, stage, optimizer, steps, losses):
        assert losses.device == META
        counts[name] = counts.get(name, 0) + len(losses)

    monkeypatch.setattr(loop.Run, "_checkpoint", checkpoint)
    run = loop.Run(plan, folder, MetaMachine(META, workers=0), print)
    for name, stage in stages.items():
        for key, value in vars(stage).items():  # what it computed beforehand, on the processor
            if tree_leaves(value) and all(isinstance(x, Tensor) for x in tree_leaves(value)):
                moved = value.to(META) if torch.is_tensor(value) else [x.to(META) for x in value]
                setattr(stage, key, moved)
        with NoWaiting():
            run._train(name, plan.stages[name][0].model_copy(update={"steps": 2}), stage, 0)
    return stages, counts


@pytest.mark.parametrize("kind", PLANS)
def test_every_stage_draws_purely_and_never_waits(kind, tmp_path, monkeypatch):
    few_siamese_pairs(monkeypatch)
    plan = PLANS[kind]()
    stages, counts = take_steps_on_meta(plan, tmp_path, monkeypatch)
    assert counts == dict.fromkeys(plan.stages, 2)
    for name, stage in stages.items():
        used = Batches(stage.draw, 0, name)
        pickled = pickle.dumps(used)
        assert b"torch._utils" not in pickled  # which rebuilds tensors and weights
        other, batch, again = (
            [np.asarray(part) for part in drawn.batch]
            for drawn in (used[0], used[1], pickle.loads(pickled)[1])
        )
        np.testing.assert_equal(again, batch)
        assert not np.array_equal(other[0], batch[0])


class LineStage:
    """Fits a line. ``spoil`` may change the loss, given the number of the step."""

    def __init__(self, line, spoil):
        self.line, self.spoil, self.n_steps = line, spoil, 0

    @staticmethod
    def draw(rng):
        return (torch.from_numpy(rng.normal(size=(4, 16))).float(),)

    def loss(self, batch):
        self.n_steps += 1
        return self.spoil(self.line(batch[0]).float().square().mean(), self.n_steps)

    def validate(self):
        return {}


def line_plan(spoil=lambda loss, step: loss, optimizer="muon"):
    torch.manual_seed(0)
    model = nn.ModuleDict({"line": nn.Linear(16, 16)})
    schedule = Schedule(
        steps=12,
        batch_size=4,
        learning_rate=0.01,
        weight_decay=0.01,
        checkpoint_every=4,
        validation_size=2,
        optimizer=optimizer,
    )
    stage = partial(LineStage, model["line"], spoil)
    return TrainingPlan(model, load_recipe("smoke"), {"line": (schedule, stage)})


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda loss, _: loss * loss.item(), id="item"),
        pytest.param(lambda loss, _: loss if loss > 0 else -loss, id="branch"),
        pytest.param(lambda loss, _: loss.cpu(), id="copy back"),
        pytest.param(lambda loss, _: loss[None][loss[None] > 0].sum(), id="mask"),
        pytest.param(lambda loss, _: (loss * torch.ones(1).to(META)).sum(), id="plain copy"),
        pytest.param(lambda loss, _: loss[None][torch.arange(1)].sum(), id="index left behind"),
    ],
)
def test_that_check_notices_a_wait(spoil, tmp_path, monkeypatch):
    with pytest.raises(WaitError):
        take_steps_on_meta(line_plan(spoil), tmp_path, monkeypatch)


def test_scaled_gradients_do_not_wait_and_an_overflow_spoils_no_weight():
    plan = line_plan(optimizer="sgd")
    optimizer = Optimizer(plan.model, plan.stages["line"][0], Machine(CPU, torch.float16))
    with NoWaiting(CPU):
        optimizer.step(plan.model["line"].weight.sum() * 1e38, 0)
    assert plan.model["line"].weight.isfinite().all()
    assert optimizer.state()["scaler/scale"] == 2**15


def test_a_run_with_scaled_gradients_resumes_exactly(tmp_path):
    machine, whole = Machine(CPU, torch.float16), tmp_path / "whole"
    plan = partial(line_plan, lambda loss, _: 200 * loss)  # overflows in the first few steps
    loop.train(plan(), whole, machine, keeping_copies(whole))
    tensors, _ = weight_files.read_tensors(whole / loop.CHECKPOINT_FILE, "checkpoint")
    assert tensors["scaler/scale"] < 2**16
    assert not tensors["line.bias"].equal(plan().model["line"].bias)
    loop.train(plan(), tmp_path / "line-4", machine)
    assert weights_in(tmp_path / "line-4") == weights_in(whole)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda loss, step: loss + (np.inf if step == 6 else 0), "loss is not a finite .* step 6"),
        (lambda loss, step: (0 * loss).sqrt() if step == 8 else loss, "weights are not .* step 8"),
    ],
    ids=["one loss", "the last gradient"],
)
def test_numbers_that_are_not_finite_leave_the_last_sound_checkpoint(spoil, message, tmp_path):
    with pytest.raises(vb.InputError, match=message):
        loop.train(line_plan(spoil), tmp_path, Machine(CPU))
    tensors, facts = weight_files.read_tensors(tmp_path / loop.CHECKPOINT_FILE, "checkpoint")
    assert [record["step"] for record in facts["log"]] == [4]
    assert all(tensor.isfinite().all() for tensor in tensors.values())
