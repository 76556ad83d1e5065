"""A figure's symbolic description, as a probability for every way of spelling it.

A spelling is a chain of the catalogue in one of the 24 stances of a cube. Those stances take the
place of the paper's four quadrants: each is counted from the figure's own lattice, which is the
one of its 24 equal frames that lies nearest to the viewer's.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vrbehavior._utils.arrays import Floats
from vrbehavior.stimuli import chains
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


def spelling_at(place: int) -> str:
    """The spelling at a place in a belief's flattened ``chances``."""
    stance, chain = divmod(place, len(chains.catalogue().spellings))
    return chains.rotated(chains.catalogue().spellings[chain], STANCES[stance])


def backwards_place(place: int) -> int:
    """The place of the same figure, spelled from its other end."""
    known = chains.catalogue()
    stance, chain = divmod(place, len(known.spellings))
    return int(_BACKWARDS[stance] * len(known.spellings) + known.backwards[chain])


def nearest_rotation(matrix: Floats) -> Floats:
    """The rotation nearest to a matrix (3, 3)."""
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left * (1, 1, np.linalg.det(left @ right)) @ right)


def _lattice(directions: Floats, frames: Floats, trust: Floats) -> Floats:
    """Fit three axes to all the arms (Procrustes), starting from the most trusted reading."""
    lattice = nearest_rotation(frames[trust.argmax()])
    arms, weights = directions.reshape(-1, 3), np.repeat(trust, directions.shape[1])
    for _ in range(2):
        own = arms @ lattice
        axes = np.sign(own) * (np.abs(own) == np.abs(own).max(axis=1, keepdims=True))
        lattice = nearest_rotation((arms * weights[:, None]).T @ axes)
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
