"""Split delimited text into a Sheet, whatever its separator and title."""

import contextlib
import csv
import io
import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from vrbehavior._utils.arrays import Integers
from vrbehavior.data.csv_tables import BLOCK_BYTES
from vrbehavior.errors import InputError, Notice, Problem, quoted, refuse
from vrbehavior.io.sheets.sheet import (
    MAX_TITLE_ROWS,
    Sheet,
    Text,
    distinct_names,
    flags,
    header_score,
)

SEPARATORS = ",;\t|"
MAX_DAMAGED_ROWS = 1000

_HEAD_BYTES = 2**17 - 2  # within the csv module's limit for one cell
_RAGGED_REMEDY = (
    "Give every row one cell for each header. Decimal commas in a comma-separated file cause "
    "this, and cannot be undone: log with decimal points. So does a crash, in the last row"
)


@dataclass(frozen=True)
class _Header:
    separator: str
    row: int
    n_lines: int  # a quoted title can hold line breaks
    names: list[str]


def _first_rows(head: str, separator: str) -> list[tuple[list[str], int]]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    return [(row, reader.line_num) for row in itertools.islice(reader, MAX_TITLE_ROWS)]


def _find_header(head: str, known: frozenset[str], file: str) -> _Header:
    candidates = [
        (header_score(row, known), separator, index, rows)
        for separator in [mark for mark in SEPARATORS if mark in head] or SEPARATORS[0]
        for rows in [_first_rows(head, separator)]
        for index, (row, _) in enumerate(rows)
        if "".join(row).strip()
    ]
    if not head.strip(f"{SEPARATORS} \r\n") or not candidates:
        raise refuse("the file is empty", "Give a log with a header and one row or more", file=file)
    _, separator, index, rows = max(candidates, key=lambda candidate: candidate[0])
    names = distinct_names(rows[index][0])
    while names and not names[-1]:
        names.pop()
    # A trailing separator, on the header, the rows or both, adds columns that must stay empty.
    body = (row for row, _ in rows[index + 1 :] if "".join(row).strip())
    first_row = next(body, rows[index][0])
    if not "".join(first_row[len(names) :]).strip():
        names += [""] * (len(first_row) - len(names))
    return _Header(separator, index + 1, rows[index][1], names)


def _parse(data: bytes, header: _Header, on_ragged_row: Any = None) -> Any:
    places = [str(place) for place in range(len(header.names))]
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=places,
            skip_rows=header.n_lines,
            block_size=BLOCK_BYTES,
            use_threads=on_ragged_row is None,  # with threads, pyarrow cannot number the rows
        ),
        pyarrow.csv.ParseOptions(
            delimiter=header.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged_row,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
    )


def _split(data: bytes, header: _Header, file: str) -> tuple[Any, dict[int, Problem | None]]:
    """Return the rows of the header's width, and each other row's fault, or None if blank."""
    with contextlib.suppress(pa.ArrowInvalid):
        return _parse(data, header), {}
    skipped: dict[int, Problem | None] = {}
    damaged: list[Problem] = []

    def skip(row: Any) -> str:
        number = row.number - header.n_lines + header.row
        skipped[number] = None
        if row.text.strip(f"{header.separator} \t\r\n"):
            what = f"it has {row.actual_columns} cells, but the header has {row.expected_columns}"
            damaged.append(Problem(what, _RAGGED_REMEDY, file, number))
            skipped[number] = damaged[-1]
        return "skip" if len(damaged) < MAX_DAMAGED_ROWS else "error"

    try:
        return _parse(data, header, skip), skipped
    except pa.ArrowInvalid as error:
        if damaged:
            raise InputError(damaged) from None
        what = "it has no rows, an unclosed quote, or a row of more than 16 MB"
        raise refuse(what, "Check the rows after its header", file=file, row=header.row) from error


def _has_line_breaks(column: Text) -> bool:
    """Search the raw bytes, which is many times as fast as searching cell by cell."""
    texts = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in column.chunks)
    return any(text.min(initial=255) <= ord("\r") for text in texts)


def _refuse_swallowed_rows(table: Any, rows: Integers, header: _Header, file: str) -> None:
    """Refuse a lone quote mark that turns the rows after it into the text of one cell."""
    for name, column in zip(header.names, table.columns, strict=True):
        if not _has_line_breaks(column):
            continue
        for position in np.flatnonzero(flags(pc.match_substring_regex(column, "[\r\n]"))):
            later = [line for line in column[position].as_py().splitlines()[1:] if line]
            like_rows = sum(line.count(header.separator) == len(header.names) - 1 for line in later)
            if like_rows > len(later) // 2:
                what = "a quote mark opens here and takes in the rows after it"
                remedy = "Remove the mark, or close it"
                raise refuse(what, remedy, file=file, row=int(rows[position]), column=name or None)


def _looks_cut(column: Text) -> bool:
    """Whether the last cell is shorter than all the others, as it is when cut off."""
    lengths = np.asarray(pc.binary_length(column))
    return len(lengths) > 1 and bool(lengths[-1] < lengths[:-1].min())


def _with_last_row_checked(sheet: Sheet, last_name: str) -> Sheet:
    """A file that a crash cut inside its last cell has no line break at its end."""
    cell, row = quoted(sheet.columns[last_name][-1].as_py()), int(sheet.rows[-1])
    if _looks_cut(sheet.columns[last_name]):
        what = f"the file ends in {cell} with no line break, so its last row looks cut off"
        remedy = "Remove that row or, if it is whole, add a line break after it"
        problem = Problem(what, remedy, sheet.file, row, last_name)
        return replace(sheet.keeping(sheet.rows != row), damaged=(*sheet.damaged, problem))
    what = f"the file ends in {cell} with no line break"
    warning = Problem(what, "Check that a crash did not cut it", sheet.file, row, last_name)
    return replace(sheet, warnings=(Notice(warning),))


def read_delimited(data: bytes, file: str, known: frozenset[str], *, is_typed: bool) -> Sheet:
    """Split UTF-8 text into columns. The plain names in ``known`` mark its header.

    A file that a person typed often ends with no line break, which in a log is a sign of a crash.
    """
    header = _find_header(data[:_HEAD_BYTES].decode(errors="ignore"), known, file)
    table, skipped = _split(data, header, file)
    rows = np.arange(table.num_rows + len(skipped)) + header.row + 1
    rows = np.delete(rows, np.array(list(skipped), int) - header.row - 1)
    _refuse_swallowed_rows(table, rows, header, file)
    damaged = [problem for problem in skipped.values() if problem]
    overlong = np.zeros(len(rows), bool)
    for name, column in zip(reversed(header.names), reversed(table.columns), strict=True):
        if name:
            break
        overlong |= flags(pc.not_equal(pc.utf8_trim_whitespace(column), ""))
    what = "it has more cells than the header"
    damaged += [Problem(what, _RAGGED_REMEDY, file, int(row)) for row in rows[overlong]]
    columns = {name: cells for name, cells in zip(header.names, table.columns, strict=True) if name}
    sheet = Sheet(file, columns, rows, header.row, tuple(damaged)).keeping(~overlong)
    sheet = sheet.without_empty_rows()
    ends_in_cell = not is_typed and not data.endswith((b"\n", b"\r", b'"'))
    last_row = header.row + table.num_rows + len(skipped)
    if ends_in_cell and header.names and header.names[-1] and last_row in sheet.rows[-1:]:
        return _with_last_row_checked(sheet, header.names[-1])
    return sheet
