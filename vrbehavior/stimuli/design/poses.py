"""The orientations of a plan's objects, as Unity is to be given them.

Meshes are in the renderer's right-handed frame: X right, Y up, Z toward the viewer. Unity negates
X on import, which gives the same solid in its left-handed frame. So a *stage* whose Z points at the
viewer shows what ``render`` draws, if its rotations have their X mirrored too: (x, y, z, w) becomes
(x, -y, -z, w). The renderer's azimuth is a turn about -Y, and so is Unity's turn about +Y.
"""

import numpy as np
import pandas as pd

from vrbehavior._utils import quaternions
from vrbehavior.data import targets
from vrbehavior.data.traces import X, Y, Z
from vrbehavior.stimuli import camera

_STAGE_AXES = {"horizontal": X, "vertical": Y, "picture-plane": Z}


def with_poses(trials: pd.DataFrame, margin_deg: float, rng: np.random.Generator) -> pd.DataFrame:
    """Add both objects' orientations on the stage, and the elevation from which it is seen.

    Every target looks as in the paper: upright, from 25° above, at a random azimuth that is at
    least ``margin_deg`` from a face-on view. For vertical turns the stage takes that tilt, and
    otherwise the objects do, so that each named axis is one of the stage's. ``direction`` is the
    sign of the turn about it from movable object to target.
    """
    n_trials, is_vertical = len(trials), (trials["axis"] == "vertical").to_numpy()
    azimuths_deg = np.arange(360.0)
    azimuths_deg = azimuths_deg[np.minimum(azimuths_deg % 90, -azimuths_deg % 90) >= margin_deg]
    target_deg = azimuths_deg[rng.integers(len(azimuths_deg), size=n_trials)]
    elevation_deg = np.where(is_vertical, camera.ELEVATION_DEG, 0)
    tilt = quaternions.about(X, camera.ELEVATION_DEG - elevation_deg)
    target = quaternions.multiply(tilt, quaternions.about(Y, target_deg))
    axes = quaternions.directions(rng.normal(size=(3, n_trials)))
    for name, axis in _STAGE_AXES.items():
        axes[:, (trials["axis"] == name).to_numpy()] = np.eye(3)[:, [axis]]
    turn_deg = (trials["disparity_deg"] * trials["direction"].fillna(1)).to_numpy(float)
    movable = quaternions.multiply(quaternions.from_vectors(-turn_deg * axes), target)
    parts = np.vstack([target, movable]).round(9) + 0.0
    return trials.assign(
        target_deg=np.where(is_vertical, target_deg, np.nan),
        movable_deg=np.where(is_vertical, ((target_deg - turn_deg) % 360).round(9), np.nan),
        elevation_deg=elevation_deg,
        **dict(zip([*targets.TARGET, *targets.MOVABLE], parts, strict=True)),
    )
