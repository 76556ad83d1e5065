"""A specification curve (Simonsohn et al. 2020): one result under many detector settings."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior.data import selection
from vrbehavior.errors import NoResultError, refuse
from vrbehavior.plot.drawing import labels, style

_OPTIONS = {
    "method": "{} method",
    "threshold_deg_s": "threshold {:g}°/s",
    "edge_threshold_deg_s": "edge threshold {:g}°/s",
    "rate_hz": "resampled at {:g} Hz",
    "min_gap_s": "minimum gap {:g} s",
    "min_amplitude_deg": "minimum amplitude {:g}°",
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
    ax.set(ylim=(len(names), -1), xlabel="Detector settings, in order of their result")


def specification_curve(
    sweep: pd.DataFrame,
    *,
    value: str = "estimate",
    caption: bool = True,
    ax: Axes | None = None,
    **selectors: Any,
) -> Axes:
    """Draw how a result changes with the settings of the action detector.

    The upper panel shows the result under each combination of settings, from lowest to highest,
    with its 95% confidence interval. The lower panel marks which settings gave each result.

    Parameters
    ----------
    sweep : DataFrame
        The result of ``vb.stats.sensitivity``.
    value : str, default "estimate"
        The column of ``sweep`` to draw.
    caption : bool, default True
        Whether to state above the figure what was drawn and what was excluded.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.
    **selectors : dict
        If the statistic has several rows, values of columns that pick out one of them, such as
        ``disparity_deg=120``.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that hold both panels, as ``ax.child_axes``.

    References
    ----------
    The specification curve is that of Simonsohn et al. (2020).

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.read(vb.synthetic.quest_log(3, 16).log)  # simulated
    >>> sweep = vb.stats.sensitivity(
    ...     study,
    ...     lambda behavior: vb.stats.means(behavior, "n_actions"),
    ...     method="crossing", rate_hz=100, smooth_s=0, min_gap_s=0,
    ... )
    >>> ax = vb.plot.specification_curve(sweep, disparity_deg=120)
    >>> ax.child_axes[0].get_ylabel()
    'Number of actions'
    """
    selection.column_names(sweep, "specification", value)
    rows = sweep[selection.select(sweep, selectors)].dropna(subset=value).sort_values(value)
    if rows["specification"].duplicated().any():
        usual = rows.filter(["setup", "disparity_deg", "measure", "effect"])
        names = ", ".join(usual.columns[usual.nunique() > 1]) or "those that you gave as by"
        what = (
            "the table has several results for each detector setting, and this figure can show "
            "only one"
        )
        raise refuse(
            what,
            f"Say which to draw by adding column=value to the call, for these columns: {names}",
        )
    with style.drawing(ax, (7.0, 6.5)) as ax:
        if rows.empty:
            raise NoResultError(
                "None of the detector settings gave a result. The table's column note says why, "
                "and what to change."
            )
        ax.set_axis_off()
        curve = style.axes(ax.inset_axes((0, 0.55, 1, 0.45)))
        _draw_options(style.axes(ax.inset_axes((0, 0, 1, 0.52), sharex=curve)), rows)
        curve.tick_params(labelbottom=False)
        rank = np.arange(len(rows)) + 1
        if value == "estimate" and {"ci_low", "ci_high"} <= set(rows):
            curve.vlines(rank, rows["ci_low"], rows["ci_high"], color="0.75", linewidth=1)
        curve.plot(rank, rows[value], ".", color=style.COLOURS[0])
        is_named = value == "estimate" and "measure" in rows
        name = labels.of_column(rows["measure"].iloc[0] if is_named else value)
        curve.set_ylabel(textwrap.fill(name, 30), parse_math=False)
        facts = [f"Results under {len(rows)} combinations of detector settings"]
        if "filter" in rows:
            facts[0] += f", for {rows['filter'].iloc[0]}"
        if "p" in rows:
            facts.append(f"In {(rows['p'] < _ALPHA).sum()} of them, p < {_ALPHA}")
        if "excluded" in rows and rows["excluded"].iloc[0] != "none":
            facts.append(f"Excluded: {rows['excluded'].iloc[0]}")
        style.title(ax, ". ".join(facts) + ".", show=caption)
    return ax
