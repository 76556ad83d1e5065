"""The movement in one trial, for checking the detected actions by eye."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior._utils import quaternions
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.data.resampling import Resampling, angular_velocity, resample_whole
from vrbehavior.data.selection import select
from vrbehavior.errors import NoResultError, refuse
from vrbehavior.plot.drawing import selection, style

_NO_MOVEMENT = "No movement was recorded in this trial."
_THRESHOLD: dict[str, Any] = {"color": style.COLOURS[3], "linestyle": ":", "linewidth": 1.2}


def _draw(
    curves: Callable[[Axes, Behavior, float | None], dict[str, Any]],
    behavior: Behavior,
    selectors: dict[str, Any],
    caption: bool,
    ax: Axes | None,
) -> Axes:
    """Draw the chosen trial's actions and phases around ``curves``, which names what it draws."""
    selection.check_has_movement(behavior)
    trials = behavior.trials
    chosen = select(trials, selectors)
    if chosen.sum() > 1 and (chosen & trials["has_trace"]).any():
        chosen &= trials["has_trace"].to_numpy()  # another setup may repeat the same numbers
    if chosen.sum() != 1:
        what = f"this figure shows one trial, and {chosen.sum():,} trials fit your choice"
        raise refuse(what, "Name it by participant=, trial= and, if needed, session= or setup=")
    one = behavior.filter(chosen)
    row = one.trials.iloc[0]
    with style.drawing(ax, (7.0, 4.0)) as ax:
        if not row["has_trace"]:
            raise NoResultError(_NO_MOVEMENT)
        drawn = curves(ax, one, one.settings.get("detector", {}).get("threshold_deg_s"))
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
    key = ", ".join(f"{name} {row[name]}" for name in schema.KEY)
    disparity = "" if pd.isna(row["disparity_deg"]) else f"disparity {row['disparity_deg']:.4g}°"
    style.caption(ax, behavior, key, disparity, show=caption)
    return ax


def _angle_and_velocity(ax: Axes, one: Behavior, threshold_deg_s: float | None) -> dict[str, Any]:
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
    return _draw(_angle_and_velocity, behavior, selectors, caption, ax)


def _speeds(ax: Axes, one: Behavior, threshold_deg_s: float | None) -> dict[str, Any]:
    contents, drawn = contents_of(one), dict[str, Any]()
    if contents.has_actions_without_samples:
        raise NoResultError(_NO_MOVEMENT)
    traces, resampling = contents.traces, Resampling.of(contents.settings)
    lines = {"Speed": ((resampling.smooth_s, resampling.low_pass_hz), "k", 1.2)}
    if resampling.reach:
        lines = {"Unfiltered": ((0, 0), "0.65", 0.7)} | lines
    for name, (filters, colour, width) in lines.items():
        even = resample_whole(traces, one.trials["rt_s"].to_numpy(), resampling.rate_hz, *filters)
        speed_deg_s = quaternions.length(angular_velocity(even, resampling.rate_hz))[:-1]
        middles_s = even.time_s[:-1] + 0.5 / resampling.rate_hz
        (drawn[name],) = ax.plot(middles_s, speed_deg_s, color=colour, linewidth=width)
    if threshold_deg_s:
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

    Each action is labelled with its amplitude. If grabs were logged, a bar along the bottom shows
    when the object was held.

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
    return _draw(_speeds, behavior, selectors, caption, ax)
