"""The highest speed that an action's frames can vouch for, however unevenly they are stamped.

A frame that is stamped early seems to make its turn in less time: in the study of Khazoum et al.
2025, 5° in 5 ms and not in 14. So no frame counts as shorter than the frames around it.
"""

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers, counting_from, starts_of
from vrbehavior._utils.quaternions import length
from vrbehavior.data.resampling import Windows

_LONGEST_FRAME_S = 0.06  # a longer step is a rest, or a log of only some moments
_STILL_DEG = 1e-4
_AROUND = 5  # frames, whose mean undoes a tracker that is slower than the log
_FOR_THE_MEDIAN = 9  # frames, whose median undoes a clock that jumps
_MOST_OVER_THE_MEAN = 1.05  # a coarse clock has frames of two lengths, and the median is either


def _median_frame_s(frame_s: Floats, first: Integers, last: Integers) -> Floats:
    """Return the median of frames spread over each stretch. A step that is no frame holds 0."""
    eighths = np.outer(last - first, np.arange(_FOR_THE_MEDIAN)) // (_FOR_THE_MEDIAN - 1)
    some_s = np.sort(frame_s[first[:, None] + eighths])
    n_frames = np.count_nonzero(some_s, axis=1)
    return np.asarray(some_s[np.arange(len(first)), -((n_frames + 1) // 2)])


def fastest_frames_deg_s(windows: Windows, onsets: Integers, offsets: Integers) -> Floats:
    """Return the speed of the fastest frame of each action, which is given by its points."""
    traces = windows.traces
    if not len(onsets):
        return np.empty(0)
    trial = traces.trial_of(windows.sample[onsets])
    step_s = traces.steps(traces.time_s)
    frame_s = step_s * (step_s <= _LONGEST_FRAME_S)
    turn_deg = length(np.diff(windows.logged_deg, prepend=0))
    least = starts_of(traces.lengths)[trial]
    most = least + traces.lengths[trial] - 1
    # Some logs have a frame at the onset before the first rest, and others lack it.
    second = np.minimum(least + 1, most)
    least = np.where((frame_s[second] == 0) & (turn_deg[second] < _STILL_DEG), second, least)
    # Step i leads to sample i. A trial's first sample has none.
    first = np.minimum(np.maximum(windows.sample[onsets], least) + 1, most)
    last = np.clip(windows.sample[offsets] + 1, first, most)
    spare = np.maximum(_FOR_THE_MEDIAN - (last - first), 0) // 2
    wider = np.maximum(first - spare, least), np.minimum(last + spare, most)
    mean_s = traces.total(frame_s) / traces.total(np.sign(frame_s)).clip(1)
    usual_s = np.minimum(_median_frame_s(frame_s, *wider), _MOST_OVER_THE_MEAN * mean_s[trial])
    # Where there are enough frames, those at the ends are left out: they lack frames around them.
    ends = (last - first >= _FOR_THE_MEDIAN) * (_AROUND // 2)
    n_steps = last - first + 1 - 2 * ends
    steps = counting_from(first + ends, n_steps)
    around_s = np.convolve(frame_s, np.full(_AROUND, 1 / _AROUND))[_AROUND // 2 :]
    elapsed_s = np.maximum(step_s[steps], np.repeat(usual_s, n_steps))
    np.maximum(elapsed_s, around_s[steps] * np.repeat(ends > 0, n_steps), out=elapsed_s)
    return np.maximum.reduceat(turn_deg[steps] / elapsed_s.clip(1e-12), starts_of(n_steps))
