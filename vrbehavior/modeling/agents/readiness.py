"""Each participant's readiness to act, from the trials in which they turned the object.

A participant of readiness r turns toward a goal θ with probability Φ((ln|θ| - ln t + r) / s),
where t is the stopping threshold and s its spread within a participant.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.modeling.agents.overlap import STEP_DEG, TURNS_DEG

_GRID = np.linspace(-8, 8, 161)
_WIDE_SD = 3.0  # keeps the estimate finite for one who always or never acts, and moves no other


def chance_of_acting(tolerance_deg: float, spread: float, readiness: Floats) -> Floats:
    """Return the chance (goal, readiness) of beginning to turn."""
    size_deg = np.maximum(np.abs(TURNS_DEG), STEP_DEG / 4)[:, None]
    margin = np.log(size_deg / max(tolerance_deg, 1e-6)) + readiness
    return np.asarray(ndtr(margin / max(spread, 1e-6)))


@dataclass(frozen=True)
class Evidence:
    """For each trial: the chance of each goal, whether the person acted (or NaN), and who."""

    chances: Floats
    acted: Floats
    person: Integers

    def estimates(self, tolerance_deg: float, spread: float) -> Floats:
        """Return each person's posterior mean readiness, or NaN if they could never act."""
        known = ~np.isnan(self.acted)
        p = self.chances[known] @ chance_of_acting(tolerance_deg, spread, _GRID)
        terms = np.log(np.where(self.acted[known, None] == 1, p, 1 - p).clip(1e-4))
        sums = np.zeros((self.person.max() + 1, len(_GRID)))
        np.add.at(sums, self.person[known], terms)
        posterior = softmax(sums - 0.5 * (_GRID / _WIDE_SD) ** 2, axis=1)
        could_act = np.bincount(self.person, ~np.isnan(self.acted)) > 0
        return np.where(could_act, posterior @ _GRID, np.nan)

    def split_spread(self, tolerance_deg: float, total: float) -> tuple[float, float]:
        """Split a spread into SDs within and between people, so that total² = s² + b².

        b is chosen so that the share of trials with an action varies between people as much as
        it was seen to. That variance is var(p) + mean(p (1 - p) / n), for n trials at a chance p.
        """
        known = ~np.isnan(self.acted)
        n = np.bincount(self.person[known])
        shares = np.bincount(self.person[known], self.acted[known])[n > 0] / n[n > 0]
        if len(shares) < 2:
            return total, 0.0
        goals, per_trial = self.chances[known].mean(axis=0), np.mean(1 / n[n > 0])
        z = ndtri((np.arange(200) + 0.5) / 200)
        candidates, variances = total * np.linspace(0, 0.98, 25), []
        for b in candidates:
            p = goals @ chance_of_acting(tolerance_deg, np.sqrt(total**2 - b**2), b * z)
            variances.append(p.var() + (p * (1 - p)).mean() * per_trial)
        between = float(np.interp(shares.var(ddof=1), variances, candidates))
        return float(np.sqrt(total**2 - between**2)), between
