"""Two rules without noise, to measure other agents against."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats
from vrbehavior.data.schema import require
from vrbehavior.modeling.agent import Acts, acts_of, column, true_turn_and_answer
from vrbehavior.stimuli.trial_lists import require_vertical

_QUARTER_TURNS_DEG = np.array([0.0, 90.0, 180.0, -90.0])


def quadrant_turn_deg(target_deg: ArrayLike, movable_deg: ArrayLike) -> Floats:
    """Return the quarter or half turn that brings the movable view into the target's quadrant."""
    apart = (angles.quadrant(target_deg) - angles.quadrant(movable_deg)).astype(np.int64)
    return _QUARTER_TURNS_DEG[apart]


class OracleAgent:
    """Makes one exact rotation. It is told the true disparity and answer."""

    name, told_the_answer = "oracle", True

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``."""
        turn_deg, is_match = true_turn_and_answer(stimuli)
        return acts_of(is_match, turn_deg[:, None])


class QuadrantAgent:
    """The Quadrant Hypothesis with perfect vision. It is told both orientations and the answer."""

    name, told_the_answer = "quadrant", True

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``."""
        require_vertical(stimuli, "the quadrant agent")
        require(stimuli, ["target_deg", "movable_deg", "is_match"], "The quadrant agent")
        turn_deg = quadrant_turn_deg(stimuli["target_deg"], stimuli["movable_deg"])
        return acts_of(column(stimuli, "is_match") == 1, turn_deg[:, None])
