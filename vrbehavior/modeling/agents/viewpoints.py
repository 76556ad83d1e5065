"""What four imagined viewpoints say of a trial, after any turn of its movable object."""

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers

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
