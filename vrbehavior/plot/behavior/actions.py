"""How many actions participants made and how long each phase took, by disparity."""

from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from vrbehavior.data.bare_table import Data
from vrbehavior.data.measured import having
from vrbehavior.data.measures import VALUE
from vrbehavior.errors import NoResultError
from vrbehavior.plot.behavior.histograms import beside_people
from vrbehavior.plot.drawing import error_bars, labels, style
from vrbehavior.plot.drawing.chart import DISPARITY, new_chart
from vrbehavior.plot.drawing.estimates import LIMITS, cell_means
from vrbehavior.plot.drawing.layout import Layout, Line
from vrbehavior.stats.descriptives.summaries import PHASES
from vrbehavior.stats.grouping.cells import Cells

if TYPE_CHECKING:
    from vrbehavior.comparison import Comparison

_LAST_BAR, _LAST_LINE = 4, 3  # these numbers of actions stand for any larger number too
_FEW_TRIALS = 5  # the paper summarises only cells with more
_LAYOUT = Layout(DISPARITY, ["line"], [])
_TITLE = "Number of actions"


def _count_lines(looks: dict[int, dict[str, Any]], last: int) -> list[Line]:
    """Return a line for each number of actions that has a look."""
    return [
        Line({"line": n}, f"{n}+" if n == last else str(n), look, place - (len(looks) - 1) / 2)
        for place, (n, look) in enumerate(looks.items())
    ]


def rt_by_actions(
    data: Data, *, subset: str = "correct_match", caption: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw response times at each disparity, separately for trials with 0, 1, 2 or more actions.

    Each trial is a dot. A mean, with its within-participant 95% confidence interval, is drawn where
    there are more than five trials.

    Parameters
    ----------
    data : Behavior or DataFrame
        The trials of one setup. A DataFrame needs the column ``n_actions``.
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
    Khazoum et al. (2025), Figure 16.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> ax = vb.plot.rt_by_actions(behavior)
    >>> ax.figure.savefig("times_by_actions.png")
    """
    with new_chart(data, ax, caption) as (chart, ax):
        trials = chart.trials_of_one_setup("n_actions", subset, "rt_s")
        trials = having(trials.assign(line=trials[VALUE].clip(upper=_LAST_LINE)), "rt_s")
        cells = cell_means(Cells(trials, "rt_s", _LAYOUT.factors), within=DISPARITY)
        cells = cells[trials.groupby(_LAYOUT.factors).size().reindex(cells.index) > _FEW_TRIALS]
        counts, look = sorted(set(trials["line"])), {"linestyle": "none", **error_bars.OUTLINED}
        looks = {int(n): style.look(series) | look for series, n in enumerate(counts)}
        lines = _count_lines(looks, _LAST_LINE)
        error_bars.draw(chart, _LAYOUT, lines, cells, trials, dots="trial", legend_title=_TITLE)
        ax.set_ylabel(labels.of_measure("rt_s"))
    return ax


def action_counts(
    data: "Data | Comparison",
    *,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the percentage of trials with each number of actions, by disparity.

    Each bar is the mean of the participants' own percentages, with its within-participant 95%
    confidence interval.

    Parameters
    ----------
    data : Behavior, DataFrame or Comparison
        The trials of one setup. A DataFrame needs the column ``n_actions``. The result of
        ``vb.compare`` draws the participants' pooled trials beside the models'.
    subset : str, default "correct_match"
        Which trials to use, as in ``vb.stats.means``. A Comparison keeps its own subset.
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
    Khazoum et al. (2025), Figures 4 and 10.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> ax = vb.plot.action_counts(behavior)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['0', '1', '2', '3', '4+']
    """
    if not isinstance(data, Data):
        return beside_people(data, "n_actions", subset, ax, caption)
    with new_chart(data, ax, caption) as (chart, ax):
        trials = chart.trials_of_one_setup("n_actions", subset)
        counts, each = trials[VALUE].clip(upper=_LAST_BAR), range(_LAST_BAR + 1)
        shares = {
            n: Cells(trials.assign(**{VALUE: 1.0 * (counts == n)}), VALUE, DISPARITY) for n in each
        }
        cells = pd.concat(
            {n: cell_means(shares[n], within=DISPARITY) for n in each}, names=["line"]
        )
        cells[["estimate", *LIMITS]] *= 100
        look: dict[str, Any] = {"error_kw": {"lw": 1, "ecolor": style.COLOURS[1]}}
        looks = {n: look | {"color": colormaps["cividis"]((n + 1) / 6)} for n in each}
        lines = _count_lines(looks, _LAST_BAR)
        ax.set(ylabel="Trials (%)", ylim=(0, 100), yticks=range(0, 101, 20))
        error_bars.draw(chart, _LAYOUT, lines, cells, trials, as_bars=True, legend_title=_TITLE)
    return ax


def _means_apart_from_0(trials: pd.DataFrame, dv: str) -> pd.DataFrame:
    """Return the means by disparity, with intervals for comparing those above 0°."""
    trials = having(trials, dv).assign(line=trials["disparity_deg"] > 0)
    return cell_means(Cells(trials, dv, _LAYOUT.factors), within=DISPARITY).droplevel("line")


def phases(
    data: Data, *, subset: str = "correct_match", caption: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw the mean planning, action and decision times at each disparity above 0°.

    Only trials with an action have phases, so the percentage of such trials stands under each
    disparity. At 0° the figure shows the whole response time of the trials with no action. The
    error bars are within-participant 95% confidence intervals.

    Parameters
    ----------
    data : Behavior or DataFrame
        The trials of one setup. A DataFrame needs the columns ``n_actions``, ``planning_s``,
        ``action_s`` and ``decision_s``.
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
    Khazoum et al. (2025), Figures 5 and 13.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> ax = vb.plot.phases(behavior)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['Planning', 'Action', 'Decision', 'No action: whole trial']
    """
    with new_chart(data, ax, caption) as (chart, ax):
        trials = chart.trials_of_one_setup("acted", subset, "rt_s", *PHASES)
        if not (having(trials, "planning_s")["disparity_deg"] > 0).any():
            raise NoResultError(
                "No trial with a disparity above 0° has an action, so there are no phases to "
                "draw. Include trials in which the object was turned, or draw the response times "
                "with vb.plot.means."
            )
        # All of a measure's trials go into its means, as they do in the tables.
        parts = dict.fromkeys(PHASES, trials) | {"rt_s": trials[trials[VALUE] == 0]}
        means = {
            dv: _means_apart_from_0(part, dv)
            for dv, part in parts.items()
            if part[dv].notna().any()
        }
        cells = pd.concat(means, names=["line"])
        measure, at_deg = (cells.index.get_level_values(level) for level in (0, 1))
        cells = cells[(measure == "rt_s") == (at_deg == 0)]
        named = enumerate(zip(PHASES, style.PHASE_COLOURS, strict=True))
        lines = [Line({"line": dv}, name, style.look(n), n - 1) for n, (dv, name) in named]
        alone = {"color": "black", "marker": "X", "linestyle": "none"}
        lines.append(Line({"line": "rt_s"}, "No action: whole trial", alone, 0))
        error_bars.draw(chart, _LAYOUT, lines, cells, trials)
        acted = cell_means(Cells(trials, "acted", DISPARITY))["estimate"]
        acted.index = acted.index.get_level_values(0)
        ax.set_xticks(acted.index, [f"{level:g}\n({share:.0%})" for level, share in acted.items()])
        ax.set(xlabel="Angular disparity (°), and trials with an action (%)", ylabel="Time (s)")
    return ax
