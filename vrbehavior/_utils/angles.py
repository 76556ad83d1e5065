"""Angles on the circle, in degrees."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_DISPARITIES = 19  # tables and figures put more in bins
BIN_DEG = 30
SAME_DEG = 0.01  # angles nearer than this differ only in how a file rounded them


def wrap(angle_deg: ArrayLike) -> NDArray[np.float64]:
    """Wrap angles to the range from -180 to 180."""
    angle = np.asarray(angle_deg, dtype=float)
    return np.asarray(angle - 360 * np.rint(angle / 360))


def fold(angle_deg: ArrayLike) -> NDArray[np.float64]:
    """Fold angles to the range from 0 to 180, rounded so that equal angles compare equal."""
    return np.abs(wrap(angle_deg)).round(6)


def quadrant(angle_deg: ArrayLike) -> NDArray[np.float64]:
    """Quadrant q, from 0 to 3, holds the angles in (90q - 45, 90q + 45]."""
    return np.asarray(np.ceil((np.asarray(angle_deg, dtype=float) - 45) / 90) % 4)


def bin_centres(disparity_deg: ArrayLike) -> NDArray[np.float64]:
    """Return the middle of each disparity's bin. The last bin holds 180 too."""
    bins = np.minimum(
        np.floor(np.asarray(disparity_deg, dtype=float) / BIN_DEG), 180 // BIN_DEG - 1
    )
    return np.asarray((bins + 0.5) * BIN_DEG)
