"""The highest speed that an action's frames can vouch for, however unevenly they are stamped.

A frame that is stamped early seems to make its turn in less time: in the study of Khazoum et al.
2025, 5° in 5 ms and not in 14. So no frame counts as shorter than the frames around it.
"""

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers, counting_from, starts_of
from vrbehavior._utils.quaternions import length
from vrbehavior.data.resampling import Windows

_LONGEST_FRAME_S = 0.06  # a longer step is a rest, or a log of only some moments
_AROUND = 5  # frames, whose mean undoes a coarse clock
_MOST_OVER_THE_MEAN = 1.05
_FOR_THE_MEDIAN = 9  # frames, whose median undoes a clock that jumps


def _usual_frame_s(frame_s: Floats, first: Integers, last: Integers) -> Floats:
    """Return the median of frames spread over each stretch, or 0 where it has none."""
    places = first[:, None] + np.outer(last - first, range(_FOR_THE_MEDIAN)) // (
        _FOR_THE_MEDIAN - 1
    )
    some_s = np.sort(frame_s[places])  # NaN comes last
    n_known = np.isfinite(some_s).sum(axis=1)
    return np.asarray(np.nan_to_num(some_s[np.arange(len(first)), n_known // 2]))


def fastest_frames_deg_s(windows: Windows, onsets: Integers, offsets: Integers) -> Floats:
    """Return the speed of the fastest frame of each action, which is given by its points."""
    traces = windows.traces
    if not len(onsets):
        return np.empty(0)
    trial = traces.trial_of(windows.sample[onsets])
    least = starts_of(traces.lengths)[trial]
    most = least + traces.lengths[trial] - 1
    # Step i leads to sample i. A trial's first sample has none.
    first = np.minimum(windows.sample[onsets] + 1, most)
    last = np.clip(windows.sample[offsets] + 1, first, most)
    step_s = traces.steps(traces.time_s)
    frame_s = np.where(step_s <= _LONGEST_FRAME_S, step_s, np.nan)
    frame_s[traces.first_samples] = np.nan
    spare = np.maximum(_FOR_THE_MEDIAN - (last - first), 0) // 2
    usual_s = _usual_frame_s(
        frame_s, np.maximum(first - spare, least), np.minimum(last + spare, most)
    )
    # A coarse clock has frames of two lengths, and then the median may be the longer.
    n_frames, total_s = (
        traces.total(v)[trial] for v in (1.0 * (frame_s >= 0), np.fmax(frame_s, 0))
    )
    usual_s = np.minimum(usual_s, _MOST_OVER_THE_MEAN * total_s / n_frames.clip(1))
    n_steps = last - first + 1
    steps, usual_s = counting_from(first, n_steps), np.repeat(usual_s, n_steps)
    # Each action stands between frames of the usual length, so that no mean takes in another.
    places = np.arange(len(steps)) + np.repeat(np.arange(len(first)), n_steps) * (_AROUND // 2)
    excess_s = np.zeros(places[-1] + _AROUND)
    excess_s[places + _AROUND // 2] = np.nan_to_num(frame_s[steps] - usual_s)
    around_s = np.convolve(excess_s, np.full(_AROUND, 1 / _AROUND), "valid")[places]
    elapsed_s = np.maximum(step_s[steps], usual_s + around_s.clip(0))
    turn_deg = length(windows.logged_deg[:, steps] - windows.logged_deg[:, steps - 1])
    speed = np.divide(turn_deg, elapsed_s, out=np.full(len(steps), np.inf), where=elapsed_s > 0)
    return np.maximum.reduceat(speed, starts_of(n_steps))
