"""Do counts vary more than Poisson counts would?"""

import numpy as np
from scipy.special import ndtri

from vrbehavior._utils.arrays import Floats

_NEGLIGIBLE = 1.1  # standard errors are then within 5% of what they should be


def dispersion(y: Floats, mu: Floats, n_parameters: int) -> tuple[float, bool]:
    """Return Pearson's Σ (y - μ)² / μ over its degrees of freedom, and whether that is too large.

    It is too large above 1.1, if a one-sided test at 5% puts it above 1. For Poisson counts each
    term has the variance 2 + 1 / μ, which for rare counts is far more than χ² has.
    """
    y, mu = y[mu > 0], mu[mu > 0]
    if (df := len(y) - n_parameters) < 1:
        return np.nan, False
    ratio = float((np.square(y - mu) / mu).sum() / df)
    return ratio, ratio > max(_NEGLIGIBLE, 1 + ndtri(0.95) * np.sqrt((2 + 1 / mu).sum()) / df)
