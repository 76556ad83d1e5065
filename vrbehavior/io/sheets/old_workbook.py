"""Read the workbooks of Excel 2003 and earlier (.xls)."""

import io
from typing import Any

import xlrd

from vrbehavior.errors import InputError, refuse
from vrbehavior.io.sheets.sheet import MAX_CELLS, Hints, Sheet, too_large
from vrbehavior.io.sheets.worksheets import sheet_of_rows


def _text(cell: Any, book: Any) -> str:
    """Spell a cell as a newer workbook's is. A date stays one, so that it is never a number."""
    if cell.ctype == xlrd.XL_CELL_DATE:
        moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
        return str(moment.time() if cell.value < 1 else moment)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return str(bool(cell.value))
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code[cell.value])
    return str(cell.value).removesuffix(".0" if cell.ctype == xlrd.XL_CELL_NUMBER else "")


def _filled_rows(sheet: Any, book: Any) -> dict[int, list[str]]:
    rows = ([_text(cell, book) for cell in row] for row in sheet.get_rows())
    return {number: row for number, row in enumerate(rows, 1) if any(row)}


def read_old_workbook(data: bytes, file: str, hints: Hints) -> Sheet:
    """Read the sheet that holds the table, as of a newer workbook."""
    try:
        book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True)
        if sum(sheet.nrows * sheet.ncols for sheet in book.sheets()) > MAX_CELLS:
            raise too_large(file)
        sheets = {s.name: rows for s in book.sheets() if (rows := _filled_rows(s, book))}
    except InputError:
        raise
    except Exception as error:  # xlrd passes on whatever a damaged record makes Python raise
        what = (
            "this is an old Excel workbook (.xls) that is damaged or has a password, or the file "
            "of another program, such as E-Prime"
        )
        remedy = "Open it in the program that wrote it, and save or export it as .xlsx or CSV"
        raise refuse(what, remedy, file=file, kind="other_format") from error
    return sheet_of_rows(sheets, file, hints)
