"""Lay a recording's trials end to end on one clock, as channels of samples."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, starts_of
from vrbehavior.data.resampling import RATE_HZ
from vrbehavior.data.traces import Traces
from vrbehavior.io.formats import bids

TRACKING_SYSTEM = "object"

_CLOCK = (
    "The logged time restarts with each trial, so the trials are laid end to end here, and the "
    "pauses between them are not kept. Sampling is uneven: the latency channel gives each "
    "sample's time. A log may hold samples only while the object moves."
)
_ANGLE = (
    "Rotation since stimulus onset. In a trial that keeps to x, y or z (trace_axis in the events) "
    "it is signed and unwrapped. In any other it is the angle from the trial's first sample."
)
_HELD = "1 while the object is grabbed, and otherwise 0."
_QUATERNION = "The object's orientation, in the coordinates of the program that logged it."
_HEADER = ("name", "component", "type", "tracked_point", "units", "description", "reference_frame")
_FRAME = {
    "Description": (
        "Unity's frame, in which vrbehavior takes every log to be: X points to the right, Y up and "
        "Z forward. The logged rotations were not converted from any other frame."
    ),
    "SpatialAxes": "RSA",
    "RotationOrder": "ZXY",
    "RotationRule": "left-hand",
}
# Each channel's component, type, units and description.
_CHANNELS = {
    "latency": ("n/a", "LATENCY", "s", "Time from the recording's first sample."),
    bids.TRIAL_TIME: ("n/a", "MISC", "s", "Time from the trial's stimulus onset, as logged."),
    **{name: (name, "ORNT", "n/a", _QUATERNION) for name in bids.QUATERNION},
    bids.ANGLE: ("y", "ORNT", "deg", _ANGLE),
    bids.HELD: ("n/a", "MISC", "n/a", _HELD),
}


def _samples(traces: Traces, onset_s: Floats) -> pd.DataFrame:
    latency_s = (traces.per_sample(onset_s) + traces.time_s).round(9) + 0.0
    columns = {"latency": latency_s, bids.TRIAL_TIME: traces.time_s}
    if traces.orientation is not None:
        columns |= dict(zip(bids.QUATERNION, traces.orientation, strict=True))
    columns[bids.ANGLE] = traces.angle_deg
    return pd.DataFrame(columns | ({} if traces.held is None else {bids.HELD: traces.held}))


def _channels(samples: pd.DataFrame) -> list[tuple[str, ...]]:
    known = dict(_CHANNELS)
    if bids.QUATERNION[0] in samples:  # the angle's axis then differs by trial
        known[bids.ANGLE] = ("n/a", "MISC", "deg", _ANGLE)
    rows = [(name, *known[name][:2], TRACKING_SYSTEM, *known[name][2:]) for name in samples.columns]
    return [(*row, "global" if row[2] == "ORNT" else "n/a") for row in rows]


def recording(traces: Traces, trials: pd.DataFrame, task: str) -> dict[str, Any]:
    """Return one session's files, by the ends of their names. Some trial must have a sample."""
    steps_s = traces.steps(traces.time_s)
    step_s = float(np.median(steps_s[steps_s > 0])) if steps_s.any() else 1 / RATE_HZ
    # A trial's last sample must come before the next trial's first.
    duration_s = np.fmax(trials["response_time"].to_numpy(), traces.last(traces.time_s, 0) + step_s)
    onset_s = np.cumsum(duration_s) - duration_s
    onset_s -= traces.per_sample(onset_s)[0] + traces.time_s[0]
    events = {
        "onset": onset_s.round(9) + 0.0,
        "duration": duration_s.round(9),
        "sample": pd.Series(starts_of(traces.lengths), dtype="Int64").where(traces.lengths > 0),
        "n_samples": traces.lengths,
        "trace_axis": np.array(bids.AXIS_NAMES)[traces.axes],
    }
    samples, total_s = _samples(traces, onset_s), float(onset_s[-1] + duration_s[-1])
    channels = _channels(samples)
    sidecar = {
        "TaskName": task,
        "TaskDescription": f"Each sample is the rotation of the movable object. {_CLOCK}",
        "SamplingFrequency": float(f"{1 / step_s:.5g}"),
        "SamplingFrequencyEffective": float(f"{len(samples) / total_s:.5g}"),
        "RecordingType": "discontinuous",
        "RecordingDuration": round(total_s, 9),
        "TrackingSystemName": TRACKING_SYSTEM,
        "TrackedPointsCount": 1,
        "MissingValues": "n/a",
        "MotionChannelCount": len(channels),
        **{f"{kind}ChannelCount": n for kind, n in Counter(row[2] for row in channels).items()},
    }
    return {
        "motion.tsv": samples,
        "motion.json": sidecar,
        "channels.tsv": "".join("\t".join(row) + "\n" for row in [_HEADER, *channels]),
        "channels.json": {"reference_frame": {"Levels": {"global": _FRAME}}},
        "events.tsv": pd.DataFrame(events).join(trials.reset_index(drop=True)),
    }
