"""Two ways to judge a pair from its similarity at a few of 32 angles on a ring.

Positions count steps from the start, in either direction. Both observers begin having seen
-1, 0 and +1.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.modeling.quadrature.constants import N_POSITIONS, STEP_DEG, Constants

GRID_DEG = np.arange(128) * 360 / 128
Z_95 = 1.96

_HEIGHT = np.log1p(np.sqrt(0.1))
_JITTER = 1e-6 * _HEIGHT**2
_GRID_STEPS = len(GRID_DEG) // N_POSITIONS
_TIE = 1e-6


@dataclass(frozen=True)
class Search:
    """An answer, the positions seen, and those that the observer turned to, in order."""

    says_match: bool
    seen: Integers
    path: list[int]

    @property
    def effort(self) -> int:
        """The number of distinct positions seen."""
        return len(np.unique(self.seen % N_POSITIONS))


def interpolated(ring: Floats, seen: Integers) -> Floats:
    """Return the whole ring, interpolated linearly between the positions ``seen``."""
    known = np.unique(seen % N_POSITIONS)
    return np.asarray(np.interp(np.arange(N_POSITIONS), known, ring[known], period=N_POSITIONS))


def climb(ring: Floats, threshold: float, constants: Constants) -> Search:
    """Go uphill to the first peak, and judge by the mean of the interpolated ring."""
    path, heading = [0], 0
    while abs(path[-1]) < N_POSITIONS - 1:
        behind, here, ahead = ring[(path[-1] + np.arange(-1, 2)) % N_POSITIONS]
        if here > constants.climber_floor and max(behind, ahead) <= here:
            break
        if here > constants.climber_floor or not heading:
            heading = 1 if ahead >= behind else -1
        path.append(path[-1] + heading)
    seen = np.arange(min(path) - 1, max(path) + 2)
    return Search(bool(interpolated(ring, seen).mean() > threshold), seen, path)


@dataclass(frozen=True)
class Belief:
    """The observer's state. ``mean`` and ``sd`` are of ln(1 + similarity) on the grid."""

    seen: Integers
    width_deg: float
    mean: Floats
    sd: Floats
    evidence: float
    error_down: float
    error_up: float
    says_match: bool | None


def _kernel(first_deg: Floats, second_deg: Floats, width_deg: float) -> Floats:
    """Return the periodic kernel h² exp(-2 sin²((a - b) / 2) / w²), of height h and width w."""
    half_apart = np.radians(first_deg[:, None] - second_deg) / 2
    return np.asarray(_HEIGHT**2 * np.exp(-2 * (np.sin(half_apart) / np.radians(width_deg)) ** 2))


def _seen_covariance(n_seen: int, width_deg: float) -> Floats:
    arc_deg = STEP_DEG * np.arange(n_seen, dtype=float)
    return np.asarray(_kernel(arc_deg, arc_deg, width_deg) + _JITTER * np.eye(n_seen))


# The kernel is the same all round the ring, so these depend on an arc's length and not its place.
@cache
def _candidates(n_seen: int, max_width_deg: float) -> tuple[Floats, Floats, Floats]:
    widths_deg = np.arange(20, max_width_deg + 1e-9, 2.5)
    covariances = np.array([_seen_covariance(n_seen, width) for width in widths_deg])
    return widths_deg, np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1]


@lru_cache(maxsize=512)
def _posterior(n_seen: int, width_deg: float) -> tuple[Floats, Floats]:
    """Return the posterior mean's weights and the covariance on the grid, given an arc from 0."""
    across = _kernel(GRID_DEG, STEP_DEG * np.arange(n_seen, dtype=float), width_deg)
    weights = np.linalg.solve(_seen_covariance(n_seen, width_deg), across.T).T.astype(float)
    return weights, _kernel(GRID_DEG, GRID_DEG, width_deg) - weights @ across.T


def _verdict(evidence: float, down: float, up: float, threshold: float) -> bool | None:
    if evidence - Z_95 * down > threshold:
        return True
    return False if evidence > 0 and evidence + Z_95 * up < threshold else None


def beliefs(ring: Floats, threshold: float, constants: Constants) -> Iterator[Belief]:
    """Yield the belief after each look. The last one has the answer.

    A Gaussian process models ln(1 + S). The evidence Z is the mean of S round the ring, and its
    errors follow by linearising about the posterior mean. The next look is at the end of the arc
    that most lowers the variance of Z (Hamrick & Griffiths 2013).
    """
    first, last = -1, 1
    while True:
        seen = np.arange(first, last + 1)
        values = np.log1p(ring[seen % N_POSITIONS])
        widths_deg, precisions, log_sizes = _candidates(len(seen), constants.max_width_deg)
        width_deg = float(widths_deg[np.argmin(precisions @ values @ values + log_sizes)])
        weights, covariance = _posterior(len(seen), width_deg)
        mean, variance = weights @ values, covariance.diagonal()
        similar = np.expm1(mean)
        can_add, can_remove = (1 + similar) / len(mean), similar.clip(0) / len(mean)
        links = covariance @ can_add
        up, down = np.sqrt(np.maximum([can_add @ links, can_remove @ covariance @ can_remove], 0))
        down, evidence = up if constants.symmetric_error else down, float(similar.mean())
        says_match = _verdict(evidence, down, up, threshold)
        if says_match is None and len(seen) == N_POSITIONS:
            says_match = evidence > threshold
        curves = np.roll([mean, np.sqrt(variance.clip(0))], first * _GRID_STEPS, axis=1)
        yield Belief(seen, width_deg, curves[0], curves[1], evidence, down, up, says_match)
        if says_match is not None:
            return
        ends = [-_GRID_STEPS, len(seen) * _GRID_STEPS]
        before, after = links[ends] ** 2 / (variance[ends] + _JITTER)
        first, last = (first - 1, last) if before > after * (1 + _TIE) else (first, last + 1)


def integrate(ring: Floats, threshold: float, constants: Constants) -> Search:
    """Bayesian quadrature: look where it teaches most, until the mean is clear of the threshold."""
    every = list(beliefs(ring, threshold, constants))
    looks = [np.setdiff1d(after.seen, before.seen).item() for before, after in pairwise(every)]
    return Search(bool(every[-1].says_match), every[-1].seen, [0, *looks])


OBSERVERS = {"hill-climbing": climb, "quadrature": integrate}
