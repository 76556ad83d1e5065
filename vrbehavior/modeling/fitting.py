"""Fit any agent that declares its parameters, by simulation with fixed random numbers."""

import inspect
import math
import traceback
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

import numpy as np
import scipy.optimize

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.errors import refuse
from vrbehavior.modeling import histograms
from vrbehavior.modeling.agent import Agent, Columns
from vrbehavior.modeling.parameters import bounds_of, independent_copy, with_parameters
from vrbehavior.modeling.running import run_agent, works_on_arrays
from vrbehavior.stimuli.trial_lists import generator

N_SIMULATED_TRIALS = 6000

_STARTS_PER_PARAMETER = 4
_MAX_STEPS = 14
_PROBE = 0.04  # of a parameter's range: wide enough to move many trials across a bin's edge

Model = TypeVar("Model", bound=Agent)
# Returns the histograms of a run, given the position among people's trials of each of its own.
Counts = Callable[[TrialArrays, Integers], Columns]


def people_to_fit(behavior: Behavior) -> Contents:
    """Return the trials in which people could act, or of all trials if none could."""
    if not isinstance(behavior, Behavior):
        what = f"this needs a Behavior, not a {type(behavior).__name__}"
        raise refuse(what, "Pass the result of analyze(study)")
    has_trace = contents_of(behavior).trials["has_trace"]
    if has_trace.any() and not has_trace.all():
        behavior = behavior.filter(has_trace, reason="no movement was recorded")
    return contents_of(behavior)


class _Replay:
    """Repeats a generator's draws on each run, since drawing them anew is half of a run's cost.

    It serves agents whose calls of the generator do not depend on their parameters.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.draws, self.n_calls = rng, dict[object, Floats](), 0

    def __getattr__(self, distribution: str) -> Callable[..., Floats]:
        def draw(*arguments: object) -> Floats:
            self.n_calls += 1
            if (call := (self.n_calls, distribution, arguments)) not in self.draws:
                self.draws[call] = getattr(self.rng, distribution)(*arguments)
            return self.draws[call]

        return draw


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


def _least_squares(
    misfits: Callable[[Floats], Floats], starts: Floats, **options: object
) -> Floats:
    """Minimise the squared misfits in the unit cube, from the best of some starting points.

    Misfits are step functions of the parameters, so their slopes are taken over a wide step.
    """
    cached = cache(lambda *point: misfits(np.array(point)))

    def remembered(point: Floats) -> Floats:
        return cached(*point)

    def slopes(point: Floats) -> Floats:
        steps = np.diag(np.where(point < 0.5, _PROBE, -_PROBE))
        return np.column_stack(
            [(misfits(point + step) - remembered(point)) / step.sum() for step in steps]
        )

    start = min(starts, key=lambda point: np.square(remembered(point)).sum())
    if not slopes(start).any():
        return np.asarray(start)
    options = {"max_nfev": _MAX_STEPS, "ftol": 1e-3, "xtol": 1e-3} | options
    best = scipy.optimize.least_squares(remembered, start, slopes, bounds=(0, 1), **options)
    return np.asarray(best.x)


def fit_counts(
    agent: Model,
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
    bounds, rng = bounds_of(agent), generator(seed)
    observed = counts(people, np.arange(len(task.stimuli)))
    shown = rng.permutation(np.flatnonzero(task.is_shown))
    trial = np.tile(shown, math.ceil(N_SIMULATED_TRIALS / len(shown)))[:N_SIMULATED_TRIALS]
    stimuli = task.stimuli.take(trial)
    replay: Any = _Replay(np.random.default_rng([seed, 1]))
    low, high = np.array(list(bounds.values()), float).T

    def at(point: Floats) -> Model:
        return with_parameters(agent, dict(zip(bounds, low + point * (high - low), strict=True)))

    def misfits(point: Floats) -> Floats:
        replay.n_calls = 0
        noise = replay if works_on_arrays(agent) else np.random.default_rng([seed, 1])
        return _misfits(observed, counts(run_agent(at(point), stimuli, noise), trial))

    if from_middle:
        middle = np.full((1, len(bounds)), 0.5)
        return at(_least_squares(misfits, middle, method="dogbox", max_nfev=10, ftol=5e-3))
    starts = rng.uniform(0.1, 0.9, (_STARTS_PER_PARAMETER * len(bounds) + 8, len(bounds)))
    return at(_least_squares(misfits, starts))


def fit_bounds(agent: Model, behavior: Behavior, subset: str, seed: int) -> Model:
    """Return a copy of an agent fitted to the histograms of ``compare``. See ``fit``."""
    bounds = bounds_of(agent)
    if not bounds or not isinstance(agent, Agent):
        what = "this is not an agent with free parameters"
        raise refuse(what, 'Give it an act method and, for example, bounds = {"gain": (0.2, 1.5)}')
    contents = people_to_fit(behavior)
    task, people = histograms.Task.of(contents.trials, subset), TrialArrays.of(contents)
    observed = _counts(task, people, np.arange(len(task.stimuli)), list(histograms.EDGES))
    middle = with_parameters(agent, {name: sum(ends) / 2 for name, ends in bounds.items()})
    run = run_agent(middle, task.stimuli.take(np.flatnonzero(task.is_shown)), generator(seed))
    times = [name for name in histograms.TIME_MEASURES if not np.isnan(run.measure(name)).all()]
    names = [name for name in (*histograms.ACTION_MEASURES, *times) if observed[name].any()]
    if not names:
        what = f"the {task.label} have no recorded movement, and no times that this agent predicts"
        raise refuse(what, "Fit it to trials in which people could turn the object")
    return fit_counts(agent, task, people, partial(_counts, task, names=names), seed)


def _own_fit(agent: Any, behavior: Behavior, **options: object) -> Agent:
    taken = inspect.signature(agent.fit).parameters
    takes_any = any(option.kind is option.VAR_KEYWORD for option in taken.values())
    result = agent.fit(behavior, **{k: v for k, v in options.items() if takes_any or k in taken})
    if not isinstance(result, Agent):
        raise refuse("the agent's fit method returned no agent", "Make it return a fitted copy")
    return result


def _inside_own_fit(agent: Agent) -> bool:
    """Return whether a ``fit`` method of the agent's class is among the present callers.

    A flag would not do: the user may have called that method directly, and it must not run twice.
    """
    methods = (getattr(kind, "fit", None) for kind in type(agent).__mro__)
    codes = {getattr(inspect.unwrap(method), "__code__", None) for method in methods if method}
    return any(
        frame.f_code in codes
        or (frame.f_code is _own_fit.__code__ and type(frame.f_locals["agent"]) is type(agent))
        for frame, _ in traceback.walk_stack(inspect.currentframe())
    )


def fit(agent: Model, behavior: Behavior, *, subset: str = "correct_match", seed: int = 0) -> Model:
    """Return a copy of ``agent`` fitted to a group, or to ``behavior.filter(participant=...)``.

    An agent with a ``fit`` method is fitted by that. Any other, and one whose ``fit`` calls this
    function, declares ``bounds = {"gain": (0.2, 1.5)}`` and has an attribute for each parameter.
    Their present values play no part. The fit matches accuracy, the share of first actions that
    go the shorter way, and at each disparity the histograms of ``compare``, times included if the
    agent gives them. It runs the agent on 6,000 trials up to 20 times for each parameter, so
    ``act`` should work on whole columns.
    """
    if hasattr(agent, "fit") and not _inside_own_fit(agent):
        return cast("Model", _own_fit(independent_copy(agent), behavior, subset=subset, seed=seed))
    return fit_bounds(independent_copy(agent), behavior, subset, seed)


def is_free(agent: Agent) -> bool:
    """Return whether an agent has anything to fit."""
    return hasattr(agent, "fit") or bool(bounds_of(agent))


def fitted(agent: Agent, behavior: Behavior, subset: str, seed: int) -> Agent:
    """Return the agent fitted, or as it is if it has nothing to fit."""
    return fit(agent, behavior, subset=subset, seed=seed) if is_free(agent) else agent
