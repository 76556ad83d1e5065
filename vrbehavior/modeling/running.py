"""Run an agent once, check what it returns, and derive what people's trials also have."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats
from vrbehavior.data import choices, schema, targets
from vrbehavior.data.measures import TrialArrays
from vrbehavior.detection.phases import Phases, split_all
from vrbehavior.errors import InputError, MissingExtraError, Problem, quoted, refuse
from vrbehavior.modeling.agent import Agent, Columns, column, name_of
from vrbehavior.modeling.parameters import bounds_of, values_of
from vrbehavior.modeling.pictures import has_pictures
from vrbehavior.modeling.turns import in_three_dimensions

_RESPONSE_COLUMNS = ("response_match", "rt_s", "steps")
_ACTION_COLUMNS = ("onset_s", "offset_s", "amplitude_deg")
_GEOMETRY = ("target_deg", "movable_deg", "disparity_deg", *targets.TARGET, *targets.MOVABLE)
_WHO_SEES = (
    "This agent needs that column, and cannot work from the picture files instead. Choose "
    "general-aligner for cube figures, or flat-aligner for letters, hands or polygons. Or, if the "
    "logs have the value, name its column in a layout file"
)


def _broken(what: str) -> InputError:
    remedy = (
        "Correct the agent's act method. help(vb.modeling.Agent.act) describes the two tables "
        "that it must return"
    )
    return refuse(f"the agent {what}", remedy)


def _numbers(table: pd.DataFrame, required: list[str], optional: list[str]) -> Columns:
    """Return the required columns and those optional ones that a table has, as floats."""
    present = table.columns.tolist()
    try:  # all at once is quicker, and a fit does this hundreds of times
        given = dict(zip(present, table.to_numpy(float).T, strict=True))
    except (TypeError, ValueError):
        given = {}
    columns = {}
    for name in required + [name for name in optional if name in present]:
        if name not in present and len(table):
            raise _broken(f"returned a table without the column {name}")
        try:
            columns[name] = given[name] if name in given else column(table, name)
        except (TypeError, ValueError):
            if name.startswith("true_"):
                continue  # only numbers are kept
            raise _broken(f"returned text in {name}, where numbers belong") from None
        if np.isinf(columns[name]).any():
            raise _broken(f"returned an infinite value in {name}")
    return columns


def _check_times(responses: Columns, actions: Columns) -> None:
    rt_s = responses.get("rt_s", np.full(len(responses["response_match"]), np.nan))
    onset_s, offset_s = actions.get("onset_s", np.nan), actions.get("offset_s", np.nan)
    disordered = (onset_s < 0) | (offset_s < onset_s) | (offset_s > rt_s[actions["stimulus"]])
    if (rt_s < 0).any() or disordered.any():
        raise _broken(
            "returned impossible times: each trial needs 0 <= onset_s <= offset_s <= rt_s, so "
            "that an action starts, then ends, before the response"
        )


def _responses(table: pd.DataFrame) -> Columns:
    present = table.columns.tolist()
    if "choice" in present and "response_match" not in present:
        table = table.assign(response_match=np.nan)
    drawn = [name for name in present if str(name).startswith("true_")]
    texts = {x: schema.as_text(table[x]).to_numpy() for x in ("choice", "reason") if x in present}
    return _numbers(table, ["response_match"], ["rt_s", "steps", "has_trace", *drawn]) | texts


def checked(acts: object, n_trials: int) -> tuple[Columns, Columns]:
    """Return the columns of what ``act`` gave, with the actions in trial order."""
    match acts:
        case (pd.DataFrame() as first, pd.DataFrame() as second):
            if len(first) != n_trials:
                raise _broken(f"returned {len(first):,} responses to {n_trials:,} stimuli")
        case _:
            raise _broken("did not return two DataFrames, the responses and the actions")
    responses = _responses(first)
    timing_and_axis = ["onset_s", "offset_s", *targets.AXIS]
    actions = _numbers(second, ["stimulus", "amplitude_deg"], timing_and_axis)
    says_match, trial = responses["response_match"], actions["stimulus"]
    if not ((says_match == 0) | (says_match == 1) | np.isnan(says_match)).all():
        raise _broken("returned a response_match that is not True, False or missing")
    if not ((trial >= 0) & (trial < n_trials) & (trial == np.rint(trial))).all():
        raise _broken(
            "returned an action whose stimulus is not a row number of the stimuli, from 0 to "
            f"{n_trials - 1}"
        )
    if np.isnan(actions["amplitude_deg"]).any():
        raise _broken("returned an action without an amplitude_deg")
    trial = actions["stimulus"] = trial.astype(np.int64)
    if "has_trace" in responses and not responses["has_trace"][trial].all():
        raise _broken("returned an action in a trial whose has_trace is False")
    if "rt_s" in responses or actions.keys() & {"onset_s", "offset_s"}:
        _check_times(responses, actions)
    if actions.keys() & targets.AXIS:
        axes = np.array([column(second, name) for name in targets.AXIS])
        if not (np.isnan(axes).all(axis=0) | (np.square(axes).sum(axis=0) > 0)).all():
            raise _broken(
                "gave an action a rotation axis whose axis_x, axis_y and axis_z are all 0, or "
                "partly missing"
            )
        actions |= dict(zip(targets.AXIS, axes, strict=True))
    order = np.argsort(trial, kind="stable")
    return responses, {name: values[order] for name, values in actions.items()}


@contextmanager
def restating(restated: Callable[[Problem], Problem]) -> Iterator[None]:
    """Pass each problem of a refusal through ``restated``, which may give it a better place."""
    try:
        yield
    except InputError as error:
        raise InputError([restated(fault) for fault in error.problems]) from error.__cause__


def rows_taken_from(positions: ArrayLike) -> AbstractContextManager[None]:
    """Make a refusal of a row in some trials name its row in the table that they came from."""

    def moved(fault: Problem) -> Problem:
        if fault.file != schema.place_of("trials") or fault.row is None:
            return fault
        return replace(fault, row=int(np.asarray(positions).take(fault.row - 2, mode="wrap")) + 2)

    return restating(moved)


def naming_who_sees(stimuli: pd.DataFrame) -> AbstractContextManager[None]:
    """Make the refusal of a trial with pictures, for lack of its geometry, name other agents."""

    def restated(fault: Problem) -> Problem:
        is_of_geometry = fault.column in ("shape", "is_match", *_GEOMETRY)
        if is_of_geometry and fault.row and has_pictures(stimuli).take(fault.row - 2, mode="wrap"):
            return replace(fault, remedy=_WHO_SEES)
        return fault

    return restating(restated)


@contextmanager
def blaming(agent: object, method: str) -> Iterator[None]:
    """Turn an exception in an agent's method into a refusal that says where, and at what values."""
    try:
        yield
    except (InputError, MissingExtraError, MemoryError, Warning):
        raise
    except Exception as error:
        ours, frames = Path(__file__).parents[1], traceback.extract_tb(error.__traceback__)
        theirs = [x for x in frames[1:] if not Path(x.filename).is_relative_to(ours)] or frames
        values = ", ".join(f"{n} = {x:.4g}" for n, x in values_of(agent, bounds_of(agent)).items())
        what = (
            f"the {method} method of the agent {quoted(name_of(agent))} failed at line "
            f"{theirs[0].lineno} of {Path(theirs[0].filename).name}, with "
            f"{type(error).__name__}: {str(error)[:300]!r}"
        )
        if values:
            what += f". Its parameters were {values}"
        remedy = "Correct that method, so that it works for all values within the agent's bounds"
        raise refuse(what, remedy) from error


def run_agent(
    agent: Agent, stimuli: pd.DataFrame, rng: np.random.Generator, shown: Columns | None = None
) -> TrialArrays:
    """Return one run of an agent, on stimuli whose index holds their trials' positions."""
    with rows_taken_from(stimuli.index), naming_who_sees(stimuli), blaming(agent, "act"):
        acts = agent.act(stimuli.reset_index(drop=True), rng)  # a copy, which it may change
    return completed(stimuli, shown or shown_columns(stimuli), *checked(acts, len(stimuli)))


def shown_columns(stimuli: pd.DataFrame) -> Columns:
    """Return the geometry and the answers as arrays, which a fit's many runs can share."""
    return {name: column(stimuli, name) for name in (*_GEOMETRY, "is_match") if name in stimuli}


def _right_choices(stimuli: pd.DataFrame, responses: Columns) -> Floats:
    """Return whether each choice is the right one, which is NaN where the trial does not say."""
    if "choice" not in responses:
        raise refuse(
            "these trials offer alternatives, but the agent answers only same or different",
            "Choose an agent that takes them, such as general-aligner or flat-aligner. Your own "
            "agent needs a column choice in its responses, with text such as '2' or '1 3'",
        )
    right = stimuli.reindex(columns=["correct_choice"])["correct_choice"]
    n = int(np.nan_to_num(column(stimuli, "n_alternatives"), nan=choices.MAX_ALTERNATIVES).max())
    is_right = (choices.as_flags(responses["choice"], n) == choices.as_flags(right, n)).all(axis=1)
    return np.where(right.isna(), np.nan, is_right)


def completed(
    stimuli: pd.DataFrame, shown: Columns, responses: Columns, actions: Columns
) -> TrialArrays:
    """Add the columns that follow from responses and actions: correctness, phases and residual."""
    n_trials, trial = len(stimuli), actions["stimulus"]
    unknown = np.full(n_trials, np.nan)
    trials = dict.fromkeys(_RESPONSE_COLUMNS, unknown) | responses | shown
    moves = {name: actions.get(name, np.full(len(trial), np.nan)) for name in _ACTION_COLUMNS}
    says_match, is_match = trials["response_match"], trials.pop("is_match")
    last_deg = trials["movable_deg"] + np.bincount(trial, moves["amplitude_deg"], n_trials)
    residual_deg = angles.wrap(last_deg - trials["target_deg"])
    if targets.TARGET[0] in trials or targets.AXIS[0] in actions:
        turns, residual_deg = in_three_dimensions(stimuli, actions)
        moves |= turns
    phases = dict.fromkeys(Phases._fields, unknown)
    if actions.keys() & {"onset_s", "offset_s"}:
        phases = split_all(trial, moves["onset_s"], moves["offset_s"], trials["rt_s"])
    trials |= {
        "correct": 1 - np.abs(np.where(np.isnan(says_match), 1 - is_match, says_match) - is_match),
        "n_actions": np.bincount(trial, minlength=n_trials).astype(float),
        **phases,
        "residual_deg": residual_deg.round(9),
    }
    if np.isnan(is_match).any() and (is_choice := choices.is_choice(stimuli)).any():
        trials["correct"] = np.where(
            is_choice, _right_choices(stimuli, responses), trials["correct"]
        )
    if "has_trace" in trials and not trials["has_trace"].all():
        for name in ("n_actions", "residual_deg"):
            trials[name] = np.where(trials["has_trace"], trials[name], np.nan)
    return TrialArrays(trials, moves, trial)
