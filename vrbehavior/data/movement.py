"""How an object moves: at a steady speed or not, and whether it trembles at rest."""

from typing import NamedTuple, Self

import numpy as np

from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from, starts_of
from vrbehavior._utils.quaternions import dot, length
from vrbehavior.data.traces import Traces

SPAN_S = 0.1  # about one period of a hand's tremor
COARSEST_DEG = 1.2  # the step of a quaternion with two decimals
REPEAT_S = 0.045  # a tracker at 30 Hz or more repeats a pose for no longer

_STEPS_FOR_A_FRAME = 9
_RESTING_DEG, _LARGEST_TREMOR_STEP_DEG = 0.5, 5.0
_ROUNDING_DEG = 0.001  # 32-bit numbers waver by less
_MOVING_DEG_S = 10.0
_SMALLEST_TURN_DEG = 10.0
# This share of the rotation is made within 10% of a turn's median speed: about 0.3 for minimum-jerk
# turns, and 0.73 for the thumbstick of Khazoum et al. 2025.
_NEAR_SHARE, _STEADY_SHARE = 0.1, 0.55
_RIPPLE_S = 0.022  # on each side of a step
_NOISES_TO_JUDGE_BY, _WIDEST_BLUR_S, _FEWEST_STEPS = 6, 0.3, 20
_SAMPLES_TO_JUDGE_BY, _POSES_TO_JUDGE_BY, _FEWEST_POSES = 25_000, 500, 10


def frame_times_s(traces: Traces) -> Floats:
    """Return each trial's usual time between frames. A short trial takes that of the others."""
    # Multiples of the golden ratio spread evenly, and fall in with no rhythm of the log.
    places = np.arange(1, _STEPS_FOR_A_FRAME + 1) * (np.sqrt(5) - 1) / 2 % 1
    several, frame_s = traces.lengths > 1, np.full(len(traces.lengths), np.inf)
    i = starts_of(traces.lengths)[several, None]
    i = i + np.outer(traces.lengths[several] - 1, places).astype(np.int64)
    steps_s = traces.time_s[i + 1] - traces.time_s[i]
    steps_s = np.sort(np.where(steps_s > 0, steps_s, np.inf))  # timestamps may repeat
    frame_s[several] = steps_s[np.arange(len(i)), (np.isfinite(steps_s).sum(axis=1) - 1) // 2]
    tells = np.isfinite(frame_s) & (traces.lengths > _STEPS_FOR_A_FRAME)
    usual_s = np.median(frame_s[tells]) if tells.any() else frame_s.min(initial=SPAN_S)
    return np.where(tells, frame_s, usual_s)


class Spans(NamedTuple):
    """The trials, cut into spans of about 0.1 s. Those with a hole in the log are left out."""

    trial: Integers
    first: Integers  # the sample at which each begins
    is_still: Flags  # the pose repeats exactly
    trembles: Flags  # it changes all the time, but gets nowhere
    flickers: Flags  # it changes now and then, as noise does in a rounded log
    rests: Flags
    step_deg: Floats
    repeat_share: Floats  # of its steps
    fast_deg_s: float  # the net speed of the fast ones

    @classmethod
    def of(cls, traces: Traces, turn: Floats, size: Floats, frame_s: Floats) -> Self:
        """Take the spans of traces, given each step's ``turn`` and ``size``."""
        widths = np.rint(SPAN_S / frame_s).clip(3).astype(np.int64)
        counts = (traces.lengths - 1).clip(0) // widths
        trial = np.repeat(np.arange(len(counts)), counts)
        width = widths[trial]
        first = starts_of(traces.lengths)[trial] + counting_from(0 * counts, counts) * width
        whole = traces.time_s[first + width] - traces.time_s[first] < 2 * width * frame_s[trial]
        trial, first, width = trial[whole], first[whole], width[whole]

        def total(values: Floats) -> Floats:
            sums = np.cumsum(values, axis=-1)
            return np.asarray(sums[..., first + width] - sums[..., first])

        path_deg, net_deg, n_moves = total(size), length(total(turn)), total(np.sign(size))
        aimless = (path_deg > 2 * net_deg) & (path_deg < _LARGEST_TREMOR_STEP_DEG * width)
        trembles = aimless & (n_moves >= 0.75 * width) & (path_deg > _ROUNDING_DEG * width)
        rests = aimless | (net_deg < _RESTING_DEG)
        flickers = rests & (path_deg > _ROUNDING_DEG * width) & (n_moves < 0.75 * width)
        step_deg, repeat_share = path_deg / width, 1 - n_moves / width
        speeds = (net_deg / (width * frame_s[trial]))[
            net_deg > np.maximum(2.5 * step_deg, _RESTING_DEG)
        ]
        fast_deg_s = float(np.quantile(speeds, 0.9)) if len(speeds) else _MOVING_DEG_S
        kinds = n_moves == 0, trembles, flickers, rests
        return cls(trial, first, *kinds, step_deg, repeat_share, fast_deg_s)

    def tremor_deg(self, n_trials: int) -> Floats:
        """Return the mean step of each trial's tremor, and 0 where it has none."""
        trial = self.trial[self.trembles]
        total_deg = np.bincount(trial, self.step_deg[self.trembles], n_trials)
        counts = np.bincount(trial, minlength=n_trials)
        # A turn straight back gets nowhere either, but it is one span among many still ones.
        is_chance = (counts < 3) & (np.bincount(self.trial, self.is_still, n_trials) > counts)
        return np.where(is_chance, 0, total_deg / counts.clip(1))


def some_of(traces: Traces, chosen: Flags) -> Traces:
    """Return the tracked samples of enough of the ``chosen`` trials, from all over the study."""
    trials = np.flatnonzero(chosen & (traces.lengths > 0))
    # Odd, so that the choice falls in with no cycle of two, four or eight conditions.
    every = int(traces.lengths[trials].sum() // _SAMPLES_TO_JUDGE_BY) | 1
    some = traces.take(trials[::every])
    return some.without(np.isnan(some.angle_deg))


def rounding_deg(traces: Traces) -> float:
    """Return the step of orientations that were logged with two decimals, or else 0."""
    if (poses := traces.orientation) is None:
        return 0.0
    poses = poses[:, np.flatnonzero(np.diff(poses).any(axis=0))[:_POSES_TO_JUDGE_BY] + 1]
    rounded = poses.round(2)  # undoes the scaling to a length of 1, in most frames
    is_rounded = length(rounded / length(rounded) - poses) < 1e-7
    return COARSEST_DEG * bool(is_rounded.sum() > max(len(is_rounded) / 4, _FEWEST_POSES))


def _speeds(traces: Traces, turn: Floats, frame_s: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each step's speed, size and duration, with a 0 at each rest or reversal."""
    changes = np.flatnonzero(turn.any(axis=0))
    turn, trial = turn[:, changes], traces.trial_of(changes)
    size, since_s = length(turn), np.diff(traces.time_s[changes], prepend=np.inf)
    is_next, follows = np.diff(changes, prepend=-2) == 1, (since_s > 0) & (since_s < REPEAT_S)
    # A tracker that is slower than the log repeats poses, and its own frames are its mean step.
    n_repeats, n_steps, total_s = (
        np.bincount(trial[follows], values[follows], len(frame_s))[trial]
        for values in (~is_next, follows, since_s)
    )
    own_s = np.where(follows, since_s, traces.steps(traces.time_s)[changes])
    elapsed_s = np.where(10 * n_repeats > n_steps, total_s / n_steps.clip(1), own_s)
    linked = follows | is_next
    linked[1:] &= dot(turn[:, 1:], turn[:, :-1]) > 0
    place, speed = np.cumsum(2 - linked), np.zeros(2 * len(changes) + 3)
    path_deg, duration_s = np.zeros((2, len(speed)))
    path_deg[place], duration_s[place] = size, np.maximum(elapsed_s, frame_s[trial] / 2)
    speed[place] = size / duration_s[place]
    speed[place] = np.median([speed[place + side] for side in (-1, 0, 1)], axis=0)  # no jumps
    return speed, path_deg, duration_s


def _steady_share(size_deg: Floats, step_s: Floats, turn: Integers, noise_deg_s: float) -> float:
    """Return the share of the rotation that is made near the median speed of its ``turn``."""
    # Noise and an uneven clock ripple the speed from frame to frame, but cancel over a few.
    steps, reach = np.arange(len(turn)), round(_RIPPLE_S / np.median(step_s))
    first, after = np.searchsorted(turn, turn), np.searchsorted(turn, turn, "right")
    reach = np.minimum(reach, np.minimum(steps - first, after - 1 - steps))
    path_deg, elapsed_s = (np.append(0, np.cumsum(part)) for part in (size_deg, step_s))
    low, high = steps - reach, steps + reach + 1
    speed = (path_deg[high] - path_deg[low]) / (elapsed_s[high] - elapsed_s[low])
    order = np.lexsort((speed, turn))
    half_way = np.searchsorted(np.cumsum(size_deg[order]), (path_deg[first] + path_deg[after]) / 2)
    median = speed[order][half_way]
    # Of a turn that is not much faster than the noise, only the flat top is seen.
    is_near = (np.abs(speed / median - 1) < _NEAR_SHARE) & (median > 2 * noise_deg_s)
    return float(size_deg[is_near].sum() / size_deg.sum())


def _noise_deg(traces: Traces, turn: Floats, frame_s: Floats) -> float:
    """Return by how much the steps zigzag, in the worst tenth of those that change the pose.

    Noise and rounding make a step larger or smaller than both its neighbours. A thumb does not.
    """
    frames = traces.steps(traces.time_s) / traces.per_sample(frame_s)
    # A late frame makes the steps zigzag, and a wrong timestamp the speeds, but noise does both.
    changes = np.diff(np.stack([turn, turn / frames.clip(0.5)], axis=1))
    size = length(changes)
    zigzags = np.minimum(size[:, :-1], size[:, 1:]) * (dot(changes[..., :-1], changes[..., 1:]) < 0)
    moves = np.asarray(turn.any(axis=0))
    zigzags_deg = zigzags.min(axis=0)[moves[1:-1] | moves[:-2] & moves[2:]]
    zigzags_deg[zigzags_deg >= _LARGEST_TREMOR_STEP_DEG] = 0  # a tap, a snap turn or a fault
    return float(np.quantile(zigzags_deg, 0.9)) if len(zigzags_deg) > _FEWEST_STEPS else 0.0


def _turns(
    traces: Traces, turn: Floats, frame_s: Floats, tremor_deg_s: float, rounding_deg_s: float
) -> tuple[bool, Floats]:
    """Return whether the turns are steady, and the peaks of a slow, a usual and a fast one."""
    speed, path_deg, step_s = _speeds(traces, turn, frame_s)
    least_deg_s = max(_MOVING_DEG_S, 2 * tremor_deg_s)
    moving = speed > least_deg_s
    starts = np.flatnonzero(moving[1:] & ~moving[:-1]) + 1
    if not len(starts):
        return True, np.full(3, np.nan)
    speed, path_deg = (speed * moving)[starts[0] :], (path_deg * moving)[starts[0] :]
    step_s, starts = step_s[starts[0] :], starts - starts[0]
    peaks, sizes_deg = np.maximum.reduceat(speed, starts), np.add.reduceat(path_deg, starts)
    if not (is_turn := sizes_deg >= _SMALLEST_TURN_DEG).any():
        return True, np.full(3, np.nan)
    run = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(speed)))
    own = is_turn[run] & (speed > 0)
    share = _steady_share(path_deg[own], step_s[own], run[own], max(least_deg_s, rounding_deg_s))
    return share > _STEADY_SHARE, np.quantile(peaks[is_turn], [0.1, 0.5, 0.9], method="nearest")


class Movement(NamedTuple):
    """The manner of some trials' turns. Speeds are NaN where nothing turns."""

    is_steady: bool  # most of the rotation is made at a constant speed, as with a stick
    slow_deg_s: float  # the peak speed of the slow turns,
    usual_deg_s: float  # of the median one
    top_deg_s: float  # and of the fast ones
    tremor_deg_s: float
    noise_deg: float  # of a step, from the tracker or from rounding
    frame_s: float

    @classmethod
    def of(cls, traces: Traces) -> Self:
        """Measure traces in which no sample is lost."""
        turn, frame_s = traces.step_turns_deg(), frame_times_s(traces)
        if not len(frame_s):
            return cls(True, np.nan, np.nan, np.nan, 0.0, 0.0, SPAN_S)
        spans, usual_s = Spans.of(traces, turn, length(turn), frame_s), float(np.median(frame_s))
        tremor_deg_s = float(np.quantile(spans.tremor_deg(len(frame_s)) / frame_s, 0.75))
        noise_deg = max(_noise_deg(traces, turn, frame_s), 2 * tremor_deg_s * usual_s)
        # Noise hides a steady speed, so that is judged over enough frames for the noise to cancel.
        blur_s = min(_NOISES_TO_JUDGE_BY * noise_deg / spans.fast_deg_s, _WIDEST_BLUR_S)
        if (reach := int(blur_s / usual_s / 2)) and len(traces.time_s) > 2 * reach:
            weights = np.hanning(2 * reach + 3)[1:-1] / (reach + 1)
            turn = np.array([np.convolve(row, weights, "same") for row in turn])
        rounding_deg_s = rounding_deg(traces) / usual_s
        left = (reach + 1) ** -1.5  # of the noise
        is_steady, peaks = _turns(traces, turn, frame_s, left * tremor_deg_s, left * rounding_deg_s)
        slow_deg_s, usual_deg_s, top_deg_s = peaks.tolist()
        return cls(is_steady, slow_deg_s, usual_deg_s, top_deg_s, tremor_deg_s, noise_deg, usual_s)
