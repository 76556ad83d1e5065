"""What people or a model did: trials with their phases, and their actions."""

from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.data import choices, measures, schema, selection, storage, targets, unknown
from vrbehavior.data.kinematics import N_TIME_POINTS, Kinematics, resamplings_of
from vrbehavior.data.record import (
    Contents,
    Record,
    check_unique,
    record_of,
    traces_of,
    trial_positions,
)
from vrbehavior.data.resampling import angular_velocity, resample_whole, signed_length
from vrbehavior.data.study import Study, study_contents
from vrbehavior.data.traces import Traces
from vrbehavior.errors import InputError, quoted, refuse


def _behavior_contents(
    trials: pd.DataFrame, actions: pd.DataFrame, samples: pd.DataFrame | None
) -> Contents:
    """Check the tables of a Behavior."""
    trials = schema.conform(trials.copy(), "trials", ("always", "analysed"))
    if not set(targets.AXIS) & set(actions.columns):
        actions = actions.assign(axis_x=0.0, axis_y=1.0, axis_z=0.0)
    actions = schema.conform(actions.copy(), "actions")
    actions["path_deg"] = actions["path_deg"].fillna(actions["amplitude_deg"].abs())
    contents = Contents(trials, Traces.empty(len(trials)), actions)
    key = contents.key
    for name in set(key) - set(trials):
        what = "this required column is missing"
        raise refuse(what, "Add a column of this name", file="the trials table", column=name)
    check_unique(trials, key)
    trial = trial_positions(trials, actions, key, "actions")
    if (lacking := actions["amplitude_deg"].isna() & ~unknown.lacks_sizes(trials)[trial]).any():
        place = {"file": "the actions table", "column": "amplitude_deg", "kind": ""}
        raise refuse("the value is missing", "Fill it in", row=int(lacking.argmax()) + 2, **place)
    counts = np.bincount(trial, minlength=len(trials))
    wrong = trials["n_actions"].fillna(-1) != np.where(trials["has_trace"], counts, -1)
    if wrong.any():
        raise refuse(
            "this number of actions disagrees with the trial's number of rows in the actions table",
            "Write that number of rows here, or leave the cell empty if the trial's has_trace is "
            "False",
            file="the trials table",
            row=int(wrong.argmax()) + 2,
            column="n_actions",
        )
    return replace(contents, traces=traces_of(trials, samples, key))


class Behavior(Record):
    """The trials of people or of a model, with their phases and actions.

    ``vb.analyze`` and ``vb.modeling.simulate`` return a Behavior. Call ``Behavior`` itself only
    with tables that already have vrbehavior's columns. A Behavior never changes: ``filter`` and
    ``assign`` return a new one.

    It is indexed like a DataFrame of its trials. ``len(behavior)`` is the number of trials,
    ``behavior["rt_s"]`` is a column or any other measure, such as ``"first_amplitude_deg"``, and
    ``behavior[["participant", "rt_s"]]`` is a table. ``behavior[mask]``, with True or False for
    each trial, is the same as ``behavior.filter(mask)``.

    Parameters
    ----------
    trials : DataFrame
        A row for each trial, with the columns of a Study's trials and ``n_actions``.
    actions : DataFrame
        A row for each action. Without ``axis_x``, ``axis_y`` and ``axis_z``, each turns about Y.
    samples : DataFrame, default None
        A row for each sample, as for a Study.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> acted = behavior[behavior["n_actions"] > 0]
    >>> acted[["planning_s", "first_amplitude_deg"]].median().round(1).tolist()
    [1.7, 109.3]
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
        object.__setattr__(self, "_contents", _behavior_contents(trials, actions, samples))

    def _column(self, name: str) -> "pd.Series[Any]":
        if name in self or name not in measures.MEASURES:
            return super()._column(name)
        if name in choices.CREDITS:
            return pd.Series(choices.credits(self._contents.trials)[name], name=name)
        return pd.Series(measures.TrialArrays.of(self._contents).measure(name), name=name)

    @property
    def actions(self) -> pd.DataFrame:
        """A DataFrame with a row for each action.

        After the trial's key come the number of the ``action`` in its trial, ``onset_s``,
        ``offset_s``, ``duration_s``, the signed ``amplitude_deg``, ``peak_velocity_deg_s``, the
        axis as ``axis_x``, ``axis_y`` and ``axis_z``, and the rotation along the way, ``path_deg``.
        """
        return cast("pd.DataFrame", self._contents.actions).copy()

    def velocity(self, **selectors: Any) -> pd.DataFrame:
        """Return each trial's angle and velocity over time, from stimulus onset to the response.

        The traces are resampled and filtered as they were for the analysis.

        Parameters
        ----------
        **selectors : value or list of values
            For each column's name, the values of the trials to take, as in ``filter``.

        Returns
        -------
        DataFrame
            A row for each step in time, with the trial's key, ``time_s``, the unwrapped
            ``angle_deg``, and ``velocity_deg_s`` from that time to the next. In a trial that keeps
            to none of the X, Y and Z axes, that is the speed, and ``velocity_x_deg_s``,
            ``velocity_y_deg_s`` and ``velocity_z_deg_s`` give its direction.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
        >>> velocity = behavior.velocity(participant="simulated-01")
        >>> round(velocity["velocity_deg_s"].max())
        377
        """
        contents = self._contents
        trials = contents.trials
        if trials["n_actions"].sum() and not contents.traces.lengths.any():
            what = "these actions have no recorded movement, so their velocity is unknown"
            raise refuse(what, "For the onset and size of each action, use the table .actions")
        wanted = selection.select(trials, selectors) & trials["has_trace"].to_numpy()
        rt_s, resamplings = trials["rt_s"].to_numpy(), resamplings_of(contents)
        parts = [np.flatnonzero(wanted & own) for _, own in resamplings]
        evens = [
            resample_whole(contents.traces.take(rows), rt_s[rows], *astuple(resampling))
            for rows, (resampling, _) in zip(parts, resamplings, strict=True)
        ]
        chosen = np.concatenate(parts)
        even, chosen = Traces.concatenate(evens).take(np.argsort(chosen)), np.sort(chosen)
        omega = angular_velocity(even, resamplings[0][0].rate_hz)
        scale = even.per_sample(np.where(unknown.lacks_sizes(trials)[chosen], np.nan, 1))
        even, omega = replace(even, angle_deg=even.angle_deg * scale), omega * scale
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
        """Return measures of how the object was moved.

        Parameters
        ----------
        per : {"trial", "action", "time"}, default "trial"
            What each row of the table stands for.

        Returns
        -------
        DataFrame
            The trial's key, and then:

            - For ``"trial"``: ``path_deg``, ``path_efficiency``, ``axis_error_deg``,
              ``peak_speed_deg_s``, ``time_to_peak_s``, the smoothness ``sparc``,
              ``mean_disparity_deg``, ``n_grabs``, ``first_grab_s`` and ``held_s``. Every statistic
              takes these by name too.
            - For ``"action"``: the columns of ``actions``, ``time_to_peak_s`` and ``sparc``.
            - For ``"time"``: ``disparity_deg``, the angle to the target, at 100 even points of each
              trial, whose ``progress`` runs from 0 to 1. On a mirror trial that angle depends on
              how the mirror object was made.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
        >>> round(behavior.kinematics()["path_deg"].mean())
        89
        """
        contents = self._contents
        every_trial, found = np.arange(len(contents.trials)), Kinematics.of(contents)
        if per == "trial":
            arrays = measures.TrialArrays.of(contents)
            return contents.keyed(every_trial, {n: arrays.measure(n) for n in measures.KINEMATIC})
        if per == "action":
            return self.actions.assign(**found.of_actions)
        if per != "time":
            what = f"there is no table of kinematics per {quoted(per)}"
            raise refuse(what, "Set per to 'trial', 'action' or 'time'")
        progress = np.tile(np.linspace(0, 1, N_TIME_POINTS), len(every_trial))
        columns = {"progress": progress, "disparity_deg": found.disparity_over_time_deg.ravel()}
        return contents.keyed(every_trial.repeat(N_TIME_POINTS), columns)


def load_contents(folder: Path) -> Contents:
    """Read and check the tables of a saved folder."""
    tables, facts = storage.load_folder(folder)
    try:
        exclusions = schema.conform(tables.pop("exclusions"), "exclusions")
        contents = _behavior_contents(**tables) if "actions" in tables else study_contents(**tables)
    except InputError as error:
        placed = [replace(fault, file=f"{folder}, {fault.file}") for fault in error.problems]
        raise InputError(placed) from None
    return replace(contents, exclusions=exclusions, **facts)


def load(folder: PathLike) -> Study | Behavior:
    """Open a Study or a Behavior that was saved, exactly as it was.

    Parameters
    ----------
    folder : str or Path
        A folder that ``save`` or the command ``vrbehavior convert`` wrote.

    Returns
    -------
    Study or Behavior
        Whichever was saved, with its exclusions, settings and warnings.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> vb.analyze(vb.read(vb.datasets.example_log())).save("my_results")  # simulated
    >>> vb.load("my_results")  # doctest: +ELLIPSIS
    Behavior(simulated, 240 trials, 6 participants, 191 actions, 0 excluded)
    ...
    """
    contents = load_contents(Path(folder))
    return record_of(Study, contents) if contents.actions is None else record_of(Behavior, contents)
