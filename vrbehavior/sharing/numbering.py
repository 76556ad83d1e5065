"""Number each participant's sessions or trials from 1, in place of dates and other labels."""

import re
from typing import Any

import pandas as pd

from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import schema
from vrbehavior.stats.grouping.levels import levels_of

_YEAR_LAST = re.compile(r"(?<![\d./_-])(\d\d?)[./_-](\d\d?)[./_-](\d{4}|\d\d)(?!\d)")


def _with_year_first(labels: list[str]) -> list[dict[str, str]]:
    """Respell dates so that they sort by time, once for each way in which all are valid dates."""
    dates = [found for label in labels if (found := _YEAR_LAST.search(label))]
    ways = [(2, 1, 3), (1, 2, 3)]  # the places of month, day and year
    if all(len(date[3]) == 2 for date in dates):
        ways.append((2, 3, 1))
    return [
        {label: _YEAR_LAST.sub(rf"\{year}-\{month}-\{day}", label, count=1) for label in labels}
        for month, day, year in ways
        if dates and all(int(date[month]) <= 12 and int(date[day]) <= 31 for date in dates)
    ]


def numbered(owners: pd.DataFrame, text: "pd.Series[Any]") -> tuple["pd.Series[Any]", str]:
    """Number each owner's labels from 1, and say in what order."""
    labels = text.dropna().unique().tolist()
    groups = owners.fillna("").groupby(list(owners.columns), sort=False).ngroup()

    def ranks(spelling: dict[str, str]) -> "pd.Series[Any]":
        spelled = pd.Series(spelling)
        # Sessions are the levels of a factor, with pre before post. Trials keep their order.
        levels = levels_of(spelled) if text.name == "session" else sorted(spelled, key=natural_key)
        level = {spelt: n for n, spelt in enumerate(levels)}
        ordered = sorted(labels, key=lambda label: (level[spelling[label]], label))
        place = text.map({label: n for n, label in enumerate(ordered)}).astype(float)
        return schema.as_text(place.groupby(groups).rank(method="dense"))

    by_date = list(map(ranks, _with_year_first(labels)))
    if by_date and all(order.equals(by_date[0]) for order in by_date):
        return by_date[0], "the order of their dates"
    by_name = ranks({label: label for label in labels})
    return by_name, "the order of their names, which may not be their order in time"
