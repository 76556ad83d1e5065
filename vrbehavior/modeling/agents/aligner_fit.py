"""Fit an aligner in steps: its policy, how people differ in readiness, and then its clock."""

from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agent import name_of
from vrbehavior.modeling.agents import clock_fit, loads, readiness
from vrbehavior.modeling.agents.clock import AlignerClock, Clock, Effort, unknown_times
from vrbehavior.modeling.agents.clock_fit import Waits
from vrbehavior.modeling.agents.percepts import Percepts
from vrbehavior.modeling.agents.policy import chance_of_same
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
from vrbehavior.modeling.simulation import repeated
from vrbehavior.modeling.unread import left_out
from vrbehavior.stimuli.trial_lists import generator

if TYPE_CHECKING:
    from vrbehavior.modeling.agents.aligner import AlignerAgent

Aligner = TypeVar("Aligner", bound="AlignerAgent")

_RUNS_FOR_EFFORT = 20
_OF_THESE_SHAPES = (
    "This interval treats the study's shapes and pictures as fixed, so it does not show that the "
    "effect holds for others. vb.compare_items scores an agent on held-out shapes."
)


def _as_people_saw(agent: "AlignerAgent", observed: Observed) -> tuple[Pairs, Percepts]:
    """Return the pairs and their percepts with the stick that people had, whatever its own."""
    pairs = Pairs.of(observed.stimuli, agent)
    return pairs, replace(agent, stick=None).perceive(pairs.stimuli)


def _readable(agent: "AlignerAgent", observed: Observed) -> Observed:
    """Return the trials of which the agent can read every picture, and say how many it cannot."""
    pairs = Pairs.of(observed.stimuli, agent)
    reasons = agent.perceive(pairs.stimuli).reasons(pairs.trial)
    is_unread = left_out(reasons, name_of(agent), "fit")
    return observed.only(~is_unread) if is_unread.any() else observed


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
    bounds = dict(bounds_of(agent)) | loads.ranges_of(agent, "noise", percepts.trial_loads)
    if not has_stick.all():
        bounds["no_stick_imagery_noise"] = (0, 0.6)
    if not has_stick.any():
        bounds = {name: bounds[name] for name in bounds if name not in agent.need_a_stick}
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


def _effort_in_runs(agent: "AlignerAgent", stimuli: pd.DataFrame, angle_power: float) -> Effort:
    """Return each trial's mean effort under a policy that has no formula."""
    runs = repeated(stimuli, _RUNS_FOR_EFFORT).reset_index(drop=True)
    responses = replace(agent, stick=None, clock=unknown_times).act(runs, generator(0))[0]
    numbers = responses.select_dtypes(["number", "bool"]).astype(float)
    means = numbers.groupby(np.arange(len(runs)) % len(stimuli)).mean()
    return Effort.of(stimuli, means, angle_power)


def _fit_clock(agent: "AlignerAgent", observed: Observed) -> tuple[Clock | None, Estimates]:
    assert agent.clock is None or isinstance(agent.clock, Clock)
    clock = agent.clock or AlignerClock()
    if agent.policy is None:
        waits, each = _waits_and_readiness(agent, observed)
    elif observed.stimuli["has_stick"].any():
        return clock_fit.fit_phases(agent.clock, observed)
    else:
        effort = _effort_in_runs(agent, observed.stimuli, clock.angle_power)
        waits, each = clock_fit.waits_of(observed, effort), np.zeros(observed.person.max() + 1)
    return clock_fit.fit_with_paces(clock, waits, each, context_of(observed))


def _with_caveats(estimates: Estimates) -> Estimates:
    """Say of each load's interval what it does not cover."""
    return estimates | {
        name: row | {"note": f"{row['note']} {_OF_THESE_SHAPES}".strip()}
        for name, row in estimates.items()
        if name.partition("_per_")[2] in loads.USUAL and "ci_low" in row
    }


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
    return with_the_rest_unfitted(agent, _with_caveats(estimates) | of_parts)


def participants(agent: "AlignerAgent", observed: Observed, person: Integers) -> pd.DataFrame:
    """Do what ``AlignerAgent.estimate_participants`` describes."""
    observed, clock = _readable(agent, observed), agent.clock or AlignerClock()
    stimuli = observed.stimuli.assign(person=person[observed.stimuli.index])
    waits, each = _waits_and_readiness(agent, replace(observed, stimuli=stimuli))
    estimates = {"readiness": each}
    if isinstance(clock, Clock):
        estimates = {"pace": clock_fit.estimated_paces(clock, waits, len(each))} | estimates
    return pd.DataFrame(estimates).reindex(range(person.max() + 1))
