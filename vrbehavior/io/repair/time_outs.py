"""Decide which trials are time-outs, and refuse the times that may stand for something else."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.data import response_times, schema
from vrbehavior.errors import counted, first_few, quoted
from vrbehavior.io.formats.responses import unanswered
from vrbehavior.io.layout.columns import layout_lines
from vrbehavior.io.layout.findings import FILE, LOGGED_RT, ROW, Findings, Part

_MAX_CODES = 2  # more values than this are a deadline that the program noticed late


def _by_part(parts: list[Part], chosen: Flags) -> Iterator[tuple[Part, Flags]]:
    ends = np.cumsum([len(part.trials) for part in parts])
    return zip(parts, np.split(chosen, ends[:-1]), strict=True)


def _reject_other_units(parts: list[Part], trials: pd.DataFrame, findings: Findings) -> None:
    for part, wrong in _by_part(parts, response_times.in_another_unit(trials)):
        if wrong.any():
            first = part.trials[wrong].iloc[0]
            what = (
                f"response times of participant {quoted(first['participant'])}, such as "
                f"{first['rt_s']:g} s, are too far from the other sessions' to be in the same unit"
            )
            remedy = (
                "Give all times in one unit, or end the column's name in each file with its unit, "
                "as in rt_ms and rt_s"
            )
            part.reject(findings, wrong, what, remedy, part.columns["rt"])


def _reject_deadlines(parts: list[Part], trials: pd.DataFrame, findings: Findings) -> None:
    logged = trials[LOGGED_RT].to_numpy(float)
    suspect = response_times.unmarked_time_outs(trials["rt_s"].to_numpy(), trials["correct"])
    if not (suspect := suspect & (logged > 0)).any():
        return
    values = [f"{value:.15g}" for value in np.unique(logged[suspect])]
    is_longest = trials["rt_s"][suspect].min() > trials["rt_s"][~suspect].max()
    is_deadline = len(values) > _MAX_CODES and is_longest
    line = f"deadline = {values[0]}" if is_deadline else f"rt = [{', '.join(values)}]"
    what = f"a response time of {first_few(values)} looks like a deadline or a code for no answer"
    remedy = layout_lines("time_outs", f"{line} if so,", 'deadline = "none" if these were answers')
    for part, wrong in _by_part(parts, suspect):
        part.reject(findings, wrong, what, remedy, part.columns["rt"], "layout")


def mark_time_outs(parts: list[Part], findings: Findings) -> None:
    """Empty the time and answer of each time-out. ``correct`` stays as the file scored it.

    A time-out has a time of 0 or less, one of the layout's codes (which are read as 0), an empty
    response, or a flag such as Gorilla's "Timed Out".
    """
    places, timed = [], [part for part in parts if "rt" in part.columns]
    for part in timed:
        trials = part.trials
        timed_out = trials["rt_s"].notna() & ((trials["rt_s"] <= 0) | unanswered(part))
        if timed_out.any():
            part.has_time_outs = True
            trials.loc[timed_out, "rt_s"] = np.nan
            trials.loc[timed_out, "response_match"] = pd.NA
            rows = trials.loc[timed_out, [FILE, ROW]].itertuples(index=False)
            places += [f"{file}, row {row}" for file, row in rows]
    if places:
        what = f"the logs hold {counted(len(places), 'time-out')} ({first_few(places, '; ')})"
        remedy = (
            "A time-out is a trial with no response, or whose time is 0 or less or is listed under "
            "[time_outs] in the layout file. It has no response time, so no mean time uses it"
        )
        findings.warn(what, remedy, kind="time_outs")
    if timed:
        names = [*schema.KEY, "rt_s", LOGGED_RT, "correct", "is_match", "response_match"]
        every = schema.concat([part.trials.reindex(columns=names) for part in timed])
        every["correct"] = every["correct"].fillna(every["is_match"] == every["response_match"])
        _reject_other_units(timed, every, findings)
        _reject_deadlines(timed, every, findings)
