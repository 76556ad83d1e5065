"""Tell the practice trials of a plan, or of its logs."""

import pandas as pd

from vrbehavior.data import schema


def is_practice(trials: pd.DataFrame) -> "pd.Series[bool]":
    """Flag the trials that are marked as a plan marks practice: as such, and before the others.

    In another lab's logs, a column of this name may be a condition of the experiment.
    """
    if "practice" not in trials or schema.type_of(trials["practice"]) == "string":
        return pd.Series(False, trials.index)
    is_marked = trials["practice"].eq(True).fillna(False).astype(bool)
    if "block" in trials:
        return is_marked & trials["block"].isin([0, "0"])
    sessions = is_marked.groupby([trials[name] for name in schema.KEY[:3]])
    return is_marked & (is_marked.equals(sessions.cummin()) and sessions.nunique().max() > 1)
