"""Resample a rotation onto an even clock, and take its velocity."""

import numbers
import warnings

import numpy as np
from numpy.typing import ArrayLike

from vrbehavior.data.traces import (
    MAX_RATE_HZ,
    MAX_TRIAL_S,
    Floats,
    Integers,
    Traces,
    counting_from,
    starts_of,
)
from vrbehavior.errors import DataWarning, quoted, refuse

RATE_HZ = 100.0  # Khazoum et al. 2025, Appendix A.3
MAX_SMOOTH_S = 1.0

_SAME_S = 1e-12  # samples nearer than this repeat a timestamp


def check_range(name: str, value: float, low: float, high: float, unit: str) -> None:
    """Refuse an option that is not a number from ``low`` to ``high``."""
    if not isinstance(value, numbers.Real) or not low <= value <= high:
        raise refuse(f"{name} is {quoted(value)}", f"Give a number from {low:g} to {high:g} {unit}")


def smoothing_reach(smooth_s: float, rate_hz: float) -> int:
    """How many steps a moving average of that width takes in on each side."""
    check_range("the rate", rate_hz, 1, MAX_RATE_HZ, "Hz")
    check_range("the smoothing", smooth_s, 0, MAX_SMOOTH_S, "s")
    reach = int(round(smooth_s * rate_hz, 9) // 2)
    if smooth_s and not reach:
        raise refuse(
            f"smoothing over {smooth_s:g} s would change nothing at {rate_hz:g} Hz",
            f"Give at least {2 / rate_hz:g} s, or 0 for none",
        )
    return reach


def step_at_or_after(time_s: Floats, rate_hz: float) -> Integers:
    """The least k with k / rate >= time, in the very arithmetic that makes the clock."""
    nearest = np.rint(time_s * rate_hz)
    return (nearest + (nearest / rate_hz < time_s)).astype(np.int64)


def _interpolate(
    traces: Traces, first_step: Integers, n_points: Integers, rate_hz: float
) -> Floats:
    firsts = traces.first_samples
    elapsed_s = traces.steps(traces.time_s)
    slope = np.zeros(len(elapsed_s))
    np.divide(
        np.diff(traces.angle_deg), elapsed_s[1:], out=slope[:-1], where=elapsed_s[1:] > _SAME_S
    )
    # Each sample governs the points up to the next sample; a trial's first, also those before it.
    begins = step_at_or_after(traces.time_s, rate_hz) - np.repeat(first_step, traces.lengths)
    begins = begins.clip(0, np.repeat(n_points, traces.lengths))
    begins[firsts] = 0
    begins += np.repeat(starts_of(n_points), traces.lengths)
    governed = np.diff(begins, append=n_points.sum())
    sample = np.repeat(np.arange(len(begins)), governed)
    angle_deg = counting_from(first_step, n_points) / rate_hz
    angle_deg -= traces.time_s[sample]
    np.maximum(angle_deg, 0, out=angle_deg)
    angle_deg *= slope[sample]
    angle_deg += traces.angle_deg[sample]
    return angle_deg


def resample_windows(
    traces: Traces, first_step: Integers, n_points: Integers, rate_hz: float, reach: int = 0
) -> Floats:
    """Each trace's angle at ``n_points`` steps from ``first_step``, laid end to end.

    Every trace must have a sample. With ``reach``, each point is a centred moving average.
    """
    if not reach or not len(n_points):
        return _interpolate(traces, first_step, n_points, rate_hz)
    padded = _interpolate(traces, first_step - reach, n_points + 2 * reach, rate_hz)
    width = 2 * reach + 1
    sums = np.convolve(padded, np.ones(width), mode="valid")
    return sums[counting_from(starts_of(n_points + 2 * reach), n_points)] / width


def resample_whole(traces: Traces, rt_s: Floats, rate_hz: float, smooth_s: float) -> Traces:
    """Traces from stimulus onset to the first step at or after their end. Empty ones stay at 0."""
    reach = smoothing_reach(smooth_s, rate_hz)
    traces = traces.until(rt_s)
    end_s = np.where(np.isnan(rt_s), traces.last(traces.time_s, 0), rt_s).clip(0)
    n_points, moved = step_at_or_after(end_s, rate_hz) + 1, traces.lengths > 0
    zeros = np.zeros_like(n_points)
    angle_deg = np.zeros(n_points.sum())
    angle_deg[np.repeat(moved, n_points)] = resample_windows(
        traces.take(np.flatnonzero(moved)), zeros[moved], n_points[moved], rate_hz, reach
    )
    return Traces(counting_from(zeros, n_points) / rate_hz, angle_deg, n_points)


def _column(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise refuse(f"{name} is not a list of numbers", "Give one number a sample") from error
    if array.ndim != 1:
        raise refuse(f"{name} is not one column", "Give one number a sample")
    return array


def one_trace(
    time_s: ArrayLike, angle_deg: ArrayLike, rt_s: float | None, *, unwrap: bool
) -> tuple[Traces, Floats]:
    """Check a user's arrays, and return them as one trial with its response time."""
    time, angle = _column(time_s, "time_s"), _column(angle_deg, "angle_deg")
    if len(time) != len(angle):
        what = f"there are {len(time)} times and {len(angle)} angles"
        raise refuse(what, "Give one time for each angle")
    traces = Traces(time, angle, np.array([len(time)]))
    for _, wrong, what, remedy in traces.faults():
        if wrong.any():
            raise refuse(f"{what} at sample {wrong.argmax() + 1}", remedy)
    if (np.abs(time) > MAX_TRIAL_S).any():
        what = "the trace passes the limit of 1 hour"
        raise refuse(what, "Give times in seconds from stimulus onset")
    if len(time) >= 10 and np.median(np.diff(time)) >= 1:
        message = (
            "Samples are a second or more apart. If time_s is in milliseconds, divide by 1000."
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    response_s = np.array([rt_s], dtype=float)
    if not np.isnan(response_s[0]):
        check_range("the response time", response_s[0], 0, MAX_TRIAL_S, "s")
    return traces.unwrapped() if unwrap else traces, response_s


def resample(
    time_s: ArrayLike,
    angle_deg: ArrayLike,
    *,
    rt_s: float | None = None,
    rate_hz: float = RATE_HZ,
    smooth_s: float = 0.0,
    unwrap: bool = True,
) -> tuple[Floats, Floats]:
    """Times k / ``rate_hz`` from stimulus onset, and the angle interpolated at each.

    The times run to the first at or after ``rt_s``, or else the last sample. The first and last
    angles are held outside the samples. ``smooth_s`` is the width of a centred moving average.
    Pass ``unwrap=False`` if the angle can really change by more than 180 between two samples.

    >>> resample([0.01, 0.03], [350, 10])[1].round(6)
    array([350., 350., 360., 370.])
    """
    even = resample_whole(*one_trace(time_s, angle_deg, rt_s, unwrap=unwrap), rate_hz, smooth_s)
    return even.time_s, even.angle_deg


def velocity(angle_deg: ArrayLike, *, rate_hz: float = RATE_HZ) -> Floats:
    """Degrees a second from each resampled angle to the next: one value fewer than the angles.

    >>> velocity([0, 0, 3, 6])
    array([  0., 300., 300.])
    """
    check_range("the rate", rate_hz, 1, MAX_RATE_HZ, "Hz")
    return np.diff(_column(angle_deg, "angle_deg")) * rate_hz
