"""The shape of each action's speed over time: its submovements, and its size, time and peak."""

from typing import NamedTuple

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers, counting_from, starts_of
from vrbehavior._utils.quaternions import dot, length
from vrbehavior.data.resampling import Resampling

# A submovement's peak stands out from the dips beside it by both of these.
PROMINENCE_SHARE, LEAST_PROMINENCE_DEG_S = 0.05, 10.0
# For speeds that the detector did not filter, as a stick's. Their flat top ripples by over 5%.
UNFILTERED_SHARE, MEDIAN_S, LOW_PASS_HZ = 0.1, 0.11, 5.0
MIDDLE_SHARE = 0.9  # of a turn, whose time is its duration in a main sequence
FASTEST_SHARE = 0.25  # of that time, over which its peak speed is taken

_TAIL_SHARE = 0.15  # of an action, on each side of it


class Submovements(NamedTuple):
    """Each submovement's profile, the step of its peak there, and its share of that turn."""

    profile: Integers
    step: Integers
    share: Floats


def _steadied(speed: Floats, resampling: Resampling) -> Floats:
    """Remove the spikes and dips of a few frames that uneven timestamps make, and then jitter."""
    from scipy.ndimage import convolve1d, median_filter

    rate_hz = resampling.rate_hz
    weights = Resampling(rate_hz, low_pass_hz=min(LOW_PASS_HZ, max(rate_hz / 4, 0.5))).weights
    medians = median_filter(speed, round(MEDIAN_S * rate_hz) | 1)
    return np.asarray(convolve1d(medians, weights / weights.sum()))


def submovements(speed: Floats, lengths: Integers, resampling: Resampling) -> Submovements:
    """Split speed profiles, laid end to end, at the lowest point between two prominent peaks."""
    from scipy.signal import find_peaks  # slow to import

    rest = max(round(0.5 * resampling.rate_hz), 1)  # around each profile, past any filter's reach
    starts = starts_of(lengths + rest) + rest
    places = counting_from(starts, lengths)
    plain = np.zeros(len(speed) + rest * (len(lengths) + 1))
    plain[places] = speed
    steady = speed if resampling.low_pass_hz else _steadied(plain, resampling)[places]
    highest = np.maximum.reduceat(steady, starts_of(lengths))
    prominence = PROMINENCE_SHARE if resampling.low_pass_hz else UNFILTERED_SHARE
    needed = np.maximum(prominence * highest, LEAST_PROMINENCE_DEG_S)
    # Each has at least its highest peak. Of equal peaks on a flat top, a slight tilt keeps one.
    needed, heights = np.minimum(needed, highest / 2).clip(1e-9), 0 * plain
    tilt = 1e-9 * counting_from(0 * lengths, lengths)
    heights[places] = steady / np.repeat(needed, lengths) + 1 - tilt
    peaks = find_peaks(heights, prominence=1, wlen=2 * lengths.max() + 3)[0]
    profile = np.searchsorted(starts, peaks, side="right") - 1
    begins = starts[profile]
    for later in np.flatnonzero(np.diff(profile) == 0) + 1:
        begins[later] = peaks[later - 1] + heights[peaks[later - 1] : peaks[later]].argmin()
    turned = np.add.reduceat(plain, begins)
    share = turned / np.bincount(profile, turned).clip(1e-12)[profile]
    return Submovements(profile, peaks - starts[profile], share)


def extents(integral_deg: Floats, bounds: tuple[Integers, ...]) -> Floats:
    """Return rows of the actions' amplitudes, durations in steps, and fastest turns per step.

    A fixed filter flattens brief turns, and a fixed threshold cuts more off slow ones. Either would
    bend a power law. So these come from the unfiltered ``integral_deg``, over spans that grow with
    the action. ``bounds`` are the first and last points of the actions, in order, and then those of
    their trials.
    """
    onset, offset, earliest, latest = bounds
    tail = np.rint(_TAIL_SHARE * (offset - onset)).astype(np.int64)
    first = np.max([earliest, onset - tail, np.append(0, offset[:-1])], axis=0).clip(max=onset)
    last = np.min([latest, offset + tail, np.append(onset[1:], latest[-1])], axis=0).clip(offset)
    n, net_deg = last - first, integral_deg[:, last] - integral_deg[:, first]
    steps, starts, size_deg = counting_from(first, n), starts_of(n), length(net_deg)
    along = np.repeat(net_deg / np.maximum(size_deg**2, 1e-18), n, axis=1)
    origin = np.repeat(integral_deg[:, first], n, axis=1)
    made = np.array([dot(integral_deg[:, steps + end] - origin, along) for end in (0, 1)])
    middle = made.clip((1 - MIDDLE_SHARE) / 2, (1 + MIDDLE_SHARE) / 2)
    change, inside = made[1] - made[0], 1.0 * (middle[0] == made[0])
    np.divide(middle[1] - middle[0], change, out=inside, where=np.abs(change) > 1e-12)
    n_middle = np.add.reduceat(inside, starts)
    width = np.repeat(np.rint(FASTEST_SHARE * n_middle).clip(1).astype(np.int64), n)
    ahead = np.minimum(steps + width, np.repeat(last, n))
    fastest = length(integral_deg[:, ahead] - integral_deg[:, steps]) / width
    return np.array([size_deg, n_middle, np.maximum.reduceat(fastest, starts)])
