"""Power against the number of participants."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import NoResultError, refuse
from vrbehavior.plot.drawing import labels, style

USUAL_POWER = 0.8


def power_curve(table: pd.DataFrame, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw statistical power against the number of participants.

    Each number of trials gets a line. Its band shows how far the power could be off, given the 95%
    confidence interval of the pilot study's standard deviation. The dashed line marks 80% power.

    Parameters
    ----------
    table : DataFrame
        The result of ``vb.stats.power``.
    caption : bool, default True
        Whether to state above the figure what was drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> pilot = vb.synthetic.response_times(8, 48)  # simulated
    >>> table = vb.stats.power(pilot, 5, group_sizes=[10, 20, 40])
    >>> vb.plot.power_curve(table).get_xlabel()
    'Participants in each group'
    """
    if not isinstance(table, pd.DataFrame) or "power_low" not in table:
        what = "this figure needs the result of a power analysis"
        raise refuse(what, "Pass the table that vb.stats.power returns")
    with style.drawing(ax) as ax:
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
        in_groups = "" if first.get("estimator") == "paired" else " in each group"
        ax.set(xscale="log", xlabel=f"Participants{in_groups}", ylabel="Power", ylim=(0, 1.02))
        ax.set_xticks(sizes, [f"{size:.0f}" for size in sizes])
        ax.xaxis.set_minor_locator(NullLocator())
        style.legend(ax, handles, names, loc="best")
        words, unit = words_and_unit(first.get("dv", first["measure"]))
        if isinstance(contrast := first.get("in_words"), str) and contrast:
            words += f" ({contrast})"
        difference = labels.with_unit(f"{first['difference']:g}", unit)
        text = (
            f"Power to detect a difference of {difference} in {words} at p < {first['alpha']:g}, "
            f"in simulated studies. The bands show the uncertainty (95%) of the SD, which comes "
            f"from {first['pilot_participants']} pilot participants' {first['filter']}."
        )
        style.title(ax, text, show=caption)
    return ax
