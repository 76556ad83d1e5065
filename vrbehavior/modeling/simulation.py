"""Run an agent on trials, and put what it did in the tables that people's behaviour has."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils import quaternions
from vrbehavior._utils.files import PathLike
from vrbehavior.data import schema, targets
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import contents_of, record_of
from vrbehavior.errors import refuse
from vrbehavior.modeling.agent import Agent, Stimuli
from vrbehavior.modeling.parameters import parameters_of
from vrbehavior.modeling.registry import name_of, named_agent
from vrbehavior.modeling.running import run_agent
from vrbehavior.stimuli import trial_lists

MAX_SIMULATED_TRIALS = 5_000_000

_STIMULUS = [*trial_lists.COLUMNS, "movable_shape", *targets.TARGET, *targets.MOVABLE]


def check_count(name: str, count: int, most: int) -> None:
    """Refuse an option that is not a whole number from 1 to ``most``."""
    if not isinstance(count, int | np.integer) or not 1 <= count <= most:
        raise refuse(f"{name} is {count}", f"Give a whole number from 1 to {most:,}")


def most_repeats(n_trials: int) -> int:
    """Return how many runs of so many trials fit in the memory."""
    return max(MAX_SIMULATED_TRIALS // max(n_trials, 1), 1)


def shown_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the key and the stimulus of each trial, without anything that a person did."""
    if not isinstance(trials, pd.DataFrame):
        raise refuse("simulate needs a table of trials", "Pass study.trials, not the study")
    shown = trials.filter([*schema.KEY, "cohort", *_STIMULUS])
    defaults: dict[str, Any] = {
        "participant": "simulated",
        "trial": np.arange(len(trials)) + 1,
        "has_trace": True,
    }
    shown = shown.assign(**{name: value for name, value in defaults.items() if name not in shown})
    shown = schema.conform(shown, "trials")
    implied = pd.Series(quaternions.length(targets.needed_turns_deg(shown)).round(5))
    return shown.assign(disparity_deg=shown["disparity_deg"].fillna(implied))


def stimuli_of(trials: pd.DataFrame) -> Stimuli:
    """Return the stimuli of some trials, with whose each is and whether its setup has a stick."""
    shown = shown_trials(trials)
    has_trace = trials["has_trace"].to_numpy(bool) if "has_trace" in trials else True
    has_stick = shown.assign(has_trace=has_trace).groupby("setup")["has_trace"].transform("any")
    person = pd.factorize(shown["participant"])[0]
    stimuli = Stimuli.of(shown.filter(_STIMULUS))
    return replace(stimuli, person=person, has_stick=has_stick.to_numpy(bool))


def _tables(shown: pd.DataFrame, run: TrialArrays) -> tuple[pd.DataFrame, pd.DataFrame]:
    trials = shown.assign(**run.trials, simulated=True).astype({"steps": "Int64"})
    actions = shown[schema.KEY + schema.AGENT_KEY].take(run.trial_of_action).assign(**run.actions)
    actions["action"] = actions.groupby(run.trial_of_action).cumcount() + 1
    return trials, actions.assign(duration_s=actions["offset_s"] - actions["onset_s"])


def simulate(
    agent: str | Agent,
    trials: pd.DataFrame,
    repeats: int = 1,
    *,
    seed: int = 0,
    weights: PathLike | None = None,
) -> Behavior:
    """Return what a model does on the very trials that people saw.

    Parameters
    ----------
    agent
        Any ``Agent``, or the name of a shipped one: ``"aligner"``, ``"neural-aligner"``,
        ``"neural"``, ``"neural-noisy"``, ``"neural-general"``, ``"quadrant"``, ``"quadrature"``,
        ``"hill-climbing"``, ``"oracle"`` or ``"corrective"``.
    trials
        Such as ``study.trials``. Only the key, the cohort and the stimulus columns are used. The
        aligners have no stick in a setup whose ``has_trace`` is all False.
    repeats
        How many times each trial is simulated. The aligners draw each participant anew each
        time, and give what they drew as ``true_pace`` and ``true_readiness``.
    weights
        For the neural agents: the folder or weights file of your own training run.

    Returns
    -------
    Behavior
        Its tables add ``model`` and ``repeat``, and leave the times missing unless the agent has a
        clock. A failed trial has no ``response_match``, and is not ``correct``.
    """
    shown, rng = shown_trials(trials), trial_lists.generator(seed)
    check_count("repeats", repeats, most_repeats(len(shown)))
    name = agent if isinstance(agent, str) else name_of(agent)
    if isinstance(agent, str):
        agent = named_agent(agent, weights)
    elif not isinstance(agent, Agent) or weights is not None:
        what = "this agent has no act method, or takes no weights"
        raise refuse(what, "Give a name with or without weights, or an Agent alone")
    repeat, trial = np.indices((repeats, len(shown))).reshape(2, -1)
    run = run_agent(agent, stimuli_of(trials).repeated(repeats), rng)
    shown = shown.take(trial).assign(model=name, repeat=repeat + 1)
    contents = contents_of(Behavior(*_tables(shown, run)))
    settings: dict[str, Any] = {"agent": name, "repeats": int(repeats), "seed": int(seed)}
    if parameters := parameters_of(agent):
        settings["parameters"] = parameters
    sources = getattr(agent, "sources", {})
    return record_of(Behavior, replace(contents, settings=settings, sources=sources))
