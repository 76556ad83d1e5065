"""The three networks together, and the loop that rotates a latent until they answer."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vrbehavior.modeling.neural.compact.networks.decision import MIRROR, TURN_DEG, DecisionNetwork
from vrbehavior.modeling.neural.compact.networks.paper_renderer import PaperRenderer
from vrbehavior.modeling.neural.compact.networks.paper_symbolic import PaperSymbolicModel
from vrbehavior.modeling.neural.compact.networks.renderer import EquivariantRenderer
from vrbehavior.modeling.neural.compact.networks.symbolic import Describer, VisionSymbolicModel
from vrbehavior.modeling.neural.layers import seeded, sent
from vrbehavior.modeling.neural.recipe import PaperRecipe, ReplicationRecipe
from vrbehavior.modeling.neural.scoring import MAX_ROTATIONS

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

    renderer: EquivariantRenderer | PaperRenderer
    symbolic: Describer

    def __init__(self, recipe: ReplicationRecipe) -> None:
        super().__init__()
        self.recipe = recipe
        if isinstance(recipe, PaperRecipe):
            channels = recipe.renderer.widths_3d[-1]
            self.renderer = seeded(recipe.seed, PaperRenderer, recipe.renderer)
            self.symbolic = seeded(recipe.seed, PaperSymbolicModel, recipe.symbolic, channels)
        else:
            channels = recipe.renderer.latent_channels
            self.renderer = seeded(recipe.seed, EquivariantRenderer, recipe.renderer)
            self.symbolic = seeded(recipe.seed, VisionSymbolicModel, recipe.symbolic, channels)
        self.latent_channels = channels
        widths, is_compact = recipe.decision.hidden_widths, recipe.architecture == "compact"
        self.decision = seeded(recipe.seed, DecisionNetwork, widths, softmax=is_compact)
        self.eval()

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return next(self.parameters()).device

    @torch.no_grad()
    def see(self, images: NDArray[np.uint8]) -> Tensor:
        """The latents of grey images (view, 128, 128), on the networks' device."""
        return self.encode(sent(self.renderer.ink(images), self.device))

    @torch.no_grad()
    def encode(self, ink: Tensor) -> Tensor:
        """The latents of ink that is already on the device."""
        parts = torch.split(ink, self.renderer.VIEWS_AT_ONCE)
        return torch.cat([self.renderer.encode(part)[0] for part in parts])

    @torch.no_grad()
    def think(self, targets: NDArray[np.uint8], movables: NDArray[np.uint8]) -> list[Look]:
        """Compare pairs of images. Pixels are all that it is given."""
        trial, turned_deg = torch.arange(len(targets)), torch.zeros(len(targets))
        target_logits = self.symbolic.read(self.see(targets), turned_deg)
        latent = self.see(movables)
        looks: list[Look] = []
        while len(trial) and len(looks) <= MAX_ROTATIONS:
            movable_logits = self.symbolic.read(latent[trial], turned_deg)
            choice_logits = self.decision(target_logits[trial], movable_logits).cpu()
            looks.append(
                Look(trial, turned_deg, target_logits[trial], movable_logits, choice_logits)
            )
            choice = choice_logits.argmax(dim=-1)
            rotates = choice > MIRROR
            trial, turned_deg = trial[rotates], (turned_deg + TURN_DEG[choice])[rotates]
        return looks
