"""Find the factors, such as a visit, whose levels a participant's mean would mix together."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from vrbehavior.data import choices, schema
from vrbehavior.data.measures import MEASURES
from vrbehavior.data.order import ORDER

MAX_LEVELS = 8  # a column with more values is a counter, a stimulus or a measure

_ALREADY_TOLD_APART = ["setup", "disparity_deg", "is_match", "response_match", "correct"]


def pooled_factors(trials: pd.DataFrame, split: Iterable[str] = ()) -> list[str]:
    """List the session and the lab's own columns that have a few levels within participants.

    Left out are those that the columns in ``split``, the condition or the answer determine.
    """
    ours = schema.names("trials", ("always", "analysed", "agent", "movable", "target", "tracking"))
    if choices.is_choice(trials).any():
        ours += ["choice", "correct_choice", *choices.picture_columns(trials)]
    cell = trials.groupby(["participant", *_ALREADY_TOLD_APART, *split], dropna=False).ngroup()
    person = trials.groupby("participant").ngroup()

    def is_pooled(column: "pd.Series[Any]") -> bool:
        codes, levels = pd.factorize(column)
        level = pd.Series(codes, trials.index).where(codes >= 0)
        most = level.groupby(person).nunique().max()
        recurs = len(levels) <= max(MAX_LEVELS, len(trials) / 4) and most <= MAX_LEVELS
        return bool(recurs and level.groupby(cell).nunique().max() > 1)

    return [
        name
        for name in ["session", *trials.columns.drop([*ours, *MEASURES, ORDER], errors="ignore")]
        if is_pooled(trials[name])
    ]
