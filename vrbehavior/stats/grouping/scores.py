"""A participant's score in a cell: a measure's mean, the rotation slope, or an ex-Gaussian fit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.measured import having, trials_of
from vrbehavior.data.record import Record, contents_of
from vrbehavior.data.words import words_of
from vrbehavior.errors import quoted, refuse
from vrbehavior.stats._estimators.ex_gaussian import fit_ex_gaussian
from vrbehavior.stats.grouping.disparities import Disparities

SLOPE = "slope_ms_per_deg"
EX_GAUSSIAN = ("exgauss_mu_s", "exgauss_sigma_s", "exgauss_tau_s")
ENOUGH_FOR_EX_GAUSSIAN = 40  # trials
OF_TIMES = (SLOPE, *EX_GAUSSIAN)  # the scores that no single trial has


def sources_of(dvs: Sequence[str]) -> list[str]:
    """Return the measures and columns from which some scores are made."""
    sources = ["rt_s" if dv in OF_TIMES else dv for dv in dvs]
    return [*sources, "disparity_deg"] if SLOPE in dvs else sources


def measured_trials(data: Record, *dvs: str) -> pd.DataFrame:
    """Return the trials with the measure that each score is made from, as ``trials_of`` does."""
    for dv in dvs:
        if dv in OF_TIMES and dv in data and contents_of(data).is_bare_table:
            what = f"the column name {quoted(dv)} is reserved for a measure fitted to single trials"
            raise refuse(what, "To analyse the values in your column, give it another name")
    return trials_of(data, *sources_of(dvs))


def check_per_trial(dv: str, purpose: str) -> None:
    """Refuse a score that only a set of trials has."""
    if dv in OF_TIMES:
        what = (
            f"{purpose} needs a value for each trial, but the {words_of(dv)} is fitted to many "
            "trials at once"
        )
        raise refuse(
            what,
            f"To model the response times of single trials, choose the measure rt_s. To test {dv} "
            "itself, use anova or contrast",
        )


def few_trials_note(fewest_trials: float) -> str:
    """Return a warning if some ex-Gaussian fit had too few trials, and otherwise nothing."""
    if not fewest_trials < ENOUGH_FOR_EX_GAUSSIAN:
        return ""
    return (
        f"Ex-Gaussian parameters are unreliable below {ENOUGH_FOR_EX_GAUSSIAN} trials, and one "
        f"participant's fit had only {fewest_trials:.0f}. Pool conditions, so that each fit has "
        "more trials."
    )


def usable(trials: pd.DataFrame, dv: str) -> pd.DataFrame:
    """Return the trials that count towards a score, with their values in ``VALUE``."""
    if dv == SLOPE:
        return having(trials, "rt_s").dropna(subset="disparity_deg")
    return having(trials, "rt_s" if dv in EX_GAUSSIAN else dv)


def group_means(group: Integers, y: Floats, n_groups: int) -> Floats:
    """Return the mean of ``y`` in each group, or NaN for an empty one."""
    counts = np.bincount(group, minlength=n_groups)
    return np.bincount(group, y, n_groups) / np.where(counts > 0, counts, np.nan)


def group_slopes(group: Integers, x: Floats, y: Floats, n_groups: int) -> Floats:
    """Return the least-squares slope in each group, or NaN where ``x`` does not vary."""
    centred = x - group_means(group, x, n_groups)[group]
    variance = group_means(group, centred**2, n_groups)
    return group_means(group, centred * y, n_groups) / np.where(variance > 1e-18, variance, np.nan)


def group_scores(
    dv: str,
    group: Integers,
    disparity_deg: Floats,
    y: Floats,
    n: int,
    weights: Floats | None = None,
) -> Floats:
    """Return the plain score of each of ``n`` groups of trials, or NaN where it has none.

    ``weights``, which sum to 1 in each group, are for an ex-Gaussian fit.
    """
    if dv == SLOPE:
        return 1000 * group_slopes(group, disparity_deg, y, n)
    if dv in EX_GAUSSIAN:
        rows = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group, None, n)))
        fits = [fit_ex_gaussian(y[own], None if weights is None else weights[own]) for own in rows]
        return np.array(fits)[:-1, EX_GAUSSIAN.index(dv)]
    return group_means(group, y, n)


def plain_scores(dv: str, spread: Disparities, y: Floats) -> Floats:
    """Return each participant's score in each condition, from their trials as they are."""
    return group_scores(dv, spread.unit, spread.x_deg, y, len(spread.first_of_unit))


def unit_scores(dv: str, spread: Disparities, y: Floats) -> Floats:
    """Return each participant's score in each condition, with the disparities weighted alike."""
    unit, n = spread.unit, len(spread.first_of_unit)
    if dv == SLOPE:
        return plain_scores(dv, spread, spread.straightened(y))
    if dv not in EX_GAUSSIAN:
        return spread.scores(y)
    if not spread.is_uneven.any():
        return plain_scores(dv, spread, y)
    # Weights cannot supply a disparity that a unit lacks, so its times are moved to the right mean.
    shift = spread.scores(y) - np.bincount(unit, spread.trial_weights * y)
    return group_scores(dv, unit, spread.x_deg, y + shift[unit], n, spread.trial_weights)
