"""Read SPSS data files (.sav and .zsav) with their value labels, and missing values empty."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from vrbehavior.errors import refuse
from vrbehavior.io.sheets.sheet import MAX_CELLS, Hints, Sheet, empty_file, plain, too_large

_DEGREES = re.compile(r"\s*(-?\d+(?:[.,]\d+)?)\s*(?:°|º|deg|degrees?)\s*", re.IGNORECASE)


def _spelled(value: object) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)


def _cells(values: Sequence[Any], labels: Mapping[Any, str], *, is_field: bool) -> list[str]:
    """Spell a variable's values, by their labels: a code such as 2 may stand for 60° or "mirror".

    A rating with labels only at its ends stays a number. In one of our fields, every label counts.
    """
    cells = list(map(_spelled, values))
    shown = {_spelled(value): label for value, label in labels.items() if label.strip()}
    if not is_field and set(cells) - {"", *shown}:
        return cells
    shown = {
        cell: angle[1] if (angle := _DEGREES.fullmatch(label)) else label
        for cell, label in shown.items()
    }
    return [shown.get(cell, cell) for cell in cells]


def read_spss(path: Path, hints: Hints) -> Sheet:
    """Read the cases, numbered from 1 as in SPSS."""
    try:
        about = pyreadstat.read_sav(str(path), metadataonly=True, output_format="dict")[1]
        # Some programs leave out the number of cases, and a compressed file does not betray it.
        most_rows = MAX_CELLS // max(about.number_columns or 1, 1)
        if (about.number_rows or 0) > most_rows:
            raise too_large(path)
        limit = 0 if about.number_rows is not None else most_rows + 1
        values, about = pyreadstat.read_sav(str(path), output_format="dict", row_limit=limit)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as e:
        what = f"this SPSS file is damaged or cut off ({e})"
        remedy = "Copy it again from the original, or open it in SPSS and save it as CSV"
        raise refuse(what, remedy, file=path) from e
    n_rows = max(map(len, values.values()), default=0)
    if n_rows > most_rows:
        raise too_large(path)
    if not values:
        raise empty_file(path)
    columns = {}
    for name, own in values.items():
        labels = about.variable_value_labels.get(name, {})
        cells = _cells(own, labels, is_field=plain(name) in hints.known)
        columns[name] = pa.chunked_array([cells], pa.string())
    return Sheet(str(path), columns, np.arange(n_rows) + 1, header_row=0).without_empty_rows()
