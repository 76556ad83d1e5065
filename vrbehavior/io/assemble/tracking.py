"""Find the frames in which tracking was lost, and bridge them, for angles and orientations alike.

Programs log a lost pose as empty cells, as zeros or the identity, as the pose before, or not at
all. Every rule here looks at one trial's steps: step i is the turn from sample i - 1 to sample i.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Flags, Floats, Integers, batches, counting_from
from vrbehavior._utils.quaternions import dot, length
from vrbehavior.data.traces import SAMPLES_AT_ONCE, Traces

LONGEST_BRIDGE_S = 0.1

_BRIDGE_S = LONGEST_BRIDGE_S + 1e-4  # whichever way the log rounded its times
_LONGEST_REPEAT_S = 0.045  # a tracker at 30 Hz or more repeats a pose for no longer
_LONGEST_FREEZE_S = 0.6
_MOVING_DEG_S, _BRISK_DEG_S = 25.0, 100.0
_JUMP_DEG, _JUMP_DEG_S = 10.0, 400.0  # a stick or a wrist takes several frames to start and stop
_GLITCH_DEG, _GLITCH_DEG_S = 2.0, 150.0
_CHANGED_DEG, _THERE_AND_BACK_S = 2.0, 0.3  # a loss with less of both hides no action
_HOLE_DEG = 15.0  # logs of movement only carry one frame's turn over each rest


class Repairs(NamedTuple):
    """For each trial: its lost frames, its jumps that stay, and whether a loss may hide actions."""

    n_lost_frames: Integers
    n_jumps: Integers
    unknown: Flags


class _Steps:
    """The steps of some traces. Those beyond either end of a trial are 0."""

    def __init__(self, traces: Traces) -> None:
        self.traces, self.time_s = traces, traces.time_s
        # Two spare places at the end, so that a neighbour's index needs no check.
        self.turn = np.pad(traces.step_turns_deg(), [(0, 0), (0, 2)])
        self.size = length(self.turn)
        self.elapsed_s = np.pad(traces.steps(traces.time_s), (0, 2))
        self.inside = np.pad(np.ones(len(traces.time_s), bool), (0, 2))
        self.inside[traces.first_samples] = False
        self.change = length(np.diff(self.turn))  # from each step to the next
        rough = traces.total(np.minimum(self.change[:-1], 2)) / np.maximum(traces.lengths, 1)
        self._noise_deg = 10 * rough

    def noise_deg(self, steps: Integers) -> Floats:
        """Return the size up to which a surprise at these steps could be the trial's own noise."""
        return np.asarray(self._noise_deg[self.traces.trial_of(steps)])

    def faster(self, steps: Integers, speed_deg_s: float) -> Flags:
        """Return which steps are faster than a speed."""
        return self.size[steps] > speed_deg_s * self.elapsed_s[steps]

    def continues(self, steps: Integers, neighbours: Integers) -> Flags:
        """Return which steps go the way of their neighbours, and at most twice as far."""
        same_way = dot(self.turn[:, steps], self.turn[:, neighbours]) > 0
        return same_way & (self.size[steps] <= 2 * self.size[neighbours])

    def spikes(self) -> tuple[Integers, Floats]:
        """Return the steps that stand out from both neighbours, and the vector by which they do."""
        sharp = self.change > _GLITCH_DEG
        i = np.flatnonzero(sharp[:-1] & sharp[1:] & self.inside[1:-1]) + 1
        turn, elapsed_s = self.turn, np.maximum(self.elapsed_s, 1e-6) if len(i) else self.elapsed_s
        before, after = (turn[:, i] - turn[:, i + side] for side in (-1, 1))
        excess = np.where(length(before) < length(after), before, after)
        floor = np.maximum(self.noise_deg(i), _GLITCH_DEG_S * elapsed_s[i])
        stands_out = (dot(before, after) > 0) & (length(excess) > floor)
        for j in (i - 1, i + 1):  # in speed too: a step over a dropped frame is merely longer
            gained = turn[:, i] - turn[:, j] * elapsed_s[i] / elapsed_s[j]
            stands_out &= dot(gained, excess) > dot(excess, excess) / 2
        return i[stands_out], excess[:, stands_out]


def _stretches(flags: Flags, inside: Flags) -> tuple[Integers, Integers]:
    """Return the first and last index of each stretch of ``flags`` within one trial."""
    i = np.flatnonzero(flags)
    begins = (np.diff(i, prepend=-2) > 1) | ~inside[i]
    return i[begins], i[np.roll(begins, -1)]


def _zeros(steps: _Steps) -> tuple[Integers, Integers]:
    """Return stretches of exactly 0, or the identity, that the trace jumps into and out of."""
    traces, size = steps.traces, steps.size
    pose = traces.angle_deg[None] if traces.orientation is None else traces.orientation[:3]
    first, last = _stretches(~pose.any(axis=0), steps.inside)
    out, has_before, has_after = last + 1, steps.inside[first], steps.inside[last + 1]
    floor = np.maximum(steps.noise_deg(first), 0.5)
    jumps_in = (size[first] > floor) & ~steps.continues(first, first - 1)
    jumps_out = (size[out] > floor) & ~steps.continues(out, out + 1)
    direct_deg = length(traces.turns_deg(first - has_before, last + has_after))
    is_detour = size[first] + size[out] - direct_deg > floor
    brief = steps.time_s[last] - steps.time_s[first] <= _BRIDGE_S
    # At either end of a trial a long stretch is a rest at 0, beside a snap turn or a reset.
    edge = np.where(has_before, first, out)
    at_an_end = (has_before != has_after) & (jumps_in | jumps_out) & (size[edge] > _JUMP_DEG)
    lost = jumps_in & jumps_out & (brief | is_detour)
    lost |= at_an_end & brief & steps.faster(edge, _JUMP_DEG_S)
    return first[lost], last[lost]


def _repeats(steps: _Steps) -> tuple[Integers, Integers]:
    """Return stretches that repeat a pose in mid-movement, briefly or until a jump catches up."""
    first, last = _stretches((steps.size == 0) & steps.inside, steps.inside)
    between_moves = steps.inside[first - 1] & steps.inside[last + 1]
    first, last = first[between_moves], last[between_moves]
    before, after, size, time_s = first - 1, last + 1, steps.size, steps.time_s
    same_way = dot(steps.turn[:, before], steps.turn[:, after]) > 0
    frozen_s = time_s[last] - time_s[before]
    stale = same_way & steps.faster(before, _MOVING_DEG_S) & steps.faster(after, _MOVING_DEG_S)
    stale &= frozen_s <= np.where(last - first < 2, _BRIDGE_S, _LONGEST_REPEAT_S)
    # A lone repeat at a crawl can be real: a stick passes through its dead zone.
    trial = steps.traces.trial_of(first)
    recurs = np.bincount(trial, stale, len(steps.traces.lengths))[trial] > 1
    stale &= recurs | steps.faster(before, _BRISK_DEG_S) & steps.faster(after, _BRISK_DEG_S)
    frames_next = steps.elapsed_s[after + 1] / np.maximum(steps.elapsed_s[after], 1e-6)
    usual_deg = np.maximum(size[before], size[after + 1] / np.maximum(frames_next, 1))
    catches_up = size[after] > np.maximum(1.8 * usual_deg, 1)
    catches_up &= steps.faster(after, _GLITCH_DEG_S)
    resumes = same_way & (frozen_s < _LONGEST_FREEZE_S)
    # After a longer stop, a jump that ends in rest is more likely a snap turn.
    hides_a_turn = (size[after] > _JUMP_DEG) & ((size[after + 1] > 0) | resumes)
    # The turn stopped dead, and its remainder comes in one frame.
    cut_short = resumes & steps.faster(before, _BRISK_DEG_S) & steps.faster(after, _GLITCH_DEG_S)
    cut_short &= (size[after + 1] + size[after + 2] == 0) & (
        size[before - 1] + size[before - 2] > 0
    )
    brief = time_s[last] - time_s[first] <= _BRIDGE_S
    lost = (frozen_s > 0) & (stale | cut_short | catches_up & (brief & same_way | hides_a_turn))
    return first[lost], last[lost]


def _glitches(steps: _Steps) -> tuple[Integers, Integers]:
    """Return the stretches between a jump away and a jump straight back."""
    spikes, excess = steps.spikes()
    away, back, size = spikes[:-1], spikes[1:], length(excess)
    smaller = np.minimum(size[:-1], size[1:])
    cancels = length(excess[:, :-1] + excess[:, 1:]) < smaller
    returns = length(steps.traces.turns_deg(away - 1, back)) < smaller / 2
    lost = (cancels | returns) & (np.diff(steps.traces.trial_of(spikes)) == 0)
    lost &= steps.time_s[back - 1] - steps.time_s[away] <= _BRIDGE_S
    # In a series of glitches, every other stretch is the good one between two of them.
    first, last = _stretches(lost, np.ones_like(lost))
    lost[lost] = counting_from(first * 0, last - first + 1) % 2 == 0
    return away[lost], back[lost] - 1


def _tracker_shifts_s(steps: _Steps, first: Integers, last: Integers) -> Floats:
    """Return the shifts that even out the times of a tracker that is slower than the log.

    Its poses are evenly spaced, but each shows up to a frame late. That would ripple the speed.
    """
    traces, size, time_s = steps.traces, steps.size, steps.time_s
    trial, n_trials = traces.trial_of(first), len(traces.lengths)
    # After a frame that was lost, the next step is longer. After a slow tracker's, it is not.
    votes = np.bincount(trial, np.where(size[last + 1] < 1.5 * size[first - 1], 1, -1), n_trials)
    fresh = np.flatnonzero(traces.per_sample(votes >= 2) & (size[:-2] > 0))
    even_s = time_s[fresh]
    linked = (np.diff(even_s) < 1.5 * _LONGEST_REPEAT_S) & (np.diff(traces.trial_of(fresh)) == 0)
    for _ in range(8):
        even_s[1:-1] += np.diff(even_s, 2) / 4 * (linked[:-1] & linked[1:])
    shifts_s = np.zeros(len(time_s))
    shifts_s[fresh] = even_s - time_s[fresh]
    return shifts_s


def _find_lost(traces: Traces) -> tuple[Flags, _Steps]:
    """Return a mask of the lost frames, and the steps of the others. Times change in place."""
    lost = np.isnan(traces.angle_deg)
    rules: list[Callable[[_Steps], tuple[Integers, Integers]]] = [_zeros, _repeats, _glitches]
    steps = _Steps(traces.without(lost))
    for rule in rules:
        first, last = rule(steps)
        if len(first):
            kept = np.flatnonzero(~lost)
            if rule is _repeats:
                room_s = 0.49 * np.append(traces.steps(traces.time_s), 0)  # keeps frames in order
                shifts_s = _tracker_shifts_s(steps, first, last)
                traces.time_s[kept] += shifts_s.clip(-room_s[kept], room_s[kept + 1]).round(9)
            lost[kept[counting_from(first, last - first + 1)]] = True
            steps = _Steps(traces.without(lost))
    return lost, steps


def _bridge(traces: Traces, lost: Flags, end_s: Floats) -> Integers:
    """Interpolate lost frames in place, and return the trials where a loss could hide an action."""
    inside = np.append(np.ones(len(lost), bool), False)
    inside[traces.first_samples] = False
    first, last = _stretches(lost, inside)
    has_before, has_after, time_s = inside[first], inside[last + 1], traces.time_s
    before = np.where(has_before, first - 1, last + has_after)  # at either end, the pose is held
    after = np.where(has_after, last + 1, before)
    turn, trial, counts = traces.turns_deg(before, after), traces.trial_of(first), last - first + 1
    frames, start = counting_from(first, counts), np.repeat(before, counts)
    span_s = np.repeat(np.maximum(time_s[after] - time_s[before], 1e-9), counts)
    so_far = np.repeat(turn, counts, axis=1) * ((time_s[frames] - time_s[start]) / span_s)
    if traces.orientation is None:
        traces.angle_deg[frames] = traces.angle_deg[start] + so_far[0]
    else:
        onward = quaternions.from_vectors(so_far)
        traces.orientation[:, frames] = quaternions.multiply(onward, traces.orientation[:, start])
        traces.angle_deg[frames] = traces.angle_deg[start]  # no longer NaN
    lost_s = np.fmin(time_s[last], end_s[trial]) - time_s[first]
    unchanged = has_before & has_after & (length(turn) < _CHANGED_DEG)
    hides = lost_s > np.where(unchanged, _THERE_AND_BACK_S, _BRIDGE_S)
    return np.asarray(trial[hides | ~(has_before | has_after)])


def _holes(steps: _Steps) -> Integers:
    """Return the steps over which rows are missing from the log while the object turned."""
    elapsed_s = steps.elapsed_s
    i = np.flatnonzero((elapsed_s > _BRIDGE_S) & (steps.size > _HOLE_DEG))
    frame_s = np.maximum(elapsed_s[i - 1], elapsed_s[i + 1])
    return np.asarray(
        i[(frame_s > 0) & (frame_s < 0.06) & (elapsed_s[i] > _BRIDGE_S + 2 * frame_s)]
    )


def _repair_batch(traces: Traces, end_s: Floats, *, is_tracked: bool) -> Repairs:
    n_trials, lost = len(traces.lengths), np.isnan(traces.angle_deg)
    n_jumps, unknown = np.zeros(n_trials, np.int64), np.zeros(n_trials, bool)
    if is_tracked:
        lost, steps = _find_lost(traces)

        def trials_of(i: Integers) -> Integers:
            trial = steps.traces.trial_of(i)
            return trial[~(steps.time_s[i - 1] >= end_s[trial])]

        spikes, excess = steps.spikes()
        is_jump = np.minimum(steps.size[spikes], length(excess)) > _JUMP_DEG
        jumps = spikes[is_jump & steps.faster(spikes, _JUMP_DEG_S)]
        n_jumps = np.bincount(trials_of(jumps), minlength=n_trials)
        unknown[trials_of(_holes(steps))] = True
    if lost.any():
        unknown[_bridge(traces, lost, end_s)] = True
    n_lost = np.bincount(traces.trial_of(np.flatnonzero(lost)), minlength=n_trials)
    return Repairs(n_lost, n_jumps, unknown)


def repair(traces: Traces, end_s: Floats, *, is_tracked: bool = True) -> tuple[Traces, Repairs]:
    """Bridge the lost frames of traces whose angles are as logged, with NaN for an empty cell.

    Nothing after a trial's ``end_s`` makes it unknown. A stick is not tracked: its rests and sudden
    starts are real, and only its empty cells are lost. Times and orientations change in place.
    """
    traces = replace(traces, angle_deg=traces.angle_deg.copy())
    parts = list(batches(traces.lengths, SAMPLES_AT_ONCE))
    found = [
        _repair_batch(batch, end_s[part], is_tracked=is_tracked)
        for part, batch in zip(parts, traces.split(parts), strict=True)
    ]
    return traces, Repairs(*map(np.concatenate, zip(*found, strict=True)))
