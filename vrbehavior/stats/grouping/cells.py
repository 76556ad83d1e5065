"""The second rule of every comparison: cells that are compared are adjusted for who is in them.

If only slow people act at 60°, or only quick people reach the last trials, a plain mean of those
who are there would show the change of people as an effect of the condition.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse
from scipy.special import stdtrit

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data.measures import VALUE
from vrbehavior.stats._estimators import adjustment
from vrbehavior.stats.grouping.disparities import Disparities
from vrbehavior.stats.grouping.levels import numbered
from vrbehavior.stats.grouping.scores import (
    Points,
    group_scores,
    limits_of,
    reweighting,
    unit_scores,
)

SAME_PEOPLE = "the result was adjusted for which participants had trials in each condition"
TOO_FEW = (
    "Too few of the participants have trials in this condition to tell what its mean would be for "
    "all of them. Pool it with other conditions, or leave it out."
)
_STIMULUS = ("disparity_deg", "is_match")
_ENOUGH_TO_LINK = 3  # participants that two cells share
_ENOUGH_TO_STAND_IN = 5  # participants, for more than three times as many who are missing


def linked_cells(has: Flags) -> Iterator[tuple[Integers, Integers]]:
    """Yield the participants and cells of each set that is compared within participants.

    ``has`` says who is in which cell. Two cells are linked if they share three participants, or
    half of the smaller. So groups stay apart, even if someone moved from one to the other.
    """
    members, sizes = scipy.sparse.csr_array(has, dtype=float), has.sum(axis=0)
    shared = (members.T @ members).tocoo()
    enough = np.minimum(np.minimum(sizes[shared.row], sizes[shared.col]) / 2, _ENOUGH_TO_LINK)
    shared.data = shared.data >= enough
    shared.eliminate_zeros()
    sets = adjustment.connected(shared)
    for number in np.unique(sets[sizes > 0]):
        cells = np.flatnonzero(sets == number)
        yield np.flatnonzero(has[:, cells].any(axis=1)), cells


def _completed(has: Flags, scores: Floats, stimulus: Integers) -> Floats:
    """Return a full table of participants by linked cells, whose columns have the adjusted means.

    Slow people are slower by more at large disparities. So what someone lacks is taken from their
    other cells of the same ``stimulus`` first, and only failing those from all their cells.
    """
    if has.all():
        return scores
    has, scores = has.copy(), scores.copy()
    for same in (np.flatnonzero(stimulus == number) for number in np.unique(stimulus)):
        for people, cells in linked_cells(has[:, same]) if 1 < len(same) < len(stimulus) else ():
            own = np.ix_(people, same[cells])
            scores[own], has[own] = adjustment.pseudo_scores(has[own], scores[own]), True
    return adjustment.pseudo_scores(has, scores)


def _unsupported(has: Flags, scores: Floats, means: Floats) -> Flags:
    """Return which linked cells have too few participants for their adjusted ``means``.

    The adjustment adds each person's level, but slow people also have larger effects. So a cell
    with under a quarter as many as the fullest needs five, and a mean among the real scores.
    """
    n, real = has.sum(axis=0), scores[has]
    is_beyond = ((means < real.min(axis=0) - 1e-9) | (means > real.max(axis=0) + 1e-9)).all(axis=1)
    return np.asarray((4 * n < n.max()) & ((n < _ENOUGH_TO_STAND_IN) | is_beyond))


class Cells:
    """Trials that have a measure, in ``VALUE``, in the cells of a table or of a figure."""

    def __init__(self, trials: pd.DataFrame, dv: str, factors: Sequence[str]) -> None:
        self.trials, self.dv, self.factors = trials, dv, list(factors)
        self.disparities = Disparities(trials, factors)
        self._cell, first = numbered(trials, factors), self.disparities.first_of_unit
        self.person, self.cell = self.disparities.person[first], self._cell[first]  # of each unit

    def number_of(self, labels: Integers) -> int:
        """Return the cell of some trials, by their labels in the index. Not all need be here."""
        positions = self.trials.index.get_indexer(pd.Index(labels))
        return int(self._cell[positions.max()])

    def keys(self) -> pd.DataFrame:
        """Return each cell's levels."""
        first = np.unique(self._cell, return_index=True)[1]
        return self.trials[self.factors].take(first).reset_index(drop=True)

    def units(self) -> pd.DataFrame:
        """Return each unit's participant and levels."""
        columns = list(dict.fromkeys(["participant", *self.factors]))
        return self.trials[columns].take(self.disparities.first_of_unit).reset_index(drop=True)

    @cached_property
    def scores(self) -> Floats:
        """Each participant's score in each of their cells, or NaN where their trials give none."""
        return unit_scores(self.dv, self.disparities, Points.of(self.trials, self.dv))

    @cached_property
    def plain_scores(self) -> Floats:
        """The same from the trials as they are, whatever their disparities."""
        points = Points.of(self.trials, self.dv)
        return group_scores(self.dv, self.disparities.unit, points, len(self.cell))

    @cached_property
    def straightened(self) -> "pd.Series[float]":
        """The trials' values, ready for slopes that are compared between the cells."""
        return pd.Series(
            self.disparities.straightened(self.trials[VALUE].to_numpy()), self.trials.index
        )

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The least and the most that a mean of the scores can be."""
        return limits_of(self.dv, self.trials)

    def reweighting(self, cell: int | None = None) -> str:
        """Say what was done about the disparities in the scores of one cell, or of any."""
        return reweighting(self.dv, self.disparities, (self.cell == cell) | (cell is None))

    def means(self, scores: Floats) -> pd.DataFrame:
        """Return each cell's mean of the units' scores, as if everyone had been in the cell.

        ``estimate``, ``se`` and ``margin`` are the mean, its standard error and the half-width of
        its 95% interval. ``n`` and ``sd`` are those of the scores that the cell has, and
        ``is_adjusted`` says that someone is missing. ``has_too_few`` says that so many are that the
        mean is unknown. Scores with a row for each unit, such as curves, give a row for each cell
        and point, in an index of both.
        """
        has = np.zeros((self.person.max() + 1, self.cell.max() + 1), bool)
        values = scores.reshape(len(scores), -1)
        table = np.zeros((*has.shape, values.shape[1]))
        has[self.person, self.cell] = ~np.isnan(values).any(axis=1)
        table[self.person, self.cell] = np.nan_to_num(values)
        n = has.sum(axis=0)[:, None] + np.zeros(values.shape[1])
        estimate, variance, n_linked = (np.full(n.shape, np.nan) for _ in range(3))
        stimulus = numbered(self.keys(), [name for name in self.factors if name in _STIMULUS])
        for people, cells in linked_cells(has):
            present, real = has[np.ix_(people, cells)], table[np.ix_(people, cells)]
            own = _completed(present, real, stimulus[cells])
            estimate[cells], n_linked[cells] = own.mean(axis=0), len(people)
            variance[cells] = own.var(axis=0) / len(people)
            unknown = cells[_unsupported(present, real, estimate[cells])]
            estimate[unknown] = variance[unknown] = np.nan
        df = np.where(n > 1, n - 1, np.nan)
        squares = has[..., None] * (table - table.sum(axis=0) / n.clip(1)) ** 2
        se = np.sqrt(variance * n / df)
        columns = {"estimate": estimate, "se": se, "margin": se * stdtrit(df, 0.975), "n": n}
        columns |= {"sd": np.sqrt(squares.sum(axis=0) / df), "is_adjusted": n < n_linked}
        columns["has_too_few"] = (n > 0) & np.isnan(estimate)
        index = pd.MultiIndex.from_product([*map(range, n.shape)]) if scores.ndim > 1 else None
        return pd.DataFrame({name: column.ravel() for name, column in columns.items()}, index)

    def histogram_weights(self) -> Floats | None:
        """Return trials' weights that give all cells the same participants and disparities.

        A distribution cannot be adjusted as a mean can, so what some cell lacks gets no weight in
        the others. If that would leave a cell empty, or under a quarter of the participants,
        there are no such weights.
        """
        spread = self.disparities
        has = np.zeros((self.person.max() + 1, self.cell.max() + 1), bool)
        has[self.person, self.cell] = True
        weights = spread.weights * (spread.counts > 0)
        for _, cells in linked_cells(has):
            units = np.flatnonzero(np.isin(self.cell, cells))
            is_absent = (spread.counts[units] == 0) & (spread.targets[units] > 0)
            lacks = adjustment.summed(self.person[units], is_absent.astype(float), len(has)) > 0
            lacks |= ~has[:, cells].all(axis=1, keepdims=True)
            weights[units] *= ~lacks[self.person[units]]
        # Cells of different people, such as groups, are then given the same shares of each level.
        totals = adjustment.summed(self.cell, weights, has.shape[1])
        is_target = adjustment.summed(self.cell, spread.targets, has.shape[1]) > 0
        shares = totals / totals.sum(axis=1, keepdims=True).clip(1e-12)
        common = np.where(is_target, shares, np.inf).min(axis=0)
        weights *= (common / totals.clip(1e-12))[self.cell]
        is_kept = weights.any(axis=1)
        if len(set(self.cell[is_kept])) < has.shape[1] or 4 * len(set(self.person[is_kept])) < len(
            has
        ):
            return None
        return np.asarray((weights / spread.counts.clip(1))[spread.unit, spread.level])
