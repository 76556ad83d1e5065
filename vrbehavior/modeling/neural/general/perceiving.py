"""The perception of ``general-aligner``: the cubes that the general agent reads in each pair."""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.modeling.agent import column
from vrbehavior.modeling.agents import any_axis
from vrbehavior.modeling.figures import SeenFigures
from vrbehavior.modeling.neural.general import judging
from vrbehavior.modeling.neural.general.agent import GeneralAgent
from vrbehavior.modeling.perception import CachedPerception
from vrbehavior.modeling.pictures import has_pictures
from vrbehavior.stimuli import trial_lists
from vrbehavior.stimuli.segmentation import Figure
from vrbehavior.stimuli.trial_scenes import UNITY, VERTICAL


class _CubeReader:
    def __init__(self, agent: GeneralAgent, axis: str) -> None:
        self._networks, self._axis, self._figures = agent.networks, axis, SeenFigures(self._see)

    def _see(self, figure: Figure) -> judging.Sighting:
        return judging.sighting_of(self._networks, figure)

    def _pair(self, seen: Any, axis: str, is_drawn_upright: bool) -> dict[str, Any]:
        if isinstance(seen, str):
            return any_axis.UNREAD | {"reason": seen}
        judgement = judging.judge_sightings(self._networks, *seen, axis)
        if judgement.p_match is None:
            return any_axis.UNREAD | {"reason": judgement.reason}
        target, movable = judgement.scenes
        about = VERTICAL if is_drawn_upright else any_axis.best_axis(target, movable, axis)
        return any_axis.percept(target, movable, about, judgement.p_match) | {"reason": ""}

    def __call__(self, stimuli: pd.DataFrame) -> dict[str, Any]:
        """Return what ``AlignerAgent`` asks of a perception."""
        in_3d, is_drawn = trial_lists.in_3d(stimuli), ~has_pictures(stimuli)
        has_azimuths = ~np.isnan(column(stimuli, "target_deg") + column(stimuli, "movable_deg"))
        is_upright = has_azimuths & ~in_3d & (is_drawn | (self._axis == "vertical"))
        axes = np.where(is_upright, "vertical", self._axis).tolist()
        rows = map(self._pair, self._figures.pairs(stimuli), axes, is_upright & is_drawn)
        seen = {name: np.array(list(x)) for name, x in pd.DataFrame(rows).items()}
        # A drawn mirror trial that names no shape is flipped, and so turns against its azimuth.
        is_flipped = is_upright & is_drawn & (column(stimuli, "is_match") == 0)
        is_flipped &= stimuli.reindex(columns=["movable_shape"])["movable_shape"].isna().to_numpy()
        for name in ("misfit", "parallel"):
            seen[name][is_flipped] = seen[name][is_flipped][:, -np.arange(seen[name].shape[1])]
        seen["axis"] = np.where((in_3d & is_drawn)[:, None], seen["axis"] * UNITY, np.nan)
        return {str(name): values for name, values in seen.items()}


def cubes_from_pixels(weights: PathLike | None, axis: str) -> CachedPerception:
    """Load the general agent's networks as an aligner's perception."""
    agent = GeneralAgent(weights)
    return CachedPerception(_CubeReader(agent, axis), told_the_answer=False, sources=agent.sources)
