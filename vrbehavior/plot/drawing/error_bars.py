"""Draw the means of ``estimates`` with their error bars, over the values that they come from."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox, TransformedBbox

from vrbehavior.data import schema
from vrbehavior.data.measures import VALUE
from vrbehavior.errors import counted, quoted, refuse
from vrbehavior.plot.drawing import labels, style
from vrbehavior.plot.drawing.chart import Chart
from vrbehavior.plot.drawing.layout import Layout, Line, legend, rows_of

WITHIN = "within-participant-intervals"  # the gid of an Axes that has some
MAX_LEVELS = 200
_LEAST_SPAN = 0.1  # of the y axis, as a share of the largest value
OUTLINED = {"markeredgecolor": "black", "ecolor": "black"}  # to stand out from a cloud of trials
_DOTS: dict[str, dict[str, Any]] = {
    "participant": {"s": 12, "alpha": 0.3},
    "trial": {"s": 7, "alpha": 0.25, "rasterized": True},
}


def _x_axis(ax: Axes, column: "pd.Series[Any]") -> tuple[dict[Any, float], float]:
    """Label the x axis, and return the position of each level and the gap between two."""
    name, levels = str(column.name), labels.levels(column)
    is_number = schema.type_of(column) not in ("string", "boolean")
    if not is_number and len(levels) > MAX_LEVELS:
        what = f"{quoted(name)} has {len(levels):,} levels, and an axis has room for {MAX_LEVELS}"
        raise refuse(what, "Filter the data to fewer levels, or choose another factor")
    positions = np.array(levels, float) if is_number else np.arange(len(levels), dtype=float)
    gap = float(np.diff(positions).min()) if len(levels) > 1 else 1.0
    ticks = [labels.of_level(name, level) for level in levels]
    room = ax.bbox.width / ax.figure.dpi * 11  # characters
    if (np.ptp(positions) / gap + 1) * (1 + max(map(len, ticks))) <= room:
        ax.set_xticks(positions, ticks, parse_math=False, fontsize=10)
    elif not is_number:  # for crowded numbers, matplotlib's own ticks serve better
        size = float(np.clip(5 * room / len(ticks), 3, 9))
        ax.set_xticks(positions, ticks, parse_math=False, rotation=90, fontsize=size)
    ax.set_xlabel(labels.of_column(name).strip(), parse_math=False)
    margin = max(gap / 2, 0.02 * np.ptp(positions))
    ax.set_xlim(positions[0] - margin, positions[-1] + margin)
    return dict(zip(levels, positions, strict=True)), gap


def _means(ax: Axes, cells: pd.DataFrame, look: dict[str, Any], bar_width: float | None) -> Any:
    """Draw points, or bars of this width, at the x positions in the index of ``cells``."""
    mean, low, high = cells[["estimate", "ci_low", "ci_high"]].to_numpy(float).T
    reach = np.array([mean - low, high - mean]).clip(0)
    if cells["is_within"].any() and not np.isnan(reach).all():
        ax.set_gid(WITHIN)
    if bar_width:
        return ax.bar(cells.index, mean, bar_width, yerr=reach, **look)
    return ax.errorbar(cells.index, mean, reach, capsize=3, zorder=3, **look)


def _fit_y_axis(chart: Chart, cells: pd.DataFrame, dots: "pd.Series[float] | None") -> None:
    """Span the means, their intervals and the usual dots, so that a few far ones squash nothing."""
    ends = [*cells[["estimate", "ci_low", "ci_high"]].to_numpy(float).ravel()]
    if dots is not None:
        lower, upper = dots.quantile([0.25, 0.75])
        reach = np.inf if chart.shows_every_dot else 1.5 * (upper - lower)  # Tukey's fences
        ends += dots[dots.between(lower - reach, upper + reach)].agg(["min", "max"]).tolist()
    low, high = np.nanmin(ends), np.nanmax(ends)
    # Means that barely differ must not look far apart, either.
    margin = max(0.06 * (high - low), (_LEAST_SPAN * abs(high) - (high - low)) / 2) or 0.5
    chart.panels[0].set_ylim(low - margin, high + margin)


def _say_dots(chart: Chart, values: "pd.Series[float]", each: str) -> None:
    """Count the dots beyond the y axis, and keep them out of the room that a legend will take."""
    low, high = chart.panels[0].get_ylim()
    for panel in chart.panels:
        room = TransformedBbox(Bbox([[0, low], [1, high]]), panel.get_yaxis_transform())
        for cloud in panel.collections:
            cloud.set_clip_box(room)
    n_beyond = int((~values.between(low, high)).sum())
    beyond = f", and {n_beyond:,} {'lies' if n_beyond == 1 else 'lie'} beyond the axis"
    chart.say(f"Each small dot is one {each}{beyond if n_beyond else ''}")


def draw(
    chart: Chart,
    layout: Layout,
    lines: list[Line],
    cells: pd.DataFrame,
    values: pd.DataFrame,
    *,
    dots: str | None = None,
    as_bars: bool = False,
    legend_title: str = "",
) -> None:
    """Draw the means of ``cells`` in their lines and panels, and say so in the caption.

    ``values`` are the trials or the participants' scores behind the means. They give the x axis its
    levels, and are drawn too if ``dots`` says what each is: a "trial" or a "participant".
    """
    (x,), handles, levels = layout.x, {}, cells.index.to_frame(index=False)
    for panel, place in layout.split(chart, values).items():
        positions, gap = _x_axis(panel, values[x])
        step = gap * min(0.7 / len(lines), 0.2 if dots or as_bars else 0.12)
        for number, line in enumerate(lines):
            shifted = {level: at + line.shift * step for level, at in positions.items()}
            if dots and len(own := style.some_of(rows_of(values, place | line.levels))):
                jitter = np.random.default_rng(0).uniform(-0.3 * step, 0.3 * step, len(own))
                at = own[x].astype(object).map(shifted).to_numpy(float) + jitter
                panel.scatter(at, own[VALUE], color=line.look["color"], linewidths=0, **_DOTS[dots])
            drawn = rows_of(levels, place | line.levels)
            means = cells.iloc[drawn.index]
            if len(means) or (dots and len(own)):
                means = means.set_axis(
                    np.array([shifted[level] for level in drawn[x]], float)
                ).sort_index()
                handles[number] = _means(panel, means, line.look, step if as_bars else None)
    chart.say(in_words(cells))
    if not as_bars:
        _fit_y_axis(chart, cells, values[VALUE] if dots else None)
    if dots:
        _say_dots(chart, values[VALUE], dots)
    if layout.lines:
        shown = sorted(handles)
        legend(chart.panels, [handles[n] for n in shown], [lines[n] for n in shown], legend_title)


def in_words(cells: pd.DataFrame) -> str:
    """Return the caption's sentence about the means and their error bars."""
    text = "Means over participants"
    if cells["ci_low"].notna().any():
        kind = "within" if cells["is_within"].any() else "between"
        text += f", with {kind}-participant 95% confidence intervals"
    for reweighting in set(cells["reweighting"]) - {""}:
        text += f". {labels.capitalised(reweighting)}"
    if cells["is_adjusted"].any():
        fewest = counted(int(cells["n"][cells["is_adjusted"]].min()), "participant")
        text += f". Some means rest on as few as {fewest}, and are adjusted for who is missing"
    if cells["lacks_some"].any():
        text += ". A mean that too few of the participants have trials for is not drawn"
    return text
