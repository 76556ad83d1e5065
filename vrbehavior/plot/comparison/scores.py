"""The models' scores, with a row for each model."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior.comparison.baselines import REGRESSION
from vrbehavior.comparison.detectability import FEATURE_WORDS
from vrbehavior.comparison.likelihoods import TOTAL
from vrbehavior.comparison.result import Comparison, results_of
from vrbehavior.comparison.tables import regression_words
from vrbehavior.comparison.tallies import PEOPLE
from vrbehavior.errors import NoResultError, counted
from vrbehavior.modeling.likelihood.parts import PARTS
from vrbehavior.plot.drawing import style
from vrbehavior.plot.drawing.chart import new_chart


def _strict_scores(result: Comparison, names: dict[str, str]) -> dict[str, pd.DataFrame]:
    """Return the rows of each score that has some, by the name that the legend gives it."""
    table = result.strict_scores().dropna(subset="estimate").set_index("model")
    found = {words: table[table["score"] == score] for score, words in names.items()}
    return {words: rows for words, rows in found.items() if len(rows)}


def _draw_rows(
    ax: Axes, models: Sequence[str], series: dict[str, pd.DataFrame], as_people: float
) -> None:
    """Draw each series' estimates and intervals, and a line at the score that people would get."""
    handles, step = [], 0.72 / max(len(series), 2)
    for number, scores in enumerate(series.values()):
        y = pd.Index(models).get_indexer(scores.index) + step * (number - (len(series) - 1) / 2)
        ax.hlines(y, scores["ci_low"], scores["ci_high"], color=style.COLOURS[number])
        handles += ax.plot(scores["estimate"], y, ls="", clip_on=False, **style.look(number))
        features: Iterable[str] = scores.get("given_away_by", [])  # only detectability has them
        for x, row, feature in zip(scores["ci_high"], y, features, strict=False):
            words = FEATURE_WORDS.get(feature, "")
            ax.text(min(x, 1) + 0.01, row, words, va="center", fontsize=8, color=style.GREY)
    ax.axvline(as_people, color=style.GREY, linestyle="--", linewidth=1)
    ax.set_yticks(range(len(models)), models, parse_math=False)
    ax.set_ylim(len(models) - 0.5, -0.5)
    if any(series):
        below = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4, "ncols": 2}
        style.legend(ax, handles, list(series), **below)


def likelihoods(result: Comparison, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw how much better than a regression each model predicts held-out participants' trials.

    Each model has its total log likelihood and each of its parts, less the regression's. The lines
    are 95% confidence intervals over participants.

    Parameters
    ----------
    result : Comparison
        The result of ``vb.compare``.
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
    >>> result = vb.compare(people, "quadrant", n_splits=1, repeats=1)
    >>> vb.plot.likelihoods(result).get_xlabel()
    'Log likelihood above the regression (nats a trial)'
    """
    humans = results_of(result).humans
    table = result.likelihoods().query("in_total").set_index("model").drop(REGRESSION)
    table = table.assign(estimate=table["over_regression"])
    table = table.assign(ci_low=table["over_regression_low"], ci_high=table["over_regression_high"])
    words = {TOTAL: "Total"} | {name: part.words.capitalize() for name, part in PARTS.items()}
    series = {words[str(part)]: rows for part, rows in table.groupby("part", sort=False)}
    models = list(series["Total"].index)
    size_in = (6.4, 2.4 + 0.16 * len(series) * len(models))
    with new_chart(humans, ax, caption, size_in) as (chart, ax):
        _draw_rows(ax, models, series, 0)
        ax.set_xlabel("Log likelihood above the regression (nats a trial)")
        chart.say(
            f"{table['n_trials'].iloc[0]:,} held-out trials, with 95% confidence intervals. To the "
            f"right of the dashed line, a model beats {regression_words(result)}"
        )
        if table["estimate"].abs().max() > 1:  # a model without noise would squash all the others
            ax.set_xscale("symlog", linthresh=0.3)
            low, high = ax.get_xlim()
            ticks = [x for x in (-10, -3, -1, -0.3, 0, 0.3, 1, 3, 10) if low <= x <= high]
            ax.set_xticks(ticks, [f"{x:g}" for x in ticks])
            chart.say("Beyond 0.3 the scale is logarithmic")
    return ax


def ceiling_ratios(result: Comparison, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw each model's distance from the participants, divided by the noise ceiling.

    The noise ceiling is the distance between two halves of the participants, so a model at 1 is as
    close to people as they are to each other. The lines are 95% confidence intervals.

    Parameters
    ----------
    result : Comparison
        The result of ``vb.compare``.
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
    >>> result = vb.compare(people, "quadrant", n_splits=1, repeats=1)
    >>> vb.plot.ceiling_ratios(result).get_xlabel()
    'Distance from people ÷ noise ceiling'
    """
    results, summary = results_of(result), result.summary().set_index("model")
    with new_chart(results.humans, ax, caption, (6.0, 1.8 + 0.35 * len(summary))) as (chart, ax):
        if summary["ratio"].isna().all():
            raise NoResultError(
                "All participants behaved alike, so the noise ceiling is 0 and no ratio to it can "
                "be drawn. Read the models' distances from people in the comparison's summary() "
                "instead."
            )
        _draw_rows(ax, list(summary.index), {"": summary.assign(estimate=summary["ratio"])}, 1)
        ax.set(xlabel="Distance from people ÷ noise ceiling", xlim=(0, None))
        sample = counted(len(results.design.participants), "participant")
        chart.say(
            f"{results.design.task.label} from {sample}, with 95% confidence intervals. At 1, a "
            "model is as close to people as they are to each other"
        )
    return ax


def detectability(result: Comparison, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw how well a classifier can tell each model's trials from people's.

    At 0.5 the classifier is at chance, and at 1 it is always right. Beside each score stands the
    feature of a trial that most gives the model away. The lines are 95% confidence intervals.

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
    >>> vb.plot.detectability(result).get_xlabel()
    'Detectability (area under the ROC curve)'
    """
    results = results_of(result)
    names = {"detectability": "Actions and answers", "detectability_with_times": "With times too"}
    series = _strict_scores(result, names)
    size_in = (6.4, 2.2 + 0.5 * len(results.models))
    with new_chart(results.humans, ax, caption, size_in) as (chart, ax):
        if not series:
            raise NoResultError(
                "Detectability could not be computed for any model. Print the comparison, and see "
                "the notes under its strict scores for the reason."
            )
        first, every = next(iter(series.values())), pd.concat(series)
        _draw_rows(ax, list(first.sort_values("estimate", kind="stable").index), series, 0.5)
        ax.set(xlabel="Detectability (area under the ROC curve)", xticks=np.arange(0.5, 1.01, 0.1))
        ax.set_xlim(min(0.45, every["ci_low"].min() - 0.01), every["ci_high"].max() + 0.2)
        chart.say(
            "All trials, with 95% confidence intervals. The models' trials are simulated. At 0.5, "
            "a classifier cannot tell a model from people. The grey words name the feature that "
            "most gives a model away"
        )
    return ax


def spreads(result: Comparison, *, caption: bool = True, ax: Axes | None = None) -> Axes:
    """Draw how much a model's simulated participants differ from each other, relative to people.

    The measure is the SD between participants, of how often they act and of their median response
    time. A model at 1 has individual differences as large as people's. A line covers 95% of the
    model's simulated studies.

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
    >>> vb.plot.spreads(result).get_xlabel()
    "SD between the model's participants ÷ SD between people"
    """
    results = results_of(result)
    names = {
        "spread_of_acting": "Proportion of trials with an action",
        "spread_of_time_s": "Median response time",
    }
    series = {
        name: sds.drop(PEOPLE)[["estimate", "ci_low", "ci_high"]] / sds["estimate"][PEOPLE]
        for name, sds in _strict_scores(result, names).items()
        if sds["estimate"].get(PEOPLE, 0) > 0 and len(sds) > 1
    }
    size_in = (6.4, 2.0 + 0.5 * len(results.models))
    with new_chart(results.humans, ax, caption, size_in) as (chart, ax):
        if not series:
            raise NoResultError(
                "The participants do not differ from each other, so the models' spread cannot be "
                "compared with theirs. Use vb.plot.ceiling_ratios instead, or include more "
                "participants."
            )
        _draw_rows(ax, list(results.models), series, 1)
        ax.set(xlabel="SD between the model's participants ÷ SD between people", xlim=(0, None))
        chart.say(
            "All trials. A line covers 95% of a model's simulated studies. At 1, its participants "
            "differ from each other as much as people do"
        )
    return ax
