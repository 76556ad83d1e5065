"""Fit an aligner in steps: its policy, how people differ in readiness, and then its clock."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.errors import DataWarning, counted, refuse
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agents import clock_fit, loads, readiness
from vrbehavior.modeling.agents.clock import AlignerClock, Clock, unknown_times
from vrbehavior.modeling.agents.clock_fit import Waits
from vrbehavior.modeling.agents.policy import DefaultPolicy, Percepts, chance_of_same
from vrbehavior.modeling.choosing import Pairs
from vrbehavior.modeling.fitting.estimates import Estimates, with_the_rest_unfitted
from vrbehavior.modeling.fitting.problems import Problem, context_of
from vrbehavior.modeling.likelihood.parts import PARTS, Observed
from vrbehavior.modeling.parameters import (
    Bounds,
    bounds_of,
    bounds_of_parts,
    values_of,
    with_parameters,
)

if TYPE_CHECKING:
    from vrbehavior.modeling.agents.aligner import AlignerAgent

Aligner = TypeVar("Aligner", bound="AlignerAgent")

# Only trials with a stick bear on these.
_OF_TURNING = set(DefaultPolicy.bounds) - {"criterion", "lapse_rate"}


def _as_people_saw(agent: "AlignerAgent", observed: Observed) -> tuple[Pairs, Percepts]:
    """Return the pairs and their percepts with the stick that people had, whatever its own."""
    pairs = Pairs.of(observed.stimuli, agent)
    return pairs, replace(agent, stick=None).perceive(pairs.stimuli)


def _readable(agent: "AlignerAgent", observed: Observed) -> Observed:
    """Return the trials of which the agent can read every picture, and say how many it cannot."""
    pairs = Pairs.of(observed.stimuli, agent)
    reasons = agent.perceive(pairs.stimuli).reasons(pairs.trial)
    if reasons.isna().all():
        return observed
    first = reasons.dropna().iloc[0]
    if reasons.notna().all():
        what = f"the agent cannot read the pictures of any trial. In the first, {first}"
        raise refuse(what, "For letters, hands or polygons, use the agent flat-aligner")
    message = (
        f"The fit leaves out {counted(reasons.count(), 'trial')} whose pictures the agent cannot "
        f"read. In the first, {first}."
    )
    warnings.warn(message, DataWarning, stacklevel=4)
    return observed.only(reasons.isna().to_numpy())


def _fit_answers(agent: Aligner, bounds: Bounds, observed: Observed) -> tuple[Aligner, Estimates]:
    """Fit the answers of people who could not turn the object, for which there is a formula."""
    pairs, percepts = _as_people_saw(agent, observed)

    def chances(agent: Aligner) -> Floats:
        return pairs.chance_of_being_right(chance_of_same(agent, percepts))

    correct = observed.outcomes["answer"]
    known = ~np.isnan(correct + chances(agent))
    if not known.any() or not bounds:
        return agent, {}

    def of_trials(agent: Aligner) -> Floats:
        return PARTS["answer"].floored(np.abs(1 - correct - chances(agent))[known])

    problem = Problem.exact(agent, bounds, of_trials, observed.only(known).person)
    return problem.solve(np.full((1, len(bounds)), 0.5), context_of(observed))


def _fit_default_policy(agent: Aligner, observed: Observed, seed: int) -> tuple[Aligner, Estimates]:
    has_stick, percepts = observed.stimuli["has_stick"], _as_people_saw(agent, observed)[1]
    bounds = dict(bounds_of(agent)) | loads.bounds_of(agent, "noise", percepts.trial_loads)
    if not has_stick.all():
        bounds["no_stick_imagery_noise"] = (0, 0.6)
    if not has_stick.any():
        bounds = {name: bounds[name] for name in bounds if name not in _OF_TURNING}
        if agent.has_formula:
            return _fit_answers(agent, bounds, observed)
    # How people differ only widens the threshold, so first all its spread is fitted as one.
    alike = replace(agent, readiness=0, readiness_spread=0, stick=None, clock=unknown_times)
    alike, estimates = fitting.fit_named(alike, bounds, observed, seed, from_middle=True)
    if "tolerance_spread" not in bounds:
        return with_parameters(agent, values_of(alike, bounds)), estimates
    whole, context = estimates["tolerance_spread"], context_of(observed)
    acted = _acted(observed, Pairs.of(observed.stimuli, agent))
    split, of_spreads = readiness.split_spread(alike, percepts, acted, whole, context)
    return replace(split, stick=agent.stick, clock=agent.clock), estimates | of_spreads


def _acted(observed: Observed, pairs: Pairs) -> Floats:
    return np.where(pairs.is_choice, np.nan, observed.outcomes["n_actions"].clip(0, 1))[pairs.trial]


def _waits_and_readiness(
    agent: "AlignerAgent", observed: Observed
) -> tuple[dict[str, Waits], Floats]:
    pairs, percepts = _as_people_saw(agent, observed)
    effort = readiness.expected_effort(
        agent, pairs, percepts, getattr(agent.clock, "angle_power", 1)
    )
    waits = clock_fit.waits_of(observed, effort)
    return waits, readiness.estimates(agent, percepts, _acted(observed, pairs))


def _fit_clock(agent: "AlignerAgent", observed: Observed) -> tuple[Clock | None, Estimates]:
    assert agent.clock is None or isinstance(agent.clock, Clock)
    if agent.policy is not None:
        return clock_fit.fit_phases(agent.clock, observed)
    waits, each = _waits_and_readiness(agent, observed)
    clock = agent.clock or AlignerClock()
    return clock_fit.fit_with_paces(clock, waits, each, context_of(observed))


def fitted(agent: Aligner, observed: Observed, seed: int) -> Aligner:
    """Do what ``AlignerAgent.fit`` describes."""
    observed, estimates = _readable(agent, observed), Estimates()
    if agent.policy is None:
        agent, estimates = _fit_default_policy(agent, observed, seed)
    if agent.clock is None or isinstance(agent.clock, Clock):
        clock, of_clock = _fit_clock(agent, observed)
        agent = replace(agent, clock=clock or (agent.policy and agent.clock))
        estimates |= of_clock
    of_own_parts = bounds_of_parts(agent, "policy", "clock")
    agent, of_parts = fitting.fit_named(agent, of_own_parts, observed, seed)
    return with_the_rest_unfitted(agent, estimates | of_parts)


def participants(agent: "AlignerAgent", observed: Observed, person: Integers) -> pd.DataFrame:
    """Do what ``AlignerAgent.estimate_participants`` describes."""
    observed, clock = _readable(agent, observed), agent.clock or AlignerClock()
    stimuli = observed.stimuli.assign(person=person[observed.stimuli.index])
    waits, each = _waits_and_readiness(agent, replace(observed, stimuli=stimuli))
    estimates = {"readiness": each}
    if isinstance(clock, Clock):
        estimates = {"pace": clock_fit.estimated_paces(clock, waits, len(each))} | estimates
    return pd.DataFrame(estimates).reindex(range(person.max() + 1))
