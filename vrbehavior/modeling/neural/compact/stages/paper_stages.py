"""The three stages with the paper's fixed data sets and losses. Images are drawn when needed."""

from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import mse_loss

from vrbehavior._utils.arrays import Floats
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.networks.paper_renderer import PaperRenderer, rotated
from vrbehavior.modeling.neural.compact.networks.symbolic import to_tokens
from vrbehavior.modeling.neural.compact.stages.decision_stage import DecisionTask, right_choice
from vrbehavior.modeling.neural.compact.stages.renderer_stage import novel_view_errors
from vrbehavior.modeling.neural.compact.stages.symbolic_stage import SymbolicTask
from vrbehavior.modeling.neural.layers import full_precision, sent
from vrbehavior.modeling.neural.recipe import PaperRendererRecipe, PaperSymbolicRecipe, Schedule
from vrbehavior.modeling.neural.training.stage import Batch
from vrbehavior.stimuli import camera, rendering, shapes, trial_lists


def _ink(images: NDArray[np.uint8]) -> Tensor:
    """One of the three equal colours, which is all that need travel from a worker."""
    return PaperRenderer.ink(images)[:, :1].clone()


def _in_colour(ink: Tensor) -> Tensor:
    return ink.repeat(1, 3, 1, 1)


def _draw_two_views(
    objects: list[str],
    azimuth_deg: Floats,
    elevation_deg: Floats,
    size: int,
    rng: np.random.Generator,
) -> Batch:
    """Two views of each of some objects, and the rotation from the first to the second."""
    shape = rng.integers(len(objects), size=size)
    view = rng.integers(azimuth_deg.shape[1], size=(2, size))
    azimuth_deg, elevation_deg = azimuth_deg[shape, view], elevation_deg[shape, view]
    images = rendering.render([objects[i] for i in shape], azimuth_deg, elevation_deg=elevation_deg)
    first, second = camera.world_to_camera(azimuth_deg, elevation_deg)
    return *map(_ink, images), second @ first.swapaxes(1, 2)


class RendererStage:
    """Predicts one view of an object from another. The views lie all over the sphere."""

    def __init__(self, networks: Networks, recipe: PaperRendererRecipe) -> None:
        self._networks, self._recipe = networks, recipe
        objects, rng = list(shapes.objects("train")), np.random.default_rng(networks.recipe.seed)
        size = (len(objects), recipe.views_per_object)
        self.azimuth_deg = rng.uniform(0, 360, size)
        angles_deg = self.azimuth_deg, np.degrees(np.arcsin(rng.uniform(-1, 1, size)))
        self.draw = partial(_draw_two_views, objects, *angles_deg, recipe.batch_size)

    def loss(self, batch: Batch) -> Tensor:
        """The mean squared error of the second view."""
        (first, second, rotation), renderer = batch, self._networks.renderer
        imagined = renderer.decoder(rotated(renderer.encode(_in_colour(first))[0], rotation))
        return mse_loss(imagined.float().sigmoid(), _in_colour(second))

    def validate(self) -> dict[str, float]:
        """The error on novel views of the validation objects."""
        return novel_view_errors(self._networks, "validation", self._recipe.validation_size, seed=0)


def _draw_described(
    stances: list[str], azimuth_deg: Floats, size: int, rng: np.random.Generator
) -> Batch:
    """Views, and their descriptions."""
    stance, view = rng.integers(azimuth_deg.shape, size=(size, 2)).T
    names, azimuth_deg = [stances[i] for i in stance], azimuth_deg[stance, view]
    steps = to_tokens(map(shapes.describe, names, azimuth_deg))
    return _ink(rendering.render(names, azimuth_deg)), steps


class SymbolicStage(SymbolicTask):
    """Reads latents as they were seen. At 8 MB each, they are too large to keep."""

    def __init__(self, networks: Networks, recipe: PaperSymbolicRecipe) -> None:
        super().__init__(networks, recipe)
        self.label_smoothing = recipe.label_smoothing
        stances = shapes.all_stances("train")
        quadrant = np.repeat(np.arange(4), recipe.views_per_description)
        rng = np.random.default_rng(networks.recipe.seed)
        self.azimuth_deg = 90 * quadrant + rng.uniform(-45, 45, (len(stances), len(quadrant)))
        self.draw = partial(_draw_described, stances, self.azimuth_deg, recipe.batch_size)

    def loss(self, batch: Batch) -> Tensor:
        """The loss on the latents of the views, with no turn."""
        ink, steps = batch
        with full_precision():
            latent = self._networks.encode(_in_colour(ink))
        return super().loss((latent, np.zeros(len(steps)), steps))


def _draw_rows(n_trials: int, size: int, rng: np.random.Generator) -> Batch:
    return (rng.integers(n_trials, size=size),)


class DecisionStage(DecisionTask):
    """Learns the first choice in each of the paper's trials of the training objects."""

    def __init__(self, networks: Networks, recipe: Schedule) -> None:
        super().__init__(networks, recipe)
        self.trials = trial_lists.paper_trials("train", seed=networks.recipe.seed)
        self.draw = partial(_draw_rows, len(self.trials), recipe.batch_size)
        self._examples: dict[int, tuple[Tensor, Tensor, Tensor]] = {}

    @torch.no_grad()
    @full_precision()
    def _read(self, row: int) -> tuple[Tensor, Tensor, Tensor]:
        """Read one trial alone, so that its reading does not depend on the batch."""
        trial = self.trials[row : row + 1]
        latent = self._networks.see(np.concatenate(trial_lists.render_pairs(trial)))
        target, movable = self._networks.symbolic.read(latent, torch.zeros(2))
        shape, target_deg, movable_deg, is_match = trial[trial_lists.DRAWN_FROM].iloc[0]
        shown = (shape, movable_deg) if is_match else (shapes.mirror(shape), -movable_deg)
        choice = right_choice(shapes.describe(shape, target_deg), shapes.describe(*shown))
        return target, movable, sent(torch.tensor(choice), latent.device)

    def loss(self, batch: Batch) -> Tensor:
        """The loss on the chosen trials. Each is read the first time, and then remembered."""
        rows = batch[0].tolist()
        self._examples |= {row: self._read(row) for row in set(rows) - self._examples.keys()}
        columns = zip(*map(self._examples.__getitem__, rows), strict=True)
        return super().loss(tuple(map(torch.stack, columns)))
