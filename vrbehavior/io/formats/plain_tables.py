"""Read a table whose columns have fixed names and types, however a person saved it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.data import schema
from vrbehavior.errors import InputError, Problem, quoted
from vrbehavior.io.layout.columns import named
from vrbehavior.io.layout.fields import FALSE_WORDS, TRUE_WORDS
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.opening import Opener
from vrbehavior.io.sheets.sheet import Text, is_blank, plain

_BOOLEANS = dict.fromkeys(TRUE_WORDS, True) | dict.fromkeys(FALSE_WORDS, False)
_WORDS = {"number": "a plain number", "integer": "a whole number", "boolean": "True or False"}


def _typed(text: Text, kind: str) -> tuple["pd.Series[Any]", Flags]:
    """Return the values, and a mask of the cells that are not of the type."""
    text = cells.trimmed(text)
    if kind == "string":
        return cells.as_series(text, is_blank(text)), np.zeros(len(text), bool)
    if kind == "boolean":
        values = pd.Series(text, dtype=schema.TEXT).str.lower().map(_BOOLEANS).astype("boolean")
        return values, values.isna().to_numpy() & ~cells.is_missing(text)
    numbers, wrong = cells.finite_numbers(text, ",")
    wrong |= cells.maybe_thousands(text)
    if kind == "integer":
        wrong |= numbers % 1 > 0
    valid = pd.Series(numbers).mask(wrong)
    return valid.astype("Int64") if kind == "integer" else valid, wrong


def read_plain_table(
    path: Path, types: Mapping[str, str], required: Sequence[str] = ()
) -> pd.DataFrame:
    """Parse those of the columns in ``types`` that a file has, indexed by their rows' numbers."""
    sheet = Opener(frozenset(map(plain, types))).sheet(path)
    columns, problems = {}, list(sheet.damaged)
    for name, kind in types.items():
        if (column := named(sheet, name)) is None:
            if name in required:
                raise sheet.error("this column is missing", "Add it to the table", name)
            continue
        text = sheet.columns[column]
        columns[name], wrong = _typed(text, kind)
        for place in np.flatnonzero(wrong | (columns[name].isna().to_numpy() & (name in required))):
            cell = quoted(text[place])
            what = f"the value {cell} cannot be read" if wrong[place] else "the cell is empty"
            remedy = f"Write {_WORDS.get(kind, 'its value')} in the cell"
            problems.append(Problem(what, remedy, sheet.file, int(sheet.rows[place]), column))
    if problems:
        raise InputError(problems)
    return pd.DataFrame(columns, range(len(sheet.rows))).set_axis(sheet.rows)
