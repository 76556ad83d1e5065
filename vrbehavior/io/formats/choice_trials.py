"""Take a choice task's cells from one file. They are numbered once all files are open."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from vrbehavior.data.choices import MAX_ALTERNATIVES
from vrbehavior.errors import quoted
from vrbehavior.io.layout import choice_columns
from vrbehavior.io.layout.columns import layout_lines, toml_list, toml_text
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import plain

N_TICKS = " n_ticks"  # the number of tick columns, in a sheet and then in its trials


def _refuse_coded_ticks(fields: Fields, family: list[str]) -> None:
    """Refuse ticks such as 1 and 2. As answers, three columns would name three alternatives."""
    sheet = fields.sheet
    codes = sorted(set().union(*(choice_columns.counted_cells(sheet.columns[c]) for c in family)))
    if len(family) > len(codes) == 2 and not choice_columns.are_ticks(sheet, family):
        what = (
            f"the columns {quoted(family[0])} to {quoted(family[-1])} seem to hold ticks, but it "
            f"is not known whether {quoted(codes[0])} or {quoted(codes[1])} means ticked"
        )
        raise sheet.error(what, "In those columns, write 1 for a tick and 0 for none", family[0])


def merge_columns(fields: Fields) -> None:
    """Make one column of an answer that is spread over several, such as one for each tick."""
    for name in (name for name in ("choice", "correct_choice") if name in fields):
        sheet, first = fields.sheet, fields.columns[name]
        family = fields.layout.choice_columns(sheet).get(name)
        if len(family := family or choice_columns.family_of(sheet, first)) == 1:
            continue
        _refuse_coded_ticks(fields, family)
        columns = {column: text for column, text in sheet.columns.items() if column not in family}
        fields.columns[name] = f"{first} to {family[-1]}"
        columns[fields.columns[name]] = choice_columns.merged(sheet, family)
        if choice_columns.are_ticks(sheet, family):
            columns[N_TICKS] = pa.chunked_array([[str(len(family))] * len(sheet.rows)], pa.string())
        fields.sheet = replace(sheet, columns=columns)


def _refuse_same_or_different(fields: Fields, name: str) -> None:
    if choice_columns.say_same_or_different(choice_columns.counted_cells(fields.text(name))):
        if not isinstance(fields.layout.alternatives, int):
            return  # the layout file lists them as keys
        other = "response_match" if name == "choice" else "is_match"
        what = "this column seems to say same or different, and not which alternative"
        remedy = (
            f"In the layout file, name it as {other} and not as {name}. If its values are keys, "
            'list them from left to right under [choices], as in alternatives = ["s", "d"]'
        )
        raise fields.error(name, what, remedy)
    is_both = choice_columns.pair_rows(fields.sheet, fields.columns)
    if (is_both & ~cells.is_missing(fields.text(name))).any():
        column = fields.columns.get("is_match") or fields.columns["response_match"]
        what = (
            f"these trials are a choice among alternatives, but the column {quoted(column)} makes "
            "them match or mirror trials too"
        )
        line = f"ignore = {toml_list([column])} if people chose among alternatives"
        raise fields.error(name, what, layout_lines("columns", line))


def refuse_unclear_task(fields: Fields) -> None:
    """Refuse a table with nothing known to analyse, whose right answers may be of either task."""
    names = choice_columns.ANY_TASK_NAMES["correct_choice"]
    keys = [column for column in fields.sheet.columns if plain(column) in names]
    known = {"rt", "correct", "is_match", "response_match", "choice", "correct_choice"}
    if keys and not fields.columns.keys() & known:
        what = "it is not known whether this column names an alternative, or says same or different"
        lines = (
            f'correct_choice = {toml_text(keys[0])} and choice = "..." (or a list of columns) if '
            "people chose among alternatives,",
            f'is_match = {toml_text(keys[0])} and response_match = "..." if they judged pairs',
        )
        raise fields.sheet.error(what, layout_lines("columns", *lines), keys[0], "layout")


def read_choices(fields: Fields) -> dict[str, "pd.Series[Any]"]:
    """Return the choice and the correct choice as written, and any number of alternatives."""
    columns = {}
    for name in (name for name in ("choice", "correct_choice") if name in fields):
        _refuse_same_or_different(fields, name)
        text = cells.trimmed(fields.text(name))
        columns[name] = cells.as_series(text, cells.is_missing(text))
    if "n_alternatives" in fields:
        n = fields.numbers("n_alternatives")
        wrong = ~np.isnan(n) & ~np.isin(n, np.arange(2, MAX_ALTERNATIVES + 1))
        remedy = f"Write a whole number from 2 to {MAX_ALTERNATIVES}"
        fields.reject_values("n_alternatives", wrong, "is no number of alternatives", remedy)
        columns["n_alternatives"] = pd.Series(n).mask(wrong)
    return columns
