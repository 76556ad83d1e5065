"""Each participant's own parameters, as a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_order
from vrbehavior.data import schema, selection
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.errors import quoted, refuse
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agent import Agent, name_of
from vrbehavior.modeling.registry import as_agent
from vrbehavior.stats.display.result import Result


def fit_participants(
    agent: str | Agent, behavior: Behavior, *, by: str | Sequence[str] | None = None
) -> Result:
    """Estimate each participant's own parameters, such as their pace and readiness to act.

    A participant with a pace of 1.2 waits a fifth longer than the agent does. One with a readiness
    of 1 turns the object for an angle that is e (2.7) times smaller. Both estimates allow for the
    trials that the participant saw. To test groups, hand the table to ``vb.stats``, as in
    ``vb.stats.anova(table, "pace", within=None, between="group")``.

    Parameters
    ----------
    agent : str or Agent
        ``"aligner"``, ``"neural-aligner"``, one of those fitted to the whole study, or any agent
        with the method ``estimate_participants``. Its other parameters are held fixed.
    behavior : Behavior
        People's trials and actions, from ``analyze``.
    by : str or list of str, optional
        Columns such as ``"session"``, to get a row at each of their levels.

    Returns
    -------
    Result
        A row for each ``participant`` and ``setup``, with the agent's parameters (for an aligner,
        ``pace`` and ``readiness``) and ``n_trials``. It keeps the columns that are constant within
        a row, such as a group. ``trial`` numbers the rows, so that ``vb.Study`` accepts the table.

    Examples
    --------
    The estimated and the true pace of two simulated participants:

    >>> import vrbehavior as vb
    >>> trials = vb.modeling.balanced_trials(96).assign(participant=["P1", "P2"] * 48)
    >>> simulated = vb.modeling.simulate("aligner", trials)
    >>> table = vb.modeling.fit_participants("aligner", simulated)
    >>> table["pace"].round(1).tolist(), simulated.trials["true_pace"][:2].round(1).tolist()
    ([0.9, 0.5], [1.0, 0.5])
    """
    model = as_agent(agent)
    table = participant_table(model, behavior, by)
    if table is None:
        what = f"the agent {quoted(name_of(model))} has no parameters for each participant"
        remedy = (
            "Use the agent 'aligner' or 'neural-aligner' with its default policy. If this is your "
            "own agent, add an estimate_participants method to it"
        )
        raise refuse(what, remedy)
    return Result(table)


def participant_table(
    agent: object, behavior: Behavior, by: str | Sequence[str] | None = None
) -> pd.DataFrame | None:
    """Return the table of ``fit_participants``, or None if the agent estimates nothing."""
    if not hasattr(agent, "estimate_participants"):
        return None
    fitting.people_to_fit(behavior)
    trials = contents_of(behavior).trials
    if trials.empty:
        raise refuse(
            "there are no trials to fit",
            "Loosen your filters or exclusion rules, so that some trials are left",
        )
    key = selection.column_names(trials, "participant", "setup", by)
    groups = trials.groupby(key, sort=False, dropna=False)
    person = np.asarray(groups.ngroup(), np.int64)
    estimates = pd.DataFrame(agent.estimate_participants(behavior, person))
    if estimates.empty:
        return None
    if len(estimates) != groups.ngroups:
        what = (
            f"the numbers of the agent's estimates ({len(estimates)}) and of participants "
            f"({groups.ngroups}) differ"
        )
        raise refuse(what, "Make its estimate_participants method return a row for each person")
    ours = set(schema.names("trials", ("always", "analysed", "agent", "movable"))) - {"cohort"}
    others = [name for name in trials.columns if name not in ours and name not in key]
    constant = [name for name in others if groups[name].nunique(dropna=False).max() == 1]
    table = groups.head(1)[key + constant].dropna(axis=1, how="all")
    table = table.assign(**{str(name): values.to_numpy() for name, values in estimates.items()})
    table = table.assign(n_trials=np.bincount(person))
    table = table.take(natural_order(table, ["participant"])).reset_index(drop=True)
    return table.assign(trial=np.arange(len(table)) + 1)
