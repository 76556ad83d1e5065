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
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import contents_of
from vrbehavior.errors import DataWarning, quoted, refuse
from vrbehavior.modeling import histograms, registry
from vrbehavior.modeling.agent import Agent, Columns
from vrbehavior.modeling.running import completed

Model = Agent | Behavior | PathLike
Models = Model | Iterable[Model] | Mapping[str, Model]


def _resolved(model: Model, weights: PathLike | None) -> tuple[str, Agent | Behavior]:
    if isinstance(model, str) and (model in registry.NAMES or not os.path.exists(model)):  # noqa: PTH110
        if model not in registry.NAMES:
            remedy = f"Choose {', '.join(registry.NAMES)}, or give a folder of predictions"
            raise refuse(f"there is no agent or folder {quoted(model)}", remedy)
        return model, registry.named_agent(model, weights if registry.is_neural(model) else None)
    if isinstance(model, str | os.PathLike):
        return Path(model).resolve().name, read_predictions(Path(model))
    if isinstance(model, Behavior):
        return str(model.settings.get("agent", "predictions")), model
    if isinstance(model, Agent) and not isinstance(model, type):
        return registry.name_of(model), model
    what = f"a {type(model).__name__} is not a model"
    if isinstance(model, pd.DataFrame):
        raise refuse(what, "For a table of answers to pictures, use compare_items")
    raise refuse(what, "Give a name, an object with an act method, a Behavior, or a folder")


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
        raise refuse("no model was named", f"Choose from {', '.join(registry.NAMES)}")
    if weights is not None and not any(registry.is_neural(model) for _, model in given):
        raise refuse("no model takes the weights", "Name a neural agent, or leave them out")
    named: dict[str, Agent | Behavior] = {}
    for name, model in given:
        own_name, resolved = _resolved(model, weights)
        if (name := name or own_name) in (*named, PEOPLE):
            raise refuse(
                f"the name {quoted(name)} is taken", "Give each model once, by its own name"
            )
        named[name] = resolved
    return named


def told_the_answer(model: Agent | Behavior) -> bool | None:
    """Return whether a shipped agent is told the answer, or None for any other model."""
    name = model.settings.get("agent") if isinstance(model, Behavior) else registry.name_of(model)
    return name in registry.TOLD_THE_ANSWER if name in registry.NAMES else None


def predicted(
    name: str, predictions: Behavior, people: pd.DataFrame, design: Design, strict: bool
) -> tuple[Columns, Integers]:
    """Return the measures of each prediction of one of people's trials, and its position."""
    contents = contents_of(predictions)
    trials = spelled_as(contents.trials, people)
    if "model" in contents.key and trials["model"].nunique() > 1:
        raise refuse(f"{quoted(name)} holds several models", "Give each one its own tables")
    # Another program need not know of a setup or a session that all of people's trials share.
    key = [
        column
        for column in schema.KEY
        if people[column].nunique() > 1
        or not (trials[column] == schema.KEY_DEFAULTS.get(column)).all()
    ]
    trial = schema.positions_in(people, trials, key)
    lacking = (design.task.is_shown | strict) & ~np.isin(np.arange(len(people)), trial)
    if lacking.any():
        first = schema.describe_key(people.iloc[int(lacking.argmax())])
        what = f"{quoted(name)} lacks {lacking.sum():,} of people's trials, such as {first}"
        raise refuse(what, "Predict the very trials that people saw, and keep their key columns")
    known, shown, given = trial >= 0, design.task.stimuli.take(trial), TrialArrays.of(contents)
    apart = [np.abs(given.measure(name) - shown[name]) for name in ("disparity_deg", "is_match")]
    wrong = known & (np.fmax(*apart) > angles.SAME_DEG)
    if wrong.any():
        first = schema.describe_key(trials.iloc[int(wrong.argmax())])
        what = f"{quoted(name)} has another disparity_deg or is_match than people saw in {first}"
        raise refuse(what, "Predict the very trials that people saw")
    if trials[["correct", "response_match"]].isna().all(axis=None):
        raise refuse(f"{quoted(name)} has no answers", "Give each trial a response_match")
    responses = {name: given.measure(name) for name in ("response_match", "rt_s")}
    run = completed(shown, responses, {**given.actions, "stimulus": given.trial_of_action})
    stated = {name: given.measure(name) for name in ("n_actions", *histograms.TIME_MEASURES)}
    if trials["correct"].notna().any():
        stated["correct"] = given.measure("correct")
    residual_deg = trials["residual_deg"].fillna(pd.Series(run.trials["residual_deg"])).to_numpy()
    run = replace(run, trials={**run.trials, **stated, "residual_deg": residual_deg})
    values = histograms.measures_of(run) | (features_of(run) if strict else {})
    return {name: column[known] for name, column in values.items()}, trial[known]


def warn_of_absent(name: str, values: Columns, measures: Iterable[str]) -> None:
    """Warn of measures that a model lacks, whose distance of 1 would pass for a poor fit."""
    if absent := [measure for measure in measures if np.isnan(values[measure]).all()]:
        message = f"{quoted(name)} gives no {', '.join(absent)}, so its distance there is 1."
        warnings.warn(message, DataWarning, stacklevel=2)
