"""Response times for an agent without a clock, as Khazoum et al. 2025 propose."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from vrbehavior.data.behavior import Behavior
from vrbehavior.errors import refuse
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agent import Acts, Agent
from vrbehavior.modeling.agents.clock import Clock
from vrbehavior.modeling.agents.clock_fit import nonnegative_fit
from vrbehavior.modeling.fitting.estimates import estimates_of, with_estimates
from vrbehavior.modeling.likelihood.parts import Observed
from vrbehavior.modeling.parameters import parameters_of
from vrbehavior.modeling.registry import as_agent
from vrbehavior.modeling.running import checked, run_agent
from vrbehavior.modeling.simulation import repeated
from vrbehavior.stimuli.trial_lists import generator

_REPEATS = 20


@dataclass(frozen=True)
class TimedAgent:
    """Gives any agent a response time that is a base time plus a fixed time for each action.

    This is a ``Clock`` without noise. It predicts no planning, action or decision times.

    Parameters
    ----------
    agent : str or Agent
        An agent, or its name.
    base_s : float, default 2.0
        The response time of a trial without an action.
    per_action_s : float, default 1.5
        The time that each action adds.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> agent = vb.modeling.TimedAgent("oracle", base_s=1, per_action_s=0.5)
    >>> simulated = vb.modeling.simulate(agent, vb.modeling.balanced_trials(8))
    >>> simulated.trials.groupby("disparity_deg")["rt_s"].mean().tolist()
    [1.0, 1.5, 1.5, 1.5]
    """

    agent: str | Agent
    base_s: float = 2.0
    per_action_s: float = 1.5

    @cached_property
    def _inner(self) -> Agent:
        """Made once, since a new one would perceive every picture anew."""
        return as_agent(self.agent)

    @property
    def fitted_parameters(self) -> dict[str, float]:
        """Its two times, and the parameters of the inner agent."""
        return parameters_of(self.agent) | {
            "base_s": self.base_s,
            "per_action_s": self.per_action_s,
        }

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """Do the trials as the inner agent does, and add the response times.

        Parameters
        ----------
        stimuli : pandas.DataFrame
            A row for each trial, as ``Agent.act`` describes.
        rng : numpy.random.Generator
            The source of random numbers.

        Returns
        -------
        responses, actions : pandas.DataFrame
            The inner agent's two tables, with ``rt_s`` in place of any times of its own.
        """
        responses, actions = checked(self._inner.act(stimuli, rng), len(stimuli))
        off = {field.name: 0.0 for field in fields(Clock)}
        on = {"decision_s": self.base_s, "unaided_s": self.base_s, "movement_s": self.per_action_s}
        clock = Clock(**off | on | {"pace": 1.0})
        timed, moves = clock(stimuli, pd.DataFrame(responses), pd.DataFrame(actions), rng)
        if "reason" in timed:
            timed["rt_s"] = timed["rt_s"].mask(timed["reason"].notna())
        return timed, moves.drop(columns=["onset_s", "offset_s"])

    def fit(self, behavior: Behavior, *, subset: str = "all", seed: int = 0) -> Self:
        """Fit the inner agent, then regress people's times on its mean number of actions.

        Parameters
        ----------
        behavior : Behavior
            People's trials and actions, from ``analyze``.
        subset : str, default "all"
            The trials to fit, as in ``vb.stats``.
        seed : int, default 0
            The seed of the simulations.

        Returns
        -------
        TimedAgent
            A fitted copy.
        """
        agent = fitting.fitted(self._inner, behavior, subset, seed)
        observed = Observed.of(behavior, subset)
        rt_s = np.exp(observed.outcomes["time"])
        if np.isnan(rt_s).all():
            what = "none of these trials has a response time, so no times can be fitted"
            raise refuse(what, "Fit the agent to data that have the column rt_s")
        run = run_agent(agent, repeated(observed.stimuli, _REPEATS), generator(seed))
        n_actions = np.nan_to_num(run.trials["n_actions"]).reshape(_REPEATS, -1).mean(axis=0)
        if "reason" in run.trials:
            rt_s = np.where(pd.isna(run.trials["reason"][: len(rt_s)]), rt_s, np.nan)
        base_s, each_s = nonnegative_fit(rt_s, n_actions)
        fitted = replace(self, agent=agent, base_s=base_s, per_action_s=each_s)
        return with_estimates(fitted, estimates_of(agent) or {})
