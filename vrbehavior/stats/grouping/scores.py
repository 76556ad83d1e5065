"""A participant's score in a cell: the mean of a measure of single trials, or one of ``SCORES``."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data import measured
from vrbehavior.data.measured import having, trials_of
from vrbehavior.data.measures import VALUE, column_of
from vrbehavior.data.record import Record, contents_of
from vrbehavior.data.scores import (
    EX_GAUSSIAN,
    EZ_DIFFUSION,
    LOG_SLOPE,
    MEDIAN_SLOPE,
    SCORES,
    needs_of,
)
from vrbehavior.data.scores import SLOPE as SLOPE
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError, refuse
from vrbehavior.stats._estimators import decisions
from vrbehavior.stats._estimators.ex_gaussian import fit_ex_gaussian
from vrbehavior.stats.grouping.disparities import STRAIGHTENED, Disparities

_OWN = "own "


def kind_of(dv: str) -> str:
    """Return the kind of a score's basis, or "mean" for a measure of single trials."""
    return SCORES[dv].basis.kind if dv in SCORES else "mean"


def sources_of(dvs: Sequence[str]) -> list[str]:
    """Return the measures and columns from which some scores are made."""
    return [name for dv in dvs for name in (SCORES[dv].basis.sources if dv in SCORES else [dv])]


def limits_of(dv: str, trials: pd.DataFrame) -> tuple[float, float]:
    """Return the least and the most that a score of some ``usable`` trials can be."""
    return SCORES[dv].limits if dv in SCORES else measured.limits_of(dv, trials[VALUE])


def meant_by(data: Record, dv: str) -> str:
    """Return a measure's name. A user's "drift" comes before our score of that name."""
    return _OWN + dv if dv in SCORES and dv != SLOPE and dv in data else dv


def measured_trials(data: Record, *dvs: str) -> pd.DataFrame:
    """Return the trials with the measures that each score is made from, as ``trials_of`` does."""
    if SLOPE in dvs and SLOPE in data and contents_of(data).is_bare_table:  # such as a wide table
        what = f"the column name {SLOPE!r} is reserved for a measure fitted to single trials"
        raise refuse(what, "To analyse the values in your column, give it another name")
    theirs = {_OWN + name: data[name] for name in SCORES if _OWN + name in dvs and name in data}
    return trials_of(data.assign(**theirs) if theirs else data, *sources_of(dvs))


def check_per_trial(dv: str, purpose: str) -> None:
    """Refuse a score that only a set of trials has."""
    if dv in SCORES:
        what = (
            f"{purpose} needs a value for each trial, but the {words_of(dv)} is fitted to many "
            "trials at once"
        )
        raise refuse(
            what,
            f"For single trials, choose the measure {sources_of([dv])[0]}. To test {dv} itself, "
            "use anova or contrast",
        )


def usable(trials: pd.DataFrame, dv: str) -> pd.DataFrame:
    """Return the trials that count towards a score, with their values in ``VALUE``."""
    used, kind = having(trials, sources_of([dv])[0]), kind_of(dv)
    if kind == "line":
        used = used.dropna(subset="disparity_deg")
    if kind == "detection":
        # A time-out can count as an error, but it is neither a miss nor a false alarm.
        answered = used[["response_match", "rt_s"]].notna().any(axis=1)
        used = (used[answered] if answered.any() else used).dropna(subset="is_match")
    if used.empty:
        raise NoResultError(f"These trials give no {words_of(dv)}. {needs_of(dv)}")
    return used


class Points(NamedTuple):
    """What a score takes of each trial.

    For detection, ``y`` is whether the answer was right and ``flag`` whether the trial was a match.
    For a trade-off, ``y`` is the time of a correct answer or NaN, and ``flag`` whether it was one.
    """

    x_deg: Floats
    y: Floats
    flag: Floats

    @classmethod
    def of(cls, trials: pd.DataFrame, dv: str) -> Self:
        """Return those of ``usable`` trials."""
        x_deg, y = (trials[name].to_numpy(float) for name in ("disparity_deg", VALUE))
        if kind_of(dv) == "trade-off":
            return cls(x_deg, np.where(y == 1, trials[column_of("rt_s")], np.nan), y)
        is_detection = kind_of(dv) == "detection"
        return cls(x_deg, y, trials["is_match"].to_numpy(float) if is_detection else y)

    def take(self, rows: Integers | Flags) -> Self:
        """Return those of some trials."""
        return type(self)(*(column[rows] for column in self))


def group_means(group: Integers, y: Floats, n_groups: int, weights: Floats | None = None) -> Floats:
    """Return the mean of ``y`` in each group, or NaN for an empty one."""
    counts = np.bincount(group, weights, n_groups)
    sums = np.bincount(group, y if weights is None else weights * y, n_groups)
    return sums / np.where(counts > 0, counts, np.nan)


def group_medians(group: Integers, y: Floats, n: int, weights: Floats | None = None) -> Floats:
    """Return the median in each group. A value stands at the middle of its share of the weight."""
    order = np.lexsort([y, group])
    group, own = group[order], np.ones(len(y)) if weights is None else weights[order]
    totals = np.bincount(group, own, n)
    halves = np.cumsum(totals) - totals / 2
    return np.where(totals > 0, np.interp(halves, np.cumsum(own) - own / 2, y[order]), np.nan)


def group_slopes(group: Integers, x: Floats, y: Floats, n_groups: int) -> Floats:
    """Return the least-squares slope in each group, or NaN where ``x`` does not vary."""
    centred = x - group_means(group, x, n_groups)[group]
    variance = group_means(group, centred**2, n_groups)
    return group_means(group, centred * y, n_groups) / np.where(variance > 1e-18, variance, np.nan)


def _of_line(dv: str, group: Integers, x_deg: Floats, y: Floats, n: int) -> Floats:
    if dv == MEDIAN_SLOPE:
        levels = pd.factorize(x_deg)[0]
        _, first, cell = np.unique(levels * n + group, return_index=True, return_inverse=True)
        group, x_deg, y = group[first], x_deg[first], group_medians(cell, y, len(first))
    slopes = group_slopes(group, x_deg, y, n)
    if dv == "intercept_s":
        return group_means(group, y - slopes[group] * x_deg, n)
    return slopes if dv == LOG_SLOPE else 1000 * slopes


def _of_times(dv: str, group: Integers, y: Floats, n: int, weights: Floats | None) -> Floats:
    if dv not in EX_GAUSSIAN:
        return group_medians(group, y, n, weights)
    rows = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group, None, n)))
    fits = [fit_ex_gaussian(y[own], None if weights is None else weights[own]) for own in rows]
    return np.array(fits)[:-1, EX_GAUSSIAN.index(dv)]


def _counts(dv: str, group: Integers, points: Points, n: int) -> list[Floats]:
    """Return how many trials each group has of those that ``Basis.fewest`` is about."""
    parts = [points.flag, 1 - points.flag] if kind_of(dv) == "detection" else [~np.isnan(points.y)]
    return [np.bincount(group, part, n).astype(float) for part in parts]


def _of_detection(dv: str, accuracies: Sequence[Floats], counts: Sequence[Floats]) -> Floats:
    """Take the accuracy on match and on mirror trials, and their numbers."""
    on_match, on_mirror = np.clip(accuracies, 0, 1)
    found = decisions.detection(
        on_match * counts[0], counts[0], (1 - on_mirror) * counts[1], counts[1]
    )
    return np.asarray(found[("d_prime", "criterion").index(dv)])


def _of_trade_off(
    dv: str, accuracy: Floats, mean_s: Floats, spread_s2: Floats, n_all: Integers, n_timed: Floats
) -> Floats:
    """Take the accuracy, and the correct times' mean and mean squared deviation."""
    half_an_answer = 0.5 / n_all.clip(1)
    if dv not in EZ_DIFFUSION:
        return np.asarray(mean_s / accuracy.clip(half_an_answer, 1))
    accuracy = accuracy.clip(half_an_answer, 1 - half_an_answer)
    variance_s2 = spread_s2 * n_timed / (n_timed - 1).clip(1)
    return np.asarray(decisions.ez_diffusion(accuracy, mean_s, variance_s2)[EZ_DIFFUSION.index(dv)])


def _moments(group: Integers, y: Floats, n: int, weights: Floats) -> tuple[Floats, Floats]:
    """Return each group's mean and mean squared deviation of the values that are not missing."""
    weights, y = weights * ~np.isnan(y), np.nan_to_num(y)
    means = group_means(group, y, n, weights)
    return means, group_means(group, np.square(y - np.nan_to_num(means)[group]), n, weights)


def group_scores(dv: str, group: Integers, points: Points, n: int, *, part: float = 1) -> Floats:
    """Return the plain score of each of ``n`` groups of trials, or NaN where it has none.

    A group that is only a ``part`` of a cell, such as a half, needs that part of its trials.
    """
    (x_deg, y, flag), kind = points, kind_of(dv)
    if kind in ("mean", "line") or not len(y):
        is_line = kind == "line" and len(y)
        return _of_line(dv, group, x_deg, y, n) if is_line else group_means(group, y, n)
    counts = _counts(dv, group, points, n)
    is_enough = np.min(counts, axis=0) >= np.floor(part * SCORES[dv].basis.fewest).clip(1)
    if kind == "times":
        kept = is_enough[group]
        found = _of_times(dv, group[kept], y[kept], n, None) if kept.any() else np.zeros(n)
    elif kind == "detection":
        found = _of_detection(dv, [group_means(group, y, n, w) for w in (flag, 1 - flag)], counts)
    else:
        moments, n_all = _moments(group, y, n, np.ones(len(y))), np.bincount(group, None, n)
        found = _of_trade_off(dv, group_means(group, flag, n), *moments, n_all, counts[0])
    return np.where(is_enough, found, np.nan)


def _without_gaps(spread: Disparities, y: Floats) -> Floats:
    """Put what is usual for the unit and the disparity in the place of a missing value."""
    is_known, known = ~np.isnan(y), np.nan_to_num(y)
    own = np.nan_to_num(group_means(spread.unit, known, spread.unit.max() + 1, 1.0 * is_known))
    apart = known - own[spread.unit]
    effects = group_means(spread.level, apart, spread.level.max() + 1, 1.0 * is_known)
    return np.where(is_known, y, own[spread.unit] + np.nan_to_num(effects)[spread.level])


def reweighting(dv: str, spread: Disparities, is_meant: Flags) -> str:
    """Say what ``unit_scores`` does about the disparities of some units."""
    if kind_of(dv) == "line":
        return STRAIGHTENED if spread.bends_slopes else ""
    parts = spread.by_trial_type if kind_of(dv) == "detection" else [(None, spread, slice(None))]
    is_uneven = any((part.is_uneven & is_meant[units]).any() for _, part, units in parts)
    return parts[0][1].how if is_uneven else ""


def unit_scores(dv: str, spread: Disparities, points: Points) -> Floats:
    """Return each participant's score in each condition, with the disparities weighted alike."""
    kind, y, n = kind_of(dv), points.y, len(spread.first_of_unit)
    if kind == "mean":
        return spread.scores(y)
    if kind == "line":
        return _of_line(dv, spread.unit, points.x_deg, spread.straightened(y), n)
    if not reweighting(dv, spread, np.ones(n, bool)):
        return group_scores(dv, spread.unit, points, n)
    counts = _counts(dv, spread.unit, points, n)
    is_enough = np.min(counts, axis=0) >= SCORES[dv].basis.fewest
    if not is_enough.any():
        return np.full(n, np.nan)
    if kind == "detection":
        accuracies = np.full((2, n), np.nan)
        for own, (of_type, part, units) in zip(accuracies, spread.by_trial_type, strict=True):
            own[units] = part.scores(y[of_type])
        return np.where(is_enough, _of_detection(dv, list(accuracies), counts), np.nan)
    rows, shifts, weights = spread.evened(_without_gaps(spread, y))
    unit, times_s = spread.unit[rows], y[rows] + shifts
    if kind == "times":
        kept = is_enough[unit]
        return _of_times(dv, unit[kept], times_s[kept], n, weights[kept])
    moments, n_all = _moments(unit, times_s, n, weights), np.bincount(spread.unit)
    found = _of_trade_off(dv, spread.scores(points.flag), *moments, n_all, counts[0])
    varies = _moments(spread.unit, y, n, np.ones(len(y)))[1] > 1e-18
    return np.where(is_enough & (varies | (dv not in EZ_DIFFUSION)), found, np.nan)


def without_disparities(dv: str, spread: Disparities, points: Points) -> Points:
    """Take out of each trial what its unit's plain score owes to an uneven spread."""
    y = points.y - spread.due_to_disparities(_without_gaps(spread, points.y))
    if kind_of(dv) != "trade-off":
        return points._replace(y=y)
    return Points(points.x_deg, y, points.flag - spread.due_to_disparities(points.flag))
