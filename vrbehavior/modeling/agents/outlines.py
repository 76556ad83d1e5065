"""The outline of a flat figure, and how well two outlines fit as one turns in the picture plane.

Points are complex numbers x + iy, with y upward, so a turn by θ anticlockwise multiplies them by
exp(iθ). Lengths are in figure widths. A width is three times the root mean square distance of a
figure's edges from their centre, which does not change as it turns.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from PIL import Image, ImageChops, ImageOps
from scipy import ndimage

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.modeling.agents.overlap import TURNS, Phasors
from vrbehavior.stimuli.segmentation import Figure

_WIDTH_PX = 100  # every figure is brought to this width, so that edges are found at one scale
_LARGEST_PX = 4 * _WIDTH_PX
_MARGIN_PX = 12  # of the map of nearest edges
# Shares of the figure's strongest edges. A clear edge may be matched by a faint one, so an edge
# that is near either limit in one picture cannot count as missing from the other.
_CLEAR, _FAINT = 0.55, 0.25
_OUTER = 1.7  # how much more an edge counts that has the ground on just one side
_OFF_GROUND = 0.25  # of the figure's greatest contrast
_MOST_POINTS = 400
_N_STARTS, _N_REFINEMENTS = 4, 5


@dataclass(frozen=True)
class Outline:
    """A figure's edges, inner ones too, without its place, size and colours."""

    edges: Phasors  # about a pixel apart, at the width ``_WIDTH_PX``
    normals: Phasors
    is_clear: Flags
    pixel: float  # the size of a pixel of the lab's picture

    def mirrored(self) -> Self:
        """Return the outline with left and right exchanged."""
        return replace(self, edges=-self.edges.conj(), normals=-self.normals.conj())


class Fit(NamedTuple):
    """The root mean square distance between two outlines."""

    by_turn: Floats  # after each of ``TURNS``, with their centres and widths made equal
    least: float  # after the best turn, shift and scaling, which need not be a whole step


def _centre_and_width(points: Phasors, weights: Floats | None = None) -> tuple[complex, float]:
    centre = complex(np.average(points, weights=weights))
    return centre, 3 * float(np.average(np.abs(points - centre) ** 2, weights=weights)) ** 0.5


def _at_one_size(figure: Figure) -> tuple[Floats, float]:
    """Return the figure's levels (colour, y, x) at about ``_WIDTH_PX``, and its magnification."""
    ground = tuple(figure.ground.astype(int).tolist())
    contrast = ImageChops.difference(figure.picture, Image.new("RGB", figure.picture.size, ground))
    levels = np.maximum.reduce([np.asarray(band) for band in contrast.split()])
    ink = levels >= 0.1 * levels.max()
    y, x = np.nonzero(ink & ~ndimage.binary_erosion(ink))
    width_px = max(_centre_and_width(x + 1j * y)[1], 1)
    zoom = min(_WIDTH_PX / width_px, _LARGEST_PX / max(figure.picture.size))
    picture = ImageOps.expand(figure.picture, int(np.ceil(4 * max(1, 1 / zoom))), ground)
    width, height = (int(zoom * side) - 1 for side in picture.size)
    box = (0, 0, width / zoom, height / zoom)  # so that both sides are scaled exactly alike
    picture = picture.resize((width, height), Image.Resampling.BICUBIC, box)
    return np.asarray(picture, float)[::-1].transpose(2, 0, 1), zoom


def _edges(levels: Floats, blur_px: float) -> tuple[Phasors, Phasors, Floats]:
    """Return the place, normal and strength of the edges of (colour, y, x) by Canny's method."""
    dy, dx = (
        ndimage.gaussian_filter(levels, blur_px, order, mode="nearest", axes=(1, 2))
        for order in ((1, 0), (0, 1))
    )
    strength = np.sqrt((dx**2 + dy**2).sum(axis=0))
    y, x = np.nonzero(strength > 0.05 * strength.max())
    # Squaring lets colours that change in opposite senses agree on the edge's direction.
    normal = np.exp(0.5j * np.angle(((dx[:, y, x] + 1j * dy[:, y, x]) ** 2).sum(axis=0)))
    here = strength[y, x]
    ahead, behind = (
        ndimage.map_coordinates(strength, [y + step.imag, x + step.real], order=1)
        for step in (normal, -normal)
    )
    peak = (here > ahead) & (here >= behind)
    shift = (ahead - behind)[peak] / (2 * (2 * here - ahead - behind)[peak])
    return (x + 1j * y)[peak] + shift * normal[peak], normal[peak], here[peak]


def outline_of(figure: Figure) -> Outline:
    """Return the outline of a figure that ``find_figures`` cut out."""
    levels, zoom = _at_one_size(figure)
    blur_px = max(1, 0.6 * zoom)  # which smooths enlarged pixels
    edges, normals, strength = _edges(levels, blur_px)
    strength /= np.quantile(strength, 0.95)
    # The shaded side of a hand has a weak edge, which belongs to its outline all the same.
    off_ground = np.abs(levels - figure.ground[:, None, None]).max(axis=0)
    sides = edges + np.array([[-2], [2]]) * blur_px * normals
    beside = ndimage.map_coordinates(off_ground, [sides.imag, sides.real], order=0)
    is_outer = (beside > _OFF_GROUND * off_ground.max()).sum(axis=0) == 1
    strength[is_outer] *= _OUTER
    kept = strength > _FAINT
    edges, normals, strength = edges[kept], normals[kept], strength[kept]
    centre, width_px = _centre_and_width(edges, strength.clip(max=_CLEAR) - _FAINT)
    return Outline((edges - centre) / width_px, normals, strength > _CLEAR, zoom / width_px)


class _Map:
    """An outline with a map of the nearest edge, which is too large to keep for every picture."""

    def __init__(self, outline: Outline) -> None:
        self._outline, clear = outline, outline.edges[outline.is_clear]
        self.points = clear[:: int(np.ceil(len(clear) / _MOST_POINTS))]
        reach_px = min(int(np.abs(outline.edges).max() * _WIDTH_PX), _LARGEST_PX)
        self._side_px = 2 * (reach_px + _MARGIN_PX)
        number = np.full((self._side_px, self._side_px), -1)
        number[self._pixels(outline.edges)] = np.arange(len(outline.edges))
        nearest = ndimage.distance_transform_edt(
            number < 0, return_distances=False, return_indices=True
        )
        self._nearest = number[tuple(nearest)]

    def _pixels(self, points: Phasors) -> tuple[Integers, ...]:
        return tuple(
            (x * _WIDTH_PX + self._side_px / 2).clip(0, self._side_px - 1).astype(np.int64)
            for x in (points.imag, points.real)
        )

    def offsets(self, points: Phasors) -> tuple[Phasors, Phasors]:
        """Return the vector to each point from the nearest edge, and that edge's normal."""
        edge = self._nearest[self._pixels(points)]
        normal = self._outline.normals[edge]
        local = (points - self._outline.edges[edge]) * normal.conj()
        # An edge is known only at each pixel, but runs on between them.
        along = local.imag - local.imag.clip(-1 / _WIDTH_PX, 1 / _WIDTH_PX)
        return (local.real + 1j * along) * normal, normal


def _gaps(
    target: _Map, movable: _Map, factor: Phasors, shift: Phasors
) -> tuple[Phasors, Phasors, Phasors]:
    """Return where the outlines are compared, the gaps from target to movable, and the normals.

    The movable's points z are put at ``factor`` z + ``shift``, which have a row for each pose.
    """
    moved = factor * movable.points + shift
    ahead, normals = target.offsets(moved)
    back, own_normals = movable.offsets((target.points - shift) / factor)
    places = np.hstack([moved, np.broadcast_to(target.points, back.shape)])
    return places, np.hstack([ahead, -factor * back]), np.hstack([normals, factor * own_normals])


def _rms(gaps: Phasors) -> Floats:
    return np.asarray(np.sqrt((gaps.real**2 + gaps.imag**2).mean(axis=1)))


def _fit(target: _Map, movable: _Map) -> Fit:
    """Try every step, and refine the best few by iterative closest points."""
    by_turn = _rms(_gaps(target, movable, TURNS[:, None], np.zeros((1, 1), complex))[1])
    is_dip = (by_turn <= np.roll(by_turn, 1)) & (by_turn <= np.roll(by_turn, -1))
    factor = TURNS[np.lexsort([by_turn, ~is_dip])[:_N_STARTS], None]
    shift, least = np.zeros_like(factor), by_turn.min()
    for _ in range(_N_REFINEMENTS):
        places, gaps, normals = _gaps(target, movable, factor, shift)
        least = min(least, _rms(gaps).min())
        # How a small scaling, turn and shift each move a point across the edge.
        moves = np.stack([places, 1j * places, 1 + 0 * places, 1j + 0 * places], axis=1)
        slopes, across = (moves * normals.conj()[:, None]).real, (gaps * normals.conj()).real
        damped = slopes @ slopes.swapaxes(1, 2) + 0.1 * np.eye(4)  # a circle leaves the turn open
        step = -np.linalg.solve(damped, slopes @ across[..., None]).clip(-0.2, 0.2)
        change = np.exp(step[:, 0] + 1j * step[:, 1])
        factor, shift = change * factor, change * shift + step[:, 2] + 1j * step[:, 3]
    return Fit(by_turn, float(least))


def fits(target: Outline, movable: Outline) -> tuple[Fit, Fit]:
    """Return how well the movable outline fits the target, and the target's mirror image.

    Distances are from each point of either outline to the nearest point of the other.
    """
    turning = _Map(movable)
    return _fit(_Map(target), turning), _fit(_Map(target.mirrored()), turning)
