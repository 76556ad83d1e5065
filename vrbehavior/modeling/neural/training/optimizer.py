"""The optimisers that a recipe can name, and their learning rates.

"muon" (Jordan et al. 2024) takes weight matrices and kernels, and leaves the rest to AdamW.
torch's own Muon takes no kernels and works in bfloat16, which is slow on most processors.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from vrbehavior.modeling.neural.recipe import Schedule
from vrbehavior.modeling.neural.training.machine import Machine
from vrbehavior.modeling.neural.weight_files import under

_MOMENTUM, _BETAS = 0.95, (0.9, 0.99)
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ADAM_UPDATE_RMS = 0.2  # scaling Muon's update to this lets both share one learning rate
_NARROWEST_MATRIX = 16
_WARM_UP_SHARE, _DECAY_SHARE = 0.02, 0.6


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, factor, matrix, beta=linear)
    return matrix


class _Muon(torch.optim.Optimizer):
    def __init__(self, groups: list[dict[str, Any]], weight_decay: float) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            update = _orthogonalised(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
            size = group["lr"] * _ADAM_UPDATE_RMS * max(update.shape) ** 0.5
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(update.reshape(weight.shape), alpha=size)


def _parts(weights: dict[str, nn.Parameter], schedule: Schedule) -> list[torch.optim.Optimizer]:
    """The optimisers, with the full learning rate of each group under ``peak``."""
    rate, decay = schedule.learning_rate, schedule.weight_decay
    if schedule.optimizer == "muon":
        matrices = {
            name: weight
            for name, weight in weights.items()
            if name.endswith("weight") and min(len(weight), weight[0].numel()) >= _NARROWEST_MATRIX
        }
        others = [value for name, value in weights.items() if name not in matrices]
        adam = torch.optim.AdamW([{"params": others, "peak": rate}], betas=_BETAS, weight_decay=0)
        return [_Muon([{"params": [*matrices.values()], "peak": rate}], decay), adam]
    decoder = [weight for name, weight in weights.items() if name.startswith("decoder")]
    others = [weight for name, weight in weights.items() if not name.startswith("decoder")]
    groups: list[dict[str, Any]] = [
        {"params": others, "peak": rate},
        {"params": decoder, "peak": getattr(schedule, "decoder_learning_rate", rate)},
    ]
    if schedule.optimizer == "sgd":
        return [torch.optim.SGD(groups, momentum=0.9, weight_decay=decay)]
    kind = torch.optim.AdamW if schedule.optimizer == "adamw" else torch.optim.Adam
    return [kind(groups, weight_decay=decay)]


def learning_rate_factor(schedule: Schedule, step: int) -> float:
    """The share of the full learning rate. A trapezoid warms up, holds, and falls to zero."""
    steps = schedule.steps
    if schedule.rate_schedule == "trapezoid":
        return min(1, (step + 1) / (_WARM_UP_SHARE * steps), (1 - step / steps) / _DECAY_SHARE)
    return (1 + math.cos(math.pi * step / steps)) / 2 if schedule.rate_schedule == "cosine" else 1


class Optimizer:
    """A network's optimisers under one schedule."""

    def __init__(self, network: nn.Module, schedule: Schedule, machine: Machine) -> None:
        self._schedule, self._scaler = schedule, machine.gradient_scaler()
        self._speed_up = math.sqrt(machine.n_processes)  # the paper's rule for a larger batch
        self._parameters = dict(network.named_parameters())
        self._parts = _parts(self._parameters, schedule)
        owner = {
            w: part for part in self._parts for group in part.param_groups for w in group["params"]
        }
        self._part_of = {name: owner[weight] for name, weight in self._parameters.items()}

    def step(self, loss: Tensor, step: int) -> None:
        """Take step number ``step``, counted from 0, without waiting for the device."""
        share = learning_rate_factor(self._schedule, step) * self._speed_up
        torch.autograd.backward(self._scaler.scale(loss))
        used = [part for part in self._parts if part in self._part_of.values()]
        for part in used:
            self._scaler.unscale_(part)
        if self._scaler.is_enabled():
            self._drop_overflowed_gradients()
        if self._schedule.optimizer == "muon":
            nn.utils.clip_grad_norm_(self._parameters.values(), 1.0)
        for part in used:
            for group in part.param_groups:
                group["lr"] = share * group["peak"]
            part.step()
            part.zero_grad()
        self._scaler.update()

    def _drop_overflowed_gradients(self) -> None:
        """The scaler would skip such a step, but it waits for the device to learn of it."""
        gradients = [x.grad for x in self._parameters.values() if x.grad is not None]
        overflowed = ~nn.utils.get_total_norm(gradients).isfinite()
        for gradient in gradients:
            gradient.masked_fill_(overflowed, 0)

    def state(self) -> dict[str, Tensor]:
        """The running averages and the gradients' scale, under their names in a checkpoint."""
        averages = {
            f"optimizer/{name}/{key}": value
            for name, parameter in self._parameters.items()
            for key, value in self._part_of[name].state[parameter].items()
        }
        scaler = self._scaler.state_dict()
        return averages | {f"scaler/{key}": torch.tensor(value) for key, value in scaler.items()}

    def restore(self, checkpoint: dict[str, Tensor]) -> None:
        """Take up what ``state`` returned."""
        for label, value in under("optimizer/", checkpoint).items():
            name, key = label.split("/")
            parameter = self._parameters[name]
            # Keeping the parameter's memory layout keeps the arithmetic the same to the bit.
            kept = torch.empty_like(parameter).copy_(value) if value.ndim else value.clone()
            self._part_of[name].state[parameter][key] = kept
        if scaler := under("scaler/", checkpoint):
            self._scaler.load_state_dict({key: value.item() for key, value in scaler.items()})
