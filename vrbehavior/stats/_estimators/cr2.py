"""A binomial or Poisson regression, with errors that hold for few, unlike participants.

statsmodels fits it. Its own clustered errors are too small for two dozen people, so these are
the bias-reduced ones of Bell and McCaffrey 2002 (CR2), with their degrees of freedom.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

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
        """F and its second degrees of freedom for some coefficients, as for Hotelling's T²."""
        own, df = self.coefficients[place], self.dfs[place].mean()
        df2 = df - len(own) + 1
        if df2 <= 0 or np.linalg.matrix_rank(self.covariance[place, place]) < len(own):
            return np.nan, np.nan
        wald = own @ np.linalg.solve(self.covariance[place, place], own)
        return float(wald / len(own) * df2 / df), float(df2)


def _power(matrices: Floats, exponent: float) -> Floats:
    """Of symmetric matrices. A direction that one participant alone decides is dropped."""
    values, axes = np.linalg.eigh(matrices)
    powers = np.where(values > 1e-10, values.clip(1e-10) ** exponent, 0)
    return np.asarray(axes * powers[..., None, :] @ axes.mT)


def fit_robust(design: Floats, y: Floats, group: Integers, *, binomial: bool) -> RobustFit:
    """Trials are treated as independent in the estimates, and not in their errors."""
    family = families.Binomial() if binomial else families.Poisson()
    with warnings.catch_warnings(action="ignore"):
        fit = GLM(y, design, family).fit(tol=1e-10)
    weight = family.variance(fit.mu)
    if not fit.converged or weight.min() < _NEXT_TO_NOTHING:
        raise NoResultError(
            "In some cell every trial has the same value, so its estimate would be infinite. "
            "Leave that cell out, use fewer factors, or use the ANOVA."
        )
    # In these coordinates the information of all participants together is the identity.
    root = _power(design.T * weight @ design, -0.5)
    own = [(design[group == person] @ root, group == person) for person in range(group.max() + 1)]
    shares = np.array([x.T * weight[rows] @ x for x, rows in own])
    scores = np.array([(y - fit.mu)[rows] @ x for x, rows in own])
    stretch = _power(np.eye(len(root)) - shares, -0.5) @ root
    influence = np.einsum("pi,pic->pc", scores, stretch)
    pulled = (shares @ stretch).transpose(2, 0, 1)  # (coefficient, participant, direction)
    alone, overlap = np.einsum("cpi,pic->cp", pulled, stretch), np.square(pulled).sum(axis=2)
    squares = (alone * (alone - 2 * overlap)).sum(axis=1) + np.square(pulled.mT @ pulled).sum(
        axis=(1, 2)
    )
    return RobustFit(
        fit.params, influence.T @ influence, (alone - overlap).sum(axis=1) ** 2 / squares
    )
