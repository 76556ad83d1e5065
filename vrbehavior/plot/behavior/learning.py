"""A measure over the course of a session, or over sessions."""

import math
from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from vrbehavior.data.bare_table import Data, as_record
from vrbehavior.data.order import ORDER, SESSION, UNKNOWN_ORDER, place_shown
from vrbehavior.data.record import Record, contents_of
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError, check_range
from vrbehavior.plot.behavior.means import draw_means
from vrbehavior.plot.drawing import labels
from vrbehavior.plot.drawing.chart import Chart, new_chart
from vrbehavior.plot.drawing.estimates import FEWEST_FOR_AN_INTERVAL
from vrbehavior.plot.drawing.layout import Layout
from vrbehavior.stats.grouping.levels import numbered
from vrbehavior.stats.grouping.scores import meant_by
from vrbehavior.stats.grouping.tables import By

_USUAL_BINS = 8
_NTH = " nth"  # a helper column


def _every_trial(data: Record, columns: list[str]) -> pd.DataFrame:
    """Return the distinct values of some keys, among the excluded trials too."""
    contents = contents_of(data)
    keys = pd.concat([contents.trials[columns], contents.exclusions[columns]])
    return keys.dropna().drop_duplicates()


def _with_bins(chart: Chart, trials: pd.DataFrame, size: int | None) -> tuple[pd.DataFrame, int]:
    """Return the trials with their bin's middle as ``ORDER``, and the length of a session."""
    place = place_shown(contents_of(chart.data))
    if place[trials.index].isna().all():
        raise NoResultError(UNKNOWN_ORDER)
    n_trials = int(place.max())
    size = int(size or math.ceil(n_trials / _USUAL_BINS))
    if size > 1:
        chart.say(f"Trials are in bins of about {size}")
    last_bin = max(round(n_trials / size), 1) - 1  # it takes in a short remainder
    number = ((place - 1) // size).clip(0, last_bin)
    middle = (number * size + 1 + ((number + 1) * size).mask(number == last_bin, n_trials)) / 2
    return trials.assign(**{ORDER: middle}).dropna(subset=ORDER), n_trials


def _reached_by_enough(chart: Chart, trials: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Leave out a point of one or two participants, unless they are half of its curve's."""
    point, curve = (numbered(trials, names) for names in (layout.factors, layout.factors[1:]))
    n_here, n_all = (
        trials["participant"].groupby(by).transform("nunique") for by in (point, curve)
    )
    is_enough = (n_here >= FEWEST_FOR_AN_INTERVAL) | (2 * n_here >= n_all)
    if is_enough.all() or trials[ORDER][is_enough].nunique() < 2:
        return trials
    chart.say("Points that only one or two participants reached are not drawn")
    return trials[is_enough]


def _with_own_sessions(chart: Chart, trials: pd.DataFrame) -> pd.DataFrame:
    """Number each participant's sessions from 1, if the study names them all differently."""
    sessions = _every_trial(chart.data, SESSION)
    order = {name: rank for rank, name in enumerate(labels.levels(sessions["session"]))}
    sessions = sessions.sort_values("session", key=lambda names: names.map(order))
    nth = sessions.groupby(SESSION[:2]).cumcount().to_numpy() + 1
    if nth.max() == len(order):
        return trials
    chart.say("Each participant's sessions are counted from 1")
    trials = trials.merge(sessions.assign(**{_NTH: nth}), on=SESSION)
    return trials.assign(session=trials[_NTH])


def learning(
    data: Data,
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
    """Draw how a measure changes over the trials of a session, or over blocks or sessions.

    Trials are taken in the order in which they were shown, and an excluded trial keeps its place.
    Where that order cannot be known, the figure says so and has no curve. Each point weights the
    disparities alike, and is adjusted for who is in it, since only some may reach the last trials.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials.
    dv : str, default "rt_s"
        The measure on the y axis: any that ``vb.stats.means`` takes.
    over : str, default "trial"
        The column on the x axis, such as ``"trial"``, ``"block"`` or ``"session"``.
    bin_trials : int, optional
        How many consecutive trials make one point. The default is about an eighth of a session.
    by : str or list of str, optional
        Factors whose levels each get a line, such as ``"session"`` or ``"group"``.
    panels : str or list of str, optional
        Factors whose levels each get a panel.
    subset : str, optional
        Which trials to use, as in ``vb.stats.means``. The default is the correct match trials, or
        all trials if the measure is accuracy or uses it.
    show_participants : bool, default False
        Whether to draw each participant's own value as a dot.
    caption : bool, default True
        Whether to state above the figure what was drawn and what was excluded.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The first panel. ``ax.figure`` holds them all.

    Examples
    --------
    Each point stands at the middle of its 16 simulated trials:

    >>> import vrbehavior as vb
    >>> ax = vb.plot.learning(vb.synthetic.response_times(6, 48), bin_trials=16)
    >>> ax.lines[0].get_xdata().tolist()
    [8.5, 24.5, 40.5]
    """
    if bin_trials is not None:
        check_range("bin_trials", bin_trials, 1, 1e6, "trials")
    data = as_record(data, by, panels)
    dv = meant_by(data, dv)
    layout = Layout.of(data, over, by, panels)
    with new_chart(data, ax, caption, layout.size_in(data)) as (chart, ax):
        by_trial = over in ("trial", ORDER)
        factors = [name for name in layout.factors if not (by_trial and name == over)]
        trials = chart.trials(dv, subset, factors)
        if by_trial:
            trials, n_trials = _with_bins(chart, trials, bin_trials)
            layout = replace(layout, x=[ORDER])
        if "session" in layout.factors:
            trials = _with_own_sessions(chart, trials)
        if by_trial:
            trials = _reached_by_enough(chart, trials, layout)
        if trials[layout.x[0]].nunique() < 2:
            remedy = "a smaller bin_trials" if by_trial else "over='trial'"
            raise NoResultError(
                f"A learning curve needs at least 2 points, but the {words_of(over)} axis would "
                f"have only 1. Include more of the study, or pass {remedy}."
            )
        draw_means(chart, dv, trials, layout, show_participants)
        for panel in chart.panels if by_trial else []:
            panel.xaxis.set(major_locator=MaxNLocator(integer=True), major_formatter="{x:g}")
            panel.set(xlabel="Trial in the session", xlim=(0, n_trials + 1))
    return ax
