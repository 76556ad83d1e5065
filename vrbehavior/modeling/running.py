"""Run an agent once, check what it returns, and derive what people's trials also have."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.detection.phases import split_all
from vrbehavior.errors import InputError, refuse
from vrbehavior.modeling.agent import Agent, shorter_turn_deg

Columns = dict[str, Floats]


@dataclass(frozen=True)
class Run:
    """Trials' and actions' columns as floats, with NaN for missing. Actions are in trial order."""

    trials: Columns
    stimulus: Integers
    actions: Columns


def _broken(what: str) -> InputError:
    return refuse(f"the agent's act method {what}", "Make it return what Agent.act describes")


def _floats(table: pd.DataFrame, name: str, *, required: bool = False) -> Floats:
    if name not in table:
        if required and len(table):
            raise _broken(f"gave no column {name}")
        return np.full(len(table), np.nan)
    try:
        values = table[name].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        raise _broken(f"gave text in {name}") from None
    if np.isinf(values).any():
        raise _broken(f"gave an infinite {name}")
    return values


def _checked_actions(actions: pd.DataFrame, rt_s: Floats) -> tuple[Integers, Columns]:
    stimulus, amplitude_deg = (
        _floats(actions, name, required=True) for name in ("stimulus", "amplitude_deg")
    )
    if not ((stimulus >= 0) & (stimulus < len(rt_s)) & (stimulus % 1 == 0)).all():
        raise _broken("gave an action whose stimulus is not the position of a row")
    if np.isnan(amplitude_deg).any():
        raise _broken("gave an action without an amplitude_deg")
    trial = stimulus.astype(np.int64)
    onset_s, offset_s = _floats(actions, "onset_s"), _floats(actions, "offset_s")
    if (rt_s < 0).any() or ((onset_s < 0) | (offset_s < onset_s) | (offset_s > rt_s[trial])).any():
        raise _broken("gave times that break 0 <= onset_s <= offset_s <= rt_s")
    order = np.argsort(trial, kind="stable")
    columns = {"onset_s": onset_s, "offset_s": offset_s, "amplitude_deg": amplitude_deg}
    return trial[order], {name: values[order] for name, values in columns.items()}


def run_agent(agent: Agent, stimuli: pd.DataFrame, rng: np.random.Generator) -> Run:
    """What an agent does with ``stimuli``, whose index must count from 0."""
    acts: object = agent.act(stimuli.copy(deep=False), rng)
    match acts:
        case (pd.DataFrame() as responses, pd.DataFrame() as actions):
            n_trials = len(stimuli)
        case _:
            raise _broken("did not return two DataFrames")
    if len(responses) != n_trials:
        raise _broken(f"gave {len(responses):,} responses to {n_trials:,} stimuli")
    says_match = _floats(responses, "response_match", required=True)
    failed = np.isnan(says_match)
    if not ((says_match == 0) | (says_match == 1) | failed).all():
        raise _broken("gave a response_match that is not True, False or missing")
    rt_s, is_match = _floats(responses, "rt_s"), _floats(stimuli, "is_match")
    stimulus, moves = _checked_actions(actions, rt_s)
    turned_deg = np.bincount(stimulus, moves["amplitude_deg"], n_trials)
    trials = {
        "response_match": says_match,
        "correct": np.where(failed, 0, 1 - np.abs(says_match - is_match)),
        "rt_s": rt_s,
        "n_actions": np.bincount(stimulus, minlength=n_trials).astype(float),
        **split_all(stimulus, moves["onset_s"], moves["offset_s"], rt_s),
        "residual_deg": angles.wrap(turned_deg - shorter_turn_deg(stimuli)).round(9),
        "steps": _floats(responses, "steps"),
    }
    return Run(trials, stimulus, moves)


def repeated(table: pd.DataFrame, repeats: int) -> pd.DataFrame:
    """A table, so many times over."""
    return table.take(np.tile(np.arange(len(table)), repeats)).reset_index(drop=True)
