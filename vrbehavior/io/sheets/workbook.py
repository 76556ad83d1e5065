"""Read Excel workbooks."""

import io
import itertools
import warnings
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa

from vrbehavior.errors import InputError, Notice, quoted, refuse
from vrbehavior.io.sheets.sheet import (
    MAX_BYTES,
    MAX_TITLE_ROWS,
    Sheet,
    distinct_names,
    header_score,
    too_large,
)


def _as_text(cell: object) -> str:
    return "" if cell is None else str(cell)


def _rows_by_sheet(data: bytes, file: str) -> dict[str, list[list[str]]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise too_large(file)
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state too few rows
            return {
                sheet.title: [list(map(_as_text, row)) for row in sheet.iter_rows(values_only=True)]
                for sheet in book.worksheets
            }
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        what = "this is not an Excel workbook, or it is damaged"
        raise refuse(what, "Save it again as .xlsx or as CSV", file=file) from error


def read_workbook(data: bytes, file: str, known: frozenset[str]) -> Sheet:
    """The sheet named "trials", or else the one sheet that holds a table."""
    sheets = {
        title: rows for title, rows in _rows_by_sheet(data, file).items() if any(map(any, rows))
    }
    if not sheets:
        raise refuse("the file is empty", "Give a log with a header and one row or more", file=file)
    scores = {
        title: [header_score(row, known) for row in rows[:MAX_TITLE_ROWS]]
        for title, rows in sheets.items()
    }
    tables = [title for title in sheets if max(scores[title])[0]] or list(sheets)[:1]
    if len(tables) > 1 and "trials" not in tables:
        what = f"several sheets hold a table: {', '.join(map(quoted, tables))}"
        raise refuse(what, "Save each as a file, or rename the one to read 'trials'", file=file)
    title = "trials" if "trials" in tables else tables[0]
    header = scores[title].index(max(scores[title]))
    cells = list(itertools.zip_longest(*sheets[title][header:], fillvalue=""))
    names = distinct_names(column[0] for column in cells)
    columns = {
        name: pa.chunked_array([column[1:]], pa.string())
        for name, column in zip(names, cells, strict=True)
        if name
    }
    rows = np.arange(header + 1, len(sheets[title])) + 1
    unread = (name for name in tables if name not in (title, "actions", "exclusions"))
    notes = tuple(Notice(f"{file}: the sheet {quoted(name)} was not read.") for name in unread)
    return Sheet(file, columns, rows, header + 1, warnings=notes).without_empty_rows()
