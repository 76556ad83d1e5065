"""Read Excel's .xlsx workbooks, minding the formulas that no spreadsheet has computed."""

import io
import itertools
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import openpyxl
from openpyxl.utils import get_column_letter

from vrbehavior.errors import InputError, Problem, first_few, refuse
from vrbehavior.io.sheets.sheet import MAX_BYTES, Hints, Sheet, plain, too_large
from vrbehavior.io.sheets.worksheets import Rows, chosen_title, header_of, sheet_of_rows

_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
# XlsxWriter, and so pandas and R's writexl, stores 0 as each result and sets this.
_ASKS_TO_BE_COMPUTED = re.compile(rb"fullCalcOnLoad=.(1|true)")
_COMPUTE = "Open the workbook in Excel or LibreOffice and save it, which computes the formulas"


@contextmanager
def _as_a_workbook(file: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            yield
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        what = "the file is not an Excel workbook, or it is damaged"
        remedy = "Unpack it if it is a ZIP file, or save it again as .xlsx"
        raise refuse(what, remedy, file=file) from error


def _texts(row: tuple[object, ...]) -> list[str]:
    """Return a row up to its last value. One formatted empty cell pads it to 16,384 columns."""
    n_values = len(row) - row.count(None)
    filled = (place for place, cell in enumerate(row, 1) if cell is not None)
    width = max(itertools.islice(filled, n_values), default=0)
    return ["" if cell is None else str(cell) for cell in row[:width]]


def _filled_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs state too few rows
    numbered = enumerate(sheet.iter_rows(values_only=True), 1)
    return {number: texts for number, row in numbered if row and any(texts := _texts(row))}


def _non_results(data: bytes, file: str) -> set[str]:
    """Return what a formula that was never computed holds in this workbook, if it has formulas."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise too_large(file)
        names = archive.namelist()
        if not any(_FORMULA.search(archive.read(name)) for name in names if "worksheets/" in name):
            return set()
        books = (archive.read(name) for name in names if name.endswith("workbook.xml"))
        return {"", "0"} if any(map(_ASKS_TO_BE_COMPUTED.search, books)) else {""}


def _uncomputed(data: bytes, title: str, rows: Rows, non_results: set[str]) -> dict[int, list[int]]:
    """Find the columns in which no formula has a result: their places, and the formulas' rows."""
    sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True)[title]
    sheet.reset_dimensions()
    formulas = defaultdict(list)
    for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
        formulas[cell.column - 1].append(cell.row)
    return {
        place: numbers
        for place, numbers in formulas.items()
        if {"".join(rows.get(number, [])[place : place + 1]) for number in numbers} <= non_results
    }


def _emptied(
    uncomputed: dict[int, list[int]], rows: Rows, file: str, hints: Hints
) -> list[Problem]:
    """Refuse uncomputed formulas in a column that results rest on, and empty the others."""
    header_row, names = header_of(rows, hints)
    notes = []
    for place, every in uncomputed.items():
        numbers, name = [n for n in every if n >= header_row], "".join(names[place : place + 1])
        where = first_few([f"{get_column_letter(place + 1)}{number}" for number in numbers])
        if numbers and (plain(name) in hints.known or numbers[0] == header_row):
            what = f"the formulas in {where} have never been computed, so they have no values yet"
            raise refuse(what, _COMPUTE, file=file, row=numbers[0], column=name or None)
        for number in (number for number in numbers if len(rows.get(number, [])) > place):
            rows[number][place] = ""
        if numbers and name:
            what = f"the formulas in {where} have never been computed, so their values are unknown"
            notes.append(Problem(what, _COMPUTE, file, column=name))
    return notes


def read_workbook(data: bytes, file: str, hints: Hints) -> Sheet:
    """Read the sheet named "trials", or else the one sheet that holds a table."""
    with _as_a_workbook(file):
        non_results = _non_results(data, file)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = {sheet.title: rows for sheet in book.worksheets if (rows := _filled_rows(sheet))}
        title = chosen_title(sheets, file, hints)
        uncomputed = _uncomputed(data, title, sheets[title], non_results) if non_results else {}
    notes = _emptied(uncomputed, sheets[title], file, hints)
    sheet = sheet_of_rows(sheets, file, hints)
    return replace(sheet, warnings=(*sheet.warnings, *notes))
