"""Power against the number of participants."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import NoResultError, refuse
from vrbehavior.plot.drawing import labels, style

USUAL_POWER = 0.8


def power_curve(table: pd.DataFrame, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw the result of ``stats.power``: a line for each number of trials, and a band."""
    if not isinstance(table, pd.DataFrame) or "power_low" not in table:
        raise refuse("this is not a table of power", "Pass what stats.power returns")
    ax = style.axes(ax)
    with style.explaining(ax):
        known = table.dropna(subset="power")
        if known.empty:
            raise NoResultError(table["note"].iloc[0])
        setups = ["setup"] if "setup" in known and known["setup"].nunique() > 1 else []
        handles, names = [], []
        for series, (_, rows) in enumerate(known.groupby([*setups, "n_trials"], sort=False)):
            look, first, size = style.look(series), rows.iloc[0], rows["group_size"]
            handles += ax.plot(size, rows["power"], **look)
            low, high = rows["power_low"], rows["power_high"]
            ax.fill_between(size, low, high, color=look["color"], alpha=0.12, lw=0)
            names.append(", ".join([*first[setups], f"{first['n_trials']:.0f} trials"]))
        ax.axhline(USUAL_POWER, color=style.GREY, linestyle="--", linewidth=1)
        sizes = known["group_size"].unique()[:: known["group_size"].nunique() // 12 + 1]
        in_groups = " in each group" * (first.get("estimator") != "paired")
        ax.set(xscale="log", xlabel=f"Participants{in_groups}", ylabel="Power", ylim=(0, 1.02))
        ax.set_xticks(sizes, [f"{size:.0f}" for size in sizes])
        ax.xaxis.set_minor_locator(NullLocator())
        style.legend(ax, handles, names, loc="best")
        words, unit = words_and_unit(first.get("dv", first["measure"]))
        if isinstance(contrast := first.get("in_words"), str) and contrast:
            words += f" ({contrast})"
        difference = labels.with_unit(f"{first['difference']:g}", unit)
        style.title(
            ax,
            f"Simulated studies of a difference of {difference} in {words}, "
            f"at p < {first['alpha']:g}. "
            f"Bands: the 95% interval of the SD in a pilot of {first['pilot_participants']}, "
            f"{first['filter']}.",
            show=caption,
        )
    return ax
