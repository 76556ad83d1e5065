"""What an aligner's fit counts, and what it works out by formula."""

import numpy as np
import scipy.optimize
from scipy.special import ndtr

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.measures import TrialArrays
from vrbehavior.modeling import fitting, histograms
from vrbehavior.modeling.agent import Columns, column
from vrbehavior.modeling.agents import readiness
from vrbehavior.modeling.agents.clock import Effort
from vrbehavior.modeling.agents.overlap import N_STEPS, STEP_DEG, TURNS_DEG
from vrbehavior.modeling.agents.policy import DefaultPolicy, Percepts, goals_of

_LEAST_CHANCE = 0.02  # in a fit, no answer counts as less likely than this
_FIRST_EDGES_DEG = (-135, -67.5, 0, 45, 90, 135, 180)
_TOTAL_EDGES_DEG = (60, 120, 180, 270, 360)
_RESIDUAL_EDGES_DEG = (10, 22.5, 45, 67.5, 112.5, 150)
_SIGNED_EDGES_DEG = (-165, -135, -45, -20, -5, 5, 20, 45, 135, 165)
_RANK_EDGES = (0.05, 0.15, 0.3, 0.5, 0.75)


def every_trial_counts(task: histograms.Task, misfit: Floats) -> fitting.Counts:
    """Return the function that counts a run. ``misfit`` is d(θ) of each trial (trial, step)."""
    kind = (column(task.stimuli, "is_match") == 0).astype(np.int64)
    n_cells = 2 * len(task.disparities_deg)
    cells = 2 * task.disparity + kind
    ranks = misfit.argsort(axis=1).argsort(axis=1) / N_STEPS
    needed_deg = column(task.stimuli, "target_deg") - column(task.stimuli, "movable_deg")
    shorter_way = np.where(np.sin(np.radians(needed_deg)) < -1e-6, -1, 1)

    def counts(run: TrialArrays, trial: Integers) -> Columns:
        cell, is_mirror, n_actions = cells[trial], kind[trial], run.measure("n_actions")
        residual_deg = run.if_acted(run.measure("residual_deg"))
        landed = np.flatnonzero((is_mirror == 1) & ~np.isnan(residual_deg))
        turned_deg, one_cell = residual_deg[landed] + needed_deg[trial[landed]], landed * 0
        rank = ranks[trial[landed], np.rint(turned_deg / STEP_DEG).astype(np.int64) % N_STEPS]
        first_deg = run.first("amplitude_deg") * shorter_way[trial]
        total_deg, count = run.measure("total_amplitude_deg"), histograms.count
        return {
            "n_actions": count(n_actions, (1, 2, 3, 4), cell, n_cells),
            "first": count(first_deg, _FIRST_EDGES_DEG, cell, n_cells),
            "total": count(total_deg, _TOTAL_EDGES_DEG, is_mirror, 2),
            "residual": count(np.abs(residual_deg), _RESIDUAL_EDGES_DEG, cell, n_cells),
            "side": count(residual_deg, _SIGNED_EDGES_DEG, is_mirror, 2),
            "correct": count(run.measure("correct"), (1,), 2 * cell + (n_actions > 0), 2 * n_cells),
            "accuracy": count(run.measure("correct"), (1,), is_mirror, 2),
            "landing": np.bincount(histograms.landing_bin(residual_deg[landed]), minlength=12),
            "overlap": count(rank, _RANK_EDGES, one_cell, 1),
        }

    return counts


def expected_effort(policy: DefaultPolicy, percepts: Percepts) -> Effort:
    """Return the doubt, and the mean goal given that the object was not turned."""
    goals, has_stick = goals_of(policy, percepts), percepts.has_stick
    spread = np.hypot(policy.tolerance_spread, policy.readiness_spread)
    stays = 1 - readiness.chance_of_acting(policy.tolerance_deg, spread, np.zeros(1)).T
    weight = goals.chances[percepts.pair] * np.where(has_stick[:, None], stays + 1e-9, 1)
    mean_deg = weight @ np.abs(TURNS_DEG) / weight.sum(axis=1)
    return Effort(goals.doubt[percepts.pair], mean_deg, has_stick)


def no_stick_noise(policy: DefaultPolicy, percepts: Percepts, says_match: Floats) -> float:
    """Maximise the answers' likelihood, in which P(same) = Φ((criterion - min d) / noise)."""
    goals, known = goals_of(policy, percepts), ~percepts.has_stick & ~np.isnan(says_match)
    margin = (policy.criterion - goals.least_misfit)[:, None]

    def surprise(imagery_noise: float) -> float:
        noise = policy.judgement_noise + imagery_noise * np.abs(TURNS_DEG) / 180 + 1e-9
        p = (goals.chances * ndtr(margin / noise)).sum(axis=1)[percepts.pair]
        return float(-np.log(np.where(says_match == 1, p, 1 - p)[known].clip(_LEAST_CHANCE)).sum())

    if not known.any():
        return policy.no_stick_imagery_noise
    return float(scipy.optimize.minimize_scalar(surprise, bounds=(0, 2)).x)
