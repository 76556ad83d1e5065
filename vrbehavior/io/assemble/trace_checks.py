"""What the plausibility pass asks of traces. Each function returns one value for each trial."""

import numpy as np

from vrbehavior._utils.arrays import Flags, Floats, Integers, starts_of
from vrbehavior._utils.quaternions import length
from vrbehavior.data.traces import Traces

_N_STEPS, _FEWEST_SAMPLES = 15, 20
_DRIFT_DEG_S = (2.0, 110.0)  # up to a stick that rests at 0.3
_DRIFT_SPAN = 6  # frames: enough to pass over repeated ones
_TICK_S = 0.01  # what seven digits leave of a clock after three hours


def _some_steps(traces: Traces, span: int = 1) -> tuple[Flags, Integers, Floats]:
    """Return the long trials, and for each the starts and durations of a few ``span`` steps."""
    long = traces.lengths >= _FEWEST_SAMPLES
    # Multiples of the golden ratio spread evenly, and fall in with no rhythm of the log.
    places = np.arange(1, _N_STEPS + 1) * (np.sqrt(5) - 1) / 2 % 1
    offsets = np.outer(traces.lengths[long] - span, places).astype(np.int64)
    samples = starts_of(traces.lengths)[long, None] + offsets
    return long, samples, traces.time_s[samples + span] - traces.time_s[samples]


def range_deg(traces: Traces) -> Floats:
    """Return the distance between the least and the greatest angle."""
    return traces.total(traces.angle_deg, np.maximum) - traces.total(traces.angle_deg, np.minimum)


def drift_deg_s(traces: Traces, rt_s: Floats) -> Floats:
    """Return the speed of a slow turn one way that fills the trial, else 0, or NaN if unknown."""
    long, samples, elapsed_s = _some_steps(traces, _DRIFT_SPAN)
    omega = traces.turns_deg(samples, samples + _DRIFT_SPAN) / np.maximum(elapsed_s, 1e-4)
    usual = np.median(omega, axis=2) if long.any() else omega[..., 0]
    usual_deg_s, (least, most) = length(usual), _DRIFT_DEG_S
    steady = (length(omega - usual[..., None]) < usual_deg_s[:, None] / 2).mean(axis=1) > 0.55
    speed = np.full(len(long), np.nan)
    speed[long] = np.where(steady & (usual_deg_s > least) & (usual_deg_s < most), usual_deg_s, 0)
    logged_s = traces.last(traces.time_s) - traces.first(traces.time_s)
    in_frames_s = np.zeros(len(long))
    in_frames_s[long] = traces.lengths[long] * elapsed_s.min(axis=1) / _DRIFT_SPAN
    # A log of movement alone never rests either, but it leaves gaps.
    return np.where(in_frames_s < 0.8 * np.fmax(logged_s, rt_s), np.nan, speed)


def has_coarse_clock(traces: Traces) -> Floats:
    """Return 1 where times are whole hundredths that frames fall between, 0 or NaN otherwise."""
    long, _, elapsed_s = _some_steps(traces)
    ticks = elapsed_s / _TICK_S
    whole = (np.abs(ticks - np.rint(ticks)) < 1e-3).all(axis=1)
    above_least = np.rint(ticks - ticks.min(axis=1, keepdims=True))
    coarse = np.full(len(long), np.nan)
    coarse[long] = whole & ((above_least == 1).sum(axis=1) >= 2) & (ticks.mean(axis=1) < 4)
    return coarse
