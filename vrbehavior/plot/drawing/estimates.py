"""The numbers behind every mean of participants in a figure. They come from ``stats``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from vrbehavior import stats
from vrbehavior._utils.arrays import Floats
from vrbehavior.data import schema
from vrbehavior.data.measures import VALUE, describe
from vrbehavior.data.record import Contents, record_of
from vrbehavior.data.study import Study
from vrbehavior.data.traces import Traces
from vrbehavior.stats._estimators.intervals import mean_of
from vrbehavior.stats.grouping.scores import OF_TIMES, cell_values

LIMITS = ["ci_low", "ci_high"]
_FEWEST_FOR_AN_INTERVAL = 3  # participants


def participant_scores(trials: pd.DataFrame, dv: str, factors: Sequence[str]) -> pd.DataFrame:
    """Return each participant's score in each cell, in the column ``VALUE``."""
    cells = [name for name in factors if name != "participant"]
    return cell_values(trials, dv, cells).rename(VALUE).reset_index()


def within_margins(scores: pd.DataFrame, factors: list[str], within: Sequence[str]) -> pd.DataFrame:
    """Return the half-width of each cell's within-participant 95% interval, in ``VALUE``.

    Each participant's own level over the M cells of ``within`` is taken out (Cousineau 2005), and
    the variance is raised by M / (M - 1) (Morey 2008).
    """
    cell = [scores[name] for name in factors]
    # Centring deviations, and not the scores themselves, also holds where some cells are empty.
    deviation = scores[VALUE] - scores[VALUE].groupby(cell).transform("mean")
    apart = [scores[name] for name in factors if name not in within]
    own = deviation.groupby([scores["participant"], *apart])
    m = own.transform("size")
    normalised = ((deviation - own.transform("mean")) * np.sqrt(m / (m - 1))).groupby(cell)
    n = normalised.count()
    margins: pd.Series[float] = normalised.sem() * stdtrit(n - 1, 0.975)
    return margins.where(n >= _FEWEST_FOR_AN_INTERVAL).rename(VALUE).reset_index()


def _means_of_stats(trials: pd.DataFrame, dv: str, factors: list[str]) -> pd.DataFrame:
    """Run ``stats.means`` on trials that are chosen already, and perhaps put in bins."""
    # A user's factor may share its name with a column of the result, such as "filter".
    by = {n: n if n in ("participant", "setup", "disparity_deg") else f"by {n}" for n in factors}
    columns = {alias: trials[name] for name, alias in by.items()}
    if dv not in trials and dv not in OF_TIMES:
        columns[dv] = trials[VALUE]
    table = trials.drop(columns=schema.AGENT_KEY, errors="ignore").assign(**columns)
    contents = Contents(table.reset_index(drop=True), Traces.empty(len(table)), is_bare_table=True)
    means = stats.means(
        record_of(Study, contents), dv, by=list(by.values()), by_disparity=False, subset="all"
    )
    cells = pd.DataFrame({name: means[alias] for name, alias in by.items()})
    return cells.join(_estimates_of(means)).dropna(subset="estimate")


def _estimates_of(rows: pd.DataFrame) -> pd.DataFrame:
    has_enough = rows["n_participants"] >= _FEWEST_FOR_AN_INTERVAL
    return rows[["estimate"]].join(rows.reindex(columns=LIMITS)[has_enough])


def cell_means(
    trials: pd.DataFrame, dv: str, factors: list[str], *, within: Sequence[str] = ()
) -> pd.DataFrame:
    """Return each cell's ``estimate`` from ``stats.means``, with ``ci_low`` and ``ci_high``.

    The interval is that of ``stats.means`` or, if some factors are ``within``, the one for
    comparing their levels within participants. The column ``is_within`` says which.
    """
    cells = _means_of_stats(trials, dv, factors)
    if within and len(cells):
        margins = within_margins(participant_scores(trials, dv, factors), factors, within)
        cells = cells.merge(margins, on=factors)
        cells["ci_low"] = cells["estimate"] - cells[VALUE]
        cells["ci_high"] = cells["estimate"] + cells[VALUE]
    if describe(dv).is_share:
        cells[LIMITS] = cells[LIMITS].clip(0, 1)
    return cells.assign(is_within=bool(within))


def curve_means(curves: Floats, participants: "pd.Series[str]") -> pd.DataFrame:
    """Return the same for each point of the trials' curves, with between-participant intervals.

    This calls the estimator of ``stats.means`` directly, since a curve has too many points to make
    a table of results for each.
    """
    person, names = pd.factorize(participants)
    rows = [mean_of(point, np.ones(len(person)), person, "participants") for point in curves.T]
    points = _estimates_of(pd.DataFrame(rows).assign(n_participants=len(names)))
    return points.assign(is_within=False)
