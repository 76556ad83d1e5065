"""The networks as an Agent, and an account of their thinking on one trial."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from vrbehavior._utils.files import PathLike
from vrbehavior.modeling.agent import Acts, distinct_views, for_every_row
from vrbehavior.modeling.neural.compact.networks.decision import CHOICES
from vrbehavior.modeling.neural.compact.networks.symbolic import to_descriptions
from vrbehavior.modeling.neural.compact.outcomes import run_trials
from vrbehavior.modeling.neural.weight_files import load_networks, sources_of
from vrbehavior.stimuli import trial_lists


@dataclass(frozen=True)
class Thought:
    """One look at the movable view."""

    turned_deg: float
    imagined_ink: NDArray[np.float32]
    target_description: str
    movable_description: str
    probabilities: dict[str, float]


class NeuralAgent:
    """The model of Khazoum et al. 2025. A trial's facts draw its images, and go no further."""

    def __init__(self, weights: PathLike | None = None) -> None:
        self.networks, self.sources = load_networks(weights), sources_of(weights)

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``. The networks are deterministic, so a repeated stimulus is run once."""
        views, which = distinct_views(stimuli)
        responses, actions = run_trials(
            self.networks, len(views), lambda part: trial_lists.render_views(views[part])
        )
        # A flipped picture turns against movable_deg.
        actions["amplitude_deg"] *= np.where(views["flipped"], -1, 1)[actions["stimulus"]]
        return for_every_row((responses, actions), which)

    @torch.no_grad()
    def thoughts(self, target: NDArray[np.uint8], movable: NDArray[np.uint8]) -> list[Thought]:
        """Return each look that the agent takes at one pair of images."""
        latent = self.networks.see(movable[None])
        return [
            Thought(
                float(look.turned_deg),
                self.networks.renderer.imagine(latent, look.turned_deg).sigmoid()[0, 0].numpy(),
                to_descriptions(look.target_logits)[0],
                to_descriptions(look.movable_logits)[0],
                dict(zip(CHOICES, look.choice_logits[0].softmax(dim=0).tolist(), strict=True)),
            )
            for look in self.networks.think(target[None], movable[None])
        ]
