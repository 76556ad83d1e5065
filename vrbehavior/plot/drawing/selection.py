"""The trials that a figure draws, and the caption's words for them."""

import pandas as pd

from vrbehavior._utils.angles import BIN_DEG, MAX_DISPARITIES, bin_centres
from vrbehavior.data.measures import condition_of, having, trials_of
from vrbehavior.data.record import Record, contents_of
from vrbehavior.data.selection import column_names
from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import NoResultError, counted, refuse
from vrbehavior.plot.drawing import labels
from vrbehavior.stats.samples.scores import SLOPE, measured_trials, usable
from vrbehavior.stats.samples.tables import By, choose, default_subset, some_names


def _in_subset(trials: pd.DataFrame, subset: str) -> tuple[pd.DataFrame, str]:
    chosen, label = choose(trials, subset)
    if chosen.empty:
        raise NoResultError(f"There are no {label}.")
    return chosen, label


def _complete(
    trials: pd.DataFrame, measure: str, factors: list[str], label: str
) -> tuple[pd.DataFrame, str]:
    """Return the trials with a value of each factor, with many disparities put in bins."""
    left_out = ""
    for name in factors:
        words, n_missing = words_and_unit(name)[0], int(trials[name].isna().sum())
        if n_missing == len(trials):
            raise NoResultError(f"No trial has a value of {words}.")
        if n_missing:
            trials = trials.dropna(subset=name)
            left_out += f", without {counted(n_missing, 'trial')} with no {words}"
    if "disparity_deg" in factors and trials["disparity_deg"].nunique() > MAX_DISPARITIES:
        trials = trials.assign(disparity_deg=bin_centres(trials["disparity_deg"]))
        left_out = f", in bins of {BIN_DEG}°{left_out}"
    label += f"{condition_of(measure)}{left_out}, n = {trials['participant'].nunique():,}"
    return trials, ". ".join(filter(None, [label, labels.mirror_note(measure, trials)]))


def by_disparity(data: Record, measure: str, subset: str, *others: str) -> tuple[pd.DataFrame, str]:
    """Return the trials that have a measure and a disparity, and their description."""
    chosen, label = _in_subset(trials_of(data, measure, *others), subset)
    return _complete(having(chosen, measure), measure, ["disparity_deg"], label)


def by_factors(
    data: Record, dv: str, subset: str | None, factors: list[str]
) -> tuple[pd.DataFrame, str]:
    """Return the trials that have a measure and every factor, and their description."""
    if dv == SLOPE and "disparity_deg" in factors:
        raise refuse("a slope is fitted across the disparities", "Leave disparity_deg out")
    subset = subset or default_subset(dv)
    chosen, label = _in_subset(measured_trials(data, dv), subset)
    return _complete(usable(chosen, dv), dv, factors, label)


def or_disparity(data: Record, by: By, panels: By) -> list[str]:
    """Return the factors of ``by`` or, if it is not given, the disparity where there is one."""
    trials = contents_of(data).trials
    if by is not None or "disparity_deg" in column_names(trials, panels):
        return column_names(trials, by)
    return ["disparity_deg"] if trials["disparity_deg"].notna().any() else []


def check_one_setup(trials: pd.DataFrame) -> None:
    """Refuse several setups, for a figure that could only pool them."""
    if trials["setup"].nunique() > 1:
        setups = some_names(trials["setup"].unique())
        what = f"this figure shows one setup, and the data have {setups}"
        raise refuse(what, "Choose one with .filter(setup=...)")
