"""Whatever a user names as a model: an agent, its name, or predictions."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.comparison.baselines import BASELINES
from vrbehavior.comparison.predictions import files_of, read_predictions
from vrbehavior.comparison.tallies import PEOPLE
from vrbehavior.data.behavior import Behavior
from vrbehavior.errors import quoted, refuse
from vrbehavior.modeling import registry
from vrbehavior.modeling.agent import Agent, name_of

Model = Agent | Behavior | PathLike
Models = Model | Iterable[Model] | Mapping[str, Model]


def _resolved(model: Model, weights: PathLike | None) -> tuple[str, Agent | Behavior]:
    if isinstance(model, str) and model in registry.NAMES:
        return model, registry.as_agent(model, weights if registry.is_neural(model) else None)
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
    if weights is not None and not any(registry.is_neural(model) for _, model in given):
        what = "network weights were given, but none of the models is a neural agent"
        raise refuse(
            what,
            "To use the weights, add a neural agent by its name, such as 'neural'. Otherwise "
            "leave them out",
        )
    named: dict[str, Agent | Behavior] = {}
    for name, model in given:
        own_name, resolved = _resolved(model, weights)
        if (name := name or own_name) in (*named, PEOPLE, *BASELINES):
            what = (
                f"the name {quoted(name)} is taken by "
                f"{'the participants' if name == PEOPLE else 'another model'}"
            )
            raise refuse(what, "Give each model once. In Python, a dict of models can rename them")
        named[name] = resolved
    return named
