"""The tables' columns, types and bounds, as ``data_schema/`` defines them."""

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vrbehavior._utils.files import shipped
from vrbehavior.errors import InputError, Problem, quoted, refuse

KEY = ["participant", "setup", "session", "trial"]
AGENT_KEY = ["model", "repeat"]
KEY_DEFAULTS = {"setup": "default", "session": "1"}
PLAUSIBLE_MEDIAN_RT_S = (0.02, 100.0)  # outside this, the times are in another unit
# What pandas 3 calls "str". To pandas 2 that name means objects, with NaN turned into "nan".
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
DTYPES: dict[str, Any] = {
    "string": TEXT,
    "number": "float64",
    "integer": "Int64",
    "boolean": "boolean",
}
_CHECK_UNIT = "That is not possible in this column, so correct the value or convert its unit"
_IN_WORDS = {
    "string": "text",
    "number": "numbers",
    "integer": "whole numbers",
    "boolean": "True or False",
}


@dataclass(frozen=True)
class Field:
    """One column. ``when`` names the tables that have it, such as "always" or "analysed"."""

    name: str
    type: str
    description: str
    when: str = "always"
    required: bool = False
    minimum: float = -np.inf
    maximum: float = np.inf


@cache
def fields(table: str, when: tuple[str, ...] = ("always",)) -> tuple[Field, ...]:
    """Return the columns of ``trials``, ``samples``, ``actions`` or ``exclusions``, in order."""
    definition = json.loads((shipped("data_schema") / f"{table}.json").read_text("utf-8"))
    every = (
        Field(
            field["name"],
            field["type"],
            field["description"],
            field.get("when", "always"),
            **field.get("constraints", {}),
        )
        for field in definition["fields"]
    )
    return tuple(field for field in every if field.when in when)


def names(table: str, when: tuple[str, ...] = ("always",)) -> list[str]:
    """Return the names of a table's columns, in order."""
    return [field.name for field in fields(table, when)]


def type_of(column: "pd.Series[Any]") -> str:
    """Return the schema type that holds a column: "boolean", "integer", "number" or "string"."""
    kinds = {"boolean": "boolean", "integer": "integer", "floating": "number"}
    kinds["mixed-integer-float"] = "number"
    return kinds.get(pd.api.types.infer_dtype(column, skipna=True), "string")


def as_text(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return values as text identifiers: 2 and 2.0 are both "2", and empty text is missing."""
    text = column.astype(TEXT)
    if type_of(column) == "number":
        text = text.str.removesuffix(".0")
    empty = text == ""
    return text.mask(empty) if empty.any() else text


def place_of(table: str) -> str:
    """Return what stands as the ``file`` of a problem in a table that came from no file."""
    return f"the {table} table"


def _typed(column: "pd.Series[Any]", kind: str, table: str) -> "pd.Series[Any]":
    try:
        return as_text(column) if kind == "string" else column.astype(DTYPES[kind])
    except (TypeError, ValueError, OverflowError) as error:
        raise refuse(
            f"some values in this column are not {_IN_WORDS[kind]}",
            "Correct them, or pass the table to vb.read, which converts text",
            file=place_of(table),
            column=str(column.name),
        ) from error


def _violations(frame: pd.DataFrame, field: Field) -> Iterator[tuple[NDArray[np.bool_], str, str]]:
    if field.required:
        yield frame[field.name].isna().to_numpy(), "the value is missing", "Fill it in"
    if field.type in ("number", "integer"):
        values = frame[field.name].to_numpy(float, na_value=np.nan)
        yield np.isinf(values), "the value is infinite", "Give a finite number"
        yield values < field.minimum, f"the value is below {field.minimum:g}", _CHECK_UNIT
        yield values > field.maximum, f"the value is above {field.maximum:g}", _CHECK_UNIT


def conform(frame: pd.DataFrame, table: str, when: tuple[str, ...] = ("always",)) -> pd.DataFrame:
    """Return a checked copy with the schema's columns first. Absent ones are added as missing."""
    place = place_of(table)
    frame = frame.rename(columns=str).reset_index(drop=True)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise refuse(
            "two columns have this name",
            "Rename or remove one of the two",
            file=place,
            column=twice,
        )
    columns = {}
    for field in fields(table, when):
        if field.name in frame:
            column = frame[field.name]
        elif field.required and field.name not in KEY_DEFAULTS and len(frame):
            raise refuse(
                "this required column is missing",
                "Add it, with the values that the manual's page Columns describes",
                file=place,
                column=field.name,
            )
        else:
            column = pd.Series(KEY_DEFAULTS.get(field.name), frame.index, DTYPES[field.type])
        columns[field.name] = _typed(column, field.type, table)
    for name in frame.columns.difference(list(columns), sort=False):
        columns[name] = _typed(frame[name], type_of(frame[name]), table)
    result = pd.DataFrame(columns, copy=False)
    problems = [
        Problem(what, remedy, place, int(wrong.argmax()) + 2, field.name)
        for field in fields(table, when)
        for wrong, what, remedy in _violations(result, field)
        if wrong.any()
    ]
    if problems:
        raise InputError(problems)
    return result.astype(
        {f.name: bool for f in fields(table) if f.required and f.type == "boolean"}
    )


def concat(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Return the rows of all tables, whose types ``conform`` must then settle."""
    # pandas 2 warns that pandas 3 gives an empty column a say in the type. Either will do here.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return pd.concat(tables, ignore_index=True)


def describe_key(row: "Mapping[Any, Any] | pd.Series[Any]") -> str:
    """Return a trial's key in words, for a message."""
    return ", ".join(f"{name} {quoted(row[name])}" for name in KEY if name in row)


def positions_in(trials: pd.DataFrame, other: pd.DataFrame, key: Sequence[str]) -> NDArray[np.intp]:
    """Return the position in ``trials`` of each row of ``other``, or -1 where there is none."""
    index = pd.MultiIndex.from_frame(trials[list(key)])
    return index.get_indexer(pd.MultiIndex.from_frame(other[list(key)]))


def require(trials: pd.DataFrame, columns: Sequence[str], purpose: str) -> None:
    """Refuse trials that lack a value in some columns, naming the first such row."""
    for column in columns:
        lacking = trials[column].isna().to_numpy() if column in trials else np.ones(1, bool)
        if lacking.any():
            remedy = f"{purpose} needs each trial's {', '.join(columns)}, so fill in the value"
            row = int(lacking.argmax()) + 2
            raise refuse(
                "the value is missing", remedy, file=place_of("trials"), row=row, column=column
            )
