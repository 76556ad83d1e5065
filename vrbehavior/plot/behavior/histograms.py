"""Distributions, as histograms one above the other."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.measures import ALIGNED_DEG, VALUE
from vrbehavior.data.record import Record
from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import counted, refuse
from vrbehavior.plot.behavior.by_disparity import beside_people
from vrbehavior.plot.drawing import labels, selection, style
from vrbehavior.plot.drawing.layout import Layout, label_y, rows_of
from vrbehavior.stats.samples.scores import SLOPE
from vrbehavior.stats.samples.tables import By

if TYPE_CHECKING:
    from vrbehavior.comparison import Comparison

_BIN_DEG = 15
_LAST_BIN_FROM = 0.99  # a quantile: a few very slow trials must not squeeze the rest


def _stacked(
    ax: Axes, rows: list[Floats], edges: Floats, texts: list[str], downwards: bool = False
) -> None:
    """Draw each row's histogram, as shares of its values, with a text at its right end."""
    shares = [np.histogram(values.clip(*edges[[0, -1]]), edges)[0] for values in rows]
    shares = [counts / max(counts.sum(), 1) for counts in shares]
    beside: dict[str, Any] = {"ha": "right", "va": "top", "transform": ax.get_yaxis_transform()}
    places = range(len(rows))[:: -1 if downwards else 1]
    for row, share, text in zip(places, shares, texts, strict=True):
        heights = row + 0.9 * share / (np.max(shares) or 1)
        ax.stairs(heights, edges, baseline=row, fill=True, color=style.COLOURS[0])
        ax.axhline(row, color=style.GREY, linewidth=0.5)
        text = text.replace("\n", " ") if len(rows) > 6 else text
        ax.text(1, row + 0.92, text, fontsize=9 if len(rows) < 12 else 6, **beside)
    ax.set(xlim=edges[[0, -1]], ylim=(0, len(rows)))


def _median(values: Floats, form: str) -> str:
    median = f"Median {form.format(np.median(values))}\n" if len(values) else ""
    return median + f"({counted(len(values), 'trial')})"


def _name_rows(ax: Axes, names: list[str], downwards: bool = False) -> None:
    ax.set_yticks(np.arange(len(names))[:: -1 if downwards else 1] + 0.4, names, parse_math=False)


def _above_zero(ax: Axes, trials: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the trials of each disparity above 0°, and name a row for each."""
    selection.check_one_setup(trials)
    turned = trials[trials["disparity_deg"] > 0]
    levels, groups = zip(*(turned if len(turned) else trials).groupby("disparity_deg"), strict=True)
    _name_rows(ax, [f"{level:g}" for level in levels])
    ax.set(ylabel="Disparity at onset (°)")
    return list(groups)


def amplitudes(
    data: "Record | Comparison",
    *,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the size of the first action, a histogram for each disparity. The last bar is open.

    The result of ``compare`` gives people beside the models.
    """
    if not isinstance(data, Record):
        return beside_people(data, "first_amplitude", subset, ax, caption)
    ax = style.axes(ax)
    with style.explaining(ax):
        trials, label = selection.by_disparity(data, "first_amplitude_deg", subset)
        rows = [group[VALUE].to_numpy() for group in _above_zero(ax, trials)]
        texts = [_median(sizes, "{:.0f}°") for sizes in rows]
        _stacked(ax, rows, np.arange(0.0, 361, _BIN_DEG), texts)
        ax.set(xlabel="Size of the first action (°)", xticks=range(0, 361, 45))
        style.caption(ax, data, label, "Heights are shares of each row's trials", show=caption)
    return ax


def residuals(
    data: "Record | Comparison",
    *,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the disparity left after the last action, a histogram for each disparity (Figure 3).

    The result of ``compare`` gives people beside the models.
    """
    if not isinstance(data, Record):
        return beside_people(data, "residual", subset, ax, caption)
    ax = style.axes(ax)
    with style.explaining(ax):
        trials, label = selection.by_disparity(data, "aligned", subset)
        groups = _above_zero(ax, trials)
        texts = [
            f"{group[VALUE].mean():.0%} of {len(group):,}\nwithin ±{ALIGNED_DEG:g}°"
            for group in groups
        ]
        ax.axvspan(-ALIGNED_DEG, ALIGNED_DEG, color="0.9", linewidth=0)
        rows = [group["residual_deg"].to_numpy() for group in groups]
        _stacked(ax, rows, np.arange(-180.0, 181, _BIN_DEG), texts)
        ax.set(xlabel="Disparity after the last action (°)", xticks=range(-180, 181, 45))
        style.caption(ax, data, label, "Heights are shares of each row's trials", show=caption)
    return ax


def rt_distribution(
    data: Record,
    dv: str = "rt_s",
    *,
    by: By = None,
    panels: By = None,
    subset: str | None = None,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the distribution of response times, or of another ``dv`` such as ``planning_s``.

    Each level of ``by``, by default each disparity, gets a histogram of its pooled trials. The
    last bar is open-ended. The other options are those of ``means``.
    """
    if dv == SLOPE:
        raise refuse("a single trial has no slope", "Use means, which shows participants' slopes")
    layout = Layout.of(data, None, selection.or_disparity(data, by, panels), panels)
    ax = layout.axes(ax, data)
    with style.explaining(ax):
        trials, label = selection.by_factors(data, dv, subset, layout.factors)
        low, high = min(trials[VALUE].min(), 0), trials[VALUE].quantile(_LAST_BIN_FROM)
        edges = np.linspace(low, max(1.25 * high, low + 1e-9), 41)
        cells, unit = [cell for cell, _ in layout.looks(trials)], words_and_unit(dv)[1]
        downwards = layout.lines != ["disparity_deg"]  # levels read as text does, but a scale rises
        drawn = layout.split(ax, trials)
        for panel, place in drawn.items():
            rows = [rows_of(trials, place | cell)[VALUE].to_numpy() for cell in cells]
            texts = [_median(row, labels.with_unit("{:.2f}", unit)) for row in rows]
            _stacked(panel, rows, edges, texts, downwards)
            panel.set_xlabel(labels.of_column(dv), parse_math=False)
        names = [", ".join(map(labels.of_level, cell, cell.values())) for cell in cells]
        _name_rows(ax, names, downwards)
        label_y(list(drawn), ", ".join(map(labels.of_column, layout.lines)) or "Share of trials")
        facts = "Heights are shares of each row's trials, and the last bar is open-ended"
        style.caption(ax, data, label, facts, show=caption, panels=drawn)
    return ax
