"""What the networks make of a pair of images, after every turn of the movable object."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.files import PathLike
from vrbehavior.errors import refuse
from vrbehavior.modeling.agents import overlap, viewpoints
from vrbehavior.modeling.agents.overlap import Phasors
from vrbehavior.modeling.agents.viewpoints import N_TURNS, STEP_DEG, VIEWPOINT_STEPS
from vrbehavior.modeling.neural.compact.agent import NeuralAgent
from vrbehavior.modeling.neural.compact.networks.decision import MIRROR, SAME
from vrbehavior.modeling.neural.compact.networks.latent import RADIUS, SIDE, UPRIGHT, sample, turn
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.perception import CachedPerception, against_flipped
from vrbehavior.stimuli import camera
from vrbehavior.stimuli.trial_lists import render_views, views_of

_MISFIT_SCALE = 4.0  # gives 1 - similarity about the mean of the distance between cubes
_BLUR_VOXELS = 0.7  # hides the grid, whose own edges would pass for the arms'
_FAINT_DIRECTION = 0.003  # a product of anisotropies below this is mostly noise


def from_pixels(
    look: Callable[[Networks, pd.DataFrame], Floats], weights: PathLike | None
) -> CachedPerception:
    """Return the perception that applies ``look``, with the networks of these weights."""
    agent = NeuralAgent(weights)
    perceive = partial(look, agent.networks)
    return CachedPerception(perceive, told_the_answer=False, sources=agent.sources)


def _on_rings(occupancy: Tensor) -> Floats:
    """Resample (view, 1, ...) on level rings (view, ring, step), scaled to a norm of 1."""
    ticks = ((np.arange(SIDE) + 0.5) * 2 / SIDE - 1) * RADIUS
    height, radius, way = np.meshgrid(ticks, ticks[SIDE // 2 :], overlap.TURNS, indexing="ij")
    points = np.stack([radius * way.real, height, radius * way.imag]).real.reshape(3, -1)
    grid = torch.from_numpy(camera.world_to_camera(0.0) @ points).float()
    rings = sample(occupancy, grid[None]).view(len(occupancy), -1).double().numpy()
    rings *= np.sqrt(radius.real).ravel()  # a wider ring stands for more volume
    rings /= np.linalg.norm(rings, axis=1, keepdims=True) + 1e-12
    return np.asarray(rings.reshape(len(rings), -1, overlap.N_STEPS))


def _directions(occupancy: Tensor) -> Phasors:
    """Return Σ |g|² exp(ik arg g) / Σ |g|² for k = 2 and 4 at each height (k, view, height).

    g = ∂x + i ∂z is the level gradient, which is square to the faces of the arms.
    """
    upright = turn(occupancy, torch.zeros(len(occupancy)), UPRIGHT)[:, 0].double().numpy()
    along_z, along_x = (
        ndimage.gaussian_filter(upright, _BLUR_VOXELS, order, axes=(1, 2, 3))
        for order in ((1, 0, 0), (0, 0, 1))
    )
    g = along_x + 1j * along_z
    energy = np.square(np.abs(g)).sum(axis=(1, 2, 3))[:, None] + 1e-12
    return np.asarray(np.array([g**2, (g * np.sign(g)) ** 2]).sum(axis=(2, 4)) / energy)


@torch.no_grad()
def latent_fit(networks: Networks, stimuli: pd.DataFrame) -> Floats:
    """Return what ``overlap.cube_fit`` does, from the two latents' occupancy alone.

    On rings about the vertical a turn is a shift, so one Fourier transform gives the cosine
    similarity at every turn.
    """
    if networks.recipe.architecture != "compact":
        what = "neural-aligner cannot use these weights, which were trained with another recipe"
        raise refuse(what, "Leave out the weights, or give some from the recipe compact")
    views = views_of(stimuli)
    target, movable = (networks.see(images)[:, :1].cpu() for images in render_views(views))
    spectrum = np.fft.rfft(_on_rings(target)) * np.fft.rfft(_on_rings(movable)).conj()
    similarity = np.fft.irfft(spectrum.sum(axis=1), overlap.N_STEPS)
    paired = (_directions(movable) * _directions(target).conj()).sum(axis=2)
    parallel = overlap.parallelism(*(paired / (np.abs(paired) + _FAINT_DIRECTION)))
    return against_flipped(np.stack([_MISFIT_SCALE * (1 - similarity), parallel], axis=1), views)


@torch.no_grad()
def look_all_round(networks: Networks, stimuli: pd.DataFrame) -> Floats:
    """Return the mean rotation and the evidence for "same" (pair, 2, step), from pixels alone."""
    views = views_of(stimuli)
    targets, movables = render_views(views)

    def readings(images: NDArray[np.uint8], steps: Integers) -> Tensor:
        latent = networks.see(images)
        turns_deg = (torch.full([len(latent)], float(step * STEP_DEG)) for step in steps)
        return torch.stack([networks.symbolic.read(latent, turn) for turn in turns_deg], dim=1)

    steps = np.arange(N_TURNS)
    seen_from = torch.from_numpy((steps[:, None] + VIEWPOINT_STEPS) % N_TURNS)
    movable = readings(movables, steps)[:, seen_from]  # (pair, turn, viewpoint, 9, 6)
    target = readings(targets, VIEWPOINT_STEPS)[:, None].expand_as(movable)
    logits = networks.decision(target.flatten(0, 2), movable.flatten(0, 2))
    chances = logits.double().softmax(dim=-1).view(*movable.shape[:3], -1).numpy()
    turn_deg = viewpoints.mean_turn_deg((chances.argmax(axis=-1) - MIRROR).clip(0))
    turn_deg *= np.where(views["flipped"], -1, 1)[:, None]
    evidence = (chances[..., SAME] - chances[..., MIRROR]).sum(axis=-1)
    return against_flipped(np.stack([turn_deg, evidence], axis=1), views)
