"""What the networks make of a pair of images from four viewpoints, after every turn."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.files import PathLike
from vrbehavior._utils.progress import progress
from vrbehavior.modeling.agent import distinct_views
from vrbehavior.modeling.agents import viewpoints
from vrbehavior.modeling.agents.viewpoints import N_TURNS, STEP_DEG, VIEWPOINT_STEPS
from vrbehavior.modeling.neural.agent import NeuralAgent
from vrbehavior.modeling.neural.networks.decision import MIRROR, SAME
from vrbehavior.modeling.neural.networks.model import Networks
from vrbehavior.stimuli import trial_lists

_PAIRS_AT_ONCE = 64


@torch.no_grad()
def look_all_round(
    networks: Networks, targets: NDArray[np.uint8], movables: NDArray[np.uint8]
) -> Floats:
    """Return the mean rotation and the evidence for "same" (pair, 2, turn), from pixels alone."""

    def readings(images: NDArray[np.uint8], steps: Integers) -> Tensor:
        latent = networks.see(images)
        turns_deg = (torch.full([len(latent)], float(step * STEP_DEG)) for step in steps)
        return torch.stack([networks.symbolic.read(latent, turn) for turn in turns_deg], dim=1)

    steps = np.arange(N_TURNS)
    seen_from = torch.from_numpy((steps[:, None] + VIEWPOINT_STEPS) % N_TURNS)
    movable = readings(movables, steps)[:, seen_from]  # (pair, turn, viewpoint, 9, 6)
    target = readings(targets, VIEWPOINT_STEPS)[:, None].expand_as(movable)
    logits = networks.decision(target.flatten(0, 2), movable.flatten(0, 2))
    chances = logits.double().softmax(dim=-1).view(*movable.shape[:3], -1).numpy()
    turn_deg = viewpoints.mean_turn_deg((chances.argmax(axis=-1) - MIRROR).clip(0))
    return np.stack([turn_deg, (chances[..., SAME] - chances[..., MIRROR]).sum(axis=-1)], axis=1)


class PixelVision:
    """Draws stimuli and looks at them, each once: a study shows the same ones many times."""

    def __init__(self, weights: PathLike | None) -> None:
        agent = NeuralAgent(weights)
        self._networks, self.sources = agent.networks, agent.sources
        self._seen: dict[tuple[object, ...], Floats] = {}

    def __deepcopy__(self, memo: object) -> "PixelVision":
        return self  # it holds nothing of people, and its memory is what makes a refit quick

    def __call__(self, stimuli: pd.DataFrame) -> Floats:
        """Return the looks (stimulus, 2, step), with turns in the sense of ``movable_deg``."""
        distinct, which = distinct_views(stimuli)
        keys = list(distinct.itertuples(index=False, name=None))
        new = [row for row, key in enumerate(keys) if key not in self._seen]
        with progress("Looking at the pairs from all round", len(new)) as advance:
            for start in range(0, len(new), _PAIRS_AT_ONCE):
                rows = new[start : start + _PAIRS_AT_ONCE]
                pairs = trial_lists.render_views(distinct.take(rows))
                for row, seen in zip(rows, look_all_round(self._networks, *pairs), strict=True):
                    self._seen[keys[row]] = seen
                advance(len(rows))
        looks = np.array([self._seen[key] for key in keys]).reshape(-1, 2, N_TURNS)
        flipped = distinct["flipped"].to_numpy()
        looks[flipped] = looks[flipped][..., -np.arange(N_TURNS)] * [[-1], [1]]
        return looks[which]
