"""The three networks together, and the loop that rotates a latent until they answer."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vrbehavior.modeling.neural.decision import MIRROR, TURN_DEG, DecisionNetwork
from vrbehavior.modeling.neural.recipe import Recipe
from vrbehavior.modeling.neural.renderer import EquivariantRenderer, to_ink
from vrbehavior.modeling.neural.symbolic import VisionSymbolicModel

MAX_ROTATIONS = 6
BATCH_SIZE = 64


@dataclass(frozen=True)
class Look:
    """One comparison of descriptions, in the trials that have no answer yet."""

    trial: Tensor
    turned_deg: Tensor  # the sum of the rotations so far
    target_logits: Tensor
    movable_logits: Tensor
    choice_logits: Tensor


class Networks(nn.Module):
    """Everything that a weights file holds."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        # Seeding each network anew keeps its start the same when another one is resized.
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(recipe.seed)
            self.renderer = EquivariantRenderer(recipe.renderer)
            torch.manual_seed(recipe.seed)
            self.symbolic = VisionSymbolicModel(recipe.symbolic, recipe.renderer.latent_channels)
            torch.manual_seed(recipe.seed)
            self.decision = DecisionNetwork(recipe.decision)
        self.eval()

    @torch.no_grad()
    def see(self, images: NDArray[np.uint8]) -> Tensor:
        """The latents of grey images (view, 128, 128)."""
        return self.renderer.encode(to_ink(images))[0]

    @torch.no_grad()
    def think(self, targets: NDArray[np.uint8], movables: NDArray[np.uint8]) -> list[Look]:
        """Compare pairs of images. Pixels are all that it is given."""
        trial, turned_deg = torch.arange(len(targets)), torch.zeros(len(targets))
        target_logits = self.symbolic.read(self.see(targets), turned_deg)
        latent = self.see(movables)
        looks: list[Look] = []
        while len(trial) and len(looks) <= MAX_ROTATIONS:
            movable_logits = self.symbolic.read(latent[trial], turned_deg)
            choice_logits = self.decision(target_logits[trial], movable_logits)
            looks.append(
                Look(trial, turned_deg, target_logits[trial], movable_logits, choice_logits)
            )
            choice = choice_logits.argmax(dim=-1)
            rotates = choice > MIRROR
            trial, turned_deg = trial[rotates], (turned_deg + TURN_DEG[choice])[rotates]
        return looks
