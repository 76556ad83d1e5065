"""BIDS tables: tabs, UTF-8, and n/a for a missing value.

Programs disagree on quoting, so a tab, line break or quotation mark in a cell is written as in a
web address (%09, %0A, %22). So is the slash of a text that itself says n/a. Text that starts
like a formula is marked as in our CSV files.
"""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from vrbehavior.data.csv_tables import ARROW_TYPES, BLOCK_BYTES, marked
from vrbehavior.errors import refuse
from vrbehavior.io.formats.bids.manifest import RESTORE

MISSING = "n/a"

_ESCAPE = r"09|0A|0D|22|25|2F"
_NEEDS_ESCAPE = re.compile(rf'["\t\r\n]|%(?={_ESCAPE})|(?<=\An)/(?=a\Z)')
_ESCAPED = re.compile(f"%({_ESCAPE})")


def _substituted(text: Any, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]) -> Any:
    old = text.unique().drop_null()
    values = pa.array([pattern.sub(new, value) for value in old.to_pylist()], pa.string())
    return values.take(pc.index_in(text, old))


def table_text(table: pd.DataFrame, *, has_header: bool = True) -> str:
    """Return a table as a file's text. Numbers keep every digit, so they read back exactly."""
    cells = []
    for column in pa.Table.from_pandas(table, preserve_index=False).combine_chunks().columns:
        text = column.cast(pa.string())
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            text = _substituted(marked(text), _NEEDS_ESCAPE, lambda found: f"%{ord(found[0]):02X}")
        cells.append(text.fill_null(MISSING))
    header = ["\t".join(table.columns)] if has_header else []
    return "\n".join([*header, *pc.binary_join_element_wise(*cells, "\t").to_pylist(), ""])


def read_tsv(path: Path, types: Mapping[str, str], *, has_header: bool = True) -> Any:
    """Read the columns in ``types`` as a pyarrow table. With no header, it names them all."""
    try:
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=BLOCK_BYTES,
                column_names=None if has_header else list(types),
            ),
            pyarrow.csv.ParseOptions(delimiter="\t"),
            pyarrow.csv.ConvertOptions(
                column_types={name: ARROW_TYPES[kind] for name, kind in types.items()},
                include_columns=list(types),
                null_values=[MISSING, ""],
                strings_can_be_null=True,
            ),
        )
    except FileNotFoundError as error:
        raise refuse("there is no such file", RESTORE, file=path) from error
    except (OSError, pa.ArrowException, UnicodeDecodeError) as error:
        raise refuse(f"the table cannot be read ({error})", RESTORE, file=path) from error
    columns = {name: table[name] for name in types}
    for name in (name for name, kind in types.items() if kind == "string"):
        columns[name] = _substituted(table[name], _ESCAPED, lambda found: chr(int(found[1], 16)))
    return pa.table(columns)
