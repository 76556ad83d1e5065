"""Write result tables as CSV, Excel or Parquet files: all of them, or none."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from vrbehavior._utils.files import check_outputs, whole_file
from vrbehavior.data.csv_tables import write_csv
from vrbehavior.errors import refuse

STANDARD_OUTPUT = Path("-")


def check_table_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, names that tables cannot be written to."""
    paths = [path for path in outputs if path is not None]
    if paths.count(STANDARD_OUTPUT) > 1:
        what = "only one table can go to standard output, but several outputs are named '-'"
        raise refuse(what, "Give file names for the others")
    files = [path for path in paths if path != STANDARD_OUTPUT]
    check_outputs(files, inputs)
    for path in files:
        if path.suffix.lower() not in (".csv", ".xlsx", ".parquet", ".txt", ""):
            remedy = "End the file's name in .csv or .xlsx, or in .parquet"
            what = "tables cannot be written in the format that this file's name asks for"
            raise refuse(what, remedy, file=path)


def write_tables(outputs: Mapping[Path, Mapping[str, pd.DataFrame]]) -> None:
    """Write each output: a workbook gets a sheet for each table, and any other file the first."""
    with ExitStack() as drafts:
        for path, tables in outputs.items():
            if path == STANDARD_OUTPUT:
                continue
            draft = drafts.enter_context(whole_file(path))
            if path.suffix.lower() == ".xlsx":
                from vrbehavior.io.export.excel import write_workbook

                write_workbook(tables, draft)
            elif path.suffix.lower() == ".parquet":
                next(iter(tables.values())).to_parquet(draft, index=False)
            else:
                with draft.open("wb") as stream:
                    write_csv(next(iter(tables.values())), stream)
    if STANDARD_OUTPUT in outputs:
        write_csv(next(iter(outputs[STANDARD_OUTPUT].values())), sys.stdout.buffer)
        sys.stdout.buffer.flush()
