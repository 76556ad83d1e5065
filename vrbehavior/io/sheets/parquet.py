"""Read Parquet files."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vrbehavior.errors import InputError, refuse
from vrbehavior.io.sheets.sheet import (
    BYTES_A_CELL,
    MAX_BYTES,
    Sheet,
    Text,
    arrow_owned,
    distinct_names,
    too_large,
)

_ROWS_AT_ONCE = 8192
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


def _spelt_out_bytes(column: Any) -> int:
    """Return the size of a column's text, without spelling out the values that it repeats."""
    if pa.types.is_struct(column.type):
        return sum(map(_spelt_out_bytes, column.flatten()))
    if pa.types.is_nested(column.type):
        return _spelt_out_bytes(column.values)
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.nbytes)


def _is_too_large(source: Any, metadata: Any) -> bool:
    """Measure the table before unpacking it. Repeated values take no room in the file."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    parts = [(n, group.column(n)) for group in groups for n in range(group.num_columns)]
    n_bytes = sum(
        max(part.total_uncompressed_size, part.num_values * max(BYTES_A_CELL, width))
        for n, part in parts
        for width in [metadata.schema.column(n).length]
    )
    if max(n_bytes, BYTES_A_CELL * metadata.num_rows) > MAX_BYTES:
        return True
    texts = [p for _, p in parts if p.physical_type == "BYTE_ARRAY" and p.has_dictionary_page]
    if n_bytes + sum(p.num_values * p.total_uncompressed_size for p in texts) <= MAX_BYTES:
        return False
    names = sorted({part.path_in_schema for part in texts})
    n_bytes -= sum(part.total_uncompressed_size for part in texts)
    coded = pq.ParquetFile(pa.BufferReader(source), read_dictionary=names)
    for batch in coded.iter_batches(_ROWS_AT_ONCE, columns=names, use_threads=False):
        if (n_bytes := n_bytes + sum(map(_spelt_out_bytes, batch.columns))) > MAX_BYTES:
            return True
    return False


def _text_columns(stored: Any, file: str) -> dict[str, Text]:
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
        source = arrow_owned(data)
        stored = pq.ParquetFile(pa.BufferReader(source))
        if _is_too_large(source, stored.metadata):
            raise too_large(file)
        columns = _text_columns(stored, file)
        columns = _counting_index(stored) | columns
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        what = f"this Parquet file is damaged, or holds more than text and numbers ({error})"
        raise refuse(what, "Write the file again, or export the table as CSV", file=file) from error
    n_rows = max(map(len, columns.values()), default=0)
    return Sheet(file, columns, np.arange(n_rows) + 2).without_empty_rows()
