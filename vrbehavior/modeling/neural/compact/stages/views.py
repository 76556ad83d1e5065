"""Random views for training, as varied as other labs' pictures are."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from vrbehavior._utils.progress import progress
from vrbehavior.modeling.neural.compact.networks.model import BATCH_SIZE, Networks
from vrbehavior.stimuli import camera, images, rendering, shapes

ELEVATION_SPREAD_DEG = 2.0
SHIFT_PX = 1.5
LINE_WIDTHS_PX = (0.7, 1.8)
JPEG_SHARE, JPEG_QUALITIES = 0.2, (25, 95)


@dataclass(frozen=True)
class Views:
    """Images, and the truth behind them in the camera's frame."""

    shape: list[str]
    azimuth_deg: NDArray[np.float64]
    centres: NDArray[np.float64]
    pose: NDArray[np.float64]
    images: NDArray[np.uint8]

    def after(self, turn_deg: NDArray[np.float64]) -> NDArray[np.uint8]:
        """Plain images of the same scenes from ``turn_deg`` further round."""
        orbit = camera.orbit(turn_deg)
        return rendering.draw_cubes(self.centres @ orbit.swapaxes(1, 2), orbit @ self.pose)


def random_views(stances: list[str], n: int, rng: np.random.Generator, *, varied: bool) -> Views:
    """Views at any azimuth. ``varied`` changes elevation, position, line and compression."""
    shape = [stances[index] for index in rng.integers(len(stances), size=n)]
    azimuth_deg = rng.uniform(0, 360, n)
    tilt_deg = varied * ELEVATION_SPREAD_DEG * rng.uniform(-1, 1, n)
    pose = camera.world_to_camera(azimuth_deg, camera.ELEVATION_DEG + tilt_deg)
    units_per_px = 2 * camera.HALF_FIELD_TANGENT * camera.DISTANCE / camera.IMAGE_PX
    shift = varied * SHIFT_PX * units_per_px * rng.uniform(-1, 1, (n, 1, 3)) * (1, 1, 0)
    centres = np.stack([shapes.cube_centres(name) for name in shape]) @ pose.swapaxes(1, 2) + shift
    width_px = rng.uniform(*LINE_WIDTHS_PX, n) if varied else rendering.LINE_WIDTH_PX
    drawn = rendering.draw_cubes(centres, pose, width_px)
    for index in np.flatnonzero(rng.random(n) < varied * JPEG_SHARE):
        drawn[index] = images.through_jpeg(drawn[index], int(rng.integers(*JPEG_QUALITIES)))
    return Views(shape, azimuth_deg, centres, pose, drawn)


def seen_views(
    networks: Networks, split: str, n: int, rng: np.random.Generator
) -> Iterator[tuple[Views, Tensor]]:
    """Batches of random views with their latents. Only training views are varied."""
    stances = shapes.all_stances(split)
    with progress(f"Encoding {split} views", n) as advance:
        for start in range(0, n, BATCH_SIZE):
            views = random_views(stances, min(BATCH_SIZE, n - start), rng, varied=split == "train")
            yield views, networks.see(views.images)
            advance(len(views.shape))
