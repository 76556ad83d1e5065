"""What takes the place of telling values: what is left of them, numbers in order, or codes."""

import re
from typing import Any

import pandas as pd

from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import schema
from vrbehavior.sharing.telling_text import is_like_a_date

_YEAR_LAST = re.compile(r"(?<![\d./_-])(\d\d?)[./_-](\d\d?)[./_-](\d{4}|\d\d)(?!\d)")


def without_own_names(people: "pd.Series[Any]", text: "pd.Series[Any]") -> "pd.Series[Any] | None":
    """Turn Anna_K_pre into pre. Return None if that leaves nothing, or makes two values one."""
    pairs = pd.DataFrame({"who": people.fillna(""), "old": text})
    distinct = pairs.dropna().drop_duplicates()
    names = map(re.escape, distinct["who"])
    distinct = distinct.assign(
        new=[
            re.sub(rf"^{name}[\W_]+|[\W_]+{name}$", "", old, flags=re.IGNORECASE)
            for name, old in zip(names, distinct["old"], strict=True)
        ]
    )
    if (distinct["new"] == "").any() or distinct.duplicated(["who", "new"]).any():
        return None
    return schema.as_text(pairs.merge(distinct, how="left")["new"].set_axis(text.index))


def are_levels(people: "pd.Series[Any]", text: "pd.Series[Any]") -> bool:
    """Whether sessions are named for what they were, and not for when or whose."""
    is_shared = people.groupby(text).nunique().max() > 1
    tell_when = (t.isdecimal() or is_like_a_date(t, 3, 1) for t in text.dropna().unique())
    return bool(is_shared) and not any(tell_when)


def _orders_in_time(texts: list[str]) -> list[dict[str, str]]:
    """Spell dates with the year first, in each way that makes every month a month."""
    dates = [found for text in texts if (found := _YEAR_LAST.search(text))]
    ways = [(2, 1, 3), (1, 2, 3)]  # the places of month, day and year
    if all(len(date[3]) == 2 for date in dates):
        ways.append((2, 3, 1))
    return [
        {text: _YEAR_LAST.sub(rf"\{year}-\{month}-\{day}", text, count=1) for text in texts}
        for month, day, year in ways
        if all(int(date[month]) <= 12 and int(date[day]) <= 31 for date in dates)
    ]


def numbered(owners: pd.DataFrame, text: "pd.Series[Any]") -> tuple["pd.Series[Any]", str]:
    """Number each owner's values from 1, and say in what order."""
    texts = text.dropna().unique().tolist()
    groups = owners.fillna("").groupby(list(owners.columns), sort=False).ngroup()

    def ranks(spelling: dict[str, str]) -> "pd.Series[Any]":
        ordered = sorted(texts, key=lambda value: (natural_key(spelling[value]), value))
        place = text.map({value: n for n, value in enumerate(ordered)}).astype(float)
        return schema.as_text(place.groupby(groups).rank(method="dense"))

    if any(map(_YEAR_LAST.search, texts)):
        readings = list(map(ranks, _orders_in_time(texts)))
        if readings and all(reading.equals(readings[0]) for reading in readings):
            return readings[0], "the order of their dates"
    as_spelled = ranks({value: value for value in texts})
    return as_spelled, "the order of their names, which may not be their order in time"


def coded(text: "pd.Series[Any]", column: str) -> "pd.Series[Any]":
    """Give each distinct value a code, such as setup1, in the order in which they first come."""
    codes = {value: f"{column}{n}" for n, value in enumerate(text.dropna().unique(), 1)}
    return text.map(codes).astype(schema.TEXT)
