"""The turn that separates the object from its target: at the start, and at any sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vrbehavior._utils import angles, quaternions
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data import unknown
from vrbehavior.data.resampling import signed_length
from vrbehavior.data.traces import FREE, ON_AXIS_DEG, Traces, Y

AXIS = ["axis_x", "axis_y", "axis_z"]
TARGET = [f"target_{part}" for part in quaternions.PARTS]
MOVABLE = [f"movable_{part}" for part in quaternions.PARTS]

_ROUNDED_DEG = 0.15  # the error of two quaternions with three decimals


def rows_of(table: pd.DataFrame, columns: Sequence[str]) -> Floats:
    """Return some columns as the rows of an array. One that is absent, or text, is NaN."""
    numeric = table.loc[:, table.columns.intersection(list(columns))].select_dtypes("number")
    return numeric.reindex(columns=list(columns)).to_numpy(float, na_value=np.nan).T


def unit_vectors(axis: Integers) -> Floats:
    """Return the unit vectors of ``X``, ``Y`` and ``Z``, and NaN for ``FREE``."""
    return np.column_stack([np.eye(3), np.full(3, np.nan)])[:, axis]


def with_start(trials: pd.DataFrame, traces: Traces) -> pd.DataFrame:
    """Give trials with a target orientation their first frame, and any disparity that they lack."""
    target = rows_of(trials, TARGET)
    if np.isnan(target).all():
        return trials
    start = rows_of(trials, MOVABLE)
    if traces.orientation is not None:
        first = traces.first(traces.orientation)
        is_trusted = ~np.isnan(first[0]) & trials["has_trace"].to_numpy(bool)
        start = np.where(is_trusted, first, start)
    turn_deg = quaternions.length(quaternions.turn_deg(start, target))
    if not (np.abs(turn_deg - turn_deg.round()) > _ROUNDED_DEG).any():
        turn_deg = turn_deg.round()  # a design's levels stay levels, however the log rounded them
    disparity_deg = trials["disparity_deg"].fillna(pd.Series(turn_deg.round(6), trials.index))
    return trials.assign(disparity_deg=disparity_deg, **dict(zip(MOVABLE, start, strict=True)))


def needed_turns_deg(trials: pd.DataFrame, axis: Integers | None = None) -> Floats:
    """Return the rotation vector of each trial's shortest turn to its target, or NaN.

    Without orientations it lies along the ``axis`` that the trial keeps to, by default Y.
    """
    turn = quaternions.turn_deg(rows_of(trials, MOVABLE), rows_of(trials, TARGET))
    about_axis = unit_vectors(np.full(len(trials), Y) if axis is None else axis)
    about_axis *= angles.wrap(trials["target_deg"] - trials["movable_deg"])
    return np.where(np.isnan(turn[0]), about_axis, turn).round(6)


def remaining_deg(trials: pd.DataFrame, traces: Traces) -> Floats:
    """Return the angle from the target to each sample: signed about X, Y or Z, else positive."""
    if (lacking := unknown.lacks_target(trials)).any():
        angles_deg = remaining_deg(trials.drop(columns=unknown.COLUMN), traces)
        return np.where(traces.per_sample(lacking), np.nan, angles_deg)
    axis = traces.per_sample(traces.axes)
    movable, target = (traces.per_sample(trials[name]) for name in ("movable_deg", "target_deg"))
    by_angles = np.where(axis == FREE, np.nan, angles.wrap(movable + traces.angle_deg - target))
    if traces.orientation is None or TARGET[0] not in trials:
        return by_angles
    goal = np.repeat(rows_of(trials, TARGET), traces.lengths, axis=1)
    turn = quaternions.turn_deg(goal, traces.orientation)
    # An object that has not moved keeps to every axis, and so to the target's.
    unmoved = (np.abs(traces.angle_deg) < ON_AXIS_DEG) & (axis != FREE)
    axis = np.where(unmoved, np.abs(turn).argmax(axis=0), axis)
    off_axis_deg = quaternions.length(turn * (1 - unit_vectors(axis)))
    by_orientations = signed_length(turn, np.where(off_axis_deg < ON_AXIS_DEG, axis, FREE))
    return np.where(np.isnan(goal[3]), by_angles, by_orientations)
