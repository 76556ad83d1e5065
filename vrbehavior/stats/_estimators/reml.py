"""A linear mixed model of participants and items, by REML, with Satterthwaite's df.

This is ours because statsmodels gives no such degrees of freedom, is a hundred times slower, and
can stop far from the optimum. It works on each participant's sums of products.
"""

import numpy as np

from vrbehavior._utils.arrays import Floats
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators.adjustment import summing
from vrbehavior.stats._estimators.random_effects import MixedFit, RandomEffects, curvature

_NO_RESIDUAL = (
    "The model predicts every trial exactly, so it has no residual variance and cannot be tested. "
    "This happens when the measure was computed from the factors. Choose a measure that was "
    "recorded, such as the response time."
)


class _Deviance:
    """The REML criterion of Bates et al. 2015: log|Λ'Z'ZΛ + I| + log|M| + df log σ² + r² / σ².

    Z holds the participants' effects, and V = I + ZΛΛ'Z'. X holds k indicators of the items, and
    then the fixed effects. M is X'V⁻¹X, with the items' rows and columns scaled by their SD and 1
    added to their diagonal. r² is the penalised sum of squared residuals.
    """

    def __init__(self, fixed: Floats, effects: RandomEffects, y: Floats) -> None:
        z, person, item, xy = effects.z, effects.person, effects.item, np.column_stack([fixed, y])
        by_person = summing(person, m := person.max() + 1)
        self.zz, self.zx = (
            np.stack([by_person @ (column[:, None] * right) for column in z.T], axis=1)
            for right in (z, xy)
        )
        self.effects, self.xx, self.df, self.k = effects, xy.T @ xy, len(y) - fixed.shape[1], 0
        if item is not None:
            k = self.k = int(item.max() + 1)
            of_pairs = (summing(person * k + item, m * k) @ z).reshape(m, k, -1).mT
            of_items = summing(item, k) @ xy
            self.zx = np.concatenate([of_pairs, self.zx], axis=2)
            self.xx = np.block([[np.diag(np.bincount(item)), of_items], [of_items.T, self.xx]])

    def fits_exactly(self) -> bool:
        """Return whether the fixed effects and each participant's own leave no residual."""
        within = self.xx - np.tensordot(
            self.zx, np.linalg.pinv(self.zz) @ self.zx, ([0, 1], [0, 1])
        )
        xx, xy = within[self.k : -1, self.k : -1], within[self.k : -1, -1]
        residual = within[-1, -1] - xy @ np.linalg.solve(xx + 1e-8 * np.eye(len(xx)), xy)
        return bool(residual < 1e-9 * self.xx[-1, -1])

    def __call__(self, theta: Floats) -> tuple[float, Floats]:
        return self.evaluate(theta)[:2]

    def evaluate(
        self, theta: Floats, variance: float | None = None
    ) -> tuple[float, Floats, Floats, Floats, float]:
        """Return the criterion, its gradient in θ, β, β's covariance, and r² / df.

        ``variance`` is σ², by default the best one, which is r² / df.
        """
        factor, k, identity = self.effects.factor(theta), self.k, np.eye(self.zz.shape[1])
        own, item_sd = factor[:-1, :-1], factor[-1, -1]
        inner = identity + own.T @ self.zz @ own
        s = own @ np.linalg.solve(inner, own.T)  # V⁻¹ = I - ZSZ'
        xvx = self.xx - np.tensordot(self.zx, s @ self.zx, ([0, 1], [0, 1]))
        is_item = np.arange(len(xvx) - 1) < k
        scale = np.outer(*[np.where(is_item, item_sd, 1)] * 2)
        m = scale * xvx[:-1, :-1] + np.diag(is_item)
        inverse = scale * np.linalg.inv(m)
        beta = inverse @ xvx[:-1, -1]
        r2 = xvx[-1, -1] - beta @ xvx[:-1, -1]
        variance = r2 / self.df if variance is None else variance
        log_det = np.linalg.slogdet(inner)[1].sum() + np.linalg.slogdet(m)[1]
        # The gradient in Λ is 2 (Z'PZ - Z'Py y'PZ / σ²) Λ, where P projects X out of V⁻¹.
        to_v, to_residual = identity - self.zz @ s, np.append(-beta, 1)
        zvx, gradient = to_v @ self.zx, np.zeros_like(factor)
        zpz = (to_v @ self.zz - zvx[..., :-1] @ inverse @ zvx[..., :-1].mT).sum(axis=0)
        zpy, item_vx, item_py = zvx @ to_residual, xvx[:k, :-1], xvx[:k] @ to_residual
        gradient[:-1, :-1] = zpz - zpy.T @ zpy / variance
        item_pz = np.trace(item_vx) - (item_vx @ inverse * item_vx).sum()
        gradient[-1, -1] = item_pz - item_py @ item_py / variance
        return (
            float(log_det + self.df * np.log(variance) + r2 / variance),
            2 * (gradient @ factor)[self.effects.is_free],
            beta[k:],
            variance * inverse[k:, k:],
            r2 / self.df,
        )


def fit_mixed(fixed: Floats, effects: RandomEffects, y: Floats) -> MixedFit:
    """Fit the model. The first column of ``fixed`` is the intercept."""
    unit = y.std()
    deviance = _Deviance(fixed, effects, (y - y.mean()) / unit)
    if deviance.fits_exactly():
        raise NoResultError(_NO_RESIDUAL)
    theta = effects.optimum(deviance)
    with np.errstate(all="ignore"):
        *_, beta, covariance, variance = deviance.evaluate(theta)
    if not variance > 1e-9:  # the items took the rest
        raise NoResultError(_NO_RESIDUAL)

    def at(point: Floats) -> tuple[Floats, Floats]:
        """Return the criterion's gradient and the covariance of β, at θ and log σ²."""
        _, gradient, _, covariance, best = deviance.evaluate(point[:-1], np.exp(point[-1]))
        return np.append(gradient, deviance.df * (1 - best / np.exp(point[-1]))), covariance

    of_parameters, gradient = curvature(at, np.append(theta, np.log(variance)))
    return MixedFit(
        beta * unit + y.mean() * (np.arange(len(beta)) == 0),
        covariance * unit**2,
        np.linalg.norm(effects.factor(theta), axis=1) * np.sqrt(variance) * unit,
        effects.is_singular(theta),
        gradient * unit**2,
        of_parameters,
        deviance.df,
    )
