"""What an agent makes of the trials that people saw, and in which it can be scored."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.choices import is_choice
from vrbehavior.data.record import contents_of, record_of
from vrbehavior.errors import DataWarning, counted, quoted, refuse
from vrbehavior.modeling.agent import Agent
from vrbehavior.modeling.expectation import expected
from vrbehavior.modeling.pictures import located, picture_columns
from vrbehavior.modeling.running import rows_taken_from
from vrbehavior.modeling.simulation import stimuli_of


def with_scorable_answers(humans: Behavior) -> Behavior:
    """Keep people's right and wrong only in the trials in which an agent's can be known too.

    A log without the correct choice shows it only where someone was right. It is copied to all
    trials with the same pictures, or else an agent would be fitted to right answers alone.
    """
    contents = contents_of(humans)
    trials = contents.trials
    key = trials.reindex(columns=["correct_choice"])["correct_choice"]
    needs_key = trials["correct"].notna() & (is_choice(trials) | trials["is_match"].isna().all())
    if not (needs_key & key.isna()).any() or not (columns := picture_columns(trials)):
        return humans
    if key.notna().any():
        key = key.fillna(key.groupby([trials[x] for x in columns], dropna=False).transform("first"))
        trials = trials.assign(correct_choice=key)
    if (lacking := needs_key & key.isna()).any():
        message = (
            f"No agent's answer can be scored in {counted(int(lacking.sum()), 'trial')}, because "
            "the logs do not say which answer was correct. If they have the trial type or the "
            "correct choice, name its column in a layout file."
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    trials = trials.assign(correct=trials["correct"].mask(lacking))
    return record_of(Behavior, replace(contents, trials=trials))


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
