"""People beside models, with the noise ceiling."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from vrbehavior.comparison.result import Comparison, results_of
from vrbehavior.comparison.tallies import PEOPLE
from vrbehavior.errors import NoResultError, quoted, refuse
from vrbehavior.modeling import histograms
from vrbehavior.plot.drawing import style

_MEASURE_LABELS = {
    "n_actions": "Number of actions",
    "first_amplitude": "Size of the first action (°)",
    "residual": "Disparity after the last action (°)",
}


def _bin_labels(measure: str) -> list[str]:
    edges = (0, *histograms.EDGES[measure])
    closed = [f"{a:g}" if measure == "n_actions" else f"{a:g}-{b:g}" for a, b in pairwise(edges)]
    return [*closed, f"{edges[-1]:g}+"]


def model_look(series: int) -> dict[str, Any]:
    """Return the colour and the marker of a series."""
    return {
        "color": style.COLOURS[series % len(style.COLOURS)],
        "marker": style.MARKERS[(series + series // len(style.COLOURS)) % len(style.MARKERS)],
    }


def _draw_people(ax: Axes, x: np.ndarray, people: np.ndarray, halves: np.ndarray) -> list[Any]:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an empty cell
        low, high = 100 * np.nanquantile(halves, [0.025, 0.975], axis=0).reshape(2, -1)
    bars = ax.bar(x.ravel(), 100 * people.ravel(), 0.9, fill=False, edgecolor="black", zorder=2)
    return [bars, ax.bar(x.ravel(), high - low, 0.9, bottom=low, color="0.82", zorder=1)]


def beside_people(
    result: Comparison, measure: str, subset: str, ax: Axes | None, caption: bool
) -> Axes:
    """Draw one of the histograms that are scored, at each disparity."""
    results = results_of(result)
    if subset not in ("correct_match", results.settings["subset"]):
        raise refuse(f"this comparison is not of {quoted(subset)}", "Give compare that subset")
    ax = style.axes(ax, (9.0, 4.4))
    with style.explaining(ax):
        counts, levels = results.totals(PEOPLE, measure), results.design.task.disparities_deg
        # At 0° nearly nobody acts, so only the counts say anything there.
        drawn = counts.any(axis=1) & ((levels > 0) | (measure == "n_actions"))
        if not drawn.any():
            raise NoResultError(f"No participant has a value of {measure}.")
        labels = _bin_labels(measure)
        x = np.arange(drawn.sum())[:, None] * (len(labels) + 1) + np.arange(len(labels))
        people, halves = histograms.shares(counts)[drawn], results.half_shares(measure)[:, drawn]
        handles, names = _draw_people(ax, x, people, halves), list(results.models)
        for series, name in enumerate(names):
            shares = histograms.shares(results.totals(name, measure))[drawn]
            offset = 0.75 * ((series + 0.5) / len(names) - 0.5)
            look: dict[str, Any] = model_look(series) | {"markersize": 6 if len(names) < 4 else 4}
            handles += ax.plot(
                x.ravel() + offset, 100 * shares.ravel(), ls="", clip_on=False, **look
            )
        ax.set_xticks(
            x.ravel(), labels * len(x), fontsize=8, rotation=90 * (measure != "n_actions")
        )
        ceilings = results.distances(PEOPLE, measure)[drawn]
        for middle, level, ceiling in zip(x.mean(axis=1), levels[drawn], ceilings, strict=True):
            text = f"{level:g}°\nceiling {ceiling:.2f}".removesuffix("\nceiling nan")
            ax.text(middle, 118, text, ha="center", va="top", fontsize=9 if len(x) < 7 else 6)
        ax.set(xlabel=f"{_MEASURE_LABELS[measure]}, at each disparity", ylabel="Trials (%)")
        ax.set(ylim=(0, 118), yticks=range(0, 101, 20))
        names = ["People", "95% of halves\nof the people", *names]
        style.legend(ax, handles, names, loc="center left", bbox_to_anchor=(1, 0.5))
        facts = f"{results.design.task.label}, n = {len(results.design.participants)}"
        ceiling_is = "The ceiling is the distance between two halves"
        style.caption(ax, results.humans, facts, "Models are simulated", ceiling_is, show=caption)
    return ax


def ceiling_ratios(result: Comparison, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Each model's distance from held-out people over the noise ceiling, with a 95% interval."""
    results, summary = results_of(result), result.summary()
    ax = style.axes(ax, (6.0, 1.6 + 0.35 * len(summary)))
    with style.explaining(ax):
        if summary["ratio"].isna().all():
            raise NoResultError("The participants are all alike, so the ceiling is 0.")
        rows = np.arange(len(summary))
        ax.hlines(rows, summary["ci_low"], summary["ci_high"], color=style.COLOURS[0])
        ax.plot(summary["ratio"], rows, "o", color=style.COLOURS[0])
        ax.axvline(1, color=style.GREY, linestyle="--", linewidth=1)
        ax.set_yticks(rows, summary["model"], parse_math=False)
        ax.set(xlabel="Distance from people ÷ noise ceiling", xlim=(0, None))
        ax.set_ylim(len(summary) - 0.5, -0.5)
        facts = f"{results.design.task.label}, n = {len(results.design.participants)}"
        style.caption(
            ax, results.humans, facts, "At 1, a model is as near as other people are", show=caption
        )
    return ax
