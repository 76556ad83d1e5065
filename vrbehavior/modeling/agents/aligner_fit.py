"""The counts to which an aligner is fitted: of every trial, and of where mirror trials end."""

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.measures import TrialArrays
from vrbehavior.modeling import fitting, histograms
from vrbehavior.modeling.agent import Columns
from vrbehavior.modeling.agents.overlap import N_STEPS, STEP_DEG

_FIRST_EDGES_DEG = (-135, -67.5, 0, 45, 90, 135, 180)
_TOTAL_EDGES_DEG = (60, 120, 180, 270, 360)
_RESIDUAL_EDGES_DEG = (10, 22.5, 45, 67.5, 112.5, 150)
_SIGNED_EDGES_DEG = (-165, -135, -45, -20, -5, 5, 20, 45, 135, 165)
_RANK_EDGES = (0.05, 0.15, 0.3, 0.5, 0.75)


def every_trial_counts(task: histograms.Task, misfit: Floats) -> fitting.Counts:
    """Return the function that counts a run. ``misfit`` is d(θ) of each trial (trial, step)."""
    kind = (task.stimuli["is_match"] == 0).astype(np.int64)
    n_cells = 2 * len(task.disparities_deg)
    cells = 2 * task.disparity + kind
    ranks = misfit.argsort(axis=1).argsort(axis=1) / N_STEPS
    needed_deg = task.stimuli["target_deg"] - task.stimuli["movable_deg"]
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
