"""What each of the three networks is trained on, and how it is validated."""

from typing import Protocol

import numpy as np
from torch import Tensor


class Stage(Protocol):
    """One network's task. All chance comes from the generators that it is handed."""

    def loss(self, rng: np.random.Generator) -> Tensor:
        """The loss on a fresh batch of training objects."""

    def validate(self) -> dict[str, float]:
        """Scores on the validation objects."""
