"""Put frames on their trial's clock, and check that traces and response times fit together."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior.io.findings import FAULT, ROW, START, Findings, Part, counted_rows
from vrbehavior.io.layout import layout_lines
from vrbehavior.io.rotation import typical_step
from vrbehavior.traces import MAX_RATE_HZ, MAX_TRIAL_S, Floats

SLOWEST_GOOD_RATE_HZ = 40.0

_LATE_FRAME_S = 0.05  # the last frame may follow the response by this much on the same clock
_FEWEST_SAMPLES_FOR_A_RATE = 10


def _clock_runs_on(part: Part) -> bool:
    """Whether time runs on from trial to trial, and does not restart at each stimulus onset."""
    traces = part.traces
    spans = part.trials[["participant", "setup", "session", "rt_s"]].assign(
        first=traces.first(traces.time_s), last=traces.last(traces.time_s)
    )
    spans = spans.dropna(subset="first")
    if (spans["last"] <= spans["rt_s"] + _LATE_FRAME_S).all():
        return False

    def follows(ordered: pd.DataFrame) -> "pd.Series[bool]":
        before = ordered.groupby(["participant", "setup", "session"])["last"].shift()
        return (ordered["first"] >= before)[before.notna()]

    # The second test finds a clock that restarts only now and then, such as with each block.
    return bool(follows(spans.sort_values("first")).all() or follows(spans).mean() > 0.5)


def _onsets_s(part: Part, findings: Findings) -> Floats:
    traces = part.traces
    start_s, runs_on = part.trials[START].to_numpy(), _clock_runs_on(part)
    first_s, last_s = traces.first(traces.time_s), traces.last(traces.time_s)
    if "start_time" not in part.columns:
        return first_s if runs_on else np.zeros(len(first_s))
    if not runs_on and (last_s < start_s).sum() >= max((traces.lengths > 0).sum() / 2, 1):
        return np.zeros(len(first_s))  # start_time is on another clock than the frames
    wrong = (traces.lengths > 0) & ~(np.isfinite(start_s) & (start_s <= last_s))
    what = "the start time is no number, or comes after all of the trial's frames"
    remedy = "Give it on the frames' clock, in their unit"
    part.reject(findings, wrong, what, remedy, part.columns["start_time"])
    return np.where(wrong, first_s, start_s)


def start_at_onset(part: Part, findings: Findings) -> None:
    """Count time from stimulus onset, and the angle from the first sample after it."""
    traces = part.traces
    # Rounding undoes the subtraction's noise, which could put the last frame after the response.
    time_s = (traces.time_s - traces.per_sample(_onsets_s(part, findings))).round(9)
    traces = replace(traces, time_s=time_s).without(time_s < 0)
    angle_deg = traces.angle_deg - traces.per_sample(traces.first(traces.angle_deg))
    part.traces, part.on_own_clock = replace(traces, angle_deg=angle_deg), False


def check_timing(part: Part, findings: Findings) -> None:
    """Hold traces to the limits, and point out those that do not fit their response times."""
    traces, column = part.traces, part.columns.get("time")
    first_s, last_s = traces.first(traces.time_s), traces.last(traces.time_s)
    what = "the trace passes the limit of 1 hour"
    part.reject(
        findings, last_s > MAX_TRIAL_S, what, "Check the unit of time, or split the trial", column
    )
    too_fast = (traces.lengths >= _FEWEST_SAMPLES_FOR_A_RATE) & (
        traces.lengths - 2 > (last_s - first_s) * MAX_RATE_HZ
    )
    what = "the samples pass the limit of 10,000 a second"
    part.reject(findings, too_fast, what, "Check the unit of time, or log fewer", column)
    rt_s = part.trials["rt_s"].where(part.trials[FAULT].isna()).to_numpy()
    rows, all_late = part.trials[ROW].to_numpy(), first_s > rt_s
    if all_late.sum() > max((first_s <= rt_s).sum(), 1):
        what = "most traces begin after their response, so the two are on different clocks"
        remedy = layout_lines("units", 'time = "ms" if so, or name start_time under [columns]')
        part.reject(findings, all_late, what, remedy, column)
    elif (late := last_s > rt_s + _LATE_FRAME_S).any():
        what = f"samples go on after the response in the trials at {counted_rows(rows[late])}"
        findings.warn(what, "Those samples do not count", part.file, column)
    step_s = typical_step(traces)
    if step_s > 1 / SLOWEST_GOOD_RATE_HZ and traces.lengths.max() >= _FEWEST_SAMPLES_FOR_A_RATE:
        what = f"there are only about {1 / step_s:.0f} samples a second"
        findings.warn(
            what, "Onsets will be coarse, and brief actions may be missed", part.file, column
        )
