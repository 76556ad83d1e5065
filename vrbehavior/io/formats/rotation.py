"""From a logged angle, quaternion or stick deflection to an unwrapped angle in degrees."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior._utils.angles import wrap
from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data.traces import Traces
from vrbehavior.io.layout.columns import QUATERNION, TRACE_KINDS, layout_lines, toml_text
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.sheets.sheet import plain

GAIN_DEG_S = 360.0  # the study's application, at full deflection
LONGEST_FRAME_S = 0.1  # a longer wait between samples is a rest, not a few dropped frames

_MAX_DEFLECTION = 1.05
_LONGEST_PLAUSIBLE_FRAME_S = 0.5
_STEPS_TO_JUDGE_BY = 100_000

Reject = Callable[[str, Flags, str, str], None]


def kind_of(fields: Fields) -> str:
    """Return which of ``TRACE_KINDS`` a sheet holds. It must hold exactly one, and a time."""
    kinds = [kind for kind in TRACE_KINDS if kind in fields]
    lines = {kind: f"{kind} = {toml_text(fields.columns.get(kind, '...'))}" for kind in TRACE_KINDS}
    lines["qx"] = 'quaternion = ["qx", "qy", "qz", "qw"]'
    if len(kinds) != 1:
        what = f"{'several columns could' if kinds else 'no column is known to'} hold the rotation"
        raise fields.sheet.error(
            what, layout_lines("columns", *map(lines.__getitem__, kinds or lines)), kind="layout"
        )
    if kinds == ["qx"] and not all(name in fields for name in QUATERNION):
        raise fields.sheet.error(
            "the quaternion lacks a column", layout_lines("columns", lines["qx"]), kind="layout"
        )
    if "time" not in fields:
        what = "no column is known to hold the samples' times"
        raise fields.sheet.error(what, layout_lines("columns", 'time = "..."'), kind="layout")
    return kinds[0]


def typical_step(traces: Traces) -> float:
    """Return the median time between samples, or NaN where there are no two."""
    n_trials = int(np.searchsorted(np.cumsum(traces.lengths), _STEPS_TO_JUDGE_BY)) + 1
    (some,) = traces.split([slice(0, min(n_trials, len(traces.lengths)))])
    steps = some.steps(some.time_s)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else np.nan


def yaw_deg(quaternion: list[Floats], traces: Traces) -> Floats:
    """Return the turn about Y, up to a constant. SciPy's Euler angles fail on a tilted object."""
    x, y, z, w = quaternion
    # A turn about y rotates the pairs (w, y) and (x, -z) alike. Upside down, the first is zero.
    upside_down = traces.per_sample(np.hypot(traces.first(w), traces.first(y)) < 0.5)
    half_turn: Floats = np.arctan2(np.where(upside_down, -z, y), np.where(upside_down, x, w))
    return np.degrees(2 * half_turn) % 360


def warn_of_other_axes(fields: Fields, quaternion: list[Floats], yaw: Traces) -> None:
    """Warn if the object turns mostly about X or Z, where it would seem not to move."""
    head = slice(_STEPS_TO_JUDGE_BY)
    parts = np.stack([part[head] for part in quaternion])
    # q and -q are one rotation. For small steps, the chord between two is half the angle.
    chords = np.minimum(
        *(np.linalg.norm(parts[:, 1:] - sign * parts[:, :-1], axis=0) for sign in (1, -1))
    )
    within_trial = yaw.per_sample(np.arange(len(yaw.lengths)))[head]
    counted = (np.diff(within_trial) == 0) & ~np.isnan(chords)
    total_deg = np.degrees(2 * chords[counted].sum())
    if total_deg > 10 and np.abs(wrap(np.diff(yaw.angle_deg[head])))[counted].sum() < total_deg / 4:
        what = "the object turns mostly about another axis than Y, and only Y is measured"
        remedy = "To measure another, swap its column with y in the layout's quaternion"
        fields.findings.warn(what, remedy, fields.sheet.file)


def _integrated(fields: Fields, stick: Traces) -> Traces:
    """Integrate a stick's deflection to an angle: each turns the object until the next frame."""
    options = fields.layout.section("trace")
    deflection = np.where(np.abs(stick.angle_deg) > options.get("dead_zone", 0), stick.angle_deg, 0)
    held, elapsed_s = np.roll(deflection, 1), stick.steps(stick.time_s)
    frame_s = np.nan_to_num(typical_step(stick), nan=LONGEST_FRAME_S)
    rests = elapsed_s > max(LONGEST_FRAME_S, 2 * frame_s)
    if n_rests := np.count_nonzero(held[rests]):
        what = f"the stick was deflected before {n_rests:,} gaps in the log, each taken as a rest"
        fields.findings.warn(
            what, "Log every frame to be sure", fields.sheet.file, fields.columns["stick"]
        )
    steps_deg = held * np.where(rests, frame_s, elapsed_s) * options.get("gain_deg_s", GAIN_DEG_S)
    trial = stick.per_sample(np.arange(len(stick.lengths)))
    return replace(stick, angle_deg=pd.Series(steps_deg).groupby(trial).cumsum().to_numpy())


def in_degrees(fields: Fields, raw: Traces, reject: Reject) -> Traces:
    """Check logged samples, and convert them to seconds and degrees. Invalid trials lose theirs."""
    kind = kind_of(fields)
    for column, wrong, what, remedy in raw.faults():
        reject("time" if column == "time" else kind, wrong, what, remedy)
    if kind == "stick":
        what, remedy = "a deflection is outside -1 to 1", "Divide the column by its full deflection"
        reject(kind, np.abs(raw.angle_deg) > _MAX_DEFLECTION, what, remedy)
    if fields.faults:
        raw = raw.without(raw.per_sample(np.isin(np.arange(len(raw.lengths)), list(fields.faults))))
    unit = fields.unit("time", "time")
    if unit is None and (step := typical_step(raw)) > _LONGEST_PLAUSIBLE_FRAME_S:
        why = f"samples are typically {step:g} apart, which looks like milliseconds"
        raise fields.doubt_unit("time", "time", why, ("ms", "s"))
    traces = replace(raw, time_s=raw.time_s / 1000) if unit == "ms" else raw
    if kind == "stick":
        return _integrated(fields, traces)
    if kind == "angle":
        unit = fields.unit(kind, "angle")
        if plain(fields.columns[kind]) in ("thumbstickangle", "roty"):  # Unity writes degrees
            unit = unit or "deg"
        traces = replace(traces, angle_deg=fields.degrees(kind, traces.angle_deg, unit))
    return traces.unwrapped()
