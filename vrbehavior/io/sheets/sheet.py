"""A table as a person saved it: every cell as text, and every row with its number."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior._utils.arrays import Flags, Integers
from vrbehavior.data import schema
from vrbehavior.errors import InputError, Problem, refuse

MAX_BYTES = 4 * 10**9
BYTES_A_CELL = 4  # the least that a cell of text takes
MAX_CELLS = 10**8  # of a table that is built from Python values, each of which takes 40 bytes
UNREAD_COLUMNS = "Columns not read"  # a subject in the receipt
ENCODINGS = ("utf_8", "utf_16", "cp1252")

Text = Any  # a pyarrow array of strings; pyarrow ships no type information


@dataclass(frozen=True)
class Hints:
    """What is known of a file before it is opened."""

    known: frozenset[str]  # plain names of columns, by which a header is told from a title
    is_typed: bool = False  # a person typed it, so a missing last line break is no sign of a crash
    names: Sequence[str] = ()  # of the columns, where there is no header
    encodings: Sequence[str] = ENCODINGS
    keep: Mapping[str, Sequence[str]] = field(default_factory=dict)  # wanted cells, in lower case


@lru_cache(4096)  # each file asks for the same few names hundreds of times
def plain(name: str) -> str:
    """Return a column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def flags(array: Any) -> Flags:
    """Convert a pyarrow array of booleans to NumPy, with missing as false."""
    return np.asarray(pc.fill_null(array, False) if array.null_count else array)


def is_blank(text: Text) -> Flags:
    """Flag the cells that hold nothing but spaces."""
    return flags(pc.equal(pc.utf8_trim_whitespace(text), ""))


def matches(text: Text, pattern: str) -> Flags:
    """Flag the cells in which a regular expression is found."""
    return flags(pc.match_substring_regex(text, pattern))


def arrow_owned(data: str | bytes) -> "pa.Buffer":
    """Copy bytes, or text as UTF-8, into Arrow's own memory, where its readers' input must be.

    Their threads let go of the input late. If it is Python's and Python is ending, the process
    aborts.
    """
    if isinstance(data, str):  # one copy fewer than by way of bytes
        return pa.array([data], pa.large_string()).buffers()[2]
    buffer = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(buffer).write(data)
    return buffer


def too_large(file: object) -> InputError:
    """Build the error for input past ``MAX_BYTES``."""
    what = f"the input exceeds the limit of {MAX_BYTES / 1e9:g} GB for one run, once it is unpacked"
    remedy = "Read it in parts, such as one participant at a time"
    return refuse(what, remedy, file=file, kind="too_large")


def empty_file(file: object) -> InputError:
    """Build the error for a file with nothing in it."""
    remedy = "Give a log with a header and at least one row, or move this file out of the folder"
    return refuse("the file is empty", remedy, file=file, kind="empty")


def distinct_names(header: Iterable[str]) -> list[str]:
    """Trim the names, keep "" for an unnamed column, and add "_" to a repeated name."""
    names: dict[str, None] = {}
    result = []
    for cell in header:
        name = " ".join(cell.split())
        while name and name in names:
            name += "_"
        names[name] = None
        result.append(name)
    return result


@dataclass(frozen=True)
class Sheet:
    """Named columns of text. ``damaged`` lists the rows that could not be split into them."""

    file: str
    columns: dict[str, Text]
    rows: Integers
    header_row: int = 1
    damaged: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    unkept_rows: tuple[int, ...] = ()  # of the wrong width, but dropped by [keep] anyway
    # For the receipt: why some rows were not read, with their numbers; and subjects with a fact.
    passed_over: tuple[tuple[str, Sequence[int]], ...] = ()
    notes: tuple[tuple[str, str], ...] = ()

    def keeping(self, keep: Flags) -> Self:
        """Return the rows that ``keep`` flags."""
        if keep.all():
            return self
        mask = pa.array(keep)
        columns = {name: column.filter(mask) for name, column in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[keep])

    def passing_over(self, other: Flags, why: str) -> Self:
        """Drop the rows that ``other`` flags, and keep their numbers for the receipt."""
        if not other.any():
            return self
        passed_over = (*self.passed_over, (why, self.rows[other].tolist()))
        return replace(self.keeping(~other), passed_over=passed_over)

    def without_empty_rows(self) -> Self:
        """Drop the rows in which every cell is blank."""
        empty = np.ones(len(self.rows), bool)
        for column in self.columns.values():
            if empty.any():
                cells = column if empty.all() else column.filter(empty)
                empty[empty] = is_blank(cells)
        return self.keeping(~empty)

    def error(
        self, what: str, remedy: str, column: str | None = None, kind: str = ""
    ) -> InputError:
        """Build an error about the header, or about a column as a whole."""
        row = self.header_row or None
        return refuse(what, remedy, file=self.file, row=row, column=column, kind=kind)


def _cells_of(column: "pd.Series[Any]") -> Text:
    if column.dtype == object:
        column = column.map(lambda cell: cell.tolist() if isinstance(cell, np.ndarray) else cell)
    if column.dtype.kind not in "iuf":
        column = column.astype(schema.TEXT)
    return pa.chunked_array(pa.table({"cells": column})["cells"].cast(pa.string()).fill_null(""))


def sheet_of_frame(frame: pd.DataFrame, name: str) -> Sheet:
    """Convert a DataFrame, with its rows numbered as they would be in a CSV file."""
    if any(frame.index.names):
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    names = distinct_names(map(str, frame.columns))
    columns = {name: _cells_of(frame.iloc[:, i]) for i, name in enumerate(names) if name}
    return Sheet(name, columns, np.arange(len(frame)) + 2).without_empty_rows()
