"""Our own tables as CSV: UTF-8, booleans as True and False, missing values empty.

A spreadsheet runs text that starts with =, +, - or @ as a formula. Such text is written after an
apostrophe, the spreadsheets' own mark for text, which reading takes off again.
"""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from vrbehavior.data.schema import DTYPES
from vrbehavior.errors import refuse

BLOCK_BYTES = 2**24
ARROW_TYPES = {
    "string": pa.string(),
    "number": pa.float64(),
    "integer": pa.int64(),
    "boolean": pa.bool_(),
}

# Text that has the mark already gets another, so that every text reads back as it was.
_FORMULA = r"^'*(?:[\t\r]|\s*[=+@-])"
_NUMBER = r"^[+-](?:\d+[.,]?\d*|\.\d+)(?:[eE][+-]?\d+)?$"


def _is_text(cells: Any) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def has_bytes(text: Any, wanted: bytes) -> bool:
    """Whether text holds any of some ASCII characters: far quicker than a search cell by cell."""
    for chunk in getattr(text, "chunks", [text]):
        _, offsets, data = chunk.buffers()
        if len(chunk) and data:
            bounds = memoryview(offsets).cast("q" if chunk.type == pa.large_string() else "i")
            raw = np.frombuffer(data[bounds[chunk.offset] : bounds[chunk.offset + len(chunk)]], "B")
            lowest = raw.min(initial=255)
            if any(byte >= lowest and byte in raw for byte in wanted):
                return True
    return False


def _is_formula(text: Any) -> Any:
    is_number = pc.match_substring_regex(text, _NUMBER)
    return pc.and_not(pc.match_substring_regex(text, _FORMULA), is_number)


def marked(cells: Any) -> Any:
    """Put an apostrophe before each text of a pyarrow array that starts like a formula."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if not _is_text(cells) or not has_bytes(cells, b"\t\r=+@-"):
        return cells
    if not pc.any(_is_formula(cells.unique())).as_py():
        return cells
    return pc.if_else(_is_formula(cells), pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unmarked(cells: Any) -> Any:
    """Undo ``marked``. Any other apostrophe stays."""
    if not _is_text(cells) or not has_bytes(cells, b"'"):
        return cells
    if not pc.any(has_mark := pc.starts_with(cells, "'")).as_py():
        return cells
    rest = pc.utf8_slice_codeunits(cells, 1)
    return pc.if_else(pc.and_(has_mark, _is_formula(rest)), rest, cells)


def unmarked_names(names: Iterable[str]) -> list[str]:
    """Undo ``marked`` in a header."""
    return list(unmarked(pa.array(list(names), pa.string())).to_pylist())


def write_csv(frame: pd.DataFrame, stream: BinaryIO) -> None:
    """Write a table. pyarrow is ten times as fast as pandas, and its floats read back exactly."""
    header = io.StringIO()
    csv.writer(header).writerow(marked(pa.array(map(str, frame.columns), pa.string())).to_pylist())
    stream.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
    # pyarrow writes stray bytes for a column that starts with an empty chunk, as concat leaves.
    table = pa.Table.from_pandas(frame, preserve_index=False).combine_chunks()
    columns = list(map(marked, table.columns))
    needs_quotes = any(has_bytes(text, b'",\r\n') for text in filter(_is_text, columns))
    columns = [pc.if_else(c, "True", "False") if c.type == pa.bool_() else c for c in columns]
    options = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if needs_quotes else "none"
    )
    pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), stream, options)


def read_csv(path: Path, types: Mapping[str, str], *, has_marks: bool = True) -> pd.DataFrame:
    """Read what ``write_csv`` wrote, given each column's type. Older formats have no marks."""
    header = pa.array(list(types), pa.string())
    header = marked(header) if has_marks else header
    written = dict(zip(header.to_pylist(), types, strict=True))
    remedy = "Restore the file as vrbehavior saved it, or save the results again"
    try:
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(block_size=BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types={cell: ARROW_TYPES[types[name]] for cell, name in written.items()},
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        names = table.column_names
    except (OSError, pa.ArrowInvalid, UnicodeDecodeError) as error:
        raise refuse(f"the file cannot be read ({error})", remedy, file=path) from error
    if sorted(names) != sorted(written):
        raise refuse("these are not the columns that were saved", remedy, file=path, row=1)
    columns = [unmarked(column) if has_marks else column for column in table.columns]
    return typed_frame(pa.table(columns, names=[written[name] for name in names]), types)


def typed_frame(table: Any, types: Mapping[str, str]) -> pd.DataFrame:
    """Convert a pyarrow table to our types, given each column's."""
    frame: pd.DataFrame = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return frame.astype({name: DTYPES[kind] for name, kind in types.items()})
