"""Propose outlines that may be frames: patches of ink, patches of enclosed ground, and circles."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.stimuli.segmentation.ink import Region, drawn, filled, grown, regions_of

TURNS = np.exp(2j * np.pi * np.arange(48) / 48)

_DASHES, _RULED = 0.015, 0.1  # of the widest patch: half a small gap, and half a long line
_THICKEST_LINE = 0.1  # of the widest patch
_DIAGONALS = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
_LEAST_RADIUS_PX = 30  # a smaller circle fits straight lines too
_N_CIRCLES = 3000
_MOST_PATCHES = 30


def edge_points(region: Region) -> Floats:
    """The two ends of each row, which are all that its convex hull needs."""
    rows = np.flatnonzero(region.inside.any(axis=1))
    first, last = region.inside[rows].argmax(axis=1), region.inside[rows, ::-1].argmax(axis=1)
    columns = np.concatenate([first - 0.01, region.inside.shape[1] - 0.99 - last])
    return np.asarray(np.column_stack([np.tile(rows, 2), columns]) + region.low)


def is_convex(region: Region, share: float = 0.95) -> bool:
    """Whether its pixels fill at least a share of their convex hull."""
    return region.width < 3 or region.inside.sum() > share * ConvexHull(edge_points(region)).volume


def overlap(first: Floats, second: Floats) -> float:
    """The area that the boxes of two sets of points share, over that of the larger box."""
    low, high = np.maximum(first.min(0), second.min(0)), np.minimum(first.max(0), second.max(0))
    larger = max(np.ptp(points, axis=0).prod() for points in (first, second))
    return float((high - low).clip(0).prod() / larger)


def _widest(regions: list[Region], narrowest: float) -> list[Region]:
    wide = [region for region in regions if region.width >= narrowest]
    return sorted(wide, key=lambda region: -region.width)[:_MOST_PATCHES]


def _rooms(ink: Flags, reach: int, narrowest: float) -> Iterator[Floats]:
    """Yield the edges of each patch of ground that the ink encloses, once small gaps are closed."""
    edges = []
    for room in _widest(regions_of(~grown(ink, reach), 0, narrowest), narrowest):
        if room.low.all() and (room.high < ink.shape).all():
            points = edge_points(room)
            corners = points[ConvexHull(points).vertices]
            edges.append((corners[:, None] + _DIAGONALS * (reach + 1)).reshape(-1, 2))
    yield from edges
    for first, second in itertools.combinations(edges, 2):
        if overlap(first, second) > 0.1:  # a figure that touches twice divides the ground
            yield np.vstack([first, second])


def _ruled_on(edges: Flags, reach: int) -> Flags:
    """The long level and upright lines, drawn on at both ends to close the gaps in boxes."""
    lines, ruled = grown(edges, 1), np.zeros_like(edges)
    for axis in (0, 1):
        ruled |= grown(~grown(~lines, reach, [axis]), round(2.3 * reach), [axis])
    return ruled & (edges | ~lines)


def patches(ink: Flags, narrowest: float) -> list[Floats]:
    """The edges of each wide patch of ink, whose convex hull may be a frame."""
    return [*map(edge_points, _widest(regions_of(ink, 0, narrowest), narrowest))]


def _is_only_figures(ink: Flags, solid: Flags, widest: int, narrowest: float) -> bool:
    """Whether all ink is in thick, crooked bodies, which no line of a frame and no panel is."""
    reach = max(round(_THICKEST_LINE * widest / 2), 3)
    bodies = grown(grown(grown(ink, 2), -reach - 2), 2 * reach)
    if (ink & ~bodies).sum() > widest / 4:
        return False
    return not any(is_convex(body, 0.8) for body in regions_of(solid, 2, narrowest))


def proposals(ink: Flags, widest: int, narrowest: float) -> Iterator[Floats]:
    """Yield sets of points whose convex hull may be a frame that is broken or joined to others."""
    solid = filled(ink)
    if _is_only_figures(ink, solid, widest, narrowest):
        return  # the search would take a tenth of the time that judging a pair does
    edges = solid & ~grown(solid, -1)
    yield from _circles(edges, narrowest)
    ink = drawn(regions_of(ink, 0, 3), ink.shape)  # specks would grow into walls
    dashed = regions_of(ink, round(_DASHES * widest), narrowest)
    yield from map(edge_points, _widest(dashed, narrowest))
    yield edge_points(Region(ink, np.zeros(2, int)))
    yield from _rooms(ink, 1, narrowest)
    yield from _rooms(
        ink | _ruled_on(edges, round(_RULED * widest)), round(_DASHES * widest), narrowest
    )


def _circles(edges: Flags, narrowest: float) -> Iterator[Floats]:
    """Yield the rings that run through many of the ink's outer edges, however broken they are."""
    near_edges, points = np.pad(grown(edges, 2), 1), np.argwhere(edges) @ (1, 1j)
    points = points[np.argsort(points.real if edges.shape[0] > edges.shape[1] else points.imag)]
    rng = np.random.default_rng(0)  # of three points near each other, many lie on one ring
    steps = rng.uniform(-1, 1, (3, _N_CIRCLES)) * rng.choice([0.05, 0.1, 0.25], _N_CIRCLES)
    a, b, c = points[((rng.random(_N_CIRCLES) + steps) % 1 * len(points)).astype(int)]
    ratio = (c - a) / (b - a + 1e-9)
    middles = a + (b - a) * (ratio - np.abs(ratio) ** 2) / (2j * ratio.imag + 1e-9)
    radii = np.abs(middles - a)
    kept = np.flatnonzero(
        (radii > max(narrowest, _LEAST_RADIUS_PX)) & (radii < 0.65 * min(edges.shape))
    )
    for n_points in (8, 48):
        round_it = middles[kept, None] + radii[kept, None] * TURNS[:: 48 // n_points] + (1 + 1j)
        places = np.stack([round_it.real, round_it.imag], axis=-1)
        n_seen = (~at_the_edge(edges, places - 1, 0)).sum(axis=1).clip(0.5 * n_points)
        shares = pixels_at(near_edges, places).sum(axis=1) / (0.9 * n_seen + 0.1 * n_points)
        kept = kept[np.argsort(-shares)][: (shares > 0.6).sum()]
    for _ in range(_MOST_PATCHES):
        if not len(kept):
            return
        middle, radius = middles[kept[0]], radii[kept[0]]
        kept = kept[np.abs(middles[kept] - middle) + np.abs(radii[kept] - radius) > 0.2 * radius]
        for _ in range(3):  # least squares, on the edges that lie along it
            along = points[np.abs(np.abs(points - middle) - radius) < 3 + 0.02 * radius]
            terms = np.column_stack([2 * along.real, 2 * along.imag, np.ones(len(along))])
            row, column, _ = np.linalg.lstsq(terms, np.abs(along) ** 2)[0]
            middle = row + 1j * column
            radius = np.abs(along - middle).mean()
        ring = middle + radius * TURNS
        yield np.column_stack([ring.real, ring.imag])


def at_the_edge(ink: Flags, places: Floats, within_px: int = 2) -> Flags:
    """Which places (..., row and column) are at or past a side of the picture that cuts the ink."""
    is_past = np.zeros(places.shape[:-1], bool)
    for along, lines in zip(np.moveaxis(places, -1, 0), (ink, ink.T), strict=True):
        is_past |= lines[0].any() & (along < within_px - 0.5)
        is_past |= lines[-1].any() & (along > len(lines) - within_px - 0.5)
    return is_past


def pixels_at(picture: NDArray[Any], places: Floats) -> NDArray[Any]:
    """The pixels nearest to some places (..., row and column)."""
    rows, columns = (
        places[..., n].round().astype(int).clip(0, picture.shape[n] - 1) for n in (0, 1)
    )
    return np.asarray(picture[rows, columns])
