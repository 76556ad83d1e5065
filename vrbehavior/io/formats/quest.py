"""The Quest trial log: one row a trial, with its samples as two lists."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, starts_of
from vrbehavior.data import schema, unknown
from vrbehavior.data.devices import DEVICE, STICK
from vrbehavior.data.traces import Traces
from vrbehavior.errors import InputError, Problem, quoted
from vrbehavior.io.formats import rotation
from vrbehavior.io.formats.trial_table import drop_other_rows, read_trials
from vrbehavior.io.layout.columns import layout_lines
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import Part
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import flags, plain

_REQUIRED = {
    "participant": "subject_ID",
    "trial": "trial_ID",
    "rt": "response_time_sec",
    "is_match": "trial_condition",
    "response_match": "response_decision",
    "disparity": "angular_disparity",
}
_STAND_INS = {"response_match": "correct", "is_match": "correct", "disparity": "orientations"}
_TRACE = {"time": "thumbstick_time_sec", "angle": "thumbstick_angle"}
_OWN_NAMES = {"vrsetup", "objectangles", "shapedescription", "responsedecision", "trialcondition"}
_FIRST_STEP_DEG = 15.0  # three frames at full deflection


def has_lists(fields: Fields) -> bool:
    """Whether the cells of time or of the rotation are lists."""
    heads = (fields.text(name)[:1000] for name in ("time", "angle", "stick") if name in fields)
    return any(flags(pc.starts_with(cells.trimmed(head), "[")).any() for head in heads)


def _is_quest_log(fields: Fields) -> bool:
    """Whether the header is that of the study's own application."""
    return len(_OWN_NAMES & set(map(plain, fields.sheet.columns))) >= 3


def respelled(shapes: "pd.Series[str]", letters: str, others: str) -> "pd.Series[str]":
    """Return shapes with some letters in place of others. Each distinct shape is done once."""
    codes, distinct = pd.factorize(shapes.astype(schema.TEXT))
    swapped = distinct.str.translate(str.maketrans(letters, others)).astype(schema.TEXT)
    return pd.Series(swapped.array.take(codes, allow_fill=True), shapes.index)


def with_movable_shapes(part: Part, fields: Fields) -> Part:
    """Name the movable object in a log of the study's application, unless the log does.

    On a mirror trial it is the shape with f and b swapped. That is inferred from where people
    stopped turning it: see docs/model-results.md.
    """
    if _is_quest_log(fields) and "shape" in fields and "movable_shape" not in fields:
        trials, shape = part.trials, part.trials["shape"]
        is_match = trials["is_match"].fillna(trials["response_match"] == trials["correct"])
        is_mirror = (~is_match).to_numpy(bool, na_value=False)
        is_known = is_match.notna() & shape.str.fullmatch("[rludfb]+", case=False)
        swapped = respelled(shape, "fbFB", "bfBF")
        trials["movable_shape"] = shape.mask(is_mirror, swapped).where(is_known)
    return part


def check_columns(fields: Fields) -> None:
    """Refuse a Quest log that lacks a column that the application always writes."""
    if not _is_quest_log(fields):
        return
    needed = _REQUIRED | (_TRACE if "time" in fields or "angle" in fields else {})
    what = "this column is missing, though a Quest trial log always has it"
    problems: list[Problem] = []
    for name, column in needed.items():
        if name not in fields and _STAND_INS.get(name, "") not in fields:
            line = layout_lines("columns", f'{name} = "..." with that other name')
            remedy = (
                "Export the log again with this column, unless it is there under another name. "
                f"{line}"
            )
            problems += fields.sheet.error(what, remedy, column, "layout").problems
    if problems:
        raise InputError(problems)


def _lists(fields: Fields, name: str) -> cells.Lists:
    lists = cells.number_lists(fields.text(name))

    def what(row: int) -> str:
        if len(fields.text(name)[row].as_py()) == cells.EXCEL_CELL_CHARACTERS:
            return "the list was cut off at Excel's limit of 32,767 characters"
        return (
            f"the value {quoted(fields.text(name)[row])} is not a complete list of numbers in "
            "square brackets"
        )

    remedy = "Restore it from the original log. It should look like [0.0, 2.5, 6.3] or like []"
    fields.reject(name, lists.broken, what, remedy)
    return lists


def _pair_lists(fields: Fields, kind: str) -> tuple[Traces, Flags]:
    times, values = _lists(fields, "time"), _lists(fields, kind)
    unequal = (times.lengths != values.lengths) & ~times.broken & ~values.broken

    def what(row: int) -> str:
        n_times = f"the list in {fields.columns['time']} has {times.lengths[row]}"
        return f"the list has {values.lengths[row]} values, but {n_times}"

    remedy = "Restore both lists from the original log, so that each value has its time"
    fields.reject(kind, unequal, what, remedy)
    usable = times.lengths == values.lengths
    time, value = (
        lists.values if usable.all() else lists.values[np.repeat(usable, lists.lengths)]
        for lists in (times, values)
    )
    return Traces(time, value, times.lengths * usable), ~(times.missing & values.missing)


def _reject_samples(
    fields: Fields, traces: Traces, name: str, wrong: Flags, what: str, remedy: str
) -> None:
    if not len(samples := np.flatnonzero(wrong)):
        return
    trials, firsts = np.unique(traces.trial_of(samples), return_index=True)
    item = np.zeros(len(traces.lengths), int)  # each trial's first wrong one, counted from 1
    item[trials] = samples[firsts] - starts_of(traces.lengths)[trials] + 1
    fields.reject(name, item > 0, lambda row: f"{what}, at item {item[row]} of the list", remedy)


def _mark_odd_lists(part: Part) -> None:
    """Give the reason where a list is missing, or does not count from the object's start."""
    trials, traces = part.trials, part.traces
    off_zero = np.abs(traces.first(traces.angle_deg, 0)) > _FIRST_STEP_DEG
    unknown.mark(trials, off_zero, unknown.NOT_FROM_ZERO)
    has_trace, setup = trials["has_trace"], trials["setup"]
    if not has_trace.all():
        lost = ~has_trace & setup.isin(setup[has_trace].unique())
        unknown.mark(trials, lost.to_numpy(bool), unknown.NO_LIST)


def read_lists(fields: Fields) -> Part:
    """Read trials with their traces, whose times count from stimulus onset."""
    kind = rotation.kind_of(fields)
    drop_other_rows(fields)
    raw, has_trace = _pair_lists(fields, kind)
    if kind in rotation.COMPONENTS:
        what = "quaternions and Euler angles cannot be read from lists within a cell"
        raise fields.error(kind, what, "Log one row for each frame", kind="")
    remedy = "Log the time since stimulus onset"
    _reject_samples(fields, raw, "time", raw.time_s < 0, "a time is negative", remedy)
    for fault in rotation.sample_faults(raw, kind):
        _reject_samples(fields, raw, *fault)
    traces = rotation.in_degrees(fields, raw, kind)
    if kind == "angle":
        traces = traces.unwrapped()
    first_deg = traces.first(traces.angle_deg, 0)
    if (np.abs(first_deg) > 180).any():  # a first step to the left is logged as 357, not -3
        turns_deg = traces.per_sample(first_deg - angles.wrap(first_deg))
        traces = Traces(traces.time_s, traces.angle_deg - turns_deg, traces.lengths)
    if "setup" in fields:
        # The stick does nothing in this setup, whatever a merged file holds in its cells.
        is_no_action = cells.among(cells.lowered(fields.text("setup")), ["no-action"])
        has_trace &= ~(is_no_action & (raw.lengths == 0))
    part = read_trials(fields, traces, has_trace)
    if plain(fields.columns[kind]) == "thumbstickangle" and DEVICE not in part.trials:
        part.trials[DEVICE] = pd.Series(STICK, part.trials.index, schema.TEXT).where(has_trace)
    _mark_odd_lists(part)
    return part
