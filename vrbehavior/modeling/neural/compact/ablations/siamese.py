"""A Siamese ResNet that answers from the two images at once, as in the paper's Appendix C.3."""

import itertools
from functools import partial

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import affine_grid, cross_entropy, grid_sample

from vrbehavior._utils.arrays import Flags
from vrbehavior.modeling.neural.compact.evaluation import Drawing, responses
from vrbehavior.modeling.neural.compact.networks.model import Look
from vrbehavior.modeling.neural.compact.networks.renderer import to_ink
from vrbehavior.modeling.neural.layers import convolution
from vrbehavior.modeling.neural.recipe import Schedule
from vrbehavior.modeling.neural.training.stage import Batch
from vrbehavior.stimuli import camera, rendering, trial_lists

WIDTHS = (16, 32, 64, 96)


def in_plane(trials: pd.DataFrame) -> trial_lists.Pairs:
    """The target view, and the same picture turned in its plane by the disparity."""
    pose = camera.world_to_camera(trials["target_deg"].to_numpy())
    turn_deg = (trials["movable_deg"] - trials["target_deg"]).to_numpy()
    targets = rendering.draw_shapes(trials["shape"], pose)
    movables = rendering.draw_shapes(trials["shape"], camera.roll(turn_deg) @ pose)
    return targets, trial_lists.flipped(movables, ~trials["is_match"].to_numpy(bool))


def _rolled(ink: Tensor, roll_deg: NDArray[np.float64]) -> Tensor:
    """Both images of each pair (2, pair, 1, row, column), turned alike in their plane."""
    views = ink[:, :, 0].transpose(0, 1)
    affine = torch.from_numpy(camera.roll(roll_deg)[:, :2]).float()
    grid = affine_grid(affine, list(views.shape), align_corners=False)
    turned = grid_sample(views, grid, mode="bicubic", align_corners=False).clamp(0, 1)
    return turned.transpose(0, 1)[:, :, None]


class _Block(nn.Module):
    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        self.long = nn.Sequential(
            convolution(n_in, n_out, stride=2), convolution(n_out, n_out)[:-1]
        )
        self.short = convolution(n_in, n_out, kernel=2, stride=2)[:-1]

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(self.long(features) + self.short(features))


class _Siamese(nn.Module):
    """Both images pass the same blocks, and the last block takes the two together."""

    def __init__(self) -> None:
        super().__init__()
        self.twin = nn.Sequential(
            convolution(1, WIDTHS[0], kernel=4, stride=2),  # 32 x 32
            *itertools.starmap(_Block, itertools.pairwise(WIDTHS)),  # 4 x 4
        )
        self.joint = nn.Sequential(
            _Block(2 * WIDTHS[-1], 128),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(128, 256),
            nn.ReLU(),
            nn.Linear(256, 2),
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, targets: Tensor, movables: Tensor) -> Tensor:
        features = self.twin(torch.cat([targets, movables])).chunk(2)
        logits: Tensor = self.joint(torch.cat(features, dim=1))
        return logits


class SiameseModel(nn.Module):
    """Stands in for all three networks."""

    def __init__(self) -> None:
        super().__init__()
        self.siamese = _Siamese()

    @torch.no_grad()
    def think(self, targets: NDArray[np.uint8], movables: NDArray[np.uint8]) -> list[Look]:
        """One look, with no description and no turn."""
        device, n_trials = next(self.parameters()).device, len(targets)
        logits = self.siamese(to_ink(targets).to(device), to_ink(movables).to(device)).cpu()
        nothing = torch.zeros(n_trials)
        return [Look(torch.arange(n_trials), nothing, nothing, nothing, logits)]


def _draw(
    images: NDArray[np.float32],
    is_mirror: Flags,
    size: int,
    rng: np.random.Generator,
    *,
    rolls: bool,
) -> Batch:
    """Two images of each of some pairs, and whether they are mirrored."""
    pair = rng.integers(len(is_mirror), size=size)
    swap, flip = torch.from_numpy(rng.random((2, size, 1, 1, 1)) < 0.5)
    ink = torch.from_numpy(images.take(pair, axis=1))
    ink = torch.where(swap, ink.flip(0), ink)
    if rolls:
        ink = _rolled(ink, rng.uniform(0, 360, size))
    return torch.where(flip, ink.flip(-1), ink), torch.from_numpy(is_mirror[pair]).long()


class SiameseStage:
    """Learns a fixed set of pairs, in either order and with both images flipped or neither.

    In the plane, a pair stays a pair of the task when both images are turned, so they are.
    """

    def __init__(
        self, model: SiameseModel, schedule: Schedule, pairs: pd.DataFrame, drawing: Drawing
    ) -> None:
        self._model, self._schedule, self._drawing = model, schedule, drawing
        ink = torch.stack([to_ink(images) for images in drawing(pairs)]).numpy()
        is_mirror = ~pairs["is_match"].to_numpy(bool)
        self.draw = partial(_draw, ink, is_mirror, schedule.batch_size, rolls=drawing is in_plane)

    def loss(self, batch: Batch) -> Tensor:
        """Cross-entropy of the answer."""
        (targets, movables), is_mirror = batch
        return cross_entropy(self._model.siamese(targets, movables), is_mirror)

    def validate(self) -> dict[str, float]:
        """Accuracy on trials of the validation objects."""
        size = self._schedule.validation_size
        trials = trial_lists.paper_trials("validation").sample(size, random_state=0)
        answers = responses(self._model, trials, self._drawing)
        return {"accuracy": float(answers["correct"].mean())}
