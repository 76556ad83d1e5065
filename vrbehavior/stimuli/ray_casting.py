"""Which face of which cube each pixel shows. A solid is the union of its arms, which are boxes.

Lengths are in cube edges. The camera is at the origin, with x to the right, y up and z toward the
viewer. No library draws without a display or a GPU at the thousand pictures a second of training.
"""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.stimuli import chains, shapes

Pixels = NDArray[np.float32]

CUBE_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_LIFT = np.float32(1e-3)  # off a face, so that rounding leaves a point on the intended side


@dataclass(frozen=True)
class Scene:
    """A solid that is turned by the matrix ``pose``, with the mean of its cubes at ``centre``.

    ``shape`` spells a walk through its cubes. A walk that goes back on itself, such as "rrluu",
    gives a branched solid.
    """

    shape: str
    pose: Floats
    centre: Floats

    @cached_property
    def cells(self) -> Integers:
        """Each cube's place on the solid's own grid."""
        return np.array(list(dict.fromkeys(map(tuple, shapes.cells(self.shape)))))

    @cached_property
    def boxes(self) -> tuple[Pixels, Pixels]:
        """The low and the high corner (arm, xyz) of each arm, on that grid."""
        walk = shapes.cells(self.shape).astype(np.float32)
        ends = walk[np.cumsum([0, *chains.arms(self.shape)[1]])]
        return np.minimum(ends[:-1], ends[1:]) - 0.5, np.maximum(ends[:-1], ends[1:]) + 0.5

    @cached_property
    def eye(self) -> Floats:
        """The camera's place on that grid."""
        return np.asarray(self.cells.mean(axis=0) - self.centre @ self.pose)

    def project(self, places: Floats | Integers) -> Floats:
        """Places on the grid as tangents of the angles to the right and downward."""
        points = (places - self.eye) @ self.pose.T
        return np.asarray(points[..., :2] / points[..., 2:] * (-1, 1))

    def bounds(self) -> tuple[Floats, Floats]:
        """The top left and the bottom right corner of the figure, as tangents."""
        outline = self.project((self.cells[:, None] + CUBE_CORNERS).reshape(-1, 3))
        return outline.min(axis=0), outline.max(axis=0)


@dataclass(frozen=True)
class Surface:
    """The points that a square picture shows. Each array has a value for each of ``pixels``."""

    side_px: int
    pixels: Integers  # positions in the flattened picture
    points: Pixels  # (xyz, pixel), on the solid's grid
    depth: Pixels  # along the camera's axis
    cube: NDArray[np.int8]
    axis: NDArray[np.int8]  # of the face's normal
    normals: Pixels  # (xyz, pixel), on the solid's grid


def _entry(low: Pixels, high: Pixels, inverse: Pixels) -> tuple[Pixels, Pixels]:
    """The slab test: where rays from the origin enter a box, and where they leave it."""
    first, second = low * inverse, high * inverse
    return np.minimum(first, second).max(axis=0), np.maximum(first, second).min(axis=0)


def _inverse(directions: Pixels) -> Pixels:
    return 1 / (directions + np.float32(1e-12))


def cast(scene: Scene, top_left: Floats, extent: Floats, side_px: int) -> Surface:
    """Send a ray through each pixel of a window, which is given in tangents."""
    shares = (np.arange(side_px) + 0.5) / side_px
    across, down = (top_left[:, None] + extent[:, None] * shares).astype(np.float32)
    right, up, toward = scene.pose.astype(np.float32)[:, :, None, None]
    rays = right * across + (-up * down[:, None] - toward)
    eye = scene.eye.astype(np.float32)
    depth = np.full((side_px, side_px), np.inf, np.float32)
    inverse = _inverse(rays)
    for low, high in zip(*scene.boxes, strict=True):
        outline = (scene.project(np.where(CUBE_CORNERS < 0, low, high)) - top_left) / extent
        start, stop = (np.array([outline.min(0), outline.max(0)]) * side_px).clip(0).astype(int)
        part = np.s_[..., start[1] : stop[1] + 1, start[0] : stop[0] + 1]
        near, far = _entry((low - eye)[:, None, None], (high - eye)[:, None, None], inverse[part])
        np.minimum(depth[part], near, out=depth[part], where=near <= far)
    pixels = np.flatnonzero(depth < np.inf)
    rays, depth = rays.reshape(3, -1).take(pixels, axis=1), depth.take(pixels)
    points = rays * depth + eye[:, None]
    x, y, z = np.abs(points - np.rint(points))
    axis = np.where(z > np.maximum(x, y), np.int8(2), (y > x).view(np.int8))
    normals = (axis == np.arange(3, dtype=np.int8)[:, None]) * -np.sign(rays)
    return Surface(side_px, pixels, points, depth, _cube_at(scene, points, normals), axis, normals)


def _cube_at(scene: Scene, points: Pixels, normals: Pixels) -> NDArray[np.int8]:
    low = scene.cells.min(axis=0) - 1
    grid = np.zeros(scene.cells.max(axis=0) - low + 2, np.int8)
    grid[tuple((scene.cells - low).T)] = np.arange(len(scene.cells))
    strides = np.array(grid.strides, np.float32)
    place = strides @ np.rint(points - normals * np.float32(0.5)) - strides @ low.astype(np.float32)
    return np.asarray(grid.take(place.astype(np.intp)))


def in_shadow(scene: Scene, points: Pixels, to_light: Floats) -> Flags:
    """Whether an arm hides a distant light from each point. The direction is on the grid."""
    to_light32 = to_light.astype(np.float32)[:, None]
    inverse = _inverse(to_light32)
    start = (points + _LIFT * to_light32) * inverse
    hidden = np.zeros(points.shape[1], bool)
    for low, high in zip(*scene.boxes, strict=True):
        sides = np.array([low, high])[..., None] * inverse
        near, far = (sides.min(axis=0) - start).max(axis=0), (sides.max(axis=0) - start).min(axis=0)
        hidden |= (near < far) & (near > 0)
    return hidden
