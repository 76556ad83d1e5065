"""Give trials their target's orientation, from a quaternion, Euler angles or an axis."""

import numpy as np
import pandas as pd
import pyarrow as pa

from vrbehavior._utils import angles, quaternions
from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior._utils.quaternions import length
from vrbehavior.data import schema, targets, unknown
from vrbehavior.data.traces import quaternion_faults
from vrbehavior.errors import quoted, refuse
from vrbehavior.io.formats.target_columns import find_target
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.fields import within_a_turn_of_radians
from vrbehavior.io.layout.findings import SIGNED, Findings, Part
from vrbehavior.io.repair.derived_columns import note_disagreement
from vrbehavior.io.sheets import cells

_DISPARITY_TOLERANCE_DEG, _CLEAR_TURN_DEG = 2.0, 20.0
_FORMS = {"quaternion": "a quaternion", "euler": "Euler angles", "axis": "the disparity's axis"}
_LETTERS = {sign + letter: n for n, letter in enumerate("xyz") for sign in ("", "+", "-")}


def _numbers(part: Part, columns: list[str], findings: Findings) -> Floats:
    rows = []
    for column in columns:
        text = pa.array(part.trials[column].astype(schema.TEXT).fillna("").tolist(), pa.string())
        values, wrong = cells.finite_numbers(text, ",")
        what = "this value of the target's orientation or axis is not a finite number"
        part.reject(findings, wrong, what, "Write a number", column)
        rows.append(np.where(wrong, np.nan, values))
    return np.array(rows)


def _axes(part: Part, columns: list[str], is_stated: bool, findings: Findings) -> Floats | None:
    """Return unit axes from three numbers or a letter, or None if a usual name holds neither."""
    if len(columns) == 3:
        return quaternions.directions(_numbers(part, columns, findings))
    words = part.trials[columns[0]].astype(schema.TEXT).str.strip().str.lower()
    axis = words.map(_LETTERS)
    wrong = (words.notna() & axis.isna()).to_numpy()
    if wrong.any() and not is_stated:
        return None
    what = "this is not an axis of rotation"
    remedy = "Write x, y or z, or -x, -y or -z for the opposite turn"
    part.reject(findings, wrong, what, remedy, columns[0])
    sign = np.where(words.fillna("").str.startswith("-"), -1, 1)
    return np.asarray(sign * targets.unit_vectors(np.asarray(axis.fillna(-1), np.int64)))


def _from_axes(part: Part, axis: Floats, column: str, is_sound: Flags) -> Floats:
    """Return the start, turned about ``axis``, if the direction of that turn is known."""
    trials, traces = part.trials, part.traces
    signed_deg = pd.Series(angles.wrap(trials["target_deg"] - trials["movable_deg"]), trials.index)
    has_plus = trials[column].astype(schema.TEXT).str.contains("+", regex=False).any()
    has_sign = signed_deg.notna().any() or has_plus
    signed_deg = signed_deg.fillna(trials.get(SIGNED, np.nan))
    turn_deg = axis * signed_deg.to_numpy()
    has_sign |= (axis < 0).any() or (signed_deg[signed_deg > -180] < 0).any()
    start = traces.first(traces.quaternions)
    # With no sign anywhere, every target is on the positive side only if every turn goes there.
    made_deg = quaternions.turn_deg(start, traces.final().quaternions)
    has_sides = np.abs(length(turn_deg) - 90) < 89
    telling = has_sides & is_sound & (length(made_deg) > _CLEAR_TURN_DEG)
    telling &= trials["is_match"].to_numpy(bool, na_value=True)
    is_opposite = quaternions.dot(made_deg, turn_deg)[telling] < 0
    if not has_sign and (is_opposite.any() or not telling.any()):
        unknown.mark(trials, has_sides & trials["has_trace"].to_numpy(bool), unknown.NO_SIGN)
        turn_deg[:, has_sides] = np.nan
    return quaternions.multiply(quaternions.from_vectors(turn_deg), start)


def _orientations(
    part: Part, form: str, columns: list[str], layout: Layout, findings: Findings
) -> Floats:
    values = _numbers(part, columns, findings)
    if form == "quaternion":
        for wrong, what, remedy in quaternion_faults(values):
            part.reject(findings, wrong, what, remedy, columns[0])
        return quaternions.directions(values)
    n_empty, what = np.isnan(values).sum(axis=0), "a component of the Euler angles is missing"
    part.reject(findings, (n_empty > 0) & (n_empty < 3), what, "Give all of x, y and z", columns[0])
    if layout.section("units").get("angle") == "rad" and within_a_turn_of_radians(values):
        values = np.degrees(values)
    order = layout.section("trace").get("euler_order", quaternions.UNITY_EULER_ORDER)
    return quaternions.from_euler(values, order)


def add_targets(
    part: Part, layout: Layout, findings: Findings, is_sound: Flags | None = None
) -> None:
    """Add the orientations of target and start, and the disparity where the file gives none.

    ``is_sound`` marks the trials whose traces can be trusted to their end.
    """
    form, found = find_target(part.trials.columns, layout)
    has_start = form != "axis" and set(targets.MOVABLE) <= set(part.trials.columns)
    if not form or (part.traces.orientation is None and not has_start):
        return
    for name in (name for name, column in found.items() if column is None):
        what = f"the target's orientation is incomplete: the component {quoted(name)} is missing"
        remedy = "Log every component, or name the columns under [target] in a layout file"
        raise refuse(what, remedy, file=part.file, kind="layout")
    columns = list(map(str, found.values()))
    if form != "axis":
        target = _orientations(part, form, columns, layout, findings)
    elif (axis := _axes(part, columns, bool(layout.section("target")), findings)) is not None:
        assert is_sound is not None  # only frame logs hold orientations
        target = _from_axes(part, axis, columns[0], is_sound)
    else:
        return
    names = ", ".join(map(quoted, columns))
    findings.note("Target", f"{_FORMS[form]} in {names}", part.file)
    trials = part.trials.assign(**dict(zip(targets.TARGET, target, strict=True)))
    part.trials = targets.with_start(trials, part.traces)
    implied_deg = length(targets.needed_turns_deg(part.trials))
    differs = np.abs(trials["disparity_deg"].to_numpy() - implied_deg) > _DISPARITY_TOLERANCE_DEG
    note_disagreement(part, differs, findings)
