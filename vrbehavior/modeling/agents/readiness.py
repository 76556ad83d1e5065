"""Whether the default policy begins to turn, by formula, and what that says of each participant.

A participant of readiness r turns toward a goal θ with probability Φ((ln|θ| - ln t + r) / s),
where t is the stopping threshold and s its spread within a participant.
"""

from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri, softmax

from vrbehavior._utils.arrays import Floats
from vrbehavior.modeling.agents.clock import Effort, bent_deg
from vrbehavior.modeling.agents.overlap import STEP_DEG, TURNS_DEG
from vrbehavior.modeling.agents.percepts import Percepts
from vrbehavior.modeling.agents.policy import DefaultPolicy, goals_of
from vrbehavior.modeling.choosing import Pairs
from vrbehavior.modeling.fitting.estimates import Estimates
from vrbehavior.modeling.fitting.pooling import pooled_estimates
from vrbehavior.modeling.fitting.problems import Problem
from vrbehavior.stats.grouping.tables import Row

Policy = TypeVar("Policy", bound=DefaultPolicy)

_SIZES_DEG = np.maximum(np.abs(TURNS_DEG), STEP_DEG / 4)  # the mean within each step
_GRID = np.linspace(-8, 8, 161)
_NORMAL = ndtri((np.arange(80) + 0.5) / 80)  # equally likely values of a normal deviate
_WIDE_SD = 3.0  # keeps the estimate finite for one who always or never acts, and moves no other


def chance_of_acting(tolerance_deg: float, spread: float, readiness: Floats) -> Floats:
    """Return the chance (goal, readiness) of beginning to turn."""
    size_deg = _SIZES_DEG[:, None]
    margin = np.log(size_deg / max(tolerance_deg, 1e-6)) + readiness
    return np.asarray(ndtr(margin / max(spread, 1e-6)))


def expected_effort(
    policy: DefaultPolicy, pairs: Pairs, percepts: Percepts, angle_power: float
) -> Effort:
    """Return each trial's doubt, and the mean and SD of its goal if the object was not turned."""
    goals, has_stick = goals_of(policy, percepts), percepts.has_stick
    spread = np.hypot(policy.tolerance_spread, policy.readiness_spread)
    stays = 1 - chance_of_acting(policy.tolerance_deg, spread, np.zeros(1)).T
    weight = np.array([goals.no_stick_chances, goals.chances * (stays + 1e-9)])
    # Without a stick, the best fit often has all the chance, so the width of its step matters.
    size_deg = bent_deg(np.array([_SIZES_DEG, np.abs(TURNS_DEG)]), angle_power)[..., None]
    moments = ((weight @ size_deg**k)[..., 0] / weight.sum(axis=2) for k in (1, 2))
    mean_deg, square = (x[has_stick.astype(int), percepts.pair] for x in moments)
    sd_deg = np.sqrt(np.maximum(square - mean_deg**2, 0))
    effort = Effort(goals.doubt[percepts.pair], mean_deg, has_stick, sd_deg, percepts.trial_loads)
    return effort.of_trials(pairs, percepts.closeness)


class _Acting:
    """Whether people acted in each trial, beside the goals that the policy would draw there."""

    def __init__(self, policy: DefaultPolicy, percepts: Percepts, acted: Floats) -> None:
        known = ~np.isnan(acted)
        self._goals = goals_of(policy, percepts).chances[percepts.pair[known]]
        self._acted, self._tolerance_deg = acted[known, None] == 1, policy.tolerance_deg
        self._whose = percepts.person[known] == np.arange(percepts.person.max() + 1)[:, None]
        self.could_act = self._whose.any(axis=1)

    def log_likelihoods(self, spread: float, readiness: Floats) -> Floats:
        """Return each person's log likelihood (person, readiness)."""
        p = self._goals @ chance_of_acting(self._tolerance_deg, spread, readiness)
        return np.asarray(self._whose @ np.log(np.where(self._acted, p, 1 - p).clip(1e-4)))


def estimates(policy: DefaultPolicy, percepts: Percepts, acted: Floats) -> Floats:
    """Return each person's readiness, drawn toward the others'. NaN if they could not act."""
    acting = _Acting(policy, percepts, acted)
    heights = acting.log_likelihoods(policy.tolerance_spread, _GRID)
    posterior = softmax(heights - 0.5 * (_GRID / _WIDE_SD) ** 2, axis=1)
    mean = np.where(acting.could_act, posterior @ _GRID, np.nan)
    return pooled_estimates(mean, np.maximum(posterior @ _GRID**2 - mean**2, 1e-3), _WIDE_SD)


def split_spread(
    policy: Policy, percepts: Percepts, acted: Floats, total: Row, context: Row
) -> tuple[Policy, Estimates]:
    """Split the threshold's spread into SDs within and between people, so that whole² = s² + b².

    b maximises the likelihood of who acted when. ``total`` is the row of the whole spread.
    """
    acting, whole = _Acting(policy, percepts, acted), policy.tolerance_spread
    if acting.could_act.sum() < 2:
        return policy, {}

    def within(policy: Policy) -> float:
        return float(np.sqrt(whole**2 - policy.readiness_spread**2))

    def of_people(policy: Policy) -> Floats:
        heights = acting.log_likelihoods(within(policy), policy.readiness_spread * _NORMAL)
        return np.asarray(logsumexp(heights[acting.could_act], axis=1))

    bounds, person = {"readiness_spread": (0, 0.98 * whole)}, np.arange(acting.could_act.sum())
    problem = Problem.exact(policy, bounds, of_people, person)
    policy, rows = problem.solve(np.array([[0.3], [0.6], [0.85]]), context)
    policy, between = replace(policy, tolerance_spread=within(policy)), rows["readiness_spread"]
    if "estimate" not in total or "estimate" not in between:
        return policy, rows | {"tolerance_spread": between if "estimate" in total else total}
    # By the delta method, s ds = whole d(whole) - b db.
    terms = [row["estimate"] * (row["ci_high"] - row["ci_low"]) / 2 for row in (total, between)]
    s = policy.tolerance_spread
    margin = float(np.hypot(*terms)) / s
    row = total | {"estimate": s, "ci_low": max(s - margin, 0), "ci_high": s + margin}
    return policy, rows | {"tolerance_spread": row}
