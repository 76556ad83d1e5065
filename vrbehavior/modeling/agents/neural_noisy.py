"""The neural agent with a human hand. Only its looks at pixels need torch."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.files import PathLike
from vrbehavior.data.behavior import Behavior
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agent import Columns, Stimuli, acts_of
from vrbehavior.modeling.agents.hand import HAND_BOUNDS, Hand
from vrbehavior.modeling.agents.viewpoints import N_TURNS, nearest_step, perfect_looks
from vrbehavior.modeling.parameters import Bounds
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
    _vision: Callable[[pd.DataFrame], tuple[Floats, Integers]] | None = field(
        default=None, repr=False, compare=False
    )

    bounds: ClassVar[Bounds] = HAND_BOUNDS

    def __post_init__(self) -> None:
        super().__post_init__()
        if self._vision is None:
            require_torch()
            from vrbehavior.modeling.neural.compact.looking import look_all_round, pixel_vision

            object.__setattr__(self, "_vision", pixel_vision(look_all_round, self.weights))

    @property
    def sources(self) -> dict[str, str]:
        """The hash of its weights, by their name."""
        return dict(getattr(self._vision, "sources", {}))

    def respond(self, stimuli: Stimuli, rng: np.random.Generator) -> tuple[Columns, Columns]:
        """See ``ArrayAgent.respond``."""
        assert self._vision is not None
        looks, which = stimuli.cached(self._vision)
        looks, row, n_trials = looks.reshape(-1, 2, N_TURNS), which[stimuli.row], len(stimuli)

        def sight(trial: Integers, turned_deg: Floats) -> Floats:
            return np.asarray(looks[row[trial], 0, nearest_step(turned_deg)])

        turns_deg = self._turns_deg(
            sight, np.zeros(n_trials), self.later_tolerance_deg, self.answer_at_once, rng
        )
        evidence = looks[row, 1, nearest_step(turns_deg.sum(axis=1))]
        says_match = np.where(evidence == 0, rng.random(n_trials) < 0.5, evidence > 0)
        return acts_of(says_match, turns_deg)

    def fit(self, behavior: Behavior, *, subset: str = "correct_match", seed: int = 0) -> Self:
        """Return a copy whose hand is fitted with perfect vision in place of the networks."""
        perfect = replace(self, _vision=perfect_looks)
        return replace(fitting.fit_bounds(perfect, behavior, subset, seed), _vision=self._vision)
