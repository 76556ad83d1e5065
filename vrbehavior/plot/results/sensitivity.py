"""A specification curve (Simonsohn et al. 2020): one result under many detectors or exclusions."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior.data import selection
from vrbehavior.data.scores import SUMMARIES
from vrbehavior.data.words import words_and_unit, words_of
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
_RULES = {"summary": "{} times", "trim": "trimming: {}", "min_accuracy": "accuracy needed: {:.0%}"}
_WITHOUT_UNIT = {"anova": "Partial η²", "correlation": "Correlation", "reliability": "Reliability"}
_ALPHA = 0.05
_GAP = 0.03  # between the curves of two scales, as a share of the width


def _draw_options(ax: Axes, rows: pd.DataFrame, every: pd.DataFrame) -> list[str]:
    """Mark each row's settings, on a line for each value in ``every`` row. Return their names."""
    names: list[str] = []
    patterns = _RULES if "trim" in rows else _OPTIONS
    varying = [name for name in patterns if every[name].nunique() > 1]
    for option, name in enumerate(varying):
        values = every.sort_values("specification")[name].dropna().unique()
        for value in values if name in _RULES else sorted(values):
            ranks = np.flatnonzero(rows[name] == value) + 1
            colour = ("black", style.COLOURS[0])[option % 2]
            ax.plot(ranks, [len(names)] * len(ranks), "|", color=colour, ms=5)
            names.append(patterns[name].format(value))
    ax.set(ylim=(len(names), -1), xlim=(-0.02 * len(rows), 1 + 1.02 * len(rows)), xticks=[])
    return names


def _label(row: "pd.Series[Any]", value: str) -> str:
    if value != "estimate" or "measure" not in row:
        return labels.of_column(value)
    if (kind := row.get("result_of")) in _WITHOUT_UNIT:
        return _WITHOUT_UNIT[kind]
    if "dv" not in row or (row["measure"] != row["dv"] and kind != "learning"):
        return labels.of_column(row["measure"])
    words, unit = words_and_unit(row["dv"])
    if kind == "learning":
        words = f"change in {words} per {words_of(row['over'])}"
    if "effect" in row:
        words = "coefficient"
        unit = row["unit"] if isinstance(row["unit"], str) else ""
        unit = unit.replace(row["dv"], words_of(row["dv"]))
    elif pd.notna(row.get("contrast")):
        words = f"difference in {words}"
    return labels.capitalised(f"{words} ({unit})" if unit else words)


def _draw_curve(ax: Axes, rows: pd.DataFrame, value: str) -> None:
    rank = np.arange(len(rows)) + 1
    if value == "estimate" and {"ci_low", "ci_high"} <= set(rows):
        ax.vlines(rank, rows["ci_low"], rows["ci_high"], color="0.75", linewidth=1)
    ax.plot(rank, rows[value], ".", color=style.COLOURS[0])
    if (p := _p_of(rows)) is not None:
        is_open = (p >= _ALPHA).to_numpy()
        ax.plot(rank[is_open], rows[value][is_open], ".", color=style.COLOURS[1], mfc="white")
        if value == "estimate" and ax.get_ylim()[0] < 0 < ax.get_ylim()[1]:
            ax.axhline(0, color=style.GREY, linestyle=":", linewidth=1)
    ax.set_ylabel(
        textwrap.fill(_label(rows.sort_values("specification").iloc[0], value), 26),
        parse_math=False,
    )


def _p_of(rows: pd.DataFrame) -> "pd.Series[float] | None":
    return next((rows[name] for name in ("p_adjusted", "p") if name in rows), None)


def _scales(rows: pd.DataFrame, value: str) -> list[pd.DataFrame]:
    """Return the rows that can share a y axis: logarithms are not in seconds."""
    is_apart = "trim" in rows and (value == "estimate" or value.startswith(("ci_", "se")))
    if not is_apart or rows["result_of"].iloc[0] in _WITHOUT_UNIT:
        return [rows]
    return [own for _, own in rows.groupby(rows["summary"] == "log")]


def _facts(rows: pd.DataFrame, n_tried: int) -> Iterator[str]:
    if rows.filter(["is_simulated"]).eq(True).any(axis=None):
        yield "Simulated data"
    varied = "exclusion rules and summaries" if "trim" in rows else "detector settings"
    trials = (
        f", for {rows['filter'].iloc[0]}".replace(" (simulated)", "") if "filter" in rows else ""
    )
    yield f"Results under {len(rows)} combinations of {varied}{trials}"
    if n_tried > len(rows):
        yield f"{n_tried - len(rows)} more gave no result"
    if (p := _p_of(rows)) is not None:
        text = f"In {(p < _ALPHA).sum()} of them, p < {_ALPHA}"
        yield text + ("; open dots are not significant" if (p >= _ALPHA).any() else "")
    if (
        "excluded" in rows
        and rows["excluded"].nunique() == 1
        and rows["excluded"].iloc[0] != "none"
    ):
        yield f"Excluded: {rows['excluded'].iloc[0]}"


def _chosen(sweep: pd.DataFrame, selectors: dict[str, Any]) -> pd.DataFrame:
    """Return the rows selected. A measure stands for its median and its logarithm too."""
    for name in selectors.keys() & {"dv", "measure"} if "trim" in sweep else ():
        others = {own.get(selectors[name]) for own in SUMMARIES.values()} & set(sweep[name])
        selectors = selectors | {name: [selectors[name], *others]}
    return sweep[selection.select(sweep, selectors)]


def specification_curve(
    sweep: pd.DataFrame,
    *,
    value: str = "estimate",
    caption: bool = True,
    ax: Axes | None = None,
    **selectors: Any,
) -> Axes:
    """Draw how a result changes with the settings of the action detector, or with the exclusions.

    The upper panel shows the result under each combination of settings, from lowest to highest,
    with its 95% confidence interval. The lower panel marks which settings gave each result.
    Results for logarithms of the times stand to the right, on an axis of their own.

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
        The Axes that hold the panels, as ``ax.child_axes``.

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
    chosen = _chosen(pd.DataFrame(sweep), selectors)
    rows = chosen.dropna(subset=value).sort_values(value, kind="stable")
    if "edge_threshold_deg_s" in rows:  # the crossing method has none of its own
        edges = rows["edge_threshold_deg_s"].mask(rows["method"] == "crossing")
        rows = rows.assign(edge_threshold_deg_s=edges)
    if rows["specification"].duplicated().any():
        usual = rows.filter(["setup", "disparity_deg", "dv", "effect", "comparison", "contrast"])
        varies = usual.groupby(rows["specification"]).nunique().max() > 1
        names = ", ".join(usual.columns[varies]) or "those that you gave as by"
        what = (
            "the table has several results for each combination of settings, and this figure can "
            "show only one"
        )
        raise refuse(
            what,
            f"Say which to draw by adding column=value to the call, for these columns: {names}",
        )
    with style.drawing(ax, (7.0, 6.5)) as ax:
        if rows.empty:
            raise NoResultError(
                "None of the settings gave a result. The table's column note says why, "
                "and what to change."
            )
        ax.set_axis_off()
        left, scales = 0.0, _scales(rows, value)
        for own in scales:
            width = (1 - _GAP * (len(scales) - 1)) * len(own) / len(rows)
            curve = style.axes(ax.inset_axes((left, 0.58, width, 0.42)))
            marks = style.axes(ax.inset_axes((left, 0, width, 0.55), sharex=curve))
            _draw_curve(curve, own, value)
            options = _draw_options(marks, own, rows)
            if left:
                curve.yaxis.set(ticks_position="right", label_position="right")
                curve.spines.right.set_visible(True)
                marks.set_yticks([])
            else:
                marks.set_yticks(range(len(options)), options, fontsize=8)
                marks.set_xlabel("Analyses, in order of their result")
            left += width + _GAP
        facts = _facts(rows, chosen["specification"].nunique())
        style.title(ax, ". ".join(facts) + ".", show=caption)
    return ax
