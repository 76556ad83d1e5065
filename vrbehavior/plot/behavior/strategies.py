"""How groups differ in the way they turn the object."""

import textwrap

from matplotlib.axes import Axes

from vrbehavior.data.bare_table import as_record
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measured import having, trials_of
from vrbehavior.data.measures import column_of
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError, counted
from vrbehavior.plot.behavior.means import draw_means
from vrbehavior.plot.drawing.chart import Chart, new_chart
from vrbehavior.plot.drawing.layout import Layout, panels_in
from vrbehavior.stats.descriptives.strategies import STRATEGIES, is_turned
from vrbehavior.stats.grouping.tables import By, choose, default_subset, some_names
from vrbehavior.stats.movement.recorded import analysed

_LABELS = (
    "Trials with an action (%)",
    "First actions the shorter way (%)",
    "First actions in the positive direction (%)",
    "Gain of the first action",
)


def strategies(
    behavior: Behavior,
    *,
    by: By = None,
    subset: str | None = None,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the four measures of ``vb.stats.strategies`` for each participant and each group.

    The panels show how often people acted, how often their first action took the shorter way and
    the positive direction, and its gain. Trials at 0° are left out.

    Parameters
    ----------
    behavior : Behavior
        The result of :func:`vrbehavior.analyze`. A DataFrame of trials lacks the single actions.
    by : str or list of str, optional
        The factors, such as ``"group"``. The first is on the x axis, and each level of the others
        gets a line, as does each setup with recorded movement.
    subset : str, optional
        Which trials to use, as in ``vb.stats.means``.
    caption : bool, default True
        Whether to state above the figure what was drawn and what was excluded.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The first panel. ``ax.figure`` holds all four.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> behavior = behavior.assign(first=behavior["participant"] < "simulated-04")
    >>> len(vb.plot.strategies(behavior, by="first").figure.axes)
    4
    """
    analysed(behavior, "a figure of strategies")
    data = as_record(behavior, by)
    named = Layout.of(data, by, None, None)
    with new_chart(data, ax, caption, (7.0, 6.0)) as (chart, ax):
        trials = trials_of(data, *STRATEGIES)
        trials, label = choose(trials, subset or default_subset("acted", trials, named.factors))
        trials = trials[is_turned(trials)].dropna(subset=named.factors)
        if trials.empty:
            raise NoResultError(f"The data hold no {label} above 0°, so there is nothing to draw.")
        trials = having(trials, "acted")
        chart.say(
            f"{label} above 0° from {counted(trials['participant'].nunique(), 'participant')}"
        )
        factors = chart.with_setups(trials, named.x)
        layout, facts = Layout(factors[:1], factors[1:], []), []
        if trials["setup"].nunique() < data["setup"].nunique():
            chart.say(f"Movement was recorded only in setup {some_names(trials['setup'].unique())}")
        chart.panels = panels_in(ax, len(STRATEGIES), share_axes=False, shape=(2, 2))
        for panel, dv, name in zip(chart.panels, STRATEGIES, _LABELS, strict=True):
            if trials[column_of(dv)].isna().all():
                panel.set_axis_off()
                facts.append(f"The {words_of(dv)} is not known for any of these trials")
                continue
            own = Chart(data, panel)
            own.shows_every_dot = True  # an unusual strategy is what one looks for
            draw_means(own, dv, having(trials, dv), layout, dots=True)
            panel.set_ylabel(textwrap.fill(name, 26))
            facts += [part for fact in own.facts for part in fact.split(". ")]
        chart.say(*(fact for fact in dict.fromkeys(facts) if fact not in chart.facts))
    return ax
