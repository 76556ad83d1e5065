"""Write tables as an Excel workbook."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import xlsxwriter

from vrbehavior.errors import quoted, refuse

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767

# Control characters, and what XlsxWriter would pass on as its own markup for rich text.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|\A<r>.*</r>\Z", re.DOTALL)


def _check_fits(title: str, table: pd.DataFrame) -> None:
    if len(table) >= MAX_ROWS or table.shape[1] > MAX_COLUMNS:
        raise refuse(f"the {title} table is too large for Excel", "Write it to a .csv file instead")
    for name, column in table.items():
        for text in [name, *column.unique()]:
            if isinstance(text, str) and (len(text) > MAX_CHARACTERS or _UNWRITABLE.search(text)):
                what = f"Excel cannot hold the text {quoted(text)}, which is in the {title} table"
                raise refuse(what, "Write the table to a .csv file instead", column=quoted(name))


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    """Write one sheet for each table. Text stays text, in the shared strings that JASP needs."""
    for title, table in tables.items():
        _check_fits(title, table)
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        as_text = book.add_format({"num_format": "@"})
        for title, table in tables.items():
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            for place, (name, column) in enumerate(table.items()):
                for row, value in enumerate([name, *column.tolist()]):
                    if isinstance(value, str):
                        sheet.write_string(row, place, value, as_text)
                    elif not pd.isna(value):
                        sheet.write(row, place, value)
    path.write_bytes(content.getbuffer())
