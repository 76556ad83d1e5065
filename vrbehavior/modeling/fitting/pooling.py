"""Draw each participant's parameters toward the group's, by empirical Bayes."""

import numpy as np

from vrbehavior._utils.arrays import Floats

_N_ROUNDS = 200


def pooled(information: Floats, pull: Floats, widest_sd: Floats | float) -> Floats:
    """Return each participant's posterior mean (participant, parameter).

    A participant's log likelihood of x is taken as ``pull`` · x - x · ``information`` · x / 2. The
    parameters are normal over participants, with a mean and SDs that EM estimates (Huys et al.
    2011). Dividing by n - 1 keeps an SD from falling to 0 (Chung et al. 2013).
    """
    n, n_parameters = pull.shape
    widest = np.broadcast_to(np.square(widest_sd), n_parameters)
    variance, identity = widest.copy(), np.eye(n_parameters)
    for _ in range(_N_ROUNDS):
        covariances = np.linalg.inv(information + identity / variance)
        weights = (identity - covariances / variance) / variance[:, None]
        sums = np.einsum("pij,pj->i", covariances, pull) / variance
        mean = np.linalg.solve(weights.sum(axis=0) + 1e-6 * identity / widest, sums)
        means = np.einsum("pij,pj->pi", covariances, pull + mean / variance)
        squares = np.square(means - mean) + covariances.diagonal(axis1=1, axis2=2)
        variance = (squares.sum(axis=0) / max(n - 1, 1)).clip(1e-6 * widest, widest)
    return np.asarray(means)


def pooled_estimates(estimates: Floats, variances: Floats, widest_sd: float) -> Floats:
    """Pool one parameter, given each participant's own estimate of it. NaN stays NaN."""
    known, result = ~np.isnan(estimates), estimates.copy()
    if known.sum() > 1:
        precision = 1 / variances[known]
        pull = precision * estimates[known]
        result[known] = pooled(precision[:, None, None], pull[:, None], widest_sd)[:, 0]
    return result
