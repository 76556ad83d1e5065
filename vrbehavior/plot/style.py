"""What all figures share: colours, legends, captions, and within-participant error bars."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import stdtrit

from vrbehavior._utils.angles import BIN_DEG, MAX_DISPARITIES, bin_centres
from vrbehavior.data.measures import VALUE, having, trials_of
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError, counted, refuse
from vrbehavior.stats.tables import choose, some_names

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX"
GREY = "#595959"
PHASE_COLOURS = {"Planning": COLOURS[0], "Action": COLOURS[1], "Decision": COLOURS[2]}
DISPARITY_LABEL = "Angular disparity (°)"
RT_LABEL = "Response time (s)"
BARS = "Participant means with within-participant 95% intervals"

MAX_POINTS = 4000  # drawn of a cloud; means use every trial
_FEWEST_FOR_A_BAR = 3


def axes(ax: Axes | None, size_in: tuple[float, float] = (6.0, 4.0)) -> Axes:
    """Return the user's Axes, or those of a new figure, without the top and right spines."""
    if ax is None:
        import matplotlib.pyplot as plt  # slow to import, and the report does without

        ax = plt.subplots(figsize=size_in, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


@contextmanager
def explaining(ax: Axes) -> Iterator[None]:
    """Write on the Axes why the data cannot give this figure."""
    try:
        yield
    except NoResultError as reason:
        ax.set_axis_off()
        text = textwrap.fill(str(reason), 50)
        ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes, parse_math=False)


def look(series: int) -> dict[str, Any]:
    """Return the colour and marker of the series with this number."""
    return {"color": COLOURS[series % len(COLOURS)], "marker": MARKERS[series % len(MARKERS)]}


def legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str], **options: Any) -> None:
    """Add a legend whose labels stay text, even with dollar signs or a leading underscore."""
    box = ax.legend(handles, ["x"] * len(labels), **{"frameon": False, "fontsize": 9} | options)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)


def caption(ax: Axes, data: Record, *facts: str, show: bool = True) -> None:
    """State above the Axes what was drawn, whether it is simulated, and what was excluded."""
    contents = contents_of(data)
    parts = ["Simulated data"] * contents.is_simulated + list(facts)
    if len(contents.exclusions):
        reasons = contents.exclusions["reason"].unique()
        why = textwrap.shorten("; ".join(reasons[:5]), 170, placeholder=" ...")
        parts.append(f"{counted(len(contents.exclusions), 'trial')} excluded: {why}")
    title(ax, ". ".join(part[:1].upper() + part[1:] for part in parts) + ".", show=show)


def title(ax: Axes, text: str, *, show: bool = True) -> None:
    """Write a caption in small grey lines above the Axes, as its left title."""
    characters = max(int(ax.bbox.width / ax.figure.dpi * 17), 30)
    lines = textwrap.fill(text, characters, break_long_words=False, break_on_hyphens=False)
    if show:
        ax.set_title(lines, loc="left", fontsize=8, color=GREY, parse_math=False)


def drawn_trials(data: Record, measure: str, subset: str, *others: str) -> tuple[pd.DataFrame, str]:
    """Return the trials that have a measure and a disparity, and their description."""
    chosen, label = choose(trials_of(data, measure, *others), subset)
    if chosen.empty:
        raise NoResultError(f"There are no {label}.")
    trials = having(chosen, measure).dropna(subset="disparity_deg")
    if trials.empty:
        raise NoResultError("No trial has a disparity.")
    if trials["disparity_deg"].nunique() > MAX_DISPARITIES:
        trials = trials.assign(disparity_deg=bin_centres(trials["disparity_deg"]))
        label += f" in bins of {BIN_DEG}°"
    return trials, f"{label}, n = {trials['participant'].nunique()}"


def check_one_setup(trials: pd.DataFrame) -> None:
    """Refuse several setups, for a figure that could only pool them."""
    if trials["setup"].nunique() > 1:
        setups = some_names(trials["setup"].unique())
        what = f"this figure shows one setup, and the data have {setups}"
        raise refuse(what, "Choose one with .filter(setup=...)")


def within_participant(trials: pd.DataFrame, cells: list[str], value: str = VALUE) -> pd.DataFrame:
    """For each cell, the ``mean`` of participants' means and the ``reach`` of its 95% interval.

    Each one's own level is taken out first (Cousineau 2005), with Morey's (2008) correction.
    """
    own = trials.groupby(["participant", *cells])[value].mean().dropna()
    n_cells = own.groupby("participant").transform("size")
    by_cell = own.groupby(cells)
    deviation = own - by_cell.transform("mean")
    # Centring deviations, and not the means themselves, also holds where some cells are empty.
    centred = deviation - deviation.groupby("participant").transform("mean")
    spread = (centred * np.sqrt(n_cells / (n_cells - 1).replace(0, np.nan))).groupby(cells)
    reach = spread.sem() * stdtrit(spread.count() - 1, 0.975)
    return pd.DataFrame(
        {"mean": by_cell.mean(), "reach": reach.where(spread.count() >= _FEWEST_FOR_A_BAR)}
    )


def some_of(trials: pd.DataFrame) -> pd.DataFrame:
    """Return at most ``MAX_POINTS`` rows, the same ones each time."""
    return trials if len(trials) <= MAX_POINTS else trials.sample(MAX_POINTS, random_state=0)


def jitter(n: int, width: float) -> np.ndarray:
    """Return sideways offsets for a cloud of points, the same ones each time."""
    return np.random.default_rng(0).uniform(-width / 2, width / 2, n)


def disparity_axis(ax: Axes, trials: pd.DataFrame, n_series: int) -> tuple[np.ndarray, float]:
    """Label the x axis, and return each series' offset along it, and the width of one."""
    levels = np.sort(trials["disparity_deg"].unique())
    gap = np.diff(levels).min() if len(levels) > 1 else 60.0
    ax.set_xticks(levels, [f"{level:g}" for level in levels])
    ax.set(xlabel=DISPARITY_LABEL, xlim=(levels[0] - gap / 2, levels[-1] + gap / 2))
    width = min(0.8 / n_series, 0.25) * gap
    return (np.arange(n_series) - (n_series - 1) / 2) * width, width
