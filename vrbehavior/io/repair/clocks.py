"""Put frames on their trial's clock, and check that traces and response times fit together."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, starts_of
from vrbehavior.data.traces import MAX_RATE_HZ, MAX_TRIAL_S
from vrbehavior.io.formats.times import DAY_S
from vrbehavior.io.layout.columns import layout_lines
from vrbehavior.io.layout.findings import FAULT, START, Findings, Part

_LATE_FRAME_S = 0.05  # the last frame may follow the response by this much on the same clock
_FEWEST_SAMPLES_FOR_A_RATE = 10
_FEWEST_TRIALS_FOR_A_CLOCK = 5
_HOLE_S = 0.25
_BEFORE_MIDNIGHT_S = 60.0  # a trial may start before midnight, and its frames after
_OVERLAP_S = 0.25  # a running clock may step back between trials, but not by more


def _sessions(part: Part) -> "pd.Series[int]":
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


def _onsets_s(part: Part, findings: Findings) -> Floats:
    traces, session = part.traces, _sessions(part)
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
    return np.where(by_start & ~wrong, start_s, np.where(runs_on, first_s, 0))


def _warn_of_lost_frames(part: Part, findings: Findings) -> None:
    """Warn of holes in a log that otherwise has every frame up to the response."""
    traces = part.traces
    has_hole = part.trials["rt_s"].to_numpy() - traces.last(traces.time_s) > _HOLE_S
    has_hole[traces.trial_of(np.flatnonzero(traces.steps(traces.time_s) > _HOLE_S))] = True
    logged = traces.lengths >= _FEWEST_SAMPLES_FOR_A_RATE
    if 0 < (has_hole & logged).sum() <= logged.sum() / 4:
        rows = part.rows(has_hole & logged)
        what = f"frames are missing for over {_HOLE_S} s in the trials starting in {rows}"
        remedy = "An action in that time would be missed, so consider excluding those trials"
        findings.warn(what, remedy, part.file)


def _warn_of_unknown_onsets(part: Part, findings: Findings) -> None:
    """Warn where time counts from the first frame, but frames are logged only during movement."""
    traces = part.traces
    several = traces.lengths >= 3
    first = starts_of(traces.lengths)[several]
    at_once = np.zeros(len(several), bool)
    at_once[several] = (traces.time_s[first] == 0) & (traces.time_s[first + 2] < 0.1)
    at_once[several] &= (np.abs(traces.turns_deg(first, first + 2)) > 0.2).any(axis=0)
    covered = traces.last(traces.time_s) / part.trials["rt_s"].where(part.trials["rt_s"] > 0)
    at_once &= (covered < 0.8).to_numpy() & part.trials[START].isna().to_numpy()
    if at_once.any() and (at_once := at_once & _most_of(_sessions(part), at_once, several)).any():
        what = (
            f"the samples cover only {covered[at_once].median():.0%} of each trial and begin "
            "during a movement. The first sample was taken as stimulus onset, so the planning "
            "time comes out as 0 s"
        )
        remedy = (
            "Add a column start_time with the time of each stimulus onset, on the same clock as "
            "the samples"
        )
        findings.warn(what, remedy, part.file, part.columns.get("time"), "onset")


def start_at_onset(part: Part, findings: Findings) -> None:
    """Count time from stimulus onset, and drop the frames before it."""
    traces = part.traces
    # Rounding undoes the subtraction's noise, which could put the last frame after the response.
    time_s = (traces.time_s - traces.per_sample(_onsets_s(part, findings))).round(9)
    part.traces, part.on_own_clock = replace(traces, time_s=time_s).without(time_s < 0), False
    _warn_of_lost_frames(part, findings)
    _warn_of_unknown_onsets(part, findings)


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
        all_late &= _most_of(_sessions(part), all_late, ~np.isnan(first_s + rt_s))
    if all_late.sum() > 1:
        what = "in most trials the samples begin only after the response, so the samples and the "
        what += "response times seem to be on different clocks"
        remedy = layout_lines("units", 'time = "ms" if the samples are timed in milliseconds')
        remedy += ". Otherwise name the column of stimulus onsets as start_time under [columns]"
        part.reject(findings, all_late, what, remedy, column, "layout")
    elif (late := last_s > rt_s + _LATE_FRAME_S).any():
        what = f"samples go on after the response in the trials starting in {part.rows(late)}"
        findings.warn(
            what,
            "Movement after the response is not analysed. Nothing needs to change, unless those "
            "response times are wrong",
            part.file,
            column,
        )
