"""Interpolate many traces onto an even clock at once, and filter them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Floats, Integers, counting_from, starts_of
from vrbehavior.data.traces import FREE, MAX_RATE_HZ, Traces
from vrbehavior.errors import check_range, refuse

RATE_HZ = 100.0  # Khazoum et al. 2025, Appendix A.3
MAX_SMOOTH_S = 1.0
MIN_LOW_PASS_HZ = 0.5
_SAME_S = 1e-12  # samples nearer than this repeat a timestamp
_LOW_PASS_PERIODS = 2.5  # the filter's response to an impulse has by then fallen to 1e-5


@dataclass(frozen=True)
class Resampling:
    """The rate of the even clock, and the filters on it. 0 turns a filter off."""

    rate_hz: float = RATE_HZ
    smooth_s: float = 0.0
    low_pass_hz: float = 0.0

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """Return the resampling of a detector's settings, or of those of a Behavior with one."""
        detector = settings.get("detector", settings)
        return cls(**{name: detector[name] for name in cls.__annotations__ if name in detector})

    def __post_init__(self) -> None:
        rate_hz, cut_hz = self.rate_hz, self.low_pass_hz
        check_range("the resampling rate (--rate, or rate_hz)", rate_hz, 1, MAX_RATE_HZ, "Hz")
        option = "the smoothing window (--smooth, or smooth_s)"
        check_range(option, self.smooth_s, 0, MAX_SMOOTH_S, "s")
        if self.smooth_s and round(self.smooth_s * rate_hz, 9) <= 1:
            what = (
                f"smoothing over {self.smooth_s:g} s would change nothing, since the samples are "
                f"{1 / rate_hz:g} s apart"
            )
            raise refuse(
                what,
                f"Set --smooth (in Python, smooth_s) above {1 / rate_hz:g} s, or to 0 for no "
                "smoothing",
            )
        if cut_hz != 0:
            option = "the low-pass cut-off (--low-pass, or low_pass_hz)"
            check_range(option, cut_hz, MIN_LOW_PASS_HZ, MAX_RATE_HZ, "Hz")
        if cut_hz > rate_hz / 4:
            what = f"a low-pass filter at {cut_hz:g} Hz needs a rate of at least {4 * cut_hz:g} Hz"
            raise refuse(
                what,
                "Raise the resampling rate (--rate), or lower the filter's cut-off (--low-pass)",
            )

    @cached_property
    def weights(self) -> Floats:
        """The symmetric weights of both filters in one, which need not sum to 1.

        The moving average counts its outermost steps in part, and so spans ``smooth_s`` at any
        rate. A Butterworth filter of order 2, run forwards and backwards, has no phase shift and
        the gain 1 / (1 + (tan(π f / rate) / tan(π cut-off / rate))⁴). Its weights come from that
        gain, since importing scipy.signal would double the time of ``count-actions``
        (``benchmarks/signal_routines.py``).
        """
        width = max(round(self.smooth_s * self.rate_hz, 9), 1)
        reach = math.ceil((width - 1) / 2)
        weights = np.minimum((width + 1) / 2 - np.abs(np.arange(-reach, reach + 1)), 1)
        if not self.low_pass_hz:
            return weights
        cut = self.low_pass_hz / self.rate_hz
        n = 2 * math.ceil(_LOW_PASS_PERIODS / cut) + 1
        gain = 1 / (1 + (np.tan(np.pi * np.fft.rfftfreq(n)) / np.tan(np.pi * cut)) ** 4)
        return np.convolve(weights, np.fft.fftshift(np.fft.irfft(gain, n)))

    @property
    def reach(self) -> int:
        """How many steps the filters take in on each side."""
        return len(self.weights) // 2


def step_at_or_after(time_s: Floats, rate_hz: float) -> Integers:
    """Return the least k with k / rate >= time, rounded as the resampled clock is."""
    nearest = np.rint(time_s * rate_hz)
    return (nearest + (nearest / rate_hz < time_s)).astype(np.int64)


class Windows(NamedTuple):
    """Stretches of the even clock, end to end.

    ``integral_deg`` is ∫ω dt at each point, and ``logged_deg`` the same at each sample. ``sample``
    is the logged sample that each point follows.
    """

    traces: Traces
    integral_deg: Floats
    logged_deg: Floats
    sample: Integers

    def orientation(self, points: Any) -> Floats:
        """Return the orientation at some points. Without a filter this is a slerp."""
        sample = self.sample[points]
        onward = quaternions.from_vectors(self.integral_deg[:, points] - self.logged_deg[:, sample])
        return quaternions.multiply(onward, self.traces.quaternions[:, sample])

    def outside_deg(self, onsets: Integers, offsets: Integers, n_points: Integers) -> Floats:
        """Return each window's rotation outside its actions, as net turns: tremor adds nothing."""
        starts = starts_of(n_points)
        first = np.sort(np.append(starts, offsets))
        last = np.sort(np.append(onsets, starts + n_points - 1))
        net_deg = quaternions.length(self.integral_deg[:, last] - self.integral_deg[:, first])
        window = np.searchsorted(starts, first, side="right") - 1
        return np.asarray(np.bincount(window, net_deg, len(starts)), float)


def _interpolate(
    traces: Traces, values: Floats, first_step: Integers, n_points: Integers, rate_hz: float
) -> tuple[Floats, Integers]:
    """Interpolate each row of ``values`` linearly, and return each point's sample too."""
    elapsed_s = traces.steps(traces.time_s)[1:]
    slope = np.zeros(values.shape)
    np.divide(np.diff(values), elapsed_s, out=slope[:, :-1], where=elapsed_s > _SAME_S)
    # Each sample governs the points up to the next sample; a trial's first, also those before it.
    begins = step_at_or_after(traces.time_s, rate_hz) - np.repeat(first_step, traces.lengths)
    begins = begins.clip(0, np.repeat(n_points, traces.lengths))
    begins[traces.first_samples] = 0
    begins += np.repeat(starts_of(n_points), traces.lengths)
    sample = np.repeat(np.arange(len(begins)), np.diff(begins, append=n_points.sum()))
    since_s = counting_from(first_step, n_points) / rate_hz
    since_s -= traces.time_s[sample]
    points = slope.take(sample, axis=1)
    points *= np.maximum(since_s, 0, out=since_s)
    points += values.take(sample, axis=1)
    return points, sample


def resample_windows(
    traces: Traces, first_step: Integers, n_points: Integers, resampling: Resampling
) -> Windows:
    """Resample each trace at ``n_points`` steps from ``first_step``. Each must have a sample."""
    logged, reach = traces.integral_deg(), resampling.reach
    padded = n_points + 2 * reach
    points, sample = _interpolate(traces, logged, first_step - reach, padded, resampling.rate_hz)
    if reach and len(n_points):
        weights, kept = resampling.weights, counting_from(starts_of(padded), n_points)
        sums = np.array([np.convolve(row, weights, mode="valid")[kept] for row in points])
        points, sample = sums / weights.sum(), sample[kept + reach]
    return Windows(traces, points, logged, sample)


def end_times_s(traces: Traces, rt_s: Floats) -> Floats:
    """Return each trial's response time or, without one, the time of its last sample."""
    return np.where(np.isnan(rt_s), traces.last(traces.time_s, 0), rt_s).clip(0)


def resample_whole(
    traces: Traces, rt_s: Floats, rate_hz: float, smooth_s: float = 0, low_pass_hz: float = 0
) -> Traces:
    """Resample traces from stimulus onset to their end. One with no samples stays at 0."""
    resampling, traces = Resampling(rate_hz, smooth_s, low_pass_hz), traces.until(rt_s)
    n_points = step_at_or_after(end_times_s(traces, rt_s), rate_hz) + 1
    zeros, has_samples = np.zeros_like(n_points), traces.lengths > 0
    logged, filled = traces.take(np.flatnonzero(has_samples)), np.repeat(has_samples, n_points)
    window = zeros[has_samples], n_points[has_samples], resampling
    angle_deg, orientation = np.zeros(len(filled)), None
    angle_deg[filled] = resample_windows(replace(logged, orientation=None), *window).integral_deg[0]
    if traces.orientation is not None:
        orientation = quaternions.about(0, np.zeros(len(filled)))
        orientation[:, filled] = resample_windows(logged, *window).orientation(slice(None))
    time_s = counting_from(zeros, n_points) / rate_hz
    return Traces(time_s, angle_deg, n_points, orientation, axis=traces.axis)


def angular_velocity(even: Traces, rate_hz: float) -> Floats:
    """Return ω from each resampled point to the next, in one row or three. A trial's last is 0."""
    steps = even.steps(even.angle_deg)[None] if even.orientation is None else even.step_turns_deg()
    return np.roll(steps, -1, axis=1) * rate_hz


def signed_length(vectors: Floats, axis: Integers) -> Floats:
    """Return each vector's length, with the sign of its part along ``axis`` unless that is FREE."""
    if len(vectors) == 1:
        return np.asarray(vectors[0])
    along = np.take_along_axis(vectors, axis[None], 0)[0]
    return np.where((axis != FREE) & (along < 0), -1, 1) * quaternions.length(vectors)
