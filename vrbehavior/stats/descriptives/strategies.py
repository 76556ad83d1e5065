"""How each participant turns the object."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from vrbehavior.data.bare_table import Data
from vrbehavior.data.measures import NO_MOVEMENT, VALUE, column_of, condition_of, describe
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.factors import Factors
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import TEST, Analysis, By, Row
from vrbehavior.stats.inference.contrast_weights import Contrast, names_of, pairs_of_groups
from vrbehavior.stats.inference.contrasts import one_contrast

STRATEGIES = ("acted", "shorter_way", "positive_way", "gain")


def is_turned(trials: pd.DataFrame) -> "pd.Series[bool]":
    """Flag the trials on which there is a disparity to remove."""
    return trials["disparity_deg"] != 0


def _own_mean(sample: Sample) -> Row:
    """Return a participant's mean. Unequal weights make its trials count as fewer (Kish 1965)."""
    cells, number = sample.among_rows(keep=is_turned)
    (unit,), spread = np.flatnonzero(cells.cell == number), cells.disparities
    is_own, estimate = spread.unit == unit, np.clip(cells.scores[unit], *cells.limits)
    values, n = (
        cells.trials[VALUE].to_numpy()[is_own],
        1 / np.sum(spread.trial_weights[is_own] ** 2),
    )
    sample.adjusted(cells.reweighting(number))
    if describe(sample.dv).is_share:
        return intervals.wilson_interval(estimate * n, n) | {"estimate": estimate}
    if len(values) < 2:
        return intervals.without_interval(estimate, "one trial")
    row = intervals.t_interval(estimate, values.std(ddof=1) / np.sqrt(n), len(values) - 1)
    return intervals.within_limits(row, *cells.limits)


def _between_groups(analysis: Analysis, between: By, correction: str | None) -> Result:
    """Return a contrast of each pair of groups on each measure."""
    factors = Factors.of(analysis, None, between, None)

    def test(groups: Contrast, sample: Sample) -> Row:
        sample.narrow(sample.rows[sample.column("disparity_deg") != 0], "had no trial above 0°")
        if not len(sample.rows):
            raise NoResultError("All these trials are at 0°, where there is nothing to turn.")
        return one_contrast(factors, Contrast([{}], [1]), groups, sample)

    def compute(sample: Sample) -> Iterator[Row]:
        for groups in pairs_of_groups(analysis.trials, factors.between):
            also = {"also": f"{condition_of(sample.dv)}, above 0°"}
            yield sample.attempt(partial(test, groups)) | names_of(groups) | also

    return analysis.tabulate(
        compute,
        labels=["contrast"],
        columns=[*TEST, "bf10"],
        across=factors.names,
        needs=["disparity_deg"],
        in_words="",
        cell_means="",
        correction=correction,
    )


def strategies(
    data: Data,
    *,
    between: By = None,
    correction: str | None = "holm",
    by: By = None,
    subset: str | None = None,
) -> Result:
    """Describe how each participant turns the object, or test whether groups differ in it.

    Only trials with a disparity above 0° count.

    Parameters
    ----------
    data : Behavior
        The result of :func:`vrbehavior.analyze`. A DataFrame of trials lacks the single actions.
    between : str or list of str, optional
        Columns that divide participants into groups. The result is then a test of the groups.
    correction : {"holm", "bonferroni", "fdr"} or None, default "holm"
        With ``between``, how to correct ``p`` for all the tests in the table.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        Four rows for each participant and setup, with the shared columns of
        :mod:`vrbehavior.stats`. ``measure`` says what the ``estimate`` is:

        - ``acted``: the proportion of trials with an action.
        - ``shorter_way``: the proportion of first actions that took the shorter way to the target.
        - ``positive_way``: the proportion of first actions that increased the logged angle.
        - ``gain``: the mean amplitude of the first action divided by the disparity.

        With ``between`` there is a row for each measure and pair of groups, which holds Welch's
        test of the participants' scores, as in :func:`contrast`.

    Notes
    -----
    The disparities are weighted alike for all participants, as in :func:`means`.
    The intervals are over the participant's own trials: Wilson's score interval for a proportion,
    and a t interval for the gain.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> result = vb.stats.strategies(behavior)
    >>> result[["participant", "measure", "estimate"]].head(4).round(2)
        participant       measure  estimate
    0  simulated-01         acted      0.77
    1  simulated-01   shorter_way      1.00
    2  simulated-01  positive_way      0.45
    3  simulated-01          gain      1.00
    """

    def compute(sample: Sample) -> Iterator[Row]:
        values = sample.column(column_of(sample.dv))[sample.column("disparity_deg") != 0]
        values, row = values[~np.isnan(values)], {"also": f"{condition_of(sample.dv)}, above 0°"}
        if len(values):
            yield row | _own_mean(sample) | {"n_trials": len(values)}
        elif not np.isnan(sample.column(column_of("acted"))).all():
            note = (
                f"The {words_of(sample.dv)} is not known for any of this participant's trials, "
                "because none has an action from which it can be computed."
            )
            yield row | {"n_participants": 0, "n_trials": 0, "note": note}
        elif sample.dv == "acted":  # said once, and not for each measure
            yield {"measure": "strategy", "also": "", "note": NO_MOVEMENT}

    if between:
        return _between_groups(
            Analysis("contrast", data, STRATEGIES, subset, by), between, correction
        )
    return Analysis("strategies", data, STRATEGIES, subset, by).tabulate(
        compute, per="participant", weighting="the participant's trials", needs=["disparity_deg"]
    )
