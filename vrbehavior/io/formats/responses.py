"""Tell from a log's other columns which rows had no response, and which ended the experiment."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import Part
from vrbehavior.io.sheets.cells import MISSING_WORDS
from vrbehavior.io.sheets.sheet import matches, plain

_RT_IN_NAME = re.compile(r"(responsetime|reactiontime|latency|rt(?=(ms|s|sec)?$))(ms$|s$|sec$)?")
_RESPONSE_WORDS = ("resp", "response", "keys")
_RESPONSE_NAMES = ("response", "resp", "responsekey", "keypress", "keypressed", "key", "button")
_FLAG_NAMES = ("timedout", "timeout", "istimeout")
_ENDING_NAMES = ("endedon", "status", "outcome")
_TIME_OUT_WORDS = ["timeout", "timedout", "noresponse"]
_NOTHING = [*MISSING_WORDS.to_pylist(), "[]", *_TIME_OUT_WORDS]
_MOST_CORRECT_WITHOUT_RESPONSE = 0.6  # a go/no-go task has half, and more is some other column
# Inquisit's Ctrl+'Q' and Ctrl+'B', and the Escape of PsychoPy, OpenSesame and E-Prime.
_ABORT_KEY = (
    r"""(?i)^[\s\[{'"]*((ctrl|control|cmd|alt) ?\+.+|esc|escape|abort|aborted)[\s\]}'"]*$"""
)


def _among(column: "pd.Series[Any]", words: Collection[str]) -> Flags:
    """Flag the cells that are one of some words, in any case and spacing. An empty one is ""."""
    codes, distinct = pd.factorize(column)
    spelt = (re.sub(r"\b[ -]\b|_|\.0$", "", str(cell).lower()) for cell in distinct)
    return np.array([word in words for word in [*spelt, ""]])[codes]


def response_column(names: Iterable[str], rt_column: str) -> str | None:
    """Find the pressed key: Stim.RESP beside Stim.RT, key.keys beside key.rt, or a usual name."""
    columns = {plain(column): column for column in names}
    beside = (_RT_IN_NAME.sub(word, plain(rt_column), 1) for word in _RESPONSE_WORDS)
    found = (columns.get(name) for name in (*beside, *_RESPONSE_NAMES))
    return next((name for name in found if name and name != rt_column), None)


def aborted(fields: Fields) -> Flags:
    """Flag the rows whose response is a key that stops the experiment, and so is no answer."""
    is_aborted = np.zeros(len(fields.sheet.rows), bool)
    pressed = response_column(fields.sheet.columns, fields.columns.get("rt", ""))
    answers = map(fields.columns.get, ("response_match", "choice"))
    for column in {pressed, *answers} & fields.sheet.columns.keys():
        if matches((text := fields.sheet.columns[str(column)]).unique(), _ABORT_KEY).any():
            is_aborted |= matches(text, _ABORT_KEY)
    # A key that is pressed again and again is one of the task's own.
    is_aborted &= is_aborted.sum() <= max(len(is_aborted) / 5, 1)
    return is_aborted


def unpressed(part: Part) -> Flags:
    """Flag the rows that show no response, however they are scored: a screen may repeat a score."""
    trials, rt_column = part.trials, part.columns["rt"]
    lacking = np.zeros(len(trials), bool)
    if column := response_column(trials.columns, rt_column):
        nothing = [*_NOTHING, "0"] if plain(rt_column) == "latency" else _NOTHING  # Inquisit's
        lacking |= (empty := _among(trials[column], nothing)) & ~empty.all()
    for name in (name for name in trials.columns if plain(name) == "endedon"):
        lacking |= (ran_out := _among(trials[name], _TIME_OUT_WORDS)) & ~ran_out.all()
    return lacking | unanswered(part)


def unanswered(part: Part) -> Flags:
    """Flag the trials that another column than the response time shows to have no answer."""
    trials, rt_column = part.trials, part.columns.get("rt", "")
    is_correct = trials["correct"].to_numpy(bool, na_value=False)
    answers = trials["response_match"].notna()
    if "choice" in part.columns:
        answers |= trials["choice"].notna()
    is_open = ~answers.to_numpy() & ~is_correct
    lacking = np.zeros(len(trials), bool)
    if is_open.any() and answers.any():
        own = answers.groupby([trials["participant"], trials["setup"]], dropna=False)
        lacking = is_open & own.transform("any").to_numpy(bool)
    if column := response_column(trials.columns, rt_column):
        pressed = trials[column]
        empty = _among(pressed, _NOTHING)
        if plain(rt_column) == "latency" and not (_among(pressed, ["0", "1"]) & is_correct).any():
            empty |= _among(pressed, ["0"])  # Inquisit logs a key's code, and 0 for none
        judged = empty[is_correct] if is_correct.any() else _among(pressed, ["", "0"])
        if len(judged) and judged.mean() <= _MOST_CORRECT_WITHOUT_RESPONSE:
            lacking |= empty & ~answers.to_numpy()
    for name in trials.columns:
        if plain(name) in _ENDING_NAMES:
            lacking |= _among(trials[name], _TIME_OUT_WORDS) & is_open
        elif plain(name) in _FLAG_NAMES:
            flagged = _among(trials[name], ["1", "true", "yes"])
            is_flag = (flagged | _among(trials[name], ["0", "false", "no", *_NOTHING])).all()
            lacking |= flagged & (is_flag and not flagged.all())
    return lacking
