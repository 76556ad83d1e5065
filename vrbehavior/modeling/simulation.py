"""Run an agent on trials, and put what it did in the tables that people's behaviour has."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior import angles, schema
from vrbehavior.behavior import Behavior
from vrbehavior.errors import refuse
from vrbehavior.files import PathLike
from vrbehavior.modeling import stimuli
from vrbehavior.modeling.agent import Agent
from vrbehavior.modeling.registry import named_agent


def _shown(trials: pd.DataFrame) -> pd.DataFrame:
    """The key and the stimulus of each trial, without anything that a person did."""
    if not isinstance(trials, pd.DataFrame):
        raise refuse("simulate needs a table of trials", "Pass study.trials, not the study")
    shown = trials.filter([*schema.KEY, "cohort", *stimuli.COLUMNS])
    defaults: dict[str, Any] = {
        "participant": "simulated",
        "trial": np.arange(len(trials)) + 1,
        "has_trace": True,
    }
    shown = shown.assign(**{name: value for name, value in defaults.items() if name not in shown})
    shown = schema.conform(shown, "trials")
    implied = pd.Series(angles.fold(shown["movable_deg"] - shown["target_deg"]))
    return shown.assign(disparity_deg=shown["disparity_deg"].fillna(implied))


def _one_run(
    agent: Agent, shown: pd.DataFrame, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    responses, actions = agent.act(shown[stimuli.COLUMNS].copy(), rng)
    if actions.empty:
        actions = pd.DataFrame({"stimulus": [], "amplitude_deg": []})
    if (
        len(responses) != len(shown)
        or "response_match" not in responses
        or not {"stimulus", "amplitude_deg"} <= set(actions)
        or not actions["stimulus"].isin(shown.index).all()
    ):
        raise refuse(
            "the agent did not return what Agent.act describes",
            "Give each stimulus a response_match, and each action a stimulus and an amplitude_deg",
        )
    actions = actions.sort_values("stimulus", kind="stable")
    stimulus = actions["stimulus"].to_numpy(np.int64)
    amplitude_deg = actions["amplitude_deg"].to_numpy(float)
    turned_deg = np.bincount(stimulus, amplitude_deg, minlength=len(shown))
    responses = responses.reset_index(drop=True)
    response_match = responses["response_match"].astype("boolean")
    trials = shown.assign(
        response_match=response_match,
        correct=(response_match == shown["is_match"]).mask(response_match.isna(), False),
        n_actions=np.bincount(stimulus, minlength=len(shown)),
        residual_deg=angles.wrap(shown["movable_deg"] + turned_deg - shown["target_deg"]).round(9),
        steps=responses.reindex(columns=["steps"])["steps"].astype("Int64"),
    )
    number = actions.groupby("stimulus").cumcount().to_numpy() + 1
    return trials, shown[schema.KEY].take(stimulus).assign(
        action=number, amplitude_deg=amplitude_deg
    )


def simulate(
    agent: str | Agent,
    trials: pd.DataFrame,
    repeats: int = 1,
    *,
    seed: int = 0,
    weights: PathLike | None = None,
) -> Behavior:
    """What a model does on the very trials that people saw.

    Parameters
    ----------
    agent
        ``"neural"``, or any ``Agent``.
    trials
        Such as ``study.trials``. Only the key, the cohort and the stimulus columns are used.
    repeats
        How many times each trial is simulated.
    weights
        For ``"neural"``: the folder or weights file of your own training run.

    Returns
    -------
    Behavior
        Its tables add ``model`` and ``repeat``, and leave the times missing. A failed trial has no
        ``response_match``, and is not ``correct``.
    """
    if repeats < 1:
        raise refuse(f"repeats is {repeats}", "Give a whole number from 1 up")
    shown, rng = _shown(trials), stimuli.generator(seed)
    if isinstance(agent, str):
        name, agent = agent, named_agent(agent, weights)
    elif isinstance(agent, Agent) and weights is None:
        name = type(agent).__name__
    else:
        what = "this agent has no act method, or takes no weights"
        raise refuse(what, "Give 'neural' with or without weights, or an Agent alone")
    runs = [_one_run(agent, shown, rng) for _ in range(repeats)]
    all_trials, all_actions = (
        pd.concat(table.assign(model=name, repeat=n) for n, table in enumerate(tables, 1))
        for tables in zip(*runs, strict=True)
    )
    contents = Behavior(all_trials.assign(simulated=True), all_actions)._contents
    settings = {"agent": name, "repeats": int(repeats), "seed": int(seed)}
    return Behavior._of(replace(contents, settings=settings, sources=getattr(agent, "sources", {})))
