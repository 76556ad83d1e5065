"""The one training loop, with its log and its checkpoint.

Every batch draws from a generator seeded by the recipe's seed, the stage and the batch's number.
So a checkpoint needs no random state, and a resumed run ends with the same weights. Several
processes take consecutive batches, and a run can resume with any number of them.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vrbehavior._utils.files import PathLike, whole_file
from vrbehavior._utils.progress import progress
from vrbehavior.errors import refuse
from vrbehavior.modeling.neural import weight_files
from vrbehavior.modeling.neural.recipe import Schedule, recipe_from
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
        moved = (x.to(self.machine.device) if isinstance(x, Tensor) else x for x in batch)
        with self.machine.precision():
            return self.stage.loss(tuple(moved))


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)}


class Run:
    """A plan in a folder, taken up from the checkpoint there if there is one."""

    def __init__(self, plan: TrainingPlan, folder: Path, machine: Machine, report: Report) -> None:
        self.plan, self.folder, self.machine, self.report = plan, folder, machine, report
        self.log: list[Record] = []
        self._optimizer_state: dict[str, Tensor] = {}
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
        self.log, self._optimizer_state = facts["log"], _under("optimizer/", tensors)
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
            network, own = self.plan.model.get_submodule(name), _under(f"{name}.", tensors)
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

    def _batch(self, stage: Stage, name: str, number: int) -> Batch:
        seed = [self.plan.recipe.seed, 1, *name.encode(), number]
        torch.manual_seed(np.random.SeedSequence(seed).generate_state(1)[0])  # for dropout
        return stage.batch(np.random.default_rng(seed))

    def _train(self, name: str, schedule: Schedule, stage: Stage, done: int) -> None:
        network, machine = self.plan.model.get_submodule(name), self.machine
        learner = machine.shared(_Learner(network, stage, machine))
        optimizer, losses = Optimizer(network, schedule, machine), []
        optimizer.restore(self._optimizer_state if done else {})
        with progress(f"Training the {name} network", schedule.steps - done) as advance:
            for step in range(done, schedule.steps, machine.n_processes):
                batch = self._batch(stage, name, step + machine.rank)
                network.train()
                loss = learner(batch)
                losses.append(machine.mean(loss))
                if not np.isfinite(losses[-1]):
                    what = f"the {name} network's loss is not a finite number at step {step + 1}"
                    remedy = "Lower its learning_rate in the recipe, and train into a new folder"
                    raise refuse(what, remedy)
                optimizer.step(loss, step)
                network.eval()
                advance(machine.n_processes)
                reached = min(step + machine.n_processes, schedule.steps)
                every = schedule.checkpoint_every
                if reached // every > step // every or reached == schedule.steps:
                    machine.agree_on_buffers(network)
                    record = {"stage": name, "step": reached, "loss": float(np.mean(losses))}
                    self._checkpoint(record, stage, optimizer)
                    losses = []

    def _checkpoint(self, record: Record, stage: Stage, optimizer: Optimizer) -> None:
        if self.machine.rank:
            return
        record |= stage.validate()
        self.log.append(record | {"core_s": round(time.process_time() - self._clock_zero_s, 1)})
        state = {f"optimizer/{name}": value for name, value in optimizer.state().items()}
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
