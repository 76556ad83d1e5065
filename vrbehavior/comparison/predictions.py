"""Predictions made elsewhere: trials.csv and actions.csv, in our columns."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.files import sha256_of
from vrbehavior.data import schema, storage, targets
from vrbehavior.data.behavior import Behavior, load
from vrbehavior.data.record import check_unique, contents_of, record_of, trial_positions
from vrbehavior.detection.phases import split_all
from vrbehavior.errors import InputError, Problem, refuse
from vrbehavior.io.formats.plain_tables import read_plain_table

_ALL_COLUMNS = ("always", "analysed", "agent")
_REQUIRED = {
    "trials": ["participant", "trial"],
    "actions": ["participant", "trial", "amplitude_deg"],
}


def files_of(path: Path) -> dict[str, Path]:
    """Return the two tables of a folder, or a trials table with the actions.csv beside it."""
    folder = path if path.is_dir() else path.parent
    trials = folder / "trials.csv" if path.is_dir() else path
    return {"trials": trials, "actions": folder / "actions.csv"}


def spelled_as(table: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Respell the numbers in a table's key as ``known`` does: programs write 1 as 1.0, 02 as 2."""

    def numbers(names: "pd.Series[str]") -> "pd.Series[float]":
        return pd.to_numeric(names.str.replace(",", "."), errors="coerce").astype(float)

    for column in table.columns.intersection(schema.KEY).intersection(known.columns):
        ours, theirs = known[column].drop_duplicates(), table[column]
        by_number = ours.set_axis(numbers(ours))
        by_number = by_number[by_number.index.notna() & ~by_number.index.duplicated(keep=False)]
        respelled = numbers(theirs).map(by_number).astype(schema.TEXT).fillna(theirs)
        table = table.assign(**{column: theirs.where(theirs.isin(ours), respelled)})
    return table


def _completed(trials: pd.DataFrame, actions: pd.DataFrame) -> Behavior:
    """Work out the columns that follow from the others, where they are absent."""
    trials, actions = (
        trials.assign(has_trace=trials.get("has_trace", True)),
        spelled_as(actions, trials),
    )
    trials, actions = (
        table.assign(model=table.get("model", "predictions"), repeat=table.get("repeat", 1))
        for table in (trials, actions)
    )
    absent = set(schema.names("trials", _ALL_COLUMNS)) - set(trials)
    trials, key = schema.conform(trials, "trials", _ALL_COLUMNS), schema.KEY + schema.AGENT_KEY
    if "action" not in actions:
        actions["action"] = actions.groupby(list(actions.filter(key))).cumcount() + 1
    if not set(targets.AXIS) & set(actions):  # the trials that people saw will give the axes
        actions = actions.assign(**dict.fromkeys(targets.AXIS, np.nan))
    actions = schema.conform(actions, "actions", _ALL_COLUMNS)
    check_unique(trials, key)
    position = trial_positions(trials, actions, key, "actions")
    times_s = (actions["onset_s"].to_numpy(), actions["offset_s"].to_numpy())
    n_actions = pd.Series(np.bincount(position, minlength=len(trials)))
    derived: dict[str, Any] = {
        "n_actions": n_actions.where(trials["has_trace"]),
        **split_all(position, *times_s, trials["rt_s"].to_numpy()),
    }
    return Behavior(trials.assign(**{k: v for k, v in derived.items() if k in absent}), actions)


def read_predictions(path: Path) -> Behavior:
    """Read a saved Behavior, or two tables that another program wrote."""
    if (path / storage.MANIFEST).is_file():
        if isinstance(saved := load(path), Behavior):
            return saved
        what = "this folder holds a saved Study, which has no actions to score"
        raise refuse(what, "Give a folder in which the result of simulate was saved", file=path)
    files, tables = files_of(path), {}
    for name, file in files.items():
        types = {field.name: field.type for field in schema.fields(name, _ALL_COLUMNS)}
        tables[name] = read_plain_table(file, types, _REQUIRED[name])

    def placed(fault: Problem) -> Problem:
        name = "actions" if fault.file == schema.place_of("actions") else "trials"
        row = None if fault.row is None else int(tables[name].index[fault.row - 2])
        return replace(fault, file=str(files[name]), row=row)

    try:
        contents = contents_of(
            _completed(*(table.reset_index(drop=True) for table in tables.values()))
        )
    except InputError as error:
        raise InputError([placed(fault) for fault in error.problems]) from None
    sources = {str(file): sha256_of(file) for file in files.values()}
    return record_of(Behavior, replace(contents, sources=sources))
