"""From a logged angle, stick deflection, quaternion or Euler angles to a trace."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data.traces import SAMPLES_AT_ONCE, Traces, quaternion_faults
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

GAIN_DEG_S = 360.0  # the study's application, at full deflection
COMPONENTS = {"qx": QUATERNION, "rot_x": EULER}  # of the kinds that take several columns

_MAX_DEFLECTION = 1.05
_CENTRED, _SLIGHT = 0.01, 0.3  # deflections
_LONGEST_PLAUSIBLE_FRAME_S = 0.5
_STEPS_TO_JUDGE_BY = 100_000
_FEWEST_VALUES = 8  # an object at rest may well be at (0, 0.6, 0, 0.8)
WHICHEVER = "whichever names your columns of the movable object's rotation"
_FRAME_NUMBERS = (
    "If the column counts frames, give their rate under [trace], as in frame_rate_hz = 72"
)


def claim_unity_columns(fields: Fields, *, yaw_alone: bool = False) -> None:
    """Take rot_x, rot_y and rot_z as the rotation, unless another column holds it.

    With rot_w they are a quaternion. ``yaw_alone`` lets rot_y serve where the others are absent.
    """
    taken = fields.columns.keys() | fields.layout.columns.keys()
    if taken & {*TRACE_KINDS, *QUATERNION}:
        return
    x, y, z, w = (named(fields.sheet, name) for name in (*EULER, "rot_w"))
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
    unit = fields.unit(name, "angle")
    if plain(fields.columns[name]) in ("thumbstickangle", "rotx", "roty"):  # Unity writes degrees
        unit = unit or "deg"
    return fields.degrees(name, values, unit)


def _warn_of_rounding(fields: Fields, parts: Floats) -> None:
    """Warn of quaternions with two decimals or fewer, whose steps of 1° or more look like turns."""
    some = parts[:, :: max(parts.shape[1] // _STEPS_TO_JUDGE_BY, 1)]
    values = pd.unique(some[np.isfinite(some)])
    if len(values) > _FEWEST_VALUES and np.allclose(values, values.round(2), rtol=0, atol=1e-7):
        what = "the quaternions are rounded to two decimals or fewer, so the orientation moves in "
        what += "steps of 1° or more, which can split actions or make false ones"
        remedy = "Log at least five decimals in future. For this log, try --smooth 0.1"
        fields.warn("qx", what, remedy, "rounded")


def read_orientations(fields: Fields, kind: str) -> Floats:
    """Return each row's unit quaternion, or NaN where its cells are empty or are four zeros."""
    parts = np.empty((4, len(fields.sheet.rows)))
    for row, name in zip(parts, COMPONENTS[kind], strict=False):
        row[:] = fields.numbers(name)
    if kind == "qx":
        parts[:, ~parts.any(axis=0)] = np.nan
        for wrong, what, remedy in quaternion_faults(parts):
            fields.reject(kind, wrong, what, remedy)
        _warn_of_rounding(fields, parts)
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


def read_held(fields: Fields) -> Floats | None:
    """Return 1 for the rows in which the object is grabbed, 0 or NaN, if the log says so."""
    column = fields.columns.get("held") or named(fields.sheet, "held")
    if column is None:
        return None
    text = fields.sheet.columns[column]
    distinct = text.unique()
    words = cells.lowered(distinct)
    pressure = cells.numbers(distinct, fields.decimal_marks).values  # a grip runs from 0 to 1
    known = [cells.among(words, TRUE_WORDS), cells.among(words, FALSE_WORDS)]
    held = np.select([*known, (pressure >= 0) & (pressure <= 1)], [1, 0, pressure >= 0.5], np.nan)
    if (unread := np.isnan(held) & ~cells.is_missing(distinct)).any():
        what = f"grabs were not read, as {quoted(words[unread.argmax()])} is neither true nor false"
        remedy = "To analyse grabs, log 1 while the object is held and 0 while it is not"
        fields.findings.warn(what, remedy, fields.sheet.file, column)
        return None
    return np.asarray(held[np.asarray(pc.index_in(text, distinct))])


def _typical_step(traces: Traces) -> float:
    """Return the median time between samples, or NaN where there are no two."""
    n_trials = int(np.searchsorted(np.cumsum(traces.lengths), _STEPS_TO_JUDGE_BY)) + 1
    (some,) = traces.split([slice(0, min(n_trials, len(traces.lengths)))])
    steps = some.steps(some.time_s)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else np.nan


def _warn_of_drift(fields: Fields, stick: Traces, deflection: Floats) -> None:
    """Warn of trials in which the stick is never centred, but stays at one slight deflection."""
    slight = np.where(np.abs(deflection) < _SLIGHT, deflection, 0)
    n_slight = stick.total((np.abs(slight) > _CENTRED).astype(float))
    n_centred = stick.total((np.abs(deflection) <= _CENTRED).astype(float))
    level = stick.total(slight) / np.maximum(n_slight, 1)
    spread = np.sqrt((stick.total(slight**2) / np.maximum(n_slight, 1) - level**2).clip(0))
    rests = (n_slight >= np.maximum(30, 0.4 * stick.lengths)) & (n_centred < n_slight)
    if (rests := rests & (spread < 0.05)).any():
        dead_zone = np.max(np.abs(level[rests]) + 3 * spread[rests]) + 0.02
        what = f"the stick rests at {np.median(level[rests]):.2g} and not at 0, in "
        what += f"{counted(rests.sum(), 'trial')}. That drift was counted as turning the object"
        remedy = layout_lines("trace", f"dead_zone = {dead_zone:.2f} to ignore smaller deflections")
        remedy += ". If you know the dead zone that your program used, write that instead"
        fields.warn("stick", what, remedy, "drift")


def _integrated(fields: Fields, stick: Traces) -> Traces:
    """Integrate a stick's deflection to an angle: each turns the object until the next frame."""
    options = fields.layout.section("trace")
    if "gain_deg_s" not in options:
        what = (
            "the stick's gain was assumed: a full deflection was taken to turn the object at "
            f"{GAIN_DEG_S:g}°/s"
        )
        remedy = layout_lines(
            "trace",
            f"gain_deg_s = {GAIN_DEG_S:g} if that is right, or else your program's own speed",
        )
        fields.warn("stick", what, remedy)
    logged = pd.Series(stick.angle_deg).ffill().to_numpy()
    deflection = np.where(np.abs(logged) > options.get("dead_zone", 0), logged, 0)
    _warn_of_drift(fields, stick, deflection)
    held, elapsed_s = np.roll(deflection, 1), stick.steps(stick.time_s)
    frame_s = np.nan_to_num(_typical_step(stick), nan=LONGEST_FRAME_S)
    rests = elapsed_s > max(LONGEST_FRAME_S, 2 * frame_s)
    if n_rests := int(np.count_nonzero(held[rests])):
        what = f"the stick was deflected before {counted(n_rests, 'gap')} in the log, and the "
        what += "object was taken to stand still in each gap"
        remedy = "If it kept turning, the angles are too small. To avoid that, log every frame"
        fields.warn("stick", what, remedy)
    steps_deg = held * np.where(rests, frame_s, elapsed_s) * options.get("gain_deg_s", GAIN_DEG_S)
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
