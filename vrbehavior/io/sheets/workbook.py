"""Read Excel workbooks."""

import io
import itertools
import warnings
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa

from vrbehavior.errors import InputError, Problem, quoted, refuse
from vrbehavior.io.sheets.sheet import (
    MAX_BYTES,
    MAX_TITLE_ROWS,
    Hints,
    Sheet,
    distinct_names,
    empty_file,
    first_header,
    header_score,
    too_large,
    unfitting_names,
)


def _texts(row: tuple[object, ...]) -> list[str]:
    """Return a row up to its last value. One formatted empty cell pads it to 16,384 columns."""
    n_values = len(row) - row.count(None)
    filled = (place for place, cell in enumerate(row, 1) if cell is not None)
    width = max(itertools.islice(filled, n_values), default=0)
    return ["" if cell is None else str(cell) for cell in row[:width]]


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
                sheet.title: list(map(_texts, sheet.iter_rows(values_only=True)))
                for sheet in book.worksheets
            }
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        what = "this is not an Excel workbook, or it is damaged"
        raise refuse(what, "Save it again as .xlsx or as CSV", file=file) from error


def read_workbook(data: bytes, file: str, hints: Hints) -> Sheet:
    """Read the sheet named "trials", or else the one sheet that holds a table."""
    sheets = {
        title: rows for title, rows in _rows_by_sheet(data, file).items() if any(map(any, rows))
    }
    if not sheets:
        raise empty_file(file)
    scores = {
        title: [header_score(row, hints.known) for row in rows[:MAX_TITLE_ROWS]]
        for title, rows in sheets.items()
    }
    tables = [title for title in sheets if max(scores[title])[0]] or list(sheets)[:1]
    if len(tables) > 1 and "trials" not in tables:
        what = f"several sheets hold a table: {', '.join(map(quoted, tables))}"
        raise refuse(what, "Save each as a file, or rename the one to read 'trials'", file=file)
    title = "trials" if "trials" in tables else tables[0]
    best = scores[title].index(max(scores[title]))
    header = -1 if hints.names else first_header(sheets[title], best)
    names = distinct_names(hints.names or sheets[title][header])
    body = sheets[title][header + 1 :]
    if hints.names and (width := max(map(len, body))) != len(names):
        raise unfitting_names(names, width, file)
    columns = {
        name: pa.chunked_array([[row[i] if i < len(row) else "" for row in body]], pa.string())
        for i, name in enumerate(names)
        if name
    }
    notes = tuple(
        Problem(f"the sheet {quoted(name)} was not read", "Save it as a file if it is a log", file)
        for name in tables
        if name not in (title, "actions", "exclusions")
    )
    rows = np.arange(len(body)) + header + 2
    return Sheet(file, columns, rows, header + 1, warnings=notes).without_empty_rows()
