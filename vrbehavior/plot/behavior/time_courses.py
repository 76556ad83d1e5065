"""Mean curves over time: speed, velocity, angle to the target, or share of moving trials."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import VALUE
from vrbehavior.data.time_courses import ALIGNMENTS, QUANTITIES, Courses
from vrbehavior.errors import counted, refuse
from vrbehavior.plot.drawing import error_bars, labels, style
from vrbehavior.plot.drawing.chart import Chart, new_chart
from vrbehavior.plot.drawing.estimates import FEWEST_FOR_AN_INTERVAL, LIMITS
from vrbehavior.plot.drawing.layout import Layout, or_disparity
from vrbehavior.stats.display.formatting import p_is
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.levels import rows_by_group
from vrbehavior.stats.grouping.tables import By
from vrbehavior.stats.movement.cluster_test import cluster_test
from vrbehavior.stats.movement.curves import no_curve_reason
from vrbehavior.stats.movement.recorded import TRACED, analysed, need_samples
from vrbehavior.stats.movement.time_course import MeanCurves
from vrbehavior.stats.sentences.phrases import ALPHA

_STRETCHED = {
    "trial": "Time from stimulus onset to the response (%)",
    "action": "Time from the start to the end of the first action (%)",
}


def _draw_curves(
    chart: Chart, courses: Courses, trials: pd.DataFrame, factors: list[str]
) -> dict[str, Any]:
    """Draw each cell's curve with its band, and return the lines by their names."""
    ax, alignment, drawn, tables = chart.panels[0], ALIGNMENTS[courses.align], {}, []
    lines = Layout([], factors, []).lines_in(trials, markevery=0.12, markersize=4)
    cells = Cells(trials, VALUE, factors)
    means, keys, stops = MeanCurves(courses, cells), [*rows_by_group(cells.keys(), factors)], False
    for line in lines:
        (cell,) = next(rows for levels, rows in keys if levels == line.levels)
        curve, n = pd.DataFrame(means.columns(cell)), int((cells.cell == cell).sum())
        curve[LIMITS] *= 1 if n >= FEWEST_FOR_AN_INTERVAL else np.nan
        x = curve[alignment.time] * (100 if alignment.is_stretched else 1)
        (drawn[line.name],) = ax.plot(x, curve["estimate"], **line.look)
        ax.fill_between(x, *curve[LIMITS].to_numpy().T, color=line.look["color"], alpha=0.18, lw=0)
        flags = {"is_adjusted": means.is_adjusted(cell), "lacks_some": means.has_too_few(cell)}
        tables.append(curve.assign(n=n, **flags))
        stops |= bool(means.where_it_stops(cell))
    table = pd.concat(tables).assign(is_within=False, reweighting=cells.reweighting())
    chart.say(error_bars.in_words(table))
    if stops:
        chart.say("A curve stops where half of its trials, or all of a participant's, have ended")
    return drawn


def _draw_test(chart: Chart, result: pd.DataFrame) -> dict[str, Any]:
    """Mark the times that were tested along the top, and on them the significant clusters."""
    ax, first = chart.panels[0], result.iloc[0]
    if pd.isna(first["p"]):
        chart.say(f"The curves could not be tested. {first['note'].removesuffix('.')}")
        return {}
    alignment = ALIGNMENTS[first["align"]]

    def band(row: "pd.Series[Any]", ends: tuple[str, str], colour: str) -> Any:
        low, high = (row[alignment.name_of(end)] * 100**alignment.is_stretched for end in ends)
        return ax.axvspan(low, high, 0.97, 1, color=colour, linewidth=0)

    drawn = {"Tested": band(first, ("tested_from", "tested_to"), "0.8")}
    for _, row in result[result["p"] < ALPHA].iterrows():
        drawn["Significant cluster"] = band(row, ("start", "end"), "black")
    people = counted(int(first["n_participants"]), "participant")
    chart.say(f"Cluster test of {people}: {p_is(first['p'])}")
    if "Significant cluster" in drawn:
        chart.say("It shows that the curves differ, and not when")
    if first["durations_differ"]:
        chart.say(f"The conditions also differ in how long {alignment.words} lasts")
    return drawn


def time_course(
    behavior: Behavior,
    dv: str = "speed_deg_s",
    *,
    align: str = "onset",
    by: By = None,
    subset: str | None = None,
    test: bool = False,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean speed, velocity, disparity or share of moving trials over time.

    The lines are those of ``vb.stats.time_course``, and their bands are between-participant 95%
    confidence intervals at each time.

    Parameters
    ----------
    behavior : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the movement.
    dv : {"speed_deg_s", "velocity_deg_s", "disparity_deg", "moving"}, default "speed_deg_s"
        What to draw, as in ``vb.stats.time_course``.
    align : {"onset", "first_action", "response", "trial", "action"}, default "onset"
        How to line the trials up, as in ``vb.stats.time_course``.
    by : str or list of str, optional
        Factors whose levels each get a line, as does each setup. By default each disparity
        gets one.
    subset : str, optional
        Which trials to use, as in ``vb.stats.means``. The default is the correct match trials.
    test : bool, default False
        Whether to compare two lines by ``vb.stats.cluster_test``, and mark its significant
        clusters. The figure must then have one factor with two levels.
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
    >>> two = behavior.filter(disparity_deg=[60, 180])
    >>> vb.plot.time_course(two, align="first_action", test=True).get_ylabel()
    'Speed (°/s)'
    """
    courses = Courses(analysed(behavior, "this figure"), dv, align)
    (words, unit, _), alignment = QUANTITIES[dv], ALIGNMENTS[align]
    contents, factors = courses.contents, or_disparity(behavior, by, None)
    with new_chart(behavior, ax, caption) as (chart, ax):
        need_samples(contents)
        if contents.trials["has_trace"].any() and not courses.is_known.any():
            raise no_curve_reason(courses, contents.trials)
        needed = "planning_s" if alignment.needs_action else TRACED
        trials = chart.trials(needed, subset, factors, keep=courses.is_known)
        factors = chart.with_setups(trials, factors)
        drawn = _draw_curves(chart, courses, trials, factors)
        drawn = drawn if factors else {}
        chart.say(labels.mirror_note(dv, trials))
        if test:
            if len(factors) != 1 or len(levels := labels.levels(trials[factors[0]])) != 2:
                what = f"a cluster test compares two lines, and this figure has {len(ax.lines)}"
                remedy = "behavior.filter(disparity_deg=[60, 180])"
                raise refuse(what, f"Give one factor as by, and keep two levels, as in {remedy}")
            is_within = contents.trials.groupby("participant")[factors[0]].nunique().max() > 1
            options: dict[str, Any] = {"within" if is_within else "between": factors[0]}
            own = behavior.filter(setup=trials["setup"].unique().tolist())
            result = cluster_test(own, dv, levels=levels, align=align, subset=subset, **options)
            drawn |= _draw_test(chart, result)
        ax.margins(x=0, y=0.1 if test else 0.05)
        ax.set_xlabel(_STRETCHED.get(align, f"Time from {alignment.words} (s)"))
        ax.set_ylabel(
            "Trials in an action (%)" if unit == "%" else f"{words.capitalize()} ({unit})"
        )
        if dv == "disparity_deg":
            top_deg = min(30 * np.ceil(max(ax.dataLim.y1, 1) / 30 - 0.01), 180)
            ax.set_ylim(-0.02 * top_deg, (1.07 if test else 1.02) * top_deg)
            ax.set_yticks(np.arange(0, top_deg + 1, 30 if top_deg > 60 else 10))
        if unit == "%":
            style.percent_axis(ax)
        if dv == "velocity_deg_s":
            ax.hlines(0, *ax.get_xlim(), color="0.7", linewidth=0.8, zorder=0)
        if drawn:
            style.legend(ax, list(drawn.values()), list(drawn), **style.BELOW)
    return ax


def disparity_over_time(
    behavior: Behavior,
    *,
    by: By = None,
    subset: str | None = None,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean angle between the object and its target, from stimulus onset to the response.

    Each trial is stretched to the same length and sampled at 100 even points. A line is the mean of
    the participants' means, and its band is the between-participant 95% confidence interval. As in
    ``vb.stats.means``, lines weight the disparities alike, and are adjusted for who is in them.

    Parameters
    ----------
    behavior : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the movement.
    by : str or list of str, optional
        Factors whose levels each get a line, as does each setup. By default each disparity
        gets one.
    subset : str, optional
        Which trials to use, as in ``vb.stats.means``. The default is the correct match trials.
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
    The method is that of Gardony et al. (2014).

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> ax = vb.plot.disparity_over_time(behavior)
    >>> [round(float(line.get_ydata()[0])) for line in ax.lines]  # where each line starts
    [0, 60, 120, 180]
    """
    return time_course(
        behavior, "disparity_deg", align="trial", by=by, subset=subset, caption=caption, ax=ax
    )
