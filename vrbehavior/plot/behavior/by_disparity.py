"""The behavioural figures of Khazoum et al. 2025, by disparity."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from vrbehavior.data.measures import VALUE, column_of, having
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError
from vrbehavior.plot.drawing import error_bars, selection, style
from vrbehavior.plot.drawing.layout import Layout, legend, rows_of
from vrbehavior.stats.descriptives.summaries import PHASES
from vrbehavior.stats.samples.tables import By

if TYPE_CHECKING:
    from vrbehavior.comparison import Comparison

_MOST_ACTIONS = 4  # this many or more share a bar
_FEW_TRIALS = 5  # the paper summarises only cells with more
_IN_ONE_ROW = {"loc": "upper center", "ncols": 5, "columnspacing": 1, "handlelength": 1}
_OUTLINED: dict[str, Any] = {"markeredgecolor": "black", "ecolor": "black"}


def _means(ax: Axes, trials: pd.DataFrame, offset: float, series: int, **look: Any) -> Any:
    cells = error_bars.within_participant(trials, ["disparity_deg"], look.pop("value", VALUE))
    cells.index += offset
    return error_bars.draw(ax, cells, True, **style.look(series) | look)


def _cloud(ax: Axes, trials: pd.DataFrame, offset: float, colour: str, width: float) -> None:
    shown = style.some_of(trials)
    x = shown["disparity_deg"] + offset + style.jitter(len(shown), 0.7 * width)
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
    """Draw each trial's response time and the means, by disparity and setup (Figures 2 and 15).

    ``by`` names further columns that get their own lines.
    """
    ax = style.axes(ax)
    with style.explaining(ax):
        layout = Layout.of(data, "disparity_deg", by, None)
        trials, label = selection.by_factors(data, "rt_s", subset, layout.factors)
        looks = layout.looks(trials, most=len(trials))
        offsets, width = style.disparity_axis(ax, trials, len(looks))
        handles = []
        for (line, look), offset in zip(looks, offsets, strict=True):
            group = rows_of(trials, line)
            if show_trials:
                _cloud(ax, group, offset, look["color"], width)
            offset = offset if show_trials else offset / 4
            handles.append(_means(ax, group, offset, 0, **look | _OUTLINED))
        ax.set(ylabel=style.RT_LABEL, ylim=(0, None))
        if layout.lines:
            legend([ax], handles, [line for line, _ in looks])
        style.caption(ax, data, label, error_bars.within_description(ax), show=caption)
    return ax


def beside_people(result: "Comparison", *arguments: Any) -> Axes:
    """Draw the figure of a Comparison, and refuse anything else."""
    from vrbehavior.comparison import Comparison  # slow to import
    from vrbehavior.plot.comparison import ceiling

    if not isinstance(result, Comparison):
        contents_of(result)  # refuses it
    return ceiling.beside_people(result, *arguments)


def _count_label(n_actions: int, most: int = _MOST_ACTIONS) -> str:
    return f"{n_actions} or more" if n_actions == most else str(n_actions)


def rt_by_actions(
    data: Record, *, subset: str = "correct_match", caption: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw response times by the number of actions, at each disparity (Figure 16)."""
    ax = style.axes(ax)
    with style.explaining(ax):
        trials, label = selection.by_disparity(data, "n_actions", subset, "rt_s")
        selection.check_one_setup(trials)
        trials = having(trials, "rt_s")
        counts, groups = zip(*trials.groupby(trials["n_actions"].clip(upper=3)), strict=True)
        offsets, width = style.disparity_axis(ax, trials, len(groups))
        handles = []
        for series, (group, offset) in enumerate(zip(groups, offsets, strict=True)):
            _cloud(ax, group, offset, style.COLOURS[series], width)
            enough = group.groupby("disparity_deg")[VALUE].transform("size") > _FEW_TRIALS
            handles.append(_means(ax, group[enough], offset, series, linestyle="none", **_OUTLINED))
        ax.set(ylabel=style.RT_LABEL, ylim=(0, 1.2 * ax.get_ylim()[1]))
        labels = [_count_label(count, 3) for count in counts]
        style.legend(ax, handles, labels, title="Actions", **_IN_ONE_ROW)
        style.caption(ax, data, label, error_bars.within_description(ax), show=caption)
    return ax


def action_counts(
    data: "Record | Comparison",
    *,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the share of trials with each number of actions, by disparity (Figure 4).

    The result of ``compare`` gives people beside the models (Figure 10).
    """
    if not isinstance(data, Record):
        return beside_people(data, "n_actions", subset, ax, caption)
    ax = style.axes(ax)
    with style.explaining(ax):
        trials, label = selection.by_disparity(data, "n_actions", subset)
        selection.check_one_setup(trials)
        offsets, width = style.disparity_axis(ax, trials, _MOST_ACTIONS + 1)
        colours, bars = colormaps["cividis"](np.linspace(1, 5, _MOST_ACTIONS + 1) / 6), []
        for count, offset in enumerate(offsets):
            has_count = 100.0 * (trials[VALUE].clip(upper=_MOST_ACTIONS) == count)
            cells = error_bars.within_participant(
                trials.assign(**{VALUE: has_count}), ["disparity_deg"]
            )
            look = {"color": colours[count], "error_kw": {"lw": 1, "ecolor": style.COLOURS[1]}}
            reaches = error_bars.reaches(ax, cells, True, most=100)
            bars.append(ax.bar(cells.index + offset, cells["mean"], width, yerr=reaches, **look))
        ax.set(ylabel="Trials (%)", ylim=(0, 122), yticks=range(0, 101, 20))
        labels = list(map(_count_label, range(len(bars))))
        style.legend(ax, bars, labels, title="Actions", **_IN_ONE_ROW)
        style.caption(ax, data, label, error_bars.within_description(ax), show=caption)
    return ax


def phases(
    data: Record, *, subset: str = "correct_match", caption: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw planning, action and decision times above 0°, and the whole time at 0° (Figures 5, 13).

    Under each disparity stands the share of its trials with an action: only those have phases.
    """
    ax = style.axes(ax)
    with style.explaining(ax):
        trials, label = selection.by_disparity(data, "acted", subset, "rt_s", *PHASES)
        selection.check_one_setup(trials)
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
        shares = error_bars.within_participant(trials, ["disparity_deg"])["mean"]
        ax.set_xticks(
            shares.index, [f"{level:g}\n({share:.0%})" for level, share in shares.items()]
        )
        ax.set(xlabel=f"{style.DISPARITY_LABEL}, and trials with an action")
        ax.set(ylabel="Time (s)", ylim=(0, 1.25 * ax.get_ylim()[1]))
        style.legend(ax, handles, labels, loc="upper center", ncols=2)
        style.caption(ax, data, label, error_bars.within_description(ax), show=caption)
    return ax
