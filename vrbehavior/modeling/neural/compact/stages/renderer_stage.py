"""Stage I: predict one view of an object from another, through a rotation of the latent."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from vrbehavior.modeling.neural.compact.networks.latent import true_occupancy
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.networks.renderer import to_ink
from vrbehavior.modeling.neural.compact.stages.views import random_views, seen_views
from vrbehavior.modeling.neural.recipe import RendererRecipe
from vrbehavior.modeling.neural.training.stage import Batch
from vrbehavior.stimuli.shapes import all_stances


@torch.no_grad()
def novel_view_errors(networks: Networks, split: str, n_views: int, seed: int) -> dict[str, float]:
    """Mean squared error of views imagined after any turn, and of the best constant image."""
    rng = np.random.default_rng(seed)
    squared_error, truths = 0.0, []
    for views, latent in seen_views(networks, split, n_views, rng):
        turn_deg = rng.uniform(-180, 180, len(latent))
        truths.append(networks.renderer.ink(views.after(turn_deg)))
        imagined = networks.renderer.imagine(latent, torch.from_numpy(turn_deg)).sigmoid().cpu()
        squared_error += float((imagined - truths[-1]).square().mean(dim=(1, 2, 3)).sum())
    return {
        "novel_view_error": squared_error / n_views,
        "constant_image_error": float(torch.cat(truths).var(dim=0, correction=0).mean()),
    }


def _draw(stances: list[str], size: int, rng: np.random.Generator) -> Batch:
    """Views, turns, the views after them, and the true occupancy."""
    views = random_views(stances, size, rng, varied=True)
    turn_deg = rng.uniform(-180, 180, size)
    centres, pose = (torch.from_numpy(x).float() for x in (views.centres, views.pose))
    occupancy = true_occupancy(centres, pose)
    return to_ink(views.images), turn_deg, to_ink(views.after(turn_deg)), occupancy


class RendererStage:
    """Trains the equivariant renderer on fresh views."""

    def __init__(self, networks: Networks, recipe: RendererRecipe) -> None:
        self._networks, self._recipe = networks, recipe
        self.draw = partial(_draw, all_stances("train"), recipe.batch_size)

    def loss(self, batch: Batch) -> Tensor:
        """Cross-entropy of the imagined ink, plus that of the latent's occupancy."""
        ink, turn_deg, later_ink, occupancy = batch
        latent, occupancy_logits = self._networks.renderer.encode(ink)
        imagined = self._networks.renderer.imagine(latent, torch.from_numpy(turn_deg))
        loss = binary_cross_entropy_with_logits(imagined, later_ink)
        occupancy_loss = binary_cross_entropy_with_logits(occupancy_logits, occupancy)
        return loss + self._recipe.occupancy_weight * occupancy_loss

    def validate(self) -> dict[str, float]:
        """The error on novel views of the validation objects."""
        return novel_view_errors(self._networks, "validation", self._recipe.validation_size, seed=0)
