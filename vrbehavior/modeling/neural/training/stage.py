"""A stage trains one network, and a plan lists the stages in order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, Self

import numpy as np
from torch import Tensor, nn

from vrbehavior.modeling.neural.recipe import Recipe, Schedule

Batch = tuple[Any, ...]  # its tensors go to the device, and its arrays stay with the processor
Draw = Callable[[np.random.Generator], Batch]


class Stage(Protocol):
    """One network's task."""

    @property
    def draw(self) -> Draw:
        """What draws a batch of training objects, with chance only from the generator it is given.

        Worker processes get it by pickling, so it holds no network and no tensor.
        """

    def loss(self, batch: Batch) -> Tensor:
        """The loss, perhaps in mixed precision. It must read no value back from the device."""

    def validate(self) -> dict[str, float]:
        """Scores on the validation objects."""


# By the name of a network: what makes its stage, from all the networks and its part of the recipe.
Stages = Mapping[str, Callable[[Any, Any], Stage]]


@dataclass(frozen=True)
class TrainingPlan:
    """What to train: by the name of each part of ``model``, its schedule and its task."""

    model: nn.Module
    recipe: Recipe
    stages: Mapping[str, tuple[Schedule, Callable[[], Stage]]]
    origin: Mapping[str, str] = field(default_factory=dict)  # what else a resumed run must share

    @classmethod
    def of(cls, networks: Any, stages: Stages) -> Self:
        """Train each network by the part of ``networks.recipe`` that has its name."""
        parts = dict(networks.recipe)
        tasks = {n: (parts[n], partial(make, networks, parts[n])) for n, make in stages.items()}
        return cls(networks, networks.recipe, tasks)
