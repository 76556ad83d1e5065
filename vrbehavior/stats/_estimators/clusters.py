"""The cluster-based permutation test of Maris and Oostenveld (2007), along one axis of time.

MNE's is the reference, which a test holds this one to. It is not used itself, because it is a large
package and takes the permutations one at a time: see benchmarks/movement.py.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior._utils.progress import progress

_VALUES_AT_ONCE = 200_000
_LARGEST_T = 1e4  # where every participant has the same difference, t would be infinite
_ROUNDING = 1e-9


class Clusters(NamedTuple):
    """Each cluster's first and last point, summed t and p, and how the test was made."""

    first: Integers
    last: Integers
    mass: Floats
    p: Floats
    threshold_t: float
    df: int
    n_permutations: int
    least_p: float


def _t(difference: Floats, variance: Floats) -> Floats:
    se = np.maximum(np.sqrt(variance.clip(_ROUNDING**2)), np.abs(difference) / _LARGEST_T)
    return np.asarray(difference / se)


def _paired_t(curves: Floats, is_kept: Flags) -> Floats:
    """Return the one-sample t, with a row for each choice of the curves that keep their sign."""
    n = len(curves)
    mean = (2.0 * is_kept - 1) @ curves / n
    return _t(mean, (np.square(curves).mean(axis=0) - mean**2) / (n - 1))


def _welch_t(curves: Floats, is_first: Flags) -> Floats:
    """Return Welch's t, with a row for each choice of the curves that make the first group."""
    centred, means, variance = curves - curves.mean(axis=0), [], np.zeros(1)
    for members in (1.0 * is_first, 1.0 * ~is_first):
        n = members[0].sum()
        means.append(members @ centred / n)
        variance = variance + (members @ centred**2 / n - means[-1] ** 2) / (n - 1)
    return _t(means[0] - means[1], variance)


def _runs(t: Floats, threshold: float) -> tuple[Integers, Integers, Integers, Floats]:
    """Return the row, the first and last point and the sum of each run of t beyond a threshold."""
    side = (t > threshold).astype(np.int8) - (t < -threshold)
    row, point = np.nonzero(side)
    own = side[row, point]
    begins = (np.diff(point, prepend=-2) != 1) | (np.diff(own + 3 * row, prepend=-2) != 0)
    starts = np.flatnonzero(begins)
    sums = np.add.reduceat(t[row, point], starts)
    return row[starts], point[starts], point[np.roll(begins, -1)], sums


def _labellings(observed: Flags, is_paired: bool, most: int, seed: int) -> Flags:
    """Return every other way to label the curves or, if those are too many, some at random."""
    n, k = len(observed), int(observed.sum())
    if is_paired and 2 ** (n - 1) <= most:  # to flip every sign changes nothing
        return np.asarray((np.arange(1, 2 ** (n - 1))[:, None] >> np.arange(n)) % 2 == 0)
    if not is_paired and math.comb(n, k) <= most:
        every = np.array([np.isin(range(n), own) for own in itertools.combinations(range(n), k)])
        return np.asarray(every[(every != observed).any(axis=1)])
    rng = np.random.default_rng(seed)
    if is_paired:
        return rng.integers(2, size=(most - 1, n), dtype=bool)
    return rng.permuted(np.tile(observed, (most - 1, 1)), axis=1)


def _in_parts(labellings: Flags, n_points: int) -> Iterator[Flags]:
    size = max(_VALUES_AT_ONCE // n_points, 1)
    with progress("Permuting", len(labellings)) as advance:
        for start in range(0, len(labellings), size):
            yield labellings[start : start + size]
            advance(size)


def find_clusters(
    curves: Floats, is_first: Flags | None, n_permutations: int, seed: int
) -> Clusters:
    """Test the participants' ``curves`` against 0, or the first group's against the rest.

    A cluster is a run of t beyond its two-sided 5% value, with one sign. Its p is the share of
    labellings, the observed one included, whose largest absolute summed t is at least its own.
    """
    t_of, df = (_paired_t, len(curves) - 1) if is_first is None else (_welch_t, len(curves) - 2)
    observed = np.ones(len(curves), bool) if is_first is None else is_first
    curves, threshold = curves.round(9), float(stdtrit(df, 0.975))
    _, first, last, mass = _runs(t_of(curves, observed[None]), threshold)
    others = _labellings(observed, is_first is None, n_permutations, seed)
    n_as_large = np.ones(len(mass))
    for part in _in_parts(others, curves.shape[1]) if len(mass) else ():
        row, _, _, sums = _runs(t_of(curves, part), threshold)
        largest = np.zeros(len(part))
        np.maximum.at(largest, row, np.abs(sums))
        n_as_large += (largest[:, None] >= np.abs(mass) * (1 - _ROUNDING)).sum(axis=0)
    n = len(others) + 1
    # Two equal groups that change places give the same clusters.
    has_twin = is_first is not None and math.comb(len(curves), len(curves) // 2) == n
    has_twin &= 2 * observed.sum() == len(curves)
    return Clusters(first, last, mass, n_as_large / n, threshold, df, n, (1 + has_twin) / n)
