"""The three scores of a comparison that use every trial."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior.comparison.detectability import FEATURE_WORDS
from vrbehavior.comparison.result import Comparison, results_of
from vrbehavior.comparison.tallies import PEOPLE
from vrbehavior.errors import NoResultError
from vrbehavior.modeling.histograms import N_LANDING_BINS
from vrbehavior.plot.comparison.ceiling import model_look
from vrbehavior.plot.drawing import style


def _scores(result: Comparison, *names: str) -> list[pd.DataFrame]:
    """Return each score's rows that have a value, by model."""
    results_of(result)
    table = result.strict_scores().dropna(subset="estimate").set_index("model")
    return [table[table["score"] == name] for name in names]


def detectability(result: Comparison, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw how well a classifier tells each model from people, and what gives the model away."""
    both = _scores(result, "detectability", "detectability_with_times")
    models = both[0].sort_values("estimate", kind="stable").index
    ax, handles = style.axes(ax, (6.4, 2.0 + 0.5 * len(models))), []
    for series, scores in enumerate(both):
        y, look = models.get_indexer(scores.index) + 0.36 * (series - 0.5), model_look(series)
        ax.hlines(y, scores["ci_low"], scores["ci_high"], color=look["color"])
        handles += ax.plot(scores["estimate"], y, ls="", **look)
        for x, row, feature in zip(scores["ci_high"], y, scores["given_away_by"], strict=True):
            words = FEATURE_WORDS.get(feature, "")
            ax.text(min(x, 1) + 0.01, row, words, va="center", fontsize=8, color=style.GREY)
    ax.axvline(0.5, color=style.GREY, linestyle="--", linewidth=1)
    ax.set_yticks(range(len(models)), models, parse_math=False)
    ax.set(xlabel="Detectability (area under the ROC curve)", ylim=(len(models) - 0.5, -0.5))
    ax.set_xticks(np.arange(0.5, 1.01, 0.1))
    every = pd.concat(both)
    ax.set_xlim(min(0.45, every["ci_low"].min() - 0.01), every["ci_high"].max() + 0.2)
    names = ["Actions and answers", "With times"][: 1 + (len(both[1]) > 0)]
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4, "ncols": 2}
    style.legend(ax, handles[: len(names)], names, **place)
    facts = ("All trials, with 95% intervals", "Models are simulated")
    words = "At 0.5 a model passes for a person. The words say what gives it away"
    style.caption(ax, results_of(result).humans, *facts, words, show=caption)
    return ax


def landings(result: Comparison, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw where people and models stop turning on mirror trials, with the landing scores."""
    (scores,), results = _scores(result, "landing"), results_of(result)
    assert results.strict is not None
    ax = style.axes(ax, (7.0, 4.0))
    with style.explaining(ax):
        if PEOPLE not in scores.index:
            raise NoResultError("People acted in no mirror trial that has both objects' angles.")
        bins = np.arange(N_LANDING_BINS) - 3  # from -90°, so that neither peak is cut in two
        x_deg, percent = 30 * bins, {k: 100 * v[bins] for k, v in results.strict.landings.items()}
        handles = [ax.bar(x_deg, percent[PEOPLE], 27, color="0.85", edgecolor="black")]
        names = ["People"]
        for series, model in enumerate(results.models):
            handles += ax.plot(x_deg, percent[model], linewidth=1, **model_look(series))  # type: ignore[arg-type]
            names.append(f"{model} ({scores['estimate'][model]:z.2f})")
        ax.set(xlabel="Angle from the target at the answer (°)", ylabel="Trials (%)")
        ax.set(xticks=x_deg[::3], ylim=(0, None))
        style.legend(ax, handles, names, loc="center left", bbox_to_anchor=(1, 0.5))
        facts = f"Mirror trials with an action, n = {scores['n_trials'][PEOPLE]:,} of people's"
        words = "Models are simulated. In brackets: the landing score, in nats a trial"
        style.caption(ax, results.humans, facts, words, show=caption)
    return ax


def spreads(result: Comparison, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw how much each model's participants differ, as a share of how much people do."""
    both, models = (
        _scores(result, "spread_of_acting", "spread_of_time_s"),
        results_of(result).models,
    )
    ax, handles, names = style.axes(ax, (6.4, 2.0 + 0.5 * len(models))), [], []
    labels = ("Share of trials with an action", "Median response time")
    with style.explaining(ax):
        for series, (scores, label) in enumerate(zip(both, labels, strict=True)):
            if scores["estimate"].get(PEOPLE, 0) > 0:
                own = scores.drop(PEOPLE)[["estimate", "ci_low", "ci_high"]]
                own, look = own / scores["estimate"][PEOPLE], model_look(series)
                y = pd.Index(list(models)).get_indexer(own.index) + 0.36 * (series - 0.5)
                ax.hlines(y, own["ci_low"], own["ci_high"], color=look["color"])
                handles += ax.plot(own["estimate"], y, ls="", clip_on=False, **look)
                names.append(label)
        if not names:
            raise NoResultError("The participants do not differ.")
        ax.axvline(1, color=style.GREY, linestyle="--", linewidth=1)
        ax.set_yticks(range(len(models)), list(models), parse_math=False)
        ax.set(xlabel="SD between participants ÷ people's", xlim=(0, None))
        ax.set_ylim(len(models) - 0.5, -0.5)
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4, "ncols": 2}
        style.legend(ax, handles, names, **place)
        words = "Lines hold 95% of a model's simulated studies. At 1, it varies as people do"
        style.caption(ax, results_of(result).humans, "All trials", words, show=caption)
    return ax
