"""Refuse a table whose rows are not trials: one with a row for each screen, person or condition."""

import re

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.errors import quoted
from vrbehavior.io.formats import responses
from vrbehavior.io.layout.columns import layout_lines, toml_key, toml_list, words_in
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import Part
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import plain

_MAX_KINDS = 20
_PERSON_NAMES = ("id", "vp", "pp", "person", "name")
_DESIGN = ("participant", "setup", "session", "block", "disparity", "is_match", "correct")
_MEAN = "mean|avg|average|median"
_OF_A_CELL = re.compile(r"(n|num|number of) ?trials|count|(rt )?(sd|std|sem|se)( rt)?( m?s)?")
_OF_A_MEAN = re.compile(rf"\b({_MEAN})\b|(rt|acc|accuracy|time|error) ?\d")


def _has_cell_means(fields: Fields) -> bool:
    """Whether each row is one person's condition, whose time is called a mean or has a spread."""
    if "rt" not in fields or fields.columns.keys() & {"trial", "response_match", "choice"}:
        return False
    names = {column: " ".join(words_in(column)) for column in fields.sheet.columns}
    is_mean = re.search(rf"\b({_MEAN})\b", names[fields.columns["rt"]])
    if not (is_mean or any(map(_OF_A_CELL.fullmatch, names.values()))):
        return False
    design = [fields.columns[name] for name in _DESIGN if name in fields]
    labels = {
        column: text.to_pylist()
        for column, text in fields.sheet.columns.items()
        if column in design or cells.numbers(text, ",").wrong.any()
    }
    return (
        len(fields.sheet.rows) > 1 and bool(labels) and not pd.DataFrame(labels).duplicated().any()
    )


def _has_a_row_a_person(fields: Fields) -> bool:
    sheet, is_named = fields.sheet, "participant" in fields
    others = (column for column in sheet.columns if plain(column) in _PERSON_NAMES)
    column = fields.columns.get("participant") or next(others, None)
    if column is None or len(sheet.rows) < 2 or fields.columns.keys() & {"trial", "disparity"}:
        return False
    has_means = any(_OF_A_MEAN.search(" ".join(words_in(name))) for name in sheet.columns)
    has_trials = bool(fields.columns.keys() & {"rt", "correct", "response_match", "choice"})
    is_suspect = has_means or (is_named and not has_trials)
    return is_suspect and len(sheet.columns[column].unique()) == len(sheet.rows)


def refuse_means(fields: Fields) -> None:
    """Refuse a table with one row for each participant, or for each of their conditions."""
    remedy = (
        "If it holds means, give the logs from which they were computed, or test the means in a "
        "program such as JASP. "
    )
    if _has_a_row_a_person(fields):
        rows = "participant"
        remedy += (
            "If it describes the participants, such as their group or age, give it with "
            "--participants, beside the logs"
        )
    elif _has_cell_means(fields):
        rows = "condition"
        remedy += "If its rows are single trials, number them in a column called trial"
    else:
        return
    what = f"this table has one row for each {rows}, and vrbehavior needs one for each trial"
    raise fields.sheet.error(what, remedy, kind="summary")


def _is_regular(kept: Flags) -> bool:
    """Whether the same number of other rows nearly always lies between two kept ones."""
    between = np.diff(np.flatnonzero(kept)) - 1
    if len(between) < 2:
        return False
    usual = np.bincount(between).argmax()
    return bool(usual > 0 and (between == usual).mean() >= 0.7)


def _answered(part: Part, fields: Fields) -> Flags:
    trials = part.trials
    answered = trials["correct"].notna().to_numpy() | trials["response_match"].notna().to_numpy()
    if not answered.any():
        answered = ~answered
    if "rt" in fields:
        answered &= (trials["rt_s"].to_numpy() > 0) & ~responses.unpressed(part)
    return np.asarray(answered)


def refuse_screens(part: Part, fields: Fields) -> None:
    """Refuse rows of a kind that is never answered and stands between every two trials.

    lab.js, jsPsych, Inquisit and Gorilla write a row for each screen, such as a fixation cross,
    and repeat the trial's stimulus in it. Those rows would pass for time-outs.
    """
    answered, is_match = _answered(part, fields), part.trials["is_match"]
    if not 0 < answered.sum() <= 0.6 * len(answered):
        return
    if is_match[answered].nunique() == is_match[~answered].nunique() == is_match.nunique() - 1 == 1:
        return  # a go/no-go task
    pressed = responses.response_column(fields.sheet.columns, fields.columns.get("rt", ""))
    settled = set(
        map(plain, [*fields.layout.section("keep"), *fields.columns.values(), pressed or ""])
    )
    choices = {}
    for column, text in fields.sheet.columns.items():
        labels = cells.as_series(cells.trimmed(text), cells.is_missing(text))
        kinds = labels[answered].unique()
        if plain(column) in settled or len(kinds) > _MAX_KINDS or pd.isna(kinds).any():
            continue
        if _is_regular(kept := labels.isin(kinds).to_numpy()):
            choices[column] = kept, list(kinds), list(labels[~kept].fillna("").unique())
    if choices:
        column = max(choices, key=lambda name: choices[name][0].sum())
        _, kinds, others = choices[column]
        what = (
            f"rows such as {quoted(others[0])} stand between the trials and are never answered, "
            "so the file seems to have a row for each screen, and not one for each trial"
        )
        line = f"{toml_key(column)} = {toml_list(kinds)}"
        remedy = f"{layout_lines('keep', line)}. If other rows are trials too, add their values"
        raise fields.sheet.error(what, remedy, column, "layout")
