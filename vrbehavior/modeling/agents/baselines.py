"""Two rules without noise, to measure other agents against."""

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior.data.schema import require
from vrbehavior.modeling.agent import Acts, acts_of, column, true_turn_and_answer
from vrbehavior.stimuli.trial_lists import require_vertical

_QUARTER_TURNS_DEG = np.array([0.0, 90.0, 180.0, -90.0])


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
        apart = angles.quadrant(stimuli["target_deg"]) - angles.quadrant(stimuli["movable_deg"])
        turn_deg = _QUARTER_TURNS_DEG[apart.astype(np.int64)]  # into the target's quadrant
        return acts_of(column(stimuli, "is_match") == 1, turn_deg[:, None])
