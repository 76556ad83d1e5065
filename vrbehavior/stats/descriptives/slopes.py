"""How fast response time grows with disparity."""

import functools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.bare_table import Data
from vrbehavior.data.measures import VALUE, column_of
from vrbehavior.data.selection import check_choice
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats._estimators.random_effects import RandomEffects
from vrbehavior.stats._estimators.reml import fit_mixed
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.cells import SAME_PEOPLE, TOO_FEW, Cells
from vrbehavior.stats.grouping.disparities import STRAIGHTENED
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.scores import (
    SLOPE,
    check_per_trial,
    group_means,
    group_slopes,
)
from vrbehavior.stats.grouping.tables import TEST, Analysis, By, Row, need_participants
from vrbehavior.stats.regression.fitting import SINGULAR

_METHODS = {"mixed": "mixed model", "participants": "participant slopes"}
_TWO_DISPARITIES = " with trials at two or more disparities"


def slope_name(dv: str) -> str:
    """Return the name of a measure's slope. Those of times are in ms/°, as papers give them."""
    if dv == "rt_s":
        return SLOPE
    return f"{dv.removesuffix('_s')}_slope_{'ms_' if dv.endswith('_s') else ''}per_deg"


def _scale(dv: str) -> float:
    return 1000.0 if dv.endswith("_s") else 1.0


def _has_disparity(trials: pd.DataFrame) -> "pd.Series[bool]":
    return trials["disparity_deg"].notna()


def _comparable(sample: Sample, rows: Integers, y: Floats) -> Floats:
    """Return the values of some trials, such that their slope can be compared between rows."""
    cells, _ = sample.among_rows(keep=_has_disparity)
    if not cells.disparities.bends_slopes:
        return y
    sample.adjusted(STRAIGHTENED)
    return np.asarray(cells.straightened.reindex(rows), float)


def _mean_lines(cells: Cells) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each cell's mean of the participants' slopes, and of their intercepts."""
    unit, n = cells.disparities.unit, len(cells.cell)
    x, y = cells.disparities.x_deg, np.asarray(cells.straightened, float)
    slopes = group_slopes(unit, x, y, n)
    intercepts = group_means(unit, y - slopes[unit] * x, n)
    return cells.means(slopes * _scale(cells.dv)), cells.means(intercepts)


def _points(sample: Sample) -> tuple[Integers, Floats, Floats, Floats]:
    """Return each trial's participant, disparity and value, and each participant's slope."""
    used = sample.measured().dropna(subset="disparity_deg")
    sample.keep(used, "had no trial with a known angular disparity")
    if (n := used["disparity_deg"].nunique()) < 2:
        raise NoResultError(
            f"A slope needs at least 2 disparities, but these trials have {n}. Include trials at "
            "other disparities."
        )
    person, people = pd.factorize(used["participant"])
    x, y = (
        used["disparity_deg"].to_numpy(),
        _comparable(sample, sample.rows, used[VALUE].to_numpy()),
    )
    return person, x, y, group_slopes(person, x, y, len(people))


def _mixed(sample: Sample) -> Iterator[Row]:
    (person, x, y, slopes), scale = _points(sample), _scale(sample.dv)
    need_participants(np.isfinite(slopes).sum(), 3, _TWO_DISPARITIES)
    if np.ptp(y) == 0:
        raise NoResultError(
            f"The {words_of(sample.dv)} does not vary, so no model can be fitted. Report its one "
            "value, or choose another measure."
        )
    design = np.column_stack([np.ones(len(x)), (x - x.mean()) / x.std()])
    fit = fit_mixed(design, RandomEffects(design, person), y)
    per_deg, df = scale / x.std(), len(slopes) - 1
    slope, se = fit.coefficients[1] * per_deg, np.sqrt(fit.covariance[1, 1]) * per_deg
    yield intervals.t_test(slope, se, df) | {
        "intercept": fit.coefficients[0] - slope / scale * x.mean(),
        "sd_participants": fit.random_sds[1] * per_deg,
        "effect_size": slope / np.hypot(slope, se * np.sqrt(df)),
        "effect_size_name": "r from t",
        "singular": fit.is_singular,
        "note": SINGULAR if fit.is_singular else "",
    }


def _mean_of_own(sample: Sample) -> Iterator[Row]:
    person, x, y, slopes = _points(sample)
    intercepts, has = group_means(person, y - slopes[person] * x, len(slopes)), np.isfinite(slopes)
    need_participants(has.sum(), 2, _TWO_DISPARITIES)
    sample.keep(sample.trials()[has[person]], "had trials at only one disparity")
    row = intervals.one_sample_test(slopes[has] * _scale(sample.dv))
    yield row | {"intercept": intercepts[has].mean()}


def _own_line(x: Floats, y: Floats, scale: float) -> Row:
    """Return b = Sxy / Sxx, with se² = (Syy - b Sxy) / (n - 2) / Sxx.

    This is ours because ``count-actions --wide`` runs it for every participant, and SciPy's
    ``linregress`` is slower to run and slow to import: see benchmarks/standard_routines.py.
    """
    centred, df = np.array([x - x.mean(), y - y.mean()]), len(x) - 2.0
    (sxx, sxy), (_, syy) = centred @ centred.T
    b = sxy / sxx
    row = intervals.without_interval(b * scale, "two trials")
    if df:
        row = intervals.t_test(b * scale, np.sqrt(max(syy - b * sxy, 0) / df / sxx) * scale, df)
    if syy > 0:
        row |= {"effect_size": sxy / np.sqrt(sxx * syy), "effect_size_name": "Pearson's r"}
    return row | {"intercept": y.mean() - b * x.mean(), "n_trials": len(x)}


def rotation_slope(
    data: Data, dv: str = "rt_s", *, method: str = "mixed", by: By = None, subset: str | None = None
) -> Result:
    """Return the rotation slope: how many milliseconds each degree of disparity adds to a response.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str, default "rt_s"
        A measure of single trials. The slope of a time is in ms per degree, and that of another
        measure is in its own unit per degree.
    method : {"mixed", "participants"}, default "mixed"
        ``"mixed"`` fits the linear mixed model ``dv ~ disparity + (disparity | participant)`` by
        REML. ``"participants"`` averages the participants' own least-squares slopes. A row that
        lacks participants whom other rows have always uses those, adjusted for who is missing.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for each setup, with the shared columns of :mod:`vrbehavior.stats`.

        - ``estimate``, ``se``: the slope and its standard error.
        - ``t``, ``df``, ``p``: its test against 0, with participants - 1 degrees of freedom.
        - ``effect_size``: r computed from t for the mixed model, and otherwise Cohen's dz.
        - ``intercept``: the fitted value at 0°, in the unit of ``dv``.
        - ``sd_participants``: the standard deviation of the slope between participants.
        - ``singular``: whether the mixed model's fit is singular.
        - ``pooled_over``: any factor, such as a visit, that varies within participants and is not
          in ``by``.

    References
    ----------
    Shepard, R. N., & Metzler, J. (1971). Mental rotation of three-dimensional objects. *Science,
    171*, 701-703.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.response_times(slope_ms_per_deg=12)  # simulated
    >>> vb.stats.rotation_slope(study)[["estimate", "ci_low", "ci_high"]].round(1)
       estimate  ci_low  ci_high
    0      11.0     9.0     13.1
    """
    analysis = Analysis("rotation_slope", data, dv, subset, by)
    check_per_trial(analysis.dv, "a slope")
    check_choice("method", method, _METHODS)
    of_all_rows = functools.cache(_mean_lines)

    def compute(sample: Sample) -> Iterator[Row]:
        _points(sample)  # says why there is no slope
        cells, number = sample.among_rows(keep=_has_disparity)
        own, at_0 = (means.iloc[number] for means in of_all_rows(cells))
        if own["has_too_few"]:
            raise NoResultError(TOO_FEW)
        if not own["is_adjusted"]:
            yield from _mixed(sample) if method == "mixed" else _mean_of_own(sample)
            return
        # A model of this row alone could not tell what its missing participants are like.
        (row,) = _mean_of_own(sample)
        sample.adjusted(SAME_PEOPLE)
        row |= intervals.t_test(own["estimate"], own["se"], own["n"] - 1)
        row["intercept"] = at_0["estimate"]
        row |= {"effect_size": own["estimate"] / own["sd"]} if "effect_size" in row else {}
        yield row | {"estimator": "participants", "weighting": _METHODS["participants"]}

    return analysis.tabulate(
        compute,
        measure=slope_name(analysis.dv),
        weighting=_METHODS[method],
        columns=["se", *TEST, "intercept", "sd_participants"],
        estimator=method,
        singular=False,
        needs=["disparity_deg"],
        pooled_over=analysis.pooled_over(),
    )


def participant_slopes(
    data: Data, dv: str = "rt_s", *, by: By = None, subset: str | None = None
) -> Result:
    """Return each participant's own rotation slope, fitted to their trials by least squares.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str, default "rt_s"
        A measure of single trials. The slope of a time is in ms per degree, and that of another
        measure is in its own unit per degree.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for each participant and setup, with the shared columns of :mod:`vrbehavior.stats`.

        - ``estimate``: the slope, with an interval from the participant's own trials.
        - ``t``, ``df``, ``p``: its test against 0, with trials - 2 degrees of freedom.
        - ``effect_size``: Pearson's r between the measure and the disparity.
        - ``intercept``: the fitted value at 0°, in the unit of ``dv``.
        - ``pooled_over``: as in :func:`rotation_slope`.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.response_times(n_participants=3)  # simulated
    >>> vb.stats.participant_slopes(study)[["participant", "estimate", "intercept"]].round(1)
        participant  estimate  intercept
    0  simulated-01       4.8        2.2
    1  simulated-02      20.7        2.6
    2  simulated-03      11.2        1.9
    """
    analysis = Analysis("participant_slopes", data, dv, subset, by)
    check_per_trial(analysis.dv, "a slope")

    def compute(sample: Sample) -> Iterator[Row]:
        x, y = sample.column("disparity_deg"), sample.column(column_of(sample.dv))
        known = ~np.isnan(x + y)
        if len(np.unique(x[known])) < 2:
            _points(sample)  # says why there is no slope
        yield _own_line(
            x[known], _comparable(sample, sample.rows[known], y[known]), _scale(sample.dv)
        )

    return analysis.tabulate(
        compute,
        per="participant",
        measure=slope_name(analysis.dv),
        weighting="the participant's trials",
        columns=[*TEST, "intercept"],
        needs=["disparity_deg"],
        pooled_over=analysis.pooled_over(),
    )
