"""Find a text table's separator and header, and the headers that a logger repeats below it."""

import csv
import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior.errors import InputError, refuse
from vrbehavior.io.sheets.sheet import Hints, Sheet, distinct_names, empty_file, flags, plain

MAX_TITLE_ROWS = 100
SEPARATORS = ",;\t|"
END_MARKS = ("END OF FILE", "\x1a")  # of Gorilla, and of old Windows programs
REPEATED_HEADERS = "they repeat the header"
TITLE_ROWS = "they stand above the header"

_WORD = re.compile(r"[\W_]*[^\W\d_]")
_LONGEST_NAME = 100
_Rows = list[tuple[list[str], int]]


@dataclass(frozen=True)
class Header:
    """A table's header. Its ``row`` is 0 where the file has none and the layout gives the names."""

    separator: str
    row: int
    n_lines: int  # a quoted title can hold line breaks
    names: list[str]
    title: frozenset[str] = frozenset()  # the lines above it, as ``without_digits`` gives them
    title_rows: Sequence[int] = ()


def header_score(row: Sequence[str], known: frozenset[str]) -> tuple[int, int]:
    """Score how much a row looks like a header: first by known names, then by words."""
    words = list(filter(_WORD.match, row))
    n_known = len({plain(word[:_LONGEST_NAME]) for word in words} & known)
    return (n_known, len(words)) if n_known >= 2 else (0, len(words) + n_known)


def first_header(rows: Sequence[Sequence[str]], best: int) -> int:
    """Find an earlier row than ``best`` with most of its names, as before a logger was changed."""
    names = set(map(plain, rows[best])) - {""}
    shared = (len(names.intersection(map(plain, row))) for row in rows[:best])
    return next((i for i, n in enumerate(shared) if n >= max(len(names) * 2 / 3, 3)), best)


def unfitting_names(names: Sequence[str], n_columns: int, file: object) -> InputError:
    """Build the error for a file that has more or fewer columns than the layout has names."""
    what = f"the layout file gives {len(names)} names, but the file has {n_columns} columns"
    remedy = "In the layout file, make the line names = [...] list one name for each column"
    return refuse(what, remedy, file=file)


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
    """Whether spaces part the first row into as many cells as the next, unlike a title's words."""
    first, *later = _filled(rows)
    is_plain = not set(SEPARATORS) & set("".join(first))
    fits = [len(row) - len(first) in (0, 1) for row in later[:5]]  # R adds the rows' names
    return is_plain and len(first) > 1 and sum(fits) > len(fits) / 2


def _padded(names: list[str], first_row: list[str]) -> list[str]:
    """Add an unnamed column for each trailing separator, on the header, the rows or both."""
    while names and not names[-1]:
        names.pop()
    is_trailing = not "".join(first_row[len(names) :]).strip()
    return names + [""] * (len(first_row) - len(names)) if is_trailing else names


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
    title_rows = [n for n, (row, _) in enumerate(rows[:index], 1) if "".join(row).strip()]
    return Header(separator, index + 1, rows[index][1], names, title, title_rows)


def without_repeated_headers(sheet: Sheet) -> Sheet:
    """Drop the header that a logger writes again at each start, and the marks of a file's end.

    A header with its columns in another order is refused.
    """
    for first in list(sheet.columns.values())[:1]:
        is_mark = flags(pc.is_in(first, pa.array(END_MARKS)))
        sheet = sheet.passing_over(is_mark, "they mark the end of the file")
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
            remedy = "Move this header and the rows below it to a separate file"
            raise refuse(what, remedy, file=sheet.file, row=int(sheet.rows[position]))
    return sheet.passing_over(repeats, REPEATED_HEADERS)
