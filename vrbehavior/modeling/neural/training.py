"""Train the three networks one after another, each frozen in turn.

Every step draws from a generator seeded by the recipe's seed, the stage and the step. So a
checkpoint needs no random state, and a resumed run ends with the same weights.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vrbehavior.errors import refuse
from vrbehavior.files import PathLike, whole_file
from vrbehavior.modeling.neural.networks import Networks
from vrbehavior.modeling.neural.optimizer import Optimizer
from vrbehavior.modeling.neural.recipe import Recipe, load_recipe
from vrbehavior.modeling.neural.stages import Stage
from vrbehavior.modeling.neural.stages.deciding import Deciding
from vrbehavior.modeling.neural.stages.describing import Describing
from vrbehavior.modeling.neural.stages.imagining import Imagining
from vrbehavior.modeling.neural.weights import (
    WEIGHTS_FILE,
    build_networks,
    read_tensors,
    write_tensors,
)
from vrbehavior.progress import progress

CHECKPOINT_FILE = "checkpoint.safetensors"
LOG_FILE = "log.jsonl"
STAGES: dict[str, Callable[[Networks], Stage]] = {
    "renderer": Imagining,
    "symbolic": Describing,
    "decision": Deciding,
}

Record = dict[str, Any]
_OPTIMIZER = "optimizer/"


def _resume(networks: Networks, path: Path) -> tuple[list[Record], dict[str, Tensor]]:
    """Load the stages that have begun. The recipe may have changed in the others."""
    tensors, facts = read_tensors(path, "checkpoint")
    optimizer_state = {
        name.removeprefix(_OPTIMIZER): tensors.pop(name)
        for name in list(tensors)
        if name.startswith(_OPTIMIZER)
    }
    saved = build_networks(Recipe.from_values(facts.get("recipe"), path), tensors, path)
    begun = [name for name in STAGES if any(record["stage"] == name for record in facts["log"])]
    for key in ("seed", *begun):
        if getattr(saved.recipe, key) != getattr(networks.recipe, key):
            raise refuse(
                f"this run began with another recipe: '{key}' differs",
                "Resume with the same recipe, or train into a new folder",
                file=path,
            )
    for name in begun:
        networks.get_submodule(name).load_state_dict(saved.get_submodule(name).state_dict())
    return facts["log"], optimizer_state


class _Run:
    def __init__(self, recipe: Recipe, folder: Path, report: Callable[[Record], None]) -> None:
        self.networks, self.folder, self.report = Networks(recipe), folder, report
        self.log: list[Record] = []
        self.optimizer_state: dict[str, Tensor] = {}
        if (folder / CHECKPOINT_FILE).exists():
            self.log, self.optimizer_state = _resume(self.networks, folder / CHECKPOINT_FILE)
        self.clock_zero_s = time.process_time() - (self.log[-1]["core_s"] if self.log else 0)

    def save(self, file: str, kind: str, extra: dict[str, Tensor]) -> None:
        tensors = {**self.networks.state_dict(), **extra}
        recipe = self.networks.recipe.model_dump()
        write_tensors(self.folder / file, kind, tensors, recipe=recipe, log=self.log)
        with whole_file(self.folder / LOG_FILE) as draft:
            draft.write_text("".join(json.dumps(record) + "\n" for record in self.log))

    def train_stage(self, name: str) -> None:
        recipe, network = self.networks.recipe, self.networks.get_submodule(name)
        schedule = getattr(recipe, name)
        done = max((record["step"] for record in self.log if record["stage"] == name), default=0)
        if done == schedule.steps:
            return
        stage, optimizer = STAGES[name](self.networks), Optimizer(network, schedule)
        optimizer.restore(self.optimizer_state if done else {})
        losses = []
        with progress(f"Training the {name} network", schedule.steps - done) as advance:
            for step in range(done, schedule.steps):
                network.train()
                loss = stage.loss(np.random.default_rng([recipe.seed, 1, *name.encode(), step]))
                if not loss.isfinite():
                    what = f"the {name} network's loss is not finite at step {step + 1}"
                    raise refuse(what, "Lower its learning_rate, and train into a new folder")
                optimizer.step(loss, step)
                network.eval()
                losses.append(loss.item())
                advance(1)
                if (step + 1) % schedule.checkpoint_every == 0 or step + 1 == schedule.steps:
                    record = {"stage": name, "step": step + 1, "loss": float(np.mean(losses))}
                    self.checkpoint(record | stage.validate(), optimizer)
                    losses = []

    def checkpoint(self, record: Record, optimizer: Optimizer) -> None:
        self.log.append(record | {"core_s": round(time.process_time() - self.clock_zero_s, 1)})
        state = {_OPTIMIZER + name: value for name, value in optimizer.state().items()}
        self.save(CHECKPOINT_FILE, "checkpoint", state)
        self.report(self.log[-1])


def train(
    recipe: PathLike,
    folder: PathLike,
    threads: int = 1,
    report: Callable[[Record], None] = lambda record: None,
) -> Path:
    """Train by a recipe, or resume the run in ``folder``, and return the weights file.

    ``report`` is called with each line of the log. The last bits of the weights depend on the
    number of ``threads``.
    """
    settings, folder = load_recipe(recipe), Path(folder)
    if (folder / WEIGHTS_FILE).exists() and not (folder / CHECKPOINT_FILE).exists():
        raise refuse("this already holds weights", "Train into a new folder", file=folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise refuse(f"cannot be made ({error.strerror})", "Name a folder", file=folder) from error
    # Empty voxels drift towards denormal numbers, on which processors are many times slower.
    torch.set_flush_denormal(True)
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        run = _Run(settings, folder, report)
        for name in STAGES:
            run.train_stage(name)
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads_before)
    run.save(WEIGHTS_FILE, "weights", {})
    return folder / WEIGHTS_FILE
