"""What an agent makes of the trials that people saw, and in which it can be scored."""

import warnings

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.errors import DataWarning, counted, quoted, refuse
from vrbehavior.modeling.agent import Agent
from vrbehavior.modeling.expectation import expected
from vrbehavior.modeling.pictures import located
from vrbehavior.modeling.running import rows_taken_from
from vrbehavior.modeling.simulation import stimuli_of


def stimuli_seen_by(humans: Behavior) -> pd.DataFrame:
    """Return people's trials as an agent is given them."""
    contents = contents_of(humans)
    return stimuli_of(located(contents.trials, logs=contents.sources))


def expected_in(agent: Agent, stimuli: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return ``expected`` for each trial, with each different stimulus done once."""
    shown = stimuli.assign(person=0)
    key = pd.util.hash_pandas_object(shown, index=False)
    with rows_taken_from((distinct := shown[~key.duplicated()]).index):
        return expected(agent, distinct, seed).take(pd.factorize(key)[0]).set_axis(shown.index)


def unread(name: str, agent: object, stimuli: pd.DataFrame, is_asked: Flags) -> Flags:
    """Return which of the trials asked about an agent says that it cannot read, with a warning.

    The agent then has perceived them all in this process, so that no worker does it anew.
    """
    is_unread = np.zeros(len(stimuli), bool)
    if not (isinstance(agent, Agent) and hasattr(agent, "expected") and is_asked.any()):
        return is_unread
    said = expected_in(agent, stimuli[is_asked].assign(has_stick=False), 0)
    reasons = said.reindex(columns=["reason"])["reason"].dropna()
    if len(reasons) == is_asked.sum():
        raise refuse(
            f"the agent {quoted(name)} cannot read any trial. In the first, {reasons.iloc[0]}",
            "Use general-aligner for cube figures, and flat-aligner for letters, hands or polygons",
        )
    if len(reasons):
        message = (
            f"The comparison leaves out {counted(len(reasons), 'trial')} that the agent "
            f"{quoted(name)} cannot read. In the first, {reasons.iloc[0]}."
        )
        warnings.warn(message, DataWarning, stacklevel=4)
    is_unread[reasons.index] = True
    return is_unread
