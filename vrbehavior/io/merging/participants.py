"""A participants sheet: one row for each participant, or for each of their sessions."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from vrbehavior.data import schema
from vrbehavior.data.spelling import bare_name, unify_case
from vrbehavior.errors import InputError, Problem, quoted, roll_call
from vrbehavior.io.layout.columns import USUAL_NAMES, Layout, named
from vrbehavior.io.layout.findings import Findings
from vrbehavior.io.layout.participant_names import joined_names
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.opening import Opener
from vrbehavior.io.sheets.sheet import ENCODINGS, Sheet, Text, is_blank, plain

_KEYS = ("participant", "session")
_KNOWN_PEOPLE = USUAL_NAMES["participant"] | {"id"}
_KNOWN = frozenset({"id", "group", "age"}).union(*(USUAL_NAMES[key] for key in _KEYS))
_ONE_ROW_EACH = (
    "Keep one of the two rows. If they are two people with one name in different groups, the logs "
    "must give the group too, in a column or by --name-pattern; then write participant = "
    '["group", "participant"] under [columns] in a layout file. If one person changed group, give '
    "this sheet a column 'session'"
)


def _values(text: Text) -> "pd.Series[Any]":
    text = cells.trimmed(text)
    missing = cells.is_missing(text)
    words, (numbers, wrong) = cells.as_series(text, missing), cells.numbers(text, ",")
    if not (wrong | cells.maybe_thousands(text)).any() and not words.str.match(r"0\d").any():
        values = pd.Series(numbers)
        return values.astype("Int64") if (values.dropna() % 1 == 0).all() else values
    # "None" is a fair name for a group, as in a sheet of treatments.
    every = pd.Series(text, dtype=schema.TEXT)
    return unify_case(words.mask(every.str.lower() == "none", every))


def _warn_of_words_among_numbers(sheet: Sheet, column: str, findings: Findings) -> None:
    text = sheet.columns[column]
    numbers, wrong = cells.numbers(text, ",")
    if 0 < wrong.sum() <= np.isfinite(numbers).sum():
        what = (
            f"the column was read as text, as {quoted(text[int(wrong.argmax())])} is not a number"
        )
        remedy = "If the column should hold numbers, write only a number in each cell, or nothing"
        findings.warn(what, remedy, sheet.file, column)


def _key_columns(sheet: Sheet, stated: str | None) -> dict[str, str]:
    people, sessions = ([c for c in sheet.columns if plain(c) in USUAL_NAMES[key]] for key in _KEYS)
    if not people and (column := named(sheet, stated or "id") or named(sheet, "id")):
        people = [column]
    if len(people) != 1 or len(sessions) > 1:
        what = (
            "the participants sheet needs exactly one column that names the participant and at "
            f"most one for the session, but has {len(people)} and {len(sessions)}"
        )
        raise sheet.error(
            what,
            "Call the column of names 'participant', and rename any other that could be taken "
            "for it or for 'session'",
        )
    return dict(zip(_KEYS, people + sessions, strict=False))


def _with_built_names(sheet: Sheet, layout: Layout, logged: "pd.Series[Any]") -> Sheet:
    """Build the names as the layout builds those of the logs, unless the sheet has them whole."""
    usual = [c for c in sheet.columns if plain(c) in _KNOWN_PEOPLE]
    columns = [
        named(sheet, name) or (usual[0] if usual and plain(name) in _KNOWN_PEOPLE else None)
        for name in layout.participant_fields
    ]
    if not columns or None in columns:
        return sheet
    texts = [cells.trimmed(sheet.columns[str(column)]) for column in columns]
    names = joined_names([cells.as_series(text, is_blank(text)) for text in texts])
    if not names.dropna().map(bare_name).isin(set(map(bare_name, logged.unique()))).any():
        return sheet
    others = {name: text for name, text in sheet.columns.items() if name not in usual[:1]}
    built = pa.chunked_array([names.fillna("").tolist()], pa.string())
    return replace(sheet, columns={"participant": built} | others)


def _loosely(name: str) -> str:
    return bare_name(name.removesuffix(".0"))


def _spell_as_in_logs(text: Text, logged: "pd.Series[Any]") -> "pd.Series[Any]":
    """Match 7 to the logs' 007 and p7 to their P7, unless there is an exact match."""
    names = pd.Series(logged.unique())
    typed = schema.as_text(pd.Series(cells.trimmed(text), dtype=schema.TEXT))
    loose = names.map(_loosely)
    unique = names.set_axis(loose)[~loose.duplicated(keep=False).to_numpy()]
    matched = typed.map(_loosely, "ignore").map(unique).fillna(typed)
    return typed.where(typed.isin(names), matched).astype(schema.TEXT)


def _check_rows(keys: pd.DataFrame, sheet: Sheet) -> None:
    problems, seen = list(sheet.damaged), dict[tuple[str, ...], int]()
    for row, key in zip(sheet.rows.tolist(), keys.to_dict("records"), strict=True):
        if any(map(pd.isna, key.values())):
            what = f"this row of the participants sheet has no {' or no '.join(keys.columns)}"
            problems.append(Problem(what, "Fill that in, or delete the row", sheet.file, row))
        elif (first := seen.setdefault(tuple(key.values()), row)) != row:
            what = f"this is a duplicate of row {first}, for {schema.describe_key(key)}"
            problems.append(Problem(what, _ONE_ROW_EACH, sheet.file, row))
    if problems:
        raise InputError(problems)


def _warn_of_unmatched(
    keys: pd.DataFrame, logged: pd.DataFrame, sheet: Sheet, findings: Findings
) -> None:
    both = keys.merge(logged.drop_duplicates(), how="outer", indicator=True)
    names = pd.Series(map(schema.describe_key, both.to_dict("records")))
    if only_sheet := names[both["_merge"] == "left_only"].tolist():
        what = f"these people are in this sheet and not in the logs: {roll_call(only_sheet)}"
        remedy = "If they took part, add their logs. Otherwise, nothing needs to change"
        findings.warn(what, remedy, sheet.file)
    if only_logs := names[both["_merge"] == "right_only"].tolist():
        what = f"these people are in the logs and not in this sheet: {roll_call(only_logs)}"
        remedy = "Add them to it, or every test that uses one of its columns will leave them out"
        findings.warn(what, remedy, sheet.file)


def _merge_column(
    trials: pd.DataFrame, name: str, values: "pd.Series[Any]", sheet: Sheet, column: str
) -> pd.DataFrame:
    """Add a column to the trials. Where the logs also have it, the two must agree."""
    own = next((c for c in trials.columns if plain(c) == plain(name)), None)
    if (own or name) in set(schema.names("trials", ("always", "analysed"))) - {"cohort"}:
        what = (
            "the trials already have a column of this name, so the sheet's column cannot be added"
        )
        raise sheet.error(what, "Rename the column in the participants sheet", column)
    if own is not None:
        theirs, ours = (schema.as_text(v).str.casefold() for v in (trials[own], values))
        if (differs := theirs.notna() & ours.notna() & (theirs != ours)).any():
            who = quoted(trials["participant"][differs].iloc[0])
            what = f"the logs and the sheet give participant {who} different values in this column"
            raise sheet.error(what, "Correct the sheet or the logs, or rename the column", column)
        if schema.type_of(values) == schema.type_of(trials[own]):
            values = values.where(values.notna(), trials[own])
    return trials.assign(**{name: values})


def with_participants(
    trials: pd.DataFrame, path: Path, layout: Layout, findings: Findings
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the trials with the sheet's columns, named in lower case, and the sheet's hash."""
    stated = layout.columns.get("participant")
    # Another program saved this sheet, so the logs' encoding stands in only for Windows-1252.
    encodings = (*ENCODINGS[:-1], layout.stated.get("encoding", ENCODINGS[-1]))
    opener = Opener(
        _KNOWN | set(map(plain, [stated or "id", *layout.participant_fields])),
        is_typed=True,
        encodings=encodings,
    )
    sheet = opener.sheet(path)
    findings.record(sheet)
    sheet = _with_built_names(sheet, layout, trials["participant"])
    key_columns = _key_columns(sheet, stated)
    keys = pd.DataFrame()
    for key, column in key_columns.items():
        keys[key] = _spell_as_in_logs(sheet.columns[column], trials[key])
    _check_rows(keys, sheet)
    row = schema.positions_in(keys, trials, list(key_columns))
    if (row < 0).all():
        first = quoted(trials["participant"][0])
        what = f"this sheet has none of the logs' participants, such as {first}"
        raise sheet.error(what, "Spell their names as the logs do", key_columns["participant"])
    _warn_of_unmatched(keys, trials[list(keys)], sheet, findings)
    added = [column for column in sheet.columns if column not in key_columns.values()]
    how = f"{', '.join(map(quoted, added)) or 'no columns'}, for each {' and '.join(key_columns)}"
    findings.note("Participants sheet", how, sheet.file)
    for column in added:
        name = re.sub(r"\W+", "_", str(named(sheet, column)).casefold()).strip("_") or column
        values = _values(sheet.columns[column]).reindex(row).set_axis(trials.index)
        _warn_of_words_among_numbers(sheet, column, findings)
        trials = _merge_column(trials, name, values, sheet, column)
    return schema.conform(trials, "trials"), opener.sources
