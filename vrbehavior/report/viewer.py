"""The single trials that the page can show, in a bounded size."""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.data.resampling import resample_whole

MAX_TRIALS = 2000
MAX_POINTS = 200_000
MAX_POINTS_A_TRIAL = 1000

_BATCH = 100  # trials resampled at once
_FACTS = ["disparity_deg", "is_match", "correct", "rt_s", "planning_s", "action_s", "decision_s"]
_ACTION = ["onset_s", "offset_s", "amplitude_deg"]


def _outline(angle_deg: Floats, rate_hz: float, most: int) -> list[list[float]]:
    """Return time, angle and velocity where velocity changes, thinned to its extremes if many."""
    velocity = (np.diff(angle_deg, append=angle_deg[-1]) * rate_hz).round()
    changes = np.diff(velocity, prepend=np.nan) != 0
    changes[-1] = True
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


def trials_for_viewer(behavior: Behavior) -> dict[str, Any]:
    """Return every trial with a trace or, of a large study, an evenly spaced choice."""
    contents, detector = contents_of(behavior), behavior.settings["detector"]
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
    rt_s, rate_hz = trials["rt_s"].to_numpy(), detector["rate_hz"]
    for start in range(0, len(chosen), _BATCH):
        batch = slice(start, start + _BATCH)
        traces = contents.traces.take(chosen[batch])
        even = resample_whole(traces, rt_s[batch], rate_hz, detector["smooth_s"])
        for place, angle_deg in enumerate(np.split(even.angle_deg, even.first_samples[1:]), start):
            shown[place]["points"] = _outline(angle_deg, rate_hz, most)
            shown[place]["actions"] = bounds[actions_of.get(place, [])].tolist()
    return {"trials": shown, "n_traced": len(traced), "threshold": detector["threshold_deg_s"]}
