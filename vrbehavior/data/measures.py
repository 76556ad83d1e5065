"""One number a trial: any numeric column, or one of the measures derived here."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior.data import schema
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError, quoted, refuse

ALIGNED_DEG = 45.0  # Khazoum et al. 2025, Figure 3
# Helper columns. No column from a file can begin with a space.
VALUE, FIRST_DEG, TURNED_DEG = " value", " first_deg", " turned_deg"


def _needed_deg(trials: pd.DataFrame) -> "pd.Series[float]":
    """The signed turn that would align the objects, the shorter way round."""
    return pd.Series(
        angles.wrap(trials["target_deg"] - trials["movable_deg"]).round(6), trials.index
    )


def _if_acted(trials: pd.DataFrame, values: "pd.Series[float]") -> "pd.Series[float]":
    return values.where(trials[FIRST_DEG].notna())


def _shorter_way(trials: pd.DataFrame) -> "pd.Series[float]":
    needed_deg = _needed_deg(trials)
    has_one = needed_deg.abs().between(0, 180, inclusive="neither")
    return _if_acted(trials, (needed_deg * trials[FIRST_DEG] > 0).astype(float).where(has_one))


def _aligned(trials: pd.DataFrame) -> "pd.Series[float]":
    residual_deg = _if_acted(trials, trials["residual_deg"]).abs()
    return (residual_deg <= ALIGNED_DEG).astype(float).where(residual_deg.notna())


DERIVED: dict[str, Callable[[pd.DataFrame], "pd.Series[float]"]] = {
    "acted": lambda trials: trials["n_actions"].clip(upper=1),
    "first_amplitude_deg": lambda trials: trials[FIRST_DEG].abs(),
    "absolute_residual_deg": lambda trials: _if_acted(trials, trials["residual_deg"].abs()),
    "aligned": _aligned,
    "shorter_way": _shorter_way,
    "positive_way": lambda trials: _if_acted(trials, (trials[FIRST_DEG] > 0).astype(float)),
    "gain": lambda trials: trials[FIRST_DEG].abs() / trials["disparity_deg"].replace(0, np.nan),
    "rt_outside_actions_s": lambda trials: trials["rt_s"] - trials["action_s"],
}
OF_TRACES = {*DERIVED, *schema.names("trials", ("analysed",))}
OF_ACTIONS = OF_TRACES - {"acted", "n_actions", "residual_deg"}


def trials_of(data: Record, *measures: str) -> pd.DataFrame:
    """The trials with a float column for each measure, named by ``column_of``."""
    contents = contents_of(data)
    trials, actions = contents.trials, contents.actions
    if actions is not None:
        position = schema.positions_in(trials, actions, contents.key)
        amplitudes = actions["amplitude_deg"].groupby(position)
        turned_deg = actions["amplitude_deg"].abs().groupby(position).sum()
        trials = trials.assign(**{FIRST_DEG: amplitudes.first(), TURNED_DEG: turned_deg})
    for name in measures:
        if name in trials and schema.type_of(trials[name]) != "string":
            values = trials[name]
        elif name in OF_TRACES and actions is None:
            raise refuse(f"a Study has no {name}", "Pass the result of analyze(study)")
        elif name in DERIVED:
            values = DERIVED[name](trials)
        else:
            numeric = [c for c in contents.trials if schema.type_of(trials[c]) != "string"]
            known = ", ".join(map(str, [*numeric, *DERIVED]))
            raise refuse(f"there is no numeric measure {quoted(name)}", f"Choose from {known}")
        trials = trials.assign(**{column_of(name): values.astype(float)})
    return trials


def column_of(measure: str) -> str:
    """Where ``trials_of`` puts a measure."""
    return f" {measure}"


def having(trials: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The trials that have a measure, with it in ``VALUE``. If none has, the reason."""
    present = trials[trials[column_of(measure)].notna()]
    if len(present):
        return present.assign(**{VALUE: present[column_of(measure)]})
    if measure in OF_TRACES and not trials["has_trace"].any():
        raise NoResultError("No movement was recorded in these trials.")
    if measure in OF_ACTIONS and not trials["n_actions"].any():
        raise NoResultError("None of these trials has an action.")
    raise NoResultError(f"None of these trials has a value of {measure}.")


def condition_of(measure: str) -> str:
    """The words that a measure adds to its result's filter."""
    return " with an action" if measure in OF_ACTIONS else ""
