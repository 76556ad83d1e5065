"""A binomial or Poisson regression, with standard errors that hold for few participants.

statsmodels fits it. Its own clustered standard errors are too small for two dozen people, so these
are the bias-reduced ones of Bell and McCaffrey 2002 (CR2), with their degrees of freedom.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.errors import NoResultError

_NEXT_TO_NOTHING = 1e-6


@dataclass(frozen=True)
class RobustFit:
    """Coefficients on the link's scale, their covariance, and what their tests need."""

    coefficients: Floats
    covariance: Floats
    a: Floats  # A and HA of ``robust_errors``: (participant, direction, coefficient)
    ha: Floats
    is_singular = False

    def joint_test(self, place: slice) -> tuple[float, float]:
        """Return F = W / q · (η - q + 1) / η and its second df, for Wald's W of q coefficients.

        This is the approximate Hotelling test of Pustejovsky and Tipton 2018. For one coefficient,
        η is Bell and McCaffrey's df.
        """
        own, covariance = self.coefficients[place], self.covariance[place, place]
        if np.linalg.matrix_rank(covariance) < len(own):
            return np.nan, np.nan
        eta = _wishart_df(self.a[..., place], self.ha[..., place])
        df2, wald = eta - len(own) + 1, own @ np.linalg.solve(covariance, own)
        return float(wald / len(own) * df2 / eta), df2


def _wishart_df(a: Floats, ha: Floats) -> float:
    """Return η = q (q + 1) / Σ [tr(G_st G_st) + tr(G_ss G_tt)], over pairs s, t of q coefficients.

    G_st[i, j] = [i = j] a_s'H a_t - (H a_s)[i] · (H a_t)[j], for participants i and j, once the
    coefficients are scaled so that tr(G_st) = [s = t]. No G is formed, so time is linear in people.
    """
    root = _power((a.mT @ ha - ha.mT @ ha).sum(axis=0), -0.5)
    a, ha = a @ root, ha @ root
    d, c = a.mT @ ha, ha.mT @ ha  # the two terms of G's diagonal: (participant, s, t)
    trace_d, trace_c = np.einsum("iss->i", d), np.einsum("iss->i", c)
    total = (d * (d - 2 * c)).sum() + trace_d @ (trace_d - 2 * trace_c)
    for b in ha.transpose(2, 1, 0):
        m = b @ ha.transpose(2, 0, 1)  # (t, direction, direction)
        total += (m * (m + m.mT)).sum()
    return float(len(root) * (len(root) + 1) / total)


def _power(matrices: Floats, exponent: float) -> Floats:
    """Return a power of symmetric, positive definite matrices."""
    values, axes = np.linalg.eigh(matrices)
    return np.asarray(axes * values[..., None, :] ** exponent @ axes.mT)


def fit_glm(design: Floats, y: Floats, *, binomial: bool) -> tuple[Floats, Floats]:
    """Return the coefficients and each trial's mean μ, with trials taken as independent."""
    from statsmodels.genmod import families  # slow to import
    from statsmodels.genmod.generalized_linear_model import GLM

    family = families.Binomial() if binomial else families.Poisson()
    with warnings.catch_warnings(action="ignore"):
        fit = GLM(y, design, family).fit(tol=1e-10)
    if not fit.converged or family.variance(fit.mu).min() < _NEXT_TO_NOTHING:
        raise NoResultError(
            "The model's estimate would be infinite, because the predictors separate the outcomes "
            "perfectly, as when every answer below some disparity is correct. Use an ANOVA, which "
            "does not have this problem."
        )
    return fit.params, fit.mu


def robust_errors(
    design: Floats, y: Floats, group: Integers, beta: Floats, mu: Floats, *, binomial: bool
) -> RobustFit:
    """Return the result of ``fit_glm`` with a covariance that is taken over participants.

    With R = (X'WX)^(-1/2), participant i has information H = R X'WX R and score s = R X'(y - μ),
    over their own rows. With A = (I - H)^(-1/2) R, the covariance is Σ A's s'A.
    """
    weight = mu * (1 - mu) if binomial else mu
    root = _power(design.T * weight @ design, -0.5)
    own = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
    x, residuals = design @ root, y - mu
    h = np.array([x[rows].T * weight[rows] @ x[rows] for rows in own])
    if np.linalg.eigvalsh(h).max() > 1 - _NEXT_TO_NOTHING:
        raise NoResultError(
            "An effect rests on one participant alone, so its standard error cannot be estimated. "
            "This happens when only one person differs from the others in a covariate or factor. "
            "Leave that covariate or factor out of the model."
        )
    a = _power(np.eye(len(root)) - h, -0.5) @ root
    influence = np.einsum("pi,pic->pc", [residuals[rows] @ x[rows] for rows in own], a)
    return RobustFit(beta, influence.T @ influence, a, h @ a)
