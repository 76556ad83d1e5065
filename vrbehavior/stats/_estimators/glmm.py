"""A binomial or Poisson mixed model of participants and items, by Laplace's approximation.

This is the model and the approximation of lme4's glmer (Bates et al. 2015). It is ours because
statsmodels has only Bayesian approximations, without correlated random slopes.
"""

import numpy as np
import scipy.sparse
from scipy.special import expit

from vrbehavior._utils.arrays import Floats
from vrbehavior.stats._estimators.adjustment import summing
from vrbehavior.stats._estimators.random_effects import MixedFit, RandomEffects, curvature

_MAX_STEPS = 100


class _Information:
    """A = U'WU + I, for U = ZΛ. It has a block D for each person, joined only through the items."""

    def __init__(self, model: "_Deviance", own_u: Floats, w: Floats) -> None:
        m, q, k = model.shape
        u, item_sd = own_u[:, :-1], own_u[0, -1]
        wu = w[:, None] * u
        d = (model.by_person @ (wu[:, :, None] * u[:, None]).reshape(len(w), -1)).reshape(m, q, q)
        self.d, self.model = d + np.eye(q), model
        self.d_inverse = np.linalg.inv(self.d)
        b = item_sd * (model.by_pair @ wu).reshape(m, k, q).mT
        self.db = (self.d_inverse @ b).reshape(-1, k)
        c = np.diag(1 + item_sd**2 * np.bincount(model.item, w))
        self.schur = c - b.reshape(-1, k).T @ self.db
        self.schur_inverse = np.linalg.inv(self.schur)

    def solve(self, right: Floats) -> Floats:
        """Return A⁻¹ times a vector or a matrix."""
        (m, q, k), columns = self.model.shape, right.reshape(len(right), -1)
        of_items = self.schur_inverse @ (columns[-k:] - self.db.T @ columns[:-k])
        of_people = (self.d_inverse @ columns[:-k].reshape(m, q, -1)).reshape(m * q, -1)
        return np.vstack([of_people - self.db @ of_items, of_items]).reshape(right.shape)

    def log_det(self) -> float:
        return float(np.linalg.slogdet(self.d)[1].sum() + np.linalg.slogdet(self.schur)[1])

    def own_inverse(self) -> Floats:
        """Return, for each row, the part of A⁻¹ for its own person's effects and its own item."""
        (m, q, k), person, item = self.model.shape, self.model.person, self.model.item
        between = -(self.db @ self.schur_inverse).reshape(m, q, k)
        own = np.empty((len(person), q + 1, q + 1))
        own[:, :-1, :-1] = (self.d_inverse - between @ self.db.reshape(m, q, k).mT)[person]
        own[:, :-1, -1] = own[:, -1, :-1] = between[person, :, item]
        own[:, -1, -1] = self.schur_inverse[item, item]
        return own


class _Deviance:
    """-2 log p(y | η) + u'u + log|A|, of θ and β. u is at its mode, and η = Xβ + Uu.

    Trials that agree in person, item and predictors are one row, of n trials with the total y.
    """

    def __init__(self, x: Floats, effects: RandomEffects, y: Floats, binomial: bool) -> None:
        item = np.zeros(len(y), int) if effects.item is None else effects.item
        predictors = np.column_stack([effects.person, item, x, effects.z])
        _, first, row = np.unique(predictors, axis=0, return_index=True, return_inverse=True)
        self.row, self.effects, self.binomial = row.ravel(), effects, binomial
        self.n, self.y = np.bincount(self.row), np.bincount(self.row, y)
        self.x, self.person, self.item = x[first], effects.person[first], item[first]
        self.z = np.column_stack([effects.z[first], np.ones(len(first))])
        m, q, k = self.shape = (self.person.max() + 1, effects.z.shape[1], item.max() + 1)
        self.by_person = summing(self.person, m)
        self.by_pair = summing(self.person * k + self.item, m * k)
        # Where each row's own effects lie in u.
        self.own = np.column_stack([self.person[:, None] * q + np.arange(q), m * q + self.item])
        self.u = np.zeros(m * q + k)

    def _family(self, eta: Floats, u: Floats) -> tuple[float, Floats, Floats, Floats]:
        """Return -2 log p(y | η) + u'u, a trial's mean μ, the weight w, and dw / dη."""
        if self.binomial:
            mu, cumulant = expit(eta), np.logaddexp(0, eta)
            w = self.n * mu * (1 - mu)
            dw = w * (1 - 2 * mu)
        else:
            mu = cumulant = np.exp(eta.clip(max=50))
            w = dw = self.n * mu
        return float(2 * (self.n @ cumulant - self.y @ eta) + u @ u), mu, w, dw

    def _mode(self, xb: Floats, own_u: Floats) -> tuple[Floats, _Information]:
        """Find the mode of u by Newton's method, from the last one. Return η and A there."""

        def at(u: Floats) -> tuple[float, Floats, Floats, Floats]:
            eta = xb + (own_u * u[self.own]).sum(axis=1)
            return *self._family(eta, u)[:3], eta

        starts = ((u, at(u)) for u in (self.u, np.zeros_like(self.u)))
        u, (penalised, mu, w, eta) = min(starts, key=lambda start: start[1][0])
        for _ in range(_MAX_STEPS):
            scores = own_u * (self.y - self.n * mu)[:, None]
            gradient = np.bincount(self.own.ravel(), scores.ravel()).astype(float) - u
            information = _Information(self, own_u, w)
            step = information.solve(gradient)
            if step @ gradient < 1e-16:
                self.u = u
                return eta, information
            while (moved := at(u + step))[0] > penalised + 1e-9 * (1 + abs(penalised)):
                step = step / 2
            u, (penalised, mu, w, eta) = u + step, moved
        raise np.linalg.LinAlgError("The random effects have no mode.")

    def evaluate(self, point: Floats) -> tuple[float, Floats, Floats, Floats]:
        """Return the deviance, its gradient, β's covariance at a fixed θ, and each row's μ."""
        theta, beta = np.split(point, [-self.x.shape[1]])
        own_u = self.z @ self.effects.factor(theta)
        eta, information = self._mode(self.x @ beta, own_u)
        penalised, mu, w, dw = self._family(eta, self.u)
        starts = np.arange(0, self.own.size + 1, self.own.shape[1])
        big_u = scipy.sparse.csr_array((own_u.ravel(), self.own.ravel(), starts))
        # log|A| moves with η through W, at the rate g. The mode's own move takes back WUv of that.
        a_u = (information.own_inverse() @ own_u[:, :, None])[..., 0]
        g, residual, wx = dw * (a_u * own_u).sum(axis=1), self.y - self.n * mu, w[:, None] * self.x
        projected = big_u.T @ np.column_stack([g, wx])
        solved = information.solve(projected)
        v = solved[:, 0]
        in_eta = g - w * (big_u @ v) - 2 * residual
        in_u = in_eta[:, None] * self.u[self.own] + residual[:, None] * v[self.own]
        in_factor = self.z.T @ (in_u + 2 * w[:, None] * a_u)
        gradient = np.append(in_factor[self.effects.is_free], self.x.T @ in_eta)
        covariance = np.linalg.inv(self.x.T @ wx - projected[:, 1:].T @ solved[:, 1:])
        return penalised + information.log_det(), gradient, covariance, mu


def fit_glmm(
    fixed: Floats, effects: RandomEffects, y: Floats, start: Floats, *, binomial: bool
) -> tuple[MixedFit, Floats]:
    """Return the fit, found from the coefficients ``start``, and each trial's fitted mean.

    As in glmer, the coefficients' covariance comes from the Hessian in θ and β together, or
    from β alone where that Hessian has no curvature along β.
    """
    deviance = _Deviance(fixed, effects, y, binomial)
    best = effects.optimum(lambda point: deviance.evaluate(point)[:2], start)
    theta, beta = np.split(best, [n := len(best) - len(start)])
    covariance, gradient = curvature(lambda point: deviance.evaluate(point)[1:3], best)
    *_, at_fixed_theta, mu = deviance.evaluate(best)
    is_curved = (np.diag(covariance)[n:] > np.diag(at_fixed_theta) / 2).all()
    fit = MixedFit(
        beta,
        covariance[n:, n:] if is_curved else at_fixed_theta,
        np.linalg.norm(effects.factor(theta), axis=1),
        effects.is_singular(theta),
        gradient[:n],
        covariance[:n, :n],
        len(y) - len(beta),
    )
    return fit, mu[deviance.row]
