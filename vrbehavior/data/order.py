"""The order in which trials were shown, which their numbers do not always give.

Trial numbers are the order, unless they number the stimuli: then the rows of the log are. An order
that is sorted by disparity or by trial type is a list of the stimuli, and never the order shown.
"""

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_order
from vrbehavior.data import schema
from vrbehavior.data.record import Contents

ORDER = "order_shown"  # a column that settles the order, whether reading or the user adds it
SESSION = ["participant", "setup", "session"]

UNKNOWN_ORDER = (
    "The order in which the trials were shown is unknown, because they are listed by disparity or "
    "by trial type. So learning over trials cannot be seen. If you know the order, add it as a "
    f"column {ORDER}. To compare whole sessions, pass over='session'."
)

_STIMULUS = ["disparity_deg", "is_match"]
_FEWEST_TO_JUDGE = 8  # trials of a session; fewer can be sorted by chance


def _is_sorted(trials: pd.DataFrame, columns: list[str]) -> bool:
    """Return whether most sessions are sorted by one of the columns that vary in them."""
    session = trials.groupby(SESSION, observed=True).ngroup()
    verdicts = []
    for name in columns:
        values = trials[name].astype(float).dropna()
        steps = values.groupby(session).diff()
        up, down = ((sign * steps > 0).groupby(session).sum() for sign in (1, -1))
        n, n_levels = values.groupby(session).size(), values.groupby(session).nunique()
        in_runs = (up + down == n_levels - 1) & (n >= 2 * n_levels)
        verdicts.append((in_runs | (up * down == 0))[(n >= _FEWEST_TO_JUDGE) & (n_levels > 1)])
    return any(2 * own.sum() > len(own) for own in verdicts)


def _fixes_the_stimulus(trials: pd.DataFrame, place: "pd.Series[str] | pd.Series[int]") -> bool:
    """Return whether, in each session, every participant has the same stimulus at each place."""
    same_place = trials.groupby([trials["setup"], trials["session"], place], observed=True)
    return bool(same_place[_STIMULUS].nunique().max().max() == 1)


def with_order_shown(trials: pd.DataFrame) -> pd.DataFrame:
    """Add ``ORDER`` to trials that stand as they were logged, if their numbers are of stimuli."""
    if ORDER in trials or trials.empty:
        return trials
    rows = trials.reindex(columns=[*schema.KEY, *_STIMULUS, "correct", "rt_s"])
    rows = rows.reset_index(drop=True).fillna(dict.fromkeys(schema.KEY, ""))
    sessions = rows.groupby(SESSION, observed=True, sort=False)
    place = sessions.cumcount()
    steps = pd.Series(np.argsort(natural_order(rows, ["trial"]))).groupby(sessions.ngroup()).diff()
    if not (steps.min() < 0 < steps.max()):
        return trials  # the rows follow the numbers
    # A table whose sessions are mixed up, or that is sorted by the answers, is no longer a log.
    is_mixed = 2 * (sessions.ngroup().diff() != 0).sum() > len(rows)
    if is_mixed or _is_sorted(rows, [*_STIMULUS, "correct", "rt_s"]):
        return trials
    is_one_list = rows["participant"].nunique() > 1 and _fixes_the_stimulus(rows, place)
    are_of_stimuli = _is_sorted(rows.take(natural_order(rows, schema.KEY)), _STIMULUS) or (
        _fixes_the_stimulus(rows, rows["trial"]) and not is_one_list
    )
    return trials.assign(**{ORDER: place.to_numpy() + 1}) if are_of_stimuli else trials


def place_shown(contents: Contents) -> "pd.Series[float]":
    """Return each trial's place in its session, from 1, or NaN if the order cannot be known.

    An excluded trial keeps its place.
    """
    trials, gone = with_order_shown(contents.trials), contents.exclusions
    if ORDER in trials:
        return pd.to_numeric(trials[ORDER], errors="coerce").astype(float)
    distinct = trials.drop_duplicates(schema.KEY)  # an agent repeats each trial
    if _is_sorted(distinct.take(natural_order(distinct, schema.KEY)), _STIMULUS):
        return pd.Series(np.nan, trials.index)
    keys = schema.concat([distinct[schema.KEY], gone[schema.KEY]]).dropna().drop_duplicates()
    keys = keys.take(natural_order(keys, schema.KEY))
    place = keys.groupby(SESSION, observed=True).cumcount().to_numpy() + 1.0
    return pd.Series(place[schema.positions_in(keys, trials, schema.KEY)], trials.index)
