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
    drawn,
    filled,
    grown,
    ink_of,
    regions_of,
    whole_figures,
)
from vrbehavior.stimuli.segmentation.proposals import (
    TURNS,
    edge_points,
    overlap,
    pixels_at,
    proposals,
)

_LEAST_BOXY = 0.92  # of its box, which leaves room for round corners
_MOST_UNROUND = 0.012  # the mean distance from an ellipse, in radii
_SKEWS = np.exp(1j * np.radians(np.arange(-6, 6.5, 0.5)))
_LEAST_DRAWN, _LEAST_DRAWN_PANEL = 0.7, 0.95  # of its outline: a bold G has a wider opening
_DEEPEST = 0.14  # of its width: how far in from the outline the ground is looked for
_N_POINTS = 120
_MOST_TOUCHES = 5  # the lines of a drawing cross an outline that is only imagined more often


@dataclass(frozen=True)
class Frame:
    """A convex outline. Its line reaches ``depth`` pixels inward, and is ``line_px`` thick."""

    corners: Floats  # (corner, row and column)
    drawn: float  # the share of the outline that has ink
    depth: int
    line_px: int
    is_boxy: bool
    is_panel: bool  # whether it is filled with a ground of its own

    @property
    def middle(self) -> Floats:
        """The middle of its box."""
        return np.asarray((self.corners.min(axis=0) + self.corners.max(axis=0)) / 2)

    def area(self, depth: int, shape: tuple[int, ...]) -> Region:
        """What lies at least ``depth`` pixels inside the outline, in a picture of this shape."""
        half = np.ptp(self.corners, axis=0) / 2
        corners = self.middle + (self.corners - self.middle) * (1 - (depth + 0.5) / half).clip(0)
        low = corners.min(axis=0).astype(int).clip(0, np.subtract(shape, 1))
        height, width = (np.minimum(corners.max(axis=0) + 2, shape) - low).astype(int).clip(1)
        canvas = Image.new("1", (int(width), int(height)))
        ImageDraw.Draw(canvas).polygon((corners - low)[:, ::-1].round().ravel().tolist(), fill=1)
        return Region(np.array(canvas), low)


def _is_boxy(corners: Floats, area: float) -> bool:
    turned = (corners @ (1, 1j))[:, None] * _SKEWS
    boxes = np.ptp(turned.real, axis=0) * np.ptp(turned.imag, axis=0)
    return bool(area > _LEAST_BOXY * boxes.min())


def _is_round(places: Floats) -> bool:
    y, x = (places - places.mean(axis=0)).T
    terms = np.column_stack([x * x, x * y, y * y, x, y])
    squared_radii = terms @ np.linalg.lstsq(terms, np.ones(len(x)))[0]
    return bool(np.abs(squared_radii - 1).mean() / 2 < _MOST_UNROUND)


def _outline(points: Floats, pixels: Colours, ink: Flags, contrast: float) -> Frame | None:
    """The hull of these points, if it is drawn all round and has plain ground just inside."""
    hull = ConvexHull(points)
    corners, sides = points[hull.vertices], np.ptp(points, axis=0)
    if hull.volume < 0.7 * sides.prod():  # a circle fills 0.79
        return None
    steps = np.roll(corners, -1, axis=0) - corners
    lengths = np.hypot(*steps.T) + 1e-9
    along = (np.arange(_N_POINTS) + 0.5) / _N_POINTS * lengths.sum()
    side = np.searchsorted(lengths.cumsum(), along)
    ahead = steps[side] / lengths[side, None]
    places = corners[side] + ahead * (along - (lengths.cumsum() - lengths)[side])[:, None]
    is_boxy = _is_boxy(corners, hull.volume)
    if not is_boxy and not _is_round(places):
        return None
    deepest = max(6, round(_DEEPEST * sides.min()))
    depths = np.arange(-deepest, deepest)
    at = places + depths[:, None, None] * ahead[:, ::-1] * (-1, 1)  # (depth, point, 2)
    inked = pixels_at(ink, at)
    slack = 2 + round(0.005 * sides.min())
    share_drawn = float(inked[np.abs(depths) <= slack].any(axis=0).mean())
    is_panel = bool(inked[deepest + slack :].mean(axis=1).min() > 0.7)
    if share_drawn < (_LEAST_DRAWN_PANEL if is_panel else _LEAST_DRAWN):
        return None
    if is_panel:
        if inked[deepest - slack - 2 : deepest].mean(axis=1).min() > 0.2:
            return None  # with ink just outside too, it is only a patch of a solid figure
        colours = pixels_at(pixels, at)
        inked = distance_from(np.median(colours[deepest:], axis=(0, 1)), colours) > contrast
    # Walk inward from the line, to the depth at which the share of ink stops falling.
    marked = inked.mean(axis=1)
    line = deepest - slack + int(marked[deepest - slack : deepest + slack + 1].argmax())
    past = (marked[line:-1] < 0.25) & (marked[line + 1 :] > marked[line:-1] - 0.02)
    if not past.any():
        return None
    inner = line + int(past.argmax())
    line_px = 0 if is_panel else int(np.ceil((marked[:inner] - 0.3).clip(0).sum()) / 0.7)
    return Frame(corners, share_drawn, max(int(depths[inner]), 0) + 1, line_px, is_boxy, is_panel)


def _holds_a_figure(
    frame: Frame, pixels: Colours, outer_ink: Flags, shortest: float, may_touch: bool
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
    for figure in whole_figures(regions_of(ink, 0, 3), ink.shape, CUBES):
        body = filled(figure.inside)
        if figure.length < shortest or figure.width < 2:
            continue
        # In a panel, a convex patch of the page's own colour is a hole, as in a bold D.
        if frame.is_panel and not (outer_ink[inner.box][figure.box] & body).mean() > 0.2:
            if body.sum() < 0.95 * ConvexHull(edge_points(figure)).volume:
                return True
            continue
        touches = len(regions_of(rim[figure.box] & figure.inside, 1))
        is_long = figure.length > max(0.4 * inner.width, 6 * frame.line_px)
        is_thick = is_long and grown(body, -max(frame.line_px, 2)).any()
        is_sure = touches <= _MOST_TOUCHES or (frame.drawn > 0.97 and not frame.is_boxy)
        if not touches or (may_touch and is_thick and is_sure):
            return True
    return False


def _is_exact(frame: Frame) -> bool:
    """Whether it is a whole circle or rectangle, as no part of a letter is."""
    turned = (frame.corners @ (1, 1j))[:, None] * TURNS
    diameter = np.ptp(turned.real, axis=0).max()
    is_circle = diameter**2 * np.pi / 4 < 1.05 * ConvexHull(frame.corners).volume
    return bool(frame.drawn > 0.97 and (is_circle or frame.is_boxy))


def find_frames(
    pixels: Colours, ink: Flags, contrast: float, shortest: float, *, flat: bool = False
) -> list[Frame]:
    """The innermost frames that hold a figure at least ``shortest`` pixels long."""
    ink = drawn(regions_of(ink, 0, 3), ink.shape)  # specks would grow into walls
    widest = max((region.width for region in regions_of(ink, 2, shortest)), default=0)
    if widest < shortest:
        return []
    proposed = proposals(ink, widest, max(shortest, 0.25 * widest))
    outlines = [x for points in proposed if (x := _outline(points, pixels, ink, contrast))]
    outlines = [outline for outline in outlines if not flat or _is_exact(outline)]
    tried: list[Frame] = []
    frames: list[Frame] = []
    for outline in sorted(outlines, key=lambda outline: -outline.drawn):
        if any(overlap(outline.corners, other.corners) > 0.6 for other in frames):
            continue
        if all(overlap(outline.corners, other.corners) < 0.98 for other in tried):
            tried.append(outline)
            # Part of a box, cut off through its figure, looks like a worse-drawn box.
            around = (x.drawn - 0.06 for x in frames if _lies_in(outline, x))
            is_part = outline.is_boxy and outline.drawn < max([0.88, *around])
            if _holds_a_figure(outline, pixels, ink, shortest, may_touch=not (is_part or flat)):
                frames.append(outline)
    return [x for x in frames if not any(_lies_in(other, x) for other in frames)]


def _lies_in(inner: Frame, outer: Frame) -> bool:
    low, high = outer.corners.min(axis=0), outer.corners.max(axis=0)
    is_smaller = np.ptp(inner.corners, axis=0).prod() < (high - low).prod()
    return bool(is_smaller and ((low < inner.middle) & (inner.middle < high)).all())
