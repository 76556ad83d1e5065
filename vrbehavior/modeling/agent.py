"""What a model must offer to take part in the task."""

from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.schema import require

Acts = tuple[pd.DataFrame, pd.DataFrame]


@runtime_checkable
class Agent(Protocol):
    """Anything with this one method.

    An agent with free parameters also has ``fit(behavior)``, which returns a fitted copy, or
    declares them for ``modeling.fit`` in ``bounds``, as ``bounds = {"gain": (0.2, 1.5)}``.
    """

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """Do the trials in ``stimuli``, and return the responses and the actions.

        ``stimuli`` has ``shape``, ``target_deg``, ``movable_deg``, ``disparity_deg`` and
        ``is_match``, and nothing that a person did. The responses have a row for each stimulus,
        in order, with ``response_match`` (missing for a failed trial) and optionally ``steps``.
        The actions have a row each, in order within a trial, with ``stimulus`` (the position of
        its row in ``stimuli``, from 0) and ``amplitude_deg``, which adds to ``movable_deg``.
        An agent with a clock adds ``rt_s`` to the responses, and may add ``onset_s`` and
        ``offset_s`` to the actions. Take all chance from ``rng``.
        """


def shorter_turn_deg(stimuli: pd.DataFrame) -> Floats:
    """The signed turn that aligns each trial's objects. NaN without their orientations."""
    return angles.wrap(stimuli["target_deg"].to_numpy() - stimuli["movable_deg"].to_numpy())


def true_turn_deg(stimuli: pd.DataFrame) -> Floats:
    """The turn that an agent is told. With a disparity and no orientations, it is positive."""
    require(stimuli, ["disparity_deg", "is_match"], "This agent")
    turn_deg = shorter_turn_deg(stimuli).round(6)
    return np.where(np.isnan(turn_deg), stimuli["disparity_deg"], turn_deg)


def actions_table(turns_deg: Floats) -> pd.DataFrame:
    """The actions in an array (stimulus, turn), in which 0 is no turn."""
    stimulus, turn = np.nonzero(turns_deg)
    return pd.DataFrame({"stimulus": stimulus, "amplitude_deg": turns_deg[stimulus, turn]})


def distinct_rows(stimuli: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, Integers]:
    """Each different stimulus once, and the position among them of every row."""
    which = np.asarray(stimuli.groupby(columns, sort=False).ngroup(), np.int64)
    return stimuli.drop_duplicates(columns), which


def for_every_row(acts: Acts, which: Integers) -> Acts:
    """Hand what a deterministic agent did with each of ``distinct_rows`` to all its copies."""
    responses, actions = acts
    shown = pd.DataFrame({"stimulus": np.arange(len(which)), "distinct": which})
    actions = shown.merge(actions.rename(columns={"stimulus": "distinct"}), on="distinct")
    return responses.take(which), actions.drop(columns="distinct")
