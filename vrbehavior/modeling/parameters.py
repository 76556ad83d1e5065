"""The free parameters that an agent declares in ``bounds``."""

import copy
import warnings
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from numbers import Real
from typing import TypeVar

import numpy as np

from vrbehavior.errors import DataWarning, quoted, refuse
from vrbehavior.modeling.agent import ArrayAgent

Bounds = Mapping[str, tuple[float, float]]
Model = TypeVar("Model")


def bounds_of(agent: object) -> Bounds:
    """Return an agent's checked ``bounds``, which are empty if it has no free parameters."""
    bounds = getattr(agent, "bounds", {})
    remedy = 'Declare them as bounds = {"gain": (0.2, 1.5)}, and give the agent each attribute'
    if not isinstance(bounds, Mapping):
        raise refuse("the agent's bounds are not a dict", remedy)
    for name, limits in bounds.items():
        match limits:
            case (Real() as low, Real() as high) if -np.inf < float(low) < float(high) < np.inf:
                if not hasattr(agent, name):
                    raise refuse(f"the agent has no attribute {quoted(name)}", remedy)
            case _:
                raise refuse(f"the bounds of {quoted(name)} are not two rising numbers", remedy)
    return bounds


def parameters_of(agent: object) -> dict[str, float]:
    """Return the values of the free parameters, and those of the clock, if there is one."""
    names = [*bounds_of(agent), *(agent.derived if isinstance(agent, ArrayAgent) else ())]
    values = {name: float(getattr(agent, name)) for name in names}
    clock = getattr(agent, "clock", None)
    return values | (asdict(clock) if is_dataclass(clock) and not isinstance(clock, type) else {})


def independent_copy(agent: Model) -> Model:
    """Return a deep copy of an agent, so that what one fit learns cannot reach another."""
    try:
        return copy.deepcopy(agent)
    except (TypeError, RuntimeError):  # it holds an open file, a lock, a module or the like
        twin = copy.copy(agent)
    for name, value in getattr(agent, "__dict__", {}).items():
        try:
            vars(twin)[name] = copy.deepcopy(value, {id(agent): twin})
        except (TypeError, RuntimeError):
            message = (
                f"The agent's {quoted(name)} cannot be copied, so all its fits share it. If it "
                "keeps anything of the data, held-out scores are too good."
            )
            warnings.warn(message, DataWarning, stacklevel=2)
    return twin


def with_parameters(agent: Model, values: Mapping[str, float]) -> Model:
    """Return a copy of an agent, even a frozen dataclass, with other parameter values."""
    changed = copy.copy(agent)
    for name, value in values.items():
        object.__setattr__(changed, name, float(value))
    return changed
