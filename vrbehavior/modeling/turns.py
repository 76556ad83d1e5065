"""An agent's actions as turns in 3D, with the signs and residuals that people's have."""

import numpy as np
import pandas as pd

from vrbehavior._utils import angles, quaternions
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data import targets
from vrbehavior.data.resampling import signed_length
from vrbehavior.data.traces import FREE, ON_AXIS_DEG, Y
from vrbehavior.modeling.agent import Columns, column


def kept_axis(extent_deg: Floats) -> Integers:
    """Return X, Y or Z where a trial turns about no other, given how far it turns about each."""
    axis = np.where(extent_deg.any(axis=0), extent_deg.argmax(axis=0), Y)
    off_axis_deg = quaternions.length(extent_deg * (1 - targets.unit_vectors(axis)))
    return np.where(off_axis_deg < ON_AXIS_DEG, axis, FREE)


def _default_axes(stimuli: pd.DataFrame, needed_deg: Floats) -> Floats:
    """Return the axis of an action that names none. See ``Agent.act``."""
    against = (
        angles.wrap(column(stimuli, "target_deg") - column(stimuli, "movable_deg")).round(6) < 0
    )
    axes = quaternions.directions(needed_deg) * np.where(against, -1, 1)
    return np.where(quaternions.length(axes) > 0, axes, targets.unit_vectors(np.array([Y])))


def in_three_dimensions(stimuli: pd.DataFrame, actions: Columns) -> tuple[Columns, Floats]:
    """Return the actions' amplitudes and unit axes, and each trial's residual.

    Both are signed where a trial keeps to X, Y or Z, and positive otherwise. The residual is the
    angle of (qₙ ··· q₁) · needed⁻¹, for the actions' rotations q and the turn to the target.
    """
    trial, n_trials = actions["stimulus"], len(stimuli)
    needed_deg = targets.needed_turns_deg(stimuli)
    axes = _default_axes(stimuli, needed_deg)[:, trial]
    if targets.AXIS[0] in actions:
        given = quaternions.directions(np.array([actions[name] for name in targets.AXIS]))
        axes = np.where(np.isnan(given), axes, given)
    turns_deg = axes * actions["amplitude_deg"]
    extent_deg = np.array([np.bincount(trial, np.abs(part), n_trials) for part in turns_deg], float)
    axis = kept_axis(extent_deg)[trial]
    amplitude_deg = signed_length(turns_deg, axis)
    axes = axes * np.where(amplitude_deg * actions["amplitude_deg"] < 0, -1, 1)

    left, steps = quaternions.from_vectors(-needed_deg), quaternions.from_vectors(turns_deg)
    number = np.arange(len(trial)) - np.searchsorted(trial, trial)
    for nth in range(number.max(initial=-1) + 1):
        at = np.flatnonzero(number == nth)
        left[:, trial[at]] = quaternions.multiply(steps[:, at], left[:, trial[at]])
    common_axis = kept_axis(extent_deg + np.abs(needed_deg))
    residual_deg = signed_length(quaternions.to_vectors(left), common_axis)
    columns = dict(zip(targets.AXIS, axes + 0.0, strict=True))
    return columns | {"amplitude_deg": amplitude_deg}, residual_deg
