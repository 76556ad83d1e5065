"""What an aligner makes of two solids of cubes that may differ by a turn about any axis."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from vrbehavior._utils.arrays import Floats
from vrbehavior.modeling.agents.overlap import N_STEPS, STEP_DEG, TURNS_DEG, fit_of_centres
from vrbehavior.stimuli import camera, chains
from vrbehavior.stimuli.ray_casting import Scene, cast
from vrbehavior.stimuli.trial_scenes import VERTICAL

UNREAD: dict[str, Any] = {"misfit": np.zeros(N_STEPS), "parallel": np.zeros(N_STEPS)}
UNREAD |= {"axis": VERTICAL} | dict.fromkeys(
    ("hidden", "hidden_cube", "extent", "parallel_ends", "plane_turn"), 0.0
)

_COST_OF_A_HALF_TURN = 0.1  # in misfit: of two turns that fit, it takes the smaller
_TOO_SMALL_FOR_AN_AXIS_DEG = 12.0
_CAMERA_TILTS_DEG = (-15, 35)  # how far a test's camera may look down on its vertical
_DIFFERENT = 0.5  # the least misfit of figures that it is sure are different
_CLEARLY_BETTER = 0.25
_FAR, _AREA_PX = np.array([0, 0, -400.0]), 96


def _centres(scene: Scene) -> Floats:
    return np.asarray(camera.CUBE_EDGE * (scene.cells - scene.cells.mean(axis=0)) @ scene.pose.T)


def _allowed(directions: Floats, axis: str) -> Floats:
    """Return the nearest unit vector to each direction that a test's axis allows."""
    if axis == "vertical":
        _, up, toward = directions.T * np.where(directions[:, 1] < 0, -1, 1)
        tilt = np.arctan2(toward, up).clip(*np.radians(_CAMERA_TILTS_DEG))
        return -np.column_stack([0 * tilt, np.cos(tilt), np.sin(tilt)])
    if axis == "any":
        return directions
    return np.tile(np.eye(3)[0 if axis == "horizontal" else 2], (len(directions), 1))


def best_axis(target: Scene, movable: Scene, axis: str) -> Floats:
    """Return the axis of the best fit, among the 24 turns that make the cubes' edges parallel."""
    turns = Rotation.from_matrix(target.pose @ chains.STANCES @ movable.pose.T)
    quaternion = turns.as_quat(canonical=True)
    size = np.linalg.norm(quaternion[:, :3], axis=1, keepdims=True)
    is_small = np.degrees(turns.magnitude())[:, None] < _TOO_SMALL_FOR_AN_AXIS_DEG
    about = _allowed(np.where(is_small, VERTICAL, quaternion[:, :3] / size.clip(1e-9)), axis)
    angle = 2 * np.arctan2((quaternion[:, :3] * about).sum(axis=1), quaternion[:, 3])
    turned = _centres(movable) @ Rotation.from_rotvec(about * angle[:, None]).as_matrix().mT
    apart = np.linalg.norm(_centres(target)[:, None] - turned[:, None], axis=-1)
    misfit = (apart.min(axis=1).mean(axis=1) + apart.min(axis=2).mean(axis=1)) / 2
    return np.asarray(about[(misfit + _COST_OF_A_HALF_TURN * np.abs(angle) / np.pi).argmin()])


def runs_against(seen: dict[str, Any], needed_deg: float, is_same: bool) -> bool:
    """Return whether a trial counts its turn the other way round than a ``percept`` does.

    Pictures do not show which way a log counts angles. Figures that differ fit at no turn, so there
    it goes by where their cubes' edges are parallel. Where both ways are alike, it keeps its own.
    """
    step = round(needed_deg / STEP_DEG)
    edges = (seen["parallel"] + np.roll(seen["parallel"], N_STEPS // 4)) / 2  # cos 4φ alone
    fit = -seen["misfit"] if is_same else edges
    return bool(fit[-step] > fit[step] + _CLEARLY_BETTER)


def _shown(scene: Scene) -> Floats:
    """Return how much of the picture each cube covers, in faces, from far away."""
    distant = Scene(scene.shape, scene.pose, _FAR)
    low, high = distant.bounds()
    pixels = np.bincount(cast(distant, low, high - low, _AREA_PX).cube, minlength=len(scene.cells))
    return np.asarray(pixels * np.prod(high - low) * (_FAR[2] / _AREA_PX) ** 2)


def _extent(scene: Scene) -> float:
    """Return the logarithm of the solid's greatest SD over its least. A cube's variance is 1/12."""
    variances = np.linalg.eigvalsh(np.cov(scene.cells.T, bias=True)) + 1 / 12
    return float(np.log(variances[-1] / variances[0]) / 2)


def _parallel_ends(scene: Scene) -> float:
    ways = chains.arms(scene.shape)[0]
    return float(abs(ways[0] @ ways[-1]))


def percept(target: Scene, movable: Scene, about: Floats, p_match: float) -> dict[str, Any]:
    """Return a row of a perception: the fit after each turn about a unit vector, and the loads.

    The least misfit is scaled by how sure the reading is that the figures differ. Errors in the
    poses, and the steps of 5°, then do not count as a difference.
    """
    upright = Rotation.align_vectors([0, -1, 0], about)[0].as_matrix()
    misfit, parallel = fit_of_centres(*(_centres(x)[None] @ upright.T for x in (target, movable)))[
        0
    ]
    row = {"parallel": parallel, "axis": about}
    row["misfit"] = misfit - misfit.min() + (1 - p_match) * max(misfit.min(), _DIFFERENT)
    # An axis counts as the line of sight by degrees, from 45° away. A tilted vertical does not.
    row["plane_turn"] = max(2 * about[2] ** 2 - 1, 0) * abs(TURNS_DEG[misfit.argmin()]) / 180
    shown = np.concatenate([_shown(target), _shown(movable)])
    return row | {
        "hidden": 1 - shown.mean() / np.sqrt(3),  # a lone cube covers at most √3 faces
        "hidden_cube": max(1 - shown.min(), 0),
        "extent": (_extent(target) + _extent(movable)) / 2,
        "parallel_ends": (_parallel_ends(target) + _parallel_ends(movable)) / 2,
    }
