"""Signal detection and EZ-diffusion, for many participants and conditions at once."""

import numpy as np
from scipy.special import logit, ndtri

from vrbehavior._utils.arrays import Floats

NOISE = 0.1  # s, the scale of the diffusion model's parameters


def detection(hits: Floats, n_signals: Floats, false_alarms: Floats, n_noises: Floats) -> Floats:
    """Return d' and the criterion, from the counts with 0.5 added to each (Hautus 1995)."""
    z_hits = ndtri((hits + 0.5) / (n_signals + 1))
    z_false_alarms = ndtri((false_alarms + 0.5) / (n_noises + 1))
    return np.array([z_hits - z_false_alarms, -(z_hits + z_false_alarms) / 2])


def ez_diffusion(accuracy: Floats, mean_s: Floats, variance_s2: Floats) -> Floats:
    """Return the drift rate, boundary separation and non-decision time (Wagenmakers et al. 2007).

    The mean and the variance are those of the correct times. There are no parameters at chance or
    without variance, and no non-decision time where the decision alone would outlast the response.
    """
    p = np.where((np.abs(accuracy - 0.5) > 1e-4) & (variance_s2 > 1e-18), accuracy, np.nan)
    log_odds = logit(p)
    fourth_power = log_odds * (log_odds * p * (p - 1) + p - 0.5) / variance_s2
    drift = np.sign(log_odds) * NOISE * fourth_power**0.25
    boundary = NOISE**2 * log_odds / drift
    non_decision_s = mean_s - boundary / (2 * drift) * (2 * p - 1)
    return np.array([drift, boundary, np.where(non_decision_s < 0, np.nan, non_decision_s)])
