"""The one definition of every per-trial measure, for statistics, figures and the comparison.

To add a measure, add a line to ``MEASURES``. Any other numeric trial column is a measure too.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np
import pandas as pd

from vrbehavior._utils import angles, quaternions
from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data import schema, targets, unknown
from vrbehavior.data.devices import detectors_of
from vrbehavior.data.kinematics import OF_EACH_ACTION, OF_SUBMOVEMENTS, Kinematics
from vrbehavior.data.record import Contents, Record, contents_of

ALIGNED_DEG = 45.0  # Khazoum et al. 2025, Figure 3
NO_MOVEMENT = (
    "No movement was recorded in these trials. If it was logged, include its files. Otherwise "
    "only answers and response times can be analysed."
)
MIRROR_NOTE = (
    "on mirror trials no turn aligns the objects, so the angle to the target depends on how the "
    "mirror object was made"
)
NO_CLEAR_AXIS_DEG = 10.0  # this near 0 or 180, the shortest turn could go almost any way
OF_THE_AIM = ("shorter_way", "axis_error_deg", "overshoot_deg")  # which need such a turn
VALUE = " value"  # a helper column: no column from a file can begin with a space


@dataclass(frozen=True)
class TrialArrays:
    """The columns of trials and of their actions as floats, with NaN for missing.

    Actions are sorted by trial, then by number. ``trial_of_action`` gives their trials' positions.
    """

    trials: Mapping[str, Floats]
    actions: Mapping[str, Floats]
    trial_of_action: Integers
    contents: Contents | None = None  # for the measures that need samples

    @classmethod
    def of(cls, contents: Contents) -> "TrialArrays":
        """Return the arrays of a Behavior's tables, whatever the order of its actions' rows."""
        actions = contents.actions
        assert actions is not None
        position = schema.positions_in(contents.trials, actions, contents.key)
        order = np.lexsort((FloatColumns(actions)["action"], position))
        columns = FloatColumns(contents.trials), _ActionColumns(contents, order)
        return cls(*columns, position[order], contents)

    @property
    def kinematics(self) -> Kinematics:
        """The measures of the samples, which only the arrays of a Behavior have."""
        assert self.contents is not None
        return Kinematics.of(self.contents)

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


class FloatColumns(Mapping[str, Floats]):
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


class _ActionColumns(FloatColumns):
    """The actions' columns, and those that their samples give."""

    def __init__(self, contents: Contents, rows: Integers) -> None:
        super().__init__(cast("pd.DataFrame", contents.actions), rows)
        self._contents = contents

    def __getitem__(self, name: str) -> Floats:
        if name in OF_EACH_ACTION and name not in self._table:
            return Kinematics.of(self._contents).of_actions[name][self._rows]
        if name in OF_SUBMOVEMENTS:
            return Kinematics.of(self._contents).submovements_of_actions(name)[self._rows]
        return super().__getitem__(name)


@dataclass(frozen=True)
class Measure:
    """What a measure is called and, unless it is a trial column, how it is derived.

    ``needs`` says which trials have a value: all with an ``"answer"``, those with a ``"trace"``,
    or those with an ``"action"``. A share, or proportion, is the mean of 0s and 1s. No value can
    lie outside ``limits``, so no mean or interval does.
    """

    words: str
    unit: str = ""
    needs: Literal["answer", "trace", "action"] = "action"
    derive: Callable[[TrialArrays], Floats] | None = None
    is_share: bool = False
    limits: tuple[float, float] = (0, np.inf)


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


def _signed_first_deg(a: TrialArrays) -> Floats:
    """Return the first action's amplitude where it is signed: about X, Y or Z."""
    first_deg = a.first("amplitude_deg")
    if targets.AXIS[0] not in a.actions:
        return first_deg
    return np.where(
        np.max([a.first(name) for name in targets.AXIS], axis=0) == 1, first_deg, np.nan
    )


def aim(a: TrialArrays, margin_deg: float = NO_CLEAR_AXIS_DEG) -> tuple[Floats, Floats]:
    """Return the first action's cosine with the shortest turn to the target, and that turn.

    The cosine is NaN where the turn is within ``margin_deg`` of 0 or 180, and so has no clear axis.
    In 3D the turn has the sign of its largest component.
    """
    needed_deg = angles.wrap(a.trials["target_deg"] - a.trials["movable_deg"]).round(6)
    cosine, size_deg = np.sign(needed_deg * _signed_first_deg(a)), np.abs(needed_deg)
    if targets.MOVABLE[0] in a.trials and targets.AXIS[0] in a.actions:
        start, goal = (
            np.array([a.trials[n] for n in ns]) for ns in (targets.MOVABLE, targets.TARGET)
        )
        needed = quaternions.turn_deg(start, goal)
        made = np.array([a.first(name) for name in targets.AXIS]) * np.sign(
            a.first("amplitude_deg")
        )
        in_3d = ~np.isnan(needed[0])
        cosine = np.where(in_3d, quaternions.dot(made, quaternions.directions(needed)), cosine)
        # Logged orientations are rounded, so 0 and 180 are not met exactly.
        size_deg = np.where(in_3d, quaternions.length(needed).round(), size_deg)
        largest = np.take_along_axis(needed, np.abs(needed).argmax(axis=0)[None], 0)[0]
        needed_deg = np.where(in_3d, np.copysign(quaternions.length(needed), largest), needed_deg)
    if a.contents is not None:
        cosine = np.where(unknown.lacks_target(a.contents.trials), np.nan, cosine)
    return np.where(np.abs(size_deg - 90) < 90 - margin_deg, cosine, np.nan), needed_deg


def _shorter_way(a: TrialArrays) -> Floats:
    cosine, _ = aim(a, margin_deg=0)
    return _flag(cosine > 0, cosine)


def _axis_error_deg(a: TrialArrays) -> Floats:
    return np.asarray(np.degrees(np.arccos(aim(a)[0].clip(-1, 1))))


def _overshoot_deg(a: TrialArrays) -> Floats:
    cosine, needed_deg = aim(a)
    return np.asarray(cosine * _first_amplitude_deg(a) - np.abs(needed_deg))


def _first_submovement_share(a: TrialArrays) -> Floats:
    first_deg = a.first("first_share") * a.first("path_deg")
    return np.round(first_deg / np.maximum(a.total(a.actions["path_deg"]), 1e-9), 9)


def _relative_time_to_peak(a: TrialArrays) -> Floats:
    return np.minimum(a.first("time_to_peak_s") / np.maximum(a.first("duration_s"), 1e-9), 1)


def _positive_way(a: TrialArrays) -> Floats:
    first_deg = _signed_first_deg(a)
    return _flag(first_deg > 0, first_deg)


def _mean_disparity_deg(a: TrialArrays) -> Floats:
    return np.asarray(a.kinematics.disparity_over_time_deg.mean(axis=1))


def _gain(a: TrialArrays) -> Floats:
    disparity_deg = a.trials["disparity_deg"]
    return _first_amplitude_deg(a) / np.where(disparity_deg == 0, np.nan, disparity_deg)


def _log_rt(a: TrialArrays) -> Floats:
    return np.log(np.where(a.trials["rt_s"] > 0, a.trials["rt_s"], np.nan))


def _rt_outside_actions_s(a: TrialArrays) -> Floats:
    return a.trials["rt_s"] - a.trials["action_s"]


_ANGLE = (0, 180)
KINEMATIC = {
    "path_deg": Measure(
        "angular path length", "°", "trace", lambda a: a.kinematics.paths["path_deg"]
    ),
    "path_efficiency": Measure(
        "path efficiency",
        "",
        "trace",
        lambda a: a.kinematics.paths["path_efficiency"],
        limits=(0, 1),
    ),
    "axis_error_deg": Measure(
        "axis error of the first action", "°", derive=_axis_error_deg, limits=_ANGLE
    ),
    "peak_speed_deg_s": Measure(
        "peak speed of the first action", "°/s", derive=lambda a: a.first("peak_velocity_deg_s")
    ),
    "time_to_peak_s": Measure(
        "time to peak speed of the first action", "s", derive=lambda a: a.first("time_to_peak_s")
    ),
    "sparc": Measure(
        "smoothness of the first action (SPARC)",
        derive=lambda a: a.first("sparc"),
        limits=(-np.inf, 0),
    ),
    "mean_disparity_deg": Measure(
        "mean disparity during the trial", "°", "trace", _mean_disparity_deg, limits=_ANGLE
    ),
    "n_grabs": Measure("number of grabs", "", "trace", lambda a: a.kinematics.grabs["n_grabs"]),
    "first_grab_s": Measure(
        "time to the first grab", "s", "trace", lambda a: a.kinematics.grabs["first_grab_s"]
    ),
    "held_s": Measure(
        "total duration of the grabs", "s", "trace", lambda a: a.kinematics.grabs["held_s"]
    ),
}
MEASURES = {
    "rt_s": Measure("response time", "s", "answer"),
    "log_rt": Measure("log response time", "", "answer", _log_rt, limits=(-np.inf, np.inf)),
    "correct": Measure("accuracy", needs="answer", is_share=True),
    "item_score": Measure("item score", needs="answer", is_share=True),
    "part_credit": Measure("score with part credit", needs="answer", limits=(0, 1)),
    "n_actions": Measure("number of actions", needs="trace"),
    "planning_s": Measure("planning time", "s"),
    "action_s": Measure("action time", "s"),
    "decision_s": Measure("decision time", "s"),
    "residual_deg": Measure("signed residual disparity", "°", "trace", limits=(-180, 180)),
    "acted": Measure("proportion of trials with an action", "", "trace", _acted, is_share=True),
    "first_amplitude_deg": Measure(
        "amplitude of the first action", "°", derive=_first_amplitude_deg
    ),
    "total_amplitude_deg": Measure(
        "total amplitude of the actions", "°", derive=_total_amplitude_deg
    ),
    "absolute_residual_deg": Measure(
        "absolute residual disparity", "°", derive=_absolute_residual_deg, limits=_ANGLE
    ),
    "aligned": Measure("proportion of trials aligned within 45°", derive=_aligned, is_share=True),
    "shorter_way": Measure(
        "proportion of first actions in the shorter direction", derive=_shorter_way, is_share=True
    ),
    "positive_way": Measure(
        "proportion of first actions in the positive direction", derive=_positive_way, is_share=True
    ),
    "gain": Measure("gain of the first action", derive=_gain),
    "overshoot_deg": Measure(
        "overshoot of the first action", "°", derive=_overshoot_deg, limits=(-np.inf, np.inf)
    ),
    "n_submovements": Measure(
        "number of submovements",
        derive=lambda a: a.total(a.actions["n_submovements"]),
        limits=(1, np.inf),
    ),
    "first_submovement_share": Measure(
        "share of the turn made by the first submovement",
        derive=_first_submovement_share,
        limits=(0, 1),
    ),
    "relative_time_to_peak": Measure(
        "time to peak speed as a share of the first action",
        derive=_relative_time_to_peak,
        limits=(0, 1),
    ),
    "rt_outside_actions_s": Measure(
        "response time minus action time", "s", derive=_rt_outside_actions_s
    ),
    **KINEMATIC,
}
# The derived measures that need no actions table, and so also serve a DataFrame of trials.
OF_TRIAL_COLUMNS = {
    "log_rt": ["rt_s"],
    "acted": ["n_actions"],
    "absolute_residual_deg": ["n_actions", "residual_deg"],
    "aligned": ["n_actions", "residual_deg"],
    "rt_outside_actions_s": ["rt_s", "action_s"],
}


def describe(name: str) -> Measure:
    """Return a measure's entry in ``MEASURES``, or one made from the name of a user's column."""
    unlimited = (-np.inf, np.inf)
    return MEASURES.get(name) or Measure(name.replace("_", " "), needs="answer", limits=unlimited)


def usual_action_measures(data: Record) -> list[str]:
    """Return the measures of actions that tables show unasked, as far as the data have them."""
    if "n_actions" not in data:
        return []
    usual = ["n_actions", "acted", "planning_s", "action_s", "decision_s", "absolute_residual_deg"]
    return [name for name in usual if all(n in data for n in OF_TRIAL_COLUMNS.get(name, [name]))]


def usual_kinematics(data: Record) -> list[str]:
    """Return the kinematic measures that tables show unasked: those of orientations and hands."""
    contents = contents_of(data)
    by_hand = any(detector["method"] == "hand" for detector, _ in detectors_of(contents))
    logged = contents.traces.orientation is not None or contents.traces.held is not None
    if contents.actions is None or not (by_hand or logged):
        return []
    arrays = TrialArrays.of(contents)
    return [name for name in KINEMATIC if not np.isnan(arrays.measure(name)).all()]


def column_of(measure: str) -> str:
    """Return the name of the column in which ``trials_of`` puts a measure."""
    return f" {measure}"


def condition_of(measure: str) -> str:
    """Return the words that a measure adds to its result's filter."""
    return " with an action" if describe(measure).needs == "action" else ""
