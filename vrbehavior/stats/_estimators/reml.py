"""A linear mixed model with one grouping, by REML, with Satterthwaite's degrees of freedom.

statsmodels gives no such degrees of freedom, and takes seconds over four correlated random
effects. This works on each participant's sums of products, after Bates et al. 2015.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.optimize

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.errors import NoResultError

_STARTS = (1.0, 0.3, 3.0, 0.1)
_SAME_DEVIANCE = 0.01
_NUDGE = 1e-4


class _Deviance:
    """Of the lower triangle of the random effects' Cholesky factor, relative to the residual SD."""

    def __init__(self, fixed: Floats, random: Floats, y: Floats, group: Integers) -> None:
        both = np.column_stack([fixed, y])
        own = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
        self.zz = np.array([random[rows].T @ random[rows] for rows in own])
        self.zx = np.array([random[rows].T @ both[rows] for rows in own])
        self.xx, self.df = both.T @ both, len(y) - fixed.shape[1]
        self.identity = np.eye(random.shape[1])
        self.lower = np.tril_indices(len(self.identity))

    def factor(self, theta: Floats) -> Floats:
        factor = np.zeros_like(self.identity)
        factor[self.lower] = theta
        return factor

    def solved(self, theta: Floats) -> tuple[Floats, Floats, float, float, Floats]:
        """Coefficients, their relative covariance, the residual sum, log sizes, and shrinkers."""
        factor = self.factor(theta)
        inner = self.identity + factor.T @ self.zz @ factor
        shrink = factor @ np.linalg.solve(inner, factor.T)
        reduced = self.xx - np.tensordot(self.zx, shrink @ self.zx, ([0, 1], [0, 1]))
        covariance = np.linalg.inv(reduced[:-1, :-1])
        coefficients = covariance @ reduced[:-1, -1]
        residual = float(reduced[-1, -1] - coefficients @ reduced[:-1, -1])
        log_size = np.linalg.slogdet(inner)[1].sum() - np.linalg.slogdet(covariance)[1]
        return coefficients, covariance, residual, float(log_size), shrink

    def __call__(self, theta: Floats, variance: float | None = None) -> tuple[float, Floats]:
        """The deviance and its gradient. Without ``variance``, at the best one."""
        coefficients, covariance, residual, log_size, shrink = self.solved(theta)
        variance = residual / self.df if variance is None else variance
        keep = self.identity - self.zz @ shrink
        zx = keep @ self.zx
        scores = zx @ np.append(-coefficients, 1)
        slope = (keep @ self.zz - zx[..., :-1] @ covariance @ zx[..., :-1].mT).sum(axis=0)
        slope -= scores.T @ scores / variance
        deviance = log_size + self.df * np.log(variance) + residual / variance
        return float(deviance), (2 * slope @ self.factor(theta))[self.lower]


@dataclass(frozen=True)
class MixedFit:
    """The fixed effects, and what their tests need."""

    coefficients: Floats
    covariance: Floats
    is_singular: bool
    _covariance_slopes: Floats  # (parameter, coefficient, coefficient)
    _parameter_covariance: Floats

    def df(self, weights: Floats) -> float:
        """Of one weighted sum of the coefficients."""
        slopes = self._covariance_slopes @ weights @ weights
        variance = weights @ self.covariance @ weights
        return float(2 * variance**2 / (slopes @ self._parameter_covariance @ slopes))

    def joint_test(self, place: slice) -> tuple[float, float]:
        """F and its second degrees of freedom for some coefficients (Fai and Cornelius 1996)."""
        variances, axes = np.linalg.eigh(self.covariance[place, place])
        directions = axes.T @ np.eye(len(self.coefficients))[place]
        f = float(np.mean((directions @ self.coefficients) ** 2 / variances))
        dfs = np.array([self.df(direction) for direction in directions])
        if len(dfs) == 1 or dfs.min() <= 2:
            return f, float(dfs.min())
        mean = np.mean(dfs / (dfs - 2))
        return f, float(2 * mean / (mean - 1))


def _optimum(deviance: _Deviance) -> Floats:
    """The best fit, once two starts have reached it."""
    fits: list[Any] = []
    for size in _STARTS:
        start = size * deviance.identity[deviance.lower]
        options = {"ftol": 1e-14, "gtol": 1e-7, "maxiter": 3000}
        try:
            with np.errstate(all="ignore"):
                fit = scipy.optimize.minimize(
                    deviance, start, jac=True, method="L-BFGS-B", options=options
                )
        except np.linalg.LinAlgError:
            continue
        fits = sorted([*fits, fit] if np.isfinite(fit.fun) else fits, key=lambda fit: fit.fun)
        if len(fits) > 1 and fits[1].fun - fits[0].fun < _SAME_DEVIANCE:
            return np.asarray(fits[0].x)
    raise NoResultError("The mixed model did not converge. Use fewer random slopes, or the ANOVA.")


def fit_mixed(fixed: Floats, random: Floats, y: Floats, group: Integers) -> MixedFit:
    """The first column of ``fixed`` is the intercept, which comes back less y's mean."""
    unit = y.std()
    deviance = _Deviance(fixed, random, (y - y.mean()) / unit, group)
    theta = _optimum(deviance)
    coefficients, covariance, residual, *_ = deviance.solved(theta)
    if not residual > 1e-9 * deviance.df:
        raise NoResultError("No variance is left for single trials, so there is no model.")

    def at(point: Floats) -> tuple[Floats, Floats]:
        """The deviance's gradient and the coefficients' covariance, at theta and a log variance."""
        variance, (_, relative, left, *_) = float(np.exp(point[-1])), deviance.solved(point[:-1])
        gradient = np.append(deviance(point[:-1], variance)[1], deviance.df - left / variance)
        return gradient, variance * relative

    best = np.append(theta, np.log(residual / deviance.df))
    sides = [(at(best + nudge), at(best - nudge)) for nudge in _NUDGE * np.eye(len(best))]
    hessian, slopes = (
        np.array([up[k] - down[k] for up, down in sides]) / (2 * _NUDGE) for k in (0, 1)
    )
    curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    firm = curvatures > 1e-9 * curvatures.max()  # a singular fit is flat in some directions
    return MixedFit(
        coefficients * unit,
        covariance * residual / deviance.df * unit**2,
        bool(np.linalg.svd(deviance.factor(theta), compute_uv=False).min() < 1e-3),
        slopes * unit**2,
        2 * (axes[:, firm] / curvatures[firm]) @ axes[:, firm].T,
    )
