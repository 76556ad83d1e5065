"""The behavioural figures of Khazoum et al. 2025, by disparity."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from vrbehavior.data import selection
from vrbehavior.data.measures import ALIGNED_DEG, VALUE, column_of, having
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError
from vrbehavior.plot import style
from vrbehavior.stats.summaries import PHASES
from vrbehavior.stats.tables import By, groups_of

if TYPE_CHECKING:
    from vrbehavior.comparison import Comparison

_MOST_ACTIONS = 4  # this many or more share a bar
_BIN_DEG = 15
_FEW_TRIALS = 5  # the paper summarises only cells with more
_OUTLINED: dict[str, Any] = {"markeredgecolor": "black", "ecolor": "black"}


def _means(ax: Axes, trials: pd.DataFrame, offset: float, series: int, **look: Any) -> Any:
    cells = style.within_participant(trials, ["disparity_deg"], look.pop("value", VALUE))
    defaults = style.look(series) | {"capsize": 3, "zorder": 3}
    return ax.errorbar(cells.index + offset, cells["mean"], cells["reach"], **defaults | look)


def _cloud(ax: Axes, trials: pd.DataFrame, offset: float, series: int, width: float) -> None:
    shown = style.some_of(trials)
    x = shown["disparity_deg"] + offset + style.jitter(len(shown), 0.7 * width)
    colour = style.look(series)["color"]
    ax.scatter(x, shown[VALUE], s=7, color=colour, alpha=0.25, linewidths=0, rasterized=True)


def response_times(
    data: Record,
    *,
    by: By = None,
    subset: str = "correct_match",
    show_trials: bool = True,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Each trial's response time and the means, by disparity and setup (Figures 2 and 15).

    ``by`` names further columns that get their own lines.
    """
    ax = style.axes(ax)
    with style.explaining(ax):
        trials, label = style.drawn_trials(data, "rt_s", subset)
        columns = selection.column_names(
            trials, "setup" if trials["setup"].nunique() > 1 else None, by
        )
        groups = list(groups_of(trials, columns))
        offsets, width = style.disparity_axis(ax, trials, len(groups))
        handles, labels = [], []
        for series, ((key, group), offset) in enumerate(zip(groups, offsets, strict=True)):
            if show_trials:
                _cloud(ax, group, offset, series, width)
            handles.append(
                _means(ax, group, offset if show_trials else offset / 4, series, **_OUTLINED)
            )
            labels.append(
                ", ".join(v if isinstance(v, str) else f"{k} {v}" for k, v in key.items())
            )
        ax.set(ylabel=style.RT_LABEL, ylim=(0, None))
        if columns:
            style.legend(ax, handles, labels, loc="upper left")
        style.caption(ax, data, label, style.BARS, show=caption)
    return ax


def _beside_people(result: "Comparison", *arguments: Any) -> Axes:
    from vrbehavior.comparison import Comparison  # slow to import
    from vrbehavior.plot.models import beside_people

    if not isinstance(result, Comparison):
        contents_of(result)  # refuses it
    return beside_people(result, *arguments)


def _count_label(n_actions: int, most: int = _MOST_ACTIONS) -> str:
    return f"{n_actions} or more" if n_actions == most else str(n_actions)


def rt_by_actions(
    data: Record, *, subset: str = "correct_match", caption: bool = True, ax: Axes | None = None
) -> Axes:
    """Response times by the number of actions, at each disparity (Figure 16)."""
    ax = style.axes(ax)
    with style.explaining(ax):
        trials, label = style.drawn_trials(data, "n_actions", subset, "rt_s")
        style.check_one_setup(trials)
        trials = having(trials, "rt_s")
        counts, groups = zip(*trials.groupby(trials["n_actions"].clip(upper=3)), strict=True)
        offsets, width = style.disparity_axis(ax, trials, len(groups))
        handles = []
        for series, (group, offset) in enumerate(zip(groups, offsets, strict=True)):
            _cloud(ax, group, offset, series, width)
            enough = group.groupby("disparity_deg")[VALUE].transform("size") > _FEW_TRIALS
            handles.append(_means(ax, group[enough], offset, series, linestyle="none", **_OUTLINED))
        ax.set(ylabel=style.RT_LABEL, ylim=(0, 1.15 * ax.get_ylim()[1]))
        labels = [_count_label(count, 3) for count in counts]
        style.legend(ax, handles, labels, title="Actions", loc="upper left", ncols=2)
        style.caption(ax, data, label, style.BARS, show=caption)
    return ax


def action_counts(
    data: "Record | Comparison",
    *,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The share of trials with each number of actions, by disparity (Figure 4).

    The result of ``compare`` gives people beside the models (Figure 10).
    """
    if not isinstance(data, Record):
        return _beside_people(data, "n_actions", subset, ax, caption)
    ax = style.axes(ax)
    with style.explaining(ax):
        trials, label = style.drawn_trials(data, "n_actions", subset)
        style.check_one_setup(trials)
        offsets, width = style.disparity_axis(ax, trials, _MOST_ACTIONS + 1)
        colours, bars = colormaps["cividis"](np.linspace(1, 5, _MOST_ACTIONS + 1) / 6), []
        for count, offset in enumerate(offsets):
            has_count = 100.0 * (trials[VALUE].clip(upper=_MOST_ACTIONS) == count)
            cells = style.within_participant(trials.assign(**{VALUE: has_count}), ["disparity_deg"])
            look = {"color": colours[count], "error_kw": {"lw": 1, "ecolor": style.COLOURS[1]}}
            bars.append(
                ax.bar(cells.index + offset, cells["mean"], width, yerr=cells["reach"], **look)
            )
        ax.set(ylabel="Trials (%)", ylim=(0, 105))
        labels = list(map(_count_label, range(len(bars))))
        style.legend(ax, bars, labels, title="Actions", loc="upper right", ncols=3)
        style.caption(ax, data, label, style.BARS, show=caption)
    return ax


def phases(
    data: Record, *, subset: str = "correct_match", caption: bool = True, ax: Axes | None = None
) -> Axes:
    """Planning, action and decision times above 0°, and the whole time at 0° (Figures 5 and 13).

    Under each disparity stands the share of its trials with an action: only those have phases.
    """
    ax = style.axes(ax)
    with style.explaining(ax):
        trials, label = style.drawn_trials(data, "acted", subset, "rt_s", *PHASES)
        style.check_one_setup(trials)
        turned = having(trials, "planning_s").query("disparity_deg > 0")
        if turned.empty:
            raise NoResultError("No trial above 0° has an action.")
        offsets, _ = style.disparity_axis(ax, trials, len(PHASES))
        handles = [
            _means(ax, turned, offset / 3, series, value=column_of(phase))
            for series, (phase, offset) in enumerate(zip(PHASES, offsets, strict=True))
        ]
        labels = list(style.PHASE_COLOURS)
        still = trials[(trials["disparity_deg"] == 0) & (trials[VALUE] == 0)].dropna(subset="rt_s")
        if len(still):
            handles.append(_means(ax, still, 0, -1, value=column_of("rt_s"), linestyle="none"))
            labels.append("Whole time, no action")
        shares = style.within_participant(trials, ["disparity_deg"])["mean"]
        ax.set_xticks(
            shares.index, [f"{level:g}\n({share:.0%})" for level, share in shares.items()]
        )
        ax.set(xlabel=f"{style.DISPARITY_LABEL}, with the share of trials with an action")
        ax.set(ylabel="Time (s)", ylim=(0, 1.25 * ax.get_ylim()[1]))
        style.legend(ax, handles, labels, loc="upper center", ncols=2)
        style.caption(ax, data, label, style.BARS, show=caption)
    return ax


def _above_zero(trials: pd.DataFrame) -> pd.DataFrame:
    turned = trials[trials["disparity_deg"] > 0]
    return turned if len(turned) else trials


def _stacked_histograms(
    ax: Axes, trials: pd.DataFrame, column: str, edges: np.ndarray
) -> list[pd.DataFrame]:
    """Draw a histogram for each disparity, one above the other, and return the trials of each."""
    levels, groups = zip(*trials.groupby("disparity_deg"), strict=True)
    shares = [np.histogram(group[column], edges)[0] / len(group) for group in groups]
    for row, share in enumerate(shares):
        heights = row + 0.9 * share / np.max(shares)
        ax.stairs(heights, edges, baseline=row, fill=True, color=style.COLOURS[0])
        ax.axhline(row, color=style.GREY, linewidth=0.5)
    ax.set_yticks(np.arange(len(levels)) + 0.4, [f"{level:g}" for level in levels])
    ax.set(xticks=edges[::3], xlim=edges[[0, -1]], ylim=(0, len(levels)))
    ax.set(ylabel="Disparity at onset (°)")
    return list(groups)


def amplitudes(
    data: "Record | Comparison",
    *,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The size of the first action, a histogram for each disparity. The last bar is open-ended.

    The result of ``compare`` gives people beside the models.
    """
    if not isinstance(data, Record):
        return _beside_people(data, "first_amplitude", subset, ax, caption)
    ax = style.axes(ax)
    with style.explaining(ax):
        trials, label = style.drawn_trials(data, "first_amplitude_deg", subset)
        style.check_one_setup(trials)
        trials = _above_zero(trials.assign(size_deg=trials[VALUE].clip(upper=360)))
        for row, group in enumerate(
            _stacked_histograms(ax, trials, "size_deg", np.arange(0, 361, _BIN_DEG))
        ):
            text = f"Median of {len(group):,}:\n{group[VALUE].median():.0f}°"
            ax.text(358, row + 0.45, text, ha="right", va="center", fontsize=9)
        ax.set(xlabel="Size of the first action (°)")
        style.caption(
            ax, data, label, "Heights are shares of the trials with an action", show=caption
        )
    return ax


def residuals(
    data: "Record | Comparison",
    *,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The disparity left after the last action, a histogram for each disparity (Figure 3).

    The result of ``compare`` gives people beside the models.
    """
    if not isinstance(data, Record):
        return _beside_people(data, "residual", subset, ax, caption)
    ax = style.axes(ax)
    with style.explaining(ax):
        trials, label = style.drawn_trials(data, "aligned", subset)
        style.check_one_setup(trials)
        ax.axvspan(-ALIGNED_DEG, ALIGNED_DEG, color="0.9", linewidth=0)
        edges = np.arange(-180, 181, _BIN_DEG)
        for row, group in enumerate(
            _stacked_histograms(ax, _above_zero(trials), "residual_deg", edges)
        ):
            text = f"{group[VALUE].mean():.0%} of {len(group):,}\nwithin ±{ALIGNED_DEG:g}°"
            ax.text(178, row + 0.45, text, ha="right", va="center", fontsize=9)
        ax.set(xlabel="Disparity after the last action (°)")
        style.caption(
            ax, data, label, "Heights are shares of the trials with an action", show=caption
        )
    return ax
