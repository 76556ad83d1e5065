"""The trials whose pictures an agent cannot read, which no fit or score may count."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.data.schema import TEXT
from vrbehavior.errors import DataWarning, InputError, counted, quoted, refuse
from vrbehavior.modeling.agent import Agent, distinct_stimuli
from vrbehavior.modeling.pictures import has_pictures
from vrbehavior.modeling.running import run_agent
from vrbehavior.modeling.simulation import repeated
from vrbehavior.stimuli.trial_lists import generator

_N_RUNS = 20  # so that an agent which only sometimes gives up has that counted against it


def reasons_in_runs(agent: Agent, stimuli: pd.DataFrame) -> "pd.Series[str]":
    """Return the reason of each trial with pictures for which an agent gives one in every run.

    The agent has then perceived them all in this process, so that no worker does it anew.
    """
    reasons, is_asked = pd.Series(None, stimuli.index, TEXT), has_pictures(stimuli)
    if not is_asked.any():
        return reasons
    distinct, which = distinct_stimuli(stimuli[is_asked])
    try:
        run = run_agent(agent, repeated(distinct, _N_RUNS), generator(0)).trials
    except InputError:
        if hasattr(agent, "fit"):
            return reasons  # it may work only once it is fitted. If not, that fit refuses
        raise
    if "reason" not in run:
        return reasons
    given = pd.DataFrame(run["reason"].reshape(_N_RUNS, -1))
    lasting = given.iloc[0].where(given.notna().all()).take(which).astype(TEXT)
    return lasting.set_axis(stimuli.index[is_asked]).reindex(stimuli.index)


def left_out(reasons: "pd.Series[str]", name: str, by: str) -> Flags:
    """Return which trials have a reason, and say that a fit or a score leaves them out."""
    is_unread = reasons.notna().to_numpy()
    if not is_unread.any():
        return is_unread
    first = reasons.dropna().iloc[0]
    if is_unread.all():
        raise refuse(
            f"the agent {quoted(name)} cannot read any trial. In the first, {first}",
            "Use general-aligner for cube figures, and flat-aligner for letters, hands or polygons",
        )
    message = (
        f"The {by} leaves out {counted(int(is_unread.sum()), 'trial')} that the agent "
        f"{quoted(name)} cannot read. In the first, {first}."
    )
    warnings.warn(message, DataWarning, stacklevel=4)
    return is_unread


@contextmanager
def unsaid_by_fits() -> Iterator[None]:
    """Keep fits to parts of a study from each giving its own count of what it leaves out."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The fit leaves out", DataWarning)
        yield
