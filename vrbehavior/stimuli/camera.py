"""The camera of Khazoum et al. 2025. Axes: x to the right, y up, z toward the viewer."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

DISTANCE = 25.0
ELEVATION_DEG = 25.0
CUBE_EDGE = 2.0
IMAGE_PX = 128
HALF_FIELD_TANGENT = 0.5


def _rotation(angle_deg: ArrayLike, first: int, second: int) -> NDArray[np.float64]:
    angle = np.radians(np.asarray(angle_deg, dtype=float))
    matrix = np.tile(np.eye(3), (*angle.shape, 1, 1))
    matrix[..., first, first] = matrix[..., second, second] = np.cos(angle)
    matrix[..., second, first] = np.sin(angle)
    matrix[..., first, second] = -np.sin(angle)
    return matrix


def world_to_camera(
    azimuth_deg: ArrayLike, elevation_deg: ArrayLike = ELEVATION_DEG
) -> NDArray[np.float64]:
    """Rotations ``(..., 3, 3)`` into the frame in which the camera is at (0, 0, DISTANCE)."""
    return _rotation(elevation_deg, 1, 2) @ _rotation(azimuth_deg, 0, 2)


def orbit(turn_deg: ArrayLike) -> NDArray[np.float64]:
    """Rotations from the camera's frame to its frame once the azimuth has grown by ``turn_deg``."""
    return world_to_camera(turn_deg) @ world_to_camera(0.0).T


def roll(angle_deg: ArrayLike) -> NDArray[np.float64]:
    """Rotations of the camera's frame that turn the picture anticlockwise in its plane."""
    return _rotation(angle_deg, 0, 1)


def to_pixels(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Points ``(..., xyz)`` in the camera's frame, as column and row from the top left corner."""
    tangent = points[..., :2] / (DISTANCE - points[..., 2:]) * (1, -1)
    return (tangent / HALF_FIELD_TANGENT + 1) * IMAGE_PX / 2
