"""The free parameters that an agent declares in ``bounds``."""

import copy
import warnings
from collections.abc import Iterable, Mapping
from numbers import Real
from operator import attrgetter
from typing import TypeVar

import numpy as np

from vrbehavior.errors import DataWarning, check_range, quoted, refuse

Bounds = Mapping[str, tuple[float, float]]
Model = TypeVar("Model")


def bounds_of(agent: object) -> Bounds:
    """Return an agent's checked ``bounds``, which are empty if it has no free parameters."""
    bounds = getattr(agent, "bounds", {})
    remedy = 'Write them as bounds = {"gain": (0.2, 1.5)}, and give the agent an attribute for each'
    if not isinstance(bounds, Mapping):
        raise refuse("the agent's bounds are not a dict", remedy)
    for name, limits in bounds.items():
        match limits:
            case (Real() as low, Real() as high) if -np.inf < float(low) < float(high) < np.inf:
                if not hasattr(agent, name):
                    what = f"the agent has bounds for {quoted(name)}, but no attribute of that name"
                    raise refuse(what, remedy)
            case _:
                what = f"the bounds of {quoted(name)} are not a lower and then a higher number"
                raise refuse(what, remedy)
    return bounds


def bounds_of_parts(agent: object, *parts: str) -> Bounds:
    """Return the bounds that an agent's parts declare, under names such as ``clock.base_s``."""
    return {
        f"{part}.{name}": limits
        for part in parts
        for name, limits in bounds_of(getattr(agent, part)).items()
    }


def values_of(agent: object, names: Iterable[str]) -> dict[str, float]:
    """Return the values of some parameters of an agent or of its parts."""
    return {name: float(attrgetter(name)(agent)) for name in names}


def parameters_of(agent: object) -> dict[str, float]:
    """Return the parameters that an agent reports: by default, those in its ``bounds``."""
    return dict(getattr(agent, "fitted_parameters", None) or values_of(agent, bounds_of(agent)))


def free_bounds(agent: object) -> Bounds:
    """Return the bounds of the parameters that an agent reports, its policy's and clock's too."""
    parts = [part for part in ("policy", "clock") if hasattr(agent, part)]
    every, reported = {**bounds_of(agent), **bounds_of_parts(agent, *parts)}, parameters_of(agent)
    return {name: limits for name, limits in every.items() if name in reported} or bounds_of(agent)


def check_parameters(agent: object, names: Iterable[str], shares: Iterable[str]) -> None:
    """Refuse angles outside 0 to 180°, ``shares`` outside 0 to 1, and others outside 0 to 5."""
    for name in names:
        most, unit = (180, "°") if name.endswith("_deg") else (1 if name in shares else 5, "")
        check_range(name, getattr(agent, name), 0, most, unit)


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
                f"The agent's {quoted(name)} cannot be copied, so all fits of the agent share it. "
                "If it stores anything of the data, the scores on held-out participants will be "
                "too good. In that case, make it an object that copy.deepcopy can copy."
            )
            warnings.warn(message, DataWarning, stacklevel=2)
    return twin


def with_parameters(agent: Model, values: Mapping[str, float]) -> Model:
    """Return a copy of an agent, even a frozen dataclass, with other parameter values."""
    changed = copy.copy(agent)
    for path, value in values.items():
        name, _, inner = path.partition(".")
        new = with_parameters(getattr(changed, name), {inner: value}) if inner else float(value)
        object.__setattr__(changed, name, new)
    return changed
