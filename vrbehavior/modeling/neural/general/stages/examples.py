"""Random figures for training, as varied as labs' pictures are, with what is true of each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy.spatial.transform import Rotation

from vrbehavior._utils.arrays import Floats
from vrbehavior.modeling.neural.general.networks import retina
from vrbehavior.stimuli import chains, distractors
from vrbehavior.stimuli.images import through_jpeg
from vrbehavior.stimuli.ray_casting import Scene, Surface, cast
from vrbehavior.stimuli.styles import Style, paint

SURFACE_PX = retina.INPUT_PX // 4


@dataclass(frozen=True)
class Example:
    """Places are from -1 to 1 across the crop. Directions have z along the line of sight."""

    crop: NDArray[np.uint8]
    ground: Floats
    directions: Floats  # (arm, xyz)
    cubes: Floats  # (cube, xy)
    surface: Floats  # (row, column, normal and depth), NaN on the ground


def random_pose(rng: np.random.Generator, upright: bool) -> Floats:
    """Any orientation, or one that stands on a side and is mostly seen from a little above."""
    if not upright:
        return np.asarray(Rotation.from_quat(rng.normal(size=4)).as_matrix())
    angles_deg = rng.uniform(0, 360), rng.normal(17, 13), rng.normal(0, 1.5)
    stance = chains.STANCES[rng.integers(len(chains.STANCES))]
    return np.asarray(Rotation.from_euler("yxz", angles_deg, degrees=True).as_matrix() @ stance)


def random_centre(rng: np.random.Generator) -> Floats:
    """A place before the camera: from near to nearly orthographic, and often off its axis."""
    distance = np.exp(rng.uniform(*np.log((7.5, 18) if rng.random() < 0.65 else (18, 120))))
    aside = rng.uniform(-1, 1, 2) * (3.5, 1.5) * (rng.random() < 0.6)
    return np.array([*aside, -distance])


def _line_of_sight(centre: Floats) -> Floats:
    """The rotation from the camera's frame to one that looks straight at ``centre``."""
    toward = -centre / np.linalg.norm(centre)
    right = np.array([toward[2], 0, -toward[0]]) / np.hypot(toward[0], toward[2])
    return np.array([right, np.cross(toward, right), toward])


def _degraded(picture: Image.Image, rng: np.random.Generator) -> NDArray[np.uint8]:
    if rng.random() < 0.3:
        side_px = int(rng.integers(44, 100))
        picture = picture.resize((side_px, side_px), Image.Resampling.BILINEAR)
    elif rng.random() < 0.25:
        picture = picture.filter(ImageFilter.BoxBlur(rng.uniform(0.3, 1)))
    if rng.random() < 0.12:
        picture = Image.fromarray(through_jpeg(np.asarray(picture), int(rng.integers(35, 95))))
    crop = retina.resized(picture)
    if rng.random() < 0.08:
        noise = rng.standard_normal((*crop.shape[:2], 1), np.float32) * rng.uniform(0, 5)
        return np.asarray((crop + noise + 0.5).clip(0, 255), np.uint8)
    return crop


def _sampled(surface: Surface, to_sight: Floats, distance: float) -> Floats:
    lines = ((np.arange(SURFACE_PX) + 0.5) * surface.side_px / SURFACE_PX).astype(int)
    wanted = (lines[:, None] * surface.side_px + lines).ravel()
    found = np.searchsorted(surface.pixels, wanted).clip(max=len(surface.pixels) - 1)
    values = np.c_[(to_sight @ surface.normals[:, found]).T, (surface.depth[found] - distance) / 2]
    values[surface.pixels[found] != wanted] = np.nan
    return np.asarray(values.reshape(SURFACE_PX, SURFACE_PX, 4))


def figure(scene: Scene, style: Style, rng: np.random.Generator) -> Example:
    """Draw a scene as a crop of a lab's picture: a little off centre, stretched and blurred."""
    low, high = scene.bounds()
    extent = (high - low).max() * (rng.uniform(1.04, 1.16) + rng.normal(0, 0.012, 2))
    top_left = (low + high - extent) / 2 + extent * rng.normal(0, 0.008, 2)
    surface = cast(scene, top_left, extent, int(rng.integers(104, 152)))
    distance = -scene.centre[2]
    picture = paint(scene, surface, style, surface.side_px / (extent[0] * distance))
    to_sight = _line_of_sight(scene.centre) @ scene.pose
    return Example(
        _degraded(Image.fromarray(picture), rng),
        np.rint(np.asarray(style.ground, float) * 255),
        chains.arms(scene.shape)[0] @ to_sight.T,
        (scene.project(scene.cells) - top_left) / extent * 2 - 1,
        _sampled(surface, to_sight, distance),
    )


def other_thing(rng: np.random.Generator) -> tuple[NDArray[np.uint8], Floats]:
    """A crop of something that is no cube figure, and the colour of its ground."""
    picture = distractors.distractor(str(rng.choice(list(distractors.KINDS))), rng)
    ground = np.asarray(picture)[0, 0]
    differs = (np.asarray(picture) != ground).any(axis=-1)
    box = Image.fromarray(differs).getbbox() or (0, 0, *picture.size)
    return _degraded(retina.squared(picture.crop(box), ground)[0], rng), np.array(ground, float)
