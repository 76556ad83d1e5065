"""What an agent makes of the trials that people saw, and in which it can be scored."""

import pandas as pd

from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.modeling.agent import Agent, distinct_stimuli
from vrbehavior.modeling.expectation import expected
from vrbehavior.modeling.pictures import located
from vrbehavior.modeling.running import rows_taken_from
from vrbehavior.modeling.simulation import stimuli_of
from vrbehavior.modeling.unread import reasons_in_runs


def stimuli_seen_by(humans: Behavior) -> pd.DataFrame:
    """Return people's trials as an agent is given them."""
    contents = contents_of(humans)
    return stimuli_of(located(contents.trials, logs=contents.sources))


def expected_in(agent: Agent, stimuli: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return ``expected`` for each trial, with each different stimulus done once."""
    distinct, which = distinct_stimuli(stimuli)
    with rows_taken_from(distinct.index):
        return expected(agent, distinct, seed).take(which).set_axis(stimuli.index)


def reasons_in(agent: Agent, stimuli: pd.DataFrame) -> "pd.Series[str]":
    """Return why ``expected_in`` has nothing for a trial, which is missing where it has."""
    if not hasattr(agent, "expected"):
        return reasons_in_runs(agent, stimuli)
    said = expected_in(agent, stimuli.assign(has_stick=False), 0)
    return said.reindex(columns=["reason"])["reason"]
