"""How well simulated studies give back their parameters, and their model."""

import numpy as np
from matplotlib.axes import Axes

from vrbehavior.errors import NoResultError, refuse
from vrbehavior.modeling.recovery import Recovery
from vrbehavior.plot.drawing import style
from vrbehavior.plot.drawing.layout import grid_of, panels_in


def _check(recovery: object) -> None:
    if not isinstance(recovery, Recovery):
        what = f"this figure needs a Recovery, and not a {type(recovery).__name__}"
        raise refuse(what, "Pass the result of vb.modeling.recover")


def parameter_recovery(recovery: Recovery, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw each parameter's fitted values against the true ones, in a panel of its own.

    A dot is a simulated study, with its 95% interval. A perfect fit lies on the diagonal.

    Parameters
    ----------
    recovery : Recovery
        The result of ``vb.modeling.recover``.
    caption : bool, default True
        Whether to state above the figure what was drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The panels share its room. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The first panel.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> class Careless(vb.modeling.CorrectiveAgent):
    ...     bounds = {"error_rate": (0, 0.5)}
    >>> recovery = vb.modeling.recover(Careless(), vb.modeling.balanced_trials(160), 2)
    >>> vb.plot.parameter_recovery(recovery).get_ylabel()
    'Fitted'
    """
    _check(recovery)
    draws, table = recovery.draws(), recovery.parameters()
    n_rows, n_columns = grid_of(len(table))
    with style.drawing(ax, (max(2.4 * n_columns, 4.0), 0.8 + 2.4 * n_rows)) as ax:
        if table.empty:
            raise NoResultError("These agents have no parameters in bounds, so none was recovered.")
        panels = panels_in(ax, len(table), share_axes=False)
        groups = draws.groupby(["model", "parameter"], sort=False)
        for number, (panel, (key, own), r) in enumerate(
            zip(panels, groups, table["r"], strict=True)
        ):
            ends = own["low"].iloc[0], own["high"].iloc[0]
            panel.plot(ends, ends, color=style.GREY, linestyle="--", linewidth=1)
            panel.vlines(own["true"], own["ci_low"], own["ci_high"], color="0.75", linewidth=1)
            panel.plot(own["true"], own["estimate"], "o", color=style.COLOURS[0], markersize=3.5)
            name = ": ".join(map(str, key)) if table["model"].nunique() > 1 else str(key[1])
            n_unknown = int(own["estimate"].isna().sum())
            said = [f"r = {r:.2f}"] if np.isfinite(r) else []
            said += [f"{n_unknown} with no estimate"] if n_unknown else []
            panel.text(0.03, 0.98, "\n".join(said), va="top", fontsize=8, transform=panel.transAxes)
            panel.set(xlabel="True", ylabel="" if number % n_columns else "Fitted")
            panel.set_title(name, fontsize=9, parse_math=False)
            panel.tick_params(labelsize=8)
        text = (
            f"Simulated data: {table['n_studies'].iloc[0]:,} studies of "
            f"{table['n_trials'].iloc[0]:,} trials. The lines are 95% intervals."
        )
        style.title(ax, text, show=caption, panels=panels)
    return ax


def model_confusion(recovery: Recovery, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw how often each model wins on the simulated studies of each model.

    A design that tells the models apart has nearly all of each row on the diagonal.

    Parameters
    ----------
    recovery : Recovery
        The result of ``vb.modeling.recover`` for several agents.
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
    >>> recovery = vb.modeling.recover(["oracle", "quadrant"], vb.modeling.balanced_trials(32), 1)
    >>> vb.plot.model_confusion(recovery).get_xlabel()
    'The model that won'
    """
    _check(recovery)
    table = recovery.confusion()
    names = table["true_model"].unique().tolist()
    shares = table["share"].to_numpy().reshape(len(names), -1)
    with style.drawing(ax, (2.6 + 0.8 * len(names), 2.4 + 0.7 * len(names))) as ax:
        ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.5 else "black"
            ax.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
        ax.set_xticks(range(len(names)), names, rotation=30, ha="right", parse_math=False)
        ax.set_yticks(range(len(names)), names, parse_math=False)
        ax.set(xlabel="The model that won", ylabel="The model that made the data")
        text = (
            f"Simulated data: {table['count'].sum() / len(names):,.0f} studies of "
            f"{table['n_trials'].iloc[0]:,} trials in each row. The highest held-out log "
            "likelihood wins."
        )
        style.title(ax, text, show=caption)
    return ax
