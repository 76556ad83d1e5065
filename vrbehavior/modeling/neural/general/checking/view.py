"""The camera under which a chain is drawn back, and one step of fitting it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from vrbehavior._utils.arrays import Floats, Integers

# A view's settings: scale, two of stretch, shift (xy), keystone (xy), and 1 / distance in edges.
_USUAL = np.array([0, 0, 0, 0, 0, 0, 0, 0.05])
_SPREAD = np.array([np.inf, 0.05, 0.05, np.inf, np.inf, 0.008, 0.008, 0.04])
_NEARNESS = (1 / 400, 1 / 6)
_POSE_SPREAD = 0.1  # of one step, in radians


@dataclass(frozen=True)
class View:
    """A camera that looks at ``middle``, a place on the chain's grid, which ``pose`` turns.

    Stretch and keystone allow for a figure that was off the camera's axis, resized or scanned.
    """

    pose: Floats
    middle: Floats
    settings: Floats

    @property
    def edge(self) -> float:
        """The length of a cube's edge in the picture."""
        return float(self.settings[0])

    @property
    def distance(self) -> float:
        """From the camera to the middle, in cube edges."""
        return float(1 / self.settings[7])

    @property
    def eye(self) -> Floats:
        """The camera's place on the grid."""
        return np.asarray(self.middle + self.pose[2] * self.distance)

    @cached_property
    def _lens(self) -> Floats:
        scale, wider, skew = self.settings[:3]
        return np.asarray(scale * np.array([[1 + wider, skew], [skew, 1 - wider]]))

    def _turned(self, points: Floats | Integers) -> tuple[Floats, Floats]:
        turned = (points - self.middle) @ self.pose.T
        return turned, 1 / np.maximum(1 - turned @ self.settings[5:], 0.1)[..., None]

    def project(self, points: Floats | Integers) -> Floats:
        """Where points (..., xyz) of the grid lie in the picture."""
        turned, gain = self._turned(points)
        return np.asarray(turned[..., :2] * gain @ self._lens + self.settings[3:5])

    def nearer(self, points: Floats, normals: Floats, gaps: Floats, weights: Floats) -> "View":
        """One Gauss-Newton step that moves each point by its gap, along a normal in the picture."""
        turned, gain = self._turned(points)
        flat, pull = turned[:, :2] * gain, normals @ self._lens
        along = (pull * flat).sum(axis=1, keepdims=True)
        force = along * gain * self.settings[5:]
        force[:, :2] += pull * gain
        slopes = np.column_stack(
            [
                turned[:, [1, 2, 0]] * force[:, [2, 0, 1]]
                - turned[:, [2, 0, 1]] * force[:, [1, 2, 0]],
                along / self.edge,
                (normals * flat) @ (self.edge, -self.edge),
                (normals * flat[:, ::-1]) @ (self.edge, self.edge),
                normals,
                along * gain * turned,
            ]
        )
        prior = np.concatenate([np.full(3, _POSE_SPREAD), _SPREAD]) ** -2 + 1e-3
        wanted = np.concatenate([np.zeros(3), (_USUAL - self.settings) / _SPREAD**2])
        weighted = slopes.T * weights
        step = np.linalg.solve(weighted @ slopes + np.diag(prior), weighted @ gaps + wanted)
        settings = self.settings + step[3:]
        settings[0] = max(settings[0], self.edge / 2)
        settings[7] = min(max(settings[7], _NEARNESS[0]), _NEARNESS[1])
        return View(Rotation.from_rotvec(step[:3]).as_matrix() @ self.pose, self.middle, settings)


def through_corners(pose: Floats, middle: Floats, corners: Integers, places: Floats) -> View:
    """A first view, which lays a chain's ends and elbows near their places in the picture."""
    flat = (corners - corners.mean(axis=0)) @ pose[:2].T
    scale = np.sqrt(places.var(axis=0).sum() / flat.var(axis=0).sum()).clip(0.1, 1)
    shift = places.mean(axis=0) - scale * pose[:2] @ (corners.mean(axis=0) - middle)
    view = View(pose, middle, _USUAL + np.array([scale, 0, 0, *shift, 0, 0, 0]))
    gaps, normals = (places - view.project(corners)).ravel(), np.tile(np.eye(2), (len(corners), 1))
    weights = np.full(len(gaps), (0.2 * scale) ** -2)
    return view.nearer(corners.repeat(2, axis=0).astype(float), normals, gaps, weights)
