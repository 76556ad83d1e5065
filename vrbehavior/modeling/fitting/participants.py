"""Each participant's own parameters, drawn toward the group's, as a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.files import PathLike
from vrbehavior._utils.natural_order import natural_order
from vrbehavior._utils.parallel import run_each
from vrbehavior.data import schema, selection
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.errors import quoted, refuse
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agent import Agent, name_of
from vrbehavior.modeling.fitting.estimates import informed_parameters
from vrbehavior.modeling.fitting.pooling import pooled, pooled_estimates
from vrbehavior.modeling.fitting.problems import Problem, point_of
from vrbehavior.modeling.fitting.searches import RANGE_PRECISION, Prior
from vrbehavior.modeling.likelihood.parts import Observed, check_behavior
from vrbehavior.modeling.parameters import Bounds, free_bounds, parameters_of
from vrbehavior.modeling.pictures import file_columns, with_pictures
from vrbehavior.modeling.registry import as_agent
from vrbehavior.stats.display.result import Result
from vrbehavior.stimuli.trial_lists import generator

Outcome = TypeVar("Outcome")


def fit_participants(
    agent: str | Agent,
    behavior: Behavior,
    *,
    by: str | Sequence[str] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    images: PathLike | None = None,
) -> Result:
    """Estimate each participant's own parameters, with partial pooling.

    The agent is fitted to the group, and then to each participant. Each estimate is drawn toward
    the mean of that setup, the more the less its trials say (empirical Bayes). To test groups, hand
    the table to ``vb.stats``: ``vb.stats.anova(table, "pace", within=None, between="group")``.

    The aligners estimate two parameters, and hold the others as they are. A participant with a pace
    of 1.2 waits a fifth longer than the agent does. One with a readiness of 1 turns the object for
    an angle that is e (2.7) times smaller.

    Parameters
    ----------
    agent : str or Agent
        Any agent with free parameters, or its name.
    behavior : Behavior
        People's trials and actions, from ``analyze``.
    by : str or list of str, optional
        Columns such as ``"session"``, to get a row at each of their levels.
    seed : int, default 0
        The seed of the simulations.
    n_jobs : int, optional
        How many processes share the work. The default is all cores. The numbers are the same.
    images : str or path, optional
        The folder that holds the pictures which the trials name. The default is that of the logs.

    Returns
    -------
    Result
        A row for each ``participant`` and ``setup``, with the agent's parameters (for an aligner,
        ``pace`` and ``readiness``) and ``n_trials``. A parameter that the data do not inform is
        missing. The table keeps the columns that are constant within a row, such as a group.
        ``trial`` numbers the rows, so that ``vb.Study`` accepts the table.

    Examples
    --------
    The estimated and the true pace of two simulated participants:

    >>> import vrbehavior as vb
    >>> trials = vb.modeling.balanced_trials(96).assign(participant=["P1", "P2"] * 48)
    >>> simulated = vb.modeling.simulate("aligner", trials)
    >>> table = vb.modeling.fit_participants("aligner", simulated)
    >>> table["pace"].round(1).tolist(), simulated.trials["true_pace"][:2].round(1).tolist()
    ([1.0, 0.6], [1.0, 0.6])
    """
    model, behavior = as_agent(agent), with_pictures(behavior, images)
    table = participant_table(model, behavior, by)
    if table is None and fitting.is_free(model):
        table = participant_table(_ByFitting(model, seed, n_jobs), behavior, by)
    if table is None:
        what = f"the agent {quoted(name_of(model))} has no free parameters to estimate"
        remedy = (
            "Use an agent such as 'aligner' or 'corrective'. If this is your own agent, list its "
            'parameters and their limits in its class, as in bounds = {"gain": (0.2, 1.5)}'
        )
        raise refuse(what, remedy)
    return Result(table)


def _near_own_maximum(
    group: Agent, bounds: Bounds, observed: Observed, person: Integers, seed: int, who: int
) -> tuple[Floats, Floats]:
    """Return one participant's log likelihood as a quadratic about the group's parameters."""
    if not (person == who).any():
        return np.zeros((len(bounds), len(bounds))), np.zeros(len(bounds))
    search = Problem[Agent].of_agent(group, bounds, observed.only(person == who), seed).search
    centre = point_of(group, bounds)
    point = search.maximum(centre[None], Prior(centre, RANGE_PRECISION)).point
    information = search.curvature(point).information
    return information, information @ (point - centre) + RANGE_PRECISION * (point - centre)


def _with_halves(agent: Agent, behavior: Behavior, person: Integers, seed: int, who: int) -> Floats:
    """Return what an agent's own fit gives for a participant's trials, and for each half."""
    is_own, half = person == who, generator(seed).permutation(len(person)) % 2
    chosen = (is_own, is_own & (half == 0), is_own & (half == 1))
    fits = (fitting.fitted_to_some(agent, behavior, in_fit, seed) for in_fit in chosen)
    return np.array([list(parameters_of(each).values()) for each in fits])


@dataclass(frozen=True)
class _ByFitting:
    """Estimates the participants of an agent that has no method for that."""

    agent: Agent
    seed: int
    n_jobs: int | None

    def estimate_participants(self, behavior: Behavior, person: Integers) -> pd.DataFrame:
        group = fitting.fitted(self.agent, behavior, "all", self.seed)
        fitting.warn_of_unknowns(group)
        every, values = free_bounds(group), informed_parameters(group)
        if not every:
            return self._by_halves(behavior, person, list(values))
        table = pd.DataFrame(np.nan, range(person.max() + 1), list(every))
        if bounds := {name: every[name] for name in every if not np.isnan(values.get(name, 0))}:
            table[list(bounds)] = self._by_likelihood(group, bounds, Observed.of(behavior), person)
        return table

    def _for_each(self, function: Callable[[int], Outcome], person: Integers) -> list[Outcome]:
        everyone = range(person.max() + 1)
        return list(run_each(function, everyone, "Fitting the participants", self.n_jobs))

    def _by_likelihood(
        self, group: Agent, bounds: Bounds, observed: Observed, person: Integers
    ) -> Floats:
        whose = person[observed.stimuli.index]
        each = partial(_near_own_maximum, group, bounds, observed, whose, self.seed)
        information, pull = map(np.array, zip(*self._for_each(each, person), strict=True))
        points = point_of(group, bounds) + pooled(information, pull, RANGE_PRECISION**-0.5)
        low, high = np.array(list(bounds.values())).T
        return np.asarray(low + (high - low) * points.clip(0, 1))

    def _by_halves(self, behavior: Behavior, person: Integers, names: list[str]) -> pd.DataFrame:
        """Without bounds there is no likelihood to search, so two halves show each fit's error."""
        each = partial(_with_halves, self.agent, behavior, person, self.seed)
        own, first, second = np.stack(self._for_each(each, person), axis=2)
        n_trials, table = np.bincount(person), pd.DataFrame()
        for name, estimates, gaps in zip(names, own, first - second, strict=True):
            variances = np.mean(n_trials * gaps**2 / 4) / n_trials + 1e-12
            table[name] = pooled_estimates(estimates, variances, 3 * estimates.std() + 1e-6)
        return table


def participant_table(
    agent: object, behavior: Behavior, by: str | Sequence[str] | None = None
) -> pd.DataFrame | None:
    """Return the table of an agent's ``estimate_participants``, or None if that gives nothing."""
    if not hasattr(agent, "estimate_participants"):
        return None
    check_behavior(behavior)
    setups = contents_of(behavior).trials["setup"]
    if setups.empty:
        raise refuse(
            "there are no trials to fit",
            "Loosen your filters or exclusion rules, so that some trials are left",
        )
    tables = [_of_one_setup(agent, behavior.filter(setup=x), by) for x in setups.unique()]
    if any(table.empty for table in tables):
        return None
    table = pd.concat(tables, ignore_index=True)
    table = table.take(natural_order(table, ["participant"])).reset_index(drop=True)
    return table.assign(n_trials=table.pop("n_trials"), trial=np.arange(len(table)) + 1)


def _of_one_setup(agent: Any, behavior: Behavior, by: str | Sequence[str] | None) -> pd.DataFrame:
    trials = contents_of(behavior).trials
    key = selection.column_names(trials, "participant", "setup", by)
    groups = trials.groupby(key, sort=False, dropna=False)
    person = np.asarray(groups.ngroup(), np.int64)
    estimates = pd.DataFrame(agent.estimate_participants(behavior, person))
    if estimates.empty:
        return estimates
    if len(estimates) != groups.ngroups:
        what = (
            f"the numbers of the agent's estimates ({len(estimates)}) and of participants "
            f"({groups.ngroups}) differ"
        )
        raise refuse(what, "Make its estimate_participants method return a row for each person")
    kinds = ("always", "analysed", "agent", "movable", "tracking")
    ours = {*schema.names("trials", kinds), *file_columns(trials)} - {"cohort"}
    others = [name for name in trials.columns if name not in ours and name not in key]
    constant = [name for name in others if groups[name].nunique(dropna=False).max() == 1]
    table = groups.head(1)[key + constant].dropna(axis=1, how="all")
    table = table.assign(**{str(name): values.to_numpy() for name, values in estimates.items()})
    return table.assign(n_trials=np.bincount(person))
