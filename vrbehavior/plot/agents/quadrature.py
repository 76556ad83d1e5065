"""The observers of Hamrick & Griffiths 2013, who imagine rotations of a polygon one by one."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from vrbehavior.data.selection import check_choice
from vrbehavior.errors import check_range, refuse
from vrbehavior.modeling.quadrature import experiment, observers, shapes
from vrbehavior.modeling.quadrature.constants import DEFAULTS, N_POSITIONS, RING_DEG, Constants
from vrbehavior.plot.drawing import labels, style

_CURVE_DEG = np.arange(-180.0, 181)
_KINDS = {True: "Same", False: "Mirror"}


def _pair(polygon: ArrayLike, angle_deg: float, is_match: bool) -> tuple[np.ndarray, np.ndarray]:
    check_range("angle_deg", angle_deg, -360, 360, "°")
    first = np.asarray(polygon, float)
    shapes.similarity(first, first, 0)  # refuses what is no polygon
    return first, shapes.partner(first, angle_deg, is_match)


def _true_curve(ax: Axes, first: np.ndarray, second: np.ndarray) -> None:
    curve = shapes.similarity(first, second, _CURVE_DEG)
    ax.plot(_CURVE_DEG, curve, "k", lw=1, label="True similarity")
    ax.set(xlabel="Imagined rotation (°)", ylabel="Similarity", xticks=range(-180, 181, 60))
    ax.set(xlim=(-180, 180), ylim=(-0.1, 1.6), yticks=[0, 0.5, 1])


def _caption_and_legend(ax: Axes, caption: bool, text: str) -> None:
    style.title(ax, text, show=caption)
    ax.legend(frameon=False, fontsize=8, loc="upper left", ncols=2)


def similarity(
    polygon: ArrayLike,
    angle_deg: float,
    *,
    is_match: bool = True,
    constants: Constants = DEFAULTS,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a polygon and its turned partner, and their similarity at every imagined rotation.

    An ideal observer answers "same" if the mean of this curve is above the threshold.

    Parameters
    ----------
    polygon : array-like of shape (n_vertices, 2)
        The x and y of each vertex, as ``vb.modeling.quadrature.polygons`` gives them.
    angle_deg : float
        The angle by which the second shape is turned.
    is_match : bool, default True
        Whether the second shape is the same as the first, or else its mirror image.
    constants : Constants, optional
        The model's settings. The defaults give the published scores.
    caption : bool, default True
        Whether to state above the figure what was drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    References
    ----------
    Hamrick & Griffiths (2013).

    Examples
    --------
    >>> import vrbehavior as vb
    >>> polygon = vb.modeling.quadrature.polygons(1)[0]  # a random shape
    >>> curve = vb.plot.similarity(polygon, 60).lines[0]
    >>> float(curve.get_xdata()[curve.get_ydata().argmax()])  # where the two are most alike
    60.0
    """
    (first, second), ax = _pair(polygon, angle_deg, is_match), style.axes(ax)
    _true_curve(ax, first, second)
    threshold = shapes.threshold(len(first), constants)
    ratio = shapes.likelihood_ratio(first, second, constants)
    ax.axhline(ratio * threshold, color=style.COLOURS[0], lw=1, label="Mean similarity")
    ax.axhline(threshold, color=style.COLOURS[1], lw=1, ls="--", label="Threshold")
    for place, points in enumerate((first, second)):
        inset = ax.inset_axes((0.62 + 0.19 * place, 0.72, 0.18, 0.28), xlim=(-1, 1), ylim=(-1, 1))
        inset.fill(*points.T, facecolor="0.85", edgecolor="black")
        inset.set_aspect("equal")
        inset.set_axis_off()
    pair = f"{_KINDS[bool(is_match)]} pair, {angle_deg:g}° apart"
    _caption_and_legend(ax, caption, f'{pair}. The likelihood ratio for "same" is {ratio:.2f}.')
    return ax


def belief(
    polygon: ArrayLike,
    angle_deg: float,
    *,
    is_match: bool = True,
    observer: str = "quadrature",
    n_seen: int = N_POSITIONS,
    constants: Constants = DEFAULTS,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a model observer's estimate of the similarity curve at the moment that it answers.

    The observer imagines one rotation at a time, and estimates the rest of the curve from those.

    Parameters
    ----------
    polygon : array-like of shape (n_vertices, 2)
        The x and y of each vertex, as ``vb.modeling.quadrature.polygons`` gives them.
    angle_deg : float
        The angle by which the second shape is turned.
    is_match : bool, default True
        Whether the second shape is the same as the first, or else its mirror image.
    observer : {"quadrature", "hill-climbing"}, default "quadrature"
        Which model observer to draw.
    n_seen : int, default 32
        Stop the quadrature observer after at most this many imagined rotations, from 3 to 32.
    constants : Constants, optional
        The model's settings. The defaults give the published scores.
    caption : bool, default True
        Whether to state above the figure what was drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    References
    ----------
    Hamrick & Griffiths (2013), Figure 2.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> polygon = vb.modeling.quadrature.polygons(1)[0]  # a random shape
    >>> ax = vb.plot.belief(polygon, 60, n_seen=4)
    >>> "undecided" in ax.get_title("left")
    True
    """
    check_range("n_seen", n_seen, 3, N_POSITIONS, "angles")
    check_choice("model observer", observer, observers.OBSERVERS)
    if observer != "quadrature" and n_seen != N_POSITIONS:
        what = "only the quadrature observer can be stopped early with n_seen"
        raise refuse(what, "Leave out n_seen for the hill-climbing observer")
    (first, second), ax = _pair(polygon, angle_deg, is_match), style.axes(ax)
    ring = shapes.similarity(first, second, RING_DEG)
    threshold = shapes.threshold(len(first), constants)
    _true_curve(ax, first, second)
    state: observers.Belief | observers.Search
    if observer == "quadrature":
        state = list(observers.beliefs(ring, threshold, constants))[: int(n_seen) - 2][-1]
        grid_deg: np.ndarray = observers.GRID_DEG
        curves = np.expm1([state.mean + z * observers.Z_95 * state.sd for z in (0, -1, 1)])
    else:
        state = observers.climb(ring, threshold, constants)
        grid_deg, curves = RING_DEG, observers.interpolated(ring, state.seen)[None]
    estimate, *band = (np.interp(_CURVE_DEG, grid_deg, curve, period=360) for curve in curves)
    ax.plot(_CURVE_DEG, estimate, color=style.COLOURS[1], label="Observer's estimate")
    if band:
        look: dict[str, Any] = {"color": style.COLOURS[1], "label": "95% credible band"}
        ax.fill_between(_CURVE_DEG, band[0], band[1], alpha=0.2, lw=0, **look)
    seen = np.unique(state.seen % N_POSITIONS)
    seen_deg = (RING_DEG[seen] + 180) % 360 - 180
    ax.plot(seen_deg, ring[seen], "o", color=style.COLOURS[1], markersize=4, label="Imagined")
    verdict = {None: "is undecided", True: 'says "same"', False: 'says "mirror"'}[state.says_match]
    text = f"After imagining {len(seen)} rotations, the {observer} observer {verdict}."
    _caption_and_legend(ax, caption, text)
    return ax


def _finish_effort(ax: Axes, caption: bool, text: str) -> None:
    ax.set(xlabel=labels.of_column("disparity_deg"), xticks=range(0, 181, 60))
    ax.set(ylabel="Number of rotations imagined", ylim=(0, 40))
    _caption_and_legend(ax, caption, text)


def _correct_pairs(results: pd.DataFrame, observer: str) -> pd.DataFrame:
    check_choice("model observer", observer, observers.OBSERVERS)
    own = experiment.checked(results)["observer"] == observer
    return results[own & results["correct"]]


def effort_by_angle(
    results: pd.DataFrame,
    *,
    observer: str = "quadrature",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw how many rotations a model observer imagines before a correct answer, by disparity.

    This effort is the model's counterpart of response time. The error bars are standard deviations,
    and the dotted line is a linear fit to the means of the "same" pairs.

    Parameters
    ----------
    results : DataFrame
        The result of ``vb.modeling.quadrature.run``.
    observer : {"quadrature", "hill-climbing"}, default "quadrature"
        Which model observer to draw.
    caption : bool, default True
        Whether to state above the figure what was drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    References
    ----------
    Hamrick & Griffiths (2013), Figure 3b.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> results = vb.modeling.quadrature.run(n_shapes=2)  # simulated observers
    >>> vb.plot.effort_by_angle(results).get_ylabel()
    'Number of rotations imagined'
    """
    pairs, ax = _correct_pairs(results, observer), style.axes(ax)
    for series, (is_match, kind) in enumerate(_KINDS.items()):
        efforts = pairs[pairs["is_match"] == is_match].groupby("disparity_deg")["effort"]
        mean, look = efforts.mean(), style.look(series)
        x_deg = mean.index + 3 * series - 1.5  # so that the error bars do not overlap
        ax.errorbar(x_deg, mean, efforts.std(), capsize=2, label=kind, **look)
        if is_match and len(mean) > 1:
            line = np.polynomial.Polynomial.fit(mean.index, mean, 1)
            ax.plot(mean.index, line(mean.index.to_numpy()), ":", color=look["color"])
    text = (
        f'Simulated {observer} observer: mean and SD over its correct answers. For "same" pairs, '
        f"the means correlate with disparity at r = {experiment.scores(pairs)['rho'].max():.2f}."
    )
    _finish_effort(ax, caption, text)
    return ax


def effort_by_shape(
    results: pd.DataFrame,
    *,
    observer: str = "quadrature",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw how many rotations a model observer imagines for each shape, by disparity.

    Only "same" pairs that the observer answered correctly are used.

    Parameters
    ----------
    results : DataFrame
        The result of ``vb.modeling.quadrature.run``.
    observer : {"quadrature", "hill-climbing"}, default "quadrature"
        Which model observer to draw.
    caption : bool, default True
        Whether to state above the figure what was drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    References
    ----------
    Hamrick & Griffiths (2013), Figure 3a.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> results = vb.modeling.quadrature.run(n_shapes=2)  # simulated observers
    >>> vb.plot.effort_by_shape(results).get_ylabel()
    'Number of rotations imagined'
    """
    import seaborn as sns  # slow to import

    pairs, ax = _correct_pairs(results, observer), style.axes(ax)
    each = pairs[pairs["is_match"]].groupby(["shape", "disparity_deg"])[["effort"]].mean()
    draw = partial(sns.lineplot, each, x="disparity_deg", y="effort", errorbar=None, ax=ax)
    draw(units="shape", estimator=None, color=style.COLOURS[0], alpha=0.4, lw=1)
    draw(color="black", lw=2, label="Mean over the shapes")
    text = f'Simulated {observer} observer, on correct "same" pairs. Each thin line is one shape.'
    _finish_effort(ax, caption, text)
    return ax
