"""What a picture shows of a figure in any style: its outline, and short pieces of its edges.

Places run from -1 to 1 across the retina's square, with y up.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.stimuli.ray_casting import Pixels

SIDE_PX = 132
PIXEL = 2 / SIDE_PX

_TILE_PX = 3  # each tile gives one piece at most
PIECE_LENGTH = _TILE_PX * PIXEL
_FAINTEST = (0.02, 0.06)  # of the figure's contrast a pixel, in a clean and in a grainy picture
_RINGING = 0.12  # of a strong edge nearby: fainter ones come from JPEG or from resizing
_HALO = 0.3  # the same around the figure, where there may also be a glow or a soft shadow


@dataclass(frozen=True)
class Edges:
    """Pieces of edge, and how far each pixel lies outside the figure."""

    places: Floats  # (piece, xy)
    normals: Floats  # (piece, xy), of either sign
    on_outline: Flags
    outside: Floats  # (row, column)

    @cached_property
    def terms(self) -> Pixels:
        """Terms (term, piece) in which the squared distance from any line is linear."""
        (x, y), (u, v) = self.places.T, self.normals.T
        return np.array([x * x, x * y, y * y, x, y, np.ones_like(x), u * u - v * v, 2 * u * v], "f")

    def distance_outside(self, places: Floats) -> Floats:
        """How far from the figure each place (place, xy) is, or 0 within it."""
        column, row = ((places * (1, -1) + 1) / PIXEL).astype(int).clip(0, SIDE_PX - 1).T
        return np.asarray(self.outside[row, column])


def _outside(contrast: Pixels) -> Floats:
    """Faces and seams may have the ground's colour, so whatever the figure encloses counts too."""
    differs = np.pad(np.abs(contrast).max(axis=0) > 0.06, 3)
    labels, _ = ndimage.label(ndimage.maximum_filter(~ndimage.maximum_filter(differs, 5), 5))
    return np.asarray(ndimage.distance_transform_edt(labels[3:-3, 3:-3] == 1) * PIXEL)


def edges_of(square: Image.Image, ground: Floats) -> Edges:
    """Find the ridges of the colour gradient (Di Zenzo 1986; Canny 1986), however faint."""
    small = square.resize((SIDE_PX, SIDE_PX), Image.Resampling.BICUBIC, reducing_gap=1.1)
    contrast = np.array(small.split(), "f") - ground.astype("f")[:, None, None]
    contrast /= max(16, np.abs(contrast).max())
    outside = _outside(contrast)
    down, across = np.gradient(contrast, axis=(1, 2))
    # With the angle doubled, the two sides of a line agree, and blur into one ridge.
    doubled = np.array([(across**2 - down**2).mean(axis=0), -2 * (across * down).mean(axis=0)])
    cosine, sine = ndimage.gaussian_filter(doubled, 1.1, radius=2, axes=(1, 2))
    strength = np.sqrt(np.sqrt(cosine**2 + sine**2))
    noise = np.quantile(strength[outside == 0], 0.15) if (outside == 0).any() else 0
    near_ground = ndimage.maximum_filter(outside > 0, 5)
    least = ndimage.maximum_filter(strength, 9) * np.where(near_ground, _HALO, _RINGING)
    least = np.maximum(least, np.clip(2.5 * noise, *_FAINTEST))
    rows, columns = np.nonzero(strength > least)
    angles = np.arctan2(sine[rows, columns], cosine[rows, columns]) / 2
    right, up = np.rint([np.cos(angles), np.sin(angles)]).astype(int)
    padded, own = np.pad(strength, 1), strength[rows, columns]
    beside = [padded[rows + 1 - side * up, columns + 1 + side * right] for side in (-1, 1)]
    ridge = np.flatnonzero(own >= np.maximum(*beside))
    ridge = ridge[np.argsort(-own[ridge])]
    tiles = rows[ridge] // _TILE_PX * SIDE_PX + columns[ridge] // _TILE_PX
    kept = ridge[np.unique(tiles, return_index=True)[1]]
    rows, columns, angles = rows[kept], columns[kept], angles[kept]
    return Edges(
        ((np.c_[columns, rows] + 0.5) * PIXEL - 1) * (1, -1),
        np.c_[np.cos(angles), np.sin(angles)],
        near_ground[rows, columns],
        outside,
    )
