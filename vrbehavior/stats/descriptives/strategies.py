"""How each participant turns the object."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vrbehavior.data.bare_table import Data
from vrbehavior.data.measures import NO_MOVEMENT, VALUE, column_of, condition_of, describe
from vrbehavior.data.words import words_of
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import Analysis, By, Row


def _is_turned(trials: pd.DataFrame) -> "pd.Series[bool]":
    return trials["disparity_deg"] != 0


def _own_mean(sample: Sample) -> Row:
    """Return a participant's mean. Unequal weights make its trials count as fewer (Kish 1965)."""
    cells, number = sample.among_rows(keep=_is_turned)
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


def strategies(data: Data, *, by: By = None, subset: str | None = None) -> Result:
    """Describe how each participant turns the object, on trials with a disparity above 0°.

    Parameters
    ----------
    data : Behavior
        The result of :func:`vrbehavior.analyze`. A DataFrame of trials lacks the single actions.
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

    measures = ("acted", "shorter_way", "positive_way", "gain")
    return Analysis("strategies", data, measures, subset, by).tabulate(
        compute, per="participant", weighting="the participant's trials", needs=["disparity_deg"]
    )
