"""How well two chains of cubes fit each other as one of them turns about the vertical."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats
from vrbehavior.modeling.perception import against_flipped
from vrbehavior.stimuli import camera, shapes, trial_lists

Phasors = NDArray[np.complex128]

N_STEPS = 72
STEP_DEG = 360 / N_STEPS
TURNS_DEG = angles.wrap(STEP_DEG * np.arange(N_STEPS))
TURNS = np.exp(1j * np.radians(TURNS_DEG))


def _posed(names: "pd.Series[str]", azimuth_deg: "pd.Series[float]") -> Floats:
    centres = np.array([shapes.cube_centres(name) for name in names])
    return centres @ camera.world_to_camera(azimuth_deg, 0).swapaxes(1, 2)


def parallelism(of_arms: Phasors, of_edges: Phasors) -> Floats:
    """Return cos 2φ + cos 4φ after each turn (pair, step), given exp(2iφ) and exp(4iφ) before it.

    The first term peaks where each arm is parallel to its counterpart, and the second wherever the
    cubes' edges are parallel.
    """
    return np.asarray((of_arms[:, None] * TURNS**2 + of_edges[:, None] * TURNS**4).real)


def fit_of_centres(target: Floats, movable: Floats) -> Floats:
    """Return the misfit d(θ) and the ``parallelism`` (pair, 2, step), given (pair, cube, xyz).

    d is the mean distance from each centre to the nearest of the other object's, both ways. φ is
    the angle between a level step of one chain and its counterpart in the other. The chains are
    paired from whichever end fits better.
    """
    t, m = target @ (1, 0, 1j), movable @ (1, 0, 1j)  # a turn by θ multiplies x + iz by exp(iθ)
    level = t[:, :, None, None] - m[:, None, :, None] * TURNS
    rise = target[:, :, None, None, 1] - movable[:, None, :, None, 1]
    squares = level.real**2 + level.imag**2 + rise**2
    there, back = (np.sqrt(squares.min(axis=way)) for way in (1, 2))
    if there.shape != back.shape:  # the chains have different numbers of cubes
        back = back.mean(axis=1, keepdims=True)
    misfit = (there + back).mean(axis=1) / 2

    t_steps, m_steps = np.diff(t), np.diff(m)
    counterpart = np.linspace(0, m_steps.shape[1] - 1, t_steps.shape[1]).round().astype(int)
    m_steps = m_steps.take(counterpart, axis=1)
    forwards, backwards = (
        ((steps * t_steps.conj()) ** 2).sum(axis=1) for steps in (m_steps, m_steps[:, ::-1])
    )
    paired = np.where(np.abs(backwards) > np.abs(forwards) + 1e-6, backwards, forwards)
    paired /= np.maximum((np.abs(t_steps) ** 4).sum(axis=1), 1e-6)
    edges = np.sign((m_steps**4).sum(axis=1) * (t_steps**4).sum(axis=1).conj())
    return np.stack([misfit, parallelism(paired, edges)], axis=1)


def cube_fit(stimuli: pd.DataFrame) -> Floats:
    """Return ``fit_of_centres`` for the exact cubes of each trial."""
    views = trial_lists.views_of(stimuli)
    target = _posed(views["shape"], views["target_deg"])
    movable = _posed(views["movable_shape"], views["movable_deg"])
    movable[views["flipped"].to_numpy(), :, 0] *= -1
    return against_flipped(fit_of_centres(target, movable), views)
