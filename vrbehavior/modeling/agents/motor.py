"""Look, turn with motor noise, and look again: the loop that the noisy agents share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.modeling.parameters import Bounds, check_parameters

MAX_TURNS = 6

# Given trials' positions and how far each has been turned, returns the turn each seems to need.
Sight = Callable[[Integers, Floats], Floats]
# Given the turns that seem needed, and a normal and a uniform deviate each, returns those made.
Movement = Callable[[Floats, Floats, Floats], Floats]


def turn_until_aligned(
    sight: Sight,
    movement: Movement,
    thresholds_deg: tuple[Floats, Floats],
    answer_at_once: float,
    rng: np.random.Generator,
) -> Floats:
    """Return the turns (trial, turn), with 0 once a trial has stopped.

    A trial goes on while the turn that it seems to need exceeds its stopping threshold.
    ``thresholds_deg`` has each trial's threshold for the first turn, and for later ones.
    """
    # Drawing for all trials, stopped or not, gives each the same noise whatever the parameters.
    n_trials = len(thresholds_deg[0])
    trial = np.flatnonzero(rng.random(n_trials) >= answer_at_once)
    turns_deg, turned_deg = np.zeros((n_trials, MAX_TURNS)), np.zeros(n_trials)
    for turn in range(MAX_TURNS):
        seen_deg = sight(trial, turned_deg[trial])
        goes_on = np.flatnonzero(np.abs(seen_deg) > thresholds_deg[min(turn, 1)][trial])
        trial, seen_deg = trial[goes_on], seen_deg[goes_on]
        z, u = rng.standard_normal(n_trials)[trial], rng.random(n_trials)[trial]
        turns_deg[trial, turn] = turn_deg = movement(seen_deg, z, u)
        turned_deg[trial] += turn_deg
    return turns_deg


@dataclass(frozen=True, kw_only=True)
class MotorControl:
    """Turns by a noisy share of the angle that it sees. See ``CorrectiveAgent`` for the fields."""

    tolerance_deg: float = 42.0
    tolerance_spread: float = 0.46
    later_tolerance_deg: float = 39.0
    gain: float = 0.8
    gain_noise: float = 0.41
    wrong_way: float = 0.12
    answer_at_once: float = 0.19

    bounds: ClassVar[Bounds] = {
        "tolerance_deg": (5, 100),
        "tolerance_spread": (0, 1.2),
        "later_tolerance_deg": (5, 100),
        "gain": (0.3, 1.5),
        "gain_noise": (0, 1),
        "wrong_way": (0, 0.5),
        "answer_at_once": (0, 1),
    }

    def __post_init__(self) -> None:
        check_parameters(self, MotorControl.bounds, shares=("wrong_way", "answer_at_once"))

    def _movement_deg(self, seen_deg: Floats, z: Floats, u: Floats) -> Floats:
        way = np.where(u < self.wrong_way, -1, 1)
        return way * self.gain * np.exp(self.gain_noise * z) * seen_deg

    def _turns_deg(self, sight: Sight, n_trials: int, rng: np.random.Generator) -> Floats:
        factor = np.exp(self.tolerance_spread * rng.standard_normal(n_trials))
        limits_deg = self.tolerance_deg * factor, self.later_tolerance_deg * factor
        return turn_until_aligned(sight, self._movement_deg, limits_deg, self.answer_at_once, rng)
