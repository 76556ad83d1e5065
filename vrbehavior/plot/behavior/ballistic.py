"""Are the actions ballistic? Their main sequence, and the aim of the first."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from vrbehavior import stats
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.selection import check_choice, column_names
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError
from vrbehavior.plot.drawing import labels, style
from vrbehavior.plot.drawing.chart import Chart, new_chart
from vrbehavior.plot.drawing.layout import Layout, Line, rows_of
from vrbehavior.stats.grouping.tables import By
from vrbehavior.stats.movement.aiming import AIMED, GAIN, needed_and_made_deg
from vrbehavior.stats.movement.main_sequence import (
    LAWS,
    SIZED,
    USUAL_DEG,
    saturation,
    whole_actions,
)
from vrbehavior.stats.movement.recorded import analysed, need_samples

_DOTS: dict[str, Any] = {"s": 11, "alpha": 0.4, "linewidths": 0, "rasterized": True}
_GUIDE: dict[str, Any] = {"color": style.GREY, "linestyle": ":", "linewidth": 1, "zorder": 0}
_AXES = {"peak_speed_deg_s": "Peak speed (°/s)", "duration_s": "Time for 90% of the turn (s)"}


def _lines(
    chart: Chart, dv: str, subset: str | None, by: By, behavior: Behavior
) -> tuple[pd.DataFrame, list[str], list[Line]]:
    """Return the trials to draw, the user's factors, and a line for each cell."""
    factors = column_names(analysed(behavior, "this figure").trials, by)
    trials = chart.trials(dv, subset, factors)
    return trials, factors, Layout([], chart.with_setups(trials, factors), []).lines_in(trials)


def _fit_of(result: pd.DataFrame, line: Line) -> "pd.Series[Any] | None":
    own = rows_of(result.dropna(subset=["estimate", *line.levels]), line.levels)
    return own.iloc[0] if len(own) else None


def _draw_fit(ax: Axes, line: Line, x: Any, y: Any) -> Any:
    look = {name: line.look[name] for name in ("color", "linestyle")}
    return ax.plot(x, y, linewidth=2, zorder=3, **look)[0]


def _named(line: Line, fit: str, row: "pd.Series[Any] | None" = None) -> str:
    if row is not None:
        fit += f" {row['estimate']:z.2f} (n = {row['n_participants']})"
    return f"{line.name}: {fit}" if line.name else labels.capitalised(fit)


def main_sequence(
    behavior: Behavior,
    dv: str = "peak_speed_deg_s",
    *,
    by: By = None,
    subset: str | None = None,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each action's peak speed or duration against its amplitude, on logarithmic axes.

    The line is the participants' mean power law, from ``vb.stats.main_sequence``. A stick's top
    speed is marked, and where most actions reach it, peak speed gets no line.

    Parameters
    ----------
    behavior : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the movement.
    dv : {"peak_speed_deg_s", "duration_s"}, default "peak_speed_deg_s"
        What to draw against the amplitude.
    by : str or list of str, optional
        Factors whose levels each get a colour and a line, as does each setup.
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

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> vb.plot.main_sequence(behavior, "duration_s").get_ylabel()
    'Time for 90% of the turn (s)'
    """
    check_choice("main sequence of", dv, LAWS)
    contents = analysed(behavior, "this figure")
    with new_chart(behavior, ax, caption) as (chart, ax):
        trials, factors, lines = _lines(chart, SIZED, subset, by, behavior)
        need_samples(contents)
        result, actions = stats.main_sequence(behavior, by=factors, subset=subset), {}
        every = whole_actions(contents)
        if (every := every[every["trial"].isin(trials.index)]).empty:
            raise NoResultError(result["note"].iloc[0])
        for line in lines:
            own = style.some_of(every[every["trial"].isin(rows_of(trials, line.levels).index)])
            handle: Any = ax.scatter(
                own["amplitude_deg"], own[dv], color=line.look["color"], **_DOTS
            )
            name = _named(line, "no power law")
            if (fit := _fit_of(result[result["dv"] == dv], line)) is not None:
                x = own["amplitude_deg"].agg(["min", "max"]).to_numpy()
                y = fit["at_90_deg"] * (x / USUAL_DEG) ** fit["estimate"]
                handle = _draw_fit(ax, line, x, y)
                name = _named(line, "exponent", fit)
            actions[name] = handle
        for ceiling in every["ceiling_deg_s"].dropna().unique() if dv != "duration_s" else ():
            actions["Top speed of the stick"] = ax.axhline(ceiling, **_GUIDE)
        ax.set(xscale="log", yscale="log", xlabel="Amplitude (°)", ylabel=_AXES[dv])
        for axis in (ax.xaxis, ax.yaxis):
            is_narrow = np.divide(*axis.get_view_interval()) > 0.2
            axis.set_major_locator(
                LogLocator(subs=(1, 1.5, 2, 3, 4, 6) if is_narrow else (1, 2, 5))
            )
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(NullFormatter())
        style.legend(ax, list(actions.values()), list(actions), **style.BELOW | {"ncols": 2})
        chart.say("Each dot is one action, and a line is the participants' mean power law")
        chart.say(saturation(every)[1].removesuffix("."))
    return ax


def aiming(
    behavior: Behavior,
    *,
    by: By = None,
    subset: str | None = None,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each first action's signed amplitude against the signed disparity that it had to undo.

    The line is the participants' mean, from ``vb.stats.aiming``, and its slope is the gain. Perfect
    aim would follow the dotted diagonal. Trials within 10° of 0° or 180° are left out.

    Parameters
    ----------
    behavior : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the movement.
    by : str or list of str, optional
        Factors whose levels each get a colour and a line, as does each setup.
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

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> vb.plot.aiming(behavior).get_ylabel()
    'Amplitude of the first action (°)'
    """
    needed_deg, made_deg = needed_and_made_deg(analysed(behavior, "this figure"))
    with new_chart(behavior, ax, caption) as (chart, ax):
        trials, factors, lines = _lines(chart, AIMED, subset, by, behavior)
        result, drawn = stats.aiming(behavior, by=factors, subset=subset), {}
        for line in lines:
            rows = style.some_of(rows_of(trials, line.levels)).index
            jitter = np.random.default_rng(0).uniform(-3, 3, len(rows)) + 8 * line.shift / len(
                lines
            )
            x, name = needed_deg[rows], _named(line, "no gain")
            handle: Any = ax.scatter(x + jitter, made_deg[rows], color=line.look["color"], **_DOTS)
            if (fit := _fit_of(result[result["measure"] == GAIN], line)) is not None:
                ends = np.array([x.min(), x.max()])
                handle = _draw_fit(ax, line, ends, fit["intercept_deg"] + fit["estimate"] * ends)
                name = _named(line, "gain", fit)
            drawn[name] = handle
        (drawn["Perfect aim"],) = ax.plot([-180, 180], [-180, 180], **_GUIDE)
        ax.axhline(0, color="0.85", linewidth=0.8, zorder=0)
        ax.set(xlabel="Shortest turn to the target (°)", xticks=range(-180, 181, 60))
        ax.set_ylabel(f"{words_of(SIZED).capitalize()} (°)")
        style.legend(ax, list(drawn.values()), list(drawn), **style.BELOW | {"ncols": 3})
        chart.say("Each dot is one trial, moved a little sideways, and a line is the mean fit")
    return ax
