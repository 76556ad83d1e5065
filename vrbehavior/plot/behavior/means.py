"""Means of any measure by any factors, and the figures of response time and accuracy."""

import pandas as pd
from matplotlib.axes import Axes

from vrbehavior.data import choices, schema
from vrbehavior.data.bare_table import Data, as_record
from vrbehavior.data.measured import having
from vrbehavior.data.measures import VALUE, describe
from vrbehavior.data.scores import OF_A_LINE, SCORES, needs_of
from vrbehavior.data.selection import check_choice
from vrbehavior.data.words import in_words, words_of
from vrbehavior.errors import NoResultError
from vrbehavior.plot.drawing import error_bars, estimates, labels, style
from vrbehavior.plot.drawing.chart import Chart, new_chart
from vrbehavior.plot.drawing.layout import Layout, label_y, legend, or_disparity, rows_of
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.scores import meant_by
from vrbehavior.stats.grouping.tables import By

_MOST_JOINED = 12  # more levels of text are a list, such as of shapes, and no sequence
_NO_FACTOR, _TIME = " ", " time"  # helper columns


def draw_means(
    chart: Chart, dv: str, trials: pd.DataFrame, layout: Layout, dots: bool, intervals: str = "auto"
) -> None:
    """Draw means with the intervals that suit the design, and any ``dots`` of participants."""
    if not layout.x:
        layout = Layout(layout.lines[:1] or [_NO_FACTOR], layout.lines[1:], layout.panels)
        trials = trials.assign(**{_NO_FACTOR: ""})
    cells = Cells(trials, dv, layout.factors)
    (x,), scores = layout.x, estimates.participant_scores(cells)
    if scores.empty:
        raise NoResultError(f"No participant has an estimate of the {words_of(dv)}. {needs_of(dv)}")
    each = scores.groupby(scores["participant"].to_numpy())
    varies = each[[x, *layout.lines]].nunique().max() > 1
    is_within = intervals == "within" or (intervals == "auto" and varies.any())
    within = layout.factors if is_within else []
    table = estimates.cell_means(cells, within=within)
    # A line joins the same people, so the levels of an age or a group stand alone.
    is_number = schema.type_of(scores[x]) in ("number", "integer")
    is_sequence = varies[x] and (is_number or scores[x].nunique() <= _MOST_JOINED)
    is_joined = x == "disparity_deg" or is_sequence
    lines = layout.lines_in(scores) if is_joined else layout.lines_in(scores, linestyle="none")
    error_bars.draw(chart, layout, lines, table, scores, dots="participant" if dots else None)
    label_y(chart.panels, labels.of_measure(dv))
    if describe(dv).is_share:
        style.percent_axis(chart.panels[0])
    if is_within and table["ci_low"].notna().any() and not varies.all():
        between = in_words(list(varies.index[~varies]))
        chart.say(f"The intervals do not apply to differences by {between}")
    if dv in SCORES and (n_missing := len(cells.cell) - len(scores)):
        missing = (
            f"{n_missing:,} of the participants' {len(cells.cell):,} scores cannot be estimated"
        )
        chart.say(missing, needs_of(dv).removesuffix("."))


def means(
    data: Data,
    dv: str = "rt_s",
    *,
    by: By = None,
    panels: By = None,
    subset: str | None = None,
    intervals: str = "auto",
    show_participants: bool = True,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean of any measure by any factors, with 95% confidence intervals.

    The means are those of ``vb.stats.means``: each participant counts once, disparities are
    weighted alike, and a mean is adjusted for who is in it. A mean of fewer than three participants
    has no error bar.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials.
    dv : str, default "rt_s"
        The measure on the y axis: any that ``vb.stats.means`` takes, such as ``"n_actions"`` or
        ``"slope_ms_per_deg"``.
    by : str or list of str, optional
        The factors. The first is on the x axis, and each level of the others gets a line, as does
        each setup. By default the x axis shows the disparity.
    panels : str or list of str, optional
        Factors whose levels each get a panel.
    subset : str, optional
        Which trials to use, as in ``vb.stats.means``. The default is the correct match trials, or
        all trials if the measure is accuracy or uses it.
    intervals : {"auto", "within", "between"}, default "auto"
        ``"within"`` removes each participant's overall level, and serves to compare conditions.
        ``"between"`` gives the t intervals of ``vb.stats.means``, and serves to compare groups.
        ``"auto"`` chooses ``"within"`` if any factor of ``by`` varies within participants.
    show_participants : bool, default True
        Whether to draw each participant's own value as a dot.
    caption : bool, default True
        Whether to state above the figure what was drawn and what was excluded.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The first panel. ``ax.figure`` holds them all.

    References
    ----------
    The within-participant intervals follow Cousineau (2005), with Morey's (2008) correction.

    Examples
    --------
    The rotation slope before and after training, in a simulated study:

    >>> import vrbehavior as vb
    >>> study = vb.synthetic.training_study(4, 4, 32)
    >>> ax = vb.plot.means(study, "slope_ms_per_deg", by=["visit", "group"])
    >>> ax.get_ylabel()
    'Rotation slope (ms/°)'
    >>> ax.figure.savefig("slopes.pdf")
    """
    check_choice("kind of confidence interval", intervals, ("auto", "within", "between"))
    data = as_record(data, by, panels)
    dv = meant_by(data, dv)
    factors = or_disparity(data, (by or ()) if dv in OF_A_LINE else by, panels)
    layout = Layout.of(data, factors[:1], factors[1:], panels)
    with new_chart(data, ax, caption, layout.size_in(data)) as (chart, ax):
        trials = chart.trials(dv, subset, layout.factors)
        draw_means(chart, dv, trials, layout, show_participants, intervals)
    return ax


def response_times(
    data: Data,
    *,
    by: By = None,
    subset: str | None = None,
    show_trials: bool = True,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw single trials' response times and their means, by disparity.

    Each setup gets its own line. The error bars are within-participant 95% confidence intervals,
    for comparing the disparities along one line.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials.
    by : str or list of str, optional
        Factors whose levels each get a line.
    subset : str, optional
        Which trials to use, as in ``vb.stats.means``.
    show_trials : bool, default True
        Whether to draw each trial as a dot. At most 4,000 are drawn for a line.
    caption : bool, default True
        Whether to state above the figure what was drawn and what was excluded.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    References
    ----------
    Khazoum et al. (2025), Figures 2 and 15.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.training_study(4, 4, 32)  # simulated
    >>> ax = vb.plot.response_times(study, by="visit")
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['pre', 'post']
    """
    data = as_record(data, by)
    layout = Layout.of(data, "disparity_deg", by, None)
    with new_chart(data, ax, caption) as (chart, ax):
        trials = chart.trials("rt_s", subset, layout.factors)
        cells = estimates.cell_means(Cells(trials, "rt_s", layout.factors), within=layout.x)
        lines = layout.lines_in(trials, most=len(trials), **error_bars.OUTLINED)
        dots = "trial" if show_trials else None
        error_bars.draw(chart, layout, lines, cells, trials, dots=dots)
        ax.set_ylabel(labels.of_measure("rt_s"))
    return ax


def _mark_chance(chart: Chart, trials: pd.DataFrame) -> None:
    chance, *others = set(choices.chance(trials))
    if others or not chart.panels[0].get_ylim()[0] < chance:
        return
    for panel in chart.panels:
        panel.axhline(chance, color=style.GREY, linestyle=":", linewidth=1)
    chart.say("The dotted line marks chance")


def accuracy(
    data: Data,
    *,
    by: By = None,
    panels: By = None,
    subset: str = "all",
    show_participants: bool = True,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the percentage of correct answers by disparity, with 95% confidence intervals.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials.
    by : str or list of str, optional
        Factors whose levels each get a line. ``"is_match"`` separates match and mirror trials.
    panels : str or list of str, optional
        Factors whose levels each get a panel.
    subset : str, default "all"
        Which trials to use: ``"all"``, ``"match"`` or ``"mirror"``.
    show_participants : bool, default True
        Whether to draw each participant's own accuracy as a dot.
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
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.response_times(6, 48)  # simulated
    >>> ax = vb.plot.accuracy(study, by="is_match")
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['match', 'mirror']
    """
    data = as_record(data, by, panels)
    layout = Layout.of(data, or_disparity(data, None, panels), by, panels)
    with new_chart(data, ax, caption, layout.size_in(data)) as (chart, ax):
        trials = chart.trials("correct", subset, layout.factors)
        draw_means(chart, "correct", trials, layout, show_participants)
        _mark_chance(chart, trials)
    return ax


def speed_accuracy(
    data: Data,
    *,
    by: By = None,
    panels: By = None,
    subset: str = "all",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each participant's accuracy against their mean response time on the same trials.

    If slower participants are more accurate, there may be a speed-accuracy trade-off.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials.
    by : str or list of str, optional
        Factors whose levels each get their own points, such as ``"group"``.
    panels : str or list of str, optional
        Factors whose levels each get a panel.
    subset : str, default "all"
        Which trials to use: ``"all"``, ``"match"`` or ``"mirror"``.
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
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.training_study(4, 4, 32)  # simulated
    >>> ax = vb.plot.speed_accuracy(study, by="group", panels="visit")
    >>> [panel.get_title() for panel in ax.figure.axes]
    ['pre', 'post']
    """
    data = as_record(data, by, panels)
    layout = Layout.of(data, None, by, panels)
    with new_chart(data, ax, caption, layout.size_in(data)) as (chart, ax):
        trials = chart.trials("correct", subset, layout.factors, ["rt_s"])
        timed = trials.dropna(subset="rt_s")
        if timed.empty:
            raise NoResultError(
                "No trial has both an answer and a response time. This figure needs both, so if "
                "the logs hold them, name their columns in a layout file."
            )
        people = list(dict.fromkeys(["participant", *layout.factors]))
        points = estimates.participant_scores(Cells(timed, "correct", people))
        times = Cells(having(timed, "rt_s"), "rt_s", people)
        points[_TIME] = estimates.participant_scores(times)[VALUE]
        lines = layout.lines_in(points, linestyle="none", alpha=0.8, markersize=5)
        for panel, place in layout.split(chart, points).items():
            handles = []
            for line in lines:
                own = rows_of(points, place | line.levels)
                handles += panel.plot(own[_TIME], own[VALUE], **line.look)
            panel.set_xlabel("Mean response time (s)")
        chart.say("Each point is one participant", times.reweighting())
        ax.set_ylim(points[VALUE].min() - 0.03, min(points[VALUE].max(), 1) + 0.03)
        _mark_chance(chart, trials)
        label_y(chart.panels, labels.of_measure("correct"))
        if layout.lines:
            legend(chart.panels, handles, lines)
        style.percent_axis(ax)
    return ax
