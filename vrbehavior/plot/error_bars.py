"""Means of participants' means, with 95% intervals within or between participants."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from scipy.special import stdtrit

from vrbehavior.data.measures import VALUE

WITHIN = "within-participant-intervals"  # the gid of an Axes that has some
_FEWEST_FOR_A_BAR = 3


def _means_and_reach(own: "pd.Series[float]", spread: "pd.Series[float]") -> pd.DataFrame:
    cells = list(range(1, own.index.nlevels))
    n, sem = spread.groupby(level=cells).count(), spread.groupby(level=cells).sem()
    reach = (sem * stdtrit(n - 1, 0.975)).where(n >= _FEWEST_FOR_A_BAR)
    return pd.DataFrame({"mean": own.groupby(level=cells).mean(), "reach": reach})


def _own_means(trials: pd.DataFrame, cells: list[str], value: str) -> "pd.Series[float]":
    who = trials["participant"].rename(" who")  # it may be one of the cells too
    return trials.groupby([who, *cells])[value].mean().dropna()


def between_participants(trials: pd.DataFrame, cells: list[str]) -> pd.DataFrame:
    """Return each cell's ``mean`` of participants' means, and the ``reach`` of its t interval."""
    own = _own_means(trials, cells, VALUE)
    return _means_and_reach(own, own)


def within_participant(trials: pd.DataFrame, cells: list[str], value: str = VALUE) -> pd.DataFrame:
    """Return the same, with each participant's own level taken out (Cousineau 2005).

    The variance is raised by M / (M - 1) for a participant with M cells (Morey 2008).
    """
    own = _own_means(trials, cells, value)
    m = own.groupby(level=0).transform("size")
    deviation = own - own.groupby(cells).transform("mean")
    # Centring deviations, and not the means themselves, also holds where some cells are empty.
    centred = deviation - deviation.groupby(level=0).transform("mean")
    return _means_and_reach(own, centred * np.sqrt(m / (m - 1).replace(0, np.nan)))


def reaches(ax: Axes, cells: pd.DataFrame, is_within: bool, most: float = np.inf) -> np.ndarray:
    """Return the reach below and above each mean. A share stays between 0 and ``most``."""
    mean, reach = cells["mean"].to_numpy(float), cells["reach"].to_numpy(float)
    if is_within and not np.isnan(reach).all():
        ax.set_gid(WITHIN)
    return np.minimum(reach, np.inf if most == np.inf else [mean, most - mean]).clip(0)


def draw(
    ax: Axes, cells: pd.DataFrame, is_within: bool, *, is_share: bool = False, **look: Any
) -> ErrorbarContainer:
    """Draw the cells' means with their bars, at the x positions in their index."""
    bars = reaches(ax, cells, is_within, 1 if is_share else np.inf)
    return ax.errorbar(cells.index, cells["mean"], bars, **{"capsize": 3, "zorder": 3} | look)


def description(has_bars: bool, is_within: bool) -> str:
    """Return the caption's words for the means and their bars."""
    kind = "within-participant" if is_within else "between-participant"
    return "Participant means" + f" with {kind} 95% intervals" * has_bars


def within_description(ax: Axes) -> str:
    """Return those words for an Axes on which any bars are within participants."""
    return description(ax.get_gid() == WITHIN, True)
