"""Choose trials by the values in their columns."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import schema
from vrbehavior.errors import quoted, refuse

_MAX_LISTED = 12


def _holds(column: "pd.Series[Any]", wanted: list[Any]) -> Flags:
    if schema.type_of(column) != "string":
        try:
            numbers = [float(value) for value in wanted]
        except (TypeError, ValueError) as error:
            what = f"text was given as a value of {quoted(column.name)}, which holds no text"
            raise refuse(what, "Give a number, or True or False, without quotes") from error
        return np.isin(column.to_numpy(float, na_value=np.nan), numbers)
    texts = [schema.as_text(pd.Series([value])).iloc[0] for value in wanted]
    present = set(column.dropna().unique())
    for text in texts:
        if text not in present:
            some = ", ".join(map(quoted, sorted(present, key=natural_key)[:_MAX_LISTED]))
            more = ", ..." if len(present) > _MAX_LISTED else ""
            what = f"no trial has {column.name} {quoted(text)}"
            raise refuse(what, f"Choose from {some}{more}")
    return column.isin(texts).to_numpy()


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among an option's choices, and list those."""
    if value not in list(choices):
        raise refuse(f"there is no {option} {quoted(value)}", f"Choose from {', '.join(choices)}")


def column_names(trials: pd.DataFrame, *names: str | Sequence[str] | None) -> list[str]:
    """Flatten names and lists of names into one list, and refuse any that is no column."""
    lists = ([name] if isinstance(name, str) else name or [] for name in names)
    columns = list(dict.fromkeys(itertools.chain.from_iterable(lists)))
    for name in columns:
        if name not in trials:
            known = ", ".join(trials.columns)
            raise refuse(f"there is no column {quoted(name)} in the trials", f"Choose from {known}")
    return columns


def select(trials: pd.DataFrame, selectors: Mapping[str, Any]) -> Flags:
    """Return a mask of the rows whose columns hold the value, or one of the values, given."""
    chosen = np.ones(len(trials), bool)
    for name, value in selectors.items():
        column_names(trials, name)
        chosen &= _holds(trials[name], list(value) if pd.api.types.is_list_like(value) else [value])
    return chosen


def as_mask(trials: pd.DataFrame, keep: Any) -> Flags:
    """Check that ``keep`` is true, false or missing for each trial."""
    flags = keep.sort_index() if isinstance(keep, pd.Series) else pd.Series(keep)
    if not flags.index.equals(trials.index) or (len(flags) and schema.type_of(flags) != "boolean"):
        raise refuse(
            "the condition of the filter does not give one True or False for each trial",
            "Write it as, for example, lambda trials: trials.rt_s < 10",
        )
    return flags.astype("boolean").to_numpy(bool, na_value=False)
