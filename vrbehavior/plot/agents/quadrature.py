"""The figures of Hamrick & Griffiths 2013."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from vrbehavior.errors import check_range, quoted, refuse
from vrbehavior.modeling.quadrature import experiment, observers, shapes
from vrbehavior.modeling.quadrature.constants import (
    DEFAULTS,
    N_POSITIONS,
    RING_DEG,
    STEP_DEG,
    Constants,
)
from vrbehavior.plot.drawing import style

_CURVE_DEG = np.arange(-180.0, 181)
_EFFORT_LABEL = "Angles seen"
_KINDS = {True: "Same", False: "Mirror"}


def _pair(polygon: ArrayLike, angle_deg: float, is_match: bool) -> tuple[np.ndarray, np.ndarray]:
    check_range("angle_deg", angle_deg, -360, 360, "°")
    first = np.asarray(polygon, float)
    shapes.similarity(first, first, 0)  # refuses what is no polygon
    return first, shapes.partner(first, angle_deg, is_match)


def _true_curve(ax: Axes, first: np.ndarray, second: np.ndarray) -> None:
    ax.plot(_CURVE_DEG, shapes.similarity(first, second, _CURVE_DEG), "k", lw=1, label="True")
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
    """Draw a polygon and its turned partner, and how alike they are at every imagined rotation."""
    (first, second), ax = _pair(polygon, angle_deg, is_match), style.axes(ax)
    _true_curve(ax, first, second)
    threshold = shapes.threshold(len(first), constants)
    ratio = shapes.likelihood_ratio(first, second, constants)
    ax.axhline(ratio * threshold, color=style.COLOURS[0], lw=1, label="Its mean")
    ax.axhline(threshold, color=style.COLOURS[1], lw=1, ls="--", label="Threshold")
    for place, points in enumerate((first, second)):
        inset = ax.inset_axes((0.62 + 0.19 * place, 0.72, 0.18, 0.28), xlim=(-1, 1), ylim=(-1, 1))
        inset.fill(*points.T, facecolor="0.85", edgecolor="black")
        inset.set_aspect("equal")
        inset.set_axis_off()
    _caption_and_legend(
        ax,
        caption,
        f"{_KINDS[bool(is_match)]} pair at {angle_deg:g}°. Likelihood ratio {ratio:.2f}.",
    )
    return ax


def _draw_estimate(ax: Axes, grid_deg: np.ndarray, mean: np.ndarray, *band: np.ndarray) -> None:
    estimate, *limits = (np.interp(_CURVE_DEG, grid_deg, y, period=360) for y in (mean, *band))
    ax.plot(_CURVE_DEG, estimate, color=style.COLOURS[1], label="Estimate")
    if limits:
        look = {"color": style.COLOURS[1], "label": "95% belief"}
        ax.fill_between(_CURVE_DEG, limits[0], limits[1], alpha=0.2, lw=0, **look)  # type: ignore[arg-type]


def _checked_observer(observer: str) -> str:
    if observer not in observers.OBSERVERS:
        remedy = f"Choose {' or '.join(observers.OBSERVERS)}"
        raise refuse(f"there is no observer {quoted(observer)}", remedy)
    return observer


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
    """Draw an observer's estimate of the similarity curve as it answers (the paper's Figure 2).

    ``n_seen`` stops the quadrature observer earlier, from 3 angles up.
    """
    check_range("n_seen", n_seen, 3, N_POSITIONS, "angles")
    if _checked_observer(observer) != "quadrature" and n_seen != N_POSITIONS:
        raise refuse("the hill-climber has no belief before it stops", "Leave out n_seen")
    (first, second), ax = _pair(polygon, angle_deg, is_match), style.axes(ax)
    ring, threshold = (
        shapes.similarity(first, second, RING_DEG),
        shapes.threshold(len(first), constants),
    )
    _true_curve(ax, first, second)
    state: observers.Belief | observers.Search
    if observer == "quadrature":
        state = list(observers.beliefs(ring, threshold, constants))[: int(n_seen) - 2][-1]
        curves = np.expm1([state.mean + z * observers.Z_95 * state.sd for z in (0, -1, 1)])
        _draw_estimate(ax, observers.GRID_DEG, *curves)
    else:
        state = observers.climb(ring, threshold, constants)
        _draw_estimate(ax, RING_DEG, observers.interpolated(ring, state.seen))
    seen = np.unique(state.seen % N_POSITIONS)
    seen_deg = (seen * STEP_DEG + 180) % 360 - 180
    ax.plot(seen_deg, ring[seen], "o", color=style.COLOURS[1], markersize=4, label="Seen")
    verdict = {None: "undecided", True: 'says "same"', False: 'says "mirror"'}[state.says_match]
    _caption_and_legend(
        ax, caption, f"{observer.capitalize()}, after {len(seen)} angles: {verdict}."
    )
    return ax


def _correct_pairs(results: pd.DataFrame, observer: str) -> pd.DataFrame:
    own = experiment.checked(results)["observer"] == _checked_observer(observer)
    return results[own & results["correct"]]


def effort_by_angle(
    results: pd.DataFrame,
    *,
    observer: str = "quadrature",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Mean effort and its SD at each disparity, from ``quadrature.run`` (the paper's Figure 3b)."""
    pairs, ax = _correct_pairs(results, observer), style.axes(ax)
    for series, (is_match, kind) in enumerate(_KINDS.items()):
        efforts = pairs[pairs["is_match"] == is_match].groupby("disparity_deg")["effort"]
        mean, colour = efforts.mean(), style.COLOURS[series]
        look = {"marker": style.MARKERS[series], "capsize": 2, "color": colour, "label": kind}
        ax.errorbar(mean.index + 3 * series - 1.5, mean, efforts.std(), **look)  # type: ignore[arg-type]
        if is_match and len(mean) > 1:
            line = np.polynomial.Polynomial.fit(mean.index, mean, 1)
            ax.plot(mean.index, line(mean.index.to_numpy()), ":", color=colour)
    ax.set(
        xlabel=style.DISPARITY_LABEL, ylabel=_EFFORT_LABEL, xticks=range(0, 181, 60), ylim=(0, 40)
    )
    rho = experiment.scores(pairs)["rho"].max()
    _caption_and_legend(
        ax,
        caption,
        f"{observer.capitalize()}, simulated, correct pairs. Mean and SD; r = {rho:.2f}.",
    )
    return ax


def effort_by_shape(
    results: pd.DataFrame,
    *,
    observer: str = "quadrature",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each shape's effort on correct "same" pairs, from ``quadrature.run`` (Figure 3a)."""
    pairs, ax = _correct_pairs(results, observer), style.axes(ax)
    efforts = pairs[pairs["is_match"]].groupby(["shape", "disparity_deg"])["effort"].mean()
    for place, (_, own) in enumerate(efforts.groupby("shape")):
        label = None if place else "One shape"
        ax.plot(own.droplevel("shape"), color=style.COLOURS[0], alpha=0.4, lw=1, label=label)
    ax.plot(efforts.groupby("disparity_deg").mean(), "k", lw=2, label="Mean of the shapes")
    ax.set(
        xlabel=style.DISPARITY_LABEL, ylabel=_EFFORT_LABEL, xticks=range(0, 181, 60), ylim=(0, 40)
    )
    _caption_and_legend(ax, caption, f'{observer.capitalize()}, simulated, correct "same" pairs.')
    return ax
