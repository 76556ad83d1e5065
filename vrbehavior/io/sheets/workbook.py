"""Read Excel workbooks."""

import io
import itertools
import re
import warnings
import zipfile
from typing import Any

import numpy as np
import openpyxl
import pyarrow as pa

from vrbehavior.errors import InputError, Problem, first_few, quoted, refuse
from vrbehavior.io.sheets.header import MAX_TITLE_ROWS, first_header, header_score, unfitting_names
from vrbehavior.io.sheets.sheet import (
    MAX_BYTES,
    Hints,
    Sheet,
    distinct_names,
    empty_file,
    too_large,
)

# A cell's XML where a program other than a spreadsheet wrote a formula, and so no result.
_UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')

_Rows = dict[int, list[str]]  # the filled rows, by their numbers


def _texts(row: tuple[object, ...]) -> list[str]:
    """Return a row up to its last value. One formatted empty cell pads it to 16,384 columns."""
    n_values = len(row) - row.count(None)
    filled = (place for place, cell in enumerate(row, 1) if cell is not None)
    width = max(itertools.islice(filled, n_values), default=0)
    return ["" if cell is None else str(cell) for cell in row[:width]]


def _filled_rows(sheet: Any) -> _Rows:
    sheet.reset_dimensions()  # some programs state too few rows
    numbered = enumerate(sheet.iter_rows(values_only=True), 1)
    return {number: texts for number, row in numbered if row and any(texts := _texts(row))}


def _open(data: bytes, file: str) -> tuple[dict[str, _Rows], list[str]]:
    """Return the rows of each sheet that has any, and the cells of formulas with no result."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise too_large(file)
            sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
            uncomputed = [cell.decode() for xml in sheets for cell in _UNCOMPUTED.findall(xml)]
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {s.title: rows for s in book.worksheets if (rows := _filled_rows(s))}, uncomputed
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        what = "the file is not an Excel workbook, or it is damaged"
        remedy = "Unpack it if it is a ZIP file, or save it again as .xlsx"
        raise refuse(what, remedy, file=file) from error


def read_workbook(data: bytes, file: str, hints: Hints) -> Sheet:
    """Read the sheet named "trials", or else the one sheet that holds a table."""
    sheets, uncomputed = _open(data, file)
    if not sheets:
        raise empty_file(file)
    heads = {title: list(rows.values())[:MAX_TITLE_ROWS] for title, rows in sheets.items()}
    scores = {title: [header_score(row, hints.known) for row in heads[title]] for title in sheets}
    tables = [title for title in sheets if max(scores[title])[0]] or list(sheets)[:1]
    if len(tables) > 1 and "trials" not in tables:
        what = f"the workbook has tables on several sheets: {', '.join(map(quoted, tables))}"
        raise refuse(what, "Rename the one to read 'trials', or save each as a file", file=file)
    title = "trials" if "trials" in tables else tables[0]
    best = scores[title].index(max(scores[title]))
    header = -1 if hints.names else first_header(heads[title], best)
    names = distinct_names(hints.names or heads[title][header])
    numbers, body = list(sheets[title]), list(sheets[title].values())[header + 1 :]
    if hints.names and (width := max(map(len, body))) != len(names):
        raise unfitting_names(names, width, file)
    columns = {
        name: pa.chunked_array([[row[i] if i < len(row) else "" for row in body]], pa.string())
        for i, name in enumerate(names)
        if name
    }
    remedy = f"Only {quoted(title)} was read. If you need another sheet, save it as a separate file"
    others = (name for name in tables if name not in (title, "actions", "exclusions"))
    notes = [Problem(f"the sheet {quoted(name)} was not read", remedy, file) for name in others]
    if uncomputed:
        what = f"formulas with no saved result were read as empty (in {first_few(uncomputed)})"
        notes.append(Problem(what, "Open the workbook in Excel and save it, to compute them", file))
    rows, header_row = np.array(numbers[header + 1 :], int), 0 if hints.names else numbers[header]
    return Sheet(file, columns, rows, header_row, warnings=tuple(notes)).without_empty_rows()
