"""Stage II: read the description off a latent that has been turned by any angle."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from vrbehavior.modeling.neural.compact.networks.latent import SIDE
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.networks.symbolic import to_descriptions, to_tokens
from vrbehavior.modeling.neural.compact.stages.views import seen_views
from vrbehavior.modeling.neural.recipe import Schedule, SymbolicRecipe
from vrbehavior.modeling.neural.training.stage import Batch
from vrbehavior.stimuli import shapes


@torch.no_grad()
def description_accuracy(
    networks: Networks, split: str, n_views: int, *, turned: bool = True
) -> dict[str, float]:
    """Shares of descriptions read exactly, and read rightly from either end."""
    rng = np.random.default_rng(0)
    exact = either_end = 0
    for views, latent in seen_views(networks, split, n_views, rng):
        turn_deg = turned * rng.uniform(-180, 180, len(latent))
        read = to_descriptions(networks.symbolic.read(latent, torch.from_numpy(turn_deg)))
        truths = map(shapes.describe, views.shape, views.azimuth_deg + turn_deg)
        for reading, truth in zip(read, truths, strict=True):
            exact += reading == truth
            either_end += reading in (truth, shapes.backwards(truth))
    return {"read_exactly": exact / n_views, "read_from_either_end": either_end / n_views}


class SymbolicTask:
    """The loss and the validation of any symbolic model. A subclass adds the batches."""

    label_smoothing = 0.02
    can_turn = True

    def __init__(self, networks: Networks, recipe: Schedule) -> None:
        self._networks, self._recipe = networks, recipe

    def loss(self, batch: Batch) -> Tensor:
        """Cross-entropy of each step, given the true steps before it."""
        latent, turn_deg, steps = batch
        logits = self._networks.symbolic(latent, torch.from_numpy(turn_deg), steps)
        return cross_entropy(logits.mT, steps, label_smoothing=self.label_smoothing)

    def validate(self) -> dict[str, float]:
        """See ``description_accuracy``."""
        n_views = self._recipe.validation_size
        return description_accuracy(self._networks, "validation", n_views, turned=self.can_turn)


class SymbolicStage(SymbolicTask):
    """Trains the vision symbolic model. The encoder is frozen, so latents are computed once."""

    def __init__(self, networks: Networks, recipe: SymbolicRecipe) -> None:
        super().__init__(networks, recipe)
        self._latents = torch.empty(recipe.n_views, networks.latent_channels, *[SIDE] * 3).half()
        self._views: list[tuple[str, float]] = []
        rng = np.random.default_rng(networks.recipe.seed)
        for views, latent in seen_views(networks, "train", recipe.n_views, rng):
            self._latents[len(self._views) : len(self._views) + len(latent)] = latent
            self._views += zip(views.shape, views.azimuth_deg, strict=True)

    def batch(self, rng: np.random.Generator) -> Batch:
        """Latents, turns, and the descriptions after them."""
        chosen = rng.integers(len(self._views), size=self._recipe.batch_size)
        turn_deg = rng.uniform(-180, 180, len(chosen))
        steps = to_tokens(
            shapes.describe(self._views[index][0], self._views[index][1] + turn)
            for index, turn in zip(chosen, turn_deg, strict=True)
        )
        return self._latents[torch.from_numpy(chosen)].float(), turn_deg, steps
