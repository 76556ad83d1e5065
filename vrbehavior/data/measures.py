"""The one definition of every per-trial measure, for statistics, figures and the comparison.

To add a measure, add a line to ``MEASURES``. Any other numeric trial column is a measure too.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data import schema
from vrbehavior.data.record import Contents, Record, contents_of
from vrbehavior.errors import NoResultError, quoted, refuse

ALIGNED_DEG = 45.0  # Khazoum et al. 2025, Figure 3
NO_MOVEMENT = "No movement was recorded in these trials."
VALUE = " value"  # a helper column: no column from a file can begin with a space


@dataclass(frozen=True)
class TrialArrays:
    """The columns of trials and of their actions as floats, with NaN for missing.

    Actions are sorted by trial, then by number. ``trial_of_action`` gives their trials' positions.
    """

    trials: Mapping[str, Floats]
    actions: Mapping[str, Floats]
    trial_of_action: Integers

    @classmethod
    def of(cls, contents: Contents) -> "TrialArrays":
        """Return the arrays of a Behavior's tables, whatever the order of its actions' rows."""
        actions = contents.actions
        assert actions is not None
        position = schema.positions_in(contents.trials, actions, contents.key)
        order = np.lexsort((_FloatColumns(actions)["action"], position))
        return cls(_FloatColumns(contents.trials), _FloatColumns(actions, order), position[order])

    def measure(self, name: str) -> Floats:
        """Return each trial's value of a measure: its own column if it has one."""
        derive = None if name in self.trials else MEASURES[name].derive
        return self.trials[name] if derive is None else derive(self)

    def first(self, column: str) -> Floats:
        """Return an action column's value for each trial's first action, or NaN without one."""
        is_first = np.diff(self.trial_of_action, prepend=-1) > 0
        values = np.full(len(self.trials["n_actions"]), np.nan)
        values[self.trial_of_action[is_first]] = self.actions[column][is_first]
        return values

    def total(self, values: Floats) -> Floats:
        """Return the sum of one value for each action over each trial, or NaN without actions."""
        sums = np.bincount(self.trial_of_action, values, len(self.trials["n_actions"]))
        return self.if_acted(sums.astype(float))

    def if_acted(self, values: Floats) -> Floats:
        """Return ``values`` for the trials with an action, and NaN for the others."""
        return np.where(self.trials["n_actions"] > 0, values, np.nan)


class _FloatColumns(Mapping[str, Floats]):
    """A table's numeric columns, each converted only when it is asked for."""

    def __init__(self, table: pd.DataFrame, rows: Integers | slice = slice(None)) -> None:
        self._table, self._rows = table, rows

    def __getitem__(self, name: str) -> Floats:
        if schema.type_of(self._table[name]) == "string":
            raise KeyError(name)
        return np.asarray(self._table[name].to_numpy(float, na_value=np.nan)[self._rows])

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._table.columns if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


@dataclass(frozen=True)
class Measure:
    """What a measure is called and, unless it is a trial column, how it is derived.

    ``needs`` says which trials have a value: all with an ``"answer"``, those with a ``"trace"``,
    or those with an ``"action"``. A share is 0 or 1 on each trial.
    """

    words: str
    unit: str = ""
    needs: Literal["answer", "trace", "action"] = "action"
    derive: Callable[[TrialArrays], Floats] | None = None
    is_share: bool = False


def _flag(is_true: Flags, known: Floats) -> Floats:
    return np.where(np.isnan(known), np.nan, is_true)


def _acted(a: TrialArrays) -> Floats:
    return np.minimum(a.trials["n_actions"], 1)


def _first_amplitude_deg(a: TrialArrays) -> Floats:
    return np.abs(a.first("amplitude_deg"))


def _total_amplitude_deg(a: TrialArrays) -> Floats:
    return a.total(np.abs(a.actions["amplitude_deg"]))


def _absolute_residual_deg(a: TrialArrays) -> Floats:
    return a.if_acted(np.abs(a.trials["residual_deg"]))


def _aligned(a: TrialArrays) -> Floats:
    residual_deg = _absolute_residual_deg(a)
    return _flag(residual_deg <= ALIGNED_DEG, residual_deg)


def _shorter_way(a: TrialArrays) -> Floats:
    needed_deg = angles.wrap(a.trials["target_deg"] - a.trials["movable_deg"]).round(6)
    has_shorter_way = (needed_deg != 0) & (np.abs(needed_deg) < 180)
    product = np.where(has_shorter_way, needed_deg * a.first("amplitude_deg"), np.nan)
    return _flag(product > 0, product)


def _positive_way(a: TrialArrays) -> Floats:
    first_deg = a.first("amplitude_deg")
    return _flag(first_deg > 0, first_deg)


def _gain(a: TrialArrays) -> Floats:
    disparity_deg = a.trials["disparity_deg"]
    return _first_amplitude_deg(a) / np.where(disparity_deg == 0, np.nan, disparity_deg)


def _rt_outside_actions_s(a: TrialArrays) -> Floats:
    return a.trials["rt_s"] - a.trials["action_s"]


MEASURES = {
    "rt_s": Measure("response time", "s", "answer"),
    "correct": Measure("accuracy", needs="answer", is_share=True),
    "n_actions": Measure("number of actions", needs="trace"),
    "planning_s": Measure("planning time", "s"),
    "action_s": Measure("action time", "s"),
    "decision_s": Measure("decision time", "s"),
    "residual_deg": Measure("signed disparity left", "°", "trace"),
    "acted": Measure("share of trials with an action", "", "trace", _acted, is_share=True),
    "first_amplitude_deg": Measure("size of the first action", "°", derive=_first_amplitude_deg),
    "total_amplitude_deg": Measure("summed size of the actions", "°", derive=_total_amplitude_deg),
    "absolute_residual_deg": Measure("disparity left", "°", derive=_absolute_residual_deg),
    "aligned": Measure("share aligned within 45°", derive=_aligned, is_share=True),
    "shorter_way": Measure("share turned the shorter way", derive=_shorter_way, is_share=True),
    "positive_way": Measure("share turned the positive way", derive=_positive_way, is_share=True),
    "gain": Measure("gain of the first action", derive=_gain),
    "rt_outside_actions_s": Measure("time outside actions", "s", derive=_rt_outside_actions_s),
}


def describe(name: str) -> Measure:
    """Return a measure's entry in ``MEASURES``, or one made from the name of a user's column."""
    return MEASURES.get(name) or Measure(name.replace("_", " "), needs="answer")


def trials_of(data: Record, *measures: str) -> pd.DataFrame:
    """Return the trials with a float column for each measure, named by ``column_of``."""
    contents = contents_of(data)
    own, arrays, columns = _FloatColumns(contents.trials), None, {}
    derived = [name for name, measure in MEASURES.items() if measure.derive]
    for name in measures:
        if name in own:
            columns[column_of(name)] = own[name]
        elif describe(name).needs != "answer" and contents.actions is None:
            raise refuse(f"a Study has no {name}", "Pass the result of analyze(study)")
        elif name in derived:
            arrays = arrays or TrialArrays.of(contents)
            columns[column_of(name)] = arrays.measure(name)
        else:
            known = ", ".join([*own, *derived])
            raise refuse(f"there is no numeric measure {quoted(name)}", f"Choose from {known}")
    return contents.trials.assign(**columns)


def column_of(measure: str) -> str:
    """Return the name of the column in which ``trials_of`` puts a measure."""
    return f" {measure}"


def having(trials: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Return the trials that have a measure, with it in ``VALUE``, or say why none has."""
    present = trials[trials[column_of(measure)].notna()]
    if len(present):
        return present.assign(**{VALUE: present[column_of(measure)]})
    needs = describe(measure).needs
    if needs != "answer" and not trials["has_trace"].any():
        raise NoResultError(NO_MOVEMENT)
    if needs == "action" and not trials["n_actions"].any():
        raise NoResultError("None of these trials has an action.")
    raise NoResultError(f"None of these trials has a value of {measure}.")


def condition_of(measure: str) -> str:
    """Return the words that a measure adds to its result's filter."""
    return " with an action" if describe(measure).needs == "action" else ""
