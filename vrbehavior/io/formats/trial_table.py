"""Read the columns that describe a trial, from a sheet with one row for each."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data import schema
from vrbehavior.data.traces import MAX_TRIAL_S, Traces
from vrbehavior.io.formats import rotation, times
from vrbehavior.io.layout.columns import TRACE_KINDS, layout_lines, unit_in_name
from vrbehavior.io.layout.fields import Fields, within_a_turn_of_radians
from vrbehavior.io.layout.findings import BLOCK, FAULT, FILE, ROW, SIGNED, START, Part, counted_rows
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import flags, matches, plain

STIMULUS = ("disparity", "target", "movable", "orientations", "is_match")
ANSWER = ("response_match", "correct")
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
    if "rt" in fields and not set(telling) & set(STIMULUS):
        telling = [*telling, "rt", *(["trial"] if "trial" in fields else [])]
    no_trial = np.full(len(fields.sheet.rows), bool(telling))
    for name in telling:
        if no_trial.any():
            no_trial &= cells.is_missing(fields.text(name))
    if no_trial.any():
        columns = ", ".join(fields.columns[name] for name in telling)
        rows = counted_rows(fields.sheet.rows[no_trial])
        what = f"vrbehavior left out {rows} with nothing in {columns}"
        remedy = "Such rows are usually instructions. If they are trials, fill in those columns"
        fields.warn(None, what, remedy)
        fields.sheet = fields.sheet.keeping(~no_trial)


def _key(fields: Fields) -> dict[str, Any]:
    key = {
        "participant": Path(fields.sheet.file.removesuffix(".gz")).stem,
        **schema.KEY_DEFAULTS,
        "trial": pd.Series(np.arange(len(fields.sheet.rows)) + 1).astype(schema.TEXT),
    }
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
    for name in (name for name in ("rt", "disparity", "is_match", *ANSWER) if name in fields):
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


def _holds_code(fields: Fields, name: str) -> Flags:
    """Flag a field's cells that the layout lists under [time_outs], as words or as numbers."""
    stated = fields.layout.section("time_outs").get(name)
    if not stated or name not in fields:
        return np.zeros(len(fields.sheet.rows), bool)
    text, codes = fields.text(name), cells.lowered(pa.array(stated))
    as_words = cells.among(cells.lowered(text), codes.to_pylist())
    values = cells.numbers(text, fields.decimal_marks).values
    return as_words | np.isin(values, cells.numbers(codes).values)


def _respell_time_out_codes(fields: Fields) -> None:
    """Give each coded trial a time of 0, which marks a time-out, and empty its coded answer.

    An answer cell of a time-out is emptied too if it is neither true nor false, as -1 is.
    """
    coded = {name: _holds_code(fields, name) for name in ("rt", "response_match", "correct")}
    timed_out = np.any(list(coded.values()), axis=0)
    if "rt" in fields:
        if timed_out.any():
            fields.replace_text("rt", pc.if_else(timed_out, "0", fields.text("rt")))
        timed_out = cells.numbers(fields.text("rt"), fields.decimal_marks).values <= 0
    for name in ("response_match", "correct"):
        if name in fields and timed_out.any():
            is_true, is_false = fields.listed_words(name)
            # With no known word for false, the column's other word may be that one.
            is_unknown = ~(is_true | is_false) & (is_false.any() or name == "response_match")
            is_code = coded[name] | (timed_out & is_unknown)
            fields.replace_text(name, pc.if_else(is_code, "", fields.text(name)))


def _response_times(fields: Fields) -> Floats:
    values, unit = fields.numbers("rt"), fields.unit("rt", "rt")
    rt_s = values / 1000 if unit == "ms" else values
    if (rt_s > 0).any():
        median_s, (low_s, high_s) = np.median(rt_s[rt_s > 0]), schema.PLAUSIBLE_MEDIAN_RT_S
        stated = "rt" in fields.layout.section("units")
        if median_s > high_s and unit != "ms" and not stated:
            why = f"the median response time is {median_s:g}, which looks like milliseconds"
            raise fields.error(
                "rt",
                why,
                layout_lines("units", 'rt = "ms" if so,', 'rt = "s" if they really are seconds'),
            )
        if median_s < low_s and unit == "ms":
            why = f"the median response time would be {median_s * 1000:g} ms, so the column looks "
            why += "like seconds, or a thousands separator was taken for a decimal mark"
            raise fields.error(
                "rt",
                why,
                layout_lines("units", 'rt = "s" if the times are seconds')
                + ". Otherwise, save them without thousands separators",
            )
    what = "the response time exceeds the limit of 1 hour"
    remedy = layout_lines("time_outs", "rt = [9999], with your own code, if it means no answer")
    fields.reject(
        "rt",
        rt_s > MAX_TRIAL_S,
        what,
        f"Correct the value, or the column's unit. {remedy}",
        "layout",
    )
    return rt_s


def _orientation(fields: Fields, name: str) -> Floats:
    values, unit = fields.numbers(name), unit_in_name(fields.columns[name])
    if unit not in ("deg", "rad"):
        unit = fields.layout.section("units").get("angle")
        # The layout's unit may be that of the trace alone.
        if unit == "rad" and not within_a_turn_of_radians(values):
            unit = "deg"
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
        found[SIGNED] = angles.wrap(found["disparity_deg"]).round(6)
        found["disparity_deg"] = angles.fold(found["disparity_deg"])
    return found


def _other_columns(fields: Fields) -> dict[str, "pd.Series[Any]"]:
    used = {c for name, c in fields.columns.items() if name not in ("start_time", "block")}
    ours = schema.names("trials", ("always", "analysed"))
    others = {}
    for column, text in fields.sheet.columns.items():
        if column not in used and plain(column) not in _AUTHORS_RESULTS:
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
        return time_of_day_s
    values = cells.finite_numbers(fields.text("start_time"), fields.decimal_marks).values
    return times.in_seconds(fields, "start_time", values)


def read_trials(fields: Fields, traces: Traces | None = None, has_trace: Any = False) -> Part:
    """Read a sheet's trials, going on past a bad column so as to find every fault."""
    sheet = fields.sheet
    _unwrap_lists(fields)
    _respell_time_out_codes(fields)
    columns = _key(fields) | ({BLOCK: _label(fields, "block")} if "block" in fields else {})
    labels = ("cohort", "shape", "movable_shape")
    columns |= {name: _label(fields, name) for name in labels if name in fields}
    with fields.findings.collect_errors():
        columns |= _stimulus_angles(fields)
    for name in ("is_match", *ANSWER):
        with fields.findings.collect_errors():
            if name in fields:
                columns[name] = fields.booleans(name)
    with fields.findings.collect_errors():
        if "rt" in fields:
            columns["rt_s"] = _response_times(fields)
    index = pd.RangeIndex(len(sheet.rows))
    for field in schema.fields("trials"):
        columns.setdefault(field.name, pd.Series(None, index, schema.DTYPES[field.type]))
    columns |= {"has_trace": has_trace, **_other_columns(fields)}
    faults = pd.Series({n: str(fault) for n, fault in fields.faults.items()}, dtype=schema.TEXT)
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
    drop_other_rows(fields)
    return read_trials(fields, has_trace=stated_has_trace(fields))


def stated_has_trace(fields: Fields) -> Any:
    """Return the file's own has_trace column, which counts once frames are joined to it."""
    return "has_trace" in fields and fields.booleans("has_trace").to_numpy(bool, na_value=False)
