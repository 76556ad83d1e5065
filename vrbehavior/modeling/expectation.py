"""What an agent is expected to do in each trial: its chances of each answer, and its mean time."""

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.data import choices, schema
from vrbehavior.modeling.agent import Agent, column
from vrbehavior.modeling.choosing import Pairs
from vrbehavior.modeling.running import run_agent
from vrbehavior.modeling.simulation import repeated
from vrbehavior.stimuli.trial_lists import generator

_RUNS_OF_A_TRIAL, _RUNS_IN_ALL = (20, 400), 400_000


def filled_in(stimuli: pd.DataFrame) -> pd.DataFrame:
    """Return stimuli with all the columns of ``Agent.act``. By default there is no stick."""
    absent = dict.fromkeys(("target_deg", "movable_deg", "disparity_deg", "is_match"), np.nan)
    absent |= {"has_stick": False, "person": 0}
    stimuli = stimuli.assign(**{name: x for name, x in absent.items() if name not in stimuli})
    return stimuli.reset_index(drop=True)


def table_of(pairs: Pairs, same: Floats, p_correct: Floats, rt_s: Floats) -> pd.DataFrame:
    """Return the columns of ``expected``, given each pair's chance of being called the same."""
    p_match = pairs.by_alternative(same)
    table = pd.DataFrame({"p_match": np.where(pairs.is_choice, np.nan, p_match[:, 0])})
    if pairs.is_choice.any():
        for number, values in enumerate(p_match.T, 1):
            table[f"p_match_{number}"] = np.where(pairs.is_choice, values, np.nan)
        table["choice"] = choices.as_text(pairs.likeliest(same) & pairs.is_choice[:, None])
    is_known = ~np.isnan(pairs.by_alternative(column(pairs.stimuli, "is_match"))[:, 0])
    return table.assign(p_correct=np.where(is_known, p_correct, np.nan), rt_s=rt_s)


def by_running(agent: Agent, stimuli: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return the columns of ``expected`` as means over the runs that gave an answer."""
    pairs = Pairs.of(stimuli, agent)
    n_runs = int(np.clip(_RUNS_IN_ALL // len(stimuli), *_RUNS_OF_A_TRIAL))
    run, n = (
        run_agent(agent, repeated(stimuli, n_runs), generator(seed)).trials,
        pairs.matches.shape[1],
    )
    chosen = choices.as_flags(run["choice"], n) if pairs.is_choice.any() else np.zeros((1, 1), bool)
    is_answered = ~np.isnan(run["response_match"]) | chosen.any(axis=1)

    def mean(values: Floats) -> Floats:
        answered = pd.DataFrame(np.where(is_answered, values, np.nan).reshape(n_runs, -1))
        return answered.mean().to_numpy(float)

    same = np.column_stack([mean(np.fmax(run["response_match"], x)) for x in chosen.T * 1.0])
    table = table_of(pairs, same[pairs.is_offered], mean(run["correct"]), mean(run["rt_s"]))
    table = table.assign(steps=mean(run["steps"]), n_actions=mean(run["n_actions"]))
    reason = pd.Series(run.get("reason", ()), dtype=schema.TEXT).reindex(table.index)
    return table.assign(reason=reason.where(np.isnan(same[:, 0])))


def expected(agent: Agent, stimuli: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Return a row for each stimulus, from the agent's ``expected`` method or else from its runs.

    The columns are ``p_match`` (for choice trials, ``p_match_1`` and so on, and ``choice``),
    ``p_correct``, the mean ``rt_s``, and the ``reason`` for no answer. From runs, ``p_match_1`` is
    the chance of choosing the first alternative, and the mean ``steps`` and ``n_actions`` follow.
    """
    own = getattr(agent, "expected", None)
    return own(filled_in(stimuli)) if callable(own) else by_running(agent, filled_in(stimuli), seed)
