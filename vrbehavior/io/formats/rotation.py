"""From a logged angle, stick deflection, quaternion or Euler angles to a trace."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data.traces import PAPER_GAIN_DEG_S, SAMPLES_AT_ONCE, Traces, quaternion_faults
from vrbehavior.errors import counted, quoted
from vrbehavior.io.formats import times
from vrbehavior.io.layout.columns import (
    EULER,
    QUATERNION,
    TRACE_KINDS,
    layout_lines,
    named,
    toml_text,
)
from vrbehavior.io.layout.fields import FALSE_WORDS, TRUE_WORDS, Fields
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import plain
from vrbehavior.quality.sessions import LONGEST_FRAME_S

COMPONENTS = {"qx": QUATERNION, "rot_x": EULER}  # of the kinds that take several columns

_MAX_DEFLECTION = 1.05
_GRIPPED, _LET_GO = 0.5, 0.3  # pressures: a grip that wavers about one threshold is one grab
_W_NAMES = ("rot_w", "w", "qw", "rotation_w", "quat_w")
_CENTRED, _SLIGHT = 0.01, 0.3  # deflections
_FEW_TURNS_RAD = 15.0
_LONGEST_PLAUSIBLE_FRAME_S = 0.5
_STEPS_TO_JUDGE_BY = 100_000
_FEWEST_VALUES = 8  # an object at rest may well be at (0, 0.6, 0, 0.8)
WHICHEVER = "whichever names your columns of the movable object's rotation"
_FRAME_NUMBERS = (
    "If the column counts frames, give their rate under [trace], as in frame_rate_hz = 72"
)


def _fourth_component(fields: Fields, xyz: list[str | None]) -> str | None:
    """Return the column that makes a quaternion of rot_x, rot_y and rot_z, if there is one."""
    for name in _W_NAMES:
        w = named(fields.sheet, name)
        if w and name != "w":
            return w
        if w and all(xyz):  # it could as well be a width
            heads = (fields.sheet.columns[str(column)][:1000] for column in (*xyz, w))
            norm = quaternions.length(np.array([cells.numbers(h, ",_").values for h in heads]))
            if (np.abs(norm - 1) < 0.1).sum() >= (norm > 0).sum() / 2:
                return w
    return None


def claim_unity_columns(fields: Fields, *, yaw_alone: bool = False) -> None:
    """Take rot_x, rot_y and rot_z as the rotation, unless another column holds it.

    Beside rot_w or w they are a quaternion. ``yaw_alone`` lets rot_y serve without the others.
    """
    taken = fields.columns.keys() | fields.layout.columns.keys()
    if taken & {*TRACE_KINDS, "qy", "qz"}:
        return
    x, y, z = (named(fields.sheet, name) for name in EULER)
    w = _fourth_component(fields, [x, y, z])
    found = dict(zip(QUATERNION if w else EULER, (x, y, z, w), strict=False))
    if yaw_alone and y and not (w or (x and z)):
        fields.columns["angle"] = y
    elif sum(map(bool, found.values())) >= 2:
        fields.columns |= {name: column for name, column in found.items() if column}


def kinds_in(fields: Fields) -> list[str]:
    """Return those of ``TRACE_KINDS`` of which a sheet holds any column."""
    return [kind for kind in TRACE_KINDS if fields.columns.keys() & COMPONENTS.get(kind, [kind])]


def naming_lines(fields: Fields, kinds: Iterable[str]) -> str:
    """Write the remedy that names the columns of some of ``TRACE_KINDS`` in a layout file."""
    lines = {kind: f"{kind} = {toml_text(fields.columns.get(kind, '...'))}" for kind in TRACE_KINDS}
    lines["qx"] = 'quaternion = ["qx", "qy", "qz", "qw"]'
    lines["rot_x"] = 'euler = ["rot_x", "rot_y", "rot_z"]'
    return layout_lines("columns", *(lines[kind] for kind in kinds))


def kind_of(fields: Fields) -> str:
    """Return which of ``TRACE_KINDS`` a sheet holds. It must hold exactly one, and a time."""
    kinds = kinds_in(fields)
    kinds = [kind for kind in kinds if kind in fields] or kinds
    if len(kinds) != 1:
        which = "several columns could" if kinds else "no column is known to"
        remedy = f"{naming_lines(fields, kinds or TRACE_KINDS)}, {WHICHEVER}"
        raise fields.sheet.error(f"{which} hold the object's rotation", remedy, kind="layout")
    (kind,) = kinds
    if absent := [name for name in COMPONENTS.get(kind, ()) if name not in fields]:
        names = " and ".join(quoted(fields.layout.columns.get(name, name)) for name in absent)
        what = f"the object's orientation is incomplete: the component {names} is missing"
        remedy = (
            "Log every component. If the log has them all, name them. "
            f"{naming_lines(fields, kinds)}, with your columns' names"
        )
        raise fields.sheet.error(what, remedy, kind="layout")
    if "time" not in fields:
        what = "no column is known to hold the time of each frame"
        remedy = layout_lines("columns", 'time = "..." with the name of that column')
        raise fields.sheet.error(what, f"{remedy}. {_FRAME_NUMBERS}", kind="layout")
    return kind


def _degrees(fields: Fields, name: str, values: Floats) -> Floats:
    unit, column = fields.unit(name, "angle"), plain(fields.columns[name])
    if unit is None:
        low, high = np.fmin.reduce(values, None, initial=0), np.fmax.reduce(values, None, initial=0)
        # Unity writes degrees from 0 to 360. Small negative values are radians, or a quaternion's.
        if column == "thumbstickangle" or (column in ("rotx", "roty") and not -np.pi <= low < -0.1):
            fields.record_unit(name, unit := "deg", "as Unity logs them")
        elif 2 * np.pi < max(high, -low) < _FEW_TURNS_RAD:
            what = (
                "no angle in this column is above 15, so the angles may be radians and not degrees"
            )
            lines = 'angle = "rad" if so,', 'angle = "deg" if they really are degrees'
            raise fields.error(name, what, layout_lines("units", *lines))
    return fields.degrees(name, values, unit)


def _check_rounding(fields: Fields, parts: Floats) -> None:
    """Refuse quaternions with one decimal, as Unity prints them, and point out two decimals."""
    some = parts[:, :: max(parts.shape[1] // _STEPS_TO_JUDGE_BY, 1)]
    values = pd.unique(some[np.isfinite(some)])
    if len(values) <= _FEWEST_VALUES:
        return
    remedy = "Log each of the four components with at least five decimals"
    if np.allclose(values, values.round(1), rtol=0, atol=1e-7):
        what = "the quaternions have one decimal, so the orientation moves in steps of over 10°"
        raise fields.error("qx", f"{what}, in which no actions can be found", remedy, kind="")
    if np.allclose(values, values.round(2), rtol=0, atol=1e-7):
        what = "the quaternions have two decimals, so angles are precise to about 1°"
        fields.warn("qx", what, f"{remedy} in future", "rounded")


def read_orientations(fields: Fields, kind: str) -> Floats:
    """Return each row's unit quaternion, or NaN where its cells are empty or are four zeros."""
    parts = np.empty((4, len(fields.sheet.rows)))
    for row, name in zip(parts, COMPONENTS[kind], strict=False):
        row[:] = fields.numbers(name)
    if kind == "qx":
        parts[:, ~parts.any(axis=0)] = np.nan
        for wrong, what, remedy in quaternion_faults(parts):
            fields.reject(kind, wrong, what, remedy)
        _check_rounding(fields, parts)
        parts /= quaternions.length(parts)
        return parts
    xyz_deg = _degrees(fields, kind, parts[:3])
    n_empty, what = np.isnan(xyz_deg).sum(axis=0), "one or two of the Euler angles are missing"
    fields.reject(kind, (n_empty > 0) & (n_empty < 3), what, "Fill in all three, or empty them all")
    order = fields.layout.section("trace").get("euler_order", quaternions.UNITY_EULER_ORDER)
    for start in range(0, parts.shape[1], SAMPLES_AT_ONCE):
        rows = slice(start, start + SAMPLES_AT_ONCE)
        parts[:, rows] = quaternions.from_euler(xyz_deg[:, rows], order)
    return parts


def read_held(fields: Fields, starts: Integers) -> Floats | None:
    """Return 1 for the rows in which the object is grabbed, 0 or NaN, if the log says so."""
    column = fields.columns.get("held") or named(fields.sheet, "held")
    if column is None:
        return None
    text = fields.sheet.columns[column]
    distinct = text.unique()
    words = cells.lowered(distinct)
    pressure = cells.numbers(distinct, fields.decimal_marks).values  # a grip runs from 0 to 1
    known = [cells.among(words, TRUE_WORDS), cells.among(words, FALSE_WORDS)]
    levels = np.select([*known, (pressure >= 0) & (pressure <= 1)], [1, 0, pressure], np.nan)
    if (unread := np.isnan(levels) & ~cells.is_missing(distinct)).any():
        what = f"the value {quoted(words[unread.argmax()])} does not say whether the object is held"
        remedy = (
            "Log 1 while the object is held and 0 while it is not. If the column means something "
            f"else, write ignore = [{toml_text(column)}] at the top of a layout file (--layout)"
        )
        raise fields.sheet.error(what, remedy, column, "layout")
    fields.findings.read_as("held", column, fields.sheet.file, "")
    level = levels[np.asarray(pc.index_in(text, distinct))]
    if not ((levels > 0) & (levels < 1)).any():
        return np.asarray(level)
    how = f"as a pressure that grabs from {_GRIPPED:g} and lets go below {_LET_GO:g}"
    fields.findings.read_as("held", column, fields.sheet.file, how)
    is_decided = (level >= _GRIPPED) | (level < _LET_GO)
    is_decided[starts[starts < len(level)]] = True
    deciding = np.maximum.accumulate(np.arange(len(level)) * is_decided)
    return np.where(np.isnan(level), np.nan, level[deciding] >= _GRIPPED)


def _typical_step(traces: Traces) -> float:
    """Return the median time between samples, or NaN where there are no two."""
    n_trials = int(np.searchsorted(np.cumsum(traces.lengths), _STEPS_TO_JUDGE_BY)) + 1
    (some,) = traces.split([slice(0, min(n_trials, len(traces.lengths)))])
    steps = some.steps(some.time_s)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else np.nan


def _refuse_drift(fields: Fields, stick: Traces, deflection: Floats) -> None:
    """Refuse a stick that rests off centre: only the program knew whether that turned anything."""
    slight = np.where(np.abs(deflection) < _SLIGHT, deflection, 0)
    n_slight = stick.total((np.abs(slight) > _CENTRED).astype(float))
    n_centred = stick.total((np.abs(deflection) <= _CENTRED).astype(float))
    level = stick.total(slight) / np.maximum(n_slight, 1)
    spread = np.sqrt((stick.total(slight**2) / np.maximum(n_slight, 1) - level**2).clip(0))
    rests = (n_slight >= np.maximum(30, 0.4 * stick.lengths)) & (4 * n_centred < n_slight)
    if (rests := rests & (spread < 0.05) & (np.abs(level) > _CENTRED)).any():
        dead_zone = np.max(np.abs(level[rests]) + 3 * spread[rests]) + 0.02
        what = (
            f"the stick rests at {np.median(level[rests]):.2g} and not at 0, in "
            f"{counted(rests.sum(), 'trial')}, and it is not known whether that turned the object"
        )
        lines = (
            f"dead_zone = {dead_zone:.2f} to ignore smaller deflections,",
            "dead_zone = 0 if it did",
        )
        remedy = f"{layout_lines('trace', *lines)}. Best is the dead zone that your program used"
        raise fields.error("stick", what, remedy)


def _integrated(fields: Fields, stick: Traces) -> Traces:
    """Integrate a stick's deflection: each turns the object until the next frame.

    The angles are those of the paper's gain, until a later step knows each trial's own.
    """
    dead_zone = fields.layout.section("trace").get("dead_zone")
    logged = pd.Series(stick.angle_deg).ffill().to_numpy()
    deflection = np.where(np.abs(logged) > (dead_zone or 0), logged, 0)
    if dead_zone is None:
        _refuse_drift(fields, stick, deflection)
    fields.read_as("stick", f"as a deflection with a dead zone of {dead_zone or 0:g}")
    elapsed_s = stick.steps(stick.time_s)
    frame_s = np.nan_to_num(_typical_step(stick), nan=LONGEST_FRAME_S)
    # In a log of movement alone a gap is a rest. In any other it makes the trial unknown.
    elapsed_s[elapsed_s > max(LONGEST_FRAME_S, 2 * frame_s)] = frame_s
    steps_deg = np.roll(deflection, 1) * elapsed_s * PAPER_GAIN_DEG_S
    trial = stick.per_sample(np.arange(len(stick.lengths)))
    angle_deg = pd.Series(steps_deg).groupby(trial).cumsum().to_numpy()
    return replace(stick, angle_deg=np.where(np.isnan(stick.angle_deg), np.nan, angle_deg))


def sample_faults(raw: Traces, kind: str) -> Iterator[tuple[str, Flags, str, str]]:
    """Yield each check's field, failing samples, fault and remedy."""
    for column, wrong, what, remedy in raw.faults():
        yield "time" if column == "time" else kind, wrong, what, remedy
    if kind == "stick":
        what = "the stick's deflection is outside -1 to 1"
        remedy = "Divide the column by its value at full deflection"
        yield kind, np.abs(raw.angle_deg) > _MAX_DEFLECTION, what, remedy


def in_degrees(fields: Fields, raw: Traces, kind: str) -> Traces:
    """Convert logged samples to seconds and degrees. Invalid trials lose theirs."""
    if fields.faults:
        raw = raw.without(raw.per_sample(np.isin(np.arange(len(raw.lengths)), list(fields.faults))))
    step = _typical_step(raw)
    if "frame_rate_hz" in fields.layout.section("trace"):
        if step < 1:
            what = "the layout file gives a frame rate, but this column holds no frame numbers"
            raise fields.error("time", what, "Remove frame_rate_hz from the layout file")
    elif fields.unit("time", "time") is None and step > _LONGEST_PLAUSIBLE_FRAME_S:
        what = f"frames are typically {step:g} apart, which looks like milliseconds or frame counts"
        remedy = layout_lines(
            "units",
            'time = "ms" if the times are milliseconds,',
            'time = "s" if they really are seconds',
        )
        raise fields.error("time", what, f"{remedy}. {_FRAME_NUMBERS}")
    traces = replace(raw, time_s=times.in_seconds(fields, "time", raw.time_s))
    if kind == "stick":
        return _integrated(fields, traces)
    if kind == "angle":
        return replace(traces, angle_deg=_degrees(fields, kind, traces.angle_deg))
    return traces
