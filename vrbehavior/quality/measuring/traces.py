"""Measure each session's sampling and tracking.

The checks that reading applies look at only a few samples of each trial, to keep large logs quick.
"""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from, starts_of
from vrbehavior._utils.quaternions import length
from vrbehavior.data import targets, unknown
from vrbehavior.data.traces import Traces
from vrbehavior.quality.sessions import Measured, Sessions

_FEWEST_SAMPLES, _FEWEST_TRIALS_WITHOUT_SAMPLES = 10, 5  # of a session
_LONG_TRIAL_SAMPLES = 20
_STEPS_FOR_A_RATE, _SPREAD_STEPS = 16, 15  # of a trial
_DRIFT_DEG_S = (2.0, 110.0)  # up to a stick that rests at 0.3
_DRIFT_SPAN = 6  # frames: enough to pass over repeated ones
_LEAST_P_OF_STILLNESS = 1e-4
_LATE_FRAME_S = 0.055  # such a frame delays an event by 25 ms on average, as the slowest rate may


def counts_of(sessions: Sessions, column: str) -> Floats:
    """Return each trial's lost frames or snap turns. A study without any lacks the column."""
    return np.asarray(np.nan_to_num(targets.rows_of(sessions.trials, [column])[0]))


def _is_computed(trials: pd.DataFrame) -> Flags:
    """Return the trials of our own task, in which no tracker stands between object and log."""
    return np.full(len(trials), {"turned_by", "display", "attempt"} <= set(trials.columns))


def _n_samples(sessions: Sessions) -> "pd.Series[int]":
    return sessions.grouped(sessions.contents.traces.lengths).sum()


def _range_deg(traces: Traces) -> Floats:
    return traces.total(traces.angle_deg, np.maximum) - traces.total(traces.angle_deg, np.minimum)


def _spread_steps(traces: Traces, trials: Integers, n_steps: int) -> tuple[Floats, Floats]:
    """Return the velocity and duration of a few spans of frames in each of some long trials."""
    # Multiples of the golden ratio spread evenly, and fall in with no rhythm of the log.
    places = np.arange(1, n_steps + 1) * (np.sqrt(5) - 1) / 2 % 1
    offsets = np.outer(traces.lengths[trials] - _DRIFT_SPAN, places).astype(np.int64)
    first = starts_of(traces.lengths)[trials, None] + offsets
    elapsed_s = traces.time_s[first + _DRIFT_SPAN] - traces.time_s[first]
    return traces.turns_deg(first, first + _DRIFT_SPAN) / np.maximum(elapsed_s, 1e-4), elapsed_s


def rate_hz(sessions: Sessions) -> Measured:
    """Return the sampling rate, from the median step in the middle of the trials."""
    traces = sessions.contents.traces
    n_steps = np.clip(traces.lengths - 1, 0, _STEPS_FOR_A_RATE)
    first = starts_of(traces.lengths) + (traces.lengths - n_steps - 1) // 2
    samples = counting_from(first, n_steps)
    steps_s = traces.time_s[1:].take(samples) - traces.time_s.take(samples)
    steps_s[steps_s <= 0] = np.nan
    codes = np.repeat(sessions.number.to_numpy(), n_steps)
    session: Any = pd.Categorical.from_codes(codes, sessions.keys.index, validate=False)
    medians_s = pd.Series(steps_s, copy=False).groupby(session, observed=False).median()
    rates: pd.Series[float] = 1 / medians_s.set_axis(sessions.keys.index).dropna()
    return rates.where(_n_samples(sessions) >= _FEWEST_SAMPLES).round(3)


def late_frames(sessions: Sessions) -> Measured:
    """Return the share of the frames that came late, of those that can have changed a number.

    Our own task turns the object by the elapsed time, and a key's press has its own time stamp. So
    a frame matters there only if it shows a hand's turn, a stick's start or stop, or an answer that
    is read once a frame.
    """
    trials, traces = sessions.trials, sessions.contents.traces
    table = pd.DataFrame({"value": sessions.sampling["dropped_frames"], "frames": "frames"})
    if not _is_computed(trials).any():
        return table
    step_s, moves = traces.steps(traces.time_s), length(traces.step_turns_deg()) > 1e-3
    how = trials.reindex(columns=["turned_by", "answered_with"])
    matters = (moves != np.roll(moves, -1)) | moves & traces.per_sample(
        how["turned_by"].isin(["hand"])
    )
    is_polled = how["answered_with"].isin(["controller", "gamepad"])
    matters |= np.roll(step_s == 0, -1) & traces.per_sample(is_polled)
    is_late = pd.Series(step_s > _LATE_FRAME_S).astype(float).where(matters & (step_s > 0))
    ours = sessions.grouped(trials["attempt"].notna()).all()
    table.loc[ours, "value"] = is_late.groupby(traces.per_sample(sessions.number)).mean()
    table.loc[ours, "frames"] = "frames that time a turn or an answer"
    return table


def paused_trials(sessions: Sessions) -> Measured:
    """Count the trials in which the logging paused."""
    return sessions.counting(unknown.has(sessions.trials, unknown.PAUSED))


def widest_range_deg(sessions: Sessions) -> Measured:
    """Return the widest range of angles in any trial."""
    trials, traces = sessions.trials, sessions.contents.traces
    # Where only movement is logged, one short session without any is no surprise.
    never_moved = pd.Series(traces.lengths).groupby(trials["participant"]).transform("sum") == 0
    n_still = sessions.grouped(never_moved & trials["has_trace"]).sum()
    tells = (_n_samples(sessions) >= _FEWEST_SAMPLES) | (n_still >= _FEWEST_TRIALS_WITHOUT_SAMPLES)
    tells &= ~sessions.grouped(_is_computed(trials)).any()
    return sessions.grouped(_range_deg(traces)).max()[tells]


def drift_deg_s(sessions: Sessions) -> "pd.Series[float]":
    """Return the median speed of a slow, steady turn that fills a trial, and 0 for no such turn."""
    traces, rt_s = sessions.contents.traces, sessions.trials["rt_s"].to_numpy()
    long, (least, most) = np.flatnonzero(traces.lengths >= _LONG_TRIAL_SAMPLES), _DRIFT_DEG_S
    omega, elapsed_s = _spread_steps(traces, long, 3)
    # A log of movement alone never rests either, but it leaves gaps.
    logged_s = np.fmax(traces.last(traces.time_s) - traces.first(traces.time_s), rt_s)[long]
    is_whole = traces.lengths[long] * elapsed_s.min(axis=1) / _DRIFT_SPAN >= 0.8 * logged_s
    speed = np.full(len(rt_s), np.nan)
    speed[long[is_whole]] = 0
    if len(restless := long[is_whole & (length(omega).min(axis=1) > least / 4)]):
        omega = _spread_steps(traces, restless, _SPREAD_STEPS)[0]
        usual = np.median(omega, axis=2)
        usual_deg_s = length(usual)
        steady = (length(omega - usual[..., None]) < usual_deg_s[:, None] / 2).mean(axis=1) > 0.55
        steady &= length(omega).min(axis=1) > usual_deg_s / 4  # a slow turn has rests around it
        speed[restless] = usual_deg_s * (steady & (usual_deg_s > least) & (usual_deg_s < most))
    return sessions.grouped(speed).median()


def trials_without_a_trace(sessions: Sessions) -> Measured:
    """Count the trials with no trace, in the sessions in which movement was being recorded."""
    if "has_trace" in sessions.contents.settings.get("absent_columns", ()):
        return pd.Series([], dtype=float)  # a user's DataFrame that does not say
    has_trace = sessions.trials["has_trace"]
    is_lost = unknown.has(sessions.trials, *unknown.REASONS)
    is_recorded = sessions.grouped(has_trace | is_lost | (counts_of(sessions, "n_lost_frames") > 0))
    return sessions.counting(~has_trace & is_recorded.transform("any"))


def share_bridged(sessions: Sessions) -> Measured:
    """Return the share of frames that were lost, and filled in by interpolation."""
    bridged = counts_of(sessions, "n_lost_frames") * sessions.trials["has_trace"]
    return sessions.grouped(bridged).sum() / _n_samples(sessions).clip(lower=1)


def _unlikely_stillness(is_still: Flags) -> slice:
    """Return the longest run of still trials if the others make it too unlikely, or no trial."""
    edges = np.flatnonzero(np.diff(is_still, prepend=False, append=False)).reshape(-1, 2)
    start, end = edges[np.diff(edges).argmax()] if len(edges) else (0, 0)
    n, n_in_run = len(is_still), end - start
    p_still = (is_still.sum() - n_in_run + 1) / (n - n_in_run + 2)  # Laplace's rule of succession
    is_unlikely = n_in_run < n and n * p_still**n_in_run < _LEAST_P_OF_STILLNESS
    return slice(start, end) if is_unlikely else slice(0)


def frozen_trials(sessions: Sessions) -> Measured:
    """Count the trials with no movement at all that are in an unlikely run."""
    traces, has_trace = sessions.contents.traces, sessions.trials["has_trace"].to_numpy()
    is_still, frozen = has_trace & (_range_deg(traces) == 0), np.zeros(len(has_trace), bool)
    is_still &= ~_is_computed(sessions.trials)
    for own in sessions.grouped(has_trace).indices.values():
        traced = np.compress(has_trace[own], own)
        frozen[traced[_unlikely_stillness(is_still[traced])]] = True
    return sessions.counting(frozen)
