"""Tell rows that are not the trials of a study: screens, practice, or a person's means."""

import re

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.errors import quoted, refuse
from vrbehavior.io.formats import responses
from vrbehavior.io.layout.columns import layout_lines, toml_key, toml_list, toml_text, words_in
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import FILE, Part
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import plain

_MAX_KINDS = 20
_PERSON_NAMES = ("id", "pid", "vp", "pp", "person", "personid", "responseid")
_FEWEST_TRIALS = 5  # of one person, or items of one test
_ITEM = re.compile(r"(q|question|item|mrt|task|problem|aufgabe)\d+[a-h]?")
_LOOP_COUNTER = re.compile(r".+\.this(Trial)?N")  # PsychoPy's
_PRACTICE = re.compile(r"\bprac(ti[cs]e)?\b")
_MEASURED = ("rt", "correct", "response_match", "choice")
_DESIGN = ("participant", "setup", "session", "block", "disparity", "is_match", "correct")
_MEAN = "mean|avg|average|median"
_OF_A_CELL = re.compile(r"(n|num|number of) ?trials|count|(rt )?(sd|std|sem|se)( rt)?( m?s)?")
_OF_A_MEAN = re.compile(rf"\b({_MEAN})\b|(rt|acc|accuracy|time|error) ?\d")


def _names_means(fields: Fields) -> bool:
    """Whether the time is called a mean, or has a count or a spread beside it."""
    names = {column: " ".join(words_in(column)) for column in fields.sheet.columns}
    is_mean = re.search(rf"\b({_MEAN})\b", names.get(fields.columns.get("rt", ""), ""))
    return bool(is_mean or any(map(_OF_A_CELL.fullmatch, names.values())))


def _has_a_row_a_condition(fields: Fields) -> bool:
    if "rt" not in fields or fields.columns.keys() & {"trial", "response_match", "choice"}:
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
    others = (column for column in sheet.columns if plain(column) in (*_PERSON_NAMES, "name"))
    column = fields.columns.get("participant") or next(others, None)
    if column is None or len(sheet.rows) < 2 or fields.columns.keys() & {"trial", "disparity"}:
        return False
    has_means = any(_OF_A_MEAN.search(" ".join(words_in(name))) for name in sheet.columns)
    has_trials = bool(fields.columns.keys() & set(_MEASURED))
    is_suspect = has_means or (is_named and not has_trials)
    return is_suspect and len(sheet.columns[column].unique()) == len(sheet.rows)


def refuse_means(fields: Fields) -> None:
    """Refuse a table with one row for each participant, or for each of their conditions."""
    remedy = (
        "If it holds means, give the logs from which they were computed, or test the means in a "
        "program such as JASP. "
    )
    items = [column for column in fields.sheet.columns if _ITEM.fullmatch(plain(column))]
    if len(items) >= _FEWEST_TRIALS and not fields.columns.keys() & {"trial", *_MEASURED}:
        rows = "participant"
        remedy = (
            f"If the columns {quoted(items[0])} to {quoted(items[-1])} hold the answers to a test, "
            "make a table with a row for each participant and item, and the columns participant, "
            "trial, choice and correct_choice, as in P01, 1, AC, AD. In Excel that is Data > From "
            "Table/Range > Unpivot Columns, and in SPSS Data > Restructure. If the table describes "
            "the participants, give it with --participants, beside the logs"
        )
    elif _has_a_row_a_person(fields):
        rows = "participant"
        remedy += (
            "If it describes the participants, such as their group or age, give it with "
            "--participants, beside the logs"
        )
    elif _names_means(fields) and _has_a_row_a_condition(fields):
        rows = "condition"
        remedy += "If its rows are single trials, number them in a column called trial"
    else:
        is_bare = len(fields.sheet.columns) == len(fields.columns) and "correct" not in fields
        if is_bare and "participant" in fields and _has_a_row_a_condition(fields):
            what = "this table has only one row for each participant and condition"
            remedy = (
                "Each row was read as one trial. If the rows are means, then the numbers of "
                "trials, the quality checks and the rules that exclude trials do not apply"
            )
            fields.warn(None, what, remedy)
        return
    what = f"this table has one row for each {rows}, and vrbehavior needs one for each trial"
    raise fields.sheet.error(what, remedy, kind="summary")


def refuse_unnamed_people(part: Part) -> None:
    """Refuse to take a file for one participant, if a column such as ID divides it into runs."""
    if "participant" in part.columns:
        return
    for column in (name for name in part.trials if plain(str(name)) in _PERSON_NAMES):
        own = part.trials[[FILE, column]].dropna()
        sizes = own.groupby([FILE, column]).size()
        n_runs = own.astype(object).ne(own.astype(object).shift()).any(axis=1).sum()
        if n_runs == len(sizes) > own[FILE].nunique() and sizes.median() >= _FEWEST_TRIALS:
            what = "no column is known to name the participant, but this one may name several"
            lines = (
                f"participant = {toml_text(str(column))} if it does,",
                f"ignore = {toml_list([str(column)])} if the whole file is of one person",
            )
            remedy = layout_lines("columns", *lines)
            raise refuse(what, remedy, file=part.file, column=str(column), kind="layout")


def drop_other_loops(fields: Fields) -> None:
    """Leave out PsychoPy's loops in which our columns never hold a response, such as practice.

    A practice routine repeats the stimulus but has keys of its own, so it would pass for time-outs.
    """
    sheet = fields.sheet
    loops = [~cells.is_missing(t) for c, t in sheet.columns.items() if _LOOP_COUNTER.fullmatch(c)]
    filled = [~cells.is_missing(fields.text(name)) for name in _MEASURED if name in fields]
    if not (loops and filled):
        return
    has_response = np.any(filled, axis=0)
    others = [rows for rows in loops if not (rows & has_response).any()]
    if has_response.any() and (is_other := np.any(others, axis=0)).any():
        why = "they are of a loop with no response in the columns that were read, as with practice"
        fields.findings.pass_over(sheet.file, why, sheet.rows[is_other])
        fields.sheet = sheet.keeping(~is_other)


def warn_of_practice(fields: Fields) -> None:
    """Say that trials whose block or procedure is called practice are analysed, and how not to."""
    for column, text in fields.sheet.columns.items():
        if column == fields.columns.get("setup") or len(distinct := text.unique()) > _MAX_KINDS:
            continue
        kinds = [kind.strip() for kind in distinct.to_pylist() if kind.strip()]
        practice = [kind for kind in kinds if _PRACTICE.search(" ".join(words_in(kind)))]
        if 0 < len(practice) < len(kinds) and not any("." in kind for kind in kinds):
            line = f"{toml_key(column)} = {toml_list(sorted(set(kinds) - set(practice)))}"
            what = f"the trials marked {quoted(practice[0])} are analysed with the others"
            remedy = f"{layout_lines('keep', line)} to leave them out as practice"
            fields.findings.warn(what, remedy, fields.sheet.file, column)
            return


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
