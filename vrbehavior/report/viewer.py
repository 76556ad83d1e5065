"""The data of the page's trial viewer, thinned so that the file stays small."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple
from typing import Any, cast

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data import schema, unknown
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.devices import detectors_of
from vrbehavior.data.measures import MIRROR_NOTE
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.data.resampling import Resampling, angular_velocity, resample_whole, signed_length
from vrbehavior.data.traces import FREE, PAPER_GAIN_DEG_S
from vrbehavior.plot.drawing import labels

MAX_TRIALS = 5000
MAX_POINTS = 500_000
MAX_POINTS_A_TRIAL = 1000

_MOVED_DEG = 5  # a hand's tremor turns the object less
_BATCH = 100  # trials resampled at once
_PHASES = ["planning_s", "action_s", "decision_s"]
_NOT_RECORDED = "No movement was recorded in this trial."
_LEFT_OUT = (
    "This trial was left out of the report to keep the file small. It is still in all the results."
)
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


def _facts(trial: Any, amplitudes_deg: Floats, *, is_3d: bool) -> str:
    """Return the sentences under a trial's plot."""
    facts = (
        [f"Disparity {round(trial.disparity_deg, 1):g}°"] if pd.notna(trial.disparity_deg) else []
    )
    for name in ("is_match", "correct"):
        if pd.notna(level := getattr(trial, name)):
            facts.append(labels.of_level(name, level))
    facts.append("No response time" if pd.isna(trial.rt_s) else f"Response at {trial.rt_s:.2f} s")
    if isinstance(why := getattr(trial, unknown.COLUMN, None), str):
        facts.append(f"{labels.capitalised(unknown.what_is_unknown(why))} unknown, because {why}")
    if not np.isnan(amplitudes_deg).any():
        sizes = ", ".join(f"{size:.0f}°" for size in amplitudes_deg)
        facts.append(f"Amplitudes of the actions: {sizes}" if sizes else "No action")
    if is_3d:
        facts.append(
            "The object turned about several axes, so its speed is shown with no direction"
        )
    if is_3d and "Mirror" in facts and pd.notna(trial.disparity_deg):
        facts.append(labels.capitalised(MIRROR_NOTE))
    return ". ".join(facts) + "."


def _absent(contents: Contents, chosen: Integers) -> list[dict[str, Any]]:
    """Return the trials that the page does not draw, grouped by session and by why not."""
    trials = contents.trials[~np.isin(np.arange(len(contents.trials)), chosen)]
    causes = trials.get(unknown.COLUMN, pd.Series(np.nan, trials.index)).astype(object)
    cases = [trials["has_trace"].to_numpy(bool), causes.notna().to_numpy()]
    is_unknown = [f"The actions of this trial are unknown, because {cause}." for cause in causes]
    others = trials[schema.KEY].assign(
        why=np.select(cases, ["not in this page", "actions unknown"], "no movement recorded"),
        reason=np.select(cases, [_LEFT_OUT, np.array(is_unknown, str)], _NOT_RECORDED),
    )
    reasons = [f"This trial was excluded: {why.rstrip('.')}." for why in labels.reasons(contents)]
    excluded = contents.exclusions.assign(why="excluded", reason=reasons)
    columns = ["participant", "setup", "session", "why", "reason"]
    return [
        dict(zip(columns, key, strict=True), trials=own.fillna("?").tolist())
        for absent in (others, excluded)
        for key, own in absent.groupby(columns, sort=False)["trial"]
    ]


def _drawn(
    contents: Contents, rows: Integers, detector: Mapping[str, Any], most: int
) -> Iterator[dict[str, Any]]:
    """Yield what the page draws of some trials that one detector analysed."""
    trials, actions = contents.trials.take(rows), cast("pd.DataFrame", contents.actions)
    owner = schema.positions_in(trials, actions, contents.key)
    actions_of, bounds = (
        pd.Series(owner).groupby(owner).indices,
        actions[_ACTION].to_numpy().round(3),
    )
    each, is_nominal = list(trials.itertuples()), unknown.lacks_sizes(trials).tolist()
    phases_s = trials[_PHASES].round(3).astype(object)
    phases = phases_s.where(phases_s.notna(), None).to_numpy().tolist()
    rt_s, clock = trials["rt_s"].to_numpy(), Resampling.of(detector)
    for start in range(0, len(rows), _BATCH):
        batch = slice(start, start + _BATCH)
        even = resample_whole(contents.traces.take(rows[batch]), rt_s[batch], *astuple(clock))
        velocity = signed_length(angular_velocity(even, clock.rate_hz), even.per_sample(even.axes))
        courses = np.split(np.stack([even.angle_deg, velocity]), even.first_samples[1:], axis=1)
        for place, (course, axis) in enumerate(
            zip(courses, even.axes.tolist(), strict=True), start
        ):
            own, scale = (
                bounds[actions_of.get(place, [])],
                100 / PAPER_GAIN_DEG_S if is_nominal[place] else 1,
            )
            yield {name: getattr(each[place], name) for name in schema.KEY} | {
                "points": _outline(course[0], scale * course[1], clock.rate_hz, most),
                "actions": own[:, :2].tolist(),
                "phases_s": phases[place],
                "threshold": scale * detector["threshold_deg_s"],
                "facts": _facts(each[place], own[:, 2], is_3d=axis == FREE),
                "moved": bool(len(own) or np.ptp(course[0]) > _MOVED_DEG),
                "kind": "deflection"
                if is_nominal[place]
                else "speed"
                if axis == FREE
                else "velocity",
            }


def trials_for_viewer(behavior: Behavior) -> dict[str, Any]:
    """Return every trial with a trace or, of a large study, an evenly spaced choice."""
    contents = contents_of(behavior)
    traced = np.flatnonzero(contents.trials["has_trace"])
    if not (detectors := detectors_of(contents)) or not len(traced):
        return {"trials": []}  # without a detector, the actions were given and not found in traces
    chosen = traced[
        np.linspace(0, len(traced) - 1, min(len(traced), MAX_TRIALS)).round().astype(int)
    ]
    n_moving = max(int((contents.traces.lengths[chosen] > 0).sum()), 1)
    most = min(MAX_POINTS_A_TRIAL, MAX_POINTS // n_moving)
    shown = [
        trial
        for detector, own in detectors
        for trial in _drawn(contents, chosen[own[chosen]], detector, most)
    ]
    return {"trials": shown, "absent": _absent(contents, chosen), "n_traced": len(traced)}
