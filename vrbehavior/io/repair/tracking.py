"""Bridge the frames in which tracking was lost, and say which trials that leaves unknown."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from
from vrbehavior._utils.quaternions import length
from vrbehavior.data.traces import SAMPLES_AT_ONCE, Traces
from vrbehavior.io.repair import lost_frames
from vrbehavior.io.repair.lost_frames import Steps

_CHANGED_DEG, _THERE_AND_BACK_S = 2.0, 0.3  # a loss with less of both hides no action


class Repairs(NamedTuple):
    """For each trial: its lost frames, its jumps that stay, and whether a loss may hide actions."""

    n_lost_frames: Integers
    n_jumps: Integers
    unknown: Flags


def _tracker_shifts_s(steps: Steps, first: Integers, last: Integers) -> Floats:
    """Return the shifts that even out the times of a tracker that is slower than the log.

    Its poses are evenly spaced, but each shows up to a frame late. That would ripple the speed.
    """
    traces, size, time_s = steps.traces, steps.size, steps.time_s
    trial, n_trials = traces.trial_of(first), len(traces.lengths)
    # After a frame that was lost, the next step is longer. After a slow tracker's, it is not.
    votes = np.bincount(trial, np.where(size[last + 1] < 1.5 * size[first - 1], 1, -1), n_trials)
    fresh = np.flatnonzero(traces.per_sample(votes >= 2) & (size[:-2] > 0))
    even_s = time_s[fresh]
    linked = (np.diff(even_s) < 1.5 * lost_frames.LONGEST_REPEAT_S) & (
        np.diff(traces.trial_of(fresh)) == 0
    )
    for _ in range(8):
        even_s[1:-1] += np.diff(even_s, 2) / 4 * (linked[:-1] & linked[1:])
    shifts_s = np.zeros(len(time_s))
    shifts_s[fresh] = even_s - time_s[fresh]
    return shifts_s


def _find_lost(traces: Traces) -> tuple[Flags, Steps]:
    """Return a mask of the lost frames, and the steps of the others. Times change in place."""
    lost = np.isnan(traces.angle_deg)
    steps = Steps(traces.without(lost))
    for rule in (lost_frames.zeros, lost_frames.stale, lost_frames.glitches, lost_frames.freezes):
        first, last = rule(steps)
        if len(first):
            kept = np.flatnonzero(~lost)
            if rule is lost_frames.stale:
                room_s = 0.49 * np.append(traces.steps(traces.time_s), 0)  # keeps frames in order
                shifts_s = _tracker_shifts_s(steps, first, last)
                traces.time_s[kept] += shifts_s.clip(-room_s[kept], room_s[kept + 1]).round(9)
            lost[kept[counting_from(first, last - first + 1)]] = True
            steps = Steps(traces.without(lost))
    return lost, steps


def _bridge(traces: Traces, lost: Flags, end_s: Floats) -> Integers:
    """Interpolate lost frames in place, and return the trials where a loss could hide an action."""
    inside = np.append(np.ones(len(lost), bool), False)
    inside[traces.first_samples] = False
    first, last = lost_frames.stretches(lost, inside)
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
    hides = lost_s > np.where(unchanged, _THERE_AND_BACK_S, lost_frames.BRIDGE_S)
    return np.asarray(trial[hides | ~(has_before | has_after)])


def _repair_batch(traces: Traces, end_s: Floats, *, is_tracked: bool) -> Repairs:
    n_trials, lost = len(traces.lengths), np.isnan(traces.angle_deg)
    n_jumps, unknown = np.zeros(n_trials, np.int64), np.zeros(n_trials, bool)
    if is_tracked:
        lost, steps = _find_lost(traces)

        def trials_of(i: Integers) -> Integers:
            trial = steps.traces.trial_of(i)
            return trial[~(steps.time_s[i - 1] >= end_s[trial])]

        n_jumps = np.bincount(trials_of(lost_frames.jumps(steps)), minlength=n_trials)
        unknown[trials_of(lost_frames.holes(steps))] = True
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
    found = [
        _repair_batch(batch, end_s[part], is_tracked=is_tracked)
        for part, batch in traces.in_batches(traces.lengths, SAMPLES_AT_ONCE)
    ]
    return traces, Repairs(*map(np.concatenate, zip(*found, strict=True)))
