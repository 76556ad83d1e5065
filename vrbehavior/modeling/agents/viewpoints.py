"""What four imagined viewpoints say of a trial, after any turn of its movable object."""

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.schema import require
from vrbehavior.stimuli.trial_lists import require_vertical

N_TURNS = 32  # a turn is seen as the nearest of these
STEP_DEG = 360 / N_TURNS
VIEWPOINT_STEPS = np.array([0, 2, 4, 6])  # 0, 22.5, 45 and 67.5°

_QUARTER_TURNS = np.array([1, 1j, -1, -1j])


def nearest_step(turned_deg: Floats) -> Integers:
    """Return the nearest of the steps, from 0 to ``N_TURNS`` - 1."""
    return np.rint(turned_deg / STEP_DEG).astype(np.int64) % N_TURNS


def mean_turn_deg(quarter_turns: Integers) -> Floats:
    """Return the circular mean over the last axis. Turns that cancel give 0."""
    return np.asarray(np.angle(_QUARTER_TURNS[quarter_turns].sum(axis=-1), deg=True))


def perfect_looks(stimuli: pd.DataFrame) -> Floats:
    """Return the looks (pair, 2, step) of networks that follow the Quadrant Hypothesis exactly.

    After each step of turning, a look gives the mean rotation that the viewpoints ask for, and
    the evidence for "same". That is 0 unless a viewpoint has both views in one quadrant.
    """
    require_vertical(stimuli, "this agent")
    require(stimuli, ["target_deg", "movable_deg", "is_match"], "Fitting neural-noisy")
    target_deg, movable_deg = stimuli[["target_deg", "movable_deg"]].to_numpy().T[..., None, None]
    steps = np.arange(N_TURNS)[:, None] + VIEWPOINT_STEPS
    target = angles.quadrant(target_deg + STEP_DEG * VIEWPOINT_STEPS)
    apart = (target - angles.quadrant(movable_deg + STEP_DEG * steps)).astype(np.int64) % 4
    truth = np.where(stimuli["is_match"].to_numpy(bool), 1.0, -1.0)[:, None]
    return np.stack([mean_turn_deg(apart), truth * (apart == 0).any(axis=-1)], axis=1)
