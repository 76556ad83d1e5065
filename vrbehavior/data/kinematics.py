"""Measures that need the samples: path, the speed profile's shape, grabs, and disparity over time.

They are worked out when first asked for, so that counting actions does not pay for them.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from vrbehavior._utils import angles, quaternions
from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from, starts_of
from vrbehavior._utils.quaternions import length
from vrbehavior.data import devices, schema, speed_profiles, targets, unknown
from vrbehavior.data.peak_speed import fastest_frames_deg_s
from vrbehavior.data.record import Contents
from vrbehavior.data.resampling import (
    Resampling,
    Windows,
    end_times_s,
    resample_whole,
    resample_windows,
    step_at_or_after,
)
from vrbehavior.data.traces import Traces

N_TIME_POINTS = 100  # Gardony et al. 2014
OF_EACH_ACTION = ("time_to_peak_s", "sparc")
OF_SUBMOVEMENTS = ("n_submovements", "first_share")
SPARC_CUT_OFF_HZ, SPARC_LEAST_MAGNITUDE, SPARC_PADDING = 10.0, 0.05, 2**4

_POINTS_AT_ONCE = 100_000
_LEAST_PATH_DEG = 1.0  # below this, efficiency is a ratio of rounding errors


class _Profiles(NamedTuple):
    """Some actions' speeds, end to end, with and without the filters of ``resampling``."""

    rows: Integers
    lengths: Integers
    speed: Floats
    unfiltered: Floats
    resampling: Resampling
    extents: Floats  # rows of amplitudes, durations and unfiltered peak speeds


def sparc(speed: Floats, lengths: Integers, rate_hz: float) -> Floats:
    """Return the spectral arc length of speed profiles that are laid end to end.

    SPARC = -Σ √((Δf / f_c)² + ΔV²), where V is the magnitude spectrum divided by its maximum, and
    f_c is the last frequency up to 10 Hz with V of at least 0.05 (Balasubramanian et al. 2015).

    >>> sparc(np.exp(-5 * np.arange(-1, 1, 0.01) ** 2), np.array([200]), 100).round(5)
    array([-1.41403])
    """
    values, starts = np.full(len(lengths), np.nan), starts_of(lengths)
    widths = 2 ** np.ceil(np.log2(lengths.clip(1))).astype(np.int64)
    for width in np.unique(widths[lengths > 1]):
        alike, n = np.flatnonzero((widths == width) & (lengths > 1)), width * SPARC_PADDING
        padded = np.zeros((len(alike), width))
        padded[np.arange(width) < lengths[alike, None]] = speed[
            counting_from(starts[alike], lengths[alike])
        ]
        v = np.abs(np.fft.rfft(padded, n)[:, np.fft.rfftfreq(n, 1 / rate_hz) <= SPARC_CUT_OFF_HZ])
        v /= np.where(v[:, :1] > 0, v[:, :1], np.nan)  # a speed's spectrum is highest at 0 Hz
        bins = np.arange(v.shape[1])
        cut = (bins * (v >= SPARC_LEAST_MAGNITUDE)).max(axis=1, keepdims=True).clip(1)
        values[alike] = -(np.hypot(1 / cut, np.diff(v)) * (bins[1:] <= cut)).sum(axis=1)
    return values


def _speed(windows: Windows, rate_hz: float) -> Floats:
    return length(np.diff(windows.integral_deg, append=0)) * rate_hz


def _net_turn_deg(windows: Windows, first: Integers, last: Integers) -> Floats:
    if len(windows.integral_deg) == 1:
        return angles.fold(windows.integral_deg[0, last] - windows.integral_deg[0, first])
    return length(quaternions.turn_deg(windows.orientation(first), windows.orientation(last)))


def _steps_to_peak(speed: Floats, lengths: Integers, peaks: Floats) -> Floats:
    """Return the middle of each profile's fastest step. On a flat top that is the first."""
    starts = starts_of(lengths)
    peaks = np.fmin(np.maximum.reduceat(speed, starts), peaks)  # above that, timestamps made it
    near_peak = speed >= np.repeat(peaks, lengths) * (1 - 1e-6)
    places = np.where(near_peak, counting_from(0 * starts, lengths), np.inf)
    return np.asarray(np.minimum.reduceat(places, starts) + 0.5)


def resamplings_of(contents: Contents) -> list[tuple[Resampling, Flags]]:
    """Return the rate and filters with which each part of the trials was analysed."""
    found = [(Resampling.of(detector), own) for detector, own in devices.detectors_of(contents)]
    return found or [(Resampling(), np.ones(len(contents.trials), bool))]


class Kinematics:
    """The measures of a Behavior's samples, with NaN where a trial or an action has none."""

    def __init__(self, contents: Contents) -> None:
        self._trials, self._actions = contents.trials, cast("pd.DataFrame", contents.actions)
        self._key, self._resamplings = contents.key, resamplings_of(contents)
        self._rate_hz = self._resamplings[0][0].rate_hz
        self._peaks = self._actions["peak_velocity_deg_s"].to_numpy(float)
        rt_s = contents.trials["rt_s"].to_numpy()
        self._traces = contents.traces.until(rt_s)
        self._end_s = end_times_s(self._traces, rt_s)
        # Where only movement is logged, a trial without samples is one without movement.
        has_samples = not contents.has_actions_without_samples
        self._known = contents.trials["has_trace"].to_numpy() & has_samples

    @classmethod
    def of(cls, contents: Contents) -> "Kinematics":
        """Return the one instance that belongs to these tables."""
        if cls not in contents.derived:
            contents.derived[cls] = cls(contents)
        return cast("Kinematics", contents.derived[cls])

    def _batches(self) -> Iterator[tuple[Integers, Traces, Resampling]]:
        """Yield the positions of some trials that have samples, their traces and their filters."""
        n_points = step_at_or_after(self._end_s, self._rate_hz) + 1
        for resampling, own in self._resamplings:
            logged = np.flatnonzero(own & (self._traces.lengths > 0))
            traces = self._traces.take(logged)
            for part, batch in traces.in_batches(n_points[logged], _POINTS_AT_ONCE):
                yield logged[part], batch, resampling

    @cached_property
    def _resampled(self) -> tuple[Floats, Floats, Floats, list[_Profiles]]:
        """Each trial's path, net turn and turn outside actions, and the actions' speed profiles."""
        actions, rate_hz, profiles = self._actions, self._rate_hz, []
        trial = schema.positions_in(self._trials, actions, self._key)
        first = np.rint(np.nan_to_num(actions["onset_s"]) * rate_hz).astype(np.int64)
        offset_s = np.minimum(np.nan_to_num(actions["offset_s"]), self._end_s[trial])
        n_steps = step_at_or_after(offset_s, rate_hz) - first
        zeros = np.zeros((3, len(self._trials)))
        path_deg, net_deg, missed_deg = np.where(self._known, zeros, np.nan)
        for trials, batch, resampling in self._batches():
            n = step_at_or_after(self._end_s[trials], rate_hz) + 1
            windows, starts = resample_windows(batch, 0 * n, n, resampling), starts_of(n)
            plain = windows
            if resampling.reach:
                plain = resample_windows(batch, 0 * n, n, Resampling(rate_hz))
            speed, unfiltered = _speed(windows, rate_hz), _speed(plain, rate_hz)
            speed[starts + n - 1] = 0
            path_deg[trials] = np.add.reduceat(speed, starts) / rate_hz
            net_deg[trials] = _net_turn_deg(windows, starts, starts + n - 1)
            own = np.flatnonzero(np.isin(trial, trials) & (n_steps > 0))
            own = own[np.lexsort((first[own], trial[own]))]
            place = np.searchsorted(trials, trial[own])
            onsets = starts[place] + first[own]
            steps = counting_from(onsets, n_steps[own])
            if len(own):
                bounds = onsets, onsets + n_steps[own], starts[place], (starts + n - 1)[place]
                extents = speed_profiles.extents(plain.integral_deg, bounds)
                # Only a filter can have made the detector's peak too low.
                most = fastest_frames_deg_s(plain, *bounds[:2]) if resampling.reach else 0
                extents[1:] = extents[1] / rate_hz, np.minimum(extents[2] * rate_hz, most)
                speeds = speed[steps], unfiltered[steps]
                profiles.append(_Profiles(own, n_steps[own], *speeds, resampling, extents))
            missed_deg[trials] = windows.outside_deg(onsets, onsets + n_steps[own], n)
        path_deg[unknown.lacks_sizes(self._trials)] = np.nan
        return path_deg, net_deg, missed_deg, profiles

    @property
    def missed_deg(self) -> Floats:
        """Each trial's rotation outside its actions."""
        return np.asarray(np.nan_to_num(self._resampled[2]))

    @cached_property
    def paths(self) -> dict[str, Floats]:
        """Each trial's ``path_deg`` and ``path_efficiency``."""
        path_deg, net_deg, *_ = self._resampled
        efficiency = net_deg / np.where(path_deg >= _LEAST_PATH_DEG, path_deg, np.nan)
        return {"path_deg": path_deg.round(9), "path_efficiency": efficiency.clip(max=1).round(9)}

    @cached_property
    def of_actions(self) -> dict[str, Floats]:
        """Each action's ``time_to_peak_s`` and ``sparc``, which take longer than the paths."""
        rate_hz, profiles = self._rate_hz, self._resampled[-1]
        to_peak_s, smoothness = np.full((2, len(self._actions)), np.nan)
        for own, lengths, speed, unfiltered, *_ in profiles:
            to_peak_s[own] = _steps_to_peak(speed, lengths, self._peaks[own]) / rate_hz
            smoothness[own] = sparc(unfiltered, lengths, rate_hz)
        return {"time_to_peak_s": to_peak_s.round(9), "sparc": smoothness.round(9)}

    @cached_property
    def extents(self) -> dict[str, Floats]:
        """Each action's amplitude, duration and peak speed, free of the detector's settings."""
        extents = np.full((3, len(self._actions)), np.nan)
        for own in self._resampled[-1]:
            extents[:, own.rows] = own.extents
        size_deg, duration_s, peak_deg_s = *extents[:2], np.maximum(extents[2], self._peaks)
        size_deg[self._actions["amplitude_deg"].isna()] = np.nan
        return {"amplitude_deg": size_deg, "duration_s": duration_s, "peak_speed_deg_s": peak_deg_s}

    @cached_property
    def submovements(self) -> pd.DataFrame:
        """Each submovement's row in the actions, its peak's time, and its share of the turn."""
        rows, steps, shares = [np.empty(0, np.int64)], [np.empty(0, np.int64)], [np.empty(0)]
        for own, lengths, speed, _, resampling, _ in self._resampled[-1]:
            found = speed_profiles.submovements(speed, lengths, resampling)
            rows, steps = [*rows, own[found.profile]], [*steps, found.step]
            shares.append(found.share)
        row, step = np.concatenate(rows), np.concatenate(steps)
        peak_s = self._actions["onset_s"].to_numpy()[row] + (step + 0.5) / self._rate_hz
        return pd.DataFrame({"row": row, "peak_s": peak_s, "share": np.concatenate(shares)})

    def submovements_of_actions(self, name: str) -> Floats:
        """Return each action's ``n_submovements``, or the ``first_share`` of its turn."""
        shares = self.submovements.groupby("row")["share"]
        values = shares.size() if name == "n_submovements" else shares.first()
        return np.asarray(values.reindex(range(len(self._actions))), float)

    @cached_property
    def grabs(self) -> dict[str, Floats]:
        """Each trial's ``n_grabs``, ``first_grab_s`` and ``held_s``, up to the response."""
        traces, names = self._traces, ("n_grabs", "first_grab_s", "held_s")
        if traces.held is None:
            return dict.fromkeys(names, np.full(len(traces.lengths), np.nan))
        trial = traces.per_sample(np.arange(len(traces.lengths)))
        # An empty cell keeps the state before it, and so begins no new grab.
        held = np.asarray(pd.Series(traces.held).groupby(trial).ffill().fillna(0), np.float64)
        begins = traces.steps(held) > 0
        begins[traces.first_samples] = held[traces.first_samples] > 0
        first_s = traces.total(np.where(begins, traces.time_s, np.nan), np.fmin)
        held_s = traces.total(np.roll(held, 1) * traces.steps(traces.time_s))
        logged = traces.total(np.isfinite(traces.held).astype(float)) > 0
        values = np.where(
            logged, [traces.total(begins.astype(float)), first_s, held_s.round(9)], np.nan
        )
        return dict(zip(names, values, strict=True))

    @cached_property
    def disparity_over_time_deg(self) -> Floats:
        """The angle to the target at 100 even points from onset to response, a row a trial."""
        last, rows = N_TIME_POINTS - 1.0, []
        scale = last / np.where(self._end_s > 0, self._end_s, np.inf)
        sizes = self._traces.lengths + N_TIME_POINTS
        for part, batch in self._traces.in_batches(sizes, _POINTS_AT_ONCE):
            time = np.minimum(batch.time_s * batch.per_sample(scale[part]), last)
            ends = np.full(len(batch.lengths), last)
            even = resample_whole(replace(batch, time_s=time), ends, rate_hz=1)
            rows.append(targets.remaining_deg(self._trials.iloc[part], even))
        disparity_deg = np.abs(np.concatenate(rows)).reshape(-1, N_TIME_POINTS).round(9)
        return np.where(self._known[:, None], disparity_deg, np.nan)
