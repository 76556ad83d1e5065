"""Array types, and the indexing of stretches that are laid end to end."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def starts_of(lengths: Integers) -> Integers:
    """Return where each run of the given lengths begins, when they are laid end to end."""
    return np.cumsum(lengths) - lengths


def counting_from(firsts: Integers, lengths: Integers) -> Integers:
    """``arange(first, first + length)`` for each pair, laid end to end."""
    return np.arange(lengths.sum()) + np.repeat(firsts - starts_of(lengths), lengths)


def batches(sizes: Integers, batch_size: int) -> Iterator[slice]:
    """Consecutive slices of items whose sizes sum to about ``batch_size``. At least one."""
    cuts = np.flatnonzero(np.diff(starts_of(sizes) // batch_size)) + 1
    for start, stop in zip([0, *cuts], [*cuts, len(sizes)], strict=True):
        yield slice(int(start), int(stop))


def stretches(flags: Flags, inside: Flags) -> tuple[Integers, Integers]:
    """Return the first and last index of each stretch of ``flags`` within one trial."""
    edges = np.flatnonzero(flags[1:] != flags[:-1]) + 1
    breaks = np.flatnonzero(~inside[1 : len(flags)]) + 1
    bounds = np.unique(np.concatenate([[0], edges, breaks, [len(flags)]]))
    chosen = flags[bounds[:-1]]
    return bounds[:-1][chosen], bounds[1:][chosen] - 1
