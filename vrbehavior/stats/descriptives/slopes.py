"""How fast response time grows with disparity."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.measures import VALUE, column_of
from vrbehavior.data.record import Record
from vrbehavior.errors import NoResultError, quoted, refuse
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats._estimators.random_effects import RandomEffects
from vrbehavior.stats._estimators.reml import fit_mixed
from vrbehavior.stats.grouping.factors import pooled_over
from vrbehavior.stats.grouping.scores import SLOPE, check_per_trial, group_means, group_slopes
from vrbehavior.stats.grouping.tables import TEST, By, Row, Sample, need_participants, tabulate

_METHODS = {"mixed": "mixed model", "participants": "participant slopes"}
_SINGULAR = "The fit is singular: slopes barely differ, or follow from intercepts."


def slope_name(dv: str) -> str:
    """Return the name of a measure's slope. Those of times are in ms/°, as papers give them."""
    if dv == "rt_s":
        return SLOPE
    return f"{dv.removesuffix('_s')}_slope_{'ms_' if dv.endswith('_s') else ''}per_deg"


def _scale(dv: str) -> float:
    return 1000.0 if dv.endswith("_s") else 1.0


def _points(sample: Sample) -> tuple[Integers, Floats, Floats, Floats]:
    """Return each trial's participant, disparity and value, and each participant's slope."""
    used = sample.keep(sample.measured().dropna(subset="disparity_deg"), "having no disparity")
    if (n_disparities := used["disparity_deg"].nunique()) < 2:
        raise NoResultError(f"A slope needs 2 disparities, and has {n_disparities}.")
    person, people = pd.factorize(used["participant"])
    x, y = used["disparity_deg"].to_numpy(), used[VALUE].to_numpy()
    return person, x, y, group_slopes(person, x, y, len(people))


def _mixed(sample: Sample) -> Iterator[Row]:
    (person, x, y, slopes), scale = _points(sample), _scale(sample.dv)
    need_participants(np.isfinite(slopes).sum(), 3, " with two disparities")
    if np.ptp(y) == 0:
        raise NoResultError("The values do not vary, so there is no model.")
    design = np.column_stack([np.ones(len(x)), (x - x.mean()) / x.std()])
    fit = fit_mixed(design, RandomEffects(design, person), y)
    per_deg, df = scale / x.std(), len(slopes) - 1
    slope, se = fit.coefficients[1] * per_deg, np.sqrt(fit.covariance[1, 1]) * per_deg
    yield intervals.t_test(slope, se, df) | {
        "se": se,
        "intercept": fit.coefficients[0] - slope / scale * x.mean(),
        "sd_participants": fit.random_sds[1] * per_deg,
        "effect_size": slope / np.hypot(slope, se * np.sqrt(df)),
        "effect_size_name": "r from t",
        "singular": fit.is_singular,
        "note": _SINGULAR * fit.is_singular,
    }


def _mean_of_own(sample: Sample) -> Iterator[Row]:
    person, x, y, slopes = _points(sample)
    intercepts, has = group_means(person, y - slopes[person] * x, len(slopes)), np.isfinite(slopes)
    need_participants(has.sum(), 2, " with two disparities")
    sample.keep(sample.trials()[has[person]], "having one disparity")
    slopes = slopes[has] * _scale(sample.dv)
    yield intervals.one_sample_test(slopes) | {
        "se": slopes.std(ddof=1) / np.sqrt(len(slopes)),
        "intercept": intercepts[has].mean(),
        "sd_participants": slopes.std(ddof=1),
    }


def _own_line(x: Floats, y: Floats, scale: float) -> Row:
    """Return b = Sxy / Sxx, with se² = (Syy - b Sxy) / (n - 2) / Sxx."""
    centred, df = np.array([x - x.mean(), y - y.mean()]), len(x) - 2.0
    (sxx, sxy), (_, syy) = centred @ centred.T
    b = sxy / sxx
    row: Row = {"estimate": b * scale, "note": "Two trials give no interval."}
    if df:
        row = intervals.t_test(b * scale, np.sqrt(max(syy - b * sxy, 0) / df / sxx) * scale, df)
    if syy > 0:
        row |= {"effect_size": sxy / np.sqrt(sxx * syy), "effect_size_name": "Pearson's r"}
    return row | {"intercept": y.mean() - b * x.mean(), "n_trials": len(x)}


def rotation_slope(
    data: Record,
    *,
    dv: str = "rt_s",
    method: str = "mixed",
    by: By = None,
    subset: str | None = None,
) -> pd.DataFrame:
    """Return the milliseconds of response time for each degree of disparity.

    ``method="mixed"`` fits ``rt_s ~ disparity_deg + (disparity_deg | participant)`` by REML.
    ``"participants"`` takes the mean of each one's own slope. Both use t with participants - 1
    degrees of freedom. ``intercept`` is in ``dv``'s unit. ``pooled_over`` names the factors that
    vary within participants and are not in ``by``, such as a visit.
    """
    check_per_trial(dv, "a slope")
    if method not in _METHODS:
        raise refuse(f"there is no method {quoted(method)}", f"Choose {', '.join(_METHODS)}")
    return tabulate(
        "rotation_slope",
        data,
        _mixed if method == "mixed" else _mean_of_own,
        dv,
        subset,
        by,
        measure=slope_name(dv),
        weighting=_METHODS[method],
        columns=["se", *TEST, "intercept", "sd_participants"],
        estimator=method,
        singular=False,
        pooled_over=pooled_over(data, by, dv),
    )


def participant_slopes(
    data: Record, *, dv: str = "rt_s", by: By = None, subset: str | None = None
) -> pd.DataFrame:
    """Return each participant's least-squares slope, in the unit of ``rotation_slope``."""
    check_per_trial(dv, "a slope")

    def compute(sample: Sample) -> Iterator[Row]:
        x, y = sample.column("disparity_deg"), sample.column(column_of(dv))
        known = ~np.isnan(x + y)
        if len(np.unique(x[known])) < 2:
            _points(sample)  # says why there is no slope
        yield _own_line(x[known], y[known], _scale(dv))

    return tabulate(
        "participant_slopes",
        data,
        compute,
        dv,
        subset,
        by,
        "participant",
        measure=slope_name(dv),
        weighting="the participant's trials",
        columns=[*TEST, "intercept"],
        pooled_over=pooled_over(data, by, dv),
    )
