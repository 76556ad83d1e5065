"""What a model must offer to take part in the task."""

from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd


@runtime_checkable
class Agent(Protocol):
    """Anything with this one method."""

    def act(
        self, stimuli: pd.DataFrame, rng: np.random.Generator
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Do the trials in ``stimuli``, and return the responses and the actions.

        ``stimuli`` has ``shape``, ``target_deg``, ``movable_deg``, ``disparity_deg`` and
        ``is_match``, and nothing that a person did. The responses have a row for each stimulus,
        in order, with ``response_match`` (missing for a failed trial) and optionally ``steps``.
        The actions have a row each, in order within a trial, with ``stimulus`` (the position of
        its row in ``stimuli``, from 0) and ``amplitude_deg``.
        """
