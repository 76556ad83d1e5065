"""Means of participants' means, with 95% intervals within or between participants."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from scipy.special import stdtrit

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.measures import VALUE
from vrbehavior.stats.samples.scores import group_means

WITHIN = "within-participant-intervals"  # the gid of an Axes that has some
_FEWEST_FOR_A_BAR = 3


def _own_means(
    trials: pd.DataFrame, cells: list[str], value: str
) -> tuple[Floats, "pd.Index[Any]"]:
    """Return each participant's mean in each cell, as a matrix with NaN for none, and the cells."""
    trials = trials.loc[trials[value].notna(), list(dict.fromkeys(["participant", *cells, value]))]
    groups, (person, people) = trials.groupby(cells), pd.factorize(trials["participant"])
    place, shape = (
        person * groups.ngroups + groups.ngroup().to_numpy(),
        (len(people), groups.ngroups),
    )
    own = group_means(place, trials[value].to_numpy(float), shape[0] * shape[1])
    return own.reshape(shape), groups.size().index


def _means_and_reach(own: Floats, spread: Floats, cells: "pd.Index[Any]") -> pd.DataFrame:
    n = np.isfinite(spread).sum(axis=0)
    enough, reach = n >= _FEWEST_FOR_A_BAR, np.full(len(n), np.nan)
    if enough.any():
        sem = np.nanstd(spread[:, enough], axis=0, ddof=1) / np.sqrt(n[enough])
        reach[enough] = sem * stdtrit(n[enough] - 1, 0.975)
    return pd.DataFrame({"mean": np.nanmean(own, axis=0), "reach": reach}, cells)


def between_participants(trials: pd.DataFrame, cells: list[str]) -> pd.DataFrame:
    """Return each cell's ``mean`` of participants' means, and the ``reach`` of its t interval."""
    own, index = _own_means(trials, cells, VALUE)
    return _means_and_reach(own, own, index)


def within_participant(trials: pd.DataFrame, cells: list[str], value: str = VALUE) -> pd.DataFrame:
    """Return the same, with each participant's own level taken out (Cousineau 2005).

    The variance is raised by M / (M - 1) for a participant with M cells (Morey 2008).
    """
    own, index = _own_means(trials, cells, value)
    m = np.isfinite(own).sum(axis=1, keepdims=True)
    deviation = own - np.nanmean(own, axis=0)
    # Centring deviations, and not the means themselves, also holds where some cells are empty.
    centred = deviation - np.nanmean(deviation, axis=1, keepdims=True)
    return _means_and_reach(own, centred * np.sqrt(m / np.where(m > 1, m - 1, np.nan)), index)


def reaches(ax: Axes, cells: pd.DataFrame, is_within: bool, most: float = np.inf) -> np.ndarray:
    """Return the reach below and above each mean. A share stays between 0 and ``most``."""
    mean, reach = cells["mean"].to_numpy(float), cells["reach"].to_numpy(float)
    if is_within and not np.isnan(reach).all():
        ax.set_gid(WITHIN)
    room = np.inf if most == np.inf else [mean, most - mean]
    return np.asarray(np.minimum(reach, room).clip(0))


def draw(
    ax: Axes, cells: pd.DataFrame, is_within: bool, *, is_share: bool = False, **look: Any
) -> ErrorbarContainer:
    """Draw the cells' means with their bars, at the x positions in their index."""
    bars = reaches(ax, cells, is_within, 1 if is_share else np.inf)
    look = {"capsize": 3, "zorder": 3, **look}
    return ax.errorbar(cells.index, cells["mean"], bars, **look)


def description(has_bars: bool, is_within: bool) -> str:
    """Return the caption's words for the means and their bars."""
    kind = "within-participant" if is_within else "between-participant"
    return "Participant means" + f" with {kind} 95% intervals" * has_bars


def within_description(ax: Axes) -> str:
    """Return those words for an Axes on which any bars are within participants."""
    return description(ax.get_gid() == WITHIN, True)
