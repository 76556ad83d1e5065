"""Trials on which people choose among alternatives, and the columns that name a trial's pictures.

``choice`` and ``correct_choice`` are text: numbers from 1 in rising order, such as "2" or "1 3".
"""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils.arrays import Flags
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import schema
from vrbehavior.errors import quoted, refuse

COLUMNS = ("n_alternatives", "choice", "correct_choice")
_PICTURE = re.compile(r"image|target|movable|alternative_[1-9]\d*")


def picture_columns(columns: Iterable[str]) -> list[str]:
    """Return those of some columns that name pictures, with the alternatives last and in order."""
    found = sorted(filter(_PICTURE.fullmatch, columns), key=natural_key)
    return sorted(found, key=["image", "target", "movable", *found].index)


def is_choice(trials: pd.DataFrame) -> Flags:
    """Return a mask of the trials that offer alternatives, and so are neither match nor mirror."""
    # By itself, a column named choice may be a user's own, and hold the answer "same".
    telling = list(COLUMNS) if "n_alternatives" in trials else ["correct_choice"]
    offers = trials.filter([*telling, "alternative_2"]).notna().any(axis=1)
    is_pair = trials.filter(["is_match", "response_match"]).notna().any(axis=1)
    return (offers & ~is_pair).to_numpy(bool)


def as_flags(texts: Iterable[Any], n: int) -> Flags:
    """Return which of ``n`` alternatives each text names, by trial. A missing text names none."""
    codes, distinct = pd.factorize(schema.as_text(pd.Series(list(texts))))
    flags = np.zeros((len(distinct) + 1, n), bool)  # the last row is for the missing texts
    for row, text in enumerate(distinct):
        words = text.split()
        if not set(words) <= set(map(str, range(1, n + 1))):
            raise refuse(
                f"the choice {quoted(text)} is not among the {n} alternatives",
                "Number the alternatives from 1, with a space between two, as in '1 3'",
            )
        flags[row, [int(word) - 1 for word in words]] = True
    return flags[codes]


def as_text(flags: ArrayLike) -> "pd.Series[Any]":
    """Return each row of flags as text such as "1 3", which is missing where none is set."""
    rows = np.asarray(flags, bool)
    texts = [" ".join(map(str, np.flatnonzero(row) + 1)) or None for row in rows]
    return pd.Series(texts, dtype=schema.TEXT)
