"""The three stages with the paper's fixed data sets and losses. Images are drawn when needed."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.networks.paper_renderer import PaperRenderer, rotated
from vrbehavior.modeling.neural.compact.networks.symbolic import to_tokens
from vrbehavior.modeling.neural.compact.stages.decision_stage import DecisionTask, right_choice
from vrbehavior.modeling.neural.compact.stages.renderer_stage import novel_view_errors
from vrbehavior.modeling.neural.compact.stages.symbolic_stage import SymbolicTask
from vrbehavior.modeling.neural.recipe import PaperRendererRecipe, PaperSymbolicRecipe, Schedule
from vrbehavior.modeling.neural.training.stage import Batch
from vrbehavior.stimuli import camera, rendering, shapes, trial_lists


class RendererStage:
    """Predicts one view of an object from another. The views lie all over the sphere."""

    def __init__(self, networks: Networks, recipe: PaperRendererRecipe) -> None:
        self._networks, self._recipe = networks, recipe
        self._objects = np.array(shapes.objects("train"))
        rng = np.random.default_rng(networks.recipe.seed)
        size = (len(self._objects), recipe.views_per_object)
        self.azimuth_deg = rng.uniform(0, 360, size)
        self._elevation_deg = np.degrees(np.arcsin(rng.uniform(-1, 1, size)))

    def batch(self, rng: np.random.Generator) -> Batch:
        """Two views of each of some objects, and the rotation from the first to the second."""
        shape = rng.integers(len(self._objects), size=self._recipe.batch_size)
        view = rng.integers(self._recipe.views_per_object, size=(2, len(shape)))
        azimuth_deg, elevation_deg = self.azimuth_deg[shape, view], self._elevation_deg[shape, view]
        names = self._objects[shape].tolist()
        images = rendering.render(names, azimuth_deg, elevation_deg=elevation_deg)
        first, second = camera.world_to_camera(azimuth_deg, elevation_deg)
        return *map(PaperRenderer.ink, images), second @ first.swapaxes(1, 2)

    def loss(self, batch: Batch) -> Tensor:
        """The mean squared error of the second view."""
        (first, second, rotation), renderer = batch, self._networks.renderer
        imagined = renderer.decoder(rotated(renderer.encode(first)[0], rotation))
        return mse_loss(imagined.float().sigmoid(), second)

    def validate(self) -> dict[str, float]:
        """The error on novel views of the validation objects."""
        return novel_view_errors(self._networks, "validation", self._recipe.validation_size, seed=0)


class SymbolicStage(SymbolicTask):
    """Reads latents as they were seen. At 8 MB each, they are too large to keep."""

    def __init__(self, networks: Networks, recipe: PaperSymbolicRecipe) -> None:
        super().__init__(networks, recipe)
        self.label_smoothing = recipe.label_smoothing
        self._stances = np.array(shapes.all_stances("train"))
        quadrant = np.repeat(np.arange(4), recipe.views_per_description)
        rng = np.random.default_rng(networks.recipe.seed)
        self.azimuth_deg = 90 * quadrant + rng.uniform(-45, 45, (len(self._stances), len(quadrant)))

    def batch(self, rng: np.random.Generator) -> Batch:
        """Latents, no turn, and their descriptions."""
        stance, view = rng.integers(self.azimuth_deg.shape, size=(self._recipe.batch_size, 2)).T
        names, azimuth_deg = self._stances[stance].tolist(), self.azimuth_deg[stance, view]
        latent = self._networks.see(rendering.render(names, azimuth_deg))
        return latent, np.zeros(len(names)), to_tokens(map(shapes.describe, names, azimuth_deg))


class DecisionStage(DecisionTask):
    """Learns the first choice in each of the paper's trials of the training objects."""

    def __init__(self, networks: Networks, recipe: Schedule) -> None:
        super().__init__(networks, recipe)
        self.trials = trial_lists.paper_trials("train", seed=networks.recipe.seed)
        self._examples: dict[int, tuple[Tensor, Tensor, Tensor]] = {}

    @torch.no_grad()
    def _read(self, row: int) -> tuple[Tensor, Tensor, Tensor]:
        """Read one trial alone, so that its reading does not depend on the batch."""
        trial = self.trials[row : row + 1]
        latent = self._networks.see(np.concatenate(trial_lists.render_pairs(trial)))
        target, movable = self._networks.symbolic.read(latent, torch.zeros(2)).cpu()
        shape, target_deg, movable_deg, is_match = trial[trial_lists.DRAWN_FROM].iloc[0]
        shown = (shape, movable_deg) if is_match else (shapes.mirror(shape), -movable_deg)
        choice = right_choice(shapes.describe(shape, target_deg), shapes.describe(*shown))
        return target, movable, torch.tensor(choice)

    def batch(self, rng: np.random.Generator) -> Batch:
        """Two readings, and the right choice. Each trial is read once, and remembered."""
        rows = rng.integers(len(self.trials), size=self._recipe.batch_size).tolist()
        self._examples |= {row: self._read(row) for row in set(rows) - self._examples.keys()}
        return tuple(map(torch.stack, zip(*map(self._examples.__getitem__, rows), strict=True)))
