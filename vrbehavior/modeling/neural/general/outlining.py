"""Give a figure back the outline that it loses where thick edges have the ground's colour."""

import numpy as np
from PIL import Image
from scipy import ndimage

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.stimuli.segmentation import Figure
from vrbehavior.stimuli.segmentation.ink import Colours, distance_from

_GLANCE_PX = 200  # a first look at this size rules most figures out quickly
_FEWEST_FACES = 7
_LARGEST_FACE = 0.3  # of all the ink
_THINNEST_FACE = 0.25  # from its middle to its edge, in sides of the largest face
_THINNEST_SEAM, _THICKEST_SEAM = 0.08, 0.5  # of the side of the largest face
_GROWN, _OUTLINE = 2.0, 1.0  # of a seam's width


def _gaps_px(faces: Integers, widest_px: float) -> tuple[Floats, float]:
    """Each pixel's distance from the nearest face, and the usual width of a seam between two."""
    gap_px, nearest = ndimage.distance_transform_edt(faces == 0, return_indices=True)
    owner = faces[tuple(nearest)]
    is_midway = (owner != np.roll(owner, 1, 0)) | (owner != np.roll(owner, 1, 1))
    halves_px = gap_px[is_midway & (gap_px < widest_px / 2)]
    return gap_px, 2 * float(np.median(halves_px)) - 0.5 if halves_px.size else np.inf


def _faces(pixels: Colours, ground: Floats) -> Integers | None:
    """The number of each pixel's face, or None unless the ground's colour parts many faces."""
    distance = distance_from(ground, pixels)
    faces, _ = ndimage.label(distance > 0.15 * distance.max())
    areas = np.bincount(faces.ravel(), minlength=2)[1:]
    are_many = (areas > areas.max() / 20).sum() >= _FEWEST_FACES
    return faces if are_many and areas.max() <= _LARGEST_FACE * areas.sum() else None


def outlined(figure: Figure) -> Figure:
    """Set a figure that is all separate faces on another ground. Others stay as they are."""
    pixels, step = np.asarray(figure.picture), max(figure.picture.size) // _GLANCE_PX + 1
    glanced = _faces(pixels[::step, ::step], figure.ground)
    if glanced is None or (faces := _faces(pixels, figure.ground)) is None:
        return figure
    side_px = np.sqrt(np.bincount(faces[faces > 0]).max())
    if ndimage.distance_transform_edt(faces > 0).max() < max(_THINNEST_FACE * side_px, 2):
        return figure  # these are the pieces of a drawing's thin lines
    margin_px = int(_GROWN * _THICKEST_SEAM * side_px) + 2
    gap_px, seam_px = _gaps_px(np.pad(faces, margin_px), _THICKEST_SEAM * side_px)
    if not _THINNEST_SEAM < seam_px / side_px < _THICKEST_SEAM:
        return figure
    ground = ((figure.ground + np.median(pixels[faces > 0], axis=0)) / 2).round()
    # Growing too far and shrinking back leaves no notch where a seam meets the outline.
    depth_px = ndimage.distance_transform_edt(gap_px < _GROWN * seam_px)
    body = Image.fromarray(np.uint8(255 * (depth_px - (_GROWN - _OUTLINE) * seam_px).clip(0, 1)))
    picture, around = (
        Image.new("RGB", body.size, tuple(colour.astype(int).tolist()))
        for colour in (figure.ground, ground)
    )
    picture.paste(figure.picture, (margin_px, margin_px))
    left, top, *_ = box = body.getbbox() or (0, 0, 1, 1)
    picture = Image.composite(picture, around, body).crop(box)
    return Figure(picture, ground, figure.left + left - margin_px, figure.top + top - margin_px)
