"""Tell ink from a plain ground, and gather it into regions that may be figures."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from vrbehavior._utils.arrays import Flags, Floats, Integers

Colours = NDArray[np.uint8]

_LEAST_CONTRAST = 10  # of 255
_PLAIN_SHARE, _PLAIN_WITHIN = 0.6, 24  # of the border, in levels from its median
_LEAST_LENGTH = 0.38  # of the figure with most ink: shorter things are labels and tick boxes


class NoFiguresError(Exception):
    """A picture does not hold the expected figures. The message follows "the picture"."""


@dataclass(frozen=True)
class Kind:
    """What figures of one kind are like. The fractions are shares of a length."""

    shortest_px: int
    widest_gap: float  # between the pieces of one figure
    thinnest: float  # of a long piece: a thinner one is a dividing line
    least_width: float  # beside the figure with most ink: a narrower thing is a line of text
    is_alone: bool = False  # then all large pieces are one figure, however far apart they lie

    def reach(self, length: float) -> int:
        """The reach that closes the gaps in a figure of this length."""
        return int(np.ceil(self.widest_gap / 2 * length))


CUBES = Kind(24, widest_gap=0.04, thinnest=0.06, least_width=0.3)
FLAT = Kind(16, widest_gap=0.22, thinnest=0.03, least_width=0.05)  # a j is slender, and has a dot


@dataclass(frozen=True)
class Region:
    """Some pixels: ``inside`` marks them in their box, whose top left corner is ``low``."""

    inside: Flags
    low: Integers  # row and column

    @property
    def high(self) -> Integers:
        """The row and column just past its box."""
        return self.low + self.inside.shape

    @property
    def box(self) -> tuple[slice, ...]:
        """Its box, as an index of the picture."""
        return tuple(map(slice, self.low, self.high))

    @property
    def length(self) -> int:
        """The longer side of its box."""
        return int(max(self.inside.shape))

    @property
    def width(self) -> int:
        """The shorter side of its box."""
        return int(min(self.inside.shape))

    @cached_property
    def body(self) -> Flags:
        """Its pixels with the gaps between them and all that they enclose, with a margin of one."""
        reach = CUBES.reach(self.length)
        closed = filled(grown(np.pad(self.inside, reach + 1), reach))
        return grown(closed, 1 - reach)[reach:-reach, reach:-reach]

    @property
    def bulk(self) -> float:
        """How much of a square of its length its body fills, which is little for a line."""
        return float(self.body.sum() / self.length**2)


def grown(flags: Flags, reach: int, axes: Sequence[int] = (0, 1)) -> Flags:
    """The marked pixels, and all within ``reach`` of them. A negative reach shrinks them."""
    if reach < 0:
        return ~grown(np.pad(~flags, 1, constant_values=True), -reach, axes)[1:-1, 1:-1]
    wider, done = flags.copy(), 0
    while done < reach:  # by ever longer shifts, which is ten times quicker than SciPy's filter
        step = min(done + 1, reach - done)
        for view in (wider.swapaxes(0, axis) for axis in axes):
            view[step:] |= view[:-step]
            view[:-step] |= view[step:]
        done += step
    return wider


def filled(flags: Flags) -> Flags:
    """The marked pixels and all that they enclose. SciPy's own routine is ten times slower."""
    outside, _ = ndimage.label(np.pad(~flags, 1, constant_values=True))
    return np.asarray(outside[1:-1, 1:-1] != 1)


def distance_from(ground: Floats, colours: Colours) -> Integers:
    """How many levels each colour is from the ground's, in the channel where it is furthest."""
    red, green, blue = (np.abs(colours[..., n] - np.int16(ground[n])) for n in range(3))
    return np.asarray(np.maximum(np.maximum(red, green), blue))


def ink_of(pixels: Colours, within: Flags) -> tuple[Flags, Floats, float]:
    """The pixels that differ from the border's colour, that colour, and the least difference."""
    border = np.nonzero(within & ~grown(within, -1))
    ground = np.median(pixels[border], axis=0).round()
    distance = distance_from(ground, pixels) * within
    noise = np.quantile(distance[border], _PLAIN_SHARE)
    if noise > _PLAIN_WITHIN:
        raise NoFiguresError("has no plain background, so figures cannot be told from it")
    contrast = float(max(_LEAST_CONTRAST, 4 * noise, 0.06 * distance.max()))
    return distance > contrast, ground, contrast


def regions_of(flags: Flags, reach: int = 0, shortest: float = 0) -> list[Region]:
    """The connected pieces of at least some length. Gaps of up to twice ``reach`` are bridged."""
    labels, _ = ndimage.label(grown(flags, reach), np.ones((3, 3)))
    labels *= flags
    return [
        Region(labels[box] == number, np.array([box[0].start, box[1].start]))
        for number, box in enumerate(ndimage.find_objects(labels), 1)
        if max(side.stop - side.start for side in box) >= shortest
    ]


def trimmed(region: Region) -> Region:
    """The same pixels, in a box that has a margin of at most two."""
    rows, columns = (np.flatnonzero(region.inside.any(axis=axis)) for axis in (1, 0))
    top, left = max(rows[0] - 2, 0), max(columns[0] - 2, 0)
    inside = region.inside[top : rows[-1] + 3, left : columns[-1] + 3]
    return Region(inside, region.low + np.array([top, left]))


def drawn(regions: list[Region], shape: tuple[int, ...]) -> Flags:
    """The pixels of all these regions, in a picture of this shape."""
    flags = np.zeros(shape, bool)
    for region in regions:
        flags[region.box] |= region.inside
    return flags


def are_figures(regions: list[Region], kind: Kind) -> list[bool]:
    """Which regions are not labels, tick boxes or lines. A picture's figures are of one size."""
    if not regions:
        return []
    longest = max(region.length for region in regions)
    large = [region for region in regions if region.length > 0.15 * longest]
    shaped = [region for region in large if region.body.mean() < 0.96] or large  # no empty boxes
    main = max(shaped, key=lambda region: region.inside.sum() * region.bulk * region.width)
    return [
        region.length >= _LEAST_LENGTH * main.length
        and region.width >= kind.least_width * main.width
        and region.inside.size >= 0.7 * kind.least_width * main.inside.size
        and (region.length > 0.7 * main.length or region.length < 2.2 * region.width)  # no word
        and region.bulk >= min(0.13, 0.42 * main.bulk)  # no lines that are left of a frame
        and (region.body.mean() < 0.96 or abs(region.length / main.length - 1) < 0.3)
        for region in regions
    ]


def _figures_at(ink: Flags, reach: int, kind: Kind) -> list[Region]:
    regions = regions_of(ink, reach)
    return list(itertools.compress(regions, are_figures(regions, kind)))


def whole_figures(
    pieces: list[Region], shape: tuple[int, ...], kind: Kind, fewest: int = 1
) -> list[Region]:
    """Join the pieces into which edges or faces of the ground's colour cut a figure.

    Figures that nearly touch are parted again, if joining them leaves fewer than ``fewest``, or one
    that is far longer than the rest.
    """
    longest = max((piece.length for piece in pieces), default=0)
    pieces = [
        x
        for x in pieces
        if x.width > kind.thinnest * x.length or x.length < longest / 4 or kind.is_alone
    ]
    if not pieces:
        return []
    ink = drawn(pieces, shape)
    span = np.max([x.high for x in pieces], axis=0) - np.min([x.low for x in pieces], axis=0)
    reach = CUBES.reach(span.min())  # a first guess, which finds the figures' size
    joined = _figures_at(ink, reach, kind)
    width = max(figure.width for figure in joined)
    length = min(max(figure.length for figure in joined), width / kind.least_width)
    if (fitting := kind.reach(length)) != reach:
        joined, reach = _figures_at(ink, fitting, kind), fitting
    if kind.is_alone:
        large = [piece for piece in pieces if piece.length > longest / 5]
        return regions_of(drawn([*joined, *large], shape), max(shape))
    for less in (reach, reach // 3, 0):
        figures = joined if less == reach else _figures_at(ink, less, kind)
        lengths = [figure.length for figure in figures]
        if min(lengths) < 0.6 * width:
            break
        if len(figures) >= fewest and max(lengths) < 1.8 * min(lengths):
            return figures
    return joined
