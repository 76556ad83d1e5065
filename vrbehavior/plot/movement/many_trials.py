"""The movement in many trials: how it nears the target, and about which axes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Floats
from vrbehavior.data import targets
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.kinematics import N_TIME_POINTS, Kinematics
from vrbehavior.data.measures import NO_MOVEMENT, TrialArrays
from vrbehavior.data.record import contents_of
from vrbehavior.data.selection import column_names
from vrbehavior.errors import NoResultError
from vrbehavior.plot.drawing import error_bars, estimates, selection, style
from vrbehavior.plot.drawing.layout import Layout, rows_of
from vrbehavior.stats.grouping.tables import By

_MAX_SERIES = 14
# The disc of axes is seen from (1, 1, 1), so that X, Y and Z all lie well inside its rim.
_VIEW = quaternions.directions(np.array([[1.0, -1, 1], [0, 2, 1], [-1, -1, 1]])).T


def disparity_over_time(
    behavior: Behavior,
    *,
    by: By = None,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean angle between the object and its target, from stimulus onset to the response.

    Each trial is stretched to the same length and sampled at 100 even points. A line is the mean of
    the participants' means, and its band is the between-participant 95% confidence interval.

    Parameters
    ----------
    behavior : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the movement.
    by : str or list of str, optional
        Factors whose levels each get a line. By default each disparity gets one.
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
    The method is that of Gardony et al. (2014).

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> ax = vb.plot.disparity_over_time(behavior)
    >>> [round(float(line.get_ydata()[0])) for line in ax.lines]  # where each line starts
    [0, 60, 120, 180]
    """
    selection.check_has_movement(behavior)
    contents, factors = contents_of(behavior), selection.or_disparity(behavior, by, None)
    with style.drawing(ax) as ax:
        courses = Kinematics.of(contents).disparity_over_time_deg
        if np.isnan(courses).all():
            no_target = "The data do not give the target's orientation, so its angle is unknown."
            raise NoResultError(no_target if contents.traces.lengths.any() else NO_MOVEMENT)
        trials, label = selection.by_factors(behavior, "mean_disparity_deg", subset, factors)
        lines = Layout([], factors, []).lines_in(trials, _MAX_SERIES, markevery=11, markersize=4)
        handles, curves, percent = [], [], np.linspace(0, 100, N_TIME_POINTS)
        for line in lines:
            own = rows_of(trials, line.levels)
            curves.append(estimates.curve_means(courses[own.index], own["participant"]))
            handles += ax.plot(percent, curves[-1]["estimate"], **line.look)
            low, high = curves[-1][estimates.LIMITS].clip(0, 180).to_numpy().T
            ax.fill_between(percent, low, high, color=line.look["color"], alpha=0.18, linewidth=0)
        ax.set(xlabel="Time from stimulus onset to the response (%)", xlim=(0, 100))
        ax.set(ylabel="Angle to the target (°)", ylim=(-3, 183), yticks=range(0, 181, 30))
        if factors:
            style.legend(ax, handles, [line.name for line in lines], **style.BELOW)
        style.caption(ax, behavior, label, error_bars.in_words(pd.concat(curves)), show=caption)
    return ax


def _on_the_disc(axes: Floats) -> Floats:
    """Project axes, without their sign, onto a unit disc with equal areas (Lambert's azimuthal)."""
    right, up, near = _VIEW @ axes
    return np.asarray(np.array([right, up]) * np.where(near < 0, -1, 1) / np.sqrt(1 + np.abs(near)))


def _draw_disc(ax: Axes) -> None:
    angle = np.linspace(0, 2 * np.pi, 721)
    guide: dict[str, Any] = {"color": "0.8", "linewidth": 0.8, "zorder": 0}
    ax.plot(np.cos(angle), np.sin(angle), color=style.GREY, linewidth=0.8)
    for axis, name in enumerate("XYZ"):
        circle = np.roll([0 * angle, np.cos(angle), np.sin(angle)], axis, axis=0)
        ax.plot(*np.where(_VIEW[2] @ circle >= 0, _on_the_disc(circle), np.nan), **guide)
        place = _on_the_disc(np.eye(3)[axis])
        ax.plot(*place, "k+", markersize=10, zorder=4)
        ax.text(place[0] * 1.75, place[1] * 1.75, name, ha="center", va="center", fontweight="bold")
        ax.plot(*np.outer(place, [1, 1.62]), linestyle=":", color=style.GREY, lw=0.8, zorder=0)
    ax.set(aspect="equal", xlim=(-1.2, 1.2), ylim=(-1.05, 1.25))
    ax.set_axis_off()


def turn_axes(
    behavior: Behavior,
    *,
    by: By = None,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the axis of rotation of each trial's first action, as a point on a disc.

    The disc is an equal-area map of all directions, on which X, Y and Z are the axes of the log.
    Clockwise and anticlockwise turns about one axis share a point, and two opposite points on the
    rim stand for the same axis.

    Parameters
    ----------
    behavior : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the actions' axes.
    by : str or list of str, optional
        Factors whose levels each get a colour, such as the axis about which the objects differed.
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

    Examples
    --------
    >>> import vrbehavior as vb
    >>> log = vb.synthetic.grabbing_log(3, 16).log  # simulated turns by hand
    >>> behavior = vb.analyze(vb.read(log), method="hand")
    >>> ax = vb.plot.turn_axes(behavior, by="axis")
    >>> ax.figure.savefig("axes.png")
    """
    selection.check_has_movement(behavior)
    contents = contents_of(behavior)
    factors = column_names(contents.trials, by)
    with style.drawing(ax, (6.0, 4.6)) as ax:
        trials, label = selection.by_factors(behavior, "first_amplitude_deg", subset, factors)
        lines = Layout([], factors, []).lines_in(trials, _MAX_SERIES)
        arrays = TrialArrays.of(contents)
        axes = np.array([arrays.first(name) for name in targets.AXIS])
        if np.isnan(axes).all():
            raise NoResultError("The data do not say about which axis these actions turned.")
        _draw_disc(ax)
        handles = []
        for series, line in enumerate(lines):
            x, y = _on_the_disc(axes[:, style.some_of(rows_of(trials, line.levels)).index])
            handles.append(ax.scatter(x, y, s=16, alpha=0.65, linewidths=0, **style.look(series)))
        if factors:
            style.legend(ax, handles, [line.name for line in lines], **style.BESIDE)
        facts = "Each point is the axis of rotation of one trial's first action"
        style.caption(ax, behavior, label, facts, show=caption)
    return ax
