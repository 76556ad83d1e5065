"""Fit any agent by maximum likelihood."""

import inspect
import warnings
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from vrbehavior._utils.arrays import Flags
from vrbehavior._utils.files import PathLike
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of, record_of
from vrbehavior.errors import DataWarning, quoted, refuse
from vrbehavior.modeling.agent import Agent, name_of
from vrbehavior.modeling.fitting.estimates import (
    Estimates,
    by_own_method,
    estimates_of,
    with_estimates,
)
from vrbehavior.modeling.fitting.problems import Problem, context_of, spread_points
from vrbehavior.modeling.likelihood.parts import Observed, check_behavior
from vrbehavior.modeling.parameters import Bounds, bounds_of, independent_copy
from vrbehavior.modeling.pictures import with_pictures
from vrbehavior.modeling.registry import as_agent
from vrbehavior.modeling.running import blaming, rows_taken_from

Model = TypeVar("Model", bound=Agent)

# The type of the agent whose own ``fit`` method is running, and whether the user's call of ``fit``
# began it. That method may call ``fit`` in turn, which must not call the method again. If ``fit``
# began it, the user may have called the method itself first, which is then running twice.
_running: ContextVar[tuple[type | None, bool]] = ContextVar("running", default=(None, False))


def fit_named(
    agent: Model, bounds: Bounds, observed: Observed, seed: int, *, from_middle: bool = False
) -> tuple[Model, Estimates]:
    """Return a copy with the parameters in ``bounds`` fitted, if there are any, and their rows.

    The search starts from the best of many points or, to save time, ``from_middle`` of the bounds.
    That suits only bounds that are drawn about plausible values.
    """
    if not bounds:
        return agent, {}
    starts = np.full((1, len(bounds)), 0.5)
    if not from_middle:
        starts = np.vstack([starts, spread_points(len(bounds), 4 * len(bounds) + 8, seed)])
    return (
        Problem[Model].of_agent(agent, bounds, observed, seed).solve(starts, context_of(observed))
    )


def warn_of_unknowns(agent: object) -> None:
    """Name the parameters of a fitted agent that have no estimate, although they were searched."""
    rows = (estimates_of(agent) or {}).items()
    names = [name for name, row in rows if "converged" in row and "estimate" not in row]
    if names and _running.get()[0] is None:
        message = (
            f"These parameters of {quoted(name_of(agent))} have no estimate, because the data do "
            f"not inform them or the search did not converge: {', '.join(names)}. Do not report "
            "the values that the fitted agent holds for them. vb.modeling.fit_table(agent) gives "
            "the reasons."
        )
        warnings.warn(message, DataWarning, stacklevel=3)


def fit_bounds(
    agent: Model | str, behavior: Behavior, *, subset: str = "all", seed: int = 0
) -> Model:
    """Fit the parameters that an agent names in ``bounds``, by maximum likelihood.

    This is what ``fit`` does for an agent without a ``fit`` method, and what such a method may
    call. The likelihood is the agent's own ``log_likelihood``, or else it is estimated from
    simulations with fixed random numbers. Then the agent does at least 6,000 trials about 20 times
    for each parameter, so ``act`` should work on whole columns. The parameters' present values play
    no part.

    Parameters
    ----------
    agent : str or Agent
        An agent with ``bounds``, such as ``{"gain": (0.2, 1.5)}``, or its name.
    behavior : Behavior
        People's trials and actions, from ``analyze``. To fit one participant, pass
        ``behavior.filter(participant=...)``.
    subset : str, default "all"
        The trials to fit, as in ``vb.stats``. Wrong answers count in every subset.
    seed : int, default 0
        The seed of the simulations.

    Returns
    -------
    Agent
        A copy of the agent with the fitted values. ``fit_table`` gives their intervals.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> class OnlyGain(vb.modeling.CorrectiveAgent):
    ...     bounds = {"gain": (0.3, 1.5)}
    >>> simulated = vb.modeling.simulate(OnlyGain(gain=0.6), vb.modeling.balanced_trials(1600))
    >>> round(vb.modeling.fit_bounds(OnlyGain(), simulated).gain, 1)
    0.6
    """
    result = _fit_by_bounds(cast("Model", as_agent(agent)), behavior, subset, seed)
    warn_of_unknowns(result)
    return result


def _fit_by_bounds(model: Model, behavior: Behavior, subset: str, seed: int) -> Model:
    if not bounds_of(model):
        what = f"the agent {quoted(name_of(model))} has no free parameters to fit"
        remedy = (
            "Use it without fitting. If it is your own agent, list its parameters and their "
            'limits in its class, as in bounds = {"gain": (0.2, 1.5)}'
        )
        raise refuse(what, remedy)
    observed = Observed.of(behavior, subset)
    return with_estimates(*fit_named(independent_copy(model), bounds_of(model), observed, seed))


def _fit_by_own_method(agent: Any, behavior: Behavior, by_user: bool, **options: object) -> Any:
    check_behavior(behavior)
    taken = inspect.signature(agent.fit).parameters
    if not any(option.kind is option.VAR_KEYWORD for option in taken.values()):
        options = {name: value for name, value in options.items() if name in taken}
    token = _running.set((type(agent), by_user))
    try:
        with blaming(agent, "fit"):
            result = with_estimates(independent_copy(agent), {}).fit(behavior, **options)
    finally:
        _running.reset(token)
    if not isinstance(result, Agent):
        what = "the agent's fit method did not return an agent"
        raise refuse(what, "Make it return a fitted copy of the agent")
    return by_own_method(result)


def fit(
    agent: Model | str,
    behavior: Behavior,
    *,
    subset: str = "all",
    seed: int = 0,
    images: PathLike | None = None,
) -> Model:
    """Fit an agent to a group or to one participant, by maximum likelihood.

    An agent with a ``fit`` method is fitted by that method. Any other is fitted by ``fit_bounds``.
    So to fit its ``bounds``, such a method calls ``fit_bounds``, and not this function. A warning
    names any parameter that the data do not inform.

    Parameters
    ----------
    agent : str or Agent
        An agent with free parameters, or its name: ``"aligner"``, ``"general-aligner"``,
        ``"flat-aligner"``, ``"neural-aligner"``, ``"corrective"`` or ``"neural-noisy"``.
    behavior : Behavior
        People's trials and actions, from ``analyze``. To fit one participant, pass
        ``behavior.filter(participant=...)``.
    subset : str, default "all"
        The trials to fit, as in ``vb.stats``. The aligners are always fitted to all trials.
    seed : int, default 0
        The seed of the simulations.
    images : str or path, optional
        The folder that holds the pictures which the trials name. The default is that of the logs.

    Returns
    -------
    Agent
        A fitted copy, whose parameters are its attributes. ``fit_table`` gives their intervals.
        The agent that you gave is unchanged.

    Examples
    --------
    Recover a parameter from simulated trials:

    >>> import vrbehavior as vb
    >>> truth = vb.modeling.CorrectiveAgent(error_rate=0.2)
    >>> simulated = vb.modeling.simulate(truth, vb.modeling.balanced_trials(1600))
    >>> round(vb.modeling.fit("corrective", simulated).error_rate, 1)
    0.2
    """
    model, behavior = cast("Model", as_agent(agent)), with_pictures(behavior, images)
    running, by_user = _running.get()
    is_reentered = type(model) is running
    if is_reentered and by_user:
        what = "the agent's fit method calls vb.modeling.fit, which would call that method again"
        raise refuse(what, "In that method, call vb.modeling.fit_bounds instead")
    if is_reentered or not hasattr(model, "fit"):
        result = _fit_by_bounds(model, behavior, subset, seed)
    else:
        result = _fit_by_own_method(model, behavior, True, subset=subset, seed=seed)
    warn_of_unknowns(result)
    return result


def is_free(agent: Agent) -> bool:
    """Return whether an agent has anything to fit."""
    return hasattr(agent, "fit") or bool(bounds_of(agent))


def fitted(agent: Agent, behavior: Behavior, subset: str, seed: int) -> Agent:
    """Return the agent fitted, without a warning, or as it is if it has nothing to fit."""
    if hasattr(agent, "fit"):
        return cast("Agent", _fit_by_own_method(agent, behavior, False, subset=subset, seed=seed))
    return _fit_by_bounds(agent, behavior, subset, seed) if is_free(agent) else agent


def fitted_to_some(agent: Agent, behavior: Behavior, in_fit: Flags, seed: int) -> Agent:
    """Return the agent fitted to some trials, with no trace of the others in what it is handed."""
    if not is_free(agent):
        return agent
    some = contents_of(behavior.filter(in_fit, reason="held out"))
    some = replace(some, exclusions=some.exclusions.head(0))
    with rows_taken_from(np.flatnonzero(in_fit)):
        return fitted(agent, record_of(Behavior, some), "all", seed)
