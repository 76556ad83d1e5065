"""Decide which trials are time-outs, whatever the format and however its program marks them."""

import re
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior.data import schema
from vrbehavior.errors import counted, first_few
from vrbehavior.io.layout.findings import FILE, ROW, Findings, Part
from vrbehavior.io.sheets.cells import MISSING_WORDS
from vrbehavior.io.sheets.sheet import plain

_RT_IN_NAME = re.compile(r"(responsetime|reactiontime|latency|rt(?=(ms|s|sec)?$))(ms$|s$|sec$)?")
_RESPONSE_WORDS = ("resp", "response", "keys")
_RESPONSE_NAMES = ("response", "resp", "responsekey", "keypress", "keypressed", "key", "button")
_FLAG_NAMES = ("timedout", "timeout", "istimeout")
_NOTHING = [*MISSING_WORDS.to_pylist(), "[]", "timeout", "noresponse"]
_MOST_CORRECT_WITHOUT_RESPONSE = 0.6  # a go/no-go task has half, and more is some other column


def _words(column: "pd.Series[Any]") -> "pd.Series[Any]":
    return schema.as_text(column).fillna("").str.lower()


def _response_column(part: Part) -> str | None:
    """Find the pressed key: Stim.RESP beside Stim.RT, key.keys beside key.rt, or a usual name."""
    columns = {plain(column): column for column in part.trials.columns}
    beside = (_RT_IN_NAME.sub(word, plain(part.columns["rt"]), 1) for word in _RESPONSE_WORDS)
    found = (columns.get(name) for name in (*beside, *_RESPONSE_NAMES))
    return next((name for name in found if name and name != part.columns["rt"]), None)


def _unanswered(part: Part) -> "pd.Series[bool]":
    """Flag the trials that another column than the response time shows to have no answer."""
    trials = part.trials
    is_correct = trials["correct"].fillna(False).astype(bool)
    answers = trials["response_match"].notna()
    others_answered = answers.groupby([trials["participant"], trials["setup"]], dropna=False)
    unanswered = ~answers & ~is_correct & others_answered.transform("any")
    if column := _response_column(part):
        words = _words(trials[column])
        empty = words.isin(_NOTHING)
        is_inquisit = plain(part.columns["rt"]) == "latency"
        if is_inquisit and not (words.isin(["0", "1"]) & is_correct).any():
            empty |= words == "0"  # Inquisit logs a key's code, and 0 for none
        judged = empty[is_correct] if is_correct.any() else words.isin(["", "0"])
        if judged.mean() <= _MOST_CORRECT_WITHOUT_RESPONSE:
            unanswered |= empty & ~answers
    for flag in (name for name in trials.columns if plain(name) in _FLAG_NAMES):
        words = _words(trials[flag])
        flagged = words.isin(["1", "true", "yes"])
        if (flagged | words.isin(["0", "false", "no", *_NOTHING])).all() and not flagged.all():
            unanswered |= flagged
    return unanswered


def mark_time_outs(parts: list[Part], findings: Findings) -> None:
    """Empty the time and answer of each time-out. ``correct`` stays as the file scored it.

    A time-out has a time of 0 or less, one of the layout's codes (which are read as 0), an empty
    response, or a flag such as Gorilla's "Timed Out".
    """
    places = []
    for part in (part for part in parts if "rt" in part.columns):
        trials = part.trials
        timed_out = trials["rt_s"].notna() & ((trials["rt_s"] <= 0) | _unanswered(part))
        if timed_out.any():
            trials.loc[timed_out, "rt_s"] = np.nan
            trials.loc[timed_out, "response_match"] = pd.NA
            rows = trials.loc[timed_out, [FILE, ROW]].itertuples(index=False)
            places += [f"{file}, row {row}" for file, row in rows]
    if places:
        what = f"the logs hold {counted(len(places), 'time-out')} ({first_few(places, '; ')})"
        remedy = (
            "A time-out is a trial with no response, or whose time is 0 or less or is listed under "
            "[time_outs] in the layout file. Its response time is left empty, and no mean uses it. "
            "Nothing needs to change, unless these trials were in fact answered"
        )
        findings.warn(what, remedy, kind="time_outs")
