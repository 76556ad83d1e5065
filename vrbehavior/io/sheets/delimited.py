"""Split delimited text into a Sheet, whatever its separator and title."""

import contextlib
import csv
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from vrbehavior._utils.arrays import Integers
from vrbehavior.data.csv_tables import BLOCK_BYTES, has_bytes, unmarked, unmarked_names
from vrbehavior.errors import InputError, Problem, counted, first_few, quoted, refuse
from vrbehavior.io.sheets.header import END_MARKS, TITLE_ROWS, Header, find_header, without_digits
from vrbehavior.io.sheets.sheet import (
    UNREAD_COLUMNS,
    Hints,
    Sheet,
    Text,
    arrow_owned,
    is_blank,
    matches,
    plain,
)

MAX_DAMAGED_ROWS = 1000

_PIECE_CHARACTERS, _MOST_THREADS = 2**22, 4  # each thread holds a piece several times over
_HEAD_CHARACTERS = 2**17 - 2  # within the csv module's limit for one cell
_SPARE_SPACES = re.compile(r"(?<![^\r\n]) +| +(?![^\r\n])| (?= )")


def _parse(text: str, header: Header, n_skipped: int, on_ragged_row: Any = None) -> Any:
    """Parse quickly, as if each line were a row, unless there is a handler for ragged rows."""
    places = [str(place) for place in range(len(header.names))]
    return pyarrow.csv.read_csv(
        pa.BufferReader(arrow_owned(text)),
        pyarrow.csv.ReadOptions(
            column_names=places,
            skip_rows=n_skipped,
            block_size=BLOCK_BYTES,
            use_threads=False,  # with threads, pyarrow cannot number the rows
        ),
        pyarrow.csv.ParseOptions(
            delimiter=header.separator,
            newlines_in_values=on_ragged_row is not None,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged_row,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(places, pa.string()), check_utf8=False
        ),
    )


def _parse_in_pieces(text: str, header: Header) -> Any:
    """Parse some lines at a time, so that a long log is never copied whole."""
    cuts = [0]
    while 0 < (cut := text.find("\n", cuts[-1] + _PIECE_CHARACTERS) + 1) < len(text):
        cuts.append(cut)

    def parse(start: int, end: int) -> Any:
        return _parse(text[start:end], header, 0 if start else header.n_lines)

    if len(cuts) == 1:
        return parse(0, len(text))
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        return pa.concat_tables(pool.map(parse, cuts, [*cuts[1:], len(text)]))


def _ragged(what: str, long_row: str | None, header: Header, file: str, row: int) -> Problem:
    """Build the problem of a row that is too short, or too long and with the text ``long_row``."""
    has_commas = header.separator == ","
    if long_row is None:
        why = "A missing cell can cause this, and so can a crash while the row was being written"
    elif has_commas and re.search(r"\d,\d", long_row) and not re.search(r"\d\.\d", long_row):
        why = "Decimal commas can cause this, which cannot be undone: log with decimal points"
    elif not has_commas and re.match(r'"\d+"', long_row):
        why = "R's write.table causes this, unless it is given row.names = FALSE"
    else:
        why = "A column without a name can cause this, and so can a separator inside a cell"
    remedy = f"Correct the row so that it has one cell for each column. {why}"
    return Problem(what, remedy, file, row, cause="short row" if long_row is None else "long row")


def _is_no_row(text: str, header: Header) -> bool:
    """Whether a line of the wrong width is blank, a comment, an end mark or the title again."""
    text = text.strip(f"{header.separator} \t\r\n\ufeff")
    is_comment = text.startswith("# ") and (header.separator == " " or header.separator not in text)
    is_title = bool(header.title) and without_digits(text) in header.title
    return not text or text.strip('"') in END_MARKS or is_comment or is_title


def _is_unkept(text: str, header: Header, hints: Hints, *, may_be_cut: bool) -> bool:
    """Whether the layout's [keep] drops a row of the wrong width, wherever its cells belong."""
    if not hints.keep:
        return False
    cells = next(csv.reader([text[:_HEAD_CHARACTERS]], delimiter=header.separator))
    names, n_extra = list(map(plain, header.names)), max(len(cells) - len(header.names), 0)
    for name, wanted in hints.keep.items():
        if plain(name) in names:
            place = names.index(plain(name))
            own = {cell.strip().lower() for cell in cells[place : place + n_extra + 1]}
            if own.isdisjoint(wanted) and not (may_be_cut and len(cells) <= place + 1):
                return True
    return False


def _split(
    text: str, header: Header, hints: Hints, file: str
) -> tuple[Any, dict[int, bool], list[int], list[Problem]]:
    """Return the rows of the header's width, and the blank, unkept and damaged other rows."""
    blank: dict[int, bool] = {}  # with whether it holds any text
    unkept: list[int] = []
    damaged: list[Problem] = []
    with contextlib.suppress(pa.ArrowInvalid):
        table = _parse_in_pieces(text, header)
        if len(text) <= _PIECE_CHARACTERS or not any(map(_has_line_breaks, table.columns)):
            return table, blank, unkept, damaged
        del table  # a piece may have ended inside a cell

    def skip(row: Any) -> str:
        number = row.number - header.n_lines + header.row
        if _is_no_row(row.text, header):
            blank[number] = bool(row.text.strip(f"{header.separator} \t\r\n"))
        elif _is_unkept(row.text, header, hints, may_be_cut=text.endswith(row.text)):
            unkept.append(number)
        else:
            cells = counted(row.actual_columns, "cell")
            what = f"the row has {cells}, but the header has {row.expected_columns}"
            long_row = row.text if row.actual_columns > row.expected_columns else None
            damaged.append(_ragged(what, long_row, header, file, number))
        return "skip" if len(damaged) < MAX_DAMAGED_ROWS else "error"

    try:
        return _parse(text, header, header.n_lines, skip), blank, unkept, damaged
    except pa.ArrowInvalid as error:
        if len(damaged) >= MAX_DAMAGED_ROWS:
            rows = first_few([problem.row for problem in damaged])
            more = f". Reading stopped at the limit of {len(damaged):,} rows of the wrong width"
            first = replace(damaged[0], remedy=f"{damaged[0].remedy}{more} ({rows})")
            raise InputError([first]) from None
        what = "the file has no rows, a quote mark that is never closed, or a row of over 16 MB"
        remedy = "Open it in a text editor, and add rows below the header or close the quote mark"
        raise refuse(what, remedy, file=file, row=header.row) from error


def _has_line_breaks(column: Text) -> bool:
    return has_bytes(column, b"\r\n")


def _refuse_swallowed_rows(table: Any, rows: Integers, header: Header, file: str) -> None:
    """Refuse a lone quote mark that turns the rows after it into the text of one cell."""
    for name, column in zip(header.names, table.columns, strict=True):
        if not _has_line_breaks(column):
            continue
        for position in np.flatnonzero(matches(column, "[\r\n]")):
            later = [line for line in column[position].as_py().splitlines()[1:] if line]
            like_rows = sum(line.count(header.separator) == len(header.names) - 1 for line in later)
            if like_rows > len(later) // 2:
                what = "a quote mark opens here, so the following rows count as part of this cell"
                remedy = "Remove the quote mark, or close it at the end of the cell"
                raise refuse(what, remedy, file=file, row=int(rows[position]), column=name or None)


def _looks_cut(column: Text) -> bool:
    """Whether the last cell is a number with fewer digits than the column's others could have."""
    *earlier, last = (cell.strip() for cell in column[-1000:].to_pylist())
    if len(earlier) < 2 or not re.fullmatch(r"\d+([.,]\d*)?", last):
        return False
    decimals = [len(found[1]) for cell in earlier if (found := re.search(r"\d[.,](\d+)", cell))]
    n_decimals = len(re.sub(r"^\d+[.,]?", "", last))
    if len(decimals) == len(earlier):
        keeps_zeros = len(set(decimals)) == 1 and any(cell.endswith("0") for cell in earlier)
        return n_decimals < (decimals[0] if keeps_zeros else 1)
    if len(earlier) >= 5 and all(re.fullmatch(r"[0-9]{3,15}", cell) for cell in earlier):
        is_whole = re.fullmatch(r"[1-9][0-9]{0,14}", last)
        return bool(is_whole) and 2 * int(last) < min(map(int, earlier))
    return False


def _looks_whole(column: Text) -> bool:
    """Whether the last cell is one of a column's few values, and the start of no other."""
    last, earlier = column[-1].as_py(), column[-1000:-1].to_pylist()
    is_level = earlier.count(last) >= max(len(earlier) / 10, 2) and last != ""
    return is_level and not any(cell != last and cell.startswith(last) for cell in earlier)


def _with_last_row_checked(sheet: Sheet, last_name: str) -> Sheet:
    """Warn of a last row with no line break, which a crash may have cut, or refuse a cut one."""
    cell, row = quoted(sheet.columns[last_name][-1].as_py()), int(sheet.rows[-1])
    if _looks_cut(sheet.columns[last_name]):
        what = f"the file ends in {cell} with no line break, so its last row looks cut off"
        remedy = "Remove that row or, if it is complete, add a line break after it"
        problem = Problem(what, remedy, sheet.file, row, last_name)
        return replace(sheet.keeping(sheet.rows != row), damaged=(*sheet.damaged, problem))
    if _looks_whole(sheet.columns[last_name]):
        return sheet
    what = f"the file ends in {cell} with no line break, and that cell was read as it stands"
    remedy = "Many programs end a file so. If this one crashed as it wrote the row, remove it"
    warning = Problem(what, remedy, sheet.file, row, last_name)
    return replace(sheet, warnings=(warning,))


def _unnamed_columns(table: Any, names: list[str]) -> tuple[tuple[str, str], ...]:
    """Note the columns that have cells and no name, such as R's row numbers."""
    return tuple(
        (UNREAD_COLUMNS, f"column {place + 1}, which has no name")
        for place, name in enumerate(names)
        if not name and any(names[place:]) and not is_blank(table.column(place)).all()
    )


def read_delimited(text: str, file: str, hints: Hints) -> Sheet:
    """Split text into columns."""
    header = find_header(text[:_HEAD_CHARACTERS], hints, file)
    text = _SPARE_SPACES.sub("", text) if header.separator == " " else text
    table, blank, unkept, damaged = _split(text, header, hints, file)
    skipped = [*blank, *unkept, *(problem.row for problem in damaged)]
    rows = np.arange(table.num_rows + len(skipped)) + header.row + 1
    rows = np.delete(rows, np.array(skipped, int) - header.row - 1)
    _refuse_swallowed_rows(table, rows, header, file)
    overlong = np.zeros(len(rows), bool)
    for name, column in zip(reversed(header.names), reversed(table.columns), strict=True):
        if name:
            break
        overlong |= ~is_blank(column)
    what = "the row has more cells than the header"
    if overlong.any():
        first = table.slice(int(overlong.argmax()), 1).to_pylist()[0]
        line = header.separator.join(first.values())
        damaged += [_ragged(what, line, header, file, int(row)) for row in rows[overlong]]
    names = unmarked_names(header.names)
    # An apostrophe may mark text that starts like a formula, as in our own files.
    columns = {n: unmarked(cells) for n, cells in zip(names, table.columns, strict=True) if n}
    comments = [number for number, has_text in blank.items() if has_text]
    passed_over = ((TITLE_ROWS, header.title_rows), ("they are comments or titles", comments))
    sheet = Sheet(file, columns, rows, header.row, tuple(damaged), (), tuple(unkept), passed_over)
    sheet = replace(sheet, notes=_unnamed_columns(table, names))
    sheet = sheet.keeping(~overlong).without_empty_rows()
    ends_in_cell = not hints.is_typed and text[-1:] not in '\r\n"'
    last_row = header.row + table.num_rows + len(skipped)
    if ends_in_cell and names and names[-1] and last_row in sheet.rows[-1:]:
        return _with_last_row_checked(sheet, names[-1])
    return sheet
