"""How people turned the object: its speed, its way to the target, and the axes that they chose."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Floats
from vrbehavior.data import schema, targets
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.kinematics import N_TIME_POINTS, Kinematics
from vrbehavior.data.measures import NO_MOVEMENT, VALUE, TrialArrays
from vrbehavior.data.record import contents_of
from vrbehavior.data.resampling import Resampling, angular_velocity, resample_whole
from vrbehavior.data.selection import column_names
from vrbehavior.errors import NoResultError, refuse
from vrbehavior.plot.drawing import error_bars, labels, selection, style
from vrbehavior.plot.movement.traces import mark_phases, one_trial
from vrbehavior.stats.samples.levels import cell_in_words, groups_of
from vrbehavior.stats.samples.tables import By

_MAX_SERIES = 14
_BELOW = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16), "ncols": 4}
# The disc of axes is seen from (1, 1, 1), so that X, Y and Z all lie well inside its rim.
_VIEW = quaternions.directions(np.array([[1.0, -1, 1], [0, 2, 1], [-1, -1, 1]])).T


def _draw_speeds(ax: Axes, one: Behavior) -> dict[str, Any]:
    contents, drawn = contents_of(one), {}
    resampling, rt_s = Resampling.of(contents.settings), contents.trials["rt_s"].to_numpy()
    lines = {"Speed": ((resampling.smooth_s, resampling.low_pass_hz), "k", 1.2)}
    if resampling.reach:
        lines = {"Unfiltered": ((0, 0), "0.65", 0.7)} | lines
    for name, (filters, colour, width) in lines.items():
        even = resample_whole(contents.traces, rt_s, resampling.rate_hz, *filters)
        speed_deg_s = quaternions.length(angular_velocity(even, resampling.rate_hz))[:-1]
        middles_s = even.time_s[:-1] + 0.5 / resampling.rate_hz
        (drawn[name],) = ax.plot(middles_s, speed_deg_s, color=colour, linewidth=width)
    ax.set_xlim(0, max(even.time_s[-1], 0.01))
    return drawn


def speed(
    behavior: Behavior, *, caption: bool = True, ax: Axes | None = None, **selectors: Any
) -> Axes:
    """Draw one trial's speed about any axis, with its actions, their sizes, phases and grabs.

    Choose it as in ``filter``: ``speed(behavior, participant="simulated-01", trial=3)``.
    """
    one = one_trial(behavior, selectors)
    row, ax, traces = one.trials.iloc[0], style.axes(ax, (7.0, 4.0)), contents_of(one).traces
    with style.explaining(ax):
        if not row["has_trace"] or contents_of(one).has_actions_without_samples:
            raise NoResultError("No movement was recorded in this trial.")
        drawn = _draw_speeds(ax, one)
        if threshold := one.settings.get("detector", {}).get("threshold_deg_s"):
            drawn["Threshold"] = ax.axhline(threshold, color=style.COLOURS[3], ls=":", lw=1.2)
        top = 1.2 * ax.get_ylim()[1]
        ax.set(xlabel="Time from stimulus onset (s)", ylabel="Speed (°/s)", ylim=(-0.05 * top, top))
        spans = one.actions[["onset_s", "offset_s", "amplitude_deg"]].to_numpy()
        for onset_s, offset_s, amplitude_deg in spans:
            drawn["An action"] = ax.axvspan(onset_s, offset_s, fc="0.92", ec="0.7", zorder=0)
            if offset_s - onset_s > ax.get_xlim()[1] / 25 or len(spans) < 3:  # there is room
                size = f"{abs(amplitude_deg):.0f}°"
                ax.text((onset_s + offset_s) / 2, 0.88 * top, size, ha="center", fontsize=9)
        if traces.held is not None and (traces.held == 1).any():
            bar = {"where": traces.held == 1, "color": style.COLOURS[4], "linewidth": 0}
            drawn["Held"] = ax.fill_between(traces.time_s, -0.05 * top, -0.02 * top, **bar)
        drawn |= mark_phases(ax, row)
        style.legend(ax, list(drawn.values()), list(drawn), **_BELOW)
    key = ", ".join(f"{name} {row[name]}" for name in schema.KEY)
    disparity = [] if pd.isna(row["disparity_deg"]) else [f"disparity {row['disparity_deg']:.4g}°"]
    style.caption(ax, behavior, key, *disparity, show=caption)
    return ax


def _series(
    behavior: Behavior, measure: str, subset: str, factors: list[str]
) -> tuple[list[tuple[str, pd.DataFrame]], str]:
    """Return each series' name and trials, indexed by position, and the caption's words."""
    trials, label = selection.by_factors(behavior, measure, subset, factors)
    order = {name: labels.levels(trials[name]) for name in factors}
    cells = sorted(
        groups_of(trials, factors), key=lambda g: [order[n].index(g[0][n]) for n in factors]
    )
    groups = [(cell_in_words(cell), own) for cell, own in cells]
    if len(groups) > _MAX_SERIES:
        what = f"{', '.join(factors)} would make {len(groups)} series"
        raise refuse(what, f"Choose factors with at most {_MAX_SERIES} combinations")
    return groups, label


def disparity_over_time(
    behavior: Behavior,
    *,
    by: By = None,
    subset: str = "correct_match",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the angle to the target from stimulus onset to the response (Gardony et al. 2014).

    Each trial is taken at 100 even points. There is a line for each level of ``by``, by default
    the disparity: the mean of participants' means, with a band for its 95% interval.
    """
    contents, ax, facts = contents_of(behavior), style.axes(ax), []
    factors = selection.or_disparity(behavior, by, None)
    with style.explaining(ax):
        if contents.actions is not None:
            courses = Kinematics.of(contents).disparity_over_time_deg
            if np.isnan(courses).all():
                moved = contents.traces.lengths.any()
                raise NoResultError(
                    "No trial has a target's orientation." if moved else NO_MOVEMENT
                )
        groups, label = _series(behavior, "mean_disparity_deg", subset, factors)
        lines, has_bands, percent = [], False, np.linspace(0, 100, N_TIME_POINTS)
        for series, (_, own) in enumerate(groups):
            people = pd.DataFrame(courses[own.index], own["participant"], percent)
            means = people.groupby(level=0).mean().reset_index()
            points = means.melt("participant", var_name="percent", value_name=VALUE)
            cells = error_bars.between_participants(points, ["percent"])
            mean, reach, look = cells["mean"], cells["reach"], style.look(series)
            lines += ax.plot(percent, mean, markevery=11, markersize=4, **look)
            band = {"color": look["color"], "alpha": 0.18, "linewidth": 0}
            ax.fill_between(percent, (mean - reach).clip(0), (mean + reach).clip(upper=180), **band)
            has_bands |= bool(reach.notna().any())
        ax.set(xlabel="Time from stimulus onset to the response (%)", xlim=(0, 100))
        ax.set(ylabel="Angle to the target (°)", ylim=(-3, 183), yticks=range(0, 181, 30))
        if factors:
            style.legend(ax, lines, [name for name, _ in groups], **_BELOW)
        facts = [label, error_bars.description(has_bands, False)]
    style.caption(ax, behavior, *facts, show=caption)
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
    """Draw the axis of each trial's first action, as a point on an equal-area disc.

    X, Y and Z are those of the log. A turn one way and a turn back share a point, and opposite
    points of the rim are one axis. ``by`` colours the points, as in ``by="axis"``.
    """
    contents, ax, facts = contents_of(behavior), style.axes(ax, (6.0, 4.6)), []
    factors = column_names(contents.trials, by)
    with style.explaining(ax):
        groups, label = _series(behavior, "first_amplitude_deg", subset, factors)
        arrays = TrialArrays.of(contents)
        axes = np.array([arrays.first(name) for name in targets.AXIS])
        if np.isnan(axes).all():
            raise NoResultError("These actions have no axes.")
        _draw_disc(ax)
        clouds = []
        for series, (_, own) in enumerate(groups):
            x, y = _on_the_disc(axes[:, style.some_of(own).index])
            clouds.append(ax.scatter(x, y, s=16, alpha=0.65, linewidths=0, **style.look(series)))
        if factors:
            beside = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
            style.legend(ax, clouds, [name for name, _ in groups], **beside)
        facts = ["the axis of each first action, without its sign", label]
    style.caption(ax, behavior, *facts, show=caption)
    return ax
