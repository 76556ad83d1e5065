"""Interpolate many traces onto an even clock at once."""

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers, counting_from, starts_of
from vrbehavior.data.traces import MAX_RATE_HZ, Traces
from vrbehavior.errors import check_range, refuse

RATE_HZ = 100.0  # Khazoum et al. 2025, Appendix A.3
MAX_SMOOTH_S = 1.0
_SAME_S = 1e-12  # samples nearer than this repeat a timestamp


def smoothing_reach(smooth_s: float, rate_hz: float) -> int:
    """Return how many steps a moving average of that width takes in on each side."""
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
    """Return the least k with k / rate >= time, rounded as the resampled clock is."""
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
    """Return each trace's angle at ``n_points`` steps from ``first_step``, end to end.

    Every trace must have a sample. With ``reach``, each point is a centred moving average.
    """
    if not reach or not len(n_points):
        return _interpolate(traces, first_step, n_points, rate_hz)
    padded = _interpolate(traces, first_step - reach, n_points + 2 * reach, rate_hz)
    width = 2 * reach + 1
    sums = np.convolve(padded, np.ones(width), mode="valid")
    return sums[counting_from(starts_of(n_points + 2 * reach), n_points)] / width


def resample_whole(traces: Traces, rt_s: Floats, rate_hz: float, smooth_s: float) -> Traces:
    """Resample traces from stimulus onset to their end. One with no samples stays at 0."""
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
