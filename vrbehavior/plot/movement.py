"""The rotation over time: in one trial, to check its actions by eye, and the axes of many."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Floats
from vrbehavior.data import schema, targets, unknown
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.devices import detectors_of
from vrbehavior.data.kinematics import Kinematics
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import contents_of
from vrbehavior.data.resampling import Resampling, angular_velocity, resample_whole
from vrbehavior.data.selection import column_names, select
from vrbehavior.errors import NoResultError, refuse
from vrbehavior.plot.drawing import style
from vrbehavior.plot.drawing.chart import new_chart
from vrbehavior.plot.drawing.layout import Layout, rows_of
from vrbehavior.stats.grouping.tables import By
from vrbehavior.stats.movement.recorded import analysed

_NO_MOVEMENT = (
    "No movement was recorded in this trial. Choose a trial whose has_trace is True in the table "
    "of trials."
)
_THRESHOLD: dict[str, Any] = {"color": style.COLOURS[3], "linestyle": ":", "linewidth": 1.2}
# The disc of axes is seen from (1, 1, 1), so that X, Y and Z all lie well inside its rim.
_VIEW = quaternions.directions(np.array([[1.0, -1, 1], [0, 2, 1], [-1, -1, 1]])).T


def _draw_trial(
    curves: Callable[[Axes, Behavior, Mapping[str, Any]], dict[str, Any]],
    behavior: Behavior,
    selectors: dict[str, Any],
    caption: bool,
    ax: Axes | None,
) -> Axes:
    """Draw the chosen trial's actions and phases around ``curves``, which names what it draws."""
    trials = analysed(behavior, "this figure").trials
    chosen = select(trials, selectors)
    if chosen.sum() > 1 and (chosen & trials["has_trace"]).any():
        chosen &= trials["has_trace"].to_numpy()  # another setup may repeat the same numbers
    if chosen.sum() != 1:
        what = f"this figure shows one trial, and {chosen.sum():,} trials fit your choice"
        raise refuse(
            what,
            "Choose exactly one of the data's trials with participant= and trial=. If several "
            "sessions or setups have that trial, add session= or setup=",
        )
    one = behavior.filter(chosen)
    row = one.trials.iloc[0]
    with new_chart(behavior, ax, caption, (7.0, 4.0)) as (chart, ax):
        chart.say(", ".join(f"{name} {row[name]}" for name in schema.KEY))
        if pd.notna(row["disparity_deg"]):
            chart.say(f"Disparity {row['disparity_deg']:.4g}°")
        if not row["has_trace"]:
            reasons = unknown.sentences(one.trials)
            raise NoResultError(
                reasons[0].replace("1 trial", "this trial") if reasons else _NO_MOVEMENT
            )
        if unknown.lacks_sizes(one.trials).any():
            raise NoResultError(
                f"The angles of this trial are unknown, because {unknown.NO_GAIN}. "
                f"{unknown.REASONS[unknown.NO_GAIN]}."
            )
        detector = next((own for own, (fits,) in detectors_of(contents_of(one)) if fits), {})
        drawn = curves(ax, one, detector)
        for onset_s, offset_s in one.actions[["onset_s", "offset_s"]].to_numpy():
            drawn["Detected action"] = ax.axvspan(onset_s, offset_s, fc="0.9", ec="0.7", zorder=0)
        start_s = 0.0
        for phase, colour in style.PHASE_COLOURS.items():  # as a band along the top
            if not np.isnan(duration_s := row[f"{phase.lower()}_s"]):
                band = ax.axvspan(start_s, start_s + duration_s, 0.96, 1, color=colour, linewidth=0)
                drawn[f"{phase} {duration_s:.2f} s"] = band
                start_s += duration_s
        ax.set_xlabel("Time from stimulus onset (s)")
        style.legend(ax, list(drawn.values()), list(drawn), **style.BELOW)
    return ax


def _angle_and_velocity(ax: Axes, one: Behavior, detector: Mapping[str, Any]) -> dict[str, Any]:
    threshold_deg_s = detector.get("threshold_deg_s")
    even, samples, right = one.velocity(), one.samples, ax.twinx()
    right.spines[["top", "left"]].set_visible(False)
    line: dict[str, Any] = {"color": style.COLOURS[3], "lw": 1, "drawstyle": "steps-post"}
    drawn: dict[str, Any] = {
        "Logged angle": ax.plot(samples["time_s"], samples["angle_deg"], "k.", markersize=3)[0],
        "Resampled angle": ax.plot(even["time_s"], even["angle_deg"], "k", linewidth=0.8)[0],
        "Velocity": right.plot(even["time_s"], even["velocity_deg_s"], **line)[0],
    }
    for level in (threshold_deg_s, -threshold_deg_s) if threshold_deg_s else ():
        drawn["Threshold"] = right.axhline(level, **_THRESHOLD)
    for side, least in ((ax, 10), (right, 1)):  # with 0 at the same height on both
        reach = 1.15 * max(*np.abs(side.get_ylim()), least)
        side.set_ylim(-reach, reach)
    end_s = np.nanmax([one.trials["rt_s"].iloc[0], even["time_s"].max(), 0.01])
    ax.set(ylabel="Rotation (°)", xlim=(0, end_s))
    right.set_ylabel("Velocity (°/s)", color=style.COLOURS[3])
    return drawn


def trial(
    behavior: Behavior, *, caption: bool = True, ax: Axes | None = None, **selectors: Any
) -> Axes:
    """Draw one trial's angle and velocity over time, with its detected actions and phases.

    Parameters
    ----------
    behavior : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the movement.
    caption : bool, default True
        Whether to name the trial above the figure.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.
    **selectors : dict
        Values of columns that pick out one trial, as in ``Behavior.filter``.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes of the angle. The velocity has a second y axis, in ``ax.figure``.

    References
    ----------
    Khazoum et al. (2025), Figure 14.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> ax = vb.plot.trial(behavior, participant="simulated-01", trial=3)
    >>> [side.get_ylabel() for side in ax.figure.axes]
    ['Rotation (°)', 'Velocity (°/s)']
    """
    return _draw_trial(_angle_and_velocity, behavior, selectors, caption, ax)


def _speeds(ax: Axes, one: Behavior, detector: Mapping[str, Any]) -> dict[str, Any]:
    contents, drawn = contents_of(one), dict[str, Any]()
    if contents.has_actions_without_samples:
        raise NoResultError(_NO_MOVEMENT)
    traces, resampling = contents.traces, Resampling.of(detector)
    lines = {"Speed": ((resampling.smooth_s, resampling.low_pass_hz), "k", 1.2)}
    if resampling.reach:
        lines = {"Unfiltered": ((0, 0), "0.65", 0.7)} | lines
    for name, (filters, colour, width) in lines.items():
        even = resample_whole(traces, one.trials["rt_s"].to_numpy(), resampling.rate_hz, *filters)
        speed_deg_s = quaternions.length(angular_velocity(even, resampling.rate_hz))[:-1]
        middles_s = even.time_s[:-1] + 0.5 / resampling.rate_hz
        (drawn[name],) = ax.plot(middles_s, speed_deg_s, color=colour, linewidth=width)
    if len(peaks_s := Kinematics.of(contents).submovements["peak_s"].to_numpy()):
        heights = np.interp(peaks_s, middles_s, speed_deg_s)
        drawn["Submovement"] = ax.scatter(peaks_s, heights, 22, style.COLOURS[1], zorder=3)
    if threshold_deg_s := detector.get("threshold_deg_s"):
        drawn["Threshold"] = ax.axhline(threshold_deg_s, **_THRESHOLD)
    top, end_s = 1.2 * ax.get_ylim()[1], max(even.time_s[-1], 0.01)
    ax.set(ylabel="Speed (°/s)", xlim=(0, end_s), ylim=(-0.05 * top, top))
    spans = one.actions[["onset_s", "offset_s", "amplitude_deg"]].to_numpy()
    for onset_s, offset_s, amplitude_deg in spans:
        if offset_s - onset_s > end_s / 25 or len(spans) < 3:  # there is room
            size = f"{abs(amplitude_deg):.0f}°"
            ax.text((onset_s + offset_s) / 2, 0.88 * top, size, ha="center", fontsize=9)
    if traces.held is not None and (traces.held == 1).any():
        bar: dict[str, Any] = {"where": traces.held == 1, "color": style.COLOURS[4], "lw": 0}
        drawn["Object held"] = ax.fill_between(traces.time_s, -0.05 * top, -0.02 * top, **bar)
    return drawn


def speed(
    behavior: Behavior, *, caption: bool = True, ax: Axes | None = None, **selectors: Any
) -> Axes:
    """Draw one trial's speed of rotation about any axis, with its detected actions and phases.

    Each action is labelled with its amplitude, and each submovement is marked at its peak. If grabs
    were logged, a bar along the bottom shows when the object was held.

    Parameters
    ----------
    behavior : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the movement.
    caption : bool, default True
        Whether to name the trial above the figure.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.
    **selectors : dict
        Values of columns that pick out one trial, as in ``Behavior.filter``.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> log = vb.synthetic.grabbing_log(1, 8).log  # simulated turns by hand
    >>> behavior = vb.analyze(vb.read(log), method="hand")
    >>> vb.plot.speed(behavior, participant="simulated-01", trial=3).get_ylabel()
    'Speed (°/s)'
    """
    return _draw_trial(_speeds, behavior, selectors, caption, ax)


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
    subset: str | None = None,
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
        Setups are always kept apart.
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
    >>> log = vb.synthetic.grabbing_log(3, 16).log  # simulated turns by hand
    >>> behavior = vb.analyze(vb.read(log), method="hand")
    >>> ax = vb.plot.turn_axes(behavior, by="axis")
    >>> ax.figure.savefig("axes.png")
    """
    contents = analysed(behavior, "this figure")
    factors = column_names(contents.trials, by)
    with new_chart(behavior, ax, caption, (6.0, 4.6)) as (chart, ax):
        trials = chart.trials("first_amplitude_deg", subset, factors)
        factors = chart.with_setups(trials, factors)
        lines = Layout([], factors, []).lines_in(trials)
        arrays = TrialArrays.of(contents)
        axes = np.array([arrays.first(name) for name in targets.AXIS])
        if np.isnan(axes).all():
            raise NoResultError(
                "The data do not say about which axis these actions turned, so the axes cannot be "
                "drawn. This figure needs logs of the object's full 3D orientation."
            )
        _draw_disc(ax)
        handles = []
        for series, line in enumerate(lines):
            x, y = _on_the_disc(axes[:, style.some_of(rows_of(trials, line.levels)).index])
            handles.append(ax.scatter(x, y, s=16, alpha=0.65, linewidths=0, **style.look(series)))
        if factors:
            style.legend(ax, handles, [line.name for line in lines], **style.BESIDE)
        chart.say("Each point is the axis of rotation of one trial's first action")
    return ax
