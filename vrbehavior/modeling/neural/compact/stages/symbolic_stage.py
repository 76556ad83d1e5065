"""Stage II: read the description off a latent that has been turned by any angle."""

from functools import partial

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
    """The loss and the validation of any symbolic model. A subclass adds the draw."""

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


def _draw(views: list[tuple[str, float]], size: int, rng: np.random.Generator) -> Batch:
    """Positions in ``views``, turns, and the descriptions after them."""
    chosen = rng.integers(len(views), size=size)
    turn_deg = rng.uniform(-180, 180, size)
    steps = to_tokens(
        shapes.describe(views[index][0], views[index][1] + turn)
        for index, turn in zip(chosen, turn_deg, strict=True)
    )
    return torch.from_numpy(chosen), turn_deg, steps


class SymbolicStage(SymbolicTask):
    """Trains the vision symbolic model. The encoder is frozen, so latents are computed once."""

    def __init__(self, networks: Networks, recipe: SymbolicRecipe) -> None:
        super().__init__(networks, recipe)
        size = (recipe.n_views, networks.latent_channels, SIDE, SIDE, SIDE)
        self._latents = torch.empty(size, dtype=torch.float16, device=networks.device)
        seen: list[tuple[str, float]] = []
        rng = np.random.default_rng(networks.recipe.seed)
        for views, latent in seen_views(networks, "train", recipe.n_views, rng):
            self._latents[len(seen) : len(seen) + len(latent)] = latent
            seen += zip(views.shape, views.azimuth_deg.tolist(), strict=True)
        self.draw = partial(_draw, seen, recipe.batch_size)

    def loss(self, batch: Batch) -> Tensor:
        """The loss on the latents of the chosen views."""
        chosen, *rest = batch
        return super().loss((self._latents[chosen].float(), *rest))
