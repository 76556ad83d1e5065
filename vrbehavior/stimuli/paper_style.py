"""Tell whether a picture is one that the renderer of Khazoum et al. 2025 could have drawn.

Among all the paper's objects at all azimuths, the views with the picture's outline are drawn, and
one of them must match it line for line.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.stimuli import camera, rendering, shapes
from vrbehavior.stimuli.segmentation.ink import filled, grown

# Views of the validation objects keep within these, with the changes that training shows.
_LEAST_LIKENESS = 0.72  # the correlation of the lines
_MOST_ASTRAY_PX = 6  # inside one outline, and more than a pixel outside the other
_MOST_SHADED = 0.3  # the share of the ink that lies in patches, and not in lines
_STEP_DEG = 5
_MOST_SHIFT_PX = 3.0
_N_BY_OUTLINE, _N_DRAWN = 300, 16
_BLUR_PX = (0.9, 2.5)  # their difference keeps the lines, and drops their width and any shading
_WAYS = np.exp(2j * np.pi * np.arange(16) / 16).view(float).reshape(-1, 2)


@cache
def _views() -> tuple[list[str], NDArray[np.float32], NDArray[np.float32]]:
    """The shapes, and for each at each azimuth: its cubes' middles, and its reach in each way."""
    names = shapes.all_stances("all")
    centres = np.array([shapes.cube_centres(name) for name in names], np.float32)
    middles, reaches = [], []
    for pose in camera.world_to_camera(np.arange(0, 360, _STEP_DEG)).astype(np.float32):
        points = centres @ pose.T
        middles.append(camera.to_pixels(points).astype(np.float32))
        corner_px = np.zeros((len(_WAYS), *points.shape[:2]), np.float32)
        for edge in pose.T * camera.CUBE_EDGE / 2:  # a small cube projects to a sum of segments
            half = (camera.to_pixels(points + edge) - camera.to_pixels(points - edge)) / 2
            corner_px += np.abs(np.tensordot(_WAYS, half, (1, 2)))
        reaches.append((corner_px + np.tensordot(_WAYS, middles[-1], (1, 2))).max(axis=2).T)
    return names, np.concatenate(middles), np.concatenate(reaches).astype(np.float32)


def _lines(images: NDArray[np.uint8]) -> Floats:
    """The lines in the middle of some images, as vectors of length 1."""
    left, top, right, bottom = camera.MIDDLE_BOX_PX
    ink = 255 - images[:, top:bottom, left:right].astype(np.float32)
    fine, coarse = (ndimage.gaussian_filter(ink, px, axes=(1, 2), truncate=2.5) for px in _BLUR_PX)
    lines = (fine - coarse).reshape(len(ink), -1)
    return np.asarray(lines / (np.linalg.norm(lines, axis=1, keepdims=True) + 1e-9))


def _shortlist(image: NDArray[np.uint8]) -> tuple[Integers, Floats]:
    """The views whose outline is most like the picture's, and how far each must be shifted."""
    _, middles, reaches = _views()
    is_ink = image < 170
    reach = ((np.argwhere(is_ink)[:, ::-1] + 0.5) @ _WAYS.T).max(axis=0)
    near = np.flatnonzero(np.abs(reaches[:, 0] - reach[0]) < _MOST_SHIFT_PX + 2)
    excess = reach - reaches[near]
    shift_px = (excess @ _WAYS * 2 / len(_WAYS)).clip(-_MOST_SHIFT_PX, _MOST_SHIFT_PX)
    misfit = np.square(excess - shift_px @ _WAYS.T).mean(axis=1)
    best = np.argsort(misfit)[:_N_BY_OUTLINE]
    depth_px = ndimage.distance_transform_cdt(filled(image < 215)).clip(0, 3)
    columns, rows = (middles[near[best]] + shift_px[best, None]).astype(int).T
    best = best[
        np.argsort(misfit[best] + 3 * (3 - depth_px[rows, columns]).mean(axis=0))[:_N_DRAWN]
    ]
    return near[best], shift_px[best]


def _astray_px(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> int:
    one, other = filled(first < 200), filled(second < 200)
    return int(
        (grown(one, -1) & ~grown(other, 1)).sum() + (grown(other, -1) & ~grown(one, 1)).sum()
    )


def is_shaded(image: NDArray[np.uint8]) -> bool:
    """Whether the faces in a ``read_line_drawing`` are darker than its ground."""
    return bool(grown(image < 235, -2).sum() > _MOST_SHADED * (image < 235).sum())


def is_a_view(image: NDArray[np.uint8]) -> bool:
    """Whether a ``read_line_drawing`` shows one of the paper's objects, through its camera."""
    views, shift_px = _shortlist(image)
    if not len(views):
        return False
    names, theirs = _views()[0], _lines(image[None])[0]
    centres = np.array([shapes.cube_centres(names[view % len(names)]) for view in views])
    azimuth_deg = views // len(names) * float(_STEP_DEG)
    px = 2 * camera.HALF_FIELD_TANGENT * camera.DISTANCE / camera.IMAGE_PX
    shift = np.pad(shift_px * (px, -px), ((0, 0), (0, 1)))[:, None]
    for step_deg in (0, -_STEP_DEG / 3, _STEP_DEG / 3):
        pose = camera.world_to_camera(azimuth_deg + step_deg)
        for part in np.split(np.arange(len(views)), [3]):  # the first few usually settle it
            turned = centres[part] @ pose[part].swapaxes(1, 2) + shift[part]
            drawn = rendering.draw_cubes(turned, pose[part])
            alike = drawn[_lines(drawn) @ theirs >= _LEAST_LIKENESS] if len(part) else []
            if any(_astray_px(image, view) <= _MOST_ASTRAY_PX for view in alike):
                return True
    return False
