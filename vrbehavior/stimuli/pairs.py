"""Pairs of pictures in any style, turned about any axis, and the folder that holds them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy.spatial.transform import Rotation

from vrbehavior._utils import angles
from vrbehavior._utils.files import PathLike, whole_folder
from vrbehavior._utils.progress import progress
from vrbehavior.data.csv_tables import write_csv
from vrbehavior.data.selection import check_choice
from vrbehavior.errors import refuse
from vrbehavior.stimuli import camera, chains, rendering, trial_lists
from vrbehavior.stimuli.ray_casting import Scene, cast
from vrbehavior.stimuli.styles import STYLES, Style, paint

ROLES = ("target", "movable")
PAPER_STYLE = "paper"
AXES = ("vertical", "horizontal", "picture-plane", "any")
SIDE_PX = 256

CENTRE = np.array([0, 0, -camera.DISTANCE / camera.CUBE_EDGE])
_FIXED_AXES = {"horizontal": (1, 0, 0), "picture-plane": (0, 0, 1)}


def picture(
    scene: Scene,
    style: str | Style,
    side_px: int = SIDE_PX,
    field: float = 2 * camera.HALF_FIELD_TANGENT,
) -> Image.Image:
    """The scene in a ``field`` of view, in tangents. The paper's style has its field and size."""
    if style == PAPER_STYLE:
        centres = (scene.cells - scene.cells.mean(axis=0)) * camera.CUBE_EDGE @ scene.pose.T
        grey = rendering.draw_cubes(centres[None], scene.pose[None])
        return Image.fromarray(grey[0])
    window = np.full(2, field)
    surface = cast(scene, -window / 2, window, 2 * side_px)  # twice the size, to smooth the edges
    edge_px = surface.side_px / (field * -scene.centre[2])
    painted = paint(scene, surface, STYLES[style] if isinstance(style, str) else style, edge_px)
    return Image.fromarray(painted).reduce(2)


def every_cube_shows(scene: Scene) -> bool:
    """Whether each cube shows by a twentieth of a face or more, at the distance of the middle."""
    low, high = scene.bounds()
    seen_px = np.bincount(cast(scene, low, high - low, 64).cube, minlength=len(scene.cells))
    return bool(seen_px.min() / 64**2 * np.prod(high - low) * scene.centre[2] ** 2 >= 0.05)


def _scenes(trial: "pd.Series[Any]", axis: str, rng: np.random.Generator) -> tuple[Scene, Scene]:
    shape, (target_deg, movable_deg) = str(trial["shape"]), trial[["target_deg", "movable_deg"]]
    other = shape if trial["is_match"] else chains.mirror(shape)
    if axis == "vertical":
        poses = camera.world_to_camera([target_deg, movable_deg])
        return Scene(shape, poses[0], CENTRE), Scene(other, poses[1], CENTRE)
    turn = np.radians(angles.wrap(np.subtract(movable_deg, target_deg)))
    while True:
        pose = Rotation.from_quat(rng.normal(size=4)).as_matrix()
        direction = np.asarray(_FIXED_AXES.get(axis, rng.normal(size=3)))
        turned = Rotation.from_rotvec(direction / np.linalg.norm(direction) * turn).as_matrix()
        pair = Scene(shape, pose, CENTRE), Scene(other, turned @ pose, CENTRE)
        if all(map(every_cube_shows, pair)):
            return pair


def scenes(trials: pd.DataFrame, axis: str, seed: int) -> list[tuple[Scene, Scene]]:
    """The target and the movable object of each trial, the second turned about ``axis``.

    About the vertical, they stand as in the paper. Otherwise the target's orientation is random,
    among those at which every cube of both objects shows.
    """
    check_choice("rotation axis", axis, AXES)
    rng = trial_lists.generator(seed)
    return [_scenes(trial, axis, rng) for _, trial in trials.iterrows()]


def with_cubes(trials: pd.DataFrame, n_cubes: int, seed: int) -> pd.DataFrame:
    """The trials with a random chain of so many cubes in place of each shape."""
    if n_cubes not in chains.CUBE_COUNTS:
        raise refuse(f"chains of {n_cubes} cubes cannot be drawn", "Set --cubes from 7 to 11")
    known, rng = chains.catalogue(), trial_lists.generator(seed)
    own = np.arange(len(known.prior))
    is_chiral = (known.mirrored != own) & (known.mirrored != known.backwards)
    weight = known.prior * is_chiral * (known.lengths.sum(axis=1) + 1 == n_cubes)
    others = {
        shape: chains.rotated(
            known.spellings[rng.choice(own, p=weight / weight.sum())], rng.choice(chains.STANCES)
        )
        for shape in trials["shape"].unique()
    }
    return trials.assign(shape=trials["shape"].map(others))


def _as_drawn(trials: pd.DataFrame, shown: list[tuple[Scene, Scene]], axis: str) -> pd.DataFrame:
    """The trials with the objects and orientations that their pictures show."""
    trials = trials.assign(movable_shape=[movable.shape for _, movable in shown])
    if axis == "vertical":
        return trials
    for role, views in zip(ROLES, zip(*shown, strict=True), strict=True):
        poses = Rotation.from_matrix([view.pose for view in views])
        trials[[f"{role}_q{part}" for part in "xyzw"]] = poses.as_quat(canonical=True).round(6)
    return trials.drop(columns=["target_deg", "movable_deg"])


def write_stimuli(
    trials: pd.DataFrame,
    folder: PathLike,
    style: str = PAPER_STYLE,
    axis: str = "vertical",
    seed: int = 0,
) -> Path:
    """Write each trial's two PNG files to a new folder, and return the path of its pairs.csv."""
    check_choice("drawing style", style, (PAPER_STYLE, *STYLES))
    if axis == "vertical":  # a flipped picture shows the mirror image from the opposite azimuth
        azimuth_deg = trials["movable_deg"] * np.where(trials["is_match"], 1, -1) % 360
        trials = trials.assign(movable_deg=azimuth_deg)
    files = {role: [f"{n + 1:05}_{role}.png" for n in range(len(trials))] for role in ROLES}
    with whole_folder(Path(folder)) as draft, progress("Drawing pairs", len(trials)) as advance:
        shown = scenes(trials, axis, seed)
        for row, pair in enumerate(shown):
            for role, scene in zip(ROLES, pair, strict=True):
                picture(scene, style).save(draft / files[role][row])
            advance(1)
        table = _as_drawn(trials, shown, axis)
        with (draft / "pairs.csv").open("wb") as stream:
            write_csv(table.assign(**files)[[*ROLES, *table.columns]], stream)
    return Path(folder) / "pairs.csv"
