"""A frame log: one row a frame, with the trial's own columns repeated on each row."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior._utils.arrays import Flags, Integers, starts_of
from vrbehavior.data import schema
from vrbehavior.data.traces import Traces
from vrbehavior.io.formats import rotation, times
from vrbehavior.io.formats.target_columns import find_target
from vrbehavior.io.formats.trial_table import read_trials, stated_has_trace
from vrbehavior.io.layout.columns import EULER, QUATERNION, layout_lines, toml_text
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import Part
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import Text, flags, is_blank, plain

PER_FRAME = ("time", "angle", "stick", "held", *QUATERNION, *EULER)

_ROWS_TO_JUDGE_BY = 20_000
_TARGET_TOLERANCE = 0.02
_INTERLEAVED_SHARE = 0.45  # two objects logged in each frame make half the rows repeat a time


def _changes(text: Text) -> Flags:
    """Return a mask of the rows that differ from the row before."""
    changes = np.zeros(len(text), bool)
    changes[1:] = flags(pc.not_equal(text[1:], text[:-1]))
    return changes


def _changes_but_for_spaces(text: Text) -> Flags:
    """Like ``_changes``, but " Anna " is "Anna". Only the rows that differ are trimmed."""
    changes = _changes(text)
    changes[:1] = True
    changes[changes] = _changes(cells.trimmed(text.filter(pa.array(changes))))
    return changes


def _begins_trial(fields: Fields) -> Flags:
    names = [name for name in schema.KEY if name in fields]
    if "trial" in fields and "block" in fields:
        names.append("block")
    if "trial" not in fields and "start_time" in fields:
        names.append("start_time")
    begins = np.zeros(len(fields.sheet.rows), bool)
    begins[:1] = True
    for name in names:
        begins |= _changes_but_for_spaces(fields.text(name))
    return begins


def holds_frames(fields: Fields) -> bool:
    """Return whether a sheet is a frame log, and claim its Euler angles if they are the trace.

    In a table of trials, rot_x, rot_y and rot_z describe the stimulus.
    """
    names = set(map(plain, fields.sheet.columns))
    may_be_euler = not rotation.kinds_in(fields) and names & {"rotx", "rotz"}
    if may_be_euler and "time" in fields and _has_several_rows_a_trial(fields):
        rotation.claim_unity_columns(fields)
    kinds = rotation.kinds_in(fields)
    return any(kind in fields for kind in kinds) or bool(kinds and "time" in fields)


def _has_several_rows_a_trial(fields: Fields) -> bool:
    if "trial" not in fields:
        time = cells.numbers(fields.text("time")[:_ROWS_TO_JUDGE_BY], ",").values
        each_row_answers = "rt" in fields and _changes(fields.text("rt")).mean() > 0.5
        if each_row_answers or (np.diff(time) < 0).sum() > 0.2 * len(time):
            return False
    return bool(_begins_trial(fields).mean() < 0.5)


def angle_is_a_trace(fields: Fields) -> bool:
    """Return whether a column called just "angle" changes within a trial, unlike a disparity."""
    if "time" not in fields or not _has_several_rows_a_trial(fields):
        return False
    return bool((_changes(fields.text("angle")) & ~_begins_trial(fields)).any())


def _reject_restarted_trials(fields: Fields, raw: Traces) -> None:
    """Mark the trials whose time goes back to its start, which were run twice in a row."""
    rows = np.flatnonzero(raw.steps(raw.time_s) < 0)
    if len(rows):
        first = starts_of(raw.lengths)[raw.trial_of(rows)]
        after, before = (raw.time_s[i] - raw.time_s[first] for i in (rows, rows - 1))
        restarts = np.zeros(len(raw.time_s), bool)
        restarts[rows] = (rows - first > 10) & (np.abs(after) < before / 10)
        what = "time runs backwards to the trial's start, as if the trial had been run twice"
        remedy = "Remove the rows of one run, or give the second run its own trial number"
        fields.reject("time", restarts, what, remedy, "repeated")


def read_samples(fields: Fields, starts: Integers) -> Traces:
    """Return the traces of trials that begin at the rows ``starts``, as they were logged."""
    kind = rotation.kind_of(fields)
    fields.trial_starts = starts
    time, orientation = times.frame_times(fields), None
    if kind in rotation.COMPONENTS:
        orientation = rotation.read_orientations(fields, kind)
    values = fields.numbers(kind) if orientation is None else orientation[3] * 0  # NaN where lost
    lengths = np.diff(starts, append=len(time))
    raw = Traces(time, values, lengths, orientation, rotation.read_held(fields, starts))
    blank = np.isnan(time) & np.isnan(values)
    _reject_restarted_trials(fields, raw)
    raw = raw.without(blank)
    # An empty angle is no fault. It is lost tracking, which a later step bridges.
    filled = replace(raw, angle_deg=np.nan_to_num(raw.angle_deg))
    for name, wrong, what, remedy in rotation.sample_faults(filled, kind):
        if wrong.any():
            rows = np.zeros(len(blank), bool)
            rows[~blank] = wrong
            fields.reject(name, rows, what, remedy)
    traces = rotation.in_degrees(fields, raw, kind)
    same_time = traces.steps(traces.time_s) == 0
    same_time[traces.first_samples] = False
    if same_time.any() and kind != "stick":
        moves = np.concatenate([(b.step_turns_deg() ** 2).sum(0) > 0 for b in traces.split()])
        if moves[same_time].sum() > max(_INTERLEAVED_SHARE * moves.sum(), 10):
            what = (
                "many rows have the same time but different angles, as if several objects were "
                "logged"
            )
            line = 'object = "cube", with the column that names the objects and the one to analyse'
            remedy = (
                f"{layout_lines('keep', line)}. If only one object was logged, log more precise "
                "times"
            )
            raise fields.error("time", what, remedy)
    return traces


def _one_value_a_trial(text: Text, begins: Flags) -> tuple[Text, Flags]:
    """Return each trial's value, which only some rows may hold, and a mask of rows that differ."""
    contradicts = _changes(text) & ~begins
    if not contradicts.any():
        return text.filter(pa.array(begins)), contradicts
    filled = ~cells.is_missing(text)
    text, trial = cells.trimmed(text.filter(pa.array(filled))), (np.cumsum(begins) - 1)[filled]
    first = np.diff(trial, prepend=-1) != 0
    contradicts[:] = False
    contradicts[filled] = _changes(pc.utf8_lower(pc.utf8_normalize(text, "NFKC"))) & ~first
    place = np.full(begins.sum(), -1)
    place[trial[first]] = np.arange(first.sum())
    values = text.filter(pa.array(first)).take(pa.array(place, mask=place < 0))
    return values.fill_null(""), contradicts


def _target_of_each_trial(fields: Fields, names: list[str], begins: Flags) -> dict[str, Text]:
    """Return each trial's values. They may vary in sign and in their last digits, or at an end."""
    found = {name: _one_value_a_trial(fields.sheet.columns[name], begins) for name in names}
    if not any(contradicts.any() for _, contradicts in found.values()):
        return {name: first for name, (first, _) in found.items()}
    return {name: _steady_value(fields, name, begins, first) for name, (first, _) in found.items()}


def _steady_value(fields: Fields, column: str, begins: Flags, first: Text) -> Text:
    text = fields.sheet.columns[column]
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=len(begins))
    early, late = (text.take(starts + lengths * quarters // 4) for quarters in (1, 3))
    sizes = [np.abs(cells.numbers(t, fields.decimal_marks).values) for t in (early, late)]
    if (np.abs(sizes[1] - sizes[0]) > _TARGET_TOLERANCE).any():
        what = "this column was taken for the target's orientation, but it changes within trials"
        remedy = (
            "Name the fixed object's columns under [target] in a layout file (--layout), or list "
            "the target's present columns under ignore at the top of that file"
        )
        raise fields.sheet.error(what, remedy, column, "layout")
    return pc.if_else(pa.array(cells.is_missing(early)), first, early)


def _per_trial(fields: Fields, begins: Flags) -> Fields:
    """Return the columns that hold one value for each trial, with one row a trial."""
    field_of = {column: name for name, column in fields.columns.items() if name != "block"}
    form, target = find_target(fields.sheet.columns, fields.layout)
    is_orientation = form != "axis" and rotation.kind_of(fields) in rotation.COMPONENTS
    names = [column for column in target.values() if column and is_orientation]
    columns, targets = {}, _target_of_each_trial(fields, names, begins)
    for column, text in fields.sheet.columns.items():
        name, head = field_of.get(column), slice(_ROWS_TO_JUDGE_BY)
        if column in targets:
            columns[column] = targets[column]
            continue
        varies = not name and _one_value_a_trial(text[head], begins[head])[1].any()
        if name in PER_FRAME or varies:
            continue
        values, contradicts = _one_value_a_trial(text, begins)
        if name:
            what = (
                "the value of this column changes within the trial, but a trial can have only one"
            )
            remedy = "Correct the value. If these are two trials, give each its own trial number"
            fields.reject(name, contradicts, what, remedy)
        if name or not contradicts.any():
            columns[column] = values
    if fields.columns.get("block") not in columns:
        fields.columns.pop("block", None)  # it changes within trials, so it is something else
    sheet = replace(fields.sheet, columns=columns, rows=fields.sheet.rows[begins])
    return replace(fields, sheet=sheet, trial_starts=None)


def _reject_trials_beside_damaged_rows(fields: Fields, starts: Integers) -> None:
    """Mark the trials on both sides of a damaged row as invalid: it could belong to either."""
    rows = fields.sheet.rows
    for problem in fields.sheet.damaged if len(rows) else ():
        beside = (np.searchsorted(rows, problem.row or 0) - np.arange(2)).clip(0, len(rows) - 1)
        for trial in np.searchsorted(starts, beside, side="right") - 1:
            fields.faults.setdefault(int(trial), problem)


def read_frames(fields: Fields) -> Part:
    """Return the trials with their traces, still on the log's own clock."""
    kind = rotation.kind_of(fields)
    if "trial" in fields and (between := is_blank(fields.text("trial"))).any():
        why = "they have no trial number, and so lie between trials"
        fields.findings.pass_over(fields.sheet.file, why, fields.sheet.rows[between])
        fields.sheet = fields.sheet.keeping(~between)
    begins = _begins_trial(fields)
    _reject_trials_beside_damaged_rows(fields, np.flatnonzero(begins))
    traces = read_samples(fields, np.flatnonzero(begins))
    if begins.all() and len(traces.time_s) > 1:
        what = "no trial has more than one row, so this column cannot be movement over time"
        line = f"disparity = {toml_text(fields.columns[kind])} if it holds the disparity"
        remedy = layout_lines("columns", line)
        if kind in rotation.COMPONENTS:
            remedy = "Log one row for each frame, or rename these columns if they are the stimulus"
        raise fields.error(kind, what, remedy)
    per_trial = _per_trial(fields, begins)
    fields.sheet.columns.clear()  # the text of a long log is most of the memory in use
    part = read_trials(per_trial, traces, has_trace=traces.lengths > 0)
    setup, moved = part.trials["setup"], part.trials["has_trace"]
    # A blank frame stands for a trial without movement, in a setup where something does move.
    in_moving_setup = setup.isin(setup[moved].unique())
    recorded = stated_has_trace(per_trial) if "has_trace" in fields else in_moving_setup
    part.trials["has_trace"] = moved | recorded
    part.on_own_clock = True
    return part
