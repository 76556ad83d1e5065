"""How an object moves: at a steady speed or not, and whether it trembles at rest."""

from typing import NamedTuple, Self

import numpy as np

from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from, starts_of
from vrbehavior._utils.quaternions import dot, length
from vrbehavior.data.traces import Traces

SPAN_S = 0.1  # about one period of a hand's tremor
REPEAT_S = 0.045  # a tracker at 30 Hz or more repeats a pose for no longer

_STEPS_FOR_A_FRAME = 9
_RESTING_DEG, _LARGEST_TREMOR_STEP_DEG = 0.5, 5.0
_ROUNDING_DEG = 0.001  # 32-bit numbers waver by less
_MOVING_DEG_S = 10.0
_SMALLEST_TURN_DEG = 10.0
# This share of the rotation is made near a turn's top speed: 0.41 for minimum-jerk turns, and
# about 0.8 for the thumbstick of Khazoum et al. 2025.
_NEAR_TOP, _STEADY_SHARE = 0.9, 0.62
_SAMPLES_TO_JUDGE_BY = 25_000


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
        flickers = rests & (n_moves > 0) & (n_moves < 0.75 * width)
        return cls(trial, first, n_moves == 0, trembles, flickers, rests, path_deg / width)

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


def _speeds(traces: Traces, turn: Floats, frame_s: Floats) -> tuple[Floats, Floats]:
    """Return the speed and size of the steps that move, with a 0 at each rest or reversal."""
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
    speed[place] = size / np.maximum(elapsed_s, frame_s[trial] / 2)
    speed[place] = np.median([speed[place + side] for side in (-1, 0, 1)], axis=0)  # no jumps
    return speed, np.asarray(np.bincount(place, size, len(speed)), float)


class Movement(NamedTuple):
    """The manner of some trials' turns. Speeds are NaN where nothing turns."""

    is_steady: bool  # most of the rotation is made at a constant speed, as with a stick
    top_deg_s: float  # the peak speed of the fast turns
    slow_deg_s: float  # and of the slow ones
    tremor_deg_s: float

    @classmethod
    def of(cls, traces: Traces) -> Self:
        """Measure traces in which no sample is lost."""
        turn, frame_s = traces.step_turns_deg(), frame_times_s(traces)
        spans = Spans.of(traces, turn, length(turn), frame_s)
        tremors_deg_s = spans.tremor_deg(len(frame_s)) / frame_s
        tremor_deg_s = float(np.quantile(tremors_deg_s, 0.75)) if len(frame_s) else 0.0
        speed, path_deg = _speeds(traces, turn, frame_s)
        moving = speed > max(_MOVING_DEG_S, 2 * tremor_deg_s)
        starts = np.flatnonzero(moving[1:] & ~moving[:-1]) + 1
        if not len(starts):
            return cls(True, np.nan, np.nan, tremor_deg_s)
        speed, path_deg = (speed * moving)[starts[0] :], (path_deg * moving)[starts[0] :]
        starts -= starts[0]
        peaks, sizes_deg = np.maximum.reduceat(speed, starts), np.add.reduceat(path_deg, starts)
        if not (is_turn := sizes_deg >= _SMALLEST_TURN_DEG).any():
            return cls(True, np.nan, np.nan, tremor_deg_s)
        near_top = speed > _NEAR_TOP * np.repeat(peaks, np.diff(starts, append=len(speed)))
        steady_deg = np.add.reduceat(path_deg * near_top, starts)[is_turn].sum()
        is_steady = bool(steady_deg > _STEADY_SHARE * sizes_deg[is_turn].sum())
        slow_deg_s, top_deg_s = np.quantile(peaks[is_turn], [0.1, 0.9], method="nearest")
        return cls(is_steady, float(top_deg_s), float(slow_deg_s), tremor_deg_s)
