"""What four imagined viewpoints say of a trial, after any turn of its movable object."""

from typing import Protocol

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.schema import require

N_TURNS = 32  # a turn is seen as the nearest of these
STEP_DEG = 360 / N_TURNS
VIEWPOINT_STEPS = np.array([0, 2, 4, 6])  # 0, 22.5, 45 and 67.5°

_QUARTER_TURNS = np.array([1, 1j, -1, -1j])


class Looks(Protocol):
    """The looks at one table of stimuli."""

    def turn_deg(self, trial: Integers, turned_deg: Floats) -> Floats:
        """Return, for some rows, the mean of the rotations that the viewpoints ask for."""

    def evidence(self, trial: Integers, turned_deg: Floats) -> Floats:
        """Return a value above 0 for "same", below for "mirror", and 0 for no idea."""


def nearest_step(turned_deg: Floats) -> Integers:
    """Return the nearest of the steps, from 0 to ``N_TURNS`` - 1."""
    return np.rint(turned_deg / STEP_DEG).astype(np.int64) % N_TURNS


def mean_turn_deg(quarter_turns: Integers) -> Floats:
    """Return the circular mean over the last axis. Turns that cancel give 0."""
    return np.asarray(np.angle(_QUARTER_TURNS[quarter_turns].sum(axis=-1), deg=True))


class PerfectLooks:
    """Networks that never err: each viewpoint follows the Quadrant Hypothesis."""

    def __init__(self, stimuli: pd.DataFrame) -> None:
        require(stimuli, ["target_deg", "movable_deg", "is_match"], "Fitting neural-noisy")
        self._target = self._step_of(stimuli["target_deg"].to_numpy())
        self._movable = self._step_of(stimuli["movable_deg"].to_numpy())
        self._truth = np.where(stimuli["is_match"].to_numpy(bool), 1.0, -1.0)

    @staticmethod
    def _step_of(azimuth_deg: Floats) -> Integers:
        """Return the step of 11.25° that holds each azimuth. Each 8 make up a quadrant."""
        return np.ceil((azimuth_deg + 45) / STEP_DEG).astype(np.int64) - 1

    def _quarter_turns(self, trial: Integers, turned_deg: Floats) -> Integers:
        target, movable = self._target[trial], self._movable[trial] + nearest_step(turned_deg)
        quadrants = [
            (step[:, None] + VIEWPOINT_STEPS) // (N_TURNS // 4) for step in (target, movable)
        ]
        return np.asarray((quadrants[0] - quadrants[1]) % 4)

    def turn_deg(self, trial: Integers, turned_deg: Floats) -> Floats:
        """See ``Looks``."""
        return mean_turn_deg(self._quarter_turns(trial, turned_deg))

    def evidence(self, trial: Integers, turned_deg: Floats) -> Floats:
        """See ``Looks``. Only a viewpoint that has both views in one quadrant can tell."""
        can_tell = (self._quarter_turns(trial, turned_deg) == 0).any(axis=1)
        return np.asarray(self._truth[trial] * can_tell)
