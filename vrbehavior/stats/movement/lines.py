"""A straight line for each participant in each cell, and a row for the mean of what it gives."""

from typing import NamedTuple, Self

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.grouping.cells import SAME_PEOPLE, TOO_FEW, Cells
from vrbehavior.stats.grouping.disparities import WEIGHTED_ALIKE
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import Row

FEWEST_POINTS = 5


class Lines(NamedTuple):
    """Each unit's least-squares line, which is NaN where its points cannot give one."""

    slope: Floats
    intercept: Floats
    slope_se: Floats
    residual_sd: Floats
    r_squared: Floats
    n: Floats
    is_weighted: bool

    @classmethod
    def of(cls, cells: Cells, trial: Integers, x: Floats, y: Floats, least_range: float) -> Self:
        """Fit points, each of which belongs to one ``trial`` of the cells, by its position there.

        A line through a curve depends on where its points lie. So where the cells differ in their
        disparities, those are weighted alike.
        """
        spread, n_units = cells.disparities, len(cells.cell)
        is_weighted = spread.differ_between_conditions and bool(spread.is_uneven.any())
        unit = spread.unit[trial]
        weights = spread.trial_weights[trial] if is_weighted else np.ones(len(trial))
        low, high = np.full((2, n_units), np.nan)
        np.fmin.at(low, unit, x)
        np.fmax.at(high, unit, x)
        n = np.bincount(unit, minlength=n_units).astype(float)
        fits = (n >= FEWEST_POINTS) & (high - low >= least_range)
        total = np.where(fits, np.bincount(unit, weights, n_units), np.nan)

        def mean(values: Floats) -> Floats:
            return np.asarray(np.bincount(unit, weights * values, n_units) / total)

        dx, dy = x - mean(x)[unit], y - mean(y)[unit]
        slope = mean(dx * dy) / mean(dx**2)
        unexplained = mean((dy - slope[unit] * dx) ** 2)
        variance = unexplained / (n - 2).clip(1)
        r_squared = 1 - unexplained / np.where(mean(dy**2) > 1e-18, mean(dy**2), np.nan)
        sds = np.sqrt(variance / mean(dx**2)), np.sqrt(variance * n)
        return cls(slope, mean(y) - slope * mean(x), *sds, r_squared, n, is_weighted)


class MeansOfUnits:
    """The mean in each cell of a score that each unit has, or lacks, adjusted for who has it."""

    def __init__(self, cells: Cells, scores: Floats) -> None:
        self._cells, self._scores = cells, scores
        self._means = None
        if "participant" not in cells.factors and not np.isnan(scores).all():
            self._means = cells.means(scores)

    def estimate(self, cell: int) -> float:
        """Return one cell's mean."""
        if self._means is None:
            return float(self._scores[self._cells.cell == cell][0])
        return float(self._means["estimate"].iloc[cell])

    def row(self, sample: Sample, cell: int, needed: str, *, is_tested: bool = False) -> Row:
        """Return one cell's mean with its interval, and narrow the sample to those with a score."""
        has = (self._cells.cell == cell) & ~np.isnan(self._scores)
        if not has.any():
            raise NoResultError(
                f"No participant has {needed}{sample.where}, as this estimate needs. Pool "
                "conditions, or include more trials."
            )
        people = self._cells.units()["participant"][has]
        sample.keep_people(sample.trials(), people, f"did not have {needed}{sample.where}")
        if self._means is not None and self._means["has_too_few"].iloc[cell]:
            raise NoResultError(TOO_FEW)
        if self._means is None or has.sum() < 2:
            return intervals.without_interval(self.estimate(cell), "one participant")
        own = self._means.iloc[cell]
        sample.adjusted(SAME_PEOPLE if own["is_adjusted"] else "")
        interval = intervals.t_test if is_tested else intervals.t_interval
        return interval(own["estimate"], own["se"], own["n"] - 1) | {"sd_participants": own["sd"]}


def slope_row(sample: Sample, lines: Lines, means: MeansOfUnits, cells: Cells, needed: str) -> Row:
    """Return the sample's mean slope with its test or, in a participant's row, their own."""
    cell = cells.number_of(sample.rows)
    row = means.row(sample, cell, needed, is_tested=True)
    (units,) = np.nonzero((cells.cell == cell) & ~np.isnan(lines.slope))
    if lines.is_weighted and cells.reweighting(cell):
        sample.adjusted(WEIGHTED_ALIKE)
    if "participant" in cells.factors:
        slope, se, n = (own[units[0]] for own in (lines.slope, lines.slope_se, lines.n))
        row = intervals.t_test(slope, se, n - 2)
    r_squared = lines.r_squared[units][~np.isnan(lines.r_squared[units])]
    return row | {
        "r_squared": r_squared.mean() if len(r_squared) else np.nan,
        "n_fitted": lines.n[units].sum(),
    }
