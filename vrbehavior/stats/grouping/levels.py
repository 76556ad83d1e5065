"""The order and the names of a factor's levels, which tests, tables and figures share."""

import itertools
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Integers
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data.words import words_and_unit

# Other levels are compared with the first, so that a difference reads "post - pre".
_PLACES = {
    r"pre(test|training|treatment|intervention)?([\W_\d].*)?|before|baseline|control": 0,
    r"mid(test|[\W_].*)?|during": 1,
    r"follow[\W_]?up.*|retention.*|delayed.*": 3,
}
_PRE = re.compile(r"(?<![a-z])pre(?=test|training|[^a-z]|$)", re.IGNORECASE)
_FALSE_AND_TRUE = {
    "is_match": ("mirror", "match"),
    "response_match": ("answered mirror", "answered match"),
    "correct": ("incorrect", "correct"),
    "acted": ("no action", "an action"),
    "aligned": ("not aligned", "aligned"),
    "shorter_way": ("the longer way", "the shorter way"),
    "positive_way": ("the negative direction", "the positive direction"),
}


def level_name(level: Any) -> str:
    """Return a level as a result shows it."""
    return f"{level:g}" if isinstance(level, float) else str(level)


def level_in_words(column: str, level: Any) -> str:
    """Return a level for a sentence, such as "post", "60°", "mirror" or "session 2"."""
    words, unit = words_and_unit(column)
    if pd.isna(level):
        return f"no {words}"
    if isinstance(level, bool | np.bool_):
        return _FALSE_AND_TRUE.get(column, (f"not {words}", words))[int(level)]
    if column == "disparity_deg":
        return f"{level_name(level)}°"
    is_vague = len(text := level_name(level)) == 1 or text.lower() in ("yes", "no")
    return f"{words} {text} {unit}".strip() if is_vague or text[-1].isdigit() else text


def cell_in_words(cell: Mapping[str, Any]) -> str:
    """Return the levels of several factors for a sentence, such as "control, post"."""
    return ", ".join(level_in_words(column, level) for column, level in cell.items())


def cell_name(cell: Mapping[str, Any]) -> str:
    """Return the levels with their factors' names, such as "group control, visit post"."""
    parts = []
    for column, level in cell.items():
        if pd.isna(level) or isinstance(level, bool | np.bool_):
            is_type = column in ("is_match", "correct") and pd.notna(level)
            parts.append(level_in_words(column, level) + (" trials" if is_type else ""))
        else:
            words, unit = words_and_unit(column)
            parts.append(f"{words} {level_name(level)} {unit}".replace(" °", "°").strip())
    return ", ".join(parts)


def _place(level: Any) -> tuple[int, Any]:
    if pd.isna(level):
        return 4, 0
    if not isinstance(level, str):
        return 2, level
    places = (place for words, place in _PLACES.items() if re.fullmatch(words, level.lower()))
    return next(places, 2), natural_key(_PRE.sub(r" \g<0>", level))  # "vr_pre" is before "vr_post"


def _order_of(column: "pd.Series[Any]") -> Callable[[Any], tuple[int, Any]]:
    """Return the key that sorts a column's levels. A user's categorical has its own order."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return _place
    given = {level: (0, place) for place, level in enumerate(column.dtype.categories)}
    return lambda level: given.get(level, (1, 0))


def levels_of(column: "pd.Series[Any]") -> list[Any]:
    """Return a column's values in natural order, but visits in the order of time."""
    return sorted(column.dropna().unique().tolist(), key=_order_of(column))


def cells_of(table: pd.DataFrame, columns: Sequence[str]) -> list[dict[str, Any]]:
    """Return every combination of the columns' levels, whether or not a row has it."""
    combinations = itertools.product(*(levels_of(table[name]) for name in columns))
    return [dict(zip(columns, levels, strict=True)) for levels in combinations]


def numbered(table: pd.DataFrame, columns: Sequence[str]) -> Integers:
    """Number the combinations of some columns' values. A missing value is a level of its own."""
    group = np.zeros(len(table), int)
    for name in columns:  # several times quicker than groupby, and every statistic runs it often
        codes, levels = table[name].array.factorize()
        group = pd.factorize(group * (len(levels) + 1) + codes + 1)[0]
    return group


def rows_by_group(
    table: pd.DataFrame, columns: Sequence[str]
) -> Iterator[tuple[dict[str, Any], Integers]]:
    """Yield each group's levels and row positions, in order. Missing is a level, and the last."""
    if not columns or table.empty:
        yield {}, np.arange(len(table))
        return
    group = numbered(table, columns)
    rows = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
    firsts = [own[0] for own in rows]
    keys = zip(*(table[name].take(firsts) for name in columns), strict=True)
    orders = [_order_of(table[name]) for name in columns]
    groups = list(zip(keys, rows, strict=True))
    for key, own in sorted(groups, key=lambda pair: [*map(operator.call, orders, pair[0])]):
        yield dict(zip(columns, key, strict=True)), own


def groups_of(
    table: pd.DataFrame, columns: Sequence[str]
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Yield each group's levels and its part of the table, in the order of ``rows_by_group``."""
    return ((key, table.take(rows)) for key, rows in rows_by_group(table, columns))
