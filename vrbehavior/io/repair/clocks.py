"""Put frames on their trial's clock, and check that traces and response times fit together."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers, starts_of
from vrbehavior.data.receipt import CLOCK
from vrbehavior.data.traces import MAX_RATE_HZ, MAX_TRIAL_S, Traces
from vrbehavior.io.formats.times import DAY_S
from vrbehavior.io.layout.columns import layout_lines
from vrbehavior.io.layout.findings import FAULT, START, Findings, Part

_LATE_FRAME_S = 0.05  # the last frame may follow the response by this much on the same clock
_FEWEST_SAMPLES_FOR_A_RATE = 10
_FEWEST_TRIALS_FOR_A_CLOCK = 5
_TICK_S = 0.01  # what seven digits leave of a clock after three hours
_BEFORE_MIDNIGHT_S = 60.0  # a trial may start before midnight, and its frames after
_RESTARTS = "time counts from each trial's stimulus onset"
_OVERLAP_S = 0.25  # a running clock may step back between trials, but not by more


def sessions_of(part: Part) -> "pd.Series[int]":
    """Number the sessions, each of which may have been logged in its own way."""
    return part.trials.groupby(["participant", "setup", "session"], dropna=False).ngroup()


def _clock_runs_on(part: Part, session: "pd.Series[int]") -> Flags:
    """Return a mask of the trials whose clock runs on, instead of restarting at onset."""
    traces = part.traces
    spans = pd.DataFrame({"first": traces.first(traces.time_s), "last": traces.last(traces.time_s)})
    spans = spans.assign(session=session, end=part.trials["rt_s"] + _LATE_FRAME_S)
    spans = spans.dropna(subset="first")

    def follows(ordered: pd.DataFrame) -> "pd.Series[float]":
        before = ordered.groupby("session")[["first", "last"]].shift()
        end_s = before["last"] - ((before["last"] - before["first"]) / 10).clip(upper=_OVERLAP_S)
        return (ordered["first"] >= end_s).astype(float).where(end_s.notna())

    signs = pd.DataFrame(
        {
            "fits": spans["last"] <= spans["end"],
            "late": spans["first"] > spans["end"],
            "apart": follows(spans.sort_values("first")),
            "onward": follows(spans),
        }
    )
    own = signs.groupby(spans["session"]).mean()
    # A session of a few trials can look either way by chance, so the others decide for it.
    telling = (spans.groupby("session").size() >= _FEWEST_TRIALS_FOR_A_CLOCK) | (own["late"] > 0)
    apart, onward = (own[name].where(telling, signs[name].mean()) for name in ("apart", "onward"))
    # "onward" finds a clock that restarts only now and then, such as with each block.
    runs_on = (own["fits"] < 1) & (~(apart < 1) | (onward > 0.5))
    return session.isin(runs_on.index[runs_on]).to_numpy()


def _most_of(session: "pd.Series[int]", these: Flags, among: Flags) -> Flags:
    """Return a mask of the trials in sessions where half or more of ``among`` are ``these``."""
    share = pd.Series(these, dtype=float).where(among).groupby(session).transform("mean")
    return (share >= 0.5).to_numpy()


def _onsets_s(part: Part, findings: Findings) -> tuple[Floats, Flags]:
    """Return each trial's stimulus onset, and whether its first frame has to stand for that."""
    traces, session = part.traces, sessions_of(part)
    start_s, runs_on = part.trials[START].to_numpy(), _clock_runs_on(part, session)
    first_s, last_s = traces.first(traces.time_s), traces.last(traces.time_s)
    start_s = start_s - DAY_S * (np.abs(start_s - DAY_S - first_s) < _BEFORE_MIDNIGHT_S)
    has_start = "start_time" in part.columns or session.isin(session[~np.isnan(start_s)]).to_numpy()
    on_another_clock = ~runs_on & _most_of(session, last_s < start_s, traces.lengths > 0)
    by_start = has_start & ~on_another_clock & (traces.lengths > 0)
    wrong = by_start & ~(start_s <= last_s)
    what = "the start time is not a number, or comes after all of the trial's frames"
    remedy = "Log the start time on the same clock as the frames, and in the same unit"
    part.reject(findings, wrong, what, remedy, part.columns.get("start_time"))
    by_start &= ~wrong
    for used, text in (
        (by_start, "each trial begins at its start time"),
        (~by_start & runs_on, "the clock runs on, so each trial begins at its first frame"),
        (~by_start & ~runs_on, _RESTARTS),
    ):
        if (used & (traces.lengths > 0)).any():
            findings.note(CLOCK, text, part.file)
    return np.where(by_start, start_s, np.where(runs_on, first_s, 0)), ~by_start & runs_on


def evened_s(time_s: Floats, trial: Integers, longest_s: float) -> Floats:
    """Return times that are evenly spaced again, within each trial and between longer steps."""
    even_s, linked = time_s.copy(), (np.diff(time_s) < longest_s) & (np.diff(trial) == 0)
    for _ in range(8):
        even_s[1:-1] += np.diff(even_s, 2) / 4 * (linked[:-1] & linked[1:])
    return even_s


def _coarse_trials(traces: Traces) -> Integers:
    """Return the trials whose times are whole hundredths, although frames fall between those."""
    trials = np.flatnonzero(traces.lengths >= 20)
    for n_steps in (2, 18):  # nearly every log is cleared by the first look
        middle = (starts_of(traces.lengths) + traces.lengths // 2)[trials, None]
        ticks = np.diff(traces.time_s[middle + np.arange(n_steps + 1) - n_steps // 2]) / _TICK_S
        whole = (np.abs(ticks - np.rint(ticks)) < 1e-3).all(axis=1) & (ticks.mean(axis=1) < 4)
        trials, ticks = trials[whole], np.rint(ticks[whole])
    longer = ticks - ticks.min(axis=1, keepdims=True)
    return np.asarray(trials[(longer.max(axis=1) == 1) & (longer.sum(axis=1) >= 2)])


def start_at_onset(part: Part, findings: Findings) -> Flags:
    """Count time from stimulus onset, and drop the frames before it.

    Return a mask of the trials whose first frame stands for stimulus onset.
    """
    traces, by_first_frame = part.traces, np.zeros(len(part.trials), bool)
    if part.on_own_clock:
        onsets_s, by_first_frame = _onsets_s(part, findings)
        # Without rounding, the subtraction's noise could put the last frame after the response.
        time_s = (traces.time_s - traces.per_sample(onsets_s)).round(9)
        traces = replace(traces, time_s=time_s).without(time_s < 0)
    elif part.has_traces:
        findings.note(CLOCK, _RESTARTS, part.file)
    if len(coarse := _coarse_trials(traces)):
        trial = traces.per_sample(np.arange(len(traces.lengths)))
        own, time_s = np.isin(trial, coarse), traces.time_s.copy()
        shifts_s = evened_s(time_s[own], trial[own], 4.5 * _TICK_S) - time_s[own]
        time_s[own] += shifts_s.clip(-_TICK_S / 2, _TICK_S / 2).round(9)
        traces = replace(traces, time_s=time_s)
        findings.note(CLOCK, "times have only hundredths of a second, and were evened", part.file)
    part.traces, part.on_own_clock = traces, False
    return by_first_frame


def check_timing(part: Part, findings: Findings) -> None:
    """Hold traces to the limits, and point out those that do not fit their response times."""
    traces, column = part.traces, part.columns.get("time")
    first_s, last_s = traces.first(traces.time_s), traces.last(traces.time_s)
    what = "this trial's samples last longer than the limit of 1 hour"
    remedy = (
        "Give the times' unit under [units] in a layout file or, if the trial is that long, "
        "split it"
    )
    part.reject(findings, last_s > MAX_TRIAL_S, what, remedy, column)
    too_fast = (traces.lengths >= _FEWEST_SAMPLES_FOR_A_RATE) & (
        traces.lengths - 2 > (last_s - first_s) * MAX_RATE_HZ
    )
    what = "this trial has more samples than the limit of 10,000 a second"
    part.reject(
        findings,
        too_fast,
        what,
        "Give the times' unit under [units] in a layout file or, if it is right, log fewer samples",
        column,
    )
    rt_s = part.trials["rt_s"].where(part.trials[FAULT].isna()).to_numpy()
    all_late = first_s > rt_s
    if all_late.sum() > 1:
        all_late &= _most_of(sessions_of(part), all_late, ~np.isnan(first_s + rt_s))
    if all_late.sum() > 1:
        what = "in most trials the samples begin only after the response, so the samples and the "
        what += "response times seem to be on different clocks"
        remedy = layout_lines("units", 'time = "ms" if the samples are timed in milliseconds')
        remedy += ". Otherwise name the column of stimulus onsets as start_time under [columns]"
        part.reject(findings, all_late, what, remedy, column, "layout")
    elif (late := last_s > rt_s + _LATE_FRAME_S).any():
        what = f"samples go on after the response in the trials starting in {part.rows(late)}"
        findings.warn(what, "Movement after the response is not analysed", part.file, column)
