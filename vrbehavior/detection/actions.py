"""Find ballistic actions in turns about one axis or three, as ``docs/method.md`` defines them.

Angular velocity, ω, has one row for an angle and three for orientations. All else is shared.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from, starts_of
from vrbehavior._utils.quaternions import dot, length
from vrbehavior.data import targets
from vrbehavior.data.movement import Movement
from vrbehavior.data.peak_speed import fastest_frames_deg_s
from vrbehavior.data.resampling import (
    RATE_HZ,
    Resampling,
    Windows,
    end_times_s,
    resample_windows,
    signed_length,
    step_at_or_after,
)
from vrbehavior.data.traces import FREE, Traces
from vrbehavior.detection.detector import Detector
from vrbehavior.detection.one_trial import one_trace
from vrbehavior.detection.peaks import find_peaks

PEAK_SPACING_S = 0.3  # recovered from the data of Khazoum et al. 2025
NOISE_FREE_DECIMALS = 12  # so that 0.59 is not written as 0.5899999999999999

_POINTS_AT_ONCE = 100_000  # keeps the working arrays in the processor's cache
_MOST_THREADS = 4  # each holds a batch's arrays
_NEAR_A_WHOLE_TURN_DEG = 20.0  # within this of one, end · start⁻¹ says little about the axis
# A hand's sway in the sample of Questset (Baldoni et al. 2024) reaches 15° in one direction.
_SLOW_EDGE_DEG_S, _SLOW_TURN_DEG, _CUT_SHORT_DEG = 4.0, 20.0, 4.0
_STILL_S = 0.12  # a briefer stillness may be a tracker that repeats its pose
_LONGEST_TAIL_S = 0.2  # of a turn, below the edge threshold
_WIDENING_PERIODS = 0.4  # of the low-pass filter, at each end of a sudden turn
_REVERSAL_COSINE = -0.01  # just past 90°, so that rounding does not decide a right angle


class _Runs(NamedTuple):
    """Stretches start ... stop - 1 of the velocities of many trials, laid end to end."""

    start: Integers
    stop: Integers

    def where(self, keep: Flags) -> "_Runs":
        return _Runs(self.start[keep], self.stop[keep])

    def reduce(self, reduce: np.ufunc, values: Floats) -> Floats:
        """Return each run's sum or maximum of ``values``."""
        return np.asarray(reduce.reduceat(values, np.column_stack(self).ravel())[::2])

    def change(self, values: Floats) -> Floats:
        """Return each row of ``values`` at each run's stop, minus that at its start."""
        return values[:, self.stop] - values[:, self.start]


def _runs(omega: Floats, speed: Floats, edge_deg_s: float) -> _Runs:
    """Return the longest stretches above the edge threshold in which ω turns by at most 90°."""
    moving = speed > edge_deg_s
    changes = np.diff(moving, prepend=False)
    products = dot(omega[:, :-1], omega[:, 1:])
    back = np.flatnonzero(products < 0)
    changes[back + 1] |= products[back] < _REVERSAL_COSINE * speed[back] * speed[back + 1]
    bounds = np.flatnonzero(changes)
    return _Runs(bounds[:-1], bounds[1:]).where(moving[bounds[:-1]])


def _merged(runs: _Runs, integral_deg: Floats, window_starts: Integers, gap_steps: float) -> _Runs:
    window = np.searchsorted(window_starts, runs.start, side="right")
    turns = runs.change(integral_deg)
    continues = (
        (np.diff(window) == 0)
        & (dot(turns[:, :-1], turns[:, 1:]) > 0)
        & (runs.start[1:] - runs.stop[:-1] < gap_steps)
    )
    return _Runs(runs.start[np.append(True, ~continues)], runs.stop[np.append(~continues, True)])


def _with_slow_turns(
    runs: _Runs, omega: Floats, speed: Floats, windows: Windows, detector: Detector
) -> _Runs:
    """Add the large turns that are too slow for the thresholds, or that they would cut short."""
    slow = _runs(omega, speed, _SLOW_EDGE_DEG_S)
    size_deg = length(slow.change(windows.integral_deg))
    first, after = np.searchsorted(runs.start, slow)  # the actions within each
    found_deg = np.append(length(runs.change(windows.integral_deg)), 0)[first] * (after > first)
    is_gentle = slow.reduce(np.maximum, speed) < 2 * detector.threshold_deg_s
    is_cut_short = (size_deg >= _SLOW_TURN_DEG) & (size_deg > found_deg + _CUT_SHORT_DEG)
    slow = slow.where(is_gentle & is_cut_short & (after - first < 2))
    n_begun, n_ended = (np.searchsorted(bounds, runs.start, "right") for bounds in slow)
    kept = runs.where(n_begun == n_ended)
    return _Runs(*(np.sort(np.append(*bounds)) for bounds in zip(kept, slow, strict=True)))


def _is_ever_still(windows: Windows) -> bool:
    repeats = (np.diff(windows.logged_deg) == 0).all(axis=0)
    return bool((repeats[:-2] & repeats[1:-1] & repeats[2:]).any())


def _from_stillness(runs: _Runs, unfiltered: Floats, rate_hz: float) -> tuple[_Runs, Flags]:
    """Move each bound to where the object leaves or reaches exact stillness, if that is near.

    A filter spreads a sudden turn, and the edge threshold misses the tails of a gentle one. The
    mask is of the runs that now go from stillness to stillness.
    """
    speed = length(unfiltered).round(7)
    turns, (start, stop) = _runs(unfiltered, speed, 0), runs
    if not len(turns.start):
        return runs, np.zeros(len(start), bool)
    own = (np.searchsorted(turns.start, (start + stop) // 2, "right") - 1).clip(0)
    first, last = turns.start[own], turns.stop[own]
    reach = np.maximum(_LONGEST_TAIL_S * rate_hz, (stop - start) / 5)
    holds = (first <= (start + stop) // 2) & (last > (start + stop) // 2)
    holds &= (np.diff(own, prepend=-1) > 0) & (np.diff(own, append=len(speed)) > 0)
    # A tail dies away. What is as fast at its far end is the tremor of a grip.
    begins = (first >= start - 2) | (start - first <= reach) & (speed[first + 1] < speed[start] / 2)
    ends = (last <= stop + 2) | (last - stop <= reach) & (speed[last - 2] < speed[stop - 1] / 2)
    n_moves, rest = np.append(0, np.cumsum(speed > 0)), math.ceil(_STILL_S * rate_hz)
    begins &= holds & (n_moves[first] == n_moves[(first - rest).clip(0)])
    ends &= holds & (n_moves[last] == n_moves[(last + rest).clip(max=len(speed))])
    return _Runs(np.where(begins, first, start), np.where(ends, last, stop)), begins & ends


def _is_inside(windows: Windows, detector: Detector) -> Flags:
    """Return the points at which the filter has samples on both sides, so that noise cancels."""
    traces, margin_s = windows.traces, _WIDENING_PERIODS / 2 / detector.low_pass_hz
    first_s, last_s = (traces.per_sample(end(traces.time_s)) for end in (traces.first, traces.last))
    inside_s = np.minimum(traces.time_s - first_s, last_s - traces.time_s)
    return np.asarray(inside_s[windows.sample] > margin_s)


def _unwidened(runs: _Runs, speed: Floats, detector: Detector) -> _Runs:
    """Move each bound in to half of the peak speed, where a filtered push really starts or ends.

    It moves no farther than the filter can have widened the push.
    """
    inward = np.arange(round(_WIDENING_PERIODS * detector.rate_hz / detector.low_pass_hz))[:, None]
    half = runs.reduce(np.maximum, speed) / 2
    late, early = (
        np.logical_and.accumulate(speed.take(steps, mode="clip") < half).sum(axis=0)
        for steps in (runs.start + inward, runs.stop - 1 - inward)
    )
    return _Runs(runs.start + late, runs.stop - early)


def _actions_as_published(speed: Floats, window_starts: Integers, detector: Detector) -> _Runs:
    spacing = math.ceil(round(PEAK_SPACING_S * detector.rate_hz, 9))
    peaks = find_peaks(speed, window_starts, detector.threshold_deg_s, spacing)
    runs = _runs(speed[None], speed, detector.edge_threshold_deg_s)
    runs = runs.where(np.searchsorted(peaks, runs.stop) > np.searchsorted(peaks, runs.start))
    # The authors' onset is one step early, except at stimulus onset, which has no step before it.
    return runs._replace(start=runs.start - ~np.isin(runs.start, window_starts))


def _net_turns_deg(windows: Windows, runs: _Runs) -> Floats:
    """Return the rotation vector of end · start⁻¹, plus the whole turns that ∫ω dt shows."""
    integral = runs.change(windows.integral_deg)
    if len(integral) == 1:
        return integral
    shortest = quaternions.turn_deg(*map(windows.orientation, runs))
    angle_deg, axis = length(shortest), quaternions.directions(shortest)
    whole_turns = np.rint((dot(integral, axis) - angle_deg) / 360)
    near_whole = (angle_deg < _NEAR_A_WHOLE_TURN_DEG) & (length(integral) > 180)
    return np.where(near_whole, integral, axis * (angle_deg + 360 * whole_turns))


def _windows(traces: Traces, end_s: Floats, detector: Detector) -> tuple[Integers, Integers]:
    """Return each trace's first step and number of steps; outside them it does not move."""
    rate_hz, reach = detector.rate_hz, detector.resampling.reach
    first = (step_at_or_after(traces.first(traces.time_s), rate_hz) - reach - 2).clip(0)
    last = step_at_or_after(traces.last(traces.time_s), rate_hz)
    if detector.method == "published":
        last -= 1
    else:
        last = np.minimum(last + reach, step_at_or_after(end_s, rate_hz))
    return first, (last - first + 1).clip(1)


def _velocity(windows: Windows, n_points: Integers, rate_hz: float) -> Floats:
    integral_deg, omega = windows.integral_deg, np.zeros(windows.integral_deg.shape)
    np.subtract(integral_deg[:, 1:], integral_deg[:, :-1], out=omega[:, :-1])
    omega *= rate_hz
    omega[:, np.cumsum(n_points) - 1] = 0  # no run passes from one trial into the next
    return omega


def _detect_in_batch(
    traces: Traces,
    first_step: Integers,
    n_points: Integers,
    detector: Detector,
    by_hand: bool,
    is_noisy_stick: bool,
) -> dict[str, Any]:
    """Return the actions' columns, with onsets and offsets in steps, and what they miss."""
    if detector.method == "published":
        # Rounding gives back the logged decimals, whose last bits decide between equal peaks.
        logged_deg = (traces.angle_deg % 360).round(9)
        folded_deg = np.minimum(logged_deg, 360 - logged_deg)
        traces = replace(traces, angle_deg=folded_deg, orientation=None)
    windows = resample_windows(traces, first_step, n_points, detector.resampling)
    starts, omega = starts_of(n_points), _velocity(windows, n_points, detector.rate_hz)
    # Rounded, so that a speed just at a threshold falls on the same side in every frame.
    speed = length(omega) if len(omega) == 1 else length(omega).round(7)
    if detector.method == "published":
        runs = _actions_as_published(speed, starts, detector)
    else:
        runs = _runs(omega, speed, detector.edge_threshold_deg_s)
        trusted = speed * _is_inside(windows, detector) if is_noisy_stick else speed
        runs = runs.where(runs.reduce(np.maximum, trusted) > detector.threshold_deg_s)
    if by_hand and detector.is_default_for_hands:
        runs = _with_slow_turns(runs, omega, speed, windows, detector)
    if detector.min_gap_s and len(runs.start):
        gap_steps = round(detector.min_gap_s * detector.rate_hz, 9)
        runs = _merged(runs, windows.integral_deg, starts, gap_steps)
    turns_deg = _net_turns_deg(windows, runs)
    large = length(turns_deg).round(9) >= detector.min_amplitude_deg
    runs, turns_deg = runs.where(large), turns_deg[:, large]
    peak_deg_s, path_deg = runs.reduce(np.maximum, speed), runs.reduce(np.add, speed)
    peak_deg_s = np.minimum(peak_deg_s, fastest_frames_deg_s(windows, *runs))
    path_deg /= detector.rate_hz
    if by_hand and detector.is_default_for_hands and _is_ever_still(windows):
        plain = resample_windows(traces, first_step, n_points, Resampling(detector.rate_hz))
        unfiltered = _velocity(plain, n_points, detector.rate_hz)
        runs, is_exact = _from_stillness(runs, unfiltered, detector.rate_hz)
        turns_deg = np.where(is_exact, _net_turns_deg(plain, runs), turns_deg)
        exact_deg = runs.reduce(np.add, length(unfiltered)) / detector.rate_hz
        path_deg = np.where(is_exact, exact_deg, path_deg)
    missed_deg = windows.outside_deg(*runs, n_points)
    if is_noisy_stick:
        runs = _unwidened(runs, speed, detector)
    trace = np.searchsorted(starts, runs.start, side="right") - 1
    to_step, axis = (first_step - starts)[trace], traces.axes[trace]
    amplitude_deg, unit = signed_length(turns_deg, axis), targets.unit_vectors(axis)
    if len(turns_deg) == 3:
        unit = np.where(axis == FREE, quaternions.directions(turns_deg), unit)
    return {
        "trace": trace,
        "onset": runs.start + to_step,
        "offset": runs.stop + to_step,
        "amplitude_deg": np.where(axis == FREE, np.abs(amplitude_deg), amplitude_deg),
        "peak_velocity_deg_s": peak_deg_s,
        **dict(zip(targets.AXIS, unit, strict=True)),
        "path_deg": path_deg,
        "missed_deg": missed_deg,
    }


def detect_all(
    traces: Traces,
    rt_s: Floats,
    detector: Detector,
    advance: Callable[[float], None] = lambda n_samples: None,
    *,
    by_hand: bool = False,
    is_noisy_stick: bool = False,
) -> tuple[pd.DataFrame, Floats]:
    """Return the actions, indexed by the position of their trial, and what each trial's miss."""
    traces = traces.until(rt_s)
    is_noisy_stick &= detector.method == "hysteresis" and detector.low_pass_hz > 0
    moved = np.flatnonzero(traces.lengths)
    traces = replace(traces, lengths=traces.lengths[moved], held=None, axis=traces.axes[moved])
    end_s = end_times_s(traces, rt_s[moved])
    first_step, n_points = _windows(traces, end_s, detector)

    def detect(part: slice, batch: Traces) -> dict[str, Any]:
        steps = first_step[part], n_points[part]
        columns = _detect_in_batch(batch, *steps, detector, by_hand, is_noisy_stick)
        return columns | {"trace": columns["trace"] + part.start}

    found, batches = [], list(traces.in_batches(n_points + traces.lengths, _POINTS_AT_ONCE))
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        results = pool.map(detect, *zip(*batches, strict=True))
        for (_, batch), result in zip(batches, results, strict=True):
            found.append(result)
            advance(len(batch.time_s))
    columns = {name: np.concatenate([batch[name] for batch in found]) for name in found[0]}
    trace, missed_deg = columns.pop("trace"), np.zeros(len(rt_s))
    missed_deg[moved] = columns.pop("missed_deg")
    onset_s = columns.pop("onset") / detector.rate_hz
    offset_s = np.minimum(columns.pop("offset") / detector.rate_hz, end_s[trace])
    counts = np.bincount(trace)
    actions = {
        "action": counting_from(np.ones_like(counts), counts),
        "onset_s": onset_s,
        "offset_s": offset_s,
        "duration_s": (offset_s - onset_s).round(NOISE_FREE_DECIMALS),
        **{name: values.round(9) for name, values in columns.items()},
    }
    return pd.DataFrame(actions, index=moved[trace]), missed_deg


def detect_actions(
    time_s: ArrayLike,
    angle_deg: ArrayLike,
    *,
    rt_s: float | None = None,
    method: str = "hysteresis",
    threshold_deg_s: float | None = None,
    edge_threshold_deg_s: float | None = None,
    rate_hz: float = RATE_HZ,
    min_gap_s: float = 0.0,
    min_amplitude_deg: float | None = None,
    smooth_s: float = 0.0,
    low_pass_hz: float | None = None,
    unwrap: bool = True,
) -> pd.DataFrame:
    """Find the ballistic actions in one trial, given as times and angles.

    For a whole study, use ``vb.analyze``, which has the same options and also suits the method to
    the device. Here the default is the paper's stick, which turns at up to 360°/s.

    Parameters
    ----------
    time_s : array_like
        The time of each sample, in seconds from stimulus onset.
    angle_deg : array_like
        The object's angle at each sample, in degrees. It may wrap round at 360.
    rt_s : float, optional
        The response time. Samples after it are ignored.
    method : {"hysteresis", "hand", "crossing", "published"}, default "hysteresis"
        Use "hysteresis" for a thumbstick and "hand" for a tracked hand. "crossing" follows the
        text of Khazoum et al. 2025, and "published" gives that paper's exact numbers.
    threshold_deg_s : float, optional
        The speed that an action must exceed at its peak: by default 150°/s, or 40 for "hand".
    edge_threshold_deg_s : float, optional
        The speed at which an action starts and ends: by default 25°/s, or 15 for "hand".
    rate_hz : float, default 100
        The rate at which the angle is resampled.
    min_gap_s : float, default 0
        Two actions in the same direction count as one if the rest between them is shorter.
    min_amplitude_deg : float, optional
        Smaller actions are dropped: by default 0°, or 10 for "hand".
    smooth_s : float, default 0
        The width in seconds of a centred moving average, or 0 for no smoothing.
    low_pass_hz : float, optional
        The cut-off of a Butterworth filter, or 0 for none: by default 0, or 5 Hz for "hand".
    unwrap : bool, default True
        Whether a step from 350 to 10 is a turn of 20°. Pass False if the angle can really change
        by more than 180° between two samples.

    Returns
    -------
    pandas.DataFrame
        A row for each action, with its number in ``action``, its ``onset_s``, ``offset_s`` and
        ``duration_s``, its signed ``amplitude_deg``, its ``peak_velocity_deg_s``, its axis in
        ``axis_x``, ``axis_y`` and ``axis_z``, and the total rotation along the way in ``path_deg``.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> vb.detect_actions([1.0, 1.25], [0, 90])[["onset_s", "offset_s", "amplitude_deg"]]
       onset_s  offset_s  amplitude_deg
    0      1.0      1.25           90.0
    """
    detector = Detector.of(
        method,
        threshold_deg_s=threshold_deg_s,
        edge_threshold_deg_s=edge_threshold_deg_s,
        rate_hz=rate_hz,
        min_gap_s=min_gap_s,
        min_amplitude_deg=min_amplitude_deg,
        smooth_s=smooth_s,
        low_pass_hz=low_pass_hz,
    )
    traces, response_s = one_trace(time_s, angle_deg, rt_s, unwrap=unwrap)
    by_hand = method == "hand" and not Movement.of(traces).is_steady
    return detect_all(traces, response_s, detector, by_hand=by_hand)[0].reset_index(drop=True)
