"""The two observers on Shepard-Metzler objects, which turn about the vertical."""

import itertools
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils.arrays import Floats
from vrbehavior._utils.progress import progress
from vrbehavior.modeling.agent import Acts, distinct_views, for_every_row
from vrbehavior.modeling.quadrature import constants, observers, shapes
from vrbehavior.stimuli import camera
from vrbehavior.stimuli import shapes as objects


def _posed(shape: str, azimuth_deg: float) -> Floats:
    """Return cube centres as x, z and y. More azimuth turns them anticlockwise in x and z."""
    centres = shapes.normalised(objects.cube_centres(shape))
    return (centres @ camera.world_to_camera(azimuth_deg, 0).T)[:, [0, 2, 1]]


def _similarity(movable: Floats, target: Floats, angle_deg: ArrayLike) -> Floats:
    return shapes.summed_similarity(np.stack([movable, movable[::-1]]), target, angle_deg)


@cache
def _threshold(shape: str) -> float:
    centres = _posed(shape, 0)
    return float(
        _similarity(centres, centres, constants.WHOLE_DEGREES).mean() / constants.CLEAR_RATIO
    )


def _ring(trial: Any) -> Floats:
    # Flipping the target, in place of the movable view, keeps turns in the sense of movable_deg.
    target = _posed(trial.shape, trial.target_deg) * (-1 if trial.flipped else 1, 1, 1)
    return _similarity(_posed(trial.movable_shape, trial.movable_deg), target, constants.RING_DEG)


def path_turns_deg(path: list[int]) -> list[float]:
    """Return the signed size of each part of a path that keeps one direction.

    >>> path_turns_deg([0, 2, 3, -2, -3, 4])
    [33.75, -67.5, 78.75]
    """
    steps = np.diff(path).tolist()
    return [
        constants.STEP_DEG * sum(run) for _, run in itertools.groupby(steps, lambda step: step > 0)
    ]


def _search_all(stimuli: pd.DataFrame, observer: Callable[..., observers.Search]) -> Acts:
    distinct, which = distinct_views(stimuli)
    responses, actions = [], []
    with progress("Searching the ring", len(distinct)) as advance:
        for stimulus, trial in enumerate(distinct.itertuples()):
            search = observer(_ring(trial), _threshold(str(trial.shape)), constants.DEFAULTS)
            responses.append((search.says_match, search.effort))
            actions += [(stimulus, turn_deg) for turn_deg in path_turns_deg(search.path)]
            advance(1)
    answers = pd.DataFrame(responses, columns=["response_match", "steps"])
    turns = pd.DataFrame(actions, columns=["stimulus", "amplitude_deg"]).astype({"stimulus": int})
    return for_every_row((answers, turns), which)


class QuadratureAgent:
    """Bayesian quadrature. It is given both objects' cube centres, and not the angle or answer."""

    name, told_the_answer = "quadrature", False

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``. ``steps`` is the number of angles seen."""
        return _search_all(stimuli, observers.integrate)


class HillClimbingAgent:
    """The hill-climber. It is given both objects' cube centres, and not the angle or answer."""

    name, told_the_answer = "hill-climbing", False

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``. ``steps`` is the number of angles seen."""
        return _search_all(stimuli, observers.climb)
