"""Run an agent once, check what it returns, and derive what people's trials also have."""

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats
from vrbehavior.data import targets
from vrbehavior.data.measures import TrialArrays
from vrbehavior.detection.phases import Phases, split_all
from vrbehavior.errors import InputError, refuse
from vrbehavior.modeling.agent import Agent, ArrayAgent, Columns, Stimuli
from vrbehavior.modeling.turns import in_three_dimensions

_RESPONSE_COLUMNS = ("response_match", "rt_s", "steps")
_ACTION_COLUMNS = ("onset_s", "offset_s", "amplitude_deg")
_GEOMETRY = ("target_deg", "movable_deg", "disparity_deg", *targets.TARGET, *targets.MOVABLE)


def _broken(what: str) -> InputError:
    return refuse(f"the agent's act method {what}", "Make it return what Agent.act describes")


def _floats(table: pd.DataFrame, name: str) -> Floats:
    if name not in table:
        if name in ("response_match", "stimulus", "amplitude_deg") and len(table):
            raise _broken(f"gave no column {name}")
        return np.full(len(table), np.nan)
    try:
        values = table[name].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        raise _broken(f"gave text in {name}") from None
    if np.isinf(values).any():
        raise _broken(f"gave an infinite {name}")
    return values


def _checked(acts: object, n_trials: int) -> tuple[Columns, Columns]:
    """Return the columns of what ``act`` gave, with the actions in trial order."""
    match acts:
        case (pd.DataFrame() as first, pd.DataFrame() as second):
            if len(first) != n_trials:
                raise _broken(f"gave {len(first):,} responses to {n_trials:,} stimuli")
        case _:
            raise _broken("did not return two DataFrames")
    responses = {name: _floats(first, name) for name in _RESPONSE_COLUMNS}
    actions: Columns = {name: _floats(second, name) for name in ("stimulus", *_ACTION_COLUMNS)}
    says_match, rt_s, stimulus = responses["response_match"], responses["rt_s"], actions["stimulus"]
    if not ((says_match == 0) | (says_match == 1) | np.isnan(says_match)).all():
        raise _broken("gave a response_match that is not True, False or missing")
    if not ((stimulus >= 0) & (stimulus < n_trials) & (stimulus % 1 == 0)).all():
        raise _broken("gave an action whose stimulus is not the position of a row")
    if np.isnan(actions["amplitude_deg"]).any():
        raise _broken("gave an action without an amplitude_deg")
    trial = actions["stimulus"] = stimulus.astype(np.int64)
    onset_s, offset_s = actions["onset_s"], actions["offset_s"]
    if (rt_s < 0).any() or ((onset_s < 0) | (offset_s < onset_s) | (offset_s > rt_s[trial])).any():
        raise _broken("gave times that break 0 <= onset_s <= offset_s <= rt_s")
    if set(targets.AXIS) & set(second):
        axes = np.array([_floats(second, name) for name in targets.AXIS])
        if not (np.isnan(axes).all(axis=0) | (np.square(axes).sum(axis=0) > 0)).all():
            raise _broken("gave an axis of length 0, or without all of axis_x, axis_y and axis_z")
        actions |= dict(zip(targets.AXIS, axes, strict=True))
    order = np.argsort(trial, kind="stable")
    return responses, {name: values[order] for name, values in actions.items()}


def works_on_arrays(agent: Agent) -> bool:
    """Return whether ``respond`` can stand in for ``act``: a subclass may have replaced that."""
    return getattr(agent.act, "__func__", None) is ArrayAgent.act


def run_agent(agent: Agent, stimuli: Stimuli, rng: np.random.Generator) -> TrialArrays:
    """Return the trials and actions of one run of an agent."""
    if isinstance(agent, ArrayAgent) and works_on_arrays(agent):
        return completed(stimuli, *agent.respond(stimuli, rng))
    table = stimuli.table.take(stimuli.row).reset_index(drop=True)
    return completed(stimuli, *_checked(agent.act(table, rng), len(stimuli)))


def completed(stimuli: Stimuli, responses: Columns, actions: Columns) -> TrialArrays:
    """Add the columns that follow from responses and actions: correctness, phases and residual."""
    n_trials, trial = len(stimuli), actions["stimulus"]
    trials = {
        name: np.asarray(responses.get(name, np.full(n_trials, np.nan)), float)
        for name in (*_RESPONSE_COLUMNS, *responses)
    }
    moves = {name: actions.get(name, np.full(len(trial), np.nan)) for name in _ACTION_COLUMNS}
    trials |= {name: stimuli[name] for name in _GEOMETRY if name in stimuli.table}
    says_match = trials["response_match"]
    last_deg = trials["movable_deg"] + np.bincount(trial, moves["amplitude_deg"], n_trials)
    residual_deg = angles.wrap(last_deg - trials["target_deg"])
    if targets.TARGET[0] in trials or targets.AXIS[0] in actions:
        turns, residual_deg = in_three_dimensions(stimuli, actions)
        moves |= turns
    phases = dict.fromkeys(Phases._fields, np.full(n_trials, np.nan))
    if "onset_s" in actions:
        phases = split_all(trial, moves["onset_s"], moves["offset_s"], trials["rt_s"])
    trials |= {
        "correct": np.where(np.isnan(says_match), 0, 1 - np.abs(says_match - stimuli["is_match"])),
        "n_actions": np.bincount(trial, minlength=n_trials).astype(float),
        **phases,
        "residual_deg": residual_deg.round(9),
    }
    if "has_trace" in trials and not trials["has_trace"].all():
        for name in ("n_actions", "residual_deg"):
            trials[name] = np.where(trials["has_trace"], trials[name], np.nan)
    return TrialArrays(trials, moves, trial)
