"""Any measure by any factors, with participants' points and 95% intervals."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior.data import schema
from vrbehavior.data.measures import VALUE, describe
from vrbehavior.data.record import Record
from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import NoResultError, quoted, refuse
from vrbehavior.plot.drawing import error_bars, labels, selection, style
from vrbehavior.plot.drawing.layout import Layout, label_y, legend, rows_of
from vrbehavior.stats.samples.scores import EX_GAUSSIAN, SLOPE, cell_values, few_trials_note
from vrbehavior.stats.samples.tables import By

MAX_LEVELS = 200
_MOST_JOINED = 12  # more levels of text are a list, such as of shapes, and no sequence


def _x_axis(ax: Axes, column: "pd.Series[Any]") -> tuple[dict[Any, float], float]:
    """Label the x axis, and return the position of each level and the gap between two."""
    name, levels = str(column.name), labels.levels(column)
    is_number = schema.type_of(column) not in ("string", "boolean")
    if not is_number and len(levels) > MAX_LEVELS:
        what = f"{quoted(name)} has {len(levels):,} levels, and an axis has room for {MAX_LEVELS}"
        raise refuse(what, "Filter the data, or choose another factor")
    positions = np.array(levels, float) if is_number else np.arange(len(levels), dtype=float)
    gap = float(np.diff(positions).min()) if len(levels) > 1 else 1.0
    ticks = [labels.of_level(name, level) for level in levels]
    room = ax.bbox.width / ax.figure.dpi * 11  # characters
    crowded = bool((np.ptp(positions) / gap + 1) * (1 + max(map(len, ticks))) > room)
    if not (is_number and crowded):  # then matplotlib's own ticks serve better
        size = 10 if not crowded else float(np.clip(5 * room / len(ticks), 3, 9))
        ax.set_xticks(positions, ticks, parse_math=False, rotation=90 * crowded, fontsize=size)
    ax.set_xlabel(labels.of_column(name).strip(), parse_math=False)
    margin = max(gap / 2, 0.02 * np.ptp(positions))
    ax.set_xlim(positions[0] - margin, positions[-1] + margin)
    return dict(zip(levels, positions, strict=True)), gap


def _bars_in_words(cells: pd.DataFrame, is_within: bool, between: list[str]) -> str:
    has_bars = bool(cells["reach"].notna().any())
    words = error_bars.description(has_bars, is_within)
    if is_within and has_bars and between:
        names = (words_and_unit(name)[0] for name in between)
        words += f", which are not for comparing by {' or '.join(names)}"
    return words


def draw_means(
    ax: Axes,
    trials: pd.DataFrame,
    dv: str,
    layout: Layout,
    *,
    intervals: str,
    show_participants: bool,
) -> tuple[list[Axes], str]:
    """Draw the means of participants' values. Return the panels, and words for the caption."""
    others = [name for name in layout.factors if name != "participant"]
    scores = cell_values(trials, dv, others)
    own = scores.rename(VALUE).reset_index()
    if own.empty:
        raise NoResultError(f"No participant has the trials for a {words_and_unit(dv)[0]}.")
    if not layout.x:
        layout = Layout(layout.lines[:1], layout.lines[1:], layout.panels)
    x = layout.x[0] if layout.x else " "
    own = own if layout.x else own.assign(**{x: ""})
    each = own.groupby(own["participant"].to_numpy())
    varies = each[[x, *layout.lines]].nunique().max() > 1
    is_within = intervals == "within" or (intervals == "auto" and bool(varies.any()))
    summarise = error_bars.within_participant if is_within else error_bars.between_participants
    cells = summarise(own, [x, *layout.lines, *layout.panels]).reset_index()
    looks = layout.looks(own)
    is_share, is_number = describe(dv).is_share, schema.type_of(own[x]) in ("number", "integer")
    # A line joins the same people, so the levels of an age or a group stand alone.
    is_joined = x == "disparity_deg" or (
        varies[x] and (is_number or own[x].nunique() <= _MOST_JOINED)
    )
    panels, handles = layout.split(ax, own), {}
    for panel, place in panels.items():
        positions, gap = _x_axis(panel, own[x])
        width = min(0.6 / len(looks), 0.2) * gap
        for series, (line, look) in enumerate(looks):
            offset = (series - (len(looks) - 1) / 2) * width
            if (rows := rows_of(cells, place | line)).empty:
                continue
            if show_participants:
                people = style.some_of(rows_of(own, place | line))
                at = people[x].map(positions).to_numpy(float) + style.jitter(len(people), width / 2)
                dots = {"s": 12, "color": look["color"], "alpha": 0.3, "linewidths": 0}
                panel.scatter(at + offset, people[VALUE], **dots)
            rows = rows.set_axis(rows[x].map(positions).astype(float) + offset).sort_index()
            look = look if is_joined else look | {"linestyle": "none"}
            handles[series] = error_bars.draw(panel, rows, is_within, is_share=is_share, **look)
    label_y(list(panels), labels.of_measure(dv))
    if layout.lines:
        drawn = sorted(handles)
        legend(list(panels), [handles[n] for n in drawn], [looks[n][0] for n in drawn])
    if is_share:
        style.percent_axis(ax)
    facts = _bars_in_words(cells, is_within, [n for n in layout.x + layout.lines if not varies[n]])
    facts += ". Dots are participants" * show_participants
    if dv in EX_GAUSSIAN:
        sizes = trials.groupby(["participant", *others], observed=True).size()
        facts += f". {few_trials_note(sizes[scores.index].min())}".rstrip(". ")
    return list(panels), facts


def means(
    data: Record,
    dv: str = "rt_s",
    *,
    by: By = None,
    panels: By = None,
    subset: str | None = None,
    intervals: str = "auto",
    show_participants: bool = True,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean of participants' values of any measure, by any factors.

    Parameters
    ----------
    dv
        Any measure of ``stats.means``, or ``slope_ms_per_deg``.
    by
        The factor on the x axis, by default the disparity. Further factors get their own lines,
        and so do setups: ``by=["visit", "group"]``.
    panels
        Factors whose levels get a panel each. The first panel is returned.
    subset
        As in ``stats.means``: by default correct match trials, and all trials for ``correct``.
    intervals
        ``"within"`` takes out each participant's own level (Cousineau 2005, Morey 2008), to
        compare conditions. ``"between"`` gives the t intervals of ``stats.means``, to compare
        groups. ``"auto"`` is within if a factor of ``by`` varies within participants.
    """
    if intervals not in ("auto", "within", "between"):
        raise refuse(
            f"there are no intervals {quoted(intervals)}", "Choose auto, within or between"
        )
    factors = selection.or_disparity(data, (by or ()) if dv == SLOPE else by, panels)
    layout = Layout.of(data, factors[:1], factors[1:], panels)
    ax = layout.axes(ax, data)
    with style.explaining(ax):
        trials, label = selection.by_factors(data, dv, subset, layout.factors)
        drawn, facts = draw_means(
            ax, trials, dv, layout, intervals=intervals, show_participants=show_participants
        )
        style.caption(ax, data, label, facts, show=caption, panels=drawn)
    return ax
