"""What stands in for networks I and II when one of them is taken away."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from vrbehavior.modeling.neural.compact.networks.renderer import EquivariantRenderer, to_ink
from vrbehavior.modeling.neural.compact.networks.symbolic import (
    Describer,
    VisionSymbolicModel,
    to_tokens,
)
from vrbehavior.modeling.neural.compact.stages.symbolic_stage import SymbolicTask
from vrbehavior.modeling.neural.compact.stages.views import random_views
from vrbehavior.modeling.neural.layers import convolution
from vrbehavior.modeling.neural.recipe import SymbolicRecipe
from vrbehavior.modeling.neural.training.stage import Batch
from vrbehavior.stimuli import shapes

Features = Callable[[VisionSymbolicModel, Tensor, Tensor], Tensor]


class Projection(Describer):
    """A frozen random map from some features of the turned latent to 54 numbers."""

    def __init__(self, symbolic: VisionSymbolicModel, features: Features, n_features: int) -> None:
        super().__init__()
        self.symbolic, self.features = symbolic, features
        self.project = nn.Linear(n_features, shapes.N_STEPS * len(shapes.LETTERS))

    def read(self, latent: Tensor, turn_deg: Tensor) -> Tensor:
        """Return the projection, shaped like a description's logits."""
        numbers: Tensor = self.project(self.features(self.symbolic, latent, turn_deg).flatten(1))
        return numbers.view(len(latent), shapes.N_STEPS, -1)


class NoRenderer(EquivariantRenderer):
    """Hands on the image in place of a latent."""

    def __init__(self) -> None:
        nn.Module.__init__(self)

    def encode(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """Return the ink unchanged."""
        return ink, ink


class PixelReader(VisionSymbolicModel):
    """Network II with a 2D stem of the same depth and widths, which also gives 64 tokens."""

    def __init__(self, recipe: SymbolicRecipe) -> None:
        super().__init__(recipe, latent_channels=1)
        first, second = recipe.stem_widths
        self.stem = nn.Sequential(
            convolution(1, first, kernel=4, stride=2),  # 32 x 32
            convolution(first, second, kernel=4, stride=2),
            convolution(second, recipe.heads * recipe.head_width, kernel=4, stride=2),  # 8 x 8
        )
        self.stem.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def patches(self, latent: Tensor, turn_deg: Tensor) -> Tensor:
        """Embed the image. It cannot be turned, so the turn is ignored."""
        patches: Tensor = self.stem(latent).flatten(2).mT
        return patches


class PixelSymbolicStage(SymbolicTask):
    """Stage II on fresh views. They give it the variety that turned latents give the full agent."""

    can_turn = False

    def batch(self, rng: np.random.Generator) -> Batch:
        """Images, no turn, and their descriptions."""
        views = random_views(shapes.all_stances("train"), self._recipe.batch_size, rng, varied=True)
        steps = to_tokens(map(shapes.describe, views.shape, views.azimuth_deg))
        return to_ink(views.images), np.zeros(len(steps)), steps
