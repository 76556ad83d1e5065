"""Cut the figures out of a lab's picture, without their frames and labels."""

import hashlib
import itertools
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.stimuli.segmentation.arrangement import target_first
from vrbehavior.stimuli.segmentation.frames import Frame, find_frames
from vrbehavior.stimuli.segmentation.ink import (
    CUBES,
    FLAT,
    Colours,
    Kind,
    NoFiguresError,
    Region,
    are_figures,
    drawn,
    grown,
    ink_of,
    regions_of,
    trimmed,
    whole_figures,
)
from vrbehavior.stimuli.segmentation.proposals import is_convex

__all__ = ["Figure", "NoFiguresError", "find_figures"]

_SEARCH_PIXELS = 200_000  # larger pictures are reduced by a whole factor for the search
_REMEMBERED = 4096  # pictures, which take a few kB each
_GAP_IN_LONE_FIGURE = 0.1  # of its length
_MOST_NESTED = 3  # frames, one within another


@dataclass(frozen=True)
class Figure:
    """One figure alone on its ground, with its place in the picture."""

    picture: Image.Image
    ground: Floats
    left: int
    top: int


class _Found(NamedTuple):
    ink: Region
    ground: Floats
    middle: Floats  # of its frame, if it has one to itself


def _widened(kind: Kind) -> Kind:
    """The kind with which wider gaps are closed, where there can be only one figure."""
    return replace(kind, widest_gap=max(kind.widest_gap, _GAP_IN_LONE_FIGURE))


def _without_slivers(ink: Flags, within: Flags) -> Flags:
    """Drop what is left of a frame's uneven line, and keep the corners that a figure has there."""
    return ink & grown(ink & grown(within, -3), 3)


def _without_corners(ink: Flags, within: Flags) -> Flags:
    """Drop the lines and wedges that cropping or turning a picture leaves along its edges."""
    rim = within & ~grown(within, -1)
    if not (ink & rim).any():
        return ink
    kept, is_any_clear = [], False
    for piece in regions_of(ink):
        on_rim, size = (rim[piece.box] & piece.inside).sum(), piece.inside.sum()
        is_wedge = on_rim >= 0.9 * piece.length and size < ink.size / 4
        kept += [] if is_wedge and (on_rim > 0.3 * size or is_convex(piece)) else [piece]
        is_any_clear |= not on_rim and piece.length > 0.1 * min(ink.shape)
    return drawn(kept, ink.shape) if is_any_clear else ink


def _search(
    pixels: Colours,
    area: Region,
    kind: Kind,
    shortest: float,
    fewest: int,
    around: tuple[Frame, ...] = (),
) -> list[_Found]:
    """The figures in an area of the picture: those in frames, and then those outside them."""
    ink, ground, contrast = ink_of(pixels[area.box], area.inside)
    if around:
        ink = _without_slivers(ink, area.inside)
    if not ink.any():
        return []
    if kind.is_flat:
        ink = _without_corners(ink, area.inside)
    whole_size, area = ink.size, trimmed(Region(ink, area.low))
    ink, shape = area.inside, area.inside.shape
    frames = []
    # Any frame within a drawn one was found with it, unless it is far smaller or a second line.
    share = ink.size / whole_size
    was_searched = around and share < 0.7 and around[-1].is_round
    if around and 0.16 < share < 0.6 and not (was_searched or around[-1].is_panel):
        was_searched = len(regions_of(ink, 0, max(shape) / 2)) == 1
    if len(around) < _MOST_NESTED and not was_searched:
        frames = find_frames(pixels[area.box], ink, contrast, shortest, flat=kind.is_flat)
    found = []
    for frame in frames:
        inner = frame.area(frame.depth, shape)
        inner = Region(inner.inside, inner.low + area.low)
        own = _widened(kind) if frame.is_round else kind  # as a faint scan needs
        held = _search(pixels, inner, own, shortest, 1, (*around, frame))
        alone = len(held) == 1
        found += [_Found(x.ink, x.ground, frame.middle + area.low) if alone else x for x in held]
    if found and kind.is_alone:
        return found
    ink = ink & ~drawn([frame.area(-frame.line_px - 2, shape) for frame in frames], shape)
    near = drawn([frame.area(-frame.line_px - 4, shape) for frame in frames], shape)
    pieces = [  # what runs along a frame, or around it, belongs to it
        piece
        for piece in regions_of(ink, 0, 3)
        if (near[piece.box] & piece.inside).sum() < 1.5 * piece.length
        and not any(piece.spans(frame.middle) for frame in frames)
    ]
    for figure in whole_figures(pieces, shape, kind, fewest - len(found)):
        placed = Region(figure.inside, figure.low + area.low)
        found.append(_Found(placed, ground, (placed.low + placed.high) / 2))
    return found


@dataclass(frozen=True)
class _Place:
    """Where a figure is, in pixels of the search. It is small, so that many can be kept."""

    packed_body: NDArray[np.uint8]
    n_columns: int
    low: Integers
    middle: Floats
    length: int
    ground: Floats

    def cut_out(self, picture: Image.Image, factor: int) -> Figure:
        body = np.unpackbits(self.packed_body, axis=1, count=self.n_columns).astype(bool)
        low = self.low * factor
        own = body.repeat(factor, 0).repeat(factor, 1)[max(-low[0], 0) :, max(-low[1], 0) :]
        top, left = map(int, low.clip(0))
        right, bottom = np.minimum(np.add((left, top), own.shape[::-1]), picture.size).tolist()
        part = picture.crop((left, top, right, bottom))
        others = Image.fromarray(~own[: part.height, : part.width])
        part.paste(tuple(self.ground.astype(int).tolist()), mask=others)
        return Figure(part, self.ground, left, top)


def _places(pixels: Colours, kind: Kind, shortest: float, fewest: int) -> list[_Place]:
    whole = Region(np.ones(pixels.shape[:2], bool), np.zeros(2, int))
    found = _search(pixels, whole, kind, shortest, fewest)
    kept = itertools.compress(found, are_figures([one.ink for one in found], kind))
    return [
        _Place(
            np.packbits(ink.body, axis=1),
            ink.body.shape[1],
            ink.low - 1,
            middle,
            ink.length,
            ground,
        )
        for ink, ground, middle in kept
        if ink.length >= shortest
    ]


@lru_cache(_REMEMBERED)
def _memory(*key: object) -> list[_Place]:
    """The list in which a search keeps its result, as figures are counted before they are seen."""
    return []


def find_figures(
    picture: Image.Image, expected: int | None = None, *, flat: bool = False
) -> list[Figure]:
    """The figures of an RGB picture, the target first. Without ``expected``, it counts them.

    ``flat`` figures, such as letters, may be slender and have pieces that lie further apart.
    """
    factor = int(np.ceil(np.sqrt(picture.width * picture.height / _SEARCH_PIXELS)))
    pixels = np.asarray(picture.reduce(factor))
    kind = replace(FLAT, is_alone=expected == 1) if flat else CUBES
    settings = kind, max(kind.shortest_px / factor, 8), min(expected or 2, 2)
    if not (found := _memory(hashlib.sha256(pixels.data).digest(), pixels.shape, settings)):
        found[:] = _places(pixels, *settings)
        if expected == 1 and len(found) > 1:  # thick edges may have cut it up
            found[:] = _places(pixels, _widened(kind), *settings[1:])
    if not found or len(found) != (expected or len(found)):
        number = {0: "no figure", 1: "one figure"}.get(len(found), f"{len(found)} figures")
        wanted = {1: "one", 2: "two"}.get(expected or 0, expected)
        raise NoFiguresError(f"holds {number}" + (f", and should hold {wanted}" if wanted else ""))
    length = float(np.median([one.length for one in found]))
    order = target_first(np.array([one.middle for one in found]), length)
    return [found[n].cut_out(picture, factor) for n in order]
