"""The JZS Bayes factor of a t test.

This is ours because pingouin overflows from about t = 38 in a large sample, is far too small for a
huge effect size, and takes a second to import: see benchmarks/standard_routines.py.
"""

import numpy as np
from scipy.special import logsumexp

CAUCHY_SCALE = np.sqrt(0.5)  # 0.707, the default of R's BayesFactor


def jzs_bayes_factor(t: float, n: float, df: float) -> float:
    """Return BF10 for a Cauchy prior on the effect size (Rouder et al. 2009, Equation 1).

    For two groups, n is n1 n2 / (n1 + n2). The factor stops at the exp(700) that a float can hold.
    It is the mean of (1 + ng)^(-1/2) [(df + t² / (1 + ng)) / (df + t²)]^(-(df + 1) / 2) over
    g ~ inverse gamma(1/2, scale² / 2), summed over even steps of log g.
    """
    g = np.exp(np.arange(-10, 70, step := 0.05))
    log_prior = np.log(CAUCHY_SCALE / np.sqrt(2 * np.pi * g)) - CAUCHY_SCALE**2 / (2 * g)
    fit = np.log((df + t**2 / (1 + n * g)) / (df + t**2))
    log_factor = logsumexp(log_prior - np.log1p(n * g) / 2 - (df + 1) / 2 * fit) + np.log(step)
    return float(np.exp(min(log_factor, 700)))
