"""Bridge the frames in which tracking was lost, and say which trials that leaves unknown."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from
from vrbehavior._utils.quaternions import length
from vrbehavior.data import schema
from vrbehavior.data.traces import SAMPLES_AT_ONCE, Traces
from vrbehavior.errors import counted, first_few
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import Findings, Part
from vrbehavior.io.repair import lost_frames
from vrbehavior.io.repair.lost_frames import Steps
from vrbehavior.io.repair.target_orientations import add_targets

_CHANGED_DEG, _THERE_AND_BACK_S = 2.0, 0.3  # a loss with less of both hides no action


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
    linked = np.diff(even_s) < 1.5 * lost_frames.LONGEST_REPEAT_S
    linked &= np.diff(traces.trial_of(fresh)) == 0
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


def _repair(traces: Traces, end_s: Floats, *, is_stick: bool) -> tuple[Integers, Integers, Flags]:
    """Bridge lost frames in place. Return each trial's lost frames, jumps, and if it is unknown.

    Nothing after a trial's ``end_s`` makes it unknown. A stick is not tracked: its rests and sudden
    starts are real, and only its empty cells, which are NaN, are lost.
    """
    n_trials, lost = len(traces.lengths), np.isnan(traces.angle_deg)
    n_jumps, unknown = np.zeros(n_trials, np.int64), np.zeros(n_trials, bool)
    if not is_stick:
        lost, steps = _find_lost(traces)

        def trials_of(i: Integers) -> Integers:
            trial = steps.traces.trial_of(i)
            return trial[~(steps.time_s[i - 1] >= end_s[trial])]

        n_jumps = np.bincount(trials_of(lost_frames.jumps(steps)), minlength=n_trials)
        unknown[trials_of(lost_frames.holes(steps))] = True
    if lost.any():
        unknown[_bridge(traces, lost, end_s)] = True
    return np.bincount(traces.trial_of(np.flatnonzero(lost)), minlength=n_trials), n_jumps, unknown


def _warn(
    part: Part, n_lost: Integers, n_jumps: Integers, unknown: Flags, findings: Findings
) -> None:
    def trials(which: Flags) -> str:
        some = part.trials.loc[which, ["participant", "trial"]].head(20).to_dict("records")
        named = first_few(list(map(schema.describe_key, some)), "; ")
        return f"{counted(which.sum(), 'trial')} ({named})"

    if (bridged := (n_lost > 0) & ~unknown).any():
        frames = counted(n_lost[bridged].sum(), "frame")
        what = f"tracking was lost, or repeated its last pose, in {frames} of {trials(bridged)}"
        remedy = "Those frames were filled in by interpolation. "
        remedy += "Nothing needs to change, and the column n_lost_frames counts them"
        findings.warn(what, remedy, part.file, kind="lost_tracking")
    if unknown.any():
        what = f"tracking was lost for over {lost_frames.LONGEST_BRIDGE_S:g} s in {trials(unknown)}"
        remedy = "That could hide an action, so the actions of those trials are unknown. Their "
        remedy += "answers and response times still count. The movement cannot be restored, so "
        remedy += "report these trials as missing from the results on actions"
        findings.warn(what, remedy, part.file, kind="unknown_actions")
    if (jumped := (n_jumps > 0) & ~unknown).any():
        what = "the object jumps in one frame and stays, as after a snap turn, a reset or lost "
        what += f"tracking, in {trials(jumped)}"
        remedy = (
            "A jump counts as an action. To avoid that, exclude the trials with more than 0 in "
            "the column n_jumps"
        )
        findings.warn(what, remedy, part.file, kind="jump")


def finish_frames(part: Part, layout: Layout, findings: Findings) -> None:
    """Bridge lost tracking, count the rotation from each trial's first frame, and add targets."""
    is_stick, rt_s = "stick" in part.columns, part.trials["rt_s"].to_numpy()
    traces = replace(part.traces, angle_deg=part.traces.angle_deg.copy())
    batches = traces.in_batches(traces.lengths, SAMPLES_AT_ONCE)
    found = [_repair(batch, rt_s[trials], is_stick=is_stick) for trials, batch in batches]
    n_lost, n_jumps, unknown = map(np.concatenate, zip(*found, strict=True))
    _warn(part, n_lost, n_jumps, unknown, findings)
    traces = traces.without(np.isnan(traces.angle_deg))  # trials that were never tracked
    if traces.orientation is not None:
        part.traces = traces.oriented()
    else:
        angle_deg = (traces if is_stick else traces.unwrapped()).angle_deg
        start_deg = traces.per_sample(traces.first(angle_deg))
        part.traces = replace(traces, angle_deg=angle_deg - start_deg)
    add_targets(part, layout, findings)
    for name, counts in (("n_lost_frames", n_lost), ("n_jumps", n_jumps)):
        if counts.any():
            part.trials[name] = pd.array(counts, "Int64")
    if unknown.any():
        part.trials["has_trace"] &= ~unknown
        part.traces = part.traces.without(part.traces.per_sample(unknown))
