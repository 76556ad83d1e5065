"""Whatever a user names as a model: an agent, its name, or predictions."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, cast

import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.comparison.predictions import files_of, read_predictions
from vrbehavior.comparison.tallies import PEOPLE
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import Contents
from vrbehavior.errors import InputError, Problem, quoted, refuse
from vrbehavior.modeling import registry
from vrbehavior.modeling.agent import Agent, name_of

Model = Agent | Behavior | PathLike
Models = Model | Iterable[Model] | Mapping[str, Model]
Other = TypeVar("Other")

MAX_SPLITS = 1000


def predictions_named(model: object) -> tuple[str, Behavior]:
    """Return a model that is no agent as the trials that it predicts, and its name."""
    if isinstance(model, str) and not os.path.exists(model):  # noqa: PTH110
        remedy = (
            f"Choose {', '.join(registry.NAMES)}, or give the path of a folder with your own "
            "model's predictions"
        )
        raise refuse(
            f"the model {quoted(model)} is neither the name of an agent nor a folder", remedy
        )
    if isinstance(model, str | os.PathLike):
        return Path(model).resolve().name, read_predictions(Path(model))
    if isinstance(model, Behavior):
        return str(model.settings.get("agent", "predictions")), model
    what = "a DataFrame cannot be compared as a model"
    raise refuse(what, "For a table of answers to pictures, use vb.compare_items")


def files_read(models: Iterable[str] | None, weights: Path | None) -> list[Path]:
    """Return every file that named models may read, and that an output must not replace."""
    paths = [Path(model) for model in models or [] if model not in registry.NAMES]
    tables = [file for path in paths for file in files_of(path).values()]
    return [*tables, *filter(None, [weights])]


def by_name(
    models: object,
    weights: PathLike | None,
    axis: str,
    other_named: Callable[[object], tuple[str, Other]],
) -> dict[str, Agent | Other]:
    """Return the models under the names that results will show. ``other_named`` takes the rest."""
    given: list[tuple[str | None, object]]
    if isinstance(models, Mapping):
        given = [(str(name), model) for name, model in models.items()]
    elif isinstance(models, Iterable) and not isinstance(models, str | pd.DataFrame):
        given = [(None, model) for model in models]
    else:
        given = [(None, models)]
    if not given:
        raise refuse("no model was named", f"Give one or more of {', '.join(registry.NAMES)}")
    if weights is not None and not any(registry.is_neural(model) for _, model in given):
        what = "network weights were given, but none of the models is a neural agent"
        raise refuse(
            what,
            "To use the weights, add a neural agent by its name, such as 'neural'. Otherwise "
            "leave them out",
        )
    named: dict[str, Agent | Other] = {}
    for name, model in given:
        resolved: Agent | Other
        if isinstance(model, str) and model in registry.NAMES:
            own_weights = weights if registry.is_neural(model) else None
            own_name, resolved = model, registry.as_agent(model, own_weights, axis)
        elif isinstance(model, str | os.PathLike | Behavior | pd.DataFrame):
            own_name, resolved = other_named(model)
        else:
            own_name, resolved = name_of(model), registry.as_agent(cast("Agent", model))
        if axis not in ("any", getattr(resolved, "axis", axis)):
            what = f"the axis {quoted(axis)} was given, but {quoted(own_name)} was made for another"
            raise refuse(what, "Leave out axis=, and set the axis when you make the agent")
        if (name := name or own_name) in named:
            raise name_is_taken(name)
        named[name] = resolved
    return named


def name_is_taken(name: str) -> InputError:
    """Return the refusal of a name that would stand for two things in the results."""
    by = "the participants" if name == PEOPLE else "another model"
    remedy = "Give each model once. In Python, a dict of models can rename them"
    return refuse(f"the name {quoted(name)} is taken by {by}", remedy)


@contextmanager
def naming_the_model(name: str, people: Contents) -> Iterator[None]:
    """Make a refusal say which agent objects, and name the trial by its key and not by our row."""

    def restated(fault: Problem) -> Problem:
        if fault.file is None and quoted(name) not in fault.what:
            return replace(fault, file=f"The model {quoted(name)}")
        if fault.file != schema.place_of("trials") or fault.row is None:
            return fault
        trial = schema.describe_key(people.trials.iloc[(fault.row - 2) % len(people.trials)])
        return replace(fault, file=f"The model {quoted(name)} cannot do {trial}", row=None)

    try:
        yield
    except InputError as error:
        first: dict[
            str, Problem
        ] = {}  # of each kind: a list of so many long names would hide the remedy
        for fault in error.problems:
            first.setdefault(fault.remedy, restated(fault))
        raise InputError(list(first.values())) from error.__cause__
