"""Our own tables as CSV: UTF-8, booleans as True and False, missing values empty."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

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


def write_csv(frame: pd.DataFrame, stream: BinaryIO) -> None:
    """Write a table. pyarrow is ten times as fast as pandas, and its floats read back exactly."""
    header = io.StringIO()
    csv.writer(header).writerow(frame.columns)
    stream.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
    # pyarrow writes stray bytes for a column that starts with an empty chunk, as concat leaves.
    table = pa.Table.from_pandas(frame, preserve_index=False).combine_chunks()
    needs_quotes = any(
        pc.any(pc.match_substring_regex(column.unique(), '[",\r\n]')).as_py()
        for column in table.columns
        if pa.types.is_large_string(column.type) or pa.types.is_string(column.type)
    )
    columns = [
        pc.if_else(column, "True", "False") if column.type == pa.bool_() else column
        for column in table.columns
    ]
    options = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if needs_quotes else "none"
    )
    pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), stream, options)


def read_csv(path: Path, types: Mapping[str, str]) -> pd.DataFrame:
    """Read what ``write_csv`` wrote, given each column's type."""
    remedy = "Restore the file as vrbehavior saved it, or save the results again"
    try:
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(block_size=BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types={name: ARROW_TYPES[kind] for name, kind in types.items()},
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        names = table.column_names
    except (OSError, pa.ArrowInvalid, UnicodeDecodeError) as error:
        raise refuse(f"the file cannot be read ({error})", remedy, file=path) from error
    if sorted(names) != sorted(types):
        raise refuse("these are not the columns that were saved", remedy, file=path, row=1)
    return typed_frame(table, types)


def typed_frame(table: Any, types: Mapping[str, str]) -> pd.DataFrame:
    """Convert a pyarrow table to our types, given each column's."""
    frame: pd.DataFrame = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return frame.astype({name: DTYPES[kind] for name, kind in types.items()})
