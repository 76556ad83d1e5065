"""A line with a random intercept and slope for each participant, fitted by REML and checked.

One optimiser's own report of convergence is not enough: with statsmodels' default, the study of
Khazoum et al. "converges" to a standard error a hundred times too large.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from statsmodels.regression.mixed_linear_model import MixedLM

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.errors import NoResultError

OPTIMISERS = ("lbfgs", "powell", "nm", "bfgs")
_TOLERANCE = 1e-9  # at its default, Powell stops short of a singular fit
_SAME_LOG_LIKELIHOOD = 0.01
_SAME_SE = 0.01  # relative


@dataclass(frozen=True)
class Line:
    """The fixed effects, the slope's standard error, and its SD between participants."""

    intercept: float
    slope: float
    slope_se: float
    slope_sd: float
    is_singular: bool
    log_likelihood: float


def _slope_se(design: Floats, group: Integers, random_covariance: Floats, variance: float) -> float:
    """By generalised least squares, as lme4 does. Unlike the Hessian's, it holds on a boundary."""
    squares = np.zeros((group.max() + 1, 2, 2))
    np.add.at(squares, group, design[:, :, None] * design[:, None, :])
    information = np.linalg.solve(variance * np.eye(2) + squares @ random_covariance, squares)
    return float(np.sqrt(np.linalg.inv(information.sum(axis=0))[1, 1]))


def _fit_with(optimiser: str, x: Floats, y: Floats, group: Integers) -> Line | None:
    design = np.column_stack([np.ones(len(x)), (x - x.mean()) / x.std()])
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            model = MixedLM((y - y.mean()) / y.std(), design, group, exog_re=design)
            fit = model.fit(reml=True, method=[optimiser], maxiter=2000, ftol=_TOLERANCE)
            covariance = np.asarray(fit.cov_re)
            se = _slope_se(design, group, covariance, fit.scale)
        except (np.linalg.LinAlgError, ValueError):
            return None
    if not np.isfinite([fit.llf, se]).all():
        return None
    to_units = y.std() / x.std()
    slope = fit.fe_params[1] * to_units
    return Line(
        intercept=y.mean() + fit.fe_params[0] * y.std() - slope * x.mean(),
        slope=slope,
        slope_se=se * to_units,
        slope_sd=np.sqrt(covariance[1, 1]) * to_units,
        is_singular=bool(np.linalg.eigvalsh(covariance)[0] < 1e-4 * fit.scale),
        log_likelihood=fit.llf,
    )


def fit_line(x: Floats, y: Floats, group: Integers) -> Line:
    """The best fit, once two different optimisers have reached it."""
    fits: list[Line] = []
    for optimiser in OPTIMISERS:
        if (fit := _fit_with(optimiser, x, y, group)) is None:
            continue
        fits = sorted([*fits, fit], key=lambda line: -line.log_likelihood)
        if (
            len(fits) > 1
            and fits[0].log_likelihood - fits[1].log_likelihood < _SAME_LOG_LIKELIHOOD
            and abs(fits[1].slope_se / fits[0].slope_se - 1) < _SAME_SE
        ):
            return fits[0]
    raise NoResultError(
        "The mixed model did not converge: no two optimisers reached the same fit. "
        "Use the mean of participants' slopes."
    )
