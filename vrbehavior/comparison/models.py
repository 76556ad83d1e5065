"""Whatever a user names as a model, and its runs of people's trials."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Integers
from vrbehavior._utils.files import PathLike
from vrbehavior.comparison.detectability import features_of
from vrbehavior.comparison.predictions import files_of, read_predictions, spelled_as
from vrbehavior.comparison.tallies import PEOPLE, Design
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays, describe
from vrbehavior.data.record import contents_of
from vrbehavior.errors import DataWarning, quoted, refuse
from vrbehavior.modeling import histograms, registry
from vrbehavior.modeling.agent import Agent, Columns, is_told_the_answer, name_of
from vrbehavior.modeling.running import completed, shown_columns

Model = Agent | Behavior | PathLike
Models = Model | Iterable[Model] | Mapping[str, Model]


def _resolved(model: Model, weights: PathLike | None) -> tuple[str, Agent | Behavior]:
    if isinstance(model, str) and (model in registry.NAMES or not os.path.exists(model)):  # noqa: PTH110
        if model not in registry.NAMES:
            remedy = f"Choose {', '.join(registry.NAMES)}, or give a folder of predictions"
            raise refuse(f"there is no agent or folder {quoted(model)}", remedy)
        return model, registry.as_agent(model, weights if registry.takes_weights(model) else None)
    if isinstance(model, str | os.PathLike):
        return Path(model).resolve().name, read_predictions(Path(model))
    if isinstance(model, Behavior):
        return str(model.settings.get("agent", "predictions")), model
    if isinstance(model, pd.DataFrame):
        what = "a DataFrame cannot be compared as a model"
        raise refuse(what, "For a table of answers to pictures, use vb.compare_items")
    return name_of(model), registry.as_agent(model)


def files_read(models: Iterable[str] | None, weights: Path | None) -> list[Path]:
    """Return every file that named models may read, and that an output must not replace."""
    paths = [Path(model) for model in models or [] if model not in registry.NAMES]
    tables = [file for path in paths for file in files_of(path).values()]
    return [*tables, *filter(None, [weights])]


def by_name(models: Models, weights: PathLike | None) -> dict[str, Agent | Behavior]:
    """Return agents and predictions, each under the name that results will show."""
    given: list[tuple[str | None, Model]]
    if isinstance(models, Mapping):
        given = [(str(name), model) for name, model in models.items()]
    elif isinstance(models, Iterable) and not isinstance(models, str | pd.DataFrame):
        given = [(None, model) for model in models]
    else:
        given = [(None, models)]
    if not given:
        raise refuse("no model was named", f"Give one or more of {', '.join(registry.NAMES)}")
    if weights is not None and not any(registry.takes_weights(model) for _, model in given):
        what = "weights were given, but no model takes the weights"
        raise refuse(what, "Give a neural agent by its name, or leave out the weights")
    named: dict[str, Agent | Behavior] = {}
    for name, model in given:
        own_name, resolved = _resolved(model, weights)
        if (name := name or own_name) in (*named, PEOPLE):
            what = f"the name {quoted(name)} is taken, by another model or by the participants"
            raise refuse(what, "Give each model once. In Python, a dict of models can rename them")
        named[name] = resolved
    return named


def told_the_answer(model: Agent | Behavior) -> bool | None:
    """Return whether a model is told the answer, or None if it does not say."""
    if isinstance(model, Behavior):
        return model.settings.get("told_the_answer")
    return is_told_the_answer(model)


def predicted(
    name: str, predictions: Behavior, people: pd.DataFrame, design: Design, strict: bool
) -> tuple[Columns, Integers]:
    """Return the measures of each prediction of one of people's trials, and its position."""
    contents = contents_of(predictions)
    trials = spelled_as(contents.trials, people)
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
        what = (
            f"the model {quoted(name)} lacks {lacking.sum():,} of people's trials, such as {first}"
        )
        raise refuse(what, "Predict every trial, with the participant and trial that people's has")
    known, stimuli, given = trial >= 0, design.task.stimuli.take(trial), TrialArrays.of(contents)
    shown = shown_columns(stimuli)
    apart = [np.abs(given.measure(x) - shown[x]) for x in ("disparity_deg", "is_match")]
    wrong = known & (np.fmax(*apart) > angles.SAME_DEG)
    if wrong.any():
        first = schema.describe_key(trials.iloc[int(wrong.argmax())])
        what = f"in {first}, {quoted(name)} has another disparity_deg or is_match than people saw"
        raise refuse(what, "Run the model on the very trials that people saw")
    if trials[["correct", "response_match"]].isna().all(axis=None):
        what = f"the model {quoted(name)} has no answers"
        raise refuse(what, "Give its trials a column response_match, with True for 'same'")
    responses = {name: given.measure(name) for name in ("response_match", "rt_s")}
    run = completed(stimuli, shown, responses, {**given.actions, "stimulus": given.trial_of_action})
    stated = {name: given.measure(name) for name in ("n_actions", *histograms.TIME_MEASURES)}
    if trials["correct"].notna().any():
        stated["correct"] = given.measure("correct")
    residual_deg = trials["residual_deg"].fillna(pd.Series(run.trials["residual_deg"])).to_numpy()
    run = replace(run, trials={**run.trials, **stated, "residual_deg": residual_deg})
    values = histograms.measures_of(run) | (features_of(run) if strict else {})
    return {name: x[known] for name, x in values.items()}, trial[known]


def warn_of_absent(name: str, values: Columns, measures: Iterable[str]) -> None:
    """Warn of measures that a model lacks, whose distance of 1 would pass for a poor fit."""
    if absent := [describe(x).words for x in measures if np.isnan(values[x]).all()]:
        message = (
            f"The model {quoted(name)} gives no {' or '.join(absent)}, so it gets the worst "
            "possible distance, 1, there. To score it fairly, choose only measures that it gives."
        )
        warnings.warn(message, DataWarning, stacklevel=2)
