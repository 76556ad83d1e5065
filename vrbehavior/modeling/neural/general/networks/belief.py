"""A figure's symbolic description, as a probability for every way of spelling it.

A spelling is a chain of the catalogue in one of the 24 stances of a cube. Those stances take the
place of the paper's four quadrants: each is counted from the figure's own lattice, which is the
one of its 24 equal frames that lies nearest to the viewer's.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vrbehavior._utils.arrays import Floats
from vrbehavior.stimuli import chains, shapes
from vrbehavior.stimuli.chains import STANCES

_FLAT_STANCES = STANCES.reshape(-1, 9)


def nearest_stance(frames: Floats) -> NDArray[np.intp]:
    """The position in ``STANCES`` of the rotation nearest to each matrix (..., 3, 3)."""
    return np.asarray((frames.reshape(*frames.shape[:-2], 9) @ _FLAT_STANCES.T).argmax(axis=-1))


UPRIGHT = int(nearest_stance(np.eye(3)))
AFTER_TURN = nearest_stance(STANCES[:, None] @ STANCES)  # (turn, stance before)
# Read from the other end, the second arm points down and the third to the left.
_BACKWARDS = nearest_stance(STANCES @ np.array([[0, -1, 0], [-1, 0, 0], [0, 0, -1]]))


@dataclass(frozen=True)
class Belief:
    """``chances`` is (stance, chain), and sums to 1. ``lattice`` turns stances into the view."""

    chances: NDArray[np.float32]
    lattice: Floats

    @cached_property
    def spelling(self) -> str:
        """The likeliest description, from the end that makes it first in the alphabet."""
        stance, chain = np.unravel_index(self.chances.argmax(), self.chances.shape)
        steps = chains.rotated(chains.catalogue().spellings[chain], STANCES[stance])
        return min(steps, shapes.backwards(steps))


def _nearest_rotation(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left * (1, 1, np.linalg.det(left @ right)) @ right)


def _lattice(directions: Floats, frames: Floats, trust: Floats) -> Floats:
    """Fit three axes to all the arms (Procrustes), starting from the most trusted reading."""
    lattice = _nearest_rotation(frames[trust.argmax()])
    arms, weights = directions.reshape(-1, 3), np.repeat(trust, directions.shape[1])
    for _ in range(2):
        own = arms @ lattice
        axes = np.sign(own) * (np.abs(own) == np.abs(own).max(axis=1, keepdims=True))
        lattice = _nearest_rotation((arms * weights[:, None]).T @ axes)
    return np.asarray(lattice @ STANCES[nearest_stance(lattice)].T)


def belief_of(directions: Floats, trust: Floats, chances: NDArray[np.float32]) -> Belief:
    """Pool readings, each with arms (arm, xyz) and a probability for each chain."""
    second, third = directions[:, 1], directions[:, 2]
    frames = np.stack([second, third, np.cross(second, third)], axis=-1)
    lattice = _lattice(directions, frames, trust)
    stance = nearest_stance(lattice.T @ frames)
    pooled = ((np.arange(len(STANCES))[:, None] == stance) * trust).astype(np.float32) @ chances
    pooled += pooled[_BACKWARDS].take(chains.catalogue().backwards, axis=1)
    return Belief(pooled / pooled.sum(), lattice)
