"""A binomial or Poisson regression, with errors that hold for few, unlike participants.

statsmodels fits it. Its own clustered errors are too small for two dozen people, so these are
the bias-reduced ones of Bell and McCaffrey 2002 (CR2), with their degrees of freedom.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.errors import NoResultError

_NEXT_TO_NOTHING = 1e-6


@dataclass(frozen=True)
class RobustFit:
    """Coefficients on the link's scale, their covariance, and each one's degrees of freedom."""

    coefficients: Floats
    covariance: Floats
    dfs: Floats
    is_singular = False

    def joint_test(self, place: slice) -> tuple[float, float]:
        """Return F = W / q · (df - q + 1) / df and its second df, for Wald's W of q coefficients.

        This is Hotelling's T² as Pustejovsky and Tipton 2018 use it, here with their mean df.
        """
        own, df = self.coefficients[place], self.dfs[place].mean()
        df2 = df - len(own) + 1
        if df2 <= 0 or np.linalg.matrix_rank(self.covariance[place, place]) < len(own):
            return np.nan, np.nan
        wald = own @ np.linalg.solve(self.covariance[place, place], own)
        return float(wald / len(own) * df2 / df), float(df2)


def _power(matrices: Floats, exponent: float) -> Floats:
    """Return a power of symmetric matrices, without their null directions."""
    values, axes = np.linalg.eigh(matrices)
    powers = np.where(values > 1e-10, values.clip(1e-10) ** exponent, 0)
    return np.asarray(axes * powers[..., None, :] @ axes.mT)


def fit_glm(design: Floats, y: Floats, *, binomial: bool) -> tuple[Floats, Floats]:
    """Return the coefficients and each trial's mean μ, with trials taken as independent."""
    from statsmodels.genmod import families  # slow to import
    from statsmodels.genmod.generalized_linear_model import GLM

    family = families.Binomial() if binomial else families.Poisson()
    with warnings.catch_warnings(action="ignore"):
        fit = GLM(y, design, family).fit(tol=1e-10)
    if not fit.converged or family.variance(fit.mu).min() < _NEXT_TO_NOTHING:
        raise NoResultError(
            "In some cell every trial has the same value, so its estimate would be infinite. "
            "Leave that cell out, use fewer factors, or use the ANOVA."
        )
    return fit.params, fit.mu


def robust_errors(
    design: Floats, y: Floats, group: Integers, beta: Floats, mu: Floats, *, binomial: bool
) -> RobustFit:
    """Return the result of ``fit_glm`` with a covariance that is taken over participants.

    With R = (X'WX)^(-1/2), participant i has information H = R X'WX R and score s = R X'(y - μ),
    over their own rows. With A = (I - H)^(-1/2) R, the covariance is Σ A's s'A. A coefficient with
    column a of A has df = tr(G)² / tr(G²), where G[i, j] = [i = j] a'Ha - (Ha)[i] · (Ha)[j].
    """
    weight = mu * (1 - mu) if binomial else mu
    root = _power(design.T * weight @ design, -0.5)
    own = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
    x, residuals = design @ root, y - mu
    h = np.array([x[rows].T * weight[rows] @ x[rows] for rows in own])
    a = _power(np.eye(len(root)) - h, -0.5) @ root
    influence = np.einsum("pi,pic->pc", [residuals[rows] @ x[rows] for rows in own], a)
    ha = (h @ a).transpose(2, 0, 1)  # (coefficient, participant, direction)
    aha, haha = np.einsum("cpi,pic->cp", ha, a), np.square(ha).sum(axis=2)
    trace_g2 = (aha * (aha - 2 * haha)).sum(axis=1) + np.square(ha.mT @ ha).sum(axis=(1, 2))
    return RobustFit(beta, influence.T @ influence, (aha - haha).sum(axis=1) ** 2 / trace_g2)
