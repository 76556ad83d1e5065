"""The data of the page's trial viewer, thinned so that the file stays small."""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.data.resampling import Resampling, angular_velocity, resample_whole, signed_length
from vrbehavior.data.traces import FREE
from vrbehavior.plot.drawing import labels

MAX_TRIALS = 5000
MAX_POINTS = 500_000
MAX_POINTS_A_TRIAL = 1000

_BATCH = 100  # trials resampled at once
_FACTS = ["disparity_deg", "is_match", "correct", "rt_s", "planning_s", "action_s", "decision_s"]
_ACTION = ["onset_s", "offset_s", "amplitude_deg"]


def _outline(angle_deg: Floats, velocity: Floats, rate_hz: float, most: int) -> list[list[float]]:
    """Return time, angle and velocity where velocity changes, thinned to its extremes if many."""
    velocity, changes = velocity.round(), np.ones(len(velocity), bool)
    changes[1:-1] = velocity[1:-1] != velocity[:-2]
    kept = np.flatnonzero(changes)
    if len(kept) > most:
        stretches = np.array_split(kept, most // 2)
        extremes = [
            part[pick(velocity[part])] for part in stretches for pick in (np.argmin, np.argmax)
        ]
        kept = np.unique([kept[0], *extremes, kept[-1]])
    return [
        (kept / rate_hz).round(4).tolist(),
        angle_deg[kept].round(1).tolist(),
        velocity[kept].astype(int).tolist(),
    ]


def _absent(contents: Contents, chosen: Integers) -> list[dict[str, Any]]:
    """Return the trials that the page does not draw, grouped by session and by why not."""
    others = contents.trials[~np.isin(np.arange(len(contents.trials)), chosen)]
    why = np.where(others["has_trace"], "not in this page", "no movement recorded")
    excluded = contents.exclusions.assign(why="excluded", reason=labels.reasons(contents))
    columns = ["participant", "setup", "session", "why", "reason"]
    return [
        dict(zip(columns, key, strict=True), trials=trials.tolist())
        for absent in (others[schema.KEY].assign(why=why, reason=""), excluded)
        for key, trials in absent.groupby(columns, sort=False)["trial"]
    ]


def trials_for_viewer(behavior: Behavior) -> dict[str, Any]:
    """Return every trial with a trace or, of a large study, an evenly spaced choice."""
    contents, detector = contents_of(behavior), behavior.settings.get("detector")
    if detector is None:  # the actions were given, and not found in traces
        return {"trials": []}
    traced = np.flatnonzero(contents.trials["has_trace"])
    chosen = traced[
        np.linspace(0, len(traced) - 1, min(len(traced), MAX_TRIALS)).round().astype(int)
    ]
    trials, actions = contents.trials.take(chosen), behavior.actions
    owner = schema.positions_in(trials, actions, contents.key)
    actions_of = pd.Series(owner).groupby(owner).indices
    bounds = actions[_ACTION].to_numpy().round(3)
    most = min(
        MAX_POINTS_A_TRIAL, MAX_POINTS // max(int((contents.traces.lengths[chosen] > 0).sum()), 1)
    )
    facts = trials[[*schema.KEY, *_FACTS]].round(3).astype(object)
    shown = facts.where(facts.notna(), None).to_dict("records")
    rt_s, clock = trials["rt_s"].to_numpy(), Resampling.of(contents.settings)
    for start in range(0, len(chosen), _BATCH):
        batch = slice(start, start + _BATCH)
        traces = contents.traces.take(chosen[batch])
        even = resample_whole(traces, rt_s[batch], clock.rate_hz, clock.smooth_s, clock.low_pass_hz)
        velocity = signed_length(angular_velocity(even, clock.rate_hz), even.per_sample(even.axes))
        each = np.split(np.stack([even.angle_deg, velocity]), even.first_samples[1:], axis=1)
        for place, (trace, axis) in enumerate(zip(each, even.axes.tolist(), strict=True), start):
            shown[place] |= {
                "points": _outline(trace[0], trace[1], clock.rate_hz, most),
                "actions": bounds[actions_of.get(place, [])].tolist(),
                "is_3d": axis == FREE,
            }
    return {
        "trials": shown,
        "absent": _absent(contents, chosen),
        "mirror_note": labels.capitalised(labels.MIRROR_NOTE),
        "n_traced": len(traced),
        "threshold": detector["threshold_deg_s"],
    }
