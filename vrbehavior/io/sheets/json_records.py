"""Read JSON as jsPsych, lab.js and JATOS save it: records in arrays, one array after another."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from vrbehavior._utils.arrays import Integers
from vrbehavior.errors import InputError, refuse
from vrbehavior.io.sheets.sheet import MAX_CELLS, Sheet, distinct_names, empty_file, too_large

START = re.compile(r'\s*((\[\s*)*\{\s*("|\})|\[\s*\])')
RESULT = "result_in_file"  # the column that tells apart the runs that one file holds

_NEXT_VALUE = re.compile(r"[^\s,]")
_Record = dict[str, Any]


def _values(text: str) -> Iterator[tuple[Any, bool]]:
    """Yield the JSON values that follow one another in a text, and whether each starts a line."""
    decoder, end = json.JSONDecoder(), 0
    while found := _NEXT_VALUE.search(text, end):
        starts_line = not end or "\n" in text[end : found.start()]
        value, end = decoder.raw_decode(text, found.start())
        yield value, starts_line


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _unpacked(value: Any) -> Any:
    """Return the records that a server stored as one text, or else the value itself."""
    if isinstance(value, str) and value.startswith('[{"'):
        return json.loads(value)
    return value


def _arrays(value: Any, shared: _Record) -> Iterator[tuple[list[_Record], bool]]:
    """Yield each array of records, and whether it was an array and not a lone record.

    An object such as {"subject": 1, "trials": [...]} gives its other values to each of its trials.
    """
    if isinstance(value, list):
        plain_records = []
        for item in value:
            for records, is_array in _arrays(item, shared):
                if is_array:
                    yield records, True
                else:
                    plain_records += records
        if plain_records:
            yield plain_records, True
    elif isinstance(value, dict):
        inner = [_unpacked(value.get(key)) for key in ("trials", "data", "results")]
        is_screen = value.keys() & {"trial_index", "trial_type", "sender", "rt"}
        if not is_screen and (table := next(filter(_is_table, inner), None)):
            own = {key: v for key, v in value.items() if not isinstance(_unpacked(v), list)}
            yield from _arrays(table, shared | own)
        else:
            yield [shared | value], False
    elif value is not None:
        raise ValueError(f"it holds the bare value {json.dumps(value)[:40]} in place of a trial")


def _cells(record: _Record, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield each value as a CSV export spells it, and those within it under names such as a.b."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
        is_text = value is None or isinstance(value, str)
        yield prefix + key, value or "" if is_text else json.dumps(value, ensure_ascii=False)


def _runs(text: str) -> tuple[list[_Record], list[int]]:
    """Return every record, and the number of the run that it belongs to.

    A run ends where the count of trials starts again. Without a count, JATOS gives each a line.
    """
    records: list[_Record] = []
    runs, run, last_count = [], 0, np.inf
    for value, starts_line in _values(text):
        for place, (own, is_array) in enumerate(_arrays(value, {})):
            counts = (record.get("trial_index", record.get("trial")) for record in own)
            if known := [count for count in counts if isinstance(count, int)]:
                is_new = known[0] < last_count or (is_array and known[0] == last_count)
                run, last_count = run + is_new, known[-1]
            elif is_array and len(own) > 1 and (starts_line or place > 0):
                run, last_count = run + 1, -1
            records += own
            runs += [max(run, 1)] * len(own)
    return records, runs


def with_results(sheet: Sheet, runs: Integers) -> Sheet:
    """Name each row's run after the file, as in results-2."""
    stem = Path(sheet.file.removesuffix(".gz")).stem
    names = pa.chunked_array([[f"{stem}-{run}" for run in runs.tolist()]], pa.string())
    return replace(sheet, columns=sheet.columns | {RESULT: names})


def read_json(text: str, file: str) -> Sheet:
    """Read the records, numbered from 1, with a column for each of their keys."""
    try:
        records, runs = _runs(text)
        rows = [dict(_cells(record)) for record in records]
        keys = list(dict.fromkeys(key for row in rows for key in row))
        if len(rows) * len(keys) > MAX_CELLS:
            raise too_large(file)
        columns = {
            name: pa.chunked_array([[row.get(key, "") for row in rows]], pa.string())
            for key, name in zip(keys, distinct_names(keys), strict=True)
            if name
        }
    except json.JSONDecodeError as error:
        what = (
            f"this JSON is damaged or cut off in line {error.lineno}, at character {error.colno} "
            f"({error.msg.removesuffix(' at').removesuffix(' starting')})"
        )
        remedy = "Export the results again, or remove the incomplete result from the file"
        raise refuse(what, remedy, file=file) from None
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        what = f"this JSON is no table of trials ({error})"
        raise refuse(what, "Save an array with one object for each trial", file=file) from None
    if not columns:
        raise empty_file(file)
    sheet = Sheet(file, columns, np.arange(len(rows)) + 1, header_row=0).without_empty_rows()
    if len(set(runs)) > 1:
        return with_results(sheet, np.array(runs)[sheet.rows - 1])
    return sheet
