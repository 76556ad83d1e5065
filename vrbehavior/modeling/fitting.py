"""Fit any agent that declares its parameters, by simulation with fixed random numbers."""

import copy
import inspect
import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import scipy.optimize

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.errors import refuse
from vrbehavior.modeling import histograms
from vrbehavior.modeling.agent import Agent
from vrbehavior.modeling.parameters import bounds_of, with_parameters
from vrbehavior.modeling.running import Columns, run_agent
from vrbehavior.stimuli.trial_lists import generator

N_SIMULATED_TRIALS = 6000

_STARTS_PER_PARAMETER = 4
_MAX_STEPS = 14
_PROBE = 0.04  # of a parameter's range: wide enough to move many trials across a bin's edge
_ANSCOMBE = 3 / 8  # the square root of a count plus this has nearly constant variance

Model = TypeVar("Model", bound=Agent)


def people_to_fit(behavior: Behavior) -> Contents:
    """The tables of the trials in which people could act, or of all trials if none could."""
    if not isinstance(behavior, Behavior):
        what = f"this needs a Behavior, not a {type(behavior).__name__}"
        raise refuse(what, "Pass the result of analyze(study)")
    has_trace = contents_of(behavior).trials["has_trace"]
    if has_trace.any() and not has_trace.all():
        behavior = behavior.filter(has_trace, reason="no movement was recorded")
    return contents_of(behavior)


def _counts(task: histograms.Task, values: Columns, trial: Integers) -> dict[str, Floats]:
    scored, n_cells = task.scored(values, trial), len(task.disparities_deg)
    cell = task.disparity[trial[scored]]
    counts = {
        name: histograms.tally(name, values[name][scored], cell, n_cells)
        for name in histograms.EDGES
    }
    flags = {
        "correct": values["correct"][task.is_shown[trial]],
        "shorter_way": values["shorter_way"][scored],
    }
    return counts | {
        name: np.array([[(flag == 0).sum(), (flag == 1).sum()]], float)
        for name, flag in flags.items()
    }


def _misfits(people: dict[str, Floats], agent: dict[str, Floats], names: list[str]) -> Floats:
    """Differences of root counts, whose squares sum to a chi-square (Freeman and Tukey 1950)."""
    parts = []
    for name in names:
        total = people[name].sum(axis=-1, keepdims=True)
        expected = total * np.nan_to_num(histograms.shares(agent[name]))
        parts.append((np.sqrt(expected + _ANSCOMBE) - np.sqrt(people[name] + _ANSCOMBE)).ravel())
    return np.concatenate(parts)


def _least_squares(misfits: Callable[[Floats], Floats], starts: Floats) -> Floats:
    """From the best of some points in the unit cube. Slopes are taken over a wide step."""
    latest: dict[bytes, Floats] = {}

    def remembered(point: Floats) -> Floats:
        if point.tobytes() not in latest:
            latest[point.tobytes()] = misfits(point)
        return latest[point.tobytes()]

    def slopes(point: Floats) -> Floats:
        steps = np.diag(np.where(point < 0.5, _PROBE, -_PROBE))
        return np.column_stack(
            [(misfits(point + step) - remembered(point)) / step.sum() for step in steps]
        )

    start = min(starts, key=lambda point: np.square(remembered(point)).sum())
    if not slopes(start).any():
        return np.asarray(start)
    best = scipy.optimize.least_squares(
        remembered, start, slopes, bounds=(0, 1), max_nfev=_MAX_STEPS, ftol=1e-3, xtol=1e-3
    )
    return np.asarray(best.x)


def fit(agent: Model, behavior: Behavior, *, subset: str = "correct_match", seed: int = 0) -> Model:
    """A copy of ``agent`` whose parameters fit a group, or ``behavior.filter(participant=...)``.

    The agent declares them as ``bounds = {"gain": (0.2, 1.5)}``, and has an attribute for each.
    Their present values play no part. The fit matches accuracy, the share of first actions that
    go the shorter way, and at each disparity the histograms of ``compare``, times included if the
    agent gives them. It runs the agent on 6,000 trials up to 20 times for each parameter, so
    ``act`` should work on whole columns.
    """
    bounds = bounds_of(agent)
    if not bounds or not isinstance(agent, Agent):
        what = "this is not an agent with free parameters"
        raise refuse(what, 'Give it an act method and, for example, bounds = {"gain": (0.2, 1.5)}')
    contents, rng = people_to_fit(behavior), generator(seed)
    task = histograms.Task.of(contents.trials, subset)
    values = histograms.measures_of(histograms.run_of(contents), task.stimuli)
    people = _counts(task, values, np.arange(len(task.stimuli)))
    shown = rng.permutation(np.flatnonzero(task.is_shown))
    trial = np.tile(shown, math.ceil(N_SIMULATED_TRIALS / len(shown)))[:N_SIMULATED_TRIALS]
    stimuli = task.stimuli.take(trial).reset_index(drop=True)
    low, high = np.array(list(bounds.values()), float).T

    def at(point: Floats) -> Model:
        return with_parameters(agent, dict(zip(bounds, low + point * (high - low), strict=True)))

    def counts_at(point: Floats) -> dict[str, Floats]:
        run = run_agent(at(point), stimuli, np.random.default_rng([seed, 1]))
        return _counts(task, histograms.measures_of(run, stimuli), trial)

    starts = rng.uniform(0.1, 0.9, (_STARTS_PER_PARAMETER * len(bounds) + 8, len(bounds)))
    given = counts_at(starts[0])
    times = [name for name in histograms.TIME_MEASURES if given[name].any()]
    names = [name for name in (*histograms.ACTION_MEASURES, *times) if people[name].any()]
    if not names:
        what = f"the {task.label} have no recorded movement, and no times that this agent predicts"
        raise refuse(what, "Fit it to trials in which people could turn the object")
    names += ["correct", "shorter_way"]
    return at(_least_squares(lambda point: _misfits(people, counts_at(point), names), starts))


def is_free(agent: Agent) -> bool:
    """Whether ``fitted`` can change an agent."""
    return hasattr(agent, "fit") or bool(bounds_of(agent))


def fitted(agent: Agent, behavior: Behavior, subset: str, seed: int) -> Agent:
    """By the agent's own ``fit``, or else by its ``bounds``. One with neither stays as it is."""
    if not hasattr(agent, "fit"):
        return fit(agent, behavior, subset=subset, seed=seed) if is_free(agent) else agent
    taken = inspect.signature(agent.fit).parameters
    options = {"subset": subset, "seed": seed}
    # A copy keeps a fit method that changes its own agent from carrying one fit into the next.
    result = copy.copy(agent).fit(behavior, **{k: v for k, v in options.items() if k in taken})
    if not isinstance(result, Agent):
        raise refuse("the agent's fit method returned no agent", "Make it return a fitted copy")
    return result
