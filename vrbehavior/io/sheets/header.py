"""Find a text table's separator and header, and the headers that a logger repeats below it."""

import csv
import io
import itertools
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior.errors import refuse
from vrbehavior.io.sheets.sheet import (
    MAX_TITLE_ROWS,
    Hints,
    Sheet,
    distinct_names,
    empty_file,
    first_header,
    flags,
    header_score,
    plain,
    unfitting_names,
)

SEPARATORS = ",;\t|"
END_MARKS = ("END OF FILE", "\x1a")  # of Gorilla, and of old Windows programs

_Rows = list[tuple[list[str], int]]


@dataclass(frozen=True)
class Header:
    """``row`` is 0 where the layout gives the names."""

    separator: str
    row: int
    n_lines: int  # a quoted title can hold line breaks
    names: list[str]
    title: frozenset[str] = frozenset()  # the lines above it, as ``without_digits`` gives them


def without_digits(line: str) -> str:
    """Return what stays the same in a title that a logger writes again with another date."""
    return re.sub(r"\d+", "0", line).replace('"', "").strip(f"{SEPARATORS} ")


def _first_rows(head: str, separator: str) -> _Rows:
    """Return the first rows' cells, each with the number of its last line."""
    lines = io.StringIO(head, newline="")
    bare = (line.removeprefix("# ").strip() for line in lines)  # NumPy starts a header with #
    reader = (
        csv.reader(bare, delimiter=" ", skipinitialspace=True)
        if separator == " "
        else csv.reader(lines, delimiter=separator)
    )
    return [(row, reader.line_num) for row in itertools.islice(reader, MAX_TITLE_ROWS)]


def _filled(rows: _Rows) -> list[list[str]]:
    return [row for row, _ in rows if "".join(row).strip()]


def _could_be_parted_by_spaces(rows: _Rows) -> bool:
    """Whether the first of some rows is a header. Titles and names hold spaces too."""
    first, *later = _filled(rows)
    is_plain = not set(SEPARATORS) & set("".join(first))
    fits = [len(row) - len(first) in (0, 1) for row in later[:5]]  # R adds the rows' names
    return is_plain and len(first) > 1 and sum(fits) > len(fits) / 2


def _padded(names: list[str], first_row: list[str]) -> list[str]:
    """Add an unnamed column for each trailing separator, on the header, the rows or both."""
    while names and not names[-1]:
        names.pop()
    is_trailing = not "".join(first_row[len(names) :]).strip()
    return names + [""] * (len(first_row) - len(names)) * is_trailing


def _stated_header(split: dict[str, _Rows], names: list[str], file: str) -> Header:
    fitting = {
        mark: [row for row in _filled(rows) if len(_padded(list(names), row)) == len(row)]
        for mark, rows in split.items()
    }
    separator = max(fitting, key=lambda mark: len(fitting[mark]))
    if not fitting[separator]:
        firsts = (row for rows in split.values() for row in _filled(rows)[:1])
        raise unfitting_names(names, max(map(len, firsts)), file)
    return Header(separator, 0, 0, _padded(names, fitting[separator][0]))


def find_header(head: str, hints: Hints, file: str) -> Header:
    """Choose the separator and row that look most like a header, in the start of a file."""
    marks = [mark for mark in SEPARATORS if mark in head] or [","]
    split = {mark: _first_rows(head, mark) for mark in [*marks, " "]}
    if not head.strip(f"{SEPARATORS} \r\n") or not _filled(split[marks[0]]):
        raise empty_file(file)
    if hints.names:
        return _stated_header(split, distinct_names(hints.names), file)
    candidates = [
        (header_score(row, hints.known), mark, index)
        for mark, rows in split.items()
        for index, (row, _) in enumerate(rows)
        if "".join(row).strip()
    ]
    _, separator, index = next(
        (score, mark, index)
        for score, mark, index in sorted(candidates, key=lambda found: found[0], reverse=True)
        if mark != " " or _could_be_parted_by_spaces(split[mark][index:])
    )
    rows = split[separator]
    index = first_header([row for row, _ in rows], index)
    first_row = (_filled(rows[index + 1 :]) or [rows[index][0]])[0]
    names = _padded(distinct_names(rows[index][0]), first_row)
    title = frozenset(without_digits(separator.join(row)) for row, _ in rows[:index]) - {""}
    return Header(separator, index + 1, rows[index][1], names, title)


def without_repeated_headers(sheet: Sheet) -> Sheet:
    """Drop the header that a logger writes again at each start, and the marks of a file's end.

    A header with its columns in another order is refused.
    """
    for first in list(sheet.columns.values())[:1]:
        sheet = sheet.keeping(~flags(pc.is_in(first, pa.array(END_MARKS))))
    names = list(map(plain, sheet.columns))
    written = [name.rstrip("_") for name in sheet.columns] + [*sheet.columns]
    spellings = pa.array([*written, *map(str.lower, written), *map(str.upper, written)], "string")
    repeats = np.full(len(sheet.rows), bool(names))
    for column in list(sheet.columns.values())[:2]:
        cells = column if repeats.all() else column.filter(repeats)
        repeats[repeats] = flags(pc.is_in(pc.utf8_trim(cells, " \ufeff"), spellings))
    if not repeats.any():
        return sheet
    rows = zip(*(text.to_pylist() for text in sheet.keeping(repeats).columns.values()), strict=True)
    for position, cells in zip(np.flatnonzero(repeats), rows, strict=True):
        found = list(map(plain, cells))
        repeats[position] = found == names
        if found != names and sorted(found) == sorted(names):
            what = "a second header starts here, with the columns in another order"
            remedy = "Save the rows from here on as a file of their own"
            raise refuse(what, remedy, file=sheet.file, row=int(sheet.rows[position]))
    return sheet.keeping(~repeats)
