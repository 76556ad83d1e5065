"""Response times for an agent without a clock, as Khazoum et al. 2025 propose."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays
from vrbehavior.errors import refuse
from vrbehavior.modeling import fitting, histograms
from vrbehavior.modeling.agent import Acts, Agent, Stimuli
from vrbehavior.modeling.agents.clocks import nonnegative_fit
from vrbehavior.modeling.registry import named_agent
from vrbehavior.modeling.running import run_agent
from vrbehavior.stimuli.trial_lists import generator

_REPEATS = 20


@dataclass(frozen=True)
class TimedAgent:
    """Gives an agent, or a shipped one by name, the time ``base_s + per_action_s * n_actions``."""

    agent: str | Agent
    base_s: float = 2.0
    per_action_s: float = 1.5

    def _inner(self) -> Agent:
        return named_agent(self.agent) if isinstance(self.agent, str) else self.agent

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``."""
        run = run_agent(self._inner(), Stimuli.of(stimuli), rng)
        responses = pd.DataFrame(run.trials)[["response_match", "steps"]]
        rt_s = self.base_s + self.per_action_s * run.trials["n_actions"]
        actions = pd.DataFrame({"stimulus": run.trial_of_action, **run.actions})
        return responses.assign(rt_s=rt_s), actions.drop(columns=["onset_s", "offset_s"])

    def fit(self, behavior: Behavior, *, subset: str = "correct_match", seed: int = 0) -> Self:
        """Fit the agent, and then regress people's times on its mean actions in their trials."""
        agent = fitting.fitted(self._inner(), behavior, subset, seed)
        contents = fitting.people_to_fit(behavior)
        task, people = histograms.Task.of(contents.trials, subset), TrialArrays.of(contents)
        counted = np.flatnonzero(task.scored(people.measure("correct")))
        rt_s = people.measure("rt_s")[counted]
        if np.isnan(rt_s).all():
            raise refuse(f"none of the {task.label} has a response time", "Fit it to people's data")
        run = run_agent(agent, task.stimuli.take(counted).repeated(_REPEATS), generator(seed))
        n_actions = run.trials["n_actions"].reshape(_REPEATS, -1).mean(axis=0)
        base_s, each_s = nonnegative_fit(rt_s, n_actions)
        return replace(self, agent=agent, base_s=base_s, per_action_s=each_s)
