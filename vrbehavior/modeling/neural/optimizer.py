"""Muon (Jordan et al. 2024) for weight matrices and convolution kernels, and AdamW for the rest.

torch's own Muon takes no kernels and works in bfloat16, which is slow on most processors.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from vrbehavior.modeling.neural.recipe import Schedule

_MOMENTUM = 0.95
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
    def __init__(self, weights: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__([{"params": list(weights)}], {"lr": 0.0, "weight_decay": weight_decay})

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


class Optimizer:
    """Both optimisers under one schedule: warm up, hold, then fall in a line to zero."""

    def __init__(self, network: nn.Module, schedule: Schedule) -> None:
        self._schedule = schedule
        self._parameters = dict(network.named_parameters())
        matrices = {
            name: weight
            for name, weight in self._parameters.items()
            if name.endswith("weight") and min(len(weight), weight[0].numel()) >= _NARROWEST_MATRIX
        }
        others = [value for name, value in self._parameters.items() if name not in matrices]
        muon = _Muon(matrices.values(), schedule.weight_decay)
        adam = torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0)
        self._parts = (muon, adam)
        self._part_of = {name: muon if name in matrices else adam for name in self._parameters}

    def step(self, loss: Tensor, step: int) -> None:
        """Take step number ``step``, counted from 0."""
        steps = self._schedule.steps
        share = min(1, (step + 1) / (_WARM_UP_SHARE * steps), (1 - step / steps) / _DECAY_SHARE)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._parameters.values(), 1.0)
        for part in self._parts:
            part.param_groups[0]["lr"] = share * self._schedule.learning_rate
            part.step()
            part.zero_grad()

    def state(self) -> dict[str, Tensor]:
        """The running averages, for a checkpoint."""
        return {
            f"{name}/{key}": value
            for name, parameter in self._parameters.items()
            for key, value in self._part_of[name].state[parameter].items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        """Take up what ``state`` returned."""
        for label, value in state.items():
            name, key = label.split("/")
            parameter = self._parameters[name]
            # Keeping the parameter's memory layout keeps the arithmetic the same to the bit.
            kept = torch.empty_like(parameter).copy_(value) if value.ndim else value.clone()
            self._part_of[name].state[parameter][key] = kept
