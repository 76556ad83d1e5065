"""Finish a frame log: fill in brief losses, and set aside the traces that cannot be trusted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data import devices, unknown
from vrbehavior.data.traces import SAMPLES_AT_ONCE, Traces
from vrbehavior.errors import counted
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import FAULT, START, Findings, Part
from vrbehavior.io.repair import grabs, lost_frames, trust
from vrbehavior.io.repair.clocks import sessions_of
from vrbehavior.io.repair.habits import Habits, habits_of
from vrbehavior.io.repair.target_orientations import add_targets

_FRAMES = "Frames"  # a subject of the receipt


def _repair(
    traces: Traces, rt_s: Floats, by_first_frame: Flags, habits: Habits, *, is_tracked: bool
) -> pd.DataFrame:
    """Fill in lost frames, in place, and return what was found in each trial."""
    n_trials = len(traces.lengths)
    is_late = traces.time_s > traces.per_sample(rt_s)  # nothing after the response counts
    end_s = np.where(np.isnan(rt_s), traces.last(traces.time_s), rt_s)
    lost, is_repeat, steps = lost_frames.find_lost(traces, is_late, habits, is_tracked=is_tracked)
    broken, unsure = trust.broken_rules(
        traces, steps, is_repeat, end_s, by_first_frame, is_tracked=is_tracked
    )
    reason = np.full(n_trials, "", object)
    for words, trials in reversed(broken.items()):
        reason[trials] = words
    snaps = steps.jumps[trust.snap_turns(steps, end_s)] if is_tracked else steps.kept[:0]
    if lost.any():
        lost_frames.fill(traces, lost, is_repeat, steps)
    found = {
        "reason": pd.Series(reason, dtype=object),
        "lacks_start": np.isin(np.arange(n_trials), unsure),
        "n_lost_frames": np.bincount(traces.trial_of(np.flatnonzero(lost)), minlength=n_trials),
        "n_jumps": np.bincount(steps.traces.trial_of(snaps), minlength=n_trials),
    }
    return pd.DataFrame(found)


def _lacks_onset(part: Part, habits: Habits) -> Flags:
    """Return the trials of a log of movement alone whose time counts from the first movement."""
    traces = part.traces
    several = traces.lengths >= 3
    first, at_once = np.cumsum(traces.lengths)[several] - traces.lengths[several], several.copy()
    at_once[several] = (traces.time_s[first] == 0) & (traces.time_s[first + 2] < 0.1)
    is_short = traces.last(traces.time_s) < part.trials["rt_s"].to_numpy() - lost_frames.BRIDGE_S
    return np.asarray(at_once & is_short & habits.only_movement & part.trials[START].isna())


def _keep_held_movement(part: Part, findings: Findings) -> None:
    traces, trials = part.traces, part.trials
    if traces.held is None:
        return
    holds = pd.Series(traces.total(traces.held, np.fmax) == 1, trials.index)
    has_grabs = holds.groupby(trials["setup"]).transform("any").to_numpy()
    has_grabs = has_grabs & (devices.stated(trials)[0] != devices.STICK).to_numpy(bool)
    batches = traces.in_batches(traces.lengths, SAMPLES_AT_ONCE)
    if sum(grabs.keep_held_movement(batch, has_grabs[own]).sum() for own, batch in batches):
        text = "the logged pose also moves while the object is not held, which does not turn it"
        findings.note("Held or not", text, part.file)


def _record(part: Part, found: pd.DataFrame, habits: Habits, findings: Findings) -> None:
    """Add what was found to the trials and the receipt."""
    trials, is_unknown = part.trials, (found["reason"] != "").to_numpy()
    for reason in found["reason"][is_unknown].unique():
        unknown.mark(trials, (found["reason"] == reason).to_numpy(), reason)
    found.loc[is_unknown, "n_jumps"] = 0
    for name in ("n_lost_frames", "n_jumps"):
        if found[name].any():
            trials[name] = pd.array(found[name].to_numpy(), "Int64")
    if (bridged := found["n_lost_frames"][~is_unknown]).any():
        what = (
            f"tracking was lost, or repeated its last pose, in {counted(bridged.sum(), 'frame')} "
            f"of {counted((bridged > 0).sum(), 'trial')}"
        )
        remedy = (
            "Those brief losses were filled in from the movement on both sides. Nothing needs to "
            "change, and the column n_lost_frames counts them"
        )
        findings.warn(what, remedy, part.file, kind="lost_tracking")
    for is_sparse in np.unique(habits.only_movement[part.trials["has_trace"]]):
        text = "are logged only during movement" if is_sparse else "are logged all through a trial"
        findings.note(_FRAMES, f"frames {text}", part.file)
    if found["n_jumps"].any():
        findings.note(_FRAMES, "jumps of a fixed size are snap turns, and are actions", part.file)
    trials["has_trace"] &= ~is_unknown


def finish_frames(part: Part, by_first_frame: Flags, layout: Layout, findings: Findings) -> None:
    """Judge and repair each trace, count the rotation from its first frame, and add targets."""
    is_tracked, rt_s = "stick" not in part.columns, part.trials["rt_s"].to_numpy()
    session = sessions_of(part)
    traces = replace(part.traces, angle_deg=part.traces.angle_deg.copy())
    part.traces = traces = grabs.with_releases(traces, session)
    habits = habits_of(part, session, layout)
    tables = [
        _repair(batch, rt_s[own], by_first_frame[own], habits[own], is_tracked=is_tracked)
        for own, batch in traces.in_batches(traces.lengths, SAMPLES_AT_ONCE)
    ]
    found = pd.concat(tables, ignore_index=True)
    found.loc[_lacks_onset(part, habits), "reason"] = unknown.NO_ONSET
    if "has_trace" not in part.columns:  # a row with no frame is no rest, where rests are logged
        is_empty = (traces.lengths == 0) & part.trials["has_trace"] & part.trials[FAULT].isna()
        found.loc[is_empty & ~habits.only_movement, "reason"] = unknown.NO_FRAMES

    part.traces = traces.without(np.isnan(traces.angle_deg))
    _keep_held_movement(part, findings)
    if (traces := part.traces).orientation is not None:
        part.traces = traces.oriented()
    else:
        angle_deg = (traces.unwrapped() if is_tracked else traces).angle_deg
        start_deg = traces.per_sample(traces.first(angle_deg))
        part.traces = replace(traces, angle_deg=angle_deg - start_deg)
    whole = part.traces
    if found["lacks_start"].any():  # no disparity may come from such a first pose
        part.traces = whole.without(whole.per_sample(found["lacks_start"]))
    add_targets(part, layout, findings, (found["reason"] == "").to_numpy())
    part.traces = whole
    _record(part, found, habits, findings)
