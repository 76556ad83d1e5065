"""Peaks as ``scipy.signal.find_peaks`` defines them, for the published method.

Importing scipy.signal would double the time of ``count-actions``, as
``benchmarks/signal_routines.py`` shows. A test holds these peaks to SciPy's.
"""

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers


def _local_maxima(values: Floats, starts: Integers, height: float) -> Integers:
    """Return the maxima of at least ``height``. A flat top counts once, at its middle."""
    levels = np.flatnonzero(np.diff(values, prepend=np.nan) != 0)
    left, after = levels[1:-1], levels[2:]
    level = values[left]
    is_peak = (level >= height) & (level > values[left - 1]) & (level > values[after])
    left, after = left[is_peak], after[is_peak]
    return ((left + after - 1) // 2)[~np.isin(left, starts)]


def find_peaks(values: Floats, starts: Integers, height: float, distance: int) -> Integers:
    """Return the peaks of signals laid end to end from ``starts``. Each must end in 0.

    Of two peaks nearer than ``distance``, the higher stays, and of two equal ones the later.
    """
    peaks = _local_maxima(values, starts, height)
    place = peaks + distance * np.searchsorted(starts, peaks, side="right")  # parts the signals
    rank = np.empty_like(peaks)
    rank[np.argsort(values[peaks], kind="stable")] = np.arange(len(peaks))
    kept = [peaks[:0]]
    while len(peaks):
        low = np.searchsorted(place, place - distance, side="right")
        high = np.searchsorted(place, place + distance, side="left")
        best_near = np.maximum.reduceat(np.append(rank, -1), np.stack([low, high], 1).ravel())[::2]
        wins = rank == best_near
        kept.append(peaks[wins])
        winners_before = np.append(0, np.cumsum(wins))
        undecided = winners_before[high] == winners_before[low]
        peaks, place, rank = peaks[undecided], place[undecided], rank[undecided]
    return np.sort(np.concatenate(kept))
