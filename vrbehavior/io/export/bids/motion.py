"""Lay a recording's trials end to end on one clock, as channels of samples."""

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
# Each channel's component, type, units and description.
_CHANNELS = {
    "latency": ("n/a", "LATENCY", "s", "Time from the recording's first sample."),
    bids.TRIAL_TIME: ("n/a", "MISC", "s", "Time from the trial's stimulus onset, as logged."),
    **{name: (name, "ORNT", "n/a", _QUATERNION) for name in bids.QUATERNION},
    bids.ANGLE: ("y", "ORNT", "deg", _ANGLE),
    bids.HELD: ("n/a", "MISC", "n/a", _HELD),
}


class Recording:
    """One session's traces, of which at least one has a sample."""

    def __init__(self, traces: Traces, rt_s: Floats) -> None:
        self._traces = traces
        steps_s = traces.steps(traces.time_s)
        self._step_s = float(np.median(steps_s[steps_s > 0])) if steps_s.any() else 1 / RATE_HZ
        # A trial's last sample must come before the next trial's first.
        self._duration_s = np.fmax(rt_s, traces.last(traces.time_s, 0) + self._step_s)
        onset_s = np.cumsum(self._duration_s) - self._duration_s
        self._onset_s = onset_s - (traces.per_sample(onset_s)[0] + traces.time_s[0])

    def events(self) -> pd.DataFrame:
        """Return the columns that place each trial in the recording."""
        traces, has_samples = self._traces, self._traces.lengths > 0
        columns = {
            "onset": self._onset_s.round(9) + 0.0,
            "duration": self._duration_s.round(9),
            "sample": pd.Series(starts_of(traces.lengths), dtype="Int64").where(has_samples),
            "n_samples": traces.lengths,
            "trace_axis": np.array(bids.AXIS_NAMES)[traces.axes],
        }
        return pd.DataFrame(columns)

    def samples(self) -> pd.DataFrame:
        """Return a column for each channel."""
        traces = self._traces
        latency_s = (traces.per_sample(self._onset_s) + traces.time_s).round(9) + 0.0
        columns = {"latency": latency_s, bids.TRIAL_TIME: traces.time_s}
        if traces.orientation is not None:
            columns |= dict(zip(bids.QUATERNION, traces.orientation, strict=True))
        columns[bids.ANGLE] = traces.angle_deg
        return pd.DataFrame(columns | ({} if traces.held is None else {bids.HELD: traces.held}))

    def channels(self, names: list[str]) -> list[tuple[str, ...]]:
        """Return the rows of channels.tsv, with its header."""
        known = dict(_CHANNELS)
        if self._traces.orientation is not None:  # the angle's axis then differs by trial
            known[bids.ANGLE] = ("n/a", "MISC", "deg", _ANGLE)
        rows = [(name, *known[name][:2], TRACKING_SYSTEM, *known[name][2:]) for name in names]
        return [("name", "component", "type", "tracked_point", "units", "description"), *rows]

    def sidecar(self, channels: list[tuple[str, ...]]) -> dict[str, Any]:
        """Return what motion.json says of the recording."""
        kinds = [row[2] for row in channels[1:]]
        duration_s = float(self._onset_s[-1] + self._duration_s[-1])
        return {
            "TaskDescription": f"Each sample is the rotation of the movable object. {_CLOCK}",
            "SamplingFrequency": float(f"{1 / self._step_s:.5g}"),
            "SamplingFrequencyEffective": float(f"{len(self._traces.time_s) / duration_s:.5g}"),
            "RecordingType": "discontinuous",
            "RecordingDuration": round(duration_s, 9),
            "TrackingSystemName": TRACKING_SYSTEM,
            "TrackedPointsCount": 1,
            "MissingValues": "n/a",
            "MotionChannelCount": len(kinds),
            **{f"{kind}ChannelCount": kinds.count(kind) for kind in dict.fromkeys(kinds)},
        }
