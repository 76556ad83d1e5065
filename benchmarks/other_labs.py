"""Simulated pictures of other labs: other solids of cubes, and a renderer that is not ours.

The renderer paints polygons from back to front. It shares no code with the ray caster, on whose
pictures the general agent was trained.
"""

import io
import itertools
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from vrbehavior.stimuli import chains, pairs, shapes
from vrbehavior.stimuli.ray_casting import Scene

_SIDE_PX = 560  # before it is reduced
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


@dataclass(frozen=True)
class Look:
    """Grey levels are from 0 to 255, and lengths in cube edges."""

    ground: int = 255
    faces: tuple[int, ...] = (255,)  # taken in turn by neighbouring cubes
    ambient: float = 1.0
    ink: int | None = 0
    line_width: float = 0.04
    gap: float = 0.0
    bevel: float = 0.0
    wobble: float = 0.0
    side_px: int = 280
    noise: float = 0.0
    jpeg: int | None = None
    stretch: float = 1.0


LOOKS = {
    "scan": Look(238, (238,), ink=40, line_width=0.06, wobble=0.04, noise=6, jpeg=60),
    "chequered": Look(255, (235, 70), ambient=0.6, line_width=0.02),
    "black seams": Look(0, ambient=0.45, line_width=0.05, jpeg=85),
    "gaps": Look(0, (230,), ambient=0.3, ink=None, gap=0.08),
    "bevelled": Look(200, (150,), ambient=0.3, ink=None, bevel=0.09),
    "no seams": Look(255, (200,), ambient=0.3, ink=None),
    "thumbnail": Look(255, (190,), ambient=0.5, side_px=96, jpeg=60),
    # No setting of the check was chosen on these three.
    "thick pen": Look(line_width=0.11, wobble=0.025, stretch=1.08),
    "dim": Look(128, (215,), ambient=0.55, ink=90, line_width=0.02, noise=4, side_px=180),
    "toy blocks": Look(20, (250, 170), ambient=0.35, ink=None, gap=0.03, bevel=0.05, jpeg=50),
}
UNSEEN_LOOKS = ("thick pen", "dim", "toy blocks")


def _painted(scene, look, light):
    canvas = Image.new("L", (_SIDE_PX, _SIDE_PX), look.ground)
    pen, (low, high) = ImageDraw.Draw(canvas), scene.bounds()
    scale = 0.8 * _SIDE_PX / (high - low).max()
    width_px = max(1, round(look.line_width * scale / -scene.centre[2]))

    def on_canvas(points):
        placed = (scene.project(points) - (low + high) / 2) * scale / (1, look.stretch)
        return placed + _SIDE_PX / 2

    half = (1 - look.gap) / 2
    for cell in sorted(scene.cells, key=lambda cell: -np.linalg.norm(cell - scene.eye)):
        grey, faces = look.faces[cell.sum() % len(look.faces)], []
        for axis, side in itertools.product(range(3), (-1, 1)):
            corners = np.insert(_SQUARE * (half - look.bevel), axis, side * half, axis=1)
            faces.append((np.eye(3)[axis] * side, on_canvas(cell + corners)))
        if look.bevel:
            points = np.vstack([corners for _, corners in faces])
            pen.polygon(points[ConvexHull(points).vertices].ravel().tolist(), round(grey * 0.5))
        for normal, corners in faces:
            if normal @ (scene.eye - cell) > half:
                lit = look.ambient + (1 - look.ambient) * max(0, light @ scene.pose @ normal)
                pen.polygon(corners.ravel().tolist(), round(grey * lit))
                if look.ink is not None:
                    around = corners[[0, 1, 2, 3, 0, 1]].ravel().tolist()
                    pen.line(around, look.ink, width_px, "curve")
    return canvas, scale / -scene.centre[2]


def picture(scene, look, rng):
    """Draw a scene in one of ``LOOKS``, or in one of the package's styles."""
    if look not in LOOKS:
        field = 12 / -scene.centre[2]
        return pairs.picture(scene, look, 256, field).convert("RGB")
    look, light = LOOKS[look], rng.normal((-0.3, 0.6, 0.75), 0.15)
    canvas, edge_px = _painted(scene, look, light / np.linalg.norm(light))
    canvas = canvas.resize((look.side_px,) * 2, Image.Resampling.LANCZOS)
    if look.wobble:
        knots = rng.normal(0, look.wobble * edge_px * look.side_px / _SIDE_PX, (2, 12, 12))
        shifts = [Image.fromarray(part.astype("f")).resize(canvas.size) for part in knots]
        places = np.indices(canvas.size) + np.array(shifts)
        warped = ndimage.map_coordinates(np.asarray(canvas), places, order=1, mode="nearest")
        canvas = Image.fromarray(warped).filter(ImageFilter.GaussianBlur(0.5))
    if look.noise:
        noisy = rng.normal(np.asarray(canvas), look.noise)
        canvas = Image.fromarray(noisy.clip(0, 255).astype(np.uint8))
    if look.jpeg:
        canvas.save(stream := io.BytesIO(), "JPEG", quality=look.jpeg)
        canvas = Image.open(stream)
    return canvas.convert("RGB")


def forms(shape):
    """Every set of places that a solid's cubes can be turned to."""
    turned = np.unique(shapes.cells(shape), axis=0) @ chains.STANCES.mT
    return {frozenset(map(tuple, places - places.min(axis=0))) for places in turned}


def _chain(n_arms, n_cubes, rng):
    while True:
        ways = rng.choice(list(shapes.LETTERS), n_arms)
        steps = 1 + rng.multinomial(n_cubes - 1 - n_arms, np.full(n_arms, 1 / n_arms))
        shape = "".join(map(str.__mul__, ways, steps.tolist()))
        if len(chains.arms(shape)[1]) == n_arms and shapes.only_neighbours_touch(shape):
            return shape


def _branched(n_cubes, rng):
    """Grow a solid, by a step out from one of its cubes and back, until some cube is a fork."""
    while True:
        walk = ""
        while len(cells := np.unique(shapes.cells(walk), axis=0)) < n_cubes:
            place, step = rng.integers(len(walk) + 1), rng.choice(list(shapes.LETTERS))
            walk = walk[:place] + step + shapes.backwards(step) + walk[place:]
        n_neighbours = (np.abs(cells[:, None] - cells).sum(axis=-1) == 1).sum(axis=1)
        if n_neighbours.max() > 2:
            return walk


def _with_a_spur(n_cubes, rng):
    """A chain of three or four arms, with one more cube on its side."""
    while True:
        chain, step = _chain(rng.integers(3, 5), n_cubes - 1, rng), rng.choice(list(shapes.LETTERS))
        place = rng.integers(1, len(chain))
        walk = chain[:place] + step + shapes.backwards(step) + chain[place:]
        if len(np.unique(shapes.cells(walk), axis=0)) == n_cubes:
            return walk


SOLIDS = {
    "four arms": lambda n_cubes, rng: _chain(4, n_cubes, rng),
    "three arms": lambda n_cubes, rng: _chain(3, n_cubes, rng),
    "five arms": lambda n_cubes, rng: _chain(5, n_cubes, rng),
    "branched": _branched,
    "with a spur": _with_a_spur,
}
_N_CUBES = {
    "four arms": (7, 11),
    "three arms": (5, 10),
    "five arms": (7, 12),
    "branched": (6, 8),
    "with a spur": (7, 11),
}


def pair(kind, is_match, rng):
    """Two scenes, from near to orthographic. Different solids are mirror images or unrelated.

    Poses are random, so that cubes may be hidden. Half of the pairs stand upright.
    """
    n_cubes = rng.integers(*_N_CUBES[kind], endpoint=True)
    shape = other = SOLIDS[kind](n_cubes, rng)
    while not is_match and forms(other) == forms(shape):
        other = chains.mirror(shape) if rng.random() < 0.6 else SOLIDS[kind](n_cubes, rng)
    poses = Rotation.random(2, rng).as_matrix()
    if rng.random() < 0.5:
        angles_deg = np.c_[rng.uniform(0, 360, 2), np.full(2, rng.uniform(15, 35))]
        poses = Rotation.from_euler("yx", angles_deg, degrees=True).as_matrix()
    centre = np.array([0, 0, -rng.choice([10.0, 14, 25, 400])])
    return Scene(shape, poses[0], centre), Scene(other, poses[1], centre)
