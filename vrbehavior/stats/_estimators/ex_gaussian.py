"""The ex-Gaussian distribution of response times: a normal time plus an exponential one.

This is ours because SciPy's ``exponnorm.fit``, which has no gradient, is several times slower, and
reliability fits each participant 40 times: see benchmarks/standard_routines.py.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.optimize
from scipy.special import log_ndtr

from vrbehavior._utils.arrays import Floats

FEWEST_TIMES = 5
_LOG_BOUNDS = (np.log(0.01), np.log(10))  # of sigma and tau, in SDs of the times


def _cost(parameters: Floats, x: Floats, mean: Callable[[Floats], Any]) -> tuple[float, Floats]:
    """Return minus the mean log density of centred times, and its gradient in log sigma, log tau.

    With z = (x - mu) / sigma and k = sigma / tau, the density is exp(k²/2 - kz) Φ(z - k) / tau.
    At its maximum mu + tau is the mean, so mu is -tau here.
    """
    sigma, tau = np.exp(parameters)
    z, k = (x + tau) / sigma, sigma / tau
    log_phi = log_ndtr(z - k)
    hazard = np.exp(-np.square(z - k) / 2 - log_phi) / np.sqrt(2 * np.pi)
    in_z, in_k = hazard - k, mean(k - z - hazard)
    gradient = [mean(in_z * z) - in_k * k, in_k * k + 1 - mean(in_z) / k]
    return float(np.log(tau) - mean(k**2 / 2 - k * z + log_phi)), np.array(gradient)


def fit_ex_gaussian(times: Floats, weights: Floats | None = None) -> Floats:
    """Return mu, sigma and tau by maximum likelihood, or NaN for too few different times.

    Any ``weights`` of the times sum to 1.
    """
    if len(np.unique(times)) < FEWEST_TIMES:
        return np.full(3, np.nan)
    average: Callable[[Floats], Any] = np.mean if weights is None else weights.dot
    mean = average(times)
    sd = np.sqrt(average((times - mean) ** 2))
    x = (times - mean) / sd
    tau = np.clip(np.cbrt(average(x**3) / 2), 0.3, 0.8)  # by the method of moments
    fit = scipy.optimize.minimize(
        _cost,
        [np.log(1 - tau**2) / 2, np.log(tau)],
        args=(x, average),
        jac=True,
        method="L-BFGS-B",
        bounds=[_LOG_BOUNDS] * 2,
        options={"ftol": 1e-12, "gtol": 1e-7, "maxls": 50},
    )
    sigma, tau = sd * np.exp(fit.x)
    return np.array([mean - tau, sigma, tau])
