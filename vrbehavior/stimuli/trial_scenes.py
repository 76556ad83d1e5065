"""The two figures that a trial's shapes and orientations describe, about any axis."""

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from vrbehavior.data import targets
from vrbehavior.stimuli import camera, chains, pairs, trial_lists
from vrbehavior.stimuli.ray_casting import Scene

UNITY = np.array([1, -1, -1])  # from a rotation's vector on Unity's stage to ours, and back
VERTICAL = camera.world_to_camera(0.0) @ (0, -1, 0)  # in the view, the axis of a growing azimuth

_ORIENTATIONS = [*targets.TARGET, *targets.MOVABLE]


def views_about_any_axis(stimuli: pd.DataFrame) -> pd.DataFrame:
    """Return ``trial_lists.views_of``, with the orientations of the trials in 3D."""
    is_free = trial_lists.in_3d(stimuli)
    upright = stimuli.drop(columns=_ORIENTATIONS, errors="ignore")
    upright.loc[is_free, ["target_deg", "movable_deg"]] = 0.0
    views = trial_lists.views_of(upright, chains.checked)
    views[_ORIENTATIONS] = np.where(is_free, targets.rows_of(stimuli, _ORIENTATIONS), 0).T
    return views.assign(in_3d=is_free)


def scenes_of(view: "pd.Series[float]") -> tuple[Scene, Scene]:
    """Return the target and the movable object. A flipped one is the mirror image, turned back."""
    shape, movable = (chains.checked(str(view[name])) for name in ("shape", "movable_shape"))
    if view["in_3d"]:
        quaternions = view[_ORIENTATIONS].to_numpy(float).reshape(2, 4) * (*UNITY, 1)
        poses = Rotation.from_quat(quaternions).as_matrix()
    else:
        movable_deg = view["movable_deg"] * (-1 if view["flipped"] else 1)
        poses = camera.world_to_camera([view["target_deg"], movable_deg])
    movable = chains.mirror(movable) if view["flipped"] else movable
    return Scene(shape, poses[0], pairs.CENTRE), Scene(movable, poses[1], pairs.CENTRE)
