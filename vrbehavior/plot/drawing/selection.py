"""The trials that a figure draws, and the caption's words for them."""

from collections.abc import Sequence

import pandas as pd

from vrbehavior._utils.angles import BIN_DEG, MAX_DISPARITIES, bin_centres
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import condition_of
from vrbehavior.data.record import Record, contents_of
from vrbehavior.data.selection import column_names
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError, counted, refuse
from vrbehavior.plot.drawing import labels
from vrbehavior.stats.grouping.scores import SLOPE, measured_trials, usable
from vrbehavior.stats.grouping.tables import By, choose, default_subset, some_names

DISPARITY = ["disparity_deg"]


def by_factors(
    data: Record, dv: str, subset: str | None, factors: list[str], also: Sequence[str] = ()
) -> tuple[pd.DataFrame, str]:
    """Return the trials that have a measure and every factor, and their description.

    ``also`` names further measures that the figure needs. Many disparities are put in bins.
    """
    if dv == SLOPE and "disparity_deg" in factors:
        what = "a rotation slope is fitted across all disparities, so it cannot be split by them"
        raise refuse(what, "Leave disparity_deg out of by and panels")
    trials, label = choose(measured_trials(data, dv, *also), subset or default_subset(dv))
    if trials.empty:
        raise NoResultError(f"The data hold no {label}, so there is nothing to draw.")
    trials, left_out = usable(trials, dv), ""
    for name in factors:
        words, n_missing = words_of(name), int(trials[name].isna().sum())
        if n_missing == len(trials):
            raise NoResultError(f"This figure needs each trial's {words}, and no trial has one.")
        if n_missing:
            trials = trials.dropna(subset=name)
            left_out += f". Left out: {counted(n_missing, 'trial')} with no {words}"
    label += f"{condition_of(dv)} from {counted(trials['participant'].nunique(), 'participant')}"
    if "disparity_deg" in factors and trials["disparity_deg"].nunique() > MAX_DISPARITIES:
        trials = trials.assign(disparity_deg=bin_centres(trials["disparity_deg"]))
        label += f", with disparities in bins of {BIN_DEG}°"
    return trials, ". ".join(filter(None, [label + left_out, labels.mirror_note(dv, trials)]))


def of_one_setup(data: Record, dv: str, subset: str, *also: str) -> tuple[pd.DataFrame, str]:
    """Return the same by disparity, for a figure that has no room to keep setups apart."""
    trials, label = by_factors(data, dv, subset, DISPARITY, also)
    if trials["setup"].nunique() > 1:
        setups = some_names(trials["setup"].unique())
        what = f"this figure shows one setup at a time, and the data hold several: {setups}"
        raise refuse(what, "Keep the trials of one setup, as in behavior.filter(setup=...)")
    return trials, label


def or_disparity(data: Record, by: By, panels: By) -> list[str]:
    """Return the factors of ``by`` or, if it is not given, the disparity where there is one."""
    trials = contents_of(data).trials
    if by is not None or "disparity_deg" in column_names(trials, panels):
        return column_names(trials, by)
    return DISPARITY if trials["disparity_deg"].notna().any() else []


def check_has_movement(behavior: object) -> None:
    """Refuse anything but a Behavior, for a figure that needs actions or samples."""
    if not isinstance(behavior, Behavior):
        what = "this figure needs a Behavior, which holds the recorded movement and its actions"
        remedy = f"Pass the result of vb.analyze(study), and not a {type(behavior).__name__}"
        raise refuse(what, remedy)
