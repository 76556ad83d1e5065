"""Random polygons, and how alike two are as one of them turns."""

import math

import numpy as np
from numpy.typing import ArrayLike

from vrbehavior._utils.arrays import Floats
from vrbehavior.errors import check_range, refuse
from vrbehavior.modeling.quadrature.constants import CLEAR_RATIO, DEFAULTS, WHOLE_DEGREES, Constants

RADIUS = 0.9
VARIANCE = 0.15
MAX_SHAPES = 1000


def normalised(points: Floats) -> Floats:
    """Return points centred on their mean, and scaled to put the farthest at ``RADIUS``."""
    centred = points - points.mean(axis=0)
    return np.asarray(RADIUS * centred / np.linalg.norm(centred, axis=1).max())


def partner(polygon: Floats, angle_deg: float, is_match: bool) -> Floats:
    """Return the polygon, or its mirror image, turned anticlockwise."""
    points = (polygon @ (1 if is_match else -1, 1j)) * np.exp(1j * np.radians(angle_deg))
    return np.column_stack([points.real, points.imag])


def summed_similarity(orders: Floats, second: Floats, angle_deg: ArrayLike) -> Floats:
    """Return S(θ) = Σ exp(-|R(θ) X - Y|² / 2v) (Hamrick & Griffiths 2013).

    The sum is over ``orders`` X (order, point, axis). Y is ``second``, v is ``VARIANCE``, and
    R(θ) turns by ``angle_deg`` in the plane of the first two axes.
    """
    cross = ((orders[..., :2] @ (1, 1j)) * (second[:, :2] @ (1, -1j))).sum(axis=1)
    unturned = np.square(orders[0]).sum() + np.square(second).sum()
    unturned -= 2 * (orders[..., 2:] * second[:, 2:]).sum(axis=(1, 2))
    turn = np.exp(1j * np.radians(np.asarray(angle_deg, float)))[..., None]
    return np.asarray(np.exp((2 * (cross * turn).real - unturned) / (2 * VARIANCE)).sum(axis=-1))


def similarity(first: ArrayLike, second: ArrayLike, angle_deg: ArrayLike) -> Floats:
    """Return how alike two polygons are once the first is turned.

    It sums a Gaussian of the vertices' distances over every way to pair them round the outline, as
    in Hamrick & Griffiths 2013.

    Parameters
    ----------
    first, second : array of shape (vertices, 2)
        The x and y of each polygon's vertices, in order round the outline.
    angle_deg : float or array
        How far the first is turned anticlockwise.

    Returns
    -------
    numpy.ndarray
        The similarity at each angle. It is about 1 where the polygons coincide.

    Examples
    --------
    >>> from vrbehavior.modeling import quadrature
    >>> polygon = quadrature.polygons(1)[0]
    >>> quadrature.similarity(polygon, polygon, [0, 90]).round(1).tolist()
    [1.0, 0.0]
    """
    first, second = np.asarray(first, float), np.asarray(second, float)
    if first.shape != second.shape or first.shape[1:] != (2,) or len(first) < 3:
        what = "these are not two polygons with equally many vertices"
        raise refuse(what, "Give two arrays with a row of x and y for each of 3 or more vertices")
    shifts = (np.arange(len(first))[:, None] + np.arange(len(first))) % len(first)
    return summed_similarity(first[np.vstack([shifts, shifts[:, ::-1]])], second, angle_deg)


def threshold(n_vertices: int, constants: Constants) -> float:
    """Return the mean similarity round the circle above which "same" is the likelier answer.

    For n vertices it is n p / 2πv, where p = n! / (2π)ⁿ is the prior density of a polygon.
    """
    prior = math.factorial(n_vertices) / (2 * math.pi) ** n_vertices
    spread = 2 * math.pi * VARIANCE
    return (
        n_vertices * prior * (2 * spread**n_vertices if constants.printed_formula else 1 / spread)
    )


def likelihood_ratio(first: Floats, second: Floats, constants: Constants) -> float:
    """Return the mean similarity at all 360 degrees over ``threshold``. Above 1 favours "same"."""
    return float(similarity(first, second, WHOLE_DEGREES).mean() / threshold(len(first), constants))


def polygons(n_shapes: int = 20, *, seed: int = 0, constants: Constants = DEFAULTS) -> list[Floats]:
    """Return random polygons of 3 to 6 vertices.

    Parameters
    ----------
    n_shapes : int, default 20
        How many to return.
    seed : int, default 0
        The default gives the polygons of Hamrick & Griffiths' 2014 experiment.
    constants : Constants, optional
        Its ``filter_shapes`` says whether nearly symmetric polygons are left out.

    Returns
    -------
    list of numpy.ndarray
        The x and y of each polygon's vertices, with a row for each vertex.

    Examples
    --------
    >>> from vrbehavior.modeling import quadrature
    >>> [polygon.shape[1] for polygon in quadrature.polygons(2)]
    [2, 2]
    """
    check_range("n_shapes", n_shapes, 1, MAX_SHAPES, "shapes")
    check_range("the seed", seed, 0, 2**32 - 1, "")
    rng = np.random.RandomState(seed)  # the generator that the authors' shapes came from
    kept: list[Floats] = []
    while len(kept) < n_shapes:
        points = normalised(rng.rand(rng.randint(3, 7), 2))
        polygon = points[np.argsort(np.arctan2(points[:, 1], points[:, 0]))]
        if not constants.filter_shapes or (
            likelihood_ratio(polygon, polygon, constants) > CLEAR_RATIO
            and likelihood_ratio(polygon, partner(polygon, 0, False), constants) < 1 / CLEAR_RATIO
        ):
            kept.append(polygon)
    return kept
