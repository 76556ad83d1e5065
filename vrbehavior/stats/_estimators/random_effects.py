"""What linear and generalised mixed models share: random effects, the optimum, and its tests.

The symbols are those of Bates et al. 2015. The random effects are Λu, for independent standard
normal u, and θ holds the free entries of Λ.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.optimize
import scipy.sparse

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.errors import NoResultError

_STARTS = (1.0, 0.3, 3.0, 0.1)
_SAME_DEVIANCE = 0.01
_STEP = 1e-4  # of numerical derivatives


@dataclass(frozen=True)
class RandomEffects:
    """Effects of the columns ``z`` for each person, and an intercept for each item.

    The effects are correlated or, if the columns have ``blocks``, only those within a block are.
    """

    z: Floats
    person: Integers
    item: Integers | None = None
    blocks: Integers | None = None

    @cached_property
    def is_free(self) -> Flags:
        """Which entries of ``factor`` are in θ."""
        together = True if self.blocks is None else self.blocks == self.blocks[:, None]
        is_free = np.pad(np.tri(self.z.shape[1], dtype=bool) & together, (0, 1))
        is_free[-1, -1] = self.item is not None
        return is_free

    def factor(self, theta: Floats) -> Floats:
        """Return Λ for one person and one item: a lower triangle, and then the items' SD."""
        factor = np.zeros(self.is_free.shape)
        factor[self.is_free] = theta
        return factor

    def is_singular(self, theta: Floats) -> bool:
        """Return whether some random effect has no variance of its own."""
        size = len(self.is_free) - (self.item is None)
        return bool(np.linalg.svd(self.factor(theta)[:size, :size], compute_uv=False).min() < 1e-3)

    def optimum(
        self, deviance: Callable[[Floats], tuple[float, Floats]], others: Floats | None = None
    ) -> Floats:
        """Return the best θ, and any ``others`` after it, once two starts have reached them."""
        fits: list[Any] = []
        options = {"ftol": 1e-14, "gtol": 1e-7, "maxiter": 3000, "maxcor": 30}
        for size in _STARTS:
            theta = size * np.eye(len(self.is_free))[self.is_free]
            start = theta if others is None else np.append(theta, others)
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
            "The mixed model did not converge, which usually means that it is too complex for the "
            "data. Fit it with fewer random slopes. If it has none, use an ANOVA."
        )


def curvature(at: Callable[[Floats], tuple[Floats, Floats]], best: Floats) -> tuple[Floats, Floats]:
    """Return the parameters' covariance, 2 H⁻¹, and the gradient of the coefficients' covariance.

    ``at`` gives the deviance's gradient, whose derivative is H, and the coefficients' covariance.
    """
    sides = [(at(best + step), at(best - step)) for step in _STEP * np.eye(len(best))]
    hessian, gradient = (
        np.array([up[k] - down[k] for up, down in sides]) / (2 * _STEP) for k in (0, 1)
    )
    values, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    curved = values > 1e-9 * values.max()  # a singular fit is flat in some directions
    return 2 * (axes[:, curved] / values[curved]) @ axes[:, curved].T, gradient


@dataclass(frozen=True)
class MixedFit:
    """The fixed effects, and what their tests need. ``random_sds`` ends with that of the items."""

    coefficients: Floats
    covariance: Floats
    random_sds: Floats
    is_singular: bool
    covariance_gradient: Floats  # (variance parameter, coefficient, coefficient)
    parameter_covariance: Floats
    residual_df: int

    def with_dispersion(self, ratio: float) -> "MixedFit":
        """Return the fit with its covariance scaled, as quasi-likelihood does."""
        gradient = self.covariance_gradient * ratio
        return replace(self, covariance=self.covariance * ratio, covariance_gradient=gradient)

    def df(self, weights: Floats) -> float:
        """Return 2 v² / (g'Ag), Satterthwaite's degrees of freedom for a sum of the coefficients.

        v is its variance, g is v's gradient in the variance parameters, and A is their covariance.
        """
        g, v = self.covariance_gradient @ weights @ weights, weights @ self.covariance @ weights
        inverse = float(g @ self.parameter_covariance @ g / (2 * v**2))
        return 1 / max(inverse, 1 / self.residual_df)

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
