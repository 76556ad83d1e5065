"""A specification curve (Simonsohn et al. 2020) of a sensitivity sweep."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior.data import selection
from vrbehavior.errors import NoResultError, refuse
from vrbehavior.plot.drawing import labels, style

_OPTIONS = {
    "method": "{}",
    "threshold_deg_s": "threshold {:g}°/s",
    "edge_threshold_deg_s": "edge {:g}°/s",
    "rate_hz": "rate {:g} Hz",
    "min_gap_s": "least gap {:g} s",
    "min_amplitude_deg": "least amplitude {:g}°",
    "smooth_s": "smoothing {:g} s",
}
_ALPHA = 0.05


def _draw_options(ax: Axes, rows: pd.DataFrame) -> None:
    # The crossing method has no edge threshold of its own.
    rows = rows.assign(
        edge_threshold_deg_s=rows["edge_threshold_deg_s"].mask(rows["method"] == "crossing")
    )
    names: list[str] = []
    for option, (name, pattern) in enumerate(_OPTIONS.items()):
        values = sorted(rows[name].dropna().unique())
        for value in values if len(values) > 1 else []:
            ranks = np.flatnonzero(rows[name] == value) + 1
            colour = ("black", style.COLOURS[0])[option % 2]
            ax.plot(ranks, [len(names)] * len(ranks), "|", color=colour, ms=5)
            names.append(pattern.format(value))
    ax.set_yticks(range(len(names)), names, fontsize=8)
    ax.set(ylim=(len(names), -1), xlabel="Specifications, in order of their estimate")
    ax.spines[["top", "right"]].set_visible(False)


def specification_curve(
    sweep: pd.DataFrame,
    *,
    value: str = "estimate",
    caption: bool = True,
    ax: Axes | None = None,
    **selectors: Any,
) -> Axes:
    """Draw the estimates from ``stats.sensitivity`` in order, over the options that gave each.

    If the statistic has several rows, choose one as in ``filter``: ``disparity_deg=120``.
    """
    selection.column_names(sweep, "specification", value)
    rows = sweep[selection.select(sweep, selectors)].dropna(subset=value).sort_values(value)
    if rows["specification"].duplicated().any():
        names = [
            c
            for c in ("setup", "disparity_deg", "measure", "effect")
            if c in rows and rows[c].nunique() > 1
        ]
        remedy = f"Choose one by its columns, such as {', '.join(names) or 'those of by='}"
        raise refuse("the statistic has several rows for each specification", remedy)
    ax = style.axes(ax, (7.0, 6.5))
    with style.explaining(ax):
        if rows.empty:
            raise NoResultError("No specification gave an estimate.")
        ax.set_axis_off()
        curve = ax.inset_axes((0, 0.55, 1, 0.45))
        _draw_options(ax.inset_axes((0, 0, 1, 0.52), sharex=curve), rows)
        curve.tick_params(labelbottom=False)
        curve.spines[["top", "right"]].set_visible(False)
        rank = np.arange(len(rows)) + 1
        if value == "estimate" and {"ci_low", "ci_high"} <= set(rows):
            curve.vlines(rank, rows["ci_low"], rows["ci_high"], color="0.75", linewidth=1)
        curve.plot(rank, rows[value], ".", color=style.COLOURS[0])
        is_named = value == "estimate" and "measure" in rows
        name = labels.of_column(rows["measure"].iloc[0] if is_named else value)
        curve.set_ylabel(textwrap.fill(name, 30), parse_math=False)
        facts = [f"{len(rows)} specifications", *rows.get("filter", pd.Series()).unique()[:1]]
        if "p" in rows:
            facts.append(f"p < {_ALPHA} in {(rows['p'] < _ALPHA).sum()}")
        if "excluded" in rows and rows["excluded"].iloc[0] != "none":
            facts.append(f"excluded {rows['excluded'].iloc[0]}")
        style.title(ax, "; ".join(facts) + ".", show=caption)
    return ax
