"""People's histograms beside the models'."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from vrbehavior.comparison import histograms
from vrbehavior.comparison.result import Comparison, results_of
from vrbehavior.comparison.tallies import PEOPLE
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError, counted, quoted, refuse
from vrbehavior.plot.drawing import labels, style
from vrbehavior.plot.drawing.chart import new_chart


def _bin_labels(measure: str) -> list[str]:
    edges = (0, *histograms.EDGES[measure])
    closed = [f"{a:g}" if measure == "n_actions" else f"{a:g}-{b:g}" for a, b in pairwise(edges)]
    return [*closed, f"{edges[-1]:g}+"]


def _draw_people(ax: Axes, x: np.ndarray, people: np.ndarray, halves: np.ndarray) -> list[Any]:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an empty cell
        low, high = 100 * np.nanquantile(halves, [0.025, 0.975], axis=0).reshape(2, -1)
    bars = ax.bar(x.ravel(), 100 * people.ravel(), 0.9, fill=False, edgecolor="black", zorder=2)
    return [bars, ax.bar(x.ravel(), high - low, 0.9, bottom=low, color="0.82", zorder=1)]


def beside_people(
    result: Comparison, measure: str, subset: str | None, ax: Axes | None, caption: bool
) -> Axes:
    """Draw one of the histograms that a comparison scores, at each disparity."""
    results = results_of(result)
    if subset not in (None, "correct_match", results.settings["subset"]):
        what = f"this comparison was not made on the subset {quoted(subset)}"
        raise refuse(what, "Run vb.compare again with that subset, or leave subset out here")
    with new_chart(results.humans, ax, caption, (9.0, 4.4)) as (chart, ax):
        counts, levels = results.totals(PEOPLE, measure), results.design.task.disparities_deg
        # At 0° nearly nobody acts, so only the counts say anything there.
        drawn = counts.any(axis=1) & (results.design.task.is_in_ratio | (measure == "n_actions"))
        if not drawn.any():
            raise NoResultError(
                f"No participant has a value for the {words_of(measure)}, so there is nothing to "
                "draw. Choose another measure."
            )
        bins = _bin_labels(measure)
        x = np.arange(drawn.sum())[:, None] * (len(bins) + 1) + np.arange(len(bins))
        people, halves = histograms.shares(counts)[drawn], results.half_shares(measure)[:, drawn]
        handles, names = _draw_people(ax, x, people, halves), list(results.models)
        for series, name in enumerate(names):
            shares = histograms.shares(results.totals(name, measure))[drawn]
            offset = 0.75 * ((series + 0.5) / len(names) - 0.5)
            look = style.look(series)
            look |= {"linestyle": "none", "markersize": 6 if len(names) < 4 else 4}
            handles += ax.plot(x.ravel() + offset, 100 * shares.ravel(), clip_on=False, **look)
        rotation = 0 if measure == "n_actions" else 90
        ax.set_xticks(x.ravel(), bins * len(x), fontsize=8, rotation=rotation)
        ceilings = results.distances(PEOPLE, measure)[drawn]
        for middle, level, ceiling in zip(x.mean(axis=1), levels[drawn], ceilings, strict=True):
            text = f"{level:g}°\nceiling {ceiling:.2f}".removesuffix("\nceiling nan").removeprefix(
                "nan°\n"
            )
            ax.text(middle, 118, text, ha="center", va="top", fontsize=9 if len(x) < 7 else 6)
        at_each = " at each disparity" * results.design.task.has_disparity
        ax.set(xlabel=f"{labels.of_column(measure)},{at_each}".rstrip(","), ylabel="Trials (%)")
        ax.set(ylim=(0, 118), yticks=range(0, 101, 20))
        names = ["People", "95% range of random\nhalves of the people", *names]
        style.legend(ax, handles, names, **style.BESIDE)
        sample = counted(len(results.design.participants), "participant")
        chart.say(
            f"{results.design.task.label} from {sample}, pooled{at_each} as in the "
            "scores. Each model did the same participants' trials, in a simulation. The noise "
            "ceiling is the distance between two halves of the participants"
        )
    return ax


def landings(result: Comparison, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw at which angle people and models stop turning the object on mirror trials.

    No turn aligns a mirror pair, so where someone stops shows which alignment looked best to them.
    The legend gives each model's landing score: how much better than a uniform guess it predicts
    where people stop, as a mean log-likelihood ratio per trial. Above 0 is better than guessing.

    Parameters
    ----------
    result : Comparison
        The result of ``vb.compare(..., strict=True)``.
    caption : bool, default True
        Whether to state above the figure what was drawn and what was excluded.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> people = vb.analyze(vb.read(vb.synthetic.quest_log(4, 16).log))  # simulated
    >>> model = vb.modeling.simulate("quadrant", people.trials)  # one run, to be quick
    >>> result = vb.compare(people, model, n_splits=1, strict=True)
    >>> vb.plot.landings(result).get_xlabel()
    'Angle from the target at the response (°)'
    """
    results = results_of(result)
    scores = result.strict_scores().query("score == 'landing'").set_index("model")
    assert results.strict is not None
    with new_chart(results.humans, ax, caption, (7.0, 4.0)) as (chart, ax):
        if np.isnan(scores["estimate"].get(PEOPLE, np.nan)):
            raise NoResultError(
                "This figure needs mirror trials in which people turned the object and both "
                "objects' angles were logged. The data have none, so it cannot be drawn. To see "
                "how near the models are to people, use vb.plot.ceiling_ratios instead."
            )
        bins = np.arange(histograms.N_LANDING_BINS) - 3  # from -90°, so that no peak is cut in two
        x_deg, percent = 30 * bins, {k: 100 * v[bins] for k, v in results.strict.landings.items()}
        handles: list[Any] = [ax.bar(x_deg, percent[PEOPLE], 27, color="0.85", edgecolor="black")]
        names = ["People"]
        for series, model in enumerate(results.models):
            handles += ax.plot(x_deg, percent[model], linewidth=1, **style.look(series))
            names.append(f"{model} ({scores['estimate'][model]:z.2f})")
        ax.set(xlabel="Angle from the target at the response (°)", ylabel="Trials (%)")
        ax.set(xticks=x_deg[::3], ylim=(0, None))
        style.legend(ax, handles, names, **style.BESIDE)
        chart.say(
            f"People's {scores['n_trials'][PEOPLE]:,} mirror trials with an action, and the "
            "models' simulated ones. In brackets is each model's landing score: above 0, it "
            "predicts where people stop better than a guess does"
        )
    return ax
