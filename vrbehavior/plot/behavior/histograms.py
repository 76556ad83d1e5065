"""Distributions over single trials, as histograms one above the other."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.bare_table import Data, as_record
from vrbehavior.data.measures import ALIGNED_DEG, VALUE
from vrbehavior.data.scores import SCORES
from vrbehavior.data.selection import check_choice
from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import counted, refuse
from vrbehavior.plot.drawing import labels, style
from vrbehavior.plot.drawing.chart import DISPARITY, Chart, new_chart
from vrbehavior.plot.drawing.layout import Layout, label_y, or_disparity, rows_of
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.scores import meant_by
from vrbehavior.stats.grouping.tables import By

if TYPE_CHECKING:
    from vrbehavior.comparison import Comparison

_BIN_DEG = 15
_LAST_BIN_FROM = 0.99  # a quantile: a few very slow trials must not squeeze the rest
_NAME_HEIGHT = 0.4  # of a row
_WEIGHT = " weight"  # a helper column
_HEIGHTS = "Bars show the proportion of each row's trials"


def beside_people(result: "Comparison", *arguments: Any) -> Axes:
    """Draw a histogram of a Comparison, and refuse anything else."""
    from vrbehavior.comparison import Comparison  # slow to import
    from vrbehavior.plot.comparison import histograms

    if not isinstance(result, Comparison):
        as_record(result)  # refuses it, and says what a figure takes
    return histograms.beside_people(result, *arguments)


def _weighted(
    chart: Chart, trials: pd.DataFrame, dv: str, factors: list[str], weighting: str
) -> pd.DataFrame:
    """Return the trials that the histograms show, each with its ``_WEIGHT``."""
    check_choice("weighting", weighting, ("participants", "trials"))
    if weighting == "trials":
        chart.say("All trials are pooled")
        return trials.assign(**{_WEIGHT: 1.0})
    cells = Cells(trials, dv, factors)
    if (weights := cells.histogram_weights()) is None:
        chart.say("Few participants or disparities are in every row, so each row shows its own")
        return trials.assign(**{_WEIGHT: cells.disparities.trial_weights})
    kept = trials.assign(**{_WEIGHT: weights})[weights > 0]
    chart.say("Participants and disparities are weighted alike in every row")
    if n_omitted := len(trials) - len(kept):
        people = counted(kept["participant"].nunique(), "participant")
        chart.say(f"That omits {counted(n_omitted, 'trial')}, and leaves {people}")
    return kept


def _stacked(
    ax: Axes, rows: list[pd.DataFrame], edges: Floats, texts: list[str], places: range
) -> None:
    """Draw each row's histogram at its place on the y axis, with a text at its right end."""
    counts = [
        np.histogram(row[VALUE].clip(edges[0], edges[-1]), edges, weights=row[_WEIGHT])[0]
        for row in rows
    ]
    shares = [own / (own.sum() or 1) for own in counts]
    beside: dict[str, Any] = {"ha": "right", "va": "top", "transform": ax.get_yaxis_transform()}
    for row, share, text in zip(places, shares, texts, strict=True):
        heights = row + 0.9 * share / (np.max(shares) or 1)
        ax.stairs(heights, edges, baseline=row, fill=True, color=style.COLOURS[0])
        ax.axhline(row, color=style.GREY, linewidth=0.5)
        text = text.replace("\n", " ") if len(rows) > 6 else text
        ax.text(1, row + 0.92, text, fontsize=9 if len(rows) < 12 else 6, **beside)
    ax.set(xlim=edges[[0, -1]], ylim=(0, len(rows)))


def _median(row: pd.DataFrame, form: str) -> str:
    n_trials = f"({counted(len(row), 'trial')})"
    if row.empty:
        return n_trials
    ordered = row.sort_values(VALUE)
    below = ordered[_WEIGHT].cumsum() / ordered[_WEIGHT].sum()
    middle = ordered[VALUE].iloc[np.searchsorted(below, [0.5 - 1e-9, 0.5 + 1e-9])]
    return f"Median {form.format(middle.mean())}\n{n_trials}"


def _rows_above_zero(
    chart: Chart, dv: str, subset: str, weighting: str, *also: str
) -> list[pd.DataFrame]:
    """Return the trials of each disparity above 0°, and name a row for each."""
    trials, (ax,) = chart.trials_of_one_setup(dv, subset, *also), chart.panels
    turned = trials[trials["disparity_deg"] > 0]
    shown = _weighted(chart, turned if len(turned) else trials, dv, DISPARITY, weighting)
    levels, groups = zip(*shown.groupby("disparity_deg"), strict=True)
    ax.set_yticks(np.arange(len(levels)) + _NAME_HEIGHT, [f"{level:g}" for level in levels])
    ax.set_ylabel("Disparity at stimulus onset (°)")
    chart.say(_HEIGHTS)
    return list(groups)


def amplitudes(
    data: "Data | Comparison",
    *,
    subset: str = "correct_match",
    weighting: str = "participants",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a histogram of the first action's amplitude for each disparity above 0°.

    The last bar includes every larger amplitude.

    Parameters
    ----------
    data : Behavior, DataFrame or Comparison
        The trials of one setup. A DataFrame needs the column ``first_amplitude_deg``. The result
        of ``vb.compare`` draws the participants beside the models.
    subset : str, default "correct_match"
        Which trials to use, as in ``vb.stats.means``. A Comparison keeps its own subset.
    weighting : {"participants", "trials"}, default "participants"
        Whether all rows hold the same participants and weight them and the disparities alike, or
        pool all their trials, as Khazoum et al. (2025) do.
    caption : bool, default True
        Whether to state above the figure what was drawn and what was excluded.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> ax = vb.plot.amplitudes(behavior)
    >>> [row.get_text() for row in ax.get_yticklabels()]
    ['60', '120', '180']
    """
    if not isinstance(data, Data):
        return beside_people(data, "first_amplitude_deg", subset, ax, caption)
    with new_chart(data, ax, caption) as (chart, ax):
        rows = _rows_above_zero(chart, "first_amplitude_deg", subset, weighting)
        texts = [_median(row, "{:.0f}°") for row in rows]
        _stacked(ax, rows, np.arange(0.0, 361, _BIN_DEG), texts, range(len(rows)))
        ax.set(xlabel=labels.of_column("first_amplitude_deg"), xticks=range(0, 361, 45))
    return ax


def residuals(
    data: "Data | Comparison",
    *,
    subset: str = "correct_match",
    weighting: str = "participants",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a histogram of the disparity that remains after the last action, for each disparity.

    Beside each histogram stands the percentage of its trials that end within 45° of the target.

    Parameters
    ----------
    data : Behavior, DataFrame or Comparison
        The trials of one setup. A DataFrame needs the columns ``n_actions`` and ``residual_deg``.
        The result of ``vb.compare`` draws the participants beside the models.
    subset : str, default "correct_match"
        Which trials to use, as in ``vb.stats.means``. A Comparison keeps its own subset.
    weighting : {"participants", "trials"}, default "participants"
        Whether all rows hold the same participants and weight them and the disparities alike, or
        pool all their trials, as Khazoum et al. (2025) do.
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
    Khazoum et al. (2025), Figure 3.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> ax = vb.plot.residuals(behavior)
    >>> ax.get_xlabel()
    'Disparity after the last action (°)'
    """
    if not isinstance(data, Data):
        return beside_people(data, "absolute_residual_deg", subset, ax, caption)
    with new_chart(data, ax, caption) as (chart, ax):
        groups = _rows_above_zero(chart, "aligned", subset, weighting, "residual_deg")
        texts = [
            f"{np.average(group[VALUE], weights=group[_WEIGHT]):.0%} of "
            f"{counted(len(group), 'trial')}\nwithin ±{ALIGNED_DEG:g}°"
            for group in groups
        ]
        ax.axvspan(-ALIGNED_DEG, ALIGNED_DEG, color="0.9", linewidth=0)
        rows = [group.assign(**{VALUE: group["residual_deg"]}) for group in groups]
        _stacked(ax, rows, np.arange(-180.0, 181, _BIN_DEG), texts, range(len(rows)))
        ax.set(xlabel="Disparity after the last action (°)", xticks=range(-180, 181, 45))
    return ax


def rt_distribution(
    data: Data,
    dv: str = "rt_s",
    *,
    by: By = None,
    panels: By = None,
    subset: str | None = None,
    weighting: str = "participants",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw histograms of response times, or of another measure, one above the other.

    The last bar includes every larger value.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials.
    dv : str, default "rt_s"
        Any measure that each trial has, such as ``"planning_s"``.
    by : str or list of str, optional
        Factors whose levels each get a histogram. By default each disparity gets one.
    panels : str or list of str, optional
        Factors whose levels each get a panel.
    subset : str, optional
        Which trials to use, as in ``vb.stats.means``. The default is the correct match trials.
    weighting : {"participants", "trials"}, default "participants"
        Whether all rows hold the same participants and weight them and the disparities alike, or
        pool all their trials, as Khazoum et al. (2025) do.
    caption : bool, default True
        Whether to state above the figure what was drawn and what was excluded.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The first panel. ``ax.figure`` holds them all.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.training_study(4, 4, 32)  # simulated
    >>> ax = vb.plot.rt_distribution(study, by="visit")
    >>> [row.get_text() for row in ax.get_yticklabels()]
    ['pre', 'post']
    """
    data = as_record(data, by, panels)
    if (dv := meant_by(data, dv)) in SCORES:
        what = f"this figure shows single trials, and a single trial has no {words_and_unit(dv)[0]}"
        raise refuse(what, "To see each participant's own value, use vb.plot.means")
    layout = Layout.of(data, None, or_disparity(data, by, panels), panels)
    with new_chart(data, ax, caption, layout.size_in(data)) as (chart, ax):
        trials = _weighted(
            chart, chart.trials(dv, subset, layout.factors), dv, layout.factors, weighting
        )
        low, high = min(trials[VALUE].min(), 0), trials[VALUE].quantile(_LAST_BIN_FROM)
        edges = np.linspace(low, max(1.25 * high, low + 1e-9), 41)
        cells, unit = [line.levels for line in layout.lines_in(trials)], words_and_unit(dv)[1]
        # A scale runs up, but a list runs down.
        places = range(len(cells))[:: 1 if layout.lines == DISPARITY else -1]
        for panel, place in layout.split(chart, trials).items():
            rows = [rows_of(trials, place | cell) for cell in cells]
            texts = [_median(row, labels.with_unit("{:.2f}", unit)) for row in rows]
            _stacked(panel, rows, edges, texts, places)
            panel.set_xlabel(labels.of_column(dv), parse_math=False)
        names = [", ".join(map(labels.of_level, cell, cell.values())) for cell in cells]
        ax.set_yticks(np.array(places) + _NAME_HEIGHT, names, parse_math=False)
        label_y(chart.panels, ", ".join(map(labels.of_column, layout.lines)) or "Trials")
        chart.say(f"{_HEIGHTS}, and the last bar includes all larger values")
    return ax
