"""Trials on which people choose among alternatives, and the columns that name a trial's pictures.

``choice`` and ``correct_choice`` are text: numbers from 1 in rising order, such as "2" or "1 3".
"""

import math
import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import schema
from vrbehavior.errors import quoted, refuse

COLUMNS = ("n_alternatives", "choice", "correct_choice")
CREDITS = ("item_score", "part_credit")
MAX_ALTERNATIVES = 26
N_MATCHING = "n_matching"  # only from a layout file, for logs that do not name the correct choice
WRITTEN = r"[1-9]\d?( [1-9]\d?)*"
_PICTURE = re.compile(r"image|target|movable|alternative_[1-9]\d*")


def picture_columns(columns: Iterable[Hashable]) -> list[str]:
    """Return those of some columns that name pictures, with the alternatives last and in order."""
    found = sorted(filter(_PICTURE.fullmatch, map(str, columns)), key=natural_key)
    return sorted(found, key=["image", "target", "movable", *found].index)


def is_choice(trials: pd.DataFrame) -> Flags:
    """Return a mask of the trials that offer alternatives, and so are neither match nor mirror."""
    offers = trials.filter(["n_alternatives", "alternative_2"]).notna().any(axis=1)
    # By itself, a column named choice may be a user's own, whose 1 means "same".
    for name in trials.columns.intersection(
        list(COLUMNS)[1 if "n_alternatives" in trials else 2 :]
    ):
        offers |= schema.as_text(trials[name]).str.fullmatch(WRITTEN, na=False)
    if offers.any():
        offers &= trials.filter(["is_match", "response_match"]).isna().all(axis=1)
    return offers.to_numpy(bool)


def _column(trials: pd.DataFrame, name: str) -> "pd.Series[Any]":
    return schema.as_text(trials.get(name, pd.Series(None, trials.index, schema.TEXT)))


def n_matching(trials: pd.DataFrame) -> "pd.Series[float]":
    """Return how many alternatives match the target on each choice trial, if that is known."""
    n = _column(trials, "n_alternatives").astype(float)
    known = _column(trials, "correct_choice").str.count(" ").astype(float) + 1
    known = known.fillna(_column(trials, N_MATCHING).astype(float)).mask(n == 2, 1)
    # Where a log has no key, only the correct answers show it. The others are of the same task.
    of_task = known.groupby(n.fillna(0))
    return known.fillna(of_task.transform("max").where(of_task.transform("nunique") == 1))


def is_of_items(trials: pd.DataFrame) -> bool:
    """Whether the trials name pictures or offer alternatives, and so need no disparity or time."""
    named = (name for name in picture_columns(trials) if schema.type_of(trials[name]) == "string")
    return any(named) or bool(is_choice(trials).any())


def lacks(trials: pd.DataFrame, column: str) -> bool:
    """Whether the trials are a choice task with no such value, as a paper test has no times."""
    return bool(trials[column].isna().all() and is_choice(trials).any())


def has_several_matches(trials: pd.DataFrame) -> bool:
    """Whether some choice trial has more than one right alternative, as a paper test's items do."""
    return bool((chooses := is_choice(trials)).any() and (n_matching(trials[chooses]) > 1).any())


def chance(trials: pd.DataFrame) -> Floats:
    """Return each trial's chance of a right guess: 1/2, 1/N, 1/6 for two of four, or NaN."""
    chances = np.full(len(trials), 0.5)
    if (chooses := is_choice(trials)).any():
        own = trials[chooses].reset_index(drop=True)
        sizes = pd.DataFrame({"n": _column(own, "n_alternatives"), "k": n_matching(own)})
        ways = np.full(len(own), np.nan)
        for _, rows in sizes.astype(float).groupby(["n", "k"]):
            ways[rows.index] = math.comb(*map(int, rows.iloc[0])) or np.nan
        chances[chooses] = 1 / ways
    return chances


def is_right(choice: "pd.Series[Any]", correct_choice: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return whether just the right alternatives were chosen. It is missing if either is."""
    return (choice == correct_choice).astype("boolean").mask(choice.isna() | correct_choice.isna())


def as_flags(texts: Iterable[Any], n: int) -> Flags:
    """Return which of ``n`` alternatives each text names, by trial. A missing text names none."""
    codes, distinct = pd.factorize(schema.as_text(pd.Series(list(texts))))
    flags = np.zeros((len(distinct) + 1, n), bool)  # the last row is for the missing texts
    for row, text in enumerate(distinct):
        words = text.split()
        if not set(words) <= set(map(str, range(1, n + 1))):
            raise refuse(
                f"the choice {quoted(text)} is not among the alternatives 1 to {n}",
                "Number the alternatives from 1, with a space between two, as in '1 3'. Or pass "
                "the table to vb.read, which knows other ways to write them",
            )
        flags[row, [int(word) - 1 for word in words]] = True
    return flags[codes]


def as_text(flags: ArrayLike) -> "pd.Series[Any]":
    """Return each row of flags as text such as "1 3", which is missing where none is set."""
    rows = np.asarray(flags, bool)
    texts = [" ".join(map(str, np.flatnonzero(row) + 1)) or None for row in rows]
    return pd.Series(texts, dtype=schema.TEXT)


def tidied(texts: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return a user's choices as we write them, with 2.0 as "2" and "3 1" as "1 3"."""
    return as_text(as_flags(texts, MAX_ALTERNATIVES)).set_axis(texts.index)


def credits(trials: pd.DataFrame) -> dict[str, Floats]:
    """Return each trial's ``CREDITS``, the scores of a test, which give no answer a 0.

    Part credit is the share of the right alternatives that were ticked, or 0 with any wrong tick.
    Of two, that is half of the points of Vandenberg and Kuse (1978).
    """
    chooses = is_choice(trials)
    chosen, right = (_column(trials, name).where(chooses) for name in ("choice", "correct_choice"))
    correct = trials["correct"].to_numpy(float, na_value=np.nan)
    is_asked = (right.notna() | trials["is_match"].notna()).to_numpy(bool)
    is_blank = is_asked & np.isnan(correct) & ~np.isnan(correct).all()
    score = np.where(is_blank, 0, correct)
    ticked, matching = as_flags(chosen, MAX_ALTERNATIVES), as_flags(right, MAX_ALTERNATIVES)
    shares = ticked.sum(axis=1) / matching.sum(axis=1).clip(1) * ~(ticked & ~matching).any(axis=1)
    # Without the ticks or the key, an error may have been half right.
    is_known = right.notna().to_numpy() & bool(chosen[correct != 1].notna().any())
    is_whole = (score == 1) | is_blank | n_matching(trials).eq(1).to_numpy() | ~chooses
    part = np.where(is_whole, score, np.where(is_known, shares, np.nan))
    is_biased = (np.isnan(part) & ~np.isnan(score)).any()  # only the right answers would count
    return {"item_score": score, "part_credit": part * np.nan if is_biased else part}
