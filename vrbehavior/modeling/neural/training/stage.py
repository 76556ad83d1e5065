"""What each of the three networks is trained on, and how it is validated."""

from typing import Any, Protocol

import numpy as np
from torch import Tensor

Batch = tuple[Any, ...]


class Stage(Protocol):
    """One network's task. All chance comes from the generators that it is handed."""

    def batch(self, rng: np.random.Generator) -> Batch:
        """Examples of training objects. The loop moves their tensors to the device."""

    def loss(self, batch: Batch) -> Tensor:
        """The loss, which may be computed in mixed precision."""

    def validate(self) -> dict[str, float]:
        """Scores on the validation objects."""
