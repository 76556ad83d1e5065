"""Find the figures in a lab's picture: the regions that stand out from a plain ground."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from vrbehavior._utils.arrays import Flags, Floats, Integers

MIN_FIGURE_PX = 24

_SEARCH_PX = 640  # larger pictures are reduced by a whole factor for the search
_LEAST_CONTRAST = 10  # of 255
_PLAIN_SHARE, _PLAIN_WITHIN = 0.6, 24  # of the border, in levels from its median
_SMALLEST = 0.12  # of the largest region's box: smaller ones are labels and fixation marks
_THINNEST = 0.06  # of its own length: thinner ones are dividing lines
_WIDEST_GAP = 0.03  # of its size, between the pieces of one figure
_MOST_PIECES = 40


class NoFiguresError(Exception):
    """A picture does not hold the expected figures. The message follows "the picture"."""


@dataclass(frozen=True)
class Figure:
    """One figure alone on its ground, with its place in the picture."""

    picture: Image.Image
    ground: Floats
    left: int
    top: int


@dataclass(frozen=True)
class _Region:
    inside: Flags  # over the whole of the reduced picture
    low: Integers  # row and column
    high: Integers

    @property
    def size(self) -> int:
        return int((self.high - self.low).max())

    def near(self, reach: int) -> tuple[slice, ...]:
        return tuple(map(slice, (self.low - reach).clip(0), self.high + reach))


def _foreground(pixels: NDArray[np.uint8], border: Flags, within: Flags) -> tuple[Flags, Floats]:
    """The pixels that differ from the border's colour, and that colour."""
    ground = np.median(pixels[border], axis=0).round()
    red, green, blue = np.abs(pixels.transpose(2, 0, 1) - ground.astype(np.int16)[:, None, None])
    distance = np.maximum(np.maximum(red, green), blue) * within
    noise = np.quantile(distance[border], _PLAIN_SHARE)
    if noise > _PLAIN_WITHIN:
        raise NoFiguresError("has no plain background, so figures cannot be told from it")
    return distance > max(_LEAST_CONTRAST, 4 * noise, 0.06 * distance.max()), ground


def _joined(first: _Region, second: _Region) -> _Region | None:
    """Both as one, if they interlock as a figure does whose faces have the ground's colour."""
    reach = int(np.ceil(_WIDEST_GAP * max(first.size, second.size)))
    slack = reach * (min(first.size, second.size) < 0.6 * max(first.size, second.size))
    if (np.maximum(first.low, second.low) >= np.minimum(first.high, second.high) + slack).any():
        return None
    box = second.near(reach)
    if not (ndimage.maximum_filter(second.inside[box], 2 * reach + 1) & first.inside[box]).any():
        return None
    low, high = np.minimum(first.low, second.low), np.maximum(first.high, second.high)
    return _Region(first.inside | second.inside, low, high)


def _regions(foreground: Flags) -> list[_Region]:
    """The connected regions with their holes filled, largest first, less the specks."""
    outside, _ = ndimage.label(np.pad(~foreground, 1, constant_values=True))
    labels, _ = ndimage.label(outside[1:-1, 1:-1] != 1, np.ones((3, 3)))
    boxes = np.array(
        [[(s.start, s.stop) for s in box] for box in ndimage.find_objects(labels)], int
    ).reshape(-1, 2, 2)
    sides = np.diff(boxes)[..., 0]
    sizes = sides.max(axis=1) * (sides.min(axis=1) > _THINNEST * sides.max(axis=1))
    kept = [n for n in np.argsort(-sizes)[:_MOST_PIECES] if sizes[n] > 0.08 * sizes.max()]
    return [_Region(labels == n + 1, *boxes[n].T) for n in kept]


def _large(regions: list[_Region]) -> list[_Region]:
    areas = [np.prod(region.high - region.low) for region in regions]
    return [one for one, area in zip(regions, areas, strict=True) if area >= _SMALLEST * max(areas)]


def _whole_figures(regions: list[_Region], expected: int) -> list[_Region]:
    """Join the pieces of figures, but not so as to leave fewer than ``expected``."""
    for first, second in itertools.combinations(regions, 2):
        if both := _joined(first, second):
            fewer = [both, *(one for one in regions if one is not first and one is not second)]
            if len(_large(fewer)) >= expected:
                return _whole_figures(fewer, expected)
    return _large(regions)


def _is_panel(region: _Region) -> bool:
    """Whether this is a disc or a rectangle, such as Shepard & Metzler drew around each figure."""
    inside = region.inside[region.near(0)]
    down, across = (np.linspace(-1, 1, side) for side in inside.shape)
    return bool(max(inside.mean(), (inside == (down[:, None] ** 2 + across**2 <= 1)).mean()) > 0.96)


def _search(
    pixels: NDArray[np.uint8], within: Flags, expected: int, depth: int = 0
) -> list[tuple[_Region, Floats]]:
    border = within & ~ndimage.minimum_filter(within, 3, mode="constant")
    foreground, ground = _foreground(pixels, border, within)
    found = []
    for region in _whole_figures(_regions(foreground), expected):
        if depth < 2 and region.size >= MIN_FIGURE_PX and _is_panel(region):
            rim = 2 * max(2, region.size // 40) + 1
            interior = ndimage.minimum_filter(region.inside, rim, mode="constant")
            found += _search(pixels, interior, expected, depth + 1) if interior.any() else []
        else:
            found.append((region, ground))
    return found


def _cut_out(picture: Image.Image, region: _Region, ground: Floats, factor: int) -> Figure:
    rows, columns = box = region.near(1)
    own = ndimage.maximum_filter(region.inside[box], 3).repeat(factor, 0).repeat(factor, 1)
    left, top = int(columns.start) * factor, int(rows.start) * factor
    right, bottom = min(left + own.shape[1], picture.width), min(top + own.shape[0], picture.height)
    part = picture.crop((left, top, right, bottom))
    others = Image.fromarray(~own[: part.height, : part.width])
    part.paste(tuple(ground.astype(int).tolist()), mask=others)
    return Figure(part, ground, left, top)


def find_figures(picture: Image.Image, expected: int | None = None) -> list[Figure]:
    """The ``expected`` figures of an RGB picture, from left to right or from top to bottom."""
    factor = max(1, round(max(picture.size) / _SEARCH_PX + 0.3))
    pixels = np.asarray(picture.reduce(factor))
    found = _search(pixels, np.ones(pixels.shape[:2], bool), expected or 1)
    found = [(region, ground) for region, ground in found if region.size * factor >= MIN_FIGURE_PX]
    if len(found) != (expected or len(found) or 1):
        number = {0: "no figure", 1: "one figure"}.get(len(found), f"{len(found)} figures")
        wanted = {None: "at least one", 1: "one", 2: "two"}.get(expected, expected)
        raise NoFiguresError(f"holds {number}, and should hold {wanted}")
    middles = np.array([region.low + region.high for region, _ in found])
    order = np.argsort(middles[:, np.ptp(middles, axis=0).argmax()])
    return [_cut_out(picture, *found[n], factor) for n in map(int, order)]
