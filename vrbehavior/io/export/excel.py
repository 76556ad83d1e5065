"""Write tables as an Excel workbook."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

from vrbehavior.errors import quoted, refuse

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def _cell(sheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return None if pd.isna(value) else value
    cell = WriteOnlyCell(sheet, value)
    cell.data_type = "s"  # else "=1+1" would become a formula
    cell.number_format = "@"
    return cell


def _check_fits(title: str, table: pd.DataFrame) -> None:
    if len(table) >= MAX_ROWS or table.shape[1] > MAX_COLUMNS:
        raise refuse(f"the {title} table is too large for Excel", "Write it as CSV")
    for name, column in table.items():
        for text in [name, *column.unique()]:
            if isinstance(text, str) and (
                len(text) > MAX_CELL_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text)
            ):
                what = f"Excel cannot hold {quoted(text)}, in the {title} table"
                raise refuse(what, "Write it as CSV", column=quoted(name))


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    """Write one sheet for each table. Text stays text."""
    for title, table in tables.items():
        _check_fits(title, table)
    book = openpyxl.Workbook(write_only=True)
    for title, table in tables.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for row in [tuple(table.columns), *table.astype(object).itertuples(False, None)]:
            sheet.append([_cell(sheet, value) for value in row])
    book.save(path)
