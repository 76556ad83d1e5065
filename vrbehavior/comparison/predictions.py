"""Predictions made elsewhere: trials.csv and actions.csv, in our columns, or a saved Behavior."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Integers
from vrbehavior._utils.files import sha256_of
from vrbehavior.comparison import histograms
from vrbehavior.comparison.detectability import features_of
from vrbehavior.comparison.tallies import Design
from vrbehavior.data import schema, storage, targets
from vrbehavior.data.behavior import Behavior, load
from vrbehavior.data.choices import is_choice, tidied
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import check_unique, contents_of, record_of, trial_positions
from vrbehavior.detection.phases import split_all
from vrbehavior.errors import Problem, quoted, refuse
from vrbehavior.io.formats.plain_tables import read_plain_table
from vrbehavior.modeling.agent import Columns
from vrbehavior.modeling.likelihood.parts import outcomes_of
from vrbehavior.modeling.running import completed, restating, shown_columns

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


def _spelled_as(table: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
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


def _as_behavior(trials: pd.DataFrame, actions: pd.DataFrame) -> Behavior:
    """Work out the columns that follow from the others, where they are absent."""
    trials = trials.assign(has_trace=trials.get("has_trace", True))
    actions = _spelled_as(actions, trials)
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
        types |= {"choice": "string"} if name == "trials" else {}
        tables[name] = read_plain_table(file, types, _REQUIRED[name])

    def placed(fault: Problem) -> Problem:
        name = "actions" if fault.file == schema.place_of("actions") else "trials"
        row = None if fault.row is None else int(tables[name].index[fault.row - 2])
        return replace(fault, file=str(files[name]), row=row)

    with restating(placed):
        behavior = _as_behavior(*(table.reset_index(drop=True) for table in tables.values()))
    sources = {str(file): sha256_of(file) for file in files.values()}
    return record_of(Behavior, replace(contents_of(behavior), sources=sources))


def predicted(
    name: str, predictions: Behavior, people: pd.DataFrame, design: Design, strict: bool
) -> tuple[Columns, Columns, Integers]:
    """Return the measures and outcomes of each prediction, and its place among people's trials."""
    contents = contents_of(predictions)
    trials = _spelled_as(contents.trials, people)
    if "model" in contents.key and trials["model"].nunique() > 1:
        what = f"the predictions {quoted(name)} are of several models"
        raise refuse(what, "Give each model its own trials.csv and actions.csv")
    # Another program need not know of a setup or a session that all of people's trials share.
    key = [
        part
        for part in schema.KEY
        if people[part].nunique() > 1 or not (trials[part] == schema.KEY_DEFAULTS.get(part)).all()
    ]
    trial = schema.positions_in(people, trials, key)
    lacking = (design.task.is_shown | strict) & ~np.isin(np.arange(len(people)), trial)
    if lacking.any():
        first = schema.describe_key(people.iloc[int(lacking.argmax())])
        what = f"the model {quoted(name)} lacks {lacking.sum():,} logged trials, such as {first}"
        raise refuse(
            what,
            "Add a prediction for every logged trial, with its participant and trial named as in "
            "the logs",
        )
    known, stimuli, given = trial >= 0, design.task.stimuli.take(trial), TrialArrays.of(contents)
    shown = shown_columns(stimuli)
    apart = [np.abs(given.measure(x) - shown[x]) for x in ("disparity_deg", "is_match")]
    wrong = known & (np.fmax(*apart) > angles.SAME_DEG)
    if wrong.any():
        first = schema.describe_key(trials.iloc[int(wrong.argmax())])
        what = (
            f"the model {quoted(name)} and the logs differ in disparity or trial type, first at "
            f"{first}"
        )
        raise refuse(what, "Run the model on the very trials that people saw")
    chooses = "choice" in trials and is_choice(stimuli).any()  # or else it is the user's own column
    if trials[["correct", "response_match", *["choice"] * bool(chooses)]].isna().all(axis=None):
        what = f"the model {quoted(name)} has no answers"
        raise refuse(
            what, "Give its trials a column response_match, with True for 'same', or choice"
        )
    responses: Columns = {name: given.measure(name) for name in ("response_match", "rt_s")}
    if chooses:
        responses["choice"] = tidied(trials["choice"]).to_numpy()
    run = completed(stimuli, shown, responses, {**given.actions, "stimulus": given.trial_of_action})
    stated = {name: given.measure(name) for name in ("n_actions", *histograms.TIME_MEASURES)}
    if trials["correct"].notna().any():
        stated["correct"] = given.measure("correct")
    residual_deg = trials["residual_deg"].fillna(pd.Series(run.trials["residual_deg"])).to_numpy()
    run = replace(run, trials={**run.trials, **stated, "residual_deg": residual_deg})
    values = histograms.measures_of(run) | (features_of(run) if strict else {})
    values, outcomes = ({n: x[known] for n, x in of.items()} for of in (values, outcomes_of(run)))
    return values, outcomes, trial[known]
