"""Two cohorts on the same trials: the paper's Figures 17 and 18."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior.data.record import Record
from vrbehavior.errors import NoResultError
from vrbehavior.plot.drawing import selection, style
from vrbehavior.stats.consistency.agreement import cohort_pairs

_MOST_ACTIONS = 3


def _pairs(
    data: Record, measure: str, subset: str, disparity_deg: float | None
) -> tuple[pd.DataFrame, str]:
    trials, label = selection.by_disparity(data, measure, subset)
    selection.check_one_setup(trials)
    if disparity_deg is not None:
        trials = trials[trials["disparity_deg"] == disparity_deg]
        label += f", at {disparity_deg:g}°"
        if trials.empty:
            raise NoResultError(f"There are no such trials at {disparity_deg:g}°.")
    pairs = cohort_pairs(trials)
    return pairs, f"{len(pairs):,} pairs of {label}"


def _label_axes(ax: Axes, pairs: pd.DataFrame, quantity: str) -> None:
    ax.set_xlabel(f"{quantity} in cohort {pairs['cohort'].iloc[0]}", parse_math=False)
    ax.set_ylabel(f"{quantity} in cohort {pairs['cohort_2'].iloc[0]}", parse_math=False)


def cohort_actions(
    data: Record,
    *,
    disparity_deg: float | None = None,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw how often each pair of action counts occurs, at one disparity or at all (Figure 17)."""
    ax = style.axes(ax, (4.8, 4.2))
    with style.explaining(ax):
        pairs, label = _pairs(data, "n_actions", subset, disparity_deg)
        counts = pairs[["n_actions_2", "n_actions"]].clip(upper=_MOST_ACTIONS).value_counts()
        levels = range(_MOST_ACTIONS + 1)
        table = counts.unstack(fill_value=0).reindex(index=levels, columns=levels, fill_value=0)
        ticks = [*map(str, levels[:-1]), f"{_MOST_ACTIONS}+"]
        cells = table.to_numpy(int)
        ax.pcolormesh(levels, levels, cells, cmap="Blues", vmin=0)
        for (y, x), count in np.ndenumerate(cells):
            colour = "white" if count > 0.6 * cells.max() else "black"
            ax.text(x, y, f"{count:,}", ha="center", va="center", color=colour)
        ax.set(xticks=levels, xticklabels=ticks, yticks=levels, yticklabels=ticks)
        _label_axes(ax, pairs, "Actions")
        style.caption(ax, data, label, show=caption)
    return ax


def cohort_response_times(
    data: Record,
    *,
    disparity_deg: float | None = None,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw one cohort's response times against the other's, with r by disparity (Figure 18)."""
    ax = style.axes(ax, (4.8, 4.6))
    with style.explaining(ax):
        pairs, label = _pairs(data, "rt_s", subset, disparity_deg)
        handles, labels = [], []
        for series, (level, group) in enumerate(pairs.groupby("disparity_deg")):
            shown = style.some_of(group)
            look = {**style.look(series), "s": 14, "alpha": 0.6, "lw": 0, "rasterized": True}
            handles.append(ax.scatter(shown["rt_s"], shown["rt_s_2"], **look))
            r = group[["rt_s", "rt_s_2"]].corr(min_periods=4).to_numpy()[0, 1]
            labels.append(f"{level:g}°" + ("" if pd.isna(r) else f", r = {r:.2f}"))
        limit_s = 1.05 * pairs[["rt_s", "rt_s_2"]].to_numpy().max()
        ax.axline((0, 0), slope=1, color=style.GREY, linewidth=0.7, linestyle="--")
        ax.set(xlim=(0, limit_s), ylim=(0, limit_s))
        _label_axes(ax, pairs, style.RT_LABEL)
        style.legend(ax, handles, labels, loc="upper right", frameon=True)
        style.caption(ax, data, label, show=caption)
    return ax
