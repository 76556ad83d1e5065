"""Find ballistic actions in rotations. ``docs/method.md`` defines the three detectors."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils.arrays import Flags, Floats, Integers, batches, counting_from, starts_of
from vrbehavior.data.resampling import RATE_HZ, resample_windows, smoothing_reach, step_at_or_after
from vrbehavior.data.traces import MAX_TRIAL_S, Traces
from vrbehavior.detection.kinematics import one_trace
from vrbehavior.detection.peaks import find_peaks
from vrbehavior.errors import check_range, quoted, refuse

METHODS = ("hysteresis", "crossing", "published")
THRESHOLD_DEG_S = 150.0  # Khazoum et al. 2025, Appendix A.3
EDGE_THRESHOLD_DEG_S = 25.0  # these two were recovered from the released data
PEAK_SPACING_S = 0.3
MAX_THRESHOLD_DEG_S = 100_000.0
NOISE_FREE_DECIMALS = 12  # so that 0.59 is not written as 0.5899999999999999

_POINTS_AT_ONCE = 100_000  # keeps the working arrays in the processor's cache


@dataclass(frozen=True)
class Detector:
    """A detection method with its options, which are checked on construction."""

    method: str
    threshold_deg_s: float
    edge_threshold_deg_s: float
    rate_hz: float
    min_gap_s: float
    min_amplitude_deg: float
    smooth_s: float

    @classmethod
    def of(cls, method: str, threshold: float, edge: float | None, **options: float) -> Self:
        """Fill in the method's own edge threshold, and refuse options that make no sense."""
        if method not in METHODS:
            raise refuse(f"there is no method {quoted(method)}", f"Choose {', '.join(METHODS)}")
        if edge is None:
            edge = threshold if method == "crossing" else EDGE_THRESHOLD_DEG_S
        return cls(method, threshold, edge, **options)

    def __post_init__(self) -> None:
        threshold, edge = self.threshold_deg_s, self.edge_threshold_deg_s
        check_range("the threshold", threshold, 0.001, MAX_THRESHOLD_DEG_S, "°/s")
        check_range("the edge threshold", edge, 0.001, MAX_THRESHOLD_DEG_S, "°/s")
        check_range("the least gap", self.min_gap_s, 0, MAX_TRIAL_S, "s")
        check_range("the least amplitude", self.min_amplitude_deg, 0, 3600, "degrees")
        smoothing_reach(self.smooth_s, self.rate_hz)
        if edge > threshold:
            raise refuse(
                f"the edge threshold ({edge:g}°/s) is above the threshold ({threshold:g}°/s)",
                "Lower the edge threshold, or raise the threshold",
            )
        if self.method == "crossing" and edge != threshold:
            what = "the crossing method has one threshold"
            raise refuse(what, "Leave out the edge threshold, or use hysteresis")
        if self.method == "published" and self.smooth_s + self.min_gap_s + self.min_amplitude_deg:
            what = "the published method has no smoothing, least gap or least amplitude"
            raise refuse(what, "Leave them out, or use hysteresis")


class _Runs(NamedTuple):
    """Stretches start ... stop - 1 of the velocities of many trials, laid end to end."""

    start: Integers
    stop: Integers
    peak_deg_s: Floats

    def where(self, keep: Flags) -> "_Runs":
        return _Runs(self.start[keep], self.stop[keep], self.peak_deg_s[keep])


def _runs(velocity: Floats, edge_deg_s: float) -> _Runs:
    """Return the longest stretches above the edge threshold in one direction."""
    direction = (velocity > edge_deg_s).view(np.int8) - (velocity < -edge_deg_s).view(np.int8)
    changes = np.flatnonzero(np.diff(direction, prepend=np.int8(0)) != 0)
    peaks = np.maximum.reduceat(np.abs(velocity), changes)
    return _Runs(changes[:-1], changes[1:], peaks[:-1]).where(direction[changes[:-1]] != 0)


def _merged(runs: _Runs, velocity: Floats, window_starts: Integers, gap_steps: float) -> _Runs:
    window = np.searchsorted(window_starts, runs.start, side="right")
    continues = (
        (np.diff(window) == 0)
        & (np.diff(np.sign(velocity[runs.start])) == 0)
        & (runs.start[1:] - runs.stop[:-1] < gap_steps)
    )
    first = np.flatnonzero(np.append(True, ~continues))
    last = np.flatnonzero(np.append(~continues, True))
    return _Runs(runs.start[first], runs.stop[last], np.maximum.reduceat(runs.peak_deg_s, first))


def _actions_as_published(velocity: Floats, window_starts: Integers, detector: Detector) -> _Runs:
    speed = np.abs(velocity)
    spacing = math.ceil(round(PEAK_SPACING_S * detector.rate_hz, 9))
    peaks = find_peaks(speed, window_starts, detector.threshold_deg_s, spacing)
    runs = _runs(speed, detector.edge_threshold_deg_s)
    runs = runs.where(np.searchsorted(peaks, runs.stop) > np.searchsorted(peaks, runs.start))
    # The authors' onset is one step early, except at stimulus onset, which has no step before it.
    return runs._replace(start=runs.start - ~np.isin(runs.start, window_starts))


def _actions(angle: Floats, velocity: Floats, starts: Integers, detector: Detector) -> _Runs:
    if detector.method == "published":
        return _actions_as_published(velocity, starts, detector)
    runs = _runs(velocity, detector.edge_threshold_deg_s)
    runs = runs.where(runs.peak_deg_s > detector.threshold_deg_s)
    if detector.min_gap_s and len(runs.start):
        runs = _merged(runs, velocity, starts, round(detector.min_gap_s * detector.rate_hz, 9))
    amplitude_deg = np.abs(angle[runs.stop] - angle[runs.start]).round(9)
    return runs.where(amplitude_deg >= detector.min_amplitude_deg)


def _windows(traces: Traces, end_s: Floats, detector: Detector) -> tuple[Integers, Integers]:
    """Return each trace's first step and number of steps; outside them it does not move."""
    rate_hz = detector.rate_hz
    reach = smoothing_reach(detector.smooth_s, rate_hz)
    first = (step_at_or_after(traces.first(traces.time_s), rate_hz) - reach - 2).clip(0)
    last = step_at_or_after(traces.last(traces.time_s), rate_hz)
    if detector.method == "published":
        last -= 1
    else:
        last = np.minimum(last + reach, step_at_or_after(end_s, rate_hz))
    return first, (last - first + 1).clip(1)


def _detect_in_batch(
    traces: Traces, first_step: Integers, n_points: Integers, detector: Detector
) -> tuple[Integers, Integers, Integers, Floats, Floats]:
    """Return each action's trace, onset step, offset step, amplitude and peak speed."""
    if detector.method == "published":
        # Rounding gives back the logged decimals, whose last bits decide between equal peaks.
        logged_deg = (traces.angle_deg % 360).round(9)
        traces = replace(traces, angle_deg=np.minimum(logged_deg, 360 - logged_deg))
    reach = smoothing_reach(detector.smooth_s, detector.rate_hz)
    angle = resample_windows(traces, first_step, n_points, detector.rate_hz, reach)
    starts = starts_of(n_points)
    velocity = np.diff(angle, append=0) * detector.rate_hz
    velocity[starts + n_points - 1] = 0  # no run passes from one trial into the next
    runs = _actions(angle, velocity, starts, detector)
    trace = np.searchsorted(starts, runs.start, side="right") - 1
    to_step = (first_step - starts)[trace]
    amplitude_deg = angle[runs.stop] - angle[runs.start]
    return trace, runs.start + to_step, runs.stop + to_step, amplitude_deg, runs.peak_deg_s


def detect_all(
    traces: Traces,
    rt_s: Floats,
    detector: Detector,
    advance: Callable[[float], None] = lambda n_samples: None,
) -> pd.DataFrame:
    """Return the actions of unwrapped traces, indexed by the position of their trial."""
    traces = traces.until(rt_s)
    moved = np.flatnonzero(traces.lengths)
    traces = replace(traces, lengths=traces.lengths[moved])
    end_s = np.where(np.isnan(rt_s[moved]), traces.last(traces.time_s), rt_s[moved])
    first_step, n_points = _windows(traces, end_s, detector)
    parts = list(batches(n_points + traces.lengths, _POINTS_AT_ONCE))
    found = []
    for part, batch in zip(parts, traces.split(parts), strict=True):
        trace, *rest = _detect_in_batch(batch, first_step[part], n_points[part], detector)
        found.append((trace + part.start, *rest))
        advance(len(batch.time_s))
    trace, onset, offset, amplitude_deg, peak_deg_s = map(np.concatenate, zip(*found, strict=True))
    onset_s = onset / detector.rate_hz
    offset_s = np.minimum(offset / detector.rate_hz, end_s[trace])
    counts = np.bincount(trace)
    return pd.DataFrame(
        {
            "action": counting_from(np.ones_like(counts), counts),
            "onset_s": onset_s,
            "offset_s": offset_s,
            "duration_s": (offset_s - onset_s).round(NOISE_FREE_DECIMALS),
            "amplitude_deg": amplitude_deg.round(9),
            "peak_velocity_deg_s": peak_deg_s.round(9),
        },
        index=moved[trace],
    )


def detect_actions(
    time_s: ArrayLike,
    angle_deg: ArrayLike,
    *,
    rt_s: float | None = None,
    method: str = "hysteresis",
    threshold_deg_s: float = THRESHOLD_DEG_S,
    edge_threshold_deg_s: float | None = None,
    rate_hz: float = RATE_HZ,
    min_gap_s: float = 0.0,
    min_amplitude_deg: float = 0.0,
    smooth_s: float = 0.0,
    unwrap: bool = True,
) -> pd.DataFrame:
    """Return one trial's actions, a row each, from its times since onset and its angles.

    The options are those of ``analyze``. Samples after ``rt_s`` do not count. Pass
    ``unwrap=False`` if the angle can really change by more than 180 between two samples.

    >>> detect_actions([1.0, 1.25], [0, 90])[["onset_s", "offset_s", "amplitude_deg"]]
       onset_s  offset_s  amplitude_deg
    0      1.0      1.25           90.0
    """
    detector = Detector.of(
        method,
        threshold_deg_s,
        edge_threshold_deg_s,
        rate_hz=rate_hz,
        min_gap_s=min_gap_s,
        min_amplitude_deg=min_amplitude_deg,
        smooth_s=smooth_s,
    )
    traces, response_s = one_trace(time_s, angle_deg, rt_s, unwrap=unwrap)
    return detect_all(traces, response_s, detector).reset_index(drop=True)
