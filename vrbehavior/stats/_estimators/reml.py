"""A linear mixed model with one grouping, by REML, with Satterthwaite's degrees of freedom.

This is ours because statsmodels gives no such degrees of freedom, is a hundred times slower, and
can stop far from the optimum. It works on each participant's sums of products.

The symbols are those of Bates et al. 2015: y = Xβ + ZΛu + e, where u and e are independent with
variance σ², and θ is the lower triangle of Λ's block for one participant.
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
    """The REML criterion: log|Λ'Z'ZΛ + I| + log|X'V⁻¹X| + (n - p) log σ² + r² / σ².

    Here V = I + ZΛΛ'Z', and r² = (y - Xβ)'V⁻¹(y - Xβ).
    """

    def __init__(self, fixed: Floats, random: Floats, y: Floats, group: Integers) -> None:
        xy = np.column_stack([fixed, y])
        own = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
        self.zz = np.array([random[rows].T @ random[rows] for rows in own])
        self.zx = np.array([random[rows].T @ xy[rows] for rows in own])
        self.xx, self.df = xy.T @ xy, len(y) - fixed.shape[1]
        self.identity = np.eye(random.shape[1])
        self.lower = np.tril_indices(len(self.identity))

    def factor(self, theta: Floats) -> Floats:
        factor = np.zeros_like(self.identity)
        factor[self.lower] = theta
        return factor

    def solved(self, theta: Floats) -> tuple[Floats, Floats, float, float, Floats]:
        """Return β, (X'V⁻¹X)⁻¹, r², the two log determinants' sum, and S in V⁻¹ = I - ZSZ'."""
        factor = self.factor(theta)
        inner = self.identity + factor.T @ self.zz @ factor
        s = factor @ np.linalg.solve(inner, factor.T)
        xvx = self.xx - np.tensordot(self.zx, s @ self.zx, ([0, 1], [0, 1]))
        covariance = np.linalg.inv(xvx[:-1, :-1])
        beta = covariance @ xvx[:-1, -1]
        log_det = np.linalg.slogdet(inner)[1].sum() - np.linalg.slogdet(covariance)[1]
        return beta, covariance, float(xvx[-1, -1] - beta @ xvx[:-1, -1]), float(log_det), s

    def __call__(self, theta: Floats, variance: float | None = None) -> tuple[float, Floats]:
        """Return the criterion and its gradient in θ, at ``variance`` or else at the best σ²."""
        beta, covariance, r2, log_det, s = self.solved(theta)
        variance = r2 / self.df if variance is None else variance
        to_v = self.identity - self.zz @ s  # Z'V⁻¹ = to_v Z'
        zvx = to_v @ self.zx
        zvr = zvx @ np.append(-beta, 1)
        zpz = (to_v @ self.zz - zvx[..., :-1] @ covariance @ zvx[..., :-1].mT).sum(axis=0)
        gradient = 2 * (zpz - zvr.T @ zvr / variance) @ self.factor(theta)
        return float(log_det + self.df * np.log(variance) + r2 / variance), gradient[self.lower]


@dataclass(frozen=True)
class MixedFit:
    """The fixed effects, and what their tests need."""

    coefficients: Floats
    covariance: Floats
    random_sds: Floats
    is_singular: bool
    _covariance_gradient: Floats  # (parameter, coefficient, coefficient)
    _parameter_covariance: Floats

    def df(self, weights: Floats) -> float:
        """Return 2 v² / (g'Ag), Satterthwaite's degrees of freedom for a sum of the coefficients.

        v is its variance, g is v's gradient in the variance parameters, and A is their covariance.
        """
        g = self._covariance_gradient @ weights @ weights
        variance = weights @ self.covariance @ weights
        return float(2 * variance**2 / (g @ self._parameter_covariance @ g))

    def joint_test(self, place: slice) -> tuple[float, float]:
        """Return F and its second df for some coefficients (Fai and Cornelius 1996)."""
        variances, axes = np.linalg.eigh(self.covariance[place, place])
        directions = axes.T @ np.eye(len(self.coefficients))[place]
        f = float(np.mean((directions @ self.coefficients) ** 2 / variances))
        dfs = np.array([self.df(direction) for direction in directions])
        if len(dfs) == 1 or dfs.min() <= 2:
            return f, float(dfs.min())
        mean = np.mean(dfs / (dfs - 2))
        return f, float(2 * mean / (mean - 1))


def _optimum(deviance: _Deviance) -> Floats:
    """Return the best θ, once two starts have reached it."""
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
    raise NoResultError(
        "The mixed model did not converge. Use fewer random effects, or participants' means."
    )


def fit_mixed(fixed: Floats, random: Floats, y: Floats, group: Integers) -> MixedFit:
    """Fit the model. The first column of ``fixed`` is the intercept."""
    unit = y.std()
    deviance = _Deviance(fixed, random, (y - y.mean()) / unit, group)
    theta = _optimum(deviance)
    coefficients, covariance, residual, *_ = deviance.solved(theta)
    if not residual > 1e-9 * deviance.df:
        raise NoResultError("No variance is left for single trials, so there is no model.")

    def at(point: Floats) -> tuple[Floats, Floats]:
        """Return the criterion's gradient and the covariance of β, at θ and log σ²."""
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
        coefficients * unit + y.mean() * (np.arange(len(coefficients)) == 0),
        covariance * residual / deviance.df * unit**2,
        np.linalg.norm(deviance.factor(theta), axis=1) * np.sqrt(residual / deviance.df) * unit,
        bool(np.linalg.svd(deviance.factor(theta), compute_uv=False).min() < 1e-3),
        slopes * unit**2,
        2 * (axes[:, firm] / curvatures[firm]) @ axes[:, firm].T,
    )
