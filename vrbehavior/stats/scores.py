"""A participant's score in a cell: the mean of a per-trial measure, or the rotation slope."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.measures import VALUE, having, trials_of
from vrbehavior.data.record import Record

SLOPE = "slope_ms_per_deg"
USUAL_ACTION_MEASURES = (
    "n_actions",
    "acted",
    "planning_s",
    "action_s",
    "decision_s",
    "absolute_residual_deg",
)


def measured_trials(data: Record, *dvs: str) -> pd.DataFrame:
    """Return the trials with the measure that each score is made from, as ``trials_of`` does."""
    return trials_of(data, *("rt_s" if dv == SLOPE else dv for dv in dvs))


def usable(trials: pd.DataFrame, dv: str) -> pd.DataFrame:
    """Return the trials that count towards a score, with their values in ``VALUE``."""
    if dv == SLOPE:
        return having(trials, "rt_s").dropna(subset="disparity_deg")
    return having(trials, dv)


def group_means(group: Integers, y: Floats, n_groups: int) -> Floats:
    """Return the mean of ``y`` in each group, or NaN for an empty one."""
    counts = np.bincount(group, minlength=n_groups)
    return np.bincount(group, y, n_groups) / np.where(counts > 0, counts, np.nan)


def group_slopes(group: Integers, x: Floats, y: Floats, n_groups: int) -> Floats:
    """Return the least-squares slope in each group, or NaN where ``x`` does not vary."""
    centred = x - group_means(group, x, n_groups)[group]
    variance = group_means(group, centred**2, n_groups)
    return group_means(group, centred * y, n_groups) / np.where(variance > 1e-18, variance, np.nan)


def group_scores(dv: str, group: Integers, disparity_deg: Floats, y: Floats, n: int) -> Floats:
    """Return the score of each of ``n`` groups of trials, or NaN where it has none."""
    if dv == SLOPE:
        return 1000 * group_slopes(group, disparity_deg, y, n)
    return group_means(group, y, n)


def cell_values(used: pd.DataFrame, dv: str, cells: Sequence[str]) -> "pd.Series[float]":
    """Return each participant's score in each cell that gives one, from ``usable`` trials."""
    used = used.dropna(subset=list(cells)) if cells else used
    groups = used.groupby(["participant", *cells], observed=True)
    x, y = used["disparity_deg"].to_numpy(), used[VALUE].to_numpy()
    scores = group_scores(dv, groups.ngroup().to_numpy(), x, y, groups.ngroups)
    return pd.Series(scores, groups.size().index).dropna()
