"""Two cohorts on the same trials: the paper's Figures 17 and 18."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior.data.bare_table import Data
from vrbehavior.errors import NoResultError
from vrbehavior.plot.drawing import style
from vrbehavior.plot.drawing.chart import Chart, new_chart
from vrbehavior.stats.consistency.agreement import cohort_pairs

_MOST_ACTIONS = 3
_CLOUD: dict[str, Any] = {"s": 22, "alpha": 0.6, "linewidth": 0, "rasterized": True}


def _pairs(chart: Chart, measure: str, subset: str, disparity_deg: float | None) -> pd.DataFrame:
    trials = chart.trials_of_one_setup(measure, subset)
    if disparity_deg is not None:
        trials = trials[trials["disparity_deg"] == disparity_deg]
        if trials.empty:
            raise NoResultError(
                f"None of these trials has a disparity of {disparity_deg:g}°. Set disparity_deg to "
                "one that was shown, or leave it out."
            )
    pairs = cohort_pairs(trials)
    which = "The trials" if disparity_deg is None else f"The trials at {disparity_deg:g}°"
    chart.say(f"{which} make {len(pairs):,} pairs with the same stimulus")
    return pairs


def _label_axes(ax: Axes, pairs: pd.DataFrame, quantity: str) -> None:
    ax.set_xlabel(f"{quantity} in cohort {pairs['cohort'].iloc[0]}", parse_math=False)
    ax.set_ylabel(f"{quantity} in cohort {pairs['cohort_2'].iloc[0]}", parse_math=False)


def cohort_actions(
    data: Data,
    *,
    disparity_deg: float | None = None,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a table of the number of actions in one cohort against that in the other.

    Each trial of the first cohort is paired with each trial of the second that showed the same
    stimulus. Where the cohorts agree, the pairs lie on the diagonal.

    Parameters
    ----------
    data : Behavior or DataFrame
        The trials of one setup, with two levels of ``cohort``. A DataFrame needs the column
        ``n_actions``.
    disparity_deg : float, optional
        Draw only the trials at this disparity. By default all are drawn.
    subset : str, default "correct_match"
        Which trials to use, as in ``vb.stats.means``.
    caption : bool, default True
        Whether to state above the figure what was drawn and what was excluded.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    References
    ----------
    Khazoum et al. (2025), Figure 17.

    Examples
    --------
    Here simulated participants are split into two cohorts, with one stimulus for each disparity:

    >>> import vrbehavior as vb
    >>> trials = vb.analyze(vb.read(vb.datasets.example_log())).trials
    >>> trials["cohort"] = trials["participant"].factorize()[0] % 2 + 1
    >>> trials = trials.assign(shape="A", target_deg=0, movable_deg=trials["disparity_deg"])
    >>> vb.plot.cohort_actions(trials).get_xlabel()
    'Number of actions in cohort 1'
    """
    with new_chart(data, ax, caption, (4.8, 4.2)) as (chart, ax):
        pairs = _pairs(chart, "n_actions", subset, disparity_deg)
        counts = pairs[["n_actions_2", "n_actions"]].clip(upper=_MOST_ACTIONS).value_counts()
        levels = range(_MOST_ACTIONS + 1)
        table = counts.unstack(fill_value=0).reindex(index=levels, columns=levels, fill_value=0)
        ticks = [*map(str, levels[:-1]), f"{_MOST_ACTIONS}+"]
        ax.imshow(table, cmap="Blues", vmin=0, origin="lower", aspect="auto")
        for (row, column), n in np.ndenumerate(table.to_numpy()):
            colour = "white" if 2 * n > counts.max() else "black"
            ax.text(column, row, f"{n:,}", color=colour, ha="center", va="center")
        ax.set(xticks=levels, xticklabels=ticks, yticks=levels, yticklabels=ticks)
        _label_axes(ax, pairs, "Number of actions")
    return ax


def cohort_response_times(
    data: Data,
    *,
    disparity_deg: float | None = None,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw one cohort's response times against the other's, with Pearson's r at each disparity.

    Each point pairs a trial of the first cohort with a trial of the second that showed the same
    stimulus.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials of one setup, with two levels of ``cohort``.
    disparity_deg : float, optional
        Draw only the trials at this disparity. By default all are drawn.
    subset : str, default "correct_match"
        Which trials to use, as in ``vb.stats.means``.
    caption : bool, default True
        Whether to state above the figure what was drawn and what was excluded.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    References
    ----------
    Khazoum et al. (2025), Figure 18.

    Examples
    --------
    Here simulated participants are split into two cohorts, with one stimulus for each disparity:

    >>> import vrbehavior as vb
    >>> trials = vb.analyze(vb.read(vb.datasets.example_log())).trials
    >>> trials["cohort"] = trials["participant"].factorize()[0] % 2 + 1
    >>> trials = trials.assign(shape="A", target_deg=0, movable_deg=trials["disparity_deg"])
    >>> vb.plot.cohort_response_times(trials).get_xlabel()
    'Response time (s) in cohort 1'
    """
    with new_chart(data, ax, caption, (4.8, 4.6)) as (chart, ax):
        pairs = _pairs(chart, "rt_s", subset, disparity_deg)
        for series, (level, own) in enumerate(pairs.groupby("disparity_deg")):
            r = own[["rt_s", "rt_s_2"]].corr(min_periods=4).to_numpy()[0, 1]
            name = f"{level:g}°" if pd.isna(r) else f"{level:g}°, r = {r:.2f}"
            look, shown = style.look(series) | _CLOUD, style.some_of(own)
            ax.scatter(shown["rt_s"], shown["rt_s_2"], label=name, **look)
        ax.legend(loc="upper right", fontsize=9)
        limit_s = 1.05 * pairs[["rt_s", "rt_s_2"]].to_numpy().max()
        ax.axline((0, 0), slope=1, color=style.GREY, linewidth=0.7, linestyle="--")
        ax.set(xlim=(0, limit_s), ylim=(0, limit_s))
        _label_axes(ax, pairs, "Response time (s)")
    return ax
