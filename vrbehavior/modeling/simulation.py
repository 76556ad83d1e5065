"""Run an agent on trials, and put what it did in the tables that people's behaviour has."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils import quaternions
from vrbehavior._utils.files import PathLike
from vrbehavior.data import choices, schema, targets
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import contents_of, record_of
from vrbehavior.errors import DataWarning, counted, refuse
from vrbehavior.modeling.agent import Agent, is_told_the_answer, name_of
from vrbehavior.modeling.parameters import parameters_of
from vrbehavior.modeling.pictures import file_columns, located
from vrbehavior.modeling.registry import as_agent
from vrbehavior.modeling.running import run_agent
from vrbehavior.stimuli import trial_lists

MAX_SIMULATED_TRIALS = 5_000_000

_STIMULUS = [*trial_lists.COLUMNS, "movable_shape", *targets.TARGET, *targets.MOVABLE]
_STIMULUS += ["n_alternatives", choices.N_MATCHING, "correct_choice"]


def check_count(name: str, count: int, most: int) -> None:
    """Refuse an option that is not a whole number from 1 to ``most``."""
    if not isinstance(count, int | np.integer) or not 1 <= count <= most:
        what = f"the number of {name} cannot be {count}"
        raise refuse(what, f"Give a whole number from 1 to {most:,}")


def most_repeats(n_trials: int) -> int:
    """Return how many runs of so many trials fit in the memory."""
    return max(MAX_SIMULATED_TRIALS // max(n_trials, 1), 1)


def _shown_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the key and the stimulus of each trial, without anything that a person did."""
    if not isinstance(trials, pd.DataFrame):
        what = f"the trials to simulate must be a DataFrame, and not a {type(trials).__name__}"
        raise refuse(what, "Pass the table of trials, such as study.trials")
    shown = trials.filter([*schema.KEY, "cohort", *_STIMULUS, *file_columns(trials)])
    defaults: dict[str, Any] = {"participant": "simulated", "trial": np.arange(len(trials)) + 1}
    shown = shown.assign(**{name: value for name, value in defaults.items() if name not in shown})
    return schema.conform(shown.assign(has_trace=True), "trials")


def stimuli_of(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the table that ``Agent.act`` is given, for trials that already have our columns."""
    stimuli = trials.filter([*_STIMULUS, *file_columns(trials)]).reset_index(drop=True)
    implied = pd.Series(quaternions.length(targets.needed_turns_deg(stimuli)).round(5))
    has_stick = trials.groupby("setup")["has_trace"].transform("any").to_numpy(bool)
    return stimuli.assign(
        disparity_deg=stimuli["disparity_deg"].fillna(implied),
        person=pd.factorize(trials["participant"])[0],
        has_stick=has_stick & ~choices.is_choice(stimuli),
    )


def repeated(stimuli: pd.DataFrame, repeats: int) -> pd.DataFrame:
    """Return some stimuli so many times over, with new people each time."""
    repeat, trial = np.indices((repeats, len(stimuli))).reshape(2, -1)
    person = stimuli["person"].to_numpy()
    return stimuli.take(trial).assign(person=person[trial] + repeat * (person.max(initial=0) + 1))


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
    images: PathLike | None = None,
) -> Behavior:
    """Let a model do the very trials that people saw.

    Parameters
    ----------
    agent : str or Agent
        An ``Agent``, or one of the names ``"aligner"``, ``"general-aligner"``,
        ``"flat-aligner"``, ``"neural-aligner"``, ``"neural"``, ``"neural-noisy"``,
        ``"neural-general"``, ``"quadrant"``, ``"quadrature"``,
        ``"hill-climbing"``, ``"oracle"`` and ``"corrective"``.
    trials : pandas.DataFrame
        Such as ``study.trials``. The agent sees the stimuli, and nothing that a person did. The
        aligners cannot turn the object in a setup whose ``has_trace`` is all False.
    repeats : int, default 1
        How many times each trial is simulated. The aligners draw each participant anew each
        time, and give what they drew as ``true_pace`` and ``true_readiness``.
    seed : int, default 0
        The same seed gives the same behaviour.
    weights : str or path, optional
        For a neural agent that is given by name: the folder or weights file of your own training.
    images : str or path, optional
        The folder that holds the pictures which the trials name. The default is the current one.

    Returns
    -------
    Behavior
        The simulated trials and actions, on which ``vb.stats`` and ``vb.plot`` work as on people's.
        Both tables add the columns ``model`` and ``repeat``. Times are missing unless the agent has
        a clock. A failed trial has no ``response_match``, and is not ``correct``. Where the agent
        could not read its pictures, ``reason`` says why.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> simulated = vb.modeling.simulate("oracle", vb.modeling.balanced_trials(8))
    >>> simulated.trials.groupby("disparity_deg")["n_actions"].mean().tolist()
    [0.0, 1.0, 1.0, 1.0]
    """
    shown, rng = _shown_trials(trials), trial_lists.generator(seed)
    check_count("repeats", repeats, most_repeats(len(shown)))
    agent = as_agent(agent, weights)
    name = name_of(agent)
    has_trace = np.asarray(trials.get("has_trace", shown["has_trace"]), bool)
    stimuli = stimuli_of(located(shown.assign(has_trace=has_trace), images))
    run = run_agent(agent, repeated(stimuli, repeats), rng)
    if len(reasons := pd.Series(run.trials.get("reason", ()))[: len(shown)].dropna()):
        message = (
            f"The agent gave no answer in {counted(len(reasons), 'trial')}, because it could not "
            f"read the pictures. In the first, {reasons.iloc[0]}. See the column named reason."
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    repeat, trial = np.indices((repeats, len(shown))).reshape(2, -1)
    shown = shown.take(trial).assign(model=name, repeat=repeat + 1)
    contents = contents_of(Behavior(*_tables(shown, run)))
    settings: dict[str, Any] = {"agent": name, "repeats": int(repeats), "seed": int(seed)}
    if parameters := parameters_of(agent):
        settings["parameters"] = parameters
    if (told := is_told_the_answer(agent)) is not None:
        settings["told_the_answer"] = told
    sources = getattr(agent, "sources", {})
    return record_of(Behavior, replace(contents, settings=settings, sources=sources))
