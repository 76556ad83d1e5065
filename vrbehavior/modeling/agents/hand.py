"""Look, turn with a human hand, and look again: the loop that the noisy agents share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.errors import check_range
from vrbehavior.modeling.agent import ArrayAgent
from vrbehavior.modeling.parameters import Bounds

MAX_TURNS = 6
# For an agent that also has a tolerance for later turns, and may answer without looking.
HAND_BOUNDS: Bounds = {
    "tolerance_deg": (5, 100),
    "tolerance_spread": (0, 1.2),
    "later_tolerance_deg": (5, 100),
    "gain": (0.3, 1.5),
    "gain_noise": (0, 1),
    "wrong_way": (0, 0.5),
    "answer_at_once": (0, 1),
}

# Given trials' positions and how far each has been turned, returns the turn each seems to need.
Sight = Callable[[Integers, Floats], Floats]


@dataclass(frozen=True, kw_only=True)
class Hand(ArrayAgent):
    """The parameters of the loop. Spreads and noises without a unit are SDs of a logarithm."""

    tolerance_deg: float
    tolerance_spread: float
    gain: float
    gain_noise: float
    wrong_way: float

    bounds: ClassVar[Bounds]

    def __post_init__(self) -> None:
        for name in self.bounds:
            is_share = name in ("wrong_way", "answer_at_once", "error_rate", "persistence")
            most, unit = (
                (180, "°") if name.endswith("_deg") else (1 if is_share else 5, "(no unit)")
            )
            check_range(name, getattr(self, name), -most * (name == "offset_deg"), most, unit)

    def _movement_deg(self, seen_deg: Floats, z: Floats, u: Floats) -> Floats:
        """Return ±gain * exp(gain_noise * z) * seen, for normal deviates z and uniform ones u."""
        return (
            np.where(u < self.wrong_way, -1, 1) * self.gain * np.exp(self.gain_noise * z) * seen_deg
        )

    def _turns_deg(
        self,
        sight: Sight,
        readiness: Floats,
        later_tolerance_deg: float,
        answer_at_once: float,
        rng: np.random.Generator,
    ) -> Floats:
        """Return the turns (trial, turn), with 0 once a trial has stopped.

        A trial goes on while the turn that it seems to need exceeds the tolerance times
        exp(tolerance_spread * z - readiness), where z is a normal deviate for the trial.
        """
        # Drawing for all trials, stopped or not, gives each the same noise whatever the parameters.
        n_trials = len(readiness)
        leniency = np.exp(self.tolerance_spread * rng.standard_normal(n_trials) - readiness)
        trial = np.flatnonzero(rng.random(n_trials) >= answer_at_once)
        turns_deg, turned_deg = np.zeros((n_trials, MAX_TURNS)), np.zeros(n_trials)
        for turn in range(MAX_TURNS):
            seen_deg = sight(trial, turned_deg[trial])
            tolerance_deg = later_tolerance_deg if turn else self.tolerance_deg
            goes_on = np.flatnonzero(np.abs(seen_deg) > tolerance_deg * leniency[trial])
            trial, seen_deg = trial[goes_on], seen_deg[goes_on]
            z, u = rng.standard_normal(n_trials)[trial], rng.random(n_trials)[trial]
            turns_deg[trial, turn] = turn_deg = self._movement_deg(seen_deg, z, u)
            turned_deg[trial] += turn_deg
        return turns_deg
