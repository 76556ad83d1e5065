"""The geometry of the 3D latent, and its rotation.

A latent ``(channel, depth, row, column)`` lies along the camera's rays, so that each column of it
sits behind its own part of the image. Turning it reads it off at the places where a second
camera's grid falls. Every reader turns the original latent, so nothing is interpolated twice.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vrbehavior.modeling.neural.layers import full_precision, sent
from vrbehavior.stimuli import camera

SIDE = 16
RADIUS = 8.8  # half the latent's depth; the farthest cube centre is 8.22 from the origin

_HALF_FIELD = camera.HALF_FIELD_TANGENT * camera.CROP_PX / camera.IMAGE_PX
_TICKS = (torch.arange(SIDE) + 0.5) * 2 / SIDE - 1
_DEPTH, _ROW, _COLUMN = (axis.flatten() for axis in torch.meshgrid([_TICKS] * 3, indexing="ij"))
_HALF_WIDTH = _HALF_FIELD * (camera.DISTANCE - RADIUS * _DEPTH)

# Both grids are (xyz, voxel), in the camera's frame.
ALONG_RAYS = torch.stack([_COLUMN * _HALF_WIDTH, -_ROW * _HALF_WIDTH, RADIUS * _DEPTH])
# With its rows level, a quarter turn of the object only reorders this grid's voxels.
UPRIGHT = torch.tensor(camera.world_to_camera(0.0), dtype=torch.float32) @ (
    RADIUS * torch.stack([_COLUMN, -_ROW, _DEPTH])
)


def turn(latent: Tensor, turn_deg: Tensor, grid: Tensor) -> Tensor:
    """Latents as a camera would hold them on ``grid`` after ``turn_deg`` more azimuth.

    Angles stay with the processor, wherever the latents are.
    """
    back = camera.orbit(-turn_deg.numpy().astype(np.float64))
    with full_precision():  # half precision would misplace the voxels
        points = sent(torch.from_numpy(back).float(), latent.device) @ sent(grid, latent.device)
    return sample(latent, points).view(*latent.shape[:2], SIDE, SIDE, SIDE)


def sample(latent: Tensor, points: Tensor) -> Tensor:
    """Return latents (view, channel, point) at ``points`` (view or 1, xyz, point)."""
    x, y, z = points.unbind(1)
    half_width = _HALF_FIELD * (camera.DISTANCE - z)
    places = torch.stack([x / half_width, -y / half_width, z / RADIUS], dim=-1).to(latent.device)
    grid = places[:, None, None].expand(len(latent), -1, -1, -1, -1)
    return functional.grid_sample(latent, grid, align_corners=False).flatten(2)


def true_occupancy(centres: Tensor, pose: Tensor) -> Tensor:
    """Roughly the share of each voxel that cubes at ``centres`` (view, cube, xyz) fill."""
    voxel_edge = 2 * RADIUS / SIDE
    reach = (camera.CUBE_EDGE / voxel_edge + 1) / 2
    filled = []
    for cubes, axes in zip(centres, pose, strict=True):  # one view at a time fits in the cache
        voxels = axes.T @ ALONG_RAYS / voxel_edge  # (xyz, voxel), along the cubes' own axes
        apart = (voxels - (cubes @ axes / voxel_edge)[..., None]).abs_()
        x, y, z = apart.neg_().add_(reach).clamp_(0, 1).unbind(1)
        filled.append((x * y).mul_(z).sum(dim=0))
    return torch.stack(filled).clamp_(max=1).view(-1, SIDE, SIDE, SIDE)
