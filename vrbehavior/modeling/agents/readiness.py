"""Each participant's readiness to act, from the trials in which they turned the object.

A participant of readiness r turns toward a goal θ with probability Φ((ln|θ| - ln t + r) / s),
where t is the stopping threshold and s its spread within a participant.
"""

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from vrbehavior._utils.arrays import Floats
from vrbehavior.modeling.agents.overlap import STEP_DEG, TURNS_DEG
from vrbehavior.modeling.agents.policy import DefaultPolicy, Percepts, goals_of

_GRID = np.linspace(-8, 8, 161)
_WIDE_SD = 3.0  # keeps the estimate finite for one who always or never acts, and moves no other


def chance_of_acting(tolerance_deg: float, spread: float, readiness: Floats) -> Floats:
    """Return the chance (goal, readiness) of beginning to turn."""
    size_deg = np.maximum(np.abs(TURNS_DEG), STEP_DEG / 4)[:, None]
    margin = np.log(size_deg / max(tolerance_deg, 1e-6)) + readiness
    return np.asarray(ndtr(margin / max(spread, 1e-6)))


def estimates(policy: DefaultPolicy, percepts: Percepts, acted: Floats) -> Floats:
    """Return each person's posterior mean readiness. ``acted`` is NaN where they could not act."""
    known, person = ~np.isnan(acted), percepts.person
    goals = goals_of(policy, percepts).chances[percepts.pair[known]]
    p = goals @ chance_of_acting(policy.tolerance_deg, policy.tolerance_spread, _GRID)
    terms = np.log(np.where(acted[known, None] == 1, p, 1 - p).clip(1e-4))
    sums = np.zeros((person.max() + 1, len(_GRID)))
    np.add.at(sums, person[known], terms)
    posterior = softmax(sums - 0.5 * (_GRID / _WIDE_SD) ** 2, axis=1)
    return np.where(np.bincount(person, known) > 0, posterior @ _GRID, np.nan)


def split_spread(policy: DefaultPolicy, percepts: Percepts, acted: Floats) -> tuple[float, float]:
    """Split the threshold's spread into SDs within and between people, so that total² = s² + b².

    b is chosen so that the share of trials with an action varies between people as much as it was
    seen to. That variance is var(p) + mean(p (1 - p) / n), for n trials at a chance p.
    """
    known, total = ~np.isnan(acted), policy.tolerance_spread
    n = np.bincount(percepts.person[known])
    shares = np.bincount(percepts.person[known], acted[known])[n > 0] / n[n > 0]
    if len(shares) < 2:
        return total, 0.0
    goals = goals_of(policy, percepts).chances[percepts.pair[known]].mean(axis=0)
    z = ndtri((np.arange(200) + 0.5) / 200)
    candidates, variances = total * np.linspace(0, 0.98, 25), []
    for b in candidates:
        p = goals @ chance_of_acting(policy.tolerance_deg, np.sqrt(total**2 - b**2), b * z)
        variances.append(p.var() + (p * (1 - p)).mean() * np.mean(1 / n[n > 0]))
    between = float(np.interp(shares.var(ddof=1), variances, candidates))
    return float(np.sqrt(total**2 - between**2)), between
