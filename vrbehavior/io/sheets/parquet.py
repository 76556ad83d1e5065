"""Read Parquet files."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vrbehavior.errors import InputError, refuse
from vrbehavior.io.sheets.sheet import (
    MAX_BYTES,
    Sheet,
    Text,
    arrow_owned,
    distinct_names,
    too_large,
)

_ROWS_AT_ONCE = 8192
_BYTES_A_CELL = 4  # the least that a cell of text takes
_PANDAS_ROW_NUMBERS = re.compile(r"__index_level_\d+__")


def _as_text(column: Any) -> Text:
    """Spell each cell as a CSV log would: a list as [1.5, 2], and a record as {'1': 217.1}."""
    kind = column.type
    if pa.types.is_duration(kind):  # its bare count would pass for seconds or milliseconds
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        column = pa.array(column.cast(pa.int64()).to_numpy(zero_copy_only=False) / per_second)
        column = pc.if_else(pc.is_nan(column), None, column)
    elif pa.types.is_struct(kind) or pa.types.is_map(kind):
        column = pa.array([None if cell is None else str(dict(cell)) for cell in column.tolist()])
    elif pa.types.is_nested(kind):
        lists = column.cast(pa.list_(kind.value_type))
        items = pa.ListArray.from_arrays(lists.offsets, _as_text(lists.values))
        joined = pc.if_else(lists.is_valid(), pc.binary_join(items, ", "), None)
        column = pc.binary_join_element_wise("[", joined, "]", "")
    return column.cast(pa.string()).fill_null("")


def _text_columns(stored: Any, file: str) -> dict[str, Text]:
    groups = map(stored.metadata.row_group, range(stored.num_row_groups))
    parts = [group.column(place) for group in groups for place in range(group.num_columns)]
    # Repeated values take no room in the file, so the cells are counted too.
    if sum(max(p.total_uncompressed_size, _BYTES_A_CELL * p.num_values) for p in parts) > MAX_BYTES:
        raise too_large(file)
    batches, n_bytes = [], 0
    for batch in stored.iter_batches(_ROWS_AT_ONCE, use_threads=False):
        batches.append(list(map(_as_text, batch.columns)))
        if (n_bytes := n_bytes + sum(text.nbytes for text in batches[-1])) > MAX_BYTES:
            raise too_large(file)
    return {
        name: pa.chunked_array([batch[place] for batch in batches], pa.string())
        for place, name in enumerate(distinct_names(stored.schema_arrow.names))
        if name and not _PANDAS_ROW_NUMBERS.fullmatch(name)
    }


def _counting_index(stored: Any) -> dict[str, Text]:
    """Spell out a named index that counts, such as trial, of which pandas stores only the ends."""
    found = {}
    for index in (stored.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"]:
            values = index["start"] + index["step"] * np.arange(stored.metadata.num_rows)
            found[str(index["name"])] = pa.chunked_array([_as_text(pa.array(values))])
    return found


def read_parquet(data: bytes, file: str) -> Sheet:
    """Read a table, with its rows numbered as they would be in a CSV file."""
    try:
        stored = pq.ParquetFile(pa.BufferReader(arrow_owned(data)))
        columns = _text_columns(stored, file)
        columns = _counting_index(stored) | columns
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        what = f"this Parquet file is damaged, or holds more than text and numbers ({error})"
        raise refuse(what, "Write the file again, or export the table as CSV", file=file) from error
    n_rows = max(map(len, columns.values()), default=0)
    return Sheet(file, columns, np.arange(n_rows) + 2).without_empty_rows()
