"""The mean of one row of a table, adjusted for a fair comparison with the others, or plain."""

import functools

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.measures import VALUE
from vrbehavior.data.scores import SCORES
from vrbehavior.data.selection import check_choice
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import Row

WEIGHTINGS = {
    "participants": "participant means",
    "unadjusted": "unadjusted participant means",
    "trials": "pooled trials",
}


class Mean:
    """The mean of each row of a table, by one of the ``WEIGHTINGS``.

    By default it is that of the measure. With ``is_equal_to`` it is the proportion of trials with
    that value, and with ``per`` the measure is a total of as many things as that column says.
    """

    def __init__(self, weighting: str, per: str = "") -> None:
        check_choice("weighting", weighting, WEIGHTINGS)
        self._weighting, self._per = weighting, per
        self._of_all_rows = functools.cache(self._adjusted_means)

    def _sums_and_sizes(self, trials: pd.DataFrame, is_equal_to: int | None) -> list[Floats]:
        values = trials[VALUE] if is_equal_to is None else trials[VALUE] == is_equal_to
        sizes = trials[self._per] if self._per else np.ones(len(trials))
        return [np.asarray(values, float), np.asarray(sizes, float)]

    def _adjusted_means(self, cells: Cells, is_equal_to: int | None) -> pd.DataFrame:
        if is_equal_to is None and not self._per:
            return cells.means(cells.scores)
        sums_and_sizes = self._sums_and_sizes(cells.trials, is_equal_to)
        return cells.means(cells.disparities.scores(*sums_and_sizes))

    def __call__(self, sample: Sample, is_equal_to: int | None = None) -> Row:
        """Return the mean of this row's trials, with its interval."""
        used, (cells, number) = sample.measured(), sample.among_rows()
        if sample.dv in SCORES:
            is_own, is_plain = cells.cell == number, self._weighting == "unadjusted"
            scores = (cells.plain_scores if is_plain else cells.scores)[is_own]
            sample.note_missing(scores)
            people = cells.units()["participant"][is_own]
            scored = pd.DataFrame({"participant": people, VALUE: scores}).dropna()
            sample.keep_people(used, scored["participant"])
            used = scored
        if self._weighting == "participants":
            row = sample.mean(cells, number, self._of_all_rows(cells, is_equal_to))
        else:
            sums, sizes = self._sums_and_sizes(used, is_equal_to)
            over = "trials" if self._weighting == "trials" else "participants"
            row = intervals.mean_of(sums, sizes, used["participant"], over)
        return intervals.within_limits(row, *(cells.limits if is_equal_to is None else (0, 1)))
