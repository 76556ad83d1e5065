"""Draw solids of cubes as lines, fit the camera to a picture's edges, and measure what is amiss."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.modeling.neural.general.checking.edges import PIECE_LENGTH, PIXEL, Edges
from vrbehavior.modeling.neural.general.checking.view import View
from vrbehavior.stimuli.ray_casting import CUBE_CORNERS, Pixels

_THIRDS = np.array([-1, 0, 1]) / 3
# A cube's 12 edges, as twice their offset from its centre.
_EDGES = np.array([way for way in itertools.product((-1, 0, 1), repeat=3) if way.count(0) == 1])
_KEY = np.array([1, 2**8, 2**16])
_SLACK = 0.09  # in cube edges: lines are thick, wobbly or bevelled
_LEAST_SLACK = 1.8 * PIXEL
_REACHES = (0.27, 0.18, 0.12, 0.09)  # of each step of the fit, in cube edges


@dataclass(frozen=True)
class Strokes:
    """Each third of each edge of some cubes."""

    middles: Floats  # (stroke, xyz)
    halves: Floats  # from the middle to one end

    def __getitem__(self, which: Flags) -> "Strokes":
        return Strokes(self.middles[which], self.halves[which])

    def ends(self, view: View) -> Floats:
        """Both ends (end, stroke, xy) in the picture."""
        return view.project(np.array([self.middles - self.halves, self.middles + self.halves]))


@dataclass(frozen=True)
class Misfit:
    """Lengths of line, in cube edges, with a value for each solid that was drawn."""

    uncovered: Floats  # of the figure, outside the drawing
    left_out: Floats  # the part of that which is too far out for a shaky line
    on_ground: Floats  # of the drawing, outside the figure
    total: Floats  # all that is outside, and the lines of either that the other lacks


def strokes_of(cells: Integers) -> Strokes:
    """The strokes of cubes (cube, xyz). An edge that they share comes once."""
    doubled = (2 * cells[:, None] + _EDGES).reshape(-1, 3)
    doubled = doubled[np.unique(doubled @ _KEY, return_index=True)[1]]
    ways = doubled % 2 == 0
    middles = doubled[:, None] / 2 + ways[:, None] * _THIRDS[:, None]
    return Strokes(middles.reshape(-1, 3), ways.repeat(3, axis=0) / 6)


def hides(cells: Integers, strokes: Strokes, view: View) -> Flags:
    """Whether each cube stands between each stroke and the camera (cube, stroke)."""
    points = np.ascontiguousarray(strokes.middles.T, "f")
    inverse = 1 / (view.eye.astype("f")[:, None] - points + np.float32(1e-9))
    halves = np.abs(inverse) * np.float32(0.49)  # a cube does not hide its own near edges
    enters, leaves = np.float32(0), np.float32(np.inf)
    for axis, own in enumerate(cells.T.astype("f")):
        centres = (own[:, None] - points[axis]) * inverse[axis]
        enters = np.maximum(enters, centres - halves[axis])
        leaves = np.minimum(leaves, centres + halves[axis])
    return np.asarray(enters < leaves)


def _in_sight(cells: Integers, strokes: Strokes, view: View) -> Strokes:
    return strokes[hides(cells, strokes, view).sum(axis=0) == 0]


def visible_strokes(cells: Integers, view: View) -> Strokes:
    """The drawing of one solid."""
    return _in_sight(cells, strokes_of(cells), view)


def _in_picture(strokes: Strokes, view: View) -> tuple[Floats, Floats, Floats]:
    """Each stroke's middle, normal and length."""
    start, end = strokes.ends(view)
    lengths = np.hypot(*(end - start).T) + 1e-9
    return (start + end) / 2, (end - start)[:, ::-1] * (1, -1) / lengths[:, None], lengths


def _distances(
    places: Floats, normals: Floats, lengths: Floats, edges: Edges, reach: float
) -> Pixels:
    """Squared distances (stroke, piece), which are 1 at ``reach``, a stroke's end or 20° askew."""
    (x, y), (u, v) = places.T, normals.T
    across, along, askew = reach**-2, np.maximum(lengths / 2 + PIXEL, reach) ** -2, 4.3
    xx, yy = across * u * u + along * v * v, across * v * v + along * u * u
    xy = (across - along) * u * v
    by_x, by_y = xx * x + xy * y, xy * x + yy * y
    constant = by_x * x + by_y * y + askew
    of_place = [xx, 2 * xy, yy, -2 * by_x, -2 * by_y, constant]
    of_angle = [askew * (v * v - u * u), -2 * askew * u * v]
    return np.asarray(np.array(of_place + of_angle, "f").T @ edges.terms)


def fitted(cells: Integers, view: View, edges: Edges) -> View:
    """Move the camera until the drawing lies on the picture's edges.

    Each piece of edge pulls at the strokes near it, within a reach that shrinks. This is
    expectation-maximisation, as in coherent point drift (Myronenko & Song 2010).
    """
    every, trust = strokes_of(cells), np.where(edges.on_outline, 1, 0.5).astype("f")
    for step, reach in enumerate(_REACHES):
        if step % 2 == 0:
            strokes = _in_sight(cells, every, view)
        places, normals, lengths = _in_picture(strokes, view)
        squared = _distances(places, normals, lengths, edges, reach * view.edge)
        pulls = np.exp(-squared.clip(max=30))  # numbers nearer to 0 are slow
        pulls *= trust / (pulls.sum(axis=0) + np.float32(0.02))
        totals = pulls @ edges.terms[3:6].T
        weights = totals[:, 2] + 1e-9
        gaps = ((totals[:, :2] / weights[:, None] - places) * normals).sum(axis=1)
        view = view.nearer(strokes.middles, normals, 1.3 * gaps, weights / (0.15 * view.edge) ** 2)
    return view


def _beyond(cells: Integers, view: View, edges: Edges) -> Pixels:
    """How far each piece lies outside each cube's hexagon (cube, piece), or less than 0 within."""
    corners = view.project(cells[:, None] + CUBE_CORNERS)
    sides = CUBE_CORNERS.T @ corners
    normals = sides[..., ::-1] * (1, -1) / (np.linalg.norm(sides, axis=-1, keepdims=True) + 1e-9)
    own = normals @ corners.mT
    low, high = own.min(axis=-1, keepdims=True), own.max(axis=-1, keepdims=True)
    from_middle = (
        np.concatenate([normals, -(low + high) / 2], axis=-1, dtype="f") @ edges.terms[3:6]
    )
    return np.asarray((np.abs(from_middle) - (high - low).astype("f") / 2).max(axis=1))


def misfits(cells: Integers, solids: Flags, view: View, edges: Edges) -> Misfit:
    """Compare the picture with the drawings of solids (solid, cube), each made of some cells."""
    strokes, taken = strokes_of(cells), solids.astype("f")
    n_around = taken @ (cdist(cells, strokes.middles, "sqeuclidean") < 0.7).astype("f")
    shows = (n_around > 0) & (taken @ hides(cells, strokes, view).astype("f") == 0)
    ever = shows.any(axis=0)
    drawn, is_seam = shows[:, ever].astype("f"), n_around[:, ever] == 2
    places, normals, lengths = _in_picture(strokes[ever], view)
    slack = max(_SLACK * view.edge, _LEAST_SLACK)
    nearness = (1.5 - _distances(places, normals, lengths, edges, slack) / 2).clip(0, 1)
    beyond = _beyond(cells, view, edges) / slack
    uncovered, left_out = (
        (1 - taken @ (far - beyond).clip(0, 1)).clip(0).sum(axis=1) * PIECE_LENGTH for far in (2, 3)
    )
    on_ground = drawn @ (lengths * (edges.distance_outside(places) / slack - 1).clip(0, 1))
    # Shadows and textures add edges inside a figure. Even light, or no seams, takes some away.
    undrawn = (1 - drawn @ nearness).clip(0) @ np.where(edges.on_outline, 1, 0.5) * PIECE_LENGTH
    unseen = drawn * np.where(is_seam, 0.3, 0.5) @ (lengths * (1 - nearness.max(axis=1, initial=0)))
    total = uncovered + on_ground + undrawn + unseen
    return Misfit(*(length / view.edge for length in (uncovered, left_out, on_ground, total)))
