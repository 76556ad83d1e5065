"""Fit any agent that declares its parameters, by simulation with fixed random numbers."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar, cast

import numpy as np
import scipy.optimize

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.errors import quoted, refuse
from vrbehavior.modeling import histograms
from vrbehavior.modeling.agent import Agent, Columns, name_of
from vrbehavior.modeling.parameters import Bounds, bounds_of, independent_copy, with_parameters
from vrbehavior.modeling.registry import as_agent
from vrbehavior.modeling.replay import Replay
from vrbehavior.modeling.running import run_agent, shown_columns
from vrbehavior.stimuli.trial_lists import generator

N_SIMULATED_TRIALS = 6000

_STARTS_PER_PARAMETER = 4
_MAX_STEPS = 14
_PROBE = 0.04  # of a parameter's range: wide enough to move many trials across a bin's edge

Model = TypeVar("Model", bound=Agent)
# Returns the histograms of a run, given the position among people's trials of each of its own.
Counts = Callable[[TrialArrays, Integers], Columns]

# The type of the agent whose own ``fit`` method is running, and whether the user's call of ``fit``
# began it. That method may call ``fit`` in turn, which must not call the method again. If ``fit``
# began it, the user may have called the method itself first, which is then running twice.
_running: ContextVar[tuple[type | None, bool]] = ContextVar("running", default=(None, False))


def people_to_fit(behavior: Behavior) -> Contents:
    """Return the trials in which people could act, or all trials if they could act in none."""
    if not isinstance(behavior, Behavior):
        what = f"fitting or comparing a model needs a Behavior, and not a {type(behavior).__name__}"
        raise refuse(what, "Pass the result of vb.analyze(study)")
    has_trace = contents_of(behavior).trials["has_trace"]
    if has_trace.any() and not has_trace.all():
        behavior = behavior.filter(has_trace, reason="no movement was recorded")
    return contents_of(behavior)


def task_and_people(behavior: Behavior, subset: str) -> tuple[histograms.Task, TrialArrays]:
    """Return the task that people were given, and what they did."""
    contents = people_to_fit(behavior)
    return histograms.Task.of(contents.trials, subset), TrialArrays.of(contents)


def _counts(task: histograms.Task, run: TrialArrays, trial: Integers, names: list[str]) -> Columns:
    """Return each measure's histogram at each disparity, and each share's two counts."""
    values = histograms.measures_of(run, (*names, *histograms.SHARES))
    scored = np.flatnonzero(task.scored(values["correct"], trial))
    cell, n_cells = task.disparity[trial[scored]], len(task.disparities_deg)
    counts = {name: histograms.tally(name, values[name][scored], cell, n_cells) for name in names}
    for name, counted in (("correct", task.is_shown[trial]), ("shorter_way", scored)):
        flags = values[name][counted]
        counts[name] = np.array([[(flags == 0).sum(), (flags == 1).sum()]], float)
    return counts


def _misfits(people: Columns, agent: Columns) -> Floats:
    """Return sqrt(E + 3/8) - sqrt(O + 3/8) for each bin's expected count E and observed count O.

    This is Anscombe's (1948) transform, which gives a Poisson count a variance of about 1/4. So
    four times the sum of squares is about a chi-square.
    """
    parts = []
    for name, counts in agent.items():
        observed = people[name]
        total = observed.sum(axis=-1, keepdims=True)
        expected = total * counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
        parts.append((np.sqrt(expected + 3 / 8) - np.sqrt(observed + 3 / 8)).ravel())
    return np.concatenate(parts)


def _least_squares(misfits: Callable[[Floats], Floats], starts: Floats, **options: Any) -> Floats:
    """Minimise the squared misfits in the unit cube, from the best of some starting points.

    Misfits are step functions of the parameters, so their slopes are taken over a wide step.
    """
    cached = cache(lambda *point: misfits(np.array(point)))

    def remembered(point: Floats) -> Floats:
        return cached(*point)

    def slopes(point: Floats) -> Floats:
        steps = np.diag(np.where(point < 0.5, _PROBE, -_PROBE))
        changes = [(remembered(point + step) - remembered(point)) / step.sum() for step in steps]
        return np.column_stack(changes)

    start = min(starts, key=lambda point: np.square(remembered(point)).sum())
    if not slopes(start).any():
        return np.asarray(start)
    options = {"max_nfev": _MAX_STEPS, "ftol": 1e-3, "xtol": 1e-3} | options
    best = scipy.optimize.least_squares(remembered, start, slopes, bounds=(0, 1), **options)
    return np.asarray(best.x)


def fit_counts(
    agent: Model,
    bounds: Bounds,
    task: histograms.Task,
    people: TrialArrays,
    counts: Counts,
    seed: int,
    *,
    from_middle: bool = False,
) -> Model:
    """Return a copy of an agent whose ``bounds`` are fitted so that its counts match people's.

    The search starts from the best of many random points or, in half the time, ``from_middle``
    of the bounds. That suits only bounds that are drawn about plausible values.
    """
    rng = generator(seed)
    observed = counts(people, np.arange(len(task.stimuli)))
    trial = np.resize(rng.permutation(np.flatnonzero(task.is_shown)), N_SIMULATED_TRIALS)
    stimuli = task.stimuli.take(trial)
    shown, noise = shown_columns(stimuli), Replay([seed, 1])
    low, high = np.array(list(bounds.values()), float).T

    def at(point: Floats) -> Model:
        return with_parameters(agent, dict(zip(bounds, low + point * (high - low), strict=True)))

    def misfits(point: Floats) -> Floats:
        run = run_agent(at(point), stimuli, noise.rewound(), shown)
        return _misfits(observed, counts(run, trial))

    if from_middle:
        middle = np.full((1, len(bounds)), 0.5)
        return at(_least_squares(misfits, middle, method="dogbox", max_nfev=10, ftol=5e-3))
    starts = rng.uniform(0.1, 0.9, (_STARTS_PER_PARAMETER * len(bounds) + 8, len(bounds)))
    return at(_least_squares(misfits, starts))


def fit_named(agent: Model, bounds: Bounds, behavior: Behavior, subset: str, seed: int) -> Model:
    """Fit the parameters named in ``bounds``, if any, to the histograms of ``compare``."""
    if not bounds:
        return agent
    task, people = task_and_people(behavior, subset)
    observed = _counts(task, people, np.arange(len(task.stimuli)), list(histograms.EDGES))
    middle = with_parameters(agent, {name: sum(ends) / 2 for name, ends in bounds.items()})
    run = run_agent(middle, task.stimuli.take(np.flatnonzero(task.is_shown)), generator(seed))
    times = [name for name in histograms.TIME_MEASURES if not np.isnan(run.measure(name)).all()]
    names = [name for name in (*histograms.ACTION_MEASURES, *times) if observed[name].any()]
    if not names:
        what = (
            f"there is nothing to fit the agent to: the {task.label} have no recorded movement, "
            "and no times of a kind that the agent predicts"
        )
        raise refuse(what, "Use trials with recorded movement, or an agent that predicts times")
    return fit_counts(agent, bounds, task, people, partial(_counts, task, names=names), seed)


def fit_bounds(
    agent: Model | str, behavior: Behavior, *, subset: str = "correct_match", seed: int = 0
) -> Model:
    """Fit the parameters that an agent names in ``bounds``, by simulation.

    This is what ``fit`` does for an agent without a ``fit`` method, and what such a method may
    call. It matches accuracy, the share of first actions that go the shorter way, and at each
    disparity the histograms of ``compare``, with times if the agent gives them. The parameters'
    present values play no part. It runs the agent on 6,000 trials up to 20 times for each
    parameter, so ``act`` should work on whole columns.

    Parameters
    ----------
    agent : str or Agent
        An agent with ``bounds``, such as ``{"gain": (0.2, 1.5)}``, or its name.
    behavior : Behavior
        People's trials and actions, from ``analyze``. To fit one participant, pass
        ``behavior.filter(participant=...)``.
    subset : str, default "correct_match"
        The trials to fit, as in ``vb.stats``.
    seed : int, default 0
        The seed of the simulations.

    Returns
    -------
    Agent
        A copy of the agent with the fitted values.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> class OnlyGain(vb.modeling.CorrectiveAgent):
    ...     bounds = {"gain": (0.3, 1.5)}
    >>> simulated = vb.modeling.simulate(OnlyGain(gain=0.6), vb.modeling.balanced_trials(1600))
    >>> round(vb.modeling.fit_bounds(OnlyGain(), simulated).gain, 1)
    0.6
    """
    model = cast("Model", as_agent(agent))
    if not bounds_of(model):
        what = f"the agent {quoted(name_of(model))} has no free parameters to fit"
        remedy = (
            "Use it without fitting. If it is your own agent, list its parameters and their "
            'limits in its class, as in bounds = {"gain": (0.2, 1.5)}'
        )
        raise refuse(what, remedy)
    return fit_named(independent_copy(model), bounds_of(model), behavior, subset, seed)


def _fit_by_own_method(agent: Any, behavior: Behavior, by_user: bool, **options: object) -> Any:
    taken = inspect.signature(agent.fit).parameters
    if not any(option.kind is option.VAR_KEYWORD for option in taken.values()):
        options = {name: value for name, value in options.items() if name in taken}
    token = _running.set((type(agent), by_user))
    try:
        result = independent_copy(agent).fit(behavior, **options)
    finally:
        _running.reset(token)
    if not isinstance(result, Agent):
        what = "the agent's fit method did not return an agent"
        raise refuse(what, "Make it return a fitted copy of the agent")
    return result


def fit(
    agent: Model | str, behavior: Behavior, *, subset: str = "correct_match", seed: int = 0
) -> Model:
    """Fit an agent to a group or to one participant.

    An agent with a ``fit`` method is fitted by that method. Any other is fitted by ``fit_bounds``.
    So to fit its ``bounds``, such a method calls ``fit_bounds``, and not this function.

    Parameters
    ----------
    agent : str or Agent
        An agent with free parameters, or its name: ``"aligner"``, ``"neural-aligner"``,
        ``"corrective"`` or ``"neural-noisy"``.
    behavior : Behavior
        People's trials and actions, from ``analyze``. To fit one participant, pass
        ``behavior.filter(participant=...)``.
    subset : str, default "correct_match"
        The trials to fit, as in ``vb.stats``. The aligners are always fitted to all trials.
    seed : int, default 0
        The seed of the simulations.

    Returns
    -------
    Agent
        A fitted copy, whose parameters are its attributes. The agent that you gave is unchanged.

    Examples
    --------
    Recover a parameter from simulated trials:

    >>> import vrbehavior as vb
    >>> truth = vb.modeling.CorrectiveAgent(error_rate=0.2)
    >>> simulated = vb.modeling.simulate(truth, vb.modeling.balanced_trials(1600))
    >>> round(vb.modeling.fit("corrective", simulated).error_rate, 1)
    0.2
    """
    model = cast("Model", as_agent(agent))
    running, by_user = _running.get()
    is_reentered = type(model) is running
    if is_reentered and by_user:
        what = "the agent's fit method calls vb.modeling.fit, which would call that method again"
        raise refuse(what, "In that method, call vb.modeling.fit_bounds instead")
    if is_reentered or not hasattr(model, "fit"):
        return fit_bounds(model, behavior, subset=subset, seed=seed)
    return cast("Model", _fit_by_own_method(model, behavior, True, subset=subset, seed=seed))


def is_free(agent: Agent) -> bool:
    """Return whether an agent has anything to fit."""
    return hasattr(agent, "fit") or bool(bounds_of(agent))


def fitted(agent: Agent, behavior: Behavior, subset: str, seed: int) -> Agent:
    """Return the agent fitted, or as it is if it has nothing to fit."""
    if hasattr(agent, "fit"):
        return cast("Agent", _fit_by_own_method(agent, behavior, False, subset=subset, seed=seed))
    return fit_bounds(agent, behavior, subset=subset, seed=seed) if is_free(agent) else agent
