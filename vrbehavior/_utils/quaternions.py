"""Rotations as arrays with a row for each of x, y, z and w, and a column for each rotation.

A rotation vector has three rows: its axis times its angle in degrees. SciPy's ``Rotation`` gives
the same numbers, but takes longer to compose the frames of a log than pandas takes to read them.
"""

import numpy as np

from vrbehavior._utils.arrays import Floats

PARTS = ("qx", "qy", "qz", "qw")
UNITY_EULER_ORDER = "zxy"


def length(vectors: Floats) -> Floats:
    """Return the length of each column."""
    if len(vectors) == 1:
        return np.asarray(np.abs(vectors[0]))
    return np.sqrt(dot(vectors, vectors))


def dot(first: Floats, second: Floats) -> Floats:
    """Return the dot product of each pair of columns."""
    products: Floats = np.einsum("i...,i...->...", first, second)
    return products


def directions(vectors: Floats) -> Floats:
    """Return each column scaled to a length of 1. A column of zeros stays so."""
    lengths = length(vectors)
    return vectors / np.where(lengths == 0, 1, lengths)


def multiply(then: Floats, first: Floats) -> Floats:
    """Return the Hamilton product: the rotation ``first``, followed by ``then``."""
    (x, y, z, w), (i, j, k, r) = then, first
    return np.array(
        [
            w * i + x * r + y * k - z * j,
            w * j + y * r + z * i - x * k,
            w * k + z * r + x * j - y * i,
            w * r - x * i - y * j - z * k,
        ]
    )


def between(start: Floats, end: Floats) -> Floats:
    """Return end · start⁻¹: the rotation from one orientation to another, in the world's frame."""
    # (x, y, z, -w) is minus the conjugate, and so the same rotation as the inverse.
    return multiply(end, (*start[:3], -start[3]))  # type: ignore[arg-type]


def from_vectors(vectors_deg: Floats) -> Floats:
    """Return the quaternions of rotation vectors."""
    half_angle = length(vectors_deg) * (np.pi / 360)
    return np.array([*(directions(vectors_deg) * np.sin(half_angle)), np.cos(half_angle)])


def to_vectors(quaternions: Floats) -> Floats:
    """Return the rotation vectors of quaternions, the shorter way round. q and -q give the same."""
    sine, cosine = length(quaternions[:3]), quaternions[3]
    angle_deg = np.copysign(np.arctan2(sine, np.abs(cosine)) * (360 / np.pi), cosine)
    return np.asarray(quaternions[:3] * (angle_deg / np.where(sine == 0, 1, sine)))


def turn_deg(start: Floats, end: Floats) -> Floats:
    """Return the rotation vectors of the shortest turns from some orientations to others."""
    return to_vectors(between(start, end))


def about(axis: int, angle_deg: Floats) -> Floats:
    """Return the quaternions of turns about X, Y or Z, which ``axis`` numbers from 0."""
    quaternions, half_angle = np.zeros((4, len(angle_deg))), angle_deg * (np.pi / 360)
    quaternions[axis], quaternions[3] = np.sin(half_angle), np.cos(half_angle)
    return quaternions


def from_euler(xyz_deg: Floats, order: str = UNITY_EULER_ORDER) -> Floats:
    """Return the quaternions of Euler angles, which turn about the world's axes in ``order``."""
    first, second, third = (about(axis, xyz_deg[axis]) for axis in map("xyz".index, order))
    return multiply(third, multiply(second, first))
