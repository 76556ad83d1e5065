"""Draw Shepard-Metzler shapes as the paper did: white cubes with black edges, in perspective."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.errors import refuse
from vrbehavior.stimuli import camera, shapes

LINE_WIDTH_PX = 1.2
MAX_LINE_WIDTH_PX = 3.0

_PATCH_PX = 32  # holds the nearest possible cube with its widest line
_VIEWS_AT_ONCE = 8  # keeps the working arrays in the processor's cache
# (axis, corner, xyz): the face on the positive side of each axis, counter-clockwise.
_FACES = np.stack([shapes.face_corners(axis, 1) for axis in range(3)]).astype(float)
_PATCH_CENTRES = np.arange(_PATCH_PX, dtype=np.float32) + 0.5
_PATCH_XY1 = np.stack(np.broadcast_arrays(_PATCH_CENTRES, _PATCH_CENTRES[:, None], np.float32(1)))


def _front_faces_px(centres: Floats, pose: Floats) -> tuple[Floats, Flags]:
    """Corners (view, cube, face, corner, xy) of the three faces that may show, and which do."""
    half_edge = camera.CUBE_EDGE / 2
    to_camera = ((0, 0, camera.DISTANCE) - centres) @ pose  # along the cubes' own axes
    corners = np.where(to_camera < 0, -half_edge, half_edge)[:, :, None, None] * _FACES
    corners = centres[:, :, None, None] + corners @ pose.swapaxes(1, 2)[:, None, None]
    return camera.to_pixels(corners), np.abs(to_camera) > half_edge


def _depth_inside_px(corners: Floats, shows: Flags) -> NDArray[np.float32]:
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
    centres: Floats,
    pose: Floats,
    line_width_px: ArrayLike = LINE_WIDTH_PX,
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


def draw_shapes(
    names: Iterable[str], pose: Floats, line_width_px: float = LINE_WIDTH_PX
) -> NDArray[np.uint8]:
    """Draw each shape of ten cubes in the middle of the view, turned by its ``pose``."""
    centres = np.reshape([shapes.cube_centres(str(name)) for name in names], (-1, 10, 3))
    return draw_cubes(centres @ pose.swapaxes(1, 2), pose, line_width_px)


def render(
    shape: str | Sequence[str],
    azimuth_deg: ArrayLike,
    *,
    elevation_deg: ArrayLike = camera.ELEVATION_DEG,
    line_width_px: float = LINE_WIDTH_PX,
) -> NDArray[np.uint8]:
    """Draw Shepard-Metzler objects as Khazoum et al. 2025 did: white cubes with black edges.

    Shapes and angles broadcast against each other as NumPy arrays do, so one shape can be drawn at
    many angles, or each of several shapes at its own angle.

    Parameters
    ----------
    shape : str or sequence of str
        The object, spelled as its nine steps from cube to cube, such as ``"bbbdddrrb"``. The
        letters stand for right, left, up, down, forward (toward the viewer) and back.
    azimuth_deg : float or array_like
        How far the camera has moved around the object's vertical axis, in degrees.
    elevation_deg : float or array_like, default 25.0
        How far the camera is above the horizontal, in degrees.
    line_width_px : float, default 1.2
        The width of the edges in pixels, above 0 and at most 3.

    Returns
    -------
    numpy.ndarray
        Grey levels from 0 (black) to 255 (white). One view has the shape ``(128, 128)``, and n
        views have the shape ``(n, 128, 128)``.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> vb.modeling.render("bbbdddrrb", [0, 60, 120]).shape
    (3, 128, 128)
    """
    if not 0 < line_width_px <= MAX_LINE_WIDTH_PX:
        remedy = f"Set line_width_px above 0 and to at most {MAX_LINE_WIDTH_PX:g}"
        raise refuse(f"lines cannot be drawn {line_width_px} pixels wide", remedy)
    names, azimuth, elevation = np.broadcast_arrays(
        np.asarray(shape, str), np.asarray(azimuth_deg, float), np.asarray(elevation_deg, float)
    )
    if not np.isfinite(azimuth + elevation).all():
        what = "an azimuth or elevation is missing or not finite"
        raise refuse(what, "Give each angle as a number of degrees")
    pose = camera.world_to_camera(azimuth.ravel(), elevation.ravel())
    images = draw_shapes(names.ravel(), pose, line_width_px)
    return images.reshape(*names.shape, camera.IMAGE_PX, camera.IMAGE_PX)
