"""Find the frames in which tracking was briefly lost, and fill them in.

Programs log a lost pose as empty cells, as zeros or the identity, as the pose before, or as some
other pose. Only losses of up to 0.1 s are looked for here. What a longer one leaves in the trace
makes the trial unknown, by the rules in ``trust.py``.
"""

from typing import NamedTuple

import numpy as np

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from, stretches
from vrbehavior._utils.quaternions import dot, length
from vrbehavior.data.devices import EDGE_SHARE
from vrbehavior.data.movement import REPEAT_S
from vrbehavior.data.traces import PAPER_GAIN_DEG_S, Traces
from vrbehavior.io.repair.clocks import evened_s
from vrbehavior.io.repair.habits import Habits
from vrbehavior.io.repair.steps import Steps

LONGEST_BRIDGE_S = 0.1

BRIDGE_S = LONGEST_BRIDGE_S + 1e-4  # whichever way the log rounded its times
_BRISK_SHARE = 0.28  # of the top speed
_SAME_POSE_DEG = 1.0

Stretches = tuple[Integers, Integers]


def _zeros(steps: Steps) -> Stretches:
    """Return the brief stretches of exactly 0, or the identity, that begin or end in a jump."""
    traces, jumps = steps.traces, steps.jumps
    if not len(jumps):
        return jumps, jumps
    pose = traces.angle_deg[None] if traces.orientation is None else traces.orientation[:3]
    first, last = stretches(np.asarray(~pose.any(axis=0)), steps.inside)
    lost = np.isin(first, jumps) | np.isin(last + 1, jumps)
    lost &= steps.time_s[last] - steps.time_s[first] <= BRIDGE_S
    return first[lost], last[lost]


def _repeats(steps: Steps) -> Stretches:
    """Return the stretches that repeat a pose once or twice in the middle of a movement."""
    first, last = steps.stills
    before, after, trial = first - 1, last + 1, steps.traces.trial_of(first)
    top_deg_s = np.minimum(steps.habits.top_deg_s, PAPER_GAIN_DEG_S)[trial]
    share = np.minimum(steps.speed(before), steps.speed(after)) / top_deg_s
    repeats = steps.same_way(before, after) & (share > EDGE_SHARE) & (steps.size[before] < 90)
    # A slow stick that is logged coarsely repeats a pose without any loss.
    repeats &= ~steps.habits.is_steady[trial] | (
        steps.size[after] > 2 * steps.habits.rounding_deg[trial]
    )
    longest_s = np.maximum(REPEAT_S, 1.5 * steps.habits.frame_s[trial])
    repeats &= steps.time_s[last] - steps.time_s[before] <= longest_s
    # A lone repeat at a crawl can be real: a stick passes through its dead zone.
    recurs = np.bincount(trial, repeats, len(steps.traces.lengths))[trial] > 1
    repeats &= recurs | (share > _BRISK_SHARE)
    return first[repeats], last[repeats]


def _freezes(steps: Steps) -> Stretches:
    """Return the brief stretches that repeat a pose until a step catches up."""
    first, last = steps.stills
    after = last + 1
    frozen_s = steps.time_s[last] - steps.time_s[first - 1]
    lost = frozen_s <= BRIDGE_S + steps.of_trial(steps.habits.frame_s, first)
    lost &= steps.inside[after] & (steps.size[after] > 1.5 * steps.size[after + 1])
    if lost.any():
        least_deg = np.where(steps.habits.is_steady, steps.least_jump_deg, steps.noise_deg)
        lost &= steps.size[after] > steps.of_trial(least_deg, first)
        # A stick must go on as before. It can also turn straight back, or be reset, after a rest.
        goes_on = steps.same_way(first - 1, after) & steps.same_way(after, after + 1)
        lost &= goes_on | ~steps.of_trial(steps.habits.is_steady, first)
        lost &= steps.inside[first - 1] | ~np.isin(after, steps.jumps)  # a first pose is not frozen
        lost &= ~np.isin(first - 1, steps.jumps)  # that pose was astray, and not frozen
    return first[lost], last[lost]


def _strays(steps: Steps) -> Stretches:
    """Return the brief stretches that jumps cut off: from both sides, or at an end of the trial."""
    traces, time_s, jumps = steps.traces, steps.time_s, steps.jumps
    trial = traces.trial_of(jumps)
    end = np.cumsum(traces.lengths)[trial] - 1
    start = end + 1 - traces.lengths[trial]
    between = (np.diff(trial) == 0) & (time_s[jumps[1:] - 1] - time_s[jumps[:-1]] <= BRIDGE_S)
    # A pose that has shown only in the first frames may be the stray one itself.
    between &= time_s[jumps[:-1] - 1] > BRIDGE_S
    # A way back that a stick can make may be the end of a movement that a freeze hid.
    habits, back = steps.habits, jumps[1:]
    between &= ~habits.is_steady[trial[1:]] | (
        steps.speed(back) > 1.3 * habits.top_deg_s[trial[1:]]
    )
    # In a series of such stretches, every other one is the good one between two of them.
    if between.any():
        opens, closes = stretches(between, np.ones_like(between))
        between[between] = counting_from(0 * opens, closes - opens + 1) % 2 == 0
    # The first frames may show the last trial's pose, unless the jump is to a tracker's default.
    is_stale = (time_s[jumps - 1] <= BRIDGE_S) & (np.diff(trial, prepend=-1) > 0)
    is_tracked = length(traces.turns_deg(jumps, end)) > 0  # a pose that goes astray stays there
    if traces.orientation is not None:
        is_stale &= length(quaternions.to_vectors(traces.orientation[:, jumps])) > _SAME_POSE_DEG
        for earlier in (start - 1, start - traces.lengths[trial - 1]):  # the last trial's two ends
            is_tracked |= (length(traces.turns_deg(earlier, start)) < _SAME_POSE_DEG) & (start > 0)
    is_stale &= is_tracked
    # The last may show the object put back. Any other pose there could be a tracker catching up.
    is_reset = time_s[end] - time_s[jumps] <= BRIDGE_S
    is_reset &= length(traces.turns_deg(start, jumps)) < _SAME_POSE_DEG
    first = np.concatenate([jumps[:-1][between], start[is_stale], jumps[is_reset]])
    return first, np.concatenate([jumps[1:][between] - 1, jumps[is_stale] - 1, end[is_reset]])


def _even_out_slow_trackers(logged: Traces, steps: Steps, first: Integers, last: Integers) -> None:
    """Shift, in place, the times of a tracker that is slower than the log.

    Its poses are evenly spaced, but each shows up to a frame late. That would ripple the speed.
    """
    traces, size = steps.traces, steps.size
    # After a frame that was lost, the next step is longer. After a slow tracker's, it is not.
    is_even = np.where(size[last + 1] < 1.5 * size[first - 1], 1, -1)
    votes = np.bincount(traces.trial_of(first), is_even, len(traces.lengths))
    fresh = np.flatnonzero(traces.per_sample(votes >= 2) & (size[:-2] > 0))
    time_s, samples = steps.time_s[fresh], steps.kept[fresh]
    shifts_s = evened_s(time_s, traces.trial_of(fresh), 1.5 * REPEAT_S) - time_s
    room_s = 0.49 * np.append(logged.steps(logged.time_s), 0)  # keeps frames in order
    logged.time_s[samples] += shifts_s.clip(-room_s[samples], room_s[samples + 1]).round(9)


def find_lost(
    logged: Traces, is_late: Flags, habits: Habits, *, is_tracked: bool
) -> tuple[Flags, Flags, Steps]:
    """Return masks of the lost frames and of the mere repeats among them, and the others' steps.

    Frames after the response, which ``is_late`` marks, are left out. A stick's own deflection is
    not tracked, so only its empty cells are lost.
    """
    lost = np.isnan(logged.angle_deg) & ~is_late
    steps, is_repeat = Steps(logged, lost | is_late, habits), np.zeros(len(lost), bool)
    for rule in (_zeros, _repeats, _freezes, _strays) if is_tracked else ():
        first, last = rule(steps)
        if len(first):
            found = steps.kept[counting_from(first, last - first + 1)]
            if rule is _repeats:
                _even_out_slow_trackers(logged, steps, first, last)
                is_repeat[found] = True
            lost[found] = True
            steps = Steps(logged, lost | is_late, habits)
    return lost, is_repeat, steps


class Bridges(NamedTuple):
    """The movement on both sides of some steps, carried on until the two meet."""

    before: Floats  # velocities
    after: Floats
    before_s: Floats  # for how long the first is carried on
    miss: Floats  # the turn that is then left unexplained

    @classmethod
    def over(cls, steps: Steps, gaps: Integers) -> "Bridges":
        """Return the bridges over the steps ``gaps``."""
        before, after = steps.velocity(gaps - 1), steps.velocity(gaps + 1)
        elapsed_s, change = steps.elapsed_s[gaps], before - after
        excess = steps.turn[:, gaps] - after * elapsed_s
        before_s = (dot(excess, change) / np.maximum(dot(change, change), 1e-6)).clip(0, elapsed_s)
        return cls(before, after, before_s, excess - change * before_s)


def _turn_from(logged: Traces, frames: Integers, start: Integers, turns_deg: Floats) -> None:
    if logged.orientation is None:
        logged.angle_deg[frames] = logged.angle_deg[start] + turns_deg[0]
    else:
        onward = quaternions.from_vectors(turns_deg)
        logged.orientation[:, frames] = quaternions.multiply(onward, logged.orientation[:, start])
        logged.angle_deg[frames] = logged.angle_deg[start]  # no longer NaN


def fill(logged: Traces, lost: Flags, is_repeat: Flags, steps: Steps) -> None:
    """Fill in the lost frames, in place. At either end of a trial the pose is held."""
    kept, frames = steps.kept, np.flatnonzero(lost)
    frames = frames[steps.traces.lengths[logged.trial_of(frames)] > 0]
    gaps = np.searchsorted(kept, frames)
    at_an_end = ~steps.inside[gaps]
    ends, following = frames[at_an_end], kept[gaps[at_an_end].clip(max=len(kept) - 1)]
    leads = (following > ends) & (logged.trial_of(following) == logged.trial_of(ends))
    nearest = np.where(leads, following, kept[gaps[at_an_end] - 1])
    _turn_from(logged, ends, nearest, np.zeros((len(steps.turn), len(ends))))

    frames, gaps = frames[~at_an_end], gaps[~at_an_end]
    if logged.held is not None:  # a hand that is lost for a moment has not let go
        logged.held[frames[(logged.held[kept[gaps - 1]] == 1) & (logged.held[kept[gaps]] == 1)]] = 1
    since_s, bridges = logged.time_s[frames] - steps.time_s[gaps - 1], Bridges.over(steps, gaps)
    share = since_s / np.maximum(steps.elapsed_s[gaps], 1e-9)
    first_s = np.minimum(since_s, bridges.before_s)
    cornered = bridges.before * first_s + bridges.after * (since_s - first_s) + bridges.miss * share
    # A stick changes its speed at once. A hand does so gradually, and its velocity is noisy.
    habits = steps.habits
    is_smooth = habits.tremor_deg < EDGE_SHARE * habits.top_deg_s * habits.frame_s
    has_corner = steps.of_trial(habits.is_steady & is_smooth, gaps)
    turns_deg = np.where(has_corner & ~is_repeat[frames], cornered, steps.turn[:, gaps] * share)
    _turn_from(logged, frames, kept[gaps - 1], turns_deg)
