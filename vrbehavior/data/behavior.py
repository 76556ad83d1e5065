"""What people or a model did: trials with their phases, and their actions."""

from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.data import measures, schema, selection, storage, targets
from vrbehavior.data.kinematics import N_TIME_POINTS, OF_EACH_ACTION, Kinematics
from vrbehavior.data.record import (
    Contents,
    Record,
    check_unique,
    contents_of,
    record_of,
    traces_of,
    trial_positions,
)
from vrbehavior.data.resampling import Resampling, angular_velocity, resample_whole, signed_length
from vrbehavior.data.study import Study
from vrbehavior.data.traces import Traces
from vrbehavior.errors import InputError, quoted, refuse


class Behavior(Record):
    """The result of ``vrbehavior.analyze`` or ``modeling.simulate``.

    To make one from tables that are already in our columns, call ``Behavior(trials, actions)``.
    Actions without the columns ``axis_x``, ``axis_y`` and ``axis_z`` turn about Y.
    """

    _TRIAL_COLUMNS = ("always", "analysed")
    _FIXED: ClassVar[list[str]] = [
        *Study._FIXED,
        "rt_s",
        "target_deg",
        "movable_deg",
        *targets.TARGET,
        *targets.MOVABLE,
    ]

    def __init__(
        self, trials: pd.DataFrame, actions: pd.DataFrame, samples: pd.DataFrame | None = None
    ) -> None:
        trials = schema.conform(trials.copy(), "trials", self._TRIAL_COLUMNS)
        if not set(targets.AXIS) & set(actions.columns):
            actions = actions.assign(axis_x=0.0, axis_y=1.0, axis_z=0.0)
        actions = schema.conform(actions.copy(), "actions")
        actions["path_deg"] = actions["path_deg"].fillna(actions["amplitude_deg"].abs())
        contents = Contents(trials, Traces.empty(len(trials)), actions)
        key = contents.key
        for name in set(key) - set(trials):
            raise refuse("there is no such column", "Add it", file="the trials table", column=name)
        check_unique(trials, key)
        counts = np.bincount(
            trial_positions(trials, actions, key, "actions"), minlength=len(trials)
        )
        wrong = trials["n_actions"].fillna(-1) != np.where(trials["has_trace"], counts, -1)
        if wrong.any():
            raise refuse(
                "the count disagrees with the actions table",
                "Count the trial's actions where has_trace is True, and leave it missing elsewhere",
                file="the trials table",
                row=int(wrong.argmax()) + 2,
                column="n_actions",
            )
        contents = replace(contents, traces=traces_of(trials, samples, key))
        object.__setattr__(self, "_contents", contents)

    def _column(self, name: str) -> "pd.Series[Any]":
        if name in self or name not in measures.MEASURES:
            return super()._column(name)
        return pd.Series(measures.TrialArrays.of(self._contents).measure(name), name=name)

    @property
    def actions(self) -> pd.DataFrame:
        """One row for each action."""
        return cast("pd.DataFrame", self._contents.actions).copy()

    def velocity(self, **selectors: Any) -> pd.DataFrame:
        """Return ``time_s``, ``angle_deg`` and ``velocity_deg_s`` from onset to the response.

        Rate and filters are those of the analysis. The angle is unwrapped whatever the method, and
        each velocity is that from its row's time to the next step. In a trial that keeps to none
        of X, Y and Z it is the speed; ``velocity_x_deg_s`` and so on then give its direction.
        Selectors, as in ``filter``, choose trials: ``.velocity(participant="0xFB", trial=3)``.
        """
        contents = self._contents
        trials, resampling = contents.trials, Resampling.of(contents.settings)
        if trials["n_actions"].sum() and not contents.traces.lengths.any():
            what = "these actions came with no samples, as an agent's do, so there is no velocity"
            raise refuse(what, "Use the actions table")
        chosen = np.flatnonzero(selection.select(trials, selectors) & trials["has_trace"])
        rt_s = trials["rt_s"].to_numpy()[chosen]
        even = resample_whole(contents.traces.take(chosen), rt_s, *astuple(resampling))
        omega = angular_velocity(even, resampling.rate_hz)
        columns = {
            "time_s": even.time_s,
            "angle_deg": even.angle_deg,
            "velocity_deg_s": signed_length(omega, even.per_sample(even.axes)),
        }
        if even.orientation is not None:
            columns |= {f"velocity_{x}_deg_s": row for x, row in zip("xyz", omega, strict=True)}
        has_next = np.ones(len(even.time_s), bool)
        has_next[np.cumsum(even.lengths) - 1] = False
        trial = even.per_sample(chosen)[has_next]
        return contents.keyed(trial, {name: values[has_next] for name, values in columns.items()})

    def kinematics(self, per: str = "trial") -> pd.DataFrame:
        """Return the kinematic measures, with a row for each "trial", "action" or "time".

        A trial has ``path_deg``, ``path_efficiency``, ``axis_error_deg``, ``peak_speed_deg_s``,
        ``time_to_peak_s``, ``sparc``, ``mean_disparity_deg``, ``n_grabs``, ``first_grab_s`` and
        ``held_s``, each of which every statistic takes by name. An action has its own columns,
        ``time_to_peak_s`` and ``sparc``. With "time", ``disparity_deg`` is the angle to the target
        at 100 even points of each trial, whose ``progress`` runs from 0 to 1. On a mirror trial
        that angle depends on how the mirror object was made.
        """
        contents = self._contents
        every_trial, found = np.arange(len(contents.trials)), Kinematics.of(contents)
        if per == "trial":
            arrays = measures.TrialArrays.of(contents)
            return contents.keyed(every_trial, {n: arrays.measure(n) for n in measures.KINEMATIC})
        if per == "action":
            return self.actions.assign(**{name: found.of_speed[name] for name in OF_EACH_ACTION})
        if per != "time":
            raise refuse(f"there is no table per {quoted(per)}", "Choose trial, action or time")
        progress = np.tile(np.linspace(0, 1, N_TIME_POINTS), len(every_trial))
        columns = {"progress": progress, "disparity_deg": found.disparity_over_time_deg.ravel()}
        return contents.keyed(every_trial.repeat(N_TIME_POINTS), columns)


def load(folder: PathLike) -> Study | Behavior:
    """Open what ``Study.save`` or ``Behavior.save`` wrote."""
    tables, facts = storage.load_folder(Path(folder))
    try:
        exclusions = schema.conform(tables.pop("exclusions"), "exclusions")
        record = Behavior(**tables) if "actions" in tables else Study(**tables)
    except InputError as error:
        placed = [replace(fault, file=f"{folder}, {fault.file}") for fault in error.problems]
        raise InputError(placed) from None
    facts["warnings"] = tuple(facts["warnings"])
    return record_of(type(record), replace(contents_of(record), exclusions=exclusions, **facts))
