"""Two rules without noise, to measure other agents against."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats
from vrbehavior.data.schema import require
from vrbehavior.modeling.agent import Acts, actions_table, true_turn_deg

_QUARTER_TURNS_DEG = np.array([0.0, 90.0, 180.0, -90.0])


def quadrant_turn_deg(target_deg: ArrayLike, movable_deg: ArrayLike) -> Floats:
    """The quarter or half turn that brings the movable view into the target's quadrant."""
    apart = (angles.quadrant(target_deg) - angles.quadrant(movable_deg)).astype(np.int64)
    return _QUARTER_TURNS_DEG[apart]


def _one_turn(stimuli: pd.DataFrame, turn_deg: Floats) -> Acts:
    responses = pd.DataFrame({"response_match": stimuli["is_match"], "steps": 1 + (turn_deg != 0)})
    return responses, actions_table(turn_deg[:, None])


class OracleAgent:
    """Makes one exact rotation. It is told the true disparity and answer."""

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``."""
        return _one_turn(stimuli, true_turn_deg(stimuli))


class QuadrantAgent:
    """The Quadrant Hypothesis with perfect vision. It is told both orientations and the answer."""

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``."""
        require(stimuli, ["target_deg", "movable_deg", "is_match"], "The quadrant agent")
        return _one_turn(stimuli, quadrant_turn_deg(stimuli["target_deg"], stimuli["movable_deg"]))
