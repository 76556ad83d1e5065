"""Read the columns that describe a trial, from a sheet with one row for each."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data import choices, schema
from vrbehavior.data.traces import Traces
from vrbehavior.errors import quoted
from vrbehavior.io.formats import responses, rotation, row_kinds, times
from vrbehavior.io.formats.choice_trials import read_choices, refuse_unclear_task
from vrbehavior.io.formats.response_times import read_response_times, respell_time_outs
from vrbehavior.io.layout.columns import TRACE_KINDS, unit_in_name
from vrbehavior.io.layout.fields import Fields, within_a_turn_of_radians
from vrbehavior.io.layout.findings import (
    ABORTED,
    BLOCK,
    FAULT,
    FILE,
    ROW,
    SIGNED,
    START,
    Part,
)
from vrbehavior.io.layout.words import Words
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import UNREAD_COLUMNS, flags, matches, plain

STIMULUS = ("disparity", "target", "movable", "orientations", "is_match", "correct_choice")
ANSWER = ("response_match", "correct", "choice")
TRUE_OR_FALSE = ("is_match", "response_match", "correct")
_LARGEST_DISPARITY_DEG = 720
# What the authors of the Quest log worked out from its traces. Our results never rest on these.
_AUTHORS_RESULTS = {
    "actioncount",
    "actionangles",
    "actiondurations",
    "firstactiononset",
    "lastactionoffset",
    "actiontimeintervals",
}


def drop_other_rows(fields: Fields) -> None:
    """Leave out and count instructions, questionnaires and the like: rows that show nothing."""
    telling = [name for name in (*STIMULUS, *ANSWER, *TRACE_KINDS) if name in fields]
    if "correct_choice" in fields and "rt" in fields and "choice" in telling:
        telling.remove("choice")  # a program logs the key that ends the instructions there too
    if "rt" in fields and not set(telling) & set(STIMULUS):
        telling = [*telling, "rt", *(["trial"] if "trial" in fields else [])]
    columns = [fields.columns[name] for name in telling]
    if telling and not set(telling) & set(STIMULUS):  # then only its picture shows a time-out
        columns += fields.layout.pictures(fields.sheet)
    no_trial = np.full(len(fields.sheet.rows), bool(telling))
    for column in columns:
        if no_trial.any():
            no_trial &= cells.is_missing(fields.sheet.columns[column])
    if no_trial.any():
        why = f"they have nothing in {', '.join(map(quoted, columns))}, as with instructions"
        fields.findings.pass_over(fields.sheet.file, why, fields.sheet.rows[no_trial])
        fields.sheet = fields.sheet.keeping(~no_trial)


def _key(fields: Fields) -> dict[str, Any]:
    key: dict[str, Any] = {"participant": Path(fields.sheet.file.removesuffix(".gz")).stem}
    key |= schema.KEY_DEFAULTS
    if "trial" not in fields:
        key["trial"] = pd.Series(np.arange(len(fields.sheet.rows)) + 1).astype(schema.TEXT)
    return {name: fields.identifiers(name) if name in fields else key[name] for name in schema.KEY}


def _label(fields: Fields, name: str) -> "pd.Series[Any]":
    text = cells.trimmed(fields.text(name))
    if name.endswith("shape"):
        return cells.as_series(text, cells.is_missing(text))
    # A program that re-saves a cohort column with gaps in it writes 1 as 1.0.
    codes, distinct = pd.factorize(cells.as_series(text, cells.is_missing(text)))
    labels = pd.Series(distinct).str.replace(r"^(-?\d+)[.,]0$", r"\1", regex=True)
    return labels.mask(labels == "-1").reindex(codes).reset_index(drop=True)


def _unwrap_lists(fields: Fields) -> None:
    """Read a list of one value as that value, and reject a list of several."""
    for name in (name for name in ("rt", "disparity", *TRUE_OR_FALSE) if name in fields):
        if pc.any(pc.match_substring(fields.text(name), "[")).as_py():
            text = cells.without_list_brackets(fields.text(name))
            several = matches(text, r"^\s*\[.*,.*\]\s*$")
            what = "the cell holds a list of several values, as after several key presses"
            fields.reject(
                name,
                several,
                what,
                "Edit the cell to hold only the value of the key press that you want to analyse",
            )
            fields.replace_text(name, pc.if_else(several, "", text))


def _orientation(fields: Fields, name: str) -> Floats:
    values, unit = fields.numbers(name), fields.unit(name, "angle")
    # The layout's unit may be that of the trace alone.
    if (in_name := unit_in_name(fields.columns[name])) in ("deg", "rad"):
        fields.record_unit(name, unit := str(in_name), "as its name says")
    elif unit == "rad" and not within_a_turn_of_radians(values):
        fields.record_unit(name, unit := "deg", "as its values are too large for radians")
    return fields.degrees(name, values, unit)


def _stimulus_angles(fields: Fields) -> dict[str, Floats]:
    found = {}
    if "orientations" in fields:
        target, movable, wrong = cells.orientations(fields.text("orientations"))
        remedy = "Write it as {'1': 217.1, '2': 97.1}, with 1 for the target and 2 for the other"
        fields.reject_values("orientations", wrong, "is not a pair of angles", remedy)
        found = {"target_deg": target, "movable_deg": movable}
    for name in ("target", "movable", "disparity"):
        if name in fields:
            found[f"{name}_deg"] = _orientation(fields, name)
    if "disparity_deg" in found:
        is_code = np.abs(found["disparity_deg"]) > _LARGEST_DISPARITY_DEG
        remedy = "Empty the cell if it is a code for a missing value, or else correct it"
        fields.reject_values("disparity", is_code, "is more than two full turns", remedy)
        found[SIGNED] = angles.wrap(found["disparity_deg"]).round(6)
        found["disparity_deg"] = angles.fold(found["disparity_deg"])
    return found


def _other_columns(fields: Fields) -> dict[str, "pd.Series[Any]"]:
    used = {c for name, c in fields.columns.items() if name not in ("start_time", "block")}
    ours = schema.names("trials", ("always", "analysed"))
    ours += [name for name in choices.COLUMNS if name in fields]
    others, pictures = {}, fields.layout.pictures(fields.sheet)
    ours += pictures.values()
    results = [column for column in fields.sheet.columns if plain(column) in _AUTHORS_RESULTS]
    if results:
        why = f"{', '.join(map(quoted, results))}, since vrbehavior finds the actions itself"
        fields.findings.note(UNREAD_COLUMNS, why, fields.sheet.file)
    for column, text in fields.sheet.columns.items():
        if column in pictures:
            others[pictures[column]] = cells.as_series(cells.trimmed(text), cells.is_missing(text))
            fields.findings.note("Pictures", f"column {quoted(column)}", fields.sheet.file)
        elif column not in used and column not in results:
            name = column
            while name in ours or (name != column and name in fields.sheet.columns):
                name += "_in_file"
            others[name] = cells.infer_type(text)
    return others


def _start_times(fields: Fields) -> Floats:
    """Parse start times as seconds. Other text is refused only once frames need it."""
    if "start_time" not in fields:
        return np.full(len(fields.sheet.rows), np.nan)
    if (time_of_day_s := times.times_of_day_s(fields.text("start_time"))) is not None:
        fields.read_as("start_time", "as a time of day")
        return time_of_day_s
    values = cells.finite_numbers(fields.text("start_time"), fields.decimal_marks).values
    return times.in_seconds(fields, "start_time", values)


def _without_aborts(fields: Fields) -> Flags:
    """Flag and list the rows in which the experiment was stopped, and empty their answers."""
    if (is_aborted := responses.aborted(fields)).any():
        fields.findings.pass_over(fields.sheet.file, ABORTED, fields.sheet.rows[is_aborted])
        for name in (name for name in ("rt", *ANSWER) if name in fields):
            fields.replace_text(name, pc.if_else(is_aborted, "", fields.text(name)))
    return is_aborted


def read_trials(fields: Fields, traces: Traces | None = None, has_trace: Any = False) -> Part:
    """Read a sheet's trials, going on past a bad column so as to find every fault."""
    sheet = fields.sheet
    _unwrap_lists(fields)
    is_aborted = _without_aborts(fields)
    respell_time_outs(fields)
    columns = _key(fields) | ({BLOCK: _label(fields, "block")} if "block" in fields else {})
    labels = ("cohort", "shape", "movable_shape")
    columns |= {name: _label(fields, name) for name in labels if name in fields}
    with fields.findings.collect_errors():
        columns |= _stimulus_angles(fields)
    for name in TRUE_OR_FALSE:
        with fields.findings.collect_errors():
            if name in fields:
                columns[name] = Words(fields, name).booleans()
    with fields.findings.collect_errors():
        columns |= read_choices(fields)
    with fields.findings.collect_errors():
        if "rt" in fields:
            columns |= read_response_times(fields)
    index = pd.RangeIndex(len(sheet.rows))
    absent = [field for field in schema.fields("trials") if field.name not in columns]
    empty = {kind: pd.Series(None, index, schema.DTYPES[kind]) for kind in {f.type for f in absent}}
    columns |= {field.name: empty[field.type] for field in absent}
    columns |= {"has_trace": has_trace, **_other_columns(fields)}
    reasons = {n: str(fault) for n, fault in fields.faults.items()}
    reasons |= dict.fromkeys(np.flatnonzero(is_aborted).tolist(), ABORTED)
    faults = pd.Series(reasons, dtype=schema.TEXT)
    columns |= {FILE: sheet.file, ROW: sheet.rows, FAULT: faults, START: _start_times(fields)}
    trials = pd.DataFrame(columns, index)
    return Part(sheet.file, trials, traces or Traces.empty(len(index)), fields.columns)


def _repeats_like_frames(fields: Fields) -> bool:
    name = next((name for name in ("trial", "rt") if name in fields), None)
    if name is None or "time" not in fields or len(fields.sheet.rows) < 10:
        return False
    text = fields.text(name)
    return bool(flags(pc.equal(text[1:], text[:-1])).mean() > 0.8)


def read_trial_table(fields: Fields) -> Part:
    """Read a table with no traces."""
    if _repeats_like_frames(fields):
        what = "this looks like a frame log, but no column is known to hold the object's rotation"
        remedy = f"{rotation.naming_lines(fields, TRACE_KINDS)}, {rotation.WHICHEVER}"
        raise fields.sheet.error(what, remedy, kind="layout")
    fields.columns.pop("time", None)
    row_kinds.refuse_means(fields)
    refuse_unclear_task(fields)
    drop_other_rows(fields)
    row_kinds.drop_other_loops(fields)
    row_kinds.warn_of_practice(fields)
    part = read_trials(fields, has_trace=stated_has_trace(fields))
    row_kinds.refuse_screens(part, fields)
    return part


def stated_has_trace(fields: Fields) -> Any:
    """Return the file's own has_trace column, which counts once frames are joined to it."""
    return "has_trace" in fields and Words(fields, "has_trace").booleans().to_numpy(
        bool, na_value=False
    )
