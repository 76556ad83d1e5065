"""Call an agent's own ``log_likelihood``, and check what it returns."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats
from vrbehavior.errors import InputError, quoted, refuse
from vrbehavior.modeling.agent import Agent, Columns, column
from vrbehavior.modeling.likelihood.parts import PARTS
from vrbehavior.modeling.running import blaming

WHOLE = "whole"  # stands for the parts, where a formula gives only their sum
_IMPOSSIBLE = -1000.0  # stands for minus infinity, which would stop a search


def has_formula(agent: Agent) -> bool:
    """Return whether an agent gives its exact likelihood."""
    return callable(getattr(agent, "log_likelihood", None))


def observed_table(stimuli: pd.DataFrame, outcomes: Columns) -> pd.DataFrame:
    """Return what was done in each trial, as ``log_likelihood`` is given it."""
    correct = outcomes["answer"]
    return pd.DataFrame(
        {
            "response_match": 1 - np.abs(correct - column(stimuli, "is_match")),
            "correct": correct,
            "n_actions": outcomes["n_actions"],
            "first_amplitude_deg": outcomes["first_amplitude"],
            "residual_deg": angles.wrap(outcomes["residual"]),
            "rt_s": np.exp(outcomes["time"]),
        }
    )


def _broken(what: str) -> InputError:
    remedy = (
        f"Make it return a dict or a DataFrame with some of the columns {', '.join(PARTS)}, and a "
        "number for each trial in which that was observed"
    )
    return refuse(f"the agent's log_likelihood method {what}", remedy)


def _checked(values: object, is_observed: Floats) -> Floats:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError):
        raise _broken("returned something that is not a number") from None
    if numbers.shape != is_observed.shape:
        raise _broken(f"did not return one value for each of the {len(is_observed):,} trials")
    if not (numbers < np.inf)[is_observed == 1].all():
        raise _broken("returned NaN or infinity for a trial that was observed")
    return np.where(is_observed == 1, np.where(numbers == -np.inf, _IMPOSSIBLE, numbers), np.nan)


def by_formula(agent: Agent, stimuli: pd.DataFrame, outcomes: Columns) -> Columns:
    """Return each part's exact log likelihood, with NaN where the part was not observed."""
    with blaming(agent, "log_likelihood"), np.errstate(all="ignore"):
        given = agent.log_likelihood(  # type: ignore[attr-defined]
            stimuli.reset_index(drop=True), observed_table(stimuli, outcomes)
        )
    known = {name: 1.0 - np.isnan(outcomes[name]) for name in PARTS}
    if not isinstance(given, Mapping | pd.DataFrame):
        needed = [known[name] for name in ("answer", "time") if known[name].any()]
        return {WHOLE: _checked(given, np.prod(needed, axis=0))}
    if strangers := [name for name in given if name not in PARTS]:
        raise _broken(f"returned the unknown part {quoted(strangers[0])}")
    if not len(list(given)):
        raise _broken("returned no part")
    return {name: _checked(given[name], known[name]) for name in PARTS if name in given}
