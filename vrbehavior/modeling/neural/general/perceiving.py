"""The perception of ``general-aligner``: the cubes that the general agent reads in each pair."""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.modeling.agent import column, true_turn_deg
from vrbehavior.modeling.agents import any_axis
from vrbehavior.modeling.agents.overlap import N_STEPS
from vrbehavior.modeling.figures import SeenFigures
from vrbehavior.modeling.neural.general import judging, sighting
from vrbehavior.modeling.neural.general.agent import GeneralAgent
from vrbehavior.modeling.perception import CachedPerception
from vrbehavior.modeling.pictures import has_pictures
from vrbehavior.stimuli import trial_lists
from vrbehavior.stimuli.segmentation import Figure
from vrbehavior.stimuli.trial_scenes import UNITY, VERTICAL


def _backwards(seen: dict[str, Any]) -> dict[str, Any]:
    return seen | {name: seen[name][-np.arange(N_STEPS)] for name in ("misfit", "parallel")}


class _CubeReader:
    def __init__(self, agent: GeneralAgent, axis: str) -> None:
        self._networks, self._axis, self._figures = agent.networks, axis, SeenFigures(self._see)

    def _see(self, figure: Figure) -> sighting.Sighting:
        return sighting.sighting_of(self._networks, figure)

    def _pair(
        self,
        seen: tuple[sighting.Sighting, sighting.Sighting] | str,
        is_upright: bool,
        is_flipped: bool,
        logged_deg: float,
    ) -> dict[str, Any]:
        """``logged_deg`` is the turn by a trial that names its pictures, and else NaN."""
        if isinstance(seen, str):
            return any_axis.UNREAD | {"reason": seen}
        axis = "vertical" if is_upright else self._axis
        judgement = judging.judge_sightings(self._networks, *seen, axis)
        if judgement.p_match is None:
            return any_axis.UNREAD | {"reason": judgement.reason}
        target, movable = judgement.scenes
        about = VERTICAL if is_upright else any_axis.best_axis(target, movable, axis)
        row = any_axis.percept(target, movable, about, judgement.p_match) | {"reason": ""}
        if not np.isnan(logged_deg):
            row = _backwards(row) if axis == "any" and about @ VERTICAL < 0 else row
            is_flipped = any_axis.runs_against(row, logged_deg, judgement.p_match > 0.5)
        return _backwards(row) if is_flipped else row

    def __call__(self, stimuli: pd.DataFrame) -> dict[str, Any]:
        """Return what ``AlignerAgent`` asks of a perception."""
        in_3d, is_drawn = trial_lists.in_3d(stimuli), ~has_pictures(stimuli)
        has_azimuths = ~np.isnan(column(stimuli, "target_deg") + column(stimuli, "movable_deg"))
        is_upright = is_drawn & has_azimuths & ~in_3d
        # A drawn mirror trial that names no shape is flipped, and so turns against its azimuth.
        is_flipped = is_upright & (column(stimuli, "is_match") == 0)
        is_flipped &= stimuli.reindex(columns=["movable_shape"])["movable_shape"].isna().to_numpy()
        logged_deg = np.where(~is_drawn & (has_azimuths | in_3d), true_turn_deg(stimuli), np.nan)
        rows = map(self._pair, self._figures.pairs(stimuli), is_upright, is_flipped, logged_deg)
        seen = {name: np.array(list(x)) for name, x in pd.DataFrame(rows).items()}
        seen["axis"] = np.where((in_3d & is_drawn)[:, None], seen["axis"] * UNITY, np.nan)
        return {str(name): values for name, values in seen.items()}


def cubes_from_pixels(weights: PathLike | None, axis: str) -> CachedPerception:
    """Load the general agent's networks as an aligner's perception."""
    agent = GeneralAgent(weights)
    return CachedPerception(_CubeReader(agent, axis), told_the_answer=False, sources=agent.sources)
