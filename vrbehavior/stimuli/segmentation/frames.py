"""Find the rings, boxes, table cells and filled panels in which tests show their figures.

A frame is a round or boxy outline with a figure inside it. Each proposed outline is tested by
itself, so frames may touch, share lines, be skewed or have gaps.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.stimuli.segmentation.ink import (
    CUBES,
    Colours,
    NoFiguresError,
    Region,
    distance_from,
    filled,
    grown,
    ink_of,
    regions_of,
    whole_figures,
)
from vrbehavior.stimuli.segmentation.proposals import (
    TURNS,
    at_the_edge,
    is_convex,
    overlap,
    patches,
    pixels_at,
    proposals,
)

_LEAST_BOXY = 0.92  # of its box, which leaves room for round corners
_MOST_UNROUND = 0.012  # the mean distance from an ellipse, in radii
# Shares of an outline: that the picture shows, that has ink, and that has ink but none beside it.
_LEAST_SEEN, _LEAST_DRAWN, _LEAST_CLEAR, _WHOLE = 0.35, 0.6, 0.52, 0.95
_DEEPEST = 0.14  # of its width: how far in from the outline the ground is looked for
_MOST_CONTACTS = 6  # between a figure and its frame
_N_POINTS = 120
_LOOKS = np.array([(0, 0), (0.5, 0), (0, 0.5)])  # one alone may slip through a thin, slanting line


@dataclass(frozen=True)
class Frame:
    """A convex outline. Its line reaches ``depth`` pixels inward, and is ``line_px`` thick."""

    corners: Floats  # (corner, row and column)
    drawn: float  # the share of the outline that has ink
    depth: int
    line_px: int
    is_boxy: bool
    is_round: bool
    is_turned: bool  # a box that does not stand upright
    is_panel: bool  # whether it is filled with a ground of its own
    is_cut: bool  # by the picture's edge

    @property
    def middle(self) -> Floats:
        """The middle of its box."""
        return np.asarray((self.corners.min(axis=0) + self.corners.max(axis=0)) / 2)

    def area(self, depth: int, shape: tuple[int, ...]) -> Region:
        """What lies at least ``depth`` pixels inside the outline, in a picture of this shape."""
        half = np.ptp(self.corners, axis=0) / 2
        unit = (self.corners - self.middle) / half @ (1, 1j)
        half *= np.abs(unit + np.roll(unit, 1)).min() / 2  # a turned box's sides are nearer
        corners = self.middle + (self.corners - self.middle) * (1 - (depth + 0.5) / half).clip(0)
        low = (corners.min(axis=0) - 1).astype(int).clip(0, np.subtract(shape, 1))
        height, width = (np.minimum(corners.max(axis=0) + 2, shape) - low).astype(int).clip(1)
        canvas = Image.new("1", (int(width), int(height)))
        ImageDraw.Draw(canvas).polygon((corners - low)[:, ::-1].round().ravel().tolist(), fill=1)
        return Region(np.array(canvas), low)


def _boxiness(corners: Floats, inward: Floats, area: float) -> float:
    """How much it fills of the smallest box that lies along one of its sides."""
    turned = (corners @ (1, 1j))[:, None] * (inward[::5] @ (1, -1j))
    boxes = np.ptp(turned.real, axis=0) * np.ptp(turned.imag, axis=0)
    return float(area / boxes.min())


def _is_round(places: Floats) -> bool:
    y, x = (places - places.mean(axis=0)).T
    terms = np.column_stack([x * x, x * y, y * y, x, y])
    squared_radii = terms @ np.linalg.lstsq(terms, np.ones(len(x)))[0]
    return bool(np.abs(squared_radii - 1).mean() / 2 < _MOST_UNROUND)


def _around(corners: Floats) -> tuple[Floats, Floats]:
    """Evenly spaced places on a polygon, and the way inward at each."""
    steps = np.roll(corners, -1, axis=0) - corners
    lengths = np.hypot(*steps.T) + 1e-9
    along = (np.arange(_N_POINTS) + 0.5) / _N_POINTS * lengths.sum()
    side = np.searchsorted(lengths.cumsum(), along)
    ahead = steps[side] / lengths[side, None]
    places = corners[side] + ahead * (along - (lengths.cumsum() - lengths)[side])[:, None]
    return places, ahead[:, ::-1] * (-1, 1)


def _outline(points: Floats, pixels: Colours, ink: Flags, contrast: float) -> Frame | None:
    """The hull of these points, if it is drawn all round and has plain ground just inside.

    What the picture's edge cuts off does not count, and a panel that it cuts may have any shape.
    """
    hull = ConvexHull(points)
    corners, sides = points[hull.vertices], np.ptp(points, axis=0)
    if hull.volume < 0.45 * sides.prod():  # a box on its corner fills a half
        return None
    places, inward = _around(corners)
    is_cut = at_the_edge(ink, places)
    is_boxy = _boxiness(corners, inward, hull.volume) > _LEAST_BOXY
    is_round = not is_boxy and _is_round(places)
    if not (is_boxy or is_round or is_cut.any()):
        return None
    slack, deepest = round(1 + 0.008 * sides.min()), max(6, round(_DEEPEST * sides.min()))
    across = places + np.arange(-slack, slack + 1)[:, None, None] * inward
    is_drawn = np.asarray(pixels_at(ink, across[:, None] + _LOOKS[:, None]).any(axis=(0, 1)))
    is_known = is_drawn | ~is_cut
    if is_known.mean() < _LEAST_SEEN or (share_drawn := is_drawn[is_known].mean()) < _LEAST_DRAWN:
        return None
    depths = np.arange(-deepest, deepest)
    at = places[is_known] + depths[:, None, None] * inward[is_known]  # (depth, point, 2)
    inked = pixels_at(ink, at) & ~at_the_edge(ink, at, 0)
    is_panel = bool(inked[deepest + slack :].mean(axis=1).min() > 0.7)
    if (is_panel and share_drawn < _WHOLE) or not (is_boxy or is_round or is_panel):
        return None
    if is_panel:
        if inked[deepest - slack - 2 : deepest].mean(axis=1).min() > 0.2:
            return None  # with ink just outside too, it is only a patch of a solid figure
        colours = pixels_at(pixels, at)
        inked = distance_from(np.median(colours[deepest:], axis=(0, 1)), colours) > contrast
    # Walk inward from the line, to the depth at which the share of ink stops falling.
    marked = inked.mean(axis=1)
    line = deepest - slack + int(marked[deepest - slack : deepest + slack + 1].argmax())
    past = (marked[line:-1] < 0.25) & (marked[line + 1 :] > marked[line:-1] - 0.05)
    if not past.any():
        return None
    inner = line + int(past.argmax())
    # An outline that is only imagined among a drawing's lines has as much ink beside it as on it.
    clear = share_drawn - inked[inner : inner + 2 + slack].any(axis=0).mean()
    is_whole = is_panel or (share_drawn >= _WHOLE and is_known.all())
    if not is_whole and clear * is_known.mean() ** 0.5 < _LEAST_CLEAR:
        return None
    line_px = 0 if is_panel else int(np.ceil((marked[:inner] - 0.3).clip(0).sum()) / 0.7)
    is_turned = is_boxy and hull.volume < 0.75 * sides.prod()
    kind = is_boxy, is_round, is_turned, is_panel, bool(is_cut.any())
    return Frame(corners, float(share_drawn), max(int(depths[inner]), 0) + 1, line_px, *kind)


def _held(ink: Flags, frame: Frame, flat: bool) -> list[Region]:
    """What may be a figure in it. Of flat ones that is the longest, and not the eye of an e."""
    if not flat:
        return whole_figures(regions_of(ink, 0, 3), ink.shape, CUBES)
    pieces = regions_of(ink, 0 if frame.is_panel else CUBES.reach(min(ink.shape)))
    return sorted(pieces, key=lambda piece: piece.length)[-1:]


def _holds_a_figure(
    frame: Frame, pixels: Colours, outer_ink: Flags, shortest: float, may_touch: bool, flat: bool
) -> bool:
    """Whether what is inside is a figure, and not the bar of a G or the hole in a polygon."""
    inner = frame.area(frame.depth, outer_ink.shape)
    if inner.inside.sum() < shortest**2:
        return False
    try:
        ink, _, _ = ink_of(pixels[inner.box], inner.inside)
    except NoFiguresError:
        return False
    rim = inner.inside & ~grown(inner.inside, -1)
    solid = grown(grown(filled(ink), -2), 2)  # without the rests of the frame's own line
    if not (may_touch or frame.is_panel) and (solid & rim).any():
        return False
    for figure in _held(ink, frame, flat):
        touches = (rim[figure.box] & figure.inside).any()
        body = filled(figure.inside)
        is_small = figure.length < shortest or figure.width < 2
        if is_small or (touches and not flat and _is_seams(figure, body, inner, frame)):
            continue
        # In a panel, a convex or open patch of the page's colour is a hole, as in a bold D or G.
        if frame.is_panel and not (outer_ink[inner.box][figure.box] & body).mean() > 0.2:
            if not (is_convex(Region(body, figure.low)) or (touches and (flat or frame.is_cut))):
                return True
            continue
        if flat and not frame.is_boxy and _is_oval(figure):
            continue
        is_long = figure.length > max((0.6 if flat else 0.4) * inner.width, 6 * frame.line_px)
        if (may_touch and is_long) or not touches:
            return True
    return False


def _is_seams(figure: Region, body: Flags, inner: Region, frame: Frame) -> bool:
    """Whether it is only the lines between some cubes, whose outline was taken for a frame.

    Such lines enclose little, or run into the outline in more places than a figure's corners can.
    """
    if not grown(body, -max(frame.line_px, 2 + figure.length // 40)).any():
        return True
    rim = grown(inner.inside, -2) & ~grown(inner.inside, -3)  # past the rests of the frame's line
    return len(regions_of(rim[figure.box] & figure.inside, 2)) > _MOST_CONTACTS


def _is_oval(figure: Region) -> bool:
    """Whether it is convex and the same upside down, like the inner line of an outlined O."""
    body = filled(figure.inside)
    return is_convex(Region(body, figure.low)) and (body == body[::-1, ::-1]).mean() > 0.9


def _is_exact(frame: Frame) -> bool:
    """Whether it is a panel, or a circle or rectangle in a thin line, as no part of a letter is."""
    turned = (frame.corners @ (1, 1j))[:, None] * TURNS
    diameter = np.ptp(turned.real, axis=0).max()
    area = ConvexHull(frame.corners).volume
    is_circle = diameter**2 * np.pi / 4 < 1.05 * area
    is_box = _boxiness(frame.corners, _around(frame.corners)[1], area) > 0.965  # unlike a B
    is_shaped = is_circle or is_box or (frame.is_panel and frame.is_cut)
    is_drawn = frame.drawn > (0.99 if frame.is_panel else 0.82)
    return bool(is_shaped and is_drawn and frame.line_px < 0.1 * diameter)


def _may_be_touched(outline: Frame, frames: list[Frame], widest: int) -> bool:
    """Whether it is too well drawn to be only imagined among the lines of a figure."""
    if outline.is_turned:
        return False
    around = (x.drawn - 0.06 for x in frames if _lies_in(outline.corners, x.corners))
    is_large = np.ptp(outline.corners, axis=0).min() > 0.7 * widest
    is_ring = is_large and outline.is_round and not outline.is_cut
    return outline.drawn >= max([0 if is_ring else 0.88, *around])


def find_frames(
    pixels: Colours, ink: Flags, contrast: float, shortest: float, *, flat: bool = False
) -> list[Frame]:
    """The innermost frames that hold a figure at least ``shortest`` pixels long."""
    widest = max((region.width for region in regions_of(ink, 2, shortest)), default=0)
    if widest < shortest:
        return []
    narrowest = max(shortest, 0.25 * widest)
    whole, tried, frames = patches(ink, narrowest), list[Frame](), list[Frame]()
    for proposed in (whole, proposals(ink, widest, narrowest)):
        new = (x for x in proposed if all(overlap(x, frame.corners) <= 0.6 for frame in frames))
        outlines = [x for points in new if (x := _outline(points, pixels, ink, contrast))]
        for outline in sorted(outlines, key=lambda outline: -outline.drawn):
            if flat and not _is_exact(outline):
                continue
            if any(overlap(outline.corners, other.corners) > 0.6 for other in frames):
                continue
            if all(overlap(outline.corners, other.corners) < 0.98 for other in tried):
                tried.append(outline)
                may_touch = _may_be_touched(outline, frames, widest)
                if flat:  # a G is a broken ring that its bar touches
                    may_touch &= proposed is whole and outline.drawn > _WHOLE and not outline.is_cut
                if _holds_a_figure(outline, pixels, ink, shortest, may_touch, flat):
                    frames.append(outline)
        rings = [x for x in frames if x.drawn > _WHOLE and not (x.is_boxy or x.is_cut)]
        if rings and all(any(_lies_in(y, x.corners) for x in rings) for y in whole):
            break  # whole rings hold everything, so the slower search is not needed
    return _innermost(frames)


def _innermost(frames: list[Frame]) -> list[Frame]:
    """The frames that hold no other. A lone cell is only part of a box, cut off by its figure."""
    for outer in frames:
        inner = [x for x in frames if x is not outer and _lies_in(x.corners, outer.corners)]
        if len(inner) == 1 and inner[0].is_boxy:
            narrower = np.ptp(outer.corners, axis=0) - np.ptp(inner[0].corners, axis=0)
            if narrower.min() < 2 * outer.depth:
                frames = [x for x in frames if x is not inner[0]]
    return [x for x in frames if sum(_lies_in(y.corners, x.corners) for y in frames) == 1]


def _lies_in(inner: Floats, outer: Floats) -> bool:
    """Whether the box of some points has its middle within a box that is at least as large."""
    low, high, middle = outer.min(axis=0), outer.max(axis=0), (inner.min(0) + inner.max(0)) / 2
    is_smaller = np.ptp(inner, axis=0).prod() <= (high - low).prod()
    return bool(is_smaller and ((low < middle) & (middle < high)).all())
