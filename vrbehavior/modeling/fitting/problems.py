"""One search for some of an agent's parameters, of which a fit may hold several."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Self, TypeVar

import numpy as np
import scipy.stats

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.errors import refuse
from vrbehavior.modeling.fitting.blurred import BlurredLikelihood
from vrbehavior.modeling.fitting.estimates import Estimates, estimates_at, rough_estimates
from vrbehavior.modeling.fitting.searches import ExactSearch, Prior, Search, SimulatedSearch
from vrbehavior.modeling.likelihood.formula import by_formula, has_formula
from vrbehavior.modeling.likelihood.parts import Observed
from vrbehavior.modeling.parameters import Bounds, values_of, with_parameters
from vrbehavior.stats.grouping.tables import Row
from vrbehavior.stimuli.trial_lists import generator

Model = TypeVar("Model")

_N_RUNS = {True: 16, False: 8}  # of each trial, by whether the estimates matter or only predictions

_wants_intervals = ContextVar("wants_intervals", default=True)


@contextmanager
def without_intervals() -> Iterator[None]:
    """Skip the intervals of every fit inside, as when only its predictions are wanted."""
    token = _wants_intervals.set(False)
    try:
        yield
    finally:
        _wants_intervals.reset(token)


def context_of(observed: Observed) -> Row:
    """Return the columns that say what a fit rests on."""
    size = {"n_participants": observed.person.max() + 1, "n_trials": len(observed)}
    return size | {"is_simulated": observed.is_simulated}


def at_point(model: Model, bounds: Bounds, point: Floats) -> Model:
    """Return a copy with the parameters at a point of the unit cube that stands for ``bounds``."""
    values = [low + x * (high - low) for x, (low, high) in zip(point, bounds.values(), strict=True)]
    return with_parameters(model, dict(zip(bounds, values, strict=True)))


def point_of(model: object, bounds: Bounds) -> Floats:
    """Return the point of the unit cube that is nearest to a model's present values."""
    low, high = np.array(list(bounds.values()), float).T
    values = np.array(list(values_of(model, bounds).values()))
    return np.asarray((values - low) / (high - low)).clip(0, 1)


def spread_points(n_free: int, n_points: int, seed: int) -> Floats:
    """Return points (point, parameter) that cover the middle 80% of every range evenly."""
    design = scipy.stats.qmc.LatinHypercube(n_free, seed=generator(seed))
    return np.asarray(0.1 + 0.8 * design.random(n_points))


@dataclass(frozen=True)
class Problem(Generic[Model]):
    """Some parameters of a model, and the likelihood that is to be maximised over them."""

    model: Model
    bounds: Bounds
    search: Search
    person: Integers  # the participant of each unit of the likelihood, from 0

    @classmethod
    def exact(
        cls, model: Model, bounds: Bounds, of_units: Callable[[Model], Floats], person: Integers
    ) -> Self:
        """Take a formula, which gives a model's log likelihood of each trial or participant."""
        search = ExactSearch(lambda point: of_units(at_point(model, bounds, point)))
        return cls(model, bounds, search, person)

    @classmethod
    def of_agent(cls, agent: Any, bounds: Bounds, observed: Observed, seed: int) -> Self:
        """Take an agent's own formula if it has one, and otherwise its simulations."""
        if has_formula(agent):

            def of_trials(model: Any) -> Floats:
                parts = by_formula(model, observed.stimuli, observed.outcomes)
                return np.asarray(np.nansum(list(parts.values()), axis=0))

            return cls.exact(agent, bounds, of_trials, observed.person)
        at = partial(at_point, agent, bounds)
        likelihood = BlurredLikelihood(
            at, len(bounds), observed, seed, _N_RUNS[_wants_intervals.get()]
        )
        if not len(likelihood.counts):
            raise refuse(
                "there is nothing to fit the agent to: these trials have no answers, actions or "
                "times of a kind that the agent gives",
                "Use trials with answers or recorded movement, or an agent that predicts times",
            )
        return cls(agent, bounds, SimulatedSearch(likelihood, len(bounds)), observed.person)

    def solve(self, starts: Floats, context: Row) -> tuple[Model, Estimates]:
        """Return the model at the maximum, and what the data say of each parameter."""
        found = self.search.maximum(starts, Prior())
        point, estimates = found.point, rough_estimates(self.bounds, found)
        if _wants_intervals.get():
            curvature = self.search.curvature(point)
            point = curvature.point
            estimates = estimates_at(self.bounds, found, curvature, self.person, context)
        fitted = at_point(self.model, self.bounds, point)
        idle = [name for name, row in estimates.items() if not row.get("has_effect", True)]
        return with_parameters(fitted, values_of(self.model, idle)), estimates
