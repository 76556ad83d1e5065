"""The camera of Khazoum et al. 2025. Axes: x to the right, y up, z toward the viewer."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from vrbehavior._utils.arrays import Floats

DISTANCE = 25.0
ELEVATION_DEG = 25.0
CUBE_EDGE = 2.0
IMAGE_PX = 128
CROP_PX = 96  # the middle of the image, where the object is
MIDDLE_BOX_PX = (16, 16, 112, 112)  # that middle's left, top, right and bottom
HALF_FIELD_TANGENT = 0.5


def _rotation(angle_deg: ArrayLike, axis: tuple[int, int, int]) -> Floats:
    vectors = np.multiply.outer(np.radians(np.asarray(angle_deg, dtype=float)), axis)
    matrices = Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix()
    return np.asarray(matrices).reshape(*vectors.shape, 3)


def world_to_camera(azimuth_deg: ArrayLike, elevation_deg: ArrayLike = ELEVATION_DEG) -> Floats:
    """Rotations ``(..., 3, 3)`` into the frame in which the camera is at (0, 0, DISTANCE)."""
    return _rotation(elevation_deg, (1, 0, 0)) @ _rotation(azimuth_deg, (0, -1, 0))


def orbit(turn_deg: ArrayLike) -> Floats:
    """Rotations from the camera's frame to its frame once the azimuth has grown by ``turn_deg``."""
    return world_to_camera(turn_deg) @ world_to_camera(0.0).T


def roll(angle_deg: ArrayLike) -> Floats:
    """Rotations of the camera's frame that turn the picture anticlockwise in its plane."""
    return _rotation(angle_deg, (0, 0, 1))


def to_pixels(points: Floats) -> Floats:
    """Points ``(..., xyz)`` in the camera's frame, as column and row from the top left corner."""
    tangent = points[..., :2] / (DISTANCE - points[..., 2:]) * (1, -1)
    return (tangent / HALF_FIELD_TANGENT + 1) * IMAGE_PX / 2
