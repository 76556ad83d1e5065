"""One trial, for checking the detector by eye."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior.data import schema, selection
from vrbehavior.data.behavior import Behavior
from vrbehavior.errors import NoResultError, refuse
from vrbehavior.plot.drawing import style


def one_trial(behavior: Behavior, selectors: dict[str, Any]) -> Behavior:
    """Return the one trial that the selectors choose."""
    if not isinstance(behavior, Behavior):
        raise refuse("this figure needs a Behavior", "Pass the result of analyze(study)")
    trials = behavior.trials
    chosen = selection.select(trials, selectors)
    if chosen.sum() > 1 and (chosen & trials["has_trace"]).any():
        chosen &= trials["has_trace"].to_numpy()  # another setup may repeat the same numbers
    if chosen.sum() != 1:
        what = f"{chosen.sum():,} trials fit this choice"
        raise refuse(what, f"Choose one, by its {', '.join(schema.KEY)}")
    return behavior.filter(chosen)


def mark_phases(ax: Axes, row: "pd.Series[Any]") -> dict[str, Any]:
    """Draw the phases as a band along the top, and return each part by its label."""
    bands, start_s = {}, 0.0
    for phase, colour in style.PHASE_COLOURS.items():
        if not np.isnan(duration_s := row[f"{phase.lower()}_s"]):
            band = ax.axvspan(start_s, start_s + duration_s, 0.96, 1, color=colour, linewidth=0)
            bands[f"{phase} {duration_s:.2f} s"] = band
            start_s += duration_s
    return bands


def trial(
    behavior: Behavior, *, caption: bool = True, ax: Axes | None = None, **selectors: Any
) -> Axes:
    """Draw one trial's samples, angle and velocity, with its actions and phases (Figure 14).

    Choose it as in ``filter``: ``trial(behavior, participant="0xFB", session=2, trial=3)``.
    """
    one = one_trial(behavior, selectors)
    row, ax = one.trials.iloc[0], style.axes(ax, (7.0, 4.0))
    with style.explaining(ax):
        if not row["has_trace"]:
            raise NoResultError("No movement was recorded in this trial.")
        even, samples = one.velocity(), one.samples
        right = ax.twinx()
        right.spines[["top", "left"]].set_visible(False)
        line: dict[str, Any] = {"color": style.COLOURS[3], "lw": 1, "drawstyle": "steps-post"}
        drawn: dict[str, Any] = {
            "Logged": ax.plot(samples["time_s"], samples["angle_deg"], "k.", markersize=3)[0],
            "Resampled angle": ax.plot(even["time_s"], even["angle_deg"], "k", linewidth=0.8)[0],
            "Velocity": right.plot(even["time_s"], even["velocity_deg_s"], **line)[0],
        }
        if threshold := one.settings.get("detector", {}).get("threshold_deg_s"):
            for level in (threshold, -threshold):
                drawn["Threshold"] = right.axhline(
                    level, color=line["color"], linestyle=":", linewidth=1
                )
        for onset_s, offset_s in one.actions[["onset_s", "offset_s"]].to_numpy():
            drawn["An action"] = ax.axvspan(
                onset_s, offset_s, facecolor="0.9", edgecolor="0.7", zorder=0
            )
        drawn |= mark_phases(ax, row)
        for side, least in ((ax, 10), (right, 1)):  # with 0 at the same height on both
            reach = 1.15 * max(*np.abs(side.get_ylim()), least)
            side.set_ylim(-reach, reach)
        ax.set(xlabel="Time from stimulus onset (s)", ylabel="Rotation (°)")
        ax.set_xlim(0, np.nanmax([row["rt_s"], even["time_s"].max(), 0.01]))
        right.set_ylabel("Velocity (°/s)", color=style.COLOURS[3])
        below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16), "ncols": 4}
        style.legend(ax, list(drawn.values()), list(drawn), **below)
    key = ", ".join(f"{name} {row[name]}" for name in schema.KEY)
    disparity = [] if pd.isna(row["disparity_deg"]) else [f"disparity {row['disparity_deg']:g}°"]
    style.caption(ax, behavior, key, *disparity, show=caption)
    return ax
