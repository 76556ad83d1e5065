"""What a model must offer to take part in the task."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol, Self, TypeVar, cast, runtime_checkable

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data.schema import require
from vrbehavior.stimuli import trial_lists

Acts = tuple[pd.DataFrame, pd.DataFrame]
Columns = dict[str, Any]  # a table as a dict of arrays
Result = TypeVar("Result")


@runtime_checkable
class Agent(Protocol):
    """Anything with this one method.

    An agent with free parameters also has ``fit(behavior)``, which returns a fitted copy, or
    declares them for ``modeling.fit`` in ``bounds``, as ``bounds = {"gain": (0.2, 1.5)}``.
    """

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """Do the trials in ``stimuli``, and return the responses and the actions.

        ``stimuli`` has ``shape``, ``target_deg``, ``movable_deg``, ``disparity_deg`` and
        ``is_match``, and nothing that a person did. Where the trials have them, it also has
        ``movable_shape``, and the orientations ``target_qx`` to ``movable_qw``.

        The responses have a row for each stimulus, in order, with ``response_match`` (missing for
        a failed trial) and optionally ``steps``. The actions have a row each, in order within a
        trial, with ``stimulus`` (the position of its row in ``stimuli``, from 0) and
        ``amplitude_deg``, which adds to ``movable_deg``. In a trial with only orientations, it
        goes along the shortest turn from the start to the target. To turn about another axis,
        add ``axis_x``, ``axis_y`` and ``axis_z``, in the orientations' frame.

        An agent with a clock adds ``rt_s`` to the responses, and may add ``onset_s`` and
        ``offset_s`` to the actions. Take all chance from ``rng``.
        """


@dataclass(frozen=True)
class Stimuli:
    """A run of trials, each of which shows one ``row`` of ``table`` to one ``person``, from 0."""

    table: pd.DataFrame
    row: Integers
    person: Integers
    has_stick: Flags  # whether the trial's setup lets the object be turned
    _cache: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Return a run that shows each row of ``table`` once, each to another person."""
        return cls(table, np.arange(len(table)), np.arange(len(table)), np.ones(len(table), bool))

    def __len__(self) -> int:
        return len(self.row)

    def take(self, trial: Integers) -> Self:
        """Return a run of the trials at these positions."""
        person, has_stick = self.person[trial], self.has_stick[trial]
        return replace(self, row=self.row[trial], person=person, has_stick=has_stick)

    def repeated(self, repeats: int) -> Self:
        """Return these trials so many times over, with new people each time."""
        repeat, trial = np.indices((repeats, len(self))).reshape(2, -1)
        person = self.person[trial] + repeat * (self.person.max(initial=0) + 1)
        return replace(self.take(trial), person=person)

    def cached(self, compute: Callable[[pd.DataFrame], Result]) -> Result:
        """Return ``compute(table)``, which is called once for all runs of this table."""
        if compute not in self._cache:
            self._cache[compute] = compute(self.table)
        return cast("Result", self._cache[compute])

    def __getitem__(self, column: str) -> Floats:
        if column not in self._cache:
            self._cache[column] = self.table[column].to_numpy(float, na_value=np.nan)
        return np.asarray(self._cache[column][self.row])


class ArrayAgent(ABC):
    """An agent that works on arrays, so that its thousands of runs in a fit build no table."""

    derived: ClassVar[tuple[str, ...]] = ()  # fitted parameters that are not in ``bounds``

    @abstractmethod
    def respond(self, stimuli: Stimuli, rng: np.random.Generator) -> tuple[Columns, Columns]:
        """Return the columns of ``act``'s two tables, with the actions in trial order."""

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``."""
        responses, actions = self.respond(Stimuli.of(stimuli), rng)
        return pd.DataFrame(responses), pd.DataFrame(actions)


def true_turn_deg(stimuli: pd.DataFrame) -> Floats:
    """Return the shorter turn that aligns the objects, or the disparity if they have no angles."""
    require(stimuli, ["disparity_deg", "is_match"], "This agent")
    turn_deg = angles.wrap(stimuli["target_deg"] - stimuli["movable_deg"]).round(6)
    return np.where(np.isnan(turn_deg), stimuli["disparity_deg"], turn_deg)


def acts_of(says_match: Any, turns_deg: Floats) -> tuple[Columns, Columns]:
    """Return the responses and actions for an array of turns (trial, turn), in which 0 is none."""
    place = np.flatnonzero(turns_deg != 0)
    stimulus = place // turns_deg.shape[1]
    responses = {"response_match": says_match}
    responses["steps"] = 1 + np.bincount(stimulus, minlength=len(turns_deg))
    return responses, {"stimulus": stimulus, "amplitude_deg": turns_deg.ravel()[place]}


def distinct_rows(table: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
    """Return each different row once, and every row's position among those."""
    which = np.asarray(table.groupby(list(table), sort=False).ngroup(), np.int64)
    return table.drop_duplicates(), which


def distinct_views(stimuli: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
    """Return each different pair of views once, and every stimulus's position among those."""
    return distinct_rows(trial_lists.views_of(stimuli))


def for_every_row(acts: Acts, which: Integers) -> Acts:
    """Copy what a deterministic agent did with each of ``distinct_views`` to all its rows."""
    responses, actions = acts
    shown = pd.DataFrame({"stimulus": np.arange(len(which)), "distinct": which})
    actions = shown.merge(actions.rename(columns={"stimulus": "distinct"}), on="distinct")
    return responses.take(which), actions.drop(columns="distinct")
