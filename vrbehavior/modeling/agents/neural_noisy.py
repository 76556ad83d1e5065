"""The neural agent with a human hand. Only its looks at pixels need torch."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.data.behavior import Behavior
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agent import Acts, actions_table
from vrbehavior.modeling.agents import viewpoints
from vrbehavior.modeling.agents.hand import Hand
from vrbehavior.modeling.registry import require_torch


@dataclass(frozen=True, kw_only=True)
class NoisyNeuralAgent(Hand):
    """The neural agent, asked from four imagined viewpoints, with the hand of ``CorrectiveAgent``.

    It averages the four rotations on the circle, and stops if that is within its tolerance.
    Otherwise it turns the latent and looks again. Its answer is the networks' at its last look,
    so an early one is little better than a guess. It acts from pixels alone; only ``fit`` uses
    the true orientations and answer, in place of the networks. ``weights`` names your own
    training run. The defaults are rounded from a fit to the participants of Khazoum et al. 2025.
    """

    tolerance_deg: float = 40.0
    tolerance_spread: float = 0.6
    later_tolerance_deg: float = 41.0
    gain: float = 0.78
    gain_noise: float = 0.45
    wrong_way: float = 0.16
    answer_at_once: float = 0.18
    weights: PathLike | None = None
    # Fitted copies share it, and so share what it remembers of each stimulus.
    _eyes: Callable[[pd.DataFrame], viewpoints.Looks] | None = field(
        default=None, repr=False, compare=False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self._eyes is None:
            require_torch()
            from vrbehavior.modeling.neural.looking import PixelEyes

            object.__setattr__(self, "_eyes", PixelEyes(self.weights))

    @property
    def sources(self) -> dict[str, str]:
        """The hash of its weights."""
        return dict(getattr(self._eyes, "sources", {}))

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``."""
        assert self._eyes is not None
        looks, n_trials = self._eyes(stimuli), len(stimuli)
        turns_deg = self._turns_deg(looks.turn_deg, n_trials, rng)
        evidence = looks.evidence(turns_deg.sum(axis=1))
        says_match = np.where(evidence == 0, rng.random(n_trials) < 0.5, evidence > 0)
        steps = 1 + np.count_nonzero(turns_deg, axis=1)
        return pd.DataFrame({"response_match": says_match, "steps": steps}), actions_table(
            turns_deg
        )

    def fit(self, behavior: Behavior, *, subset: str = "correct_match", seed: int = 0) -> Self:
        """A copy whose hand is fitted by ``modeling.fit``, with perfect vision."""
        seeing_all = replace(self, _eyes=viewpoints.PerfectLooks)
        return replace(
            fitting.fit(seeing_all, behavior, subset=subset, seed=seed), _eyes=self._eyes
        )
