"""The one training loop, with its log and its checkpoint.

Every batch draws from a generator seeded by the recipe's seed, the stage and the batch's number.
So a checkpoint needs no random state, and a resumed run ends with the same weights. Several
processes take consecutive batches, and a run can resume with any number of them.

Only a checkpoint reads values back from the device, so a GPU always has the next steps queued.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from vrbehavior._utils.files import PathLike, whole_file
from vrbehavior._utils.progress import progress
from vrbehavior.errors import refuse
from vrbehavior.modeling.neural import weight_files
from vrbehavior.modeling.neural.layers import sent
from vrbehavior.modeling.neural.recipe import Schedule, recipe_from
from vrbehavior.modeling.neural.training.batches import Batches, in_order
from vrbehavior.modeling.neural.training.machine import Machine
from vrbehavior.modeling.neural.training.optimizer import Optimizer
from vrbehavior.modeling.neural.training.stage import Batch, Stage, TrainingPlan

CHECKPOINT_FILE = "checkpoint.safetensors"
LOG_FILE = "log.jsonl"

Record = dict[str, Any]
Report = Callable[[Record], None]


class _Learner(nn.Module):
    """Gives DistributedDataParallel the one forward pass that it needs to see."""

    def __init__(self, network: nn.Module, stage: Stage, machine: Machine) -> None:
        super().__init__()
        self.network, self.stage, self.machine = network, stage, machine

    def forward(self, batch: Batch) -> Tensor:
        moved = (sent(x, self.machine.device) if isinstance(x, Tensor) else x for x in batch)
        with self.machine.precision():
            return self.stage.loss(tuple(moved))


def _check_finite(name: str, losses: Tensor, steps: range, kept: list[Tensor]) -> None:
    """Stop a run whose ``losses`` in these steps, or the numbers to be kept, are not all finite."""
    remedy = "Lower its learning_rate in the recipe, and train into a new folder"
    for step, is_finite in zip(steps, losses.isfinite().tolist(), strict=True):
        if not is_finite:
            what = f"the {name} network's loss is not a finite number at step {step + 1}"
            raise refuse(what, remedy)
    if not all(tensor.isfinite().all() for tensor in kept):
        what = f"the {name} network's weights are not finite numbers after step {steps[-1] + 1}"
        raise refuse(what, remedy)


class Run:
    """A plan in a folder, taken up from the checkpoint there if there is one."""

    def __init__(self, plan: TrainingPlan, folder: Path, machine: Machine, report: Report) -> None:
        self.plan, self.folder, self.machine, self.report = plan, folder, machine, report
        self.log: list[Record] = []
        self._resumed: dict[str, Tensor] = {}
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            what = f"this folder cannot be created ({error.strerror})"
            raise refuse(what, "Choose another output folder", file=folder) from error
        if (folder / CHECKPOINT_FILE).exists():
            self._resume(folder / CHECKPOINT_FILE)
        plan.model.to(machine.device).eval()
        self._clock_zero_s = time.process_time() - (self.log[-1]["core_s"] if self.log else 0)

    def _resume(self, path: Path) -> None:
        """Load the stages that have begun. The recipe may have changed in the others."""
        tensors, facts = weight_files.read_tensors(path, "checkpoint")
        self.log, self._resumed = facts["log"], tensors
        begun = list(dict.fromkeys(record["stage"] for record in self.log))
        before = dict(recipe_from(facts.get("recipe"), path)) | facts.get("origin", {})
        now = dict(self.plan.recipe) | dict(self.plan.origin)
        for key in ("ablation", "weights", "seed", *begun):
            if before.get(key) != now.get(key):
                what = f"training cannot resume, because '{key}' differs from when this run began"
                remedy = (
                    "To resume, use the recipe and options that it began with. To start afresh, "
                    "choose a new output folder"
                )
                raise refuse(what, remedy, file=path)
        for name in begun:
            network = self.plan.model.get_submodule(name)
            own = weight_files.under(f"{name}.", tensors)
            weight_files.check_tensors(network, own, path)
            network.load_state_dict(own)

    def save(self, file: str, kind: str, extra: dict[str, Tensor]) -> None:
        """Write the model and the log."""
        if self.machine.rank:
            return
        tensors = {**self.plan.model.state_dict(), **extra}
        facts = {"recipe": self.plan.recipe.model_dump(), "origin": self.plan.origin}
        weight_files.write_tensors(self.folder / file, kind, tensors, **facts, log=self.log)
        with whole_file(self.folder / LOG_FILE) as draft:
            draft.write_text("".join(json.dumps(record) + "\n" for record in self.log))

    def _train(self, name: str, schedule: Schedule, stage: Stage, done: int) -> None:
        network, machine = self.plan.model.get_submodule(name), self.machine
        learner = machine.shared(_Learner(network, stage, machine))
        optimizer, losses = Optimizer(network, schedule, machine), []
        optimizer.restore(self._resumed if done else {})
        batches, every = Batches(stage.draw, self.plan.recipe.seed, name), schedule.checkpoint_every
        steps = range(done, schedule.steps, machine.n_processes)
        numbers = range(done + machine.rank, schedule.steps + machine.rank, machine.n_processes)
        with (
            progress(f"Training the {name} network", schedule.steps - done) as advance,
            in_order(batches, numbers, machine) as own_batches,
        ):
            for place, (step, drawn) in enumerate(zip(steps, own_batches, strict=True)):
                self._clock_zero_s -= drawn.worker_s
                torch.manual_seed(batches.seeds(numbers[place]).generate_state(1)[0])  # for dropout
                network.train()
                loss = learner(drawn.batch)
                optimizer.step(loss, step)
                network.eval()
                losses.append(loss.detach())
                advance(machine.n_processes)
                reached = min(step + machine.n_processes, schedule.steps)
                if reached // every > step // every or reached == schedule.steps:
                    taken = range(steps[place + 1 - len(losses)], reached, machine.n_processes)
                    self._checkpoint(name, stage, optimizer, taken, torch.stack(losses))
                    losses = []

    def _checkpoint(
        self, name: str, stage: Stage, optimizer: Optimizer, steps: range, losses: Tensor
    ) -> None:
        """Check the ``steps`` since the last checkpoint, then validate, save and report."""
        network, state = self.plan.model.get_submodule(name), optimizer.state()
        self.machine.agree_on_buffers(network)
        losses = self.machine.mean(losses).cpu()
        _check_finite(name, losses, steps, [*network.state_dict().values(), *state.values()])
        if self.machine.rank:
            return
        record = {"stage": name, "step": steps.stop, "loss": losses.double().mean().item()}
        record |= stage.validate()
        self.log.append(record | {"core_s": round(time.process_time() - self._clock_zero_s, 1)})
        self.save(CHECKPOINT_FILE, "checkpoint", state)
        self.report(self.log[-1])

    def finish(self) -> None:
        """Train each part in turn, with the others frozen."""
        for name, (schedule, make_stage) in self.plan.stages.items():
            done = max((line["step"] for line in self.log if line["stage"] == name), default=0)
            if done < schedule.steps:
                self._train(name, schedule, make_stage(), done)


def train(
    plan: TrainingPlan, folder: PathLike, machine: Machine, report: Report = lambda record: None
) -> Path:
    """Train, or resume the run in ``folder``, and return the weights file.

    ``report`` is called with each line of the log. The last bits of the weights depend on the
    processor and on the number of threads.
    """
    weights = Path(folder) / weight_files.WEIGHTS_FILE
    if weights.exists() and not weights.with_name(CHECKPOINT_FILE).exists():
        what = "this folder already holds trained weights, which would be overwritten"
        raise refuse(what, "Choose a new output folder", file=folder)
    run = Run(plan, Path(folder), machine, report)
    run.finish()
    run.save(weights.name, "weights", {})
    return weights
