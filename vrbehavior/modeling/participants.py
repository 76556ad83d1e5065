"""Each participant's own parameters, as a table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import schema, selection
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import contents_of
from vrbehavior.errors import refuse
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agents.aligner import AlignerAgent
from vrbehavior.modeling.registry import named_agent
from vrbehavior.modeling.simulation import stimuli_of


def fit_participants(
    agent: str | AlignerAgent, behavior: Behavior, *, by: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """Return each participant's ``pace`` and ``readiness`` to act, in a row of their own.

    A pace of 1.2 waits a fifth longer than the agent, and a readiness of 1 turns for an angle
    that is e times smaller. Both allow for the trials that each saw. Setups get separate rows.
    The table keeps what is constant within a row, such as a group, and ``vb.Study(table)`` hands
    it to ``vb.stats``: ``vb.stats.anova(vb.Study(table), dv="pace", within=[], between="group")``.

    Parameters
    ----------
    agent
        ``"aligner"``, ``"neural-aligner"``, or one that is fitted to the whole study. Its other
        parameters are held.
    by
        Columns such as ``"session"``, for a row at each of their levels.
    """
    model = named_agent(agent) if isinstance(agent, str) else agent
    if not isinstance(model, AlignerAgent):
        raise refuse("this agent has no pace or readiness", "Give aligner or neural-aligner")
    fitting.people_to_fit(behavior)
    contents = contents_of(behavior)
    trials = contents.trials
    if trials.empty:
        raise refuse("there are no trials", "Check the filters")
    key = selection.column_names(trials, "participant", "setup", by)
    groups = trials.groupby(key, sort=False, dropna=False)
    stimuli = replace(stimuli_of(trials), person=np.asarray(groups.ngroup(), np.int64))
    pace, readiness = model.traits(stimuli, TrialArrays.of(contents))
    ours = set(schema.names("trials", ("always", "analysed", "agent", "movable"))) - {"cohort"}
    others = [name for name in trials.columns if name not in ours and name not in key]
    constant = [name for name in others if groups[name].nunique(dropna=False).max() == 1]
    table = groups.head(1)[key + constant].dropna(axis=1, how="all")
    table = table.assign(pace=pace, readiness=readiness, n_trials=np.bincount(stimuli.person))
    order = sorted(range(len(table)), key=lambda row: natural_key(table["participant"].iloc[row]))
    return table.take(order).reset_index(drop=True).assign(trial=np.arange(len(table)) + 1)
