"""Accuracy, learning, and speed against accuracy."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from vrbehavior._utils.natural_order import natural_order
from vrbehavior.data import schema
from vrbehavior.data.measures import VALUE
from vrbehavior.data.record import Record, contents_of
from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import NoResultError, check_range
from vrbehavior.plot.behavior.by_factors import draw_means
from vrbehavior.plot.drawing import labels, selection, style
from vrbehavior.plot.drawing.layout import Layout, label_y, legend, rows_of
from vrbehavior.stats.descriptives.summaries import CHANCE
from vrbehavior.stats.samples.tables import By

_USUAL_BINS = 8
_SESSION = ["participant", "setup", "session"]
_MIDDLE, _NTH = " middle", " nth"  # helper columns


def _mark_chance(panel: Axes) -> None:
    panel.axhline(CHANCE, color=style.GREY, linestyle=":", linewidth=1)


def accuracy(
    data: Record,
    *,
    by: By = None,
    panels: By = None,
    subset: str = "all",
    show_participants: bool = True,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the share of correct answers by disparity, with a line for each level of ``by``.

    ``by="is_match"`` parts match and mirror trials. The other options are those of ``means``.
    """
    layout = Layout.of(data, selection.or_disparity(data, None, panels), by, panels)
    ax = layout.axes(ax, data)
    with style.explaining(ax):
        trials, label = selection.by_factors(data, "correct", subset, layout.factors)
        ax.update_datalim([(0, CHANCE), (0, 1)], updatex=False)
        drawn, facts = draw_means(
            ax, trials, "correct", layout, intervals="auto", show_participants=show_participants
        )
        for panel in drawn:
            _mark_chance(panel)
        style.caption(
            ax, data, label, facts, "The dotted line is chance", show=caption, panels=drawn
        )
    return ax


def _in_order(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.take(natural_order(trials, schema.KEY))


def numbered_by_condition(data: Record) -> bool:
    """Return whether trials seem numbered by stimulus, with match and mirror trials apart."""
    trials = _in_order(
        contents_of(data).trials.drop_duplicates(schema.KEY).dropna(subset="is_match")
    )
    kind = trials["is_match"].astype(float).groupby([trials[name] for name in _SESSION])
    changes = kind.diff().abs().groupby(kind.ngroup()).agg(["sum", "size"]).query("size >= 12")
    return bool((changes["sum"] == 1).mean() > 0.5)


def _with_bins(
    data: Record, trials: pd.DataFrame, bin_trials: int | None
) -> tuple[pd.DataFrame, int, int]:
    """Return the trials with their bin's middle as ``trial``, a bin's size, and a session's."""
    contents = contents_of(data)
    keys = pd.concat([contents.trials[schema.KEY], contents.exclusions[schema.KEY]])
    keys = _in_order(keys.dropna().drop_duplicates())  # excluded trials keep their places
    place = keys.groupby(_SESSION).cumcount().to_numpy()
    n_trials = int(place.max()) + 1
    size = int(bin_trials or math.ceil(n_trials / _USUAL_BINS))
    last_bin = max(round(n_trials / size), 1) - 1  # it takes in a short remainder
    number = np.minimum(place // size, last_bin)
    middle = (number * size + 1 + np.where(number == last_bin, n_trials, (number + 1) * size)) / 2
    trials = trials.merge(keys.assign(**{_MIDDLE: middle}), on=schema.KEY)
    return trials.assign(trial=trials[_MIDDLE]), size, n_trials


def _with_own_sessions(data: Record, trials: pd.DataFrame) -> pd.DataFrame:
    """Number each participant's sessions from 1, if the study names them all differently."""
    contents = contents_of(data)
    sessions = pd.concat([contents.trials[_SESSION], contents.exclusions[_SESSION]]).dropna()
    order = {name: rank for rank, name in enumerate(labels.levels(sessions["session"]))}
    sessions = sessions.drop_duplicates().sort_values("session", key=lambda names: names.map(order))
    nth = sessions.groupby(_SESSION[:2]).cumcount().to_numpy() + 1
    if nth.max() == len(order):
        return trials
    trials = trials.merge(sessions.assign(**{_NTH: nth}), on=_SESSION)
    return trials.assign(session=trials[_NTH])


def learning(
    data: Record,
    dv: str = "rt_s",
    *,
    over: str = "trial",
    bin_trials: int | None = None,
    by: By = None,
    panels: By = None,
    subset: str | None = None,
    show_participants: bool = False,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a measure over the trials of a session, or ``over`` a column such as ``block``.

    Trials are taken in the order of their numbers, in bins of ``bin_trials``: by default, about
    an eighth of a session. Each level of ``by`` gets a line: ``by="session"`` parts the sessions.
    The other options are those of ``means``.
    """
    if bin_trials is not None:
        check_range("bin_trials", bin_trials, 1, 1e6, "trials")
    layout = Layout.of(data, over, by, panels)
    ax = layout.axes(ax, data)
    with style.explaining(ax):
        trials, label = selection.by_factors(data, dv, subset, layout.factors)
        if "session" in layout.factors:
            trials = _with_own_sessions(data, trials)
            label += ". Each participant's sessions are counted from 1" * (_NTH in trials)
        if over == "trial":
            trials, size, n_trials = _with_bins(data, trials, bin_trials)
            label += f". Bins of about {size} trials" * (size > 1)
            x_label = "Trial in the session"
            if numbered_by_condition(data):
                x_label = "Trial number, which may not be the order"
                label += ". Match and mirror trials are numbered apart, as in a list of stimuli"
        if trials[over].nunique() < 2:
            raise NoResultError(f"This needs 2 levels of {words_and_unit(over)[0]}.")
        drawn, facts = draw_means(
            ax, trials, dv, layout, intervals="auto", show_participants=show_participants
        )
        for panel in drawn if over == "trial" else []:
            panel.xaxis.set(major_locator=MaxNLocator(integer=True), major_formatter="{x:g}")
            panel.tick_params("x", labelrotation=0, labelsize=10)
            panel.set(xlabel=x_label, xlim=(0, n_trials + 1))
        style.caption(ax, data, label, facts, show=caption, panels=drawn)
    return ax


def speed_accuracy(
    data: Record,
    *,
    by: By = None,
    panels: By = None,
    subset: str = "all",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each participant's accuracy against their mean response time, on the same trials.

    Each level of ``by`` gets a colour. Points that rise to the right suggest a trade-off.
    """
    layout = Layout.of(data, None, by, panels)
    ax = layout.axes(ax, data)
    with style.explaining(ax):
        trials, label = selection.by_factors(data, "correct", subset, layout.factors)
        keys = list(dict.fromkeys(["participant", *layout.factors]))
        own = trials.dropna(subset="rt_s").groupby(keys)[["rt_s", VALUE]].mean().reset_index()
        if own.empty:
            raise NoResultError("No trial has both an answer and a response time.")
        drawn, looks = layout.split(ax, own), layout.looks(own)
        for panel, place in drawn.items():
            handles = []
            for line, look in looks:
                people = rows_of(own, place | line)
                dots = {**look, "linestyle": "none", "alpha": 0.8, "markersize": 5}
                handles += panel.plot(people["rt_s"], people[VALUE], **dots)
            panel.set_xlabel("Mean response time (s)")
            _mark_chance(panel)
        ax.set_ylim(min(own[VALUE].min(), CHANCE) - 0.03, 1.03)
        ax.set_xlim(0, 1.08 * own["rt_s"].max())
        label_y(list(drawn), labels.of_measure("correct"))
        if layout.lines:
            legend(list(drawn), handles, [line for line, _ in looks])
        style.percent_axis(ax)
        facts = "Each point is a participant. The dotted line is chance"
        style.caption(ax, data, label, facts, show=caption, panels=drawn)
    return ax
