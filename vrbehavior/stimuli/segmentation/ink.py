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
_PLAIN_WITHIN = 24  # levels
_PLAIN_BORDER, _PLAIN_PICTURE = 0.85, 0.35  # the least shares that have one colour
_BOXY = 0.93  # of its box, which the body of a button or a tick box fills
_LEAST_LENGTH = 0.38  # of the figure with most ink: shorter things are labels and tick boxes


class NoFiguresError(Exception):
    """A picture does not hold the expected figures. The message follows "the picture"."""


@dataclass(frozen=True)
class Kind:
    """What figures of one kind are like. The fractions are shares of a length."""

    shortest_px: int
    widest_gap: float  # between the pieces of one figure
    least_width: float  # beside the figure with most ink: a narrower thing is a line of text
    is_flat: bool = False
    is_alone: bool = False  # then all large pieces are one figure, however far apart they lie

    def reach(self, length: float) -> int:
        """The reach that closes the gaps in a figure of this length."""
        return int(np.ceil(self.widest_gap / 2 * length))


CUBES = Kind(24, widest_gap=0.04, least_width=0.3)
FLAT = Kind(16, widest_gap=0.25, least_width=0.05, is_flat=True)  # a j is slender, with a dot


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

    def spans(self, place: Floats) -> bool:
        """Whether a place (row and column) lies within its box."""
        return bool(((self.low < place) & (place < self.high)).all())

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


def _commonest(colours: Colours) -> tuple[Floats, float, Colours]:
    """The colour that most of these are near, the share that are, and those."""
    tried = colours[:: len(colours) // 9 + 1]
    most = max((distance_from(colour, colours) <= _PLAIN_WITHIN for colour in tried), key=np.sum)
    return np.median(colours[most], axis=0).round(), float(most.mean()), colours[most]


def _ground(pixels: Colours, within: Flags) -> tuple[Floats, Colours]:
    """The ground's colour and some of its pixels: those of the border, or else the commonest.

    The commonest may be a bold figure with no margin, or a panel that the picture's edge cuts. It
    is then one piece that reaches all four sides, and the ground is the rest of the border.
    """
    ground, share, sample = _commonest(pixels[within & ~grown(within, -1)])
    if share >= _PLAIN_BORDER:
        return ground, sample
    if share < 0.55:
        ground, share, sample = _commonest(pixels[::2, ::2][within[::2, ::2]])
    if share < _PLAIN_PICTURE:
        raise NoFiguresError("has no plain background, so figures cannot be told from it")
    is_alike = distance_from(ground, pixels) <= _PLAIN_WITHIN
    inset = grown(within, -max(min(within.shape) // 25, 1))  # past the line of any frame
    inset &= ~grown(inset, -1)
    if within.all() and is_alike[inset].mean() < _PLAIN_BORDER:
        pieces = regions_of(is_alike, 0, 0.96 * max(within.shape))
        if any(piece.width >= 0.96 * min(within.shape) for piece in pieces):
            ground, _, sample = _commonest(pixels[inset & ~is_alike])
    return ground, sample


def ink_of(pixels: Colours, within: Flags) -> tuple[Flags, Floats, float]:
    """The pixels that differ from the ground, its colour, and the least difference."""
    ground, sample = _ground(pixels, within)
    noise = np.quantile(distance_from(ground, sample), 0.6)
    distance = distance_from(ground, pixels) * within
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


def _main(regions: list[Region]) -> Region:
    """The region that is most surely a figure: it is large, compact and has much ink."""
    widest = max(region.width for region in regions)
    large = [region for region in regions if region.length >= 0.3 * widest]
    shaped = [x for x in large if x.length < 8 * x.width and x.body.mean() < _BOXY]  # no bar or box
    return max(shaped or large, key=lambda region: region.inside.sum() * region.bulk * region.width)


def _surrounds(piece: Region, other: Region) -> bool:
    """Whether it lies well clear around a smaller piece that is too heavy to be a label."""
    if piece.length < 1.2 * other.length or not piece.spans((other.low + other.high) / 2):
        return False
    shape = tuple(np.maximum(piece.high, other.high))
    near = grown(drawn([piece], shape), 3 * CUBES.reach(other.length))[other.box]
    return bool(other.inside.sum() > piece.inside.sum() / 4 and not (near & other.inside).any())


def _without_lines(pieces: list[Region], kind: Kind) -> list[Region]:
    """Leave out rules, axes and the rests of frames: long, thin lines, or those around a figure."""
    longest = max(piece.length for piece in pieces)
    long = [piece for piece in pieces if piece.length > longest / 6]
    thin = [x for x in long if not grown(x.inside, -2 - x.length // 80).any()]
    if len(long) < 2 or not thin:
        return pieces
    # Of an outlined letter, one line surrounds the other.
    lines = {id(x) for x in thin if not kind.is_flat and any(_surrounds(x, y) for y in long)}
    heavy = sorted((x for x in long if id(x) not in lines), key=lambda x: -x.inside.sum())[:6]
    fullest = max(heavy, key=lambda x: x.bulk * x.length)
    # In a faint scan, a part of a figure may be as bare, but is no longer than the figures.
    shortest = max(longest / 4, (0.9 if kind.is_flat else 1.25) * fullest.length)
    barest = min(0.08, 0.42 * fullest.bulk)
    lines |= {id(x) for x in thin if x.length >= shortest and x.bulk < barest}
    return [piece for piece in pieces if id(piece) not in lines]


def _may_be_a_bar(box: Region, main: Region, kind: Kind) -> bool:
    """Whether a rectangle may be a figure, such as an I, and not a button or a tick box."""
    is_as_long = abs(box.length / main.length - 1) < 0.3
    return is_as_long and (kind.is_flat or main.body.mean() >= _BOXY)


def are_figures(regions: list[Region], kind: Kind) -> list[bool]:
    """Which regions are not labels, tick boxes or lines. A picture's figures are of one size."""
    if len(regions) < 2:
        return [True] * len(regions)
    main = _main(regions)
    breadth = min(max(main.width, 0.7 * main.length), 2 * main.width)  # even if it is seen edge on
    return [
        region.length >= _LEAST_LENGTH * main.length
        and region.width >= kind.least_width * breadth
        and region.inside.size >= 0.7 * kind.least_width * main.inside.size
        and (region.length > 0.7 * main.length or region.length < 2.2 * region.width)  # no word
        and region.bulk >= min(0.13, 0.42 * main.bulk)  # no lines that are left of a frame
        and (region.body.mean() < _BOXY or _may_be_a_bar(region, main, kind))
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
    if len(pieces) < 2:
        return pieces
    pieces = _without_lines(pieces, kind)
    ink = drawn(pieces, shape)
    span = np.max([x.high for x in pieces], axis=0) - np.min([x.low for x in pieces], axis=0)
    reach = CUBES.reach(span.min())  # a first guess, which finds the figures' size
    joined = _figures_at(ink, reach, kind)
    width = max(figure.width for figure in joined)
    length = min(max(figure.length for figure in joined), width / kind.least_width)
    if (fitting := kind.reach(length)) != reach:
        joined, reach = _figures_at(ink, fitting, kind), fitting
    if kind.is_alone:
        longest = max(piece.length for piece in pieces)
        large = [piece for piece in pieces if piece.length > longest / 5]
        return regions_of(drawn([*joined, *large], shape), max(shape))
    for less in (reach, reach // 3, 0):
        figures = joined if less == reach else _figures_at(ink, less, kind)
        lengths = [figure.length for figure in figures]
        if min(lengths) < 0.6 * width:
            break
        needed = max(fewest, len(joined) + (less < reach))
        if len(figures) >= needed and max(lengths) < 1.8 * min(lengths):
            return figures
    return joined
