"""Draw Shepard-Metzler shapes as the paper did: white cubes with black edges, in perspective."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from vrbehavior.errors import refuse
from vrbehavior.stimuli import camera, shapes

LINE_WIDTH_PX = 1.2
MAX_LINE_WIDTH_PX = 3.0

_PATCH_PX = 32  # holds the nearest possible cube with its widest line
_VIEWS_AT_ONCE = 8  # keeps the working arrays in the processor's cache
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
# (axis, corner, xyz): the face on the positive side of each axis, counter-clockwise.
_FACES = np.stack([np.roll(np.insert(_SQUARE, 0, 1, axis=1), axis, axis=1) for axis in range(3)])
_PATCH_CENTRES = np.arange(_PATCH_PX, dtype=np.float32) + 0.5
_PATCH_XY1 = np.stack(np.broadcast_arrays(_PATCH_CENTRES, _PATCH_CENTRES[:, None], np.float32(1)))


def _front_faces_px(
    centres: NDArray[np.float64], pose: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Corners (view, cube, face, corner, xy) of the three faces that may show, and which do."""
    half_edge = camera.CUBE_EDGE / 2
    to_camera = ((0, 0, camera.DISTANCE) - centres) @ pose  # along the cubes' own axes
    corners = np.where(to_camera < 0, -half_edge, half_edge)[:, :, None, None] * _FACES
    corners = centres[:, :, None, None] + corners @ pose.swapaxes(1, 2)[:, None, None]
    return camera.to_pixels(corners), np.abs(to_camera) > half_edge


def _depth_inside_px(corners: NDArray[np.float64], shows: NDArray[np.bool_]) -> NDArray[np.float32]:
    """For each cube's patch, how far a pixel lies inside a face: 0 on edges, negative outside."""
    along = np.roll(corners, -1, axis=-2) - corners
    normal = along[..., ::-1] * (-1, 1) / (np.linalg.norm(along, axis=-1, keepdims=True) + 1e-12)
    inward = (normal * (corners.mean(axis=-2, keepdims=True) - corners)).sum(-1, keepdims=True)
    normal *= np.sign(inward)
    offset = np.where(shows[..., None], -(normal * corners).sum(axis=-1), -1e4)
    lines = np.concatenate([normal, offset[..., None]], axis=-1).astype(np.float32)
    to_edges = lines.reshape(-1, 3) @ _PATCH_XY1.reshape(3, -1)
    inside = to_edges.reshape(*offset.shape, _PATCH_PX, _PATCH_PX).min(axis=3)
    # The bounding box cuts off the spikes at the sharp corners of a face seen edge-on.
    low = corners.min(axis=-2)[..., None].astype(np.float32)
    high = corners.max(axis=-2)[..., None].astype(np.float32)
    in_box = np.minimum(_PATCH_CENTRES - low, high - _PATCH_CENTRES)
    np.minimum(inside, in_box[..., 0, None, :], out=inside)
    np.minimum(inside, in_box[..., 1, :, None], out=inside)
    depth: NDArray[np.float32] = inside.max(axis=2)
    return depth


def draw_cubes(
    centres: NDArray[np.float64], pose: NDArray[np.float64], line_width_px: ArrayLike
) -> NDArray[np.uint8]:
    """Draw ``centres`` (view, cube, xyz), given in the camera's frame, turned by ``pose``."""
    n_views, n_cubes = centres.shape[:2]
    half_width = np.broadcast_to(np.asarray(line_width_px, np.float32) / 2, n_views)
    far_first = np.argsort(-np.linalg.norm(centres - (0, 0, camera.DISTANCE), axis=-1), axis=1)
    centres = np.take_along_axis(centres, far_first[..., None], axis=1)
    images = np.empty((n_views, camera.IMAGE_PX, camera.IMAGE_PX), np.uint8)
    for start in range(0, n_views, _VIEWS_AT_ONCE):
        part = slice(start, start + _VIEWS_AT_ONCE)
        corners, shows = _front_faces_px(centres[part], pose[part])
        middle = (corners.min(axis=(2, 3)) + corners.max(axis=(2, 3))) / 2
        origin = np.rint(middle - _PATCH_PX / 2).astype(int).clip(0, camera.IMAGE_PX - _PATCH_PX)
        depth = _depth_inside_px(corners - origin[:, :, None, None], shows)
        uncovered = (0.5 - half_width[part, None, None, None] - depth).clip(0, 1)
        face = (0.5 - half_width[part, None, None, None] + depth).clip(0, 1)
        canvas = np.ones(images[part].shape, np.float32)
        patches = sliding_window_view(canvas, (_PATCH_PX, _PATCH_PX), (1, 2), writeable=True)
        for cube in range(n_cubes):
            at = (np.arange(len(canvas)), origin[:, cube, 1], origin[:, cube, 0])
            patches[at] = patches[at] * uncovered[:, cube] + face[:, cube]
        images[part] = canvas * 255 + 0.5
    return images


def render(
    shape: str | Sequence[str],
    azimuth_deg: ArrayLike,
    *,
    elevation_deg: ArrayLike = camera.ELEVATION_DEG,
    line_width_px: float = LINE_WIDTH_PX,
) -> NDArray[np.uint8]:
    """Draw grey images of 128 x 128 pixels, with 255 for white.

    Shapes and angles broadcast: one of each gives ``(128, 128)``, and n give ``(n, 128, 128)``.

    >>> render("bbbdddrrb", [0, 60, 120]).shape
    (3, 128, 128)
    """
    if not 0 < line_width_px <= MAX_LINE_WIDTH_PX:
        raise refuse(
            f"line_width_px is {line_width_px}",
            f"Give a width above 0 and up to {MAX_LINE_WIDTH_PX:g} pixels",
        )
    names, azimuth, elevation = np.broadcast_arrays(
        np.asarray(shape, str), np.asarray(azimuth_deg, float), np.asarray(elevation_deg, float)
    )
    if not np.isfinite(azimuth + elevation).all():
        raise refuse("an azimuth or elevation is not finite", "Give each as a number of degrees")
    pose = camera.world_to_camera(azimuth.ravel(), elevation.ravel())
    centres = np.reshape([shapes.cube_centres(str(name)) for name in names.ravel()], (-1, 10, 3))
    images = draw_cubes(centres @ pose.swapaxes(1, 2), pose, line_width_px)
    return images.reshape(*names.shape, camera.IMAGE_PX, camera.IMAGE_PX)
