"""The numbers behind every mean of participants in a figure. They come from ``stats``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.measures import VALUE
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.levels import numbered

LIMITS = ["ci_low", "ci_high"]
FEWEST_FOR_AN_INTERVAL = 3  # participants


def participant_scores(cells: Cells) -> pd.DataFrame:
    """Return each participant's score in each cell, in the column ``VALUE``."""
    return cells.units().assign(**{VALUE: cells.scores.clip(*cells.limits)}).dropna(subset=VALUE)


def within_margins(cells: Cells, means: Floats, within: Sequence[str]) -> Floats:
    """Return the half-width of each cell's within-participant 95% interval.

    Each participant's own level over the M cells of ``within`` is taken out (Cousineau 2005), and
    the variance is raised by M / (M - 1) (Morey 2008).
    """
    # Centring deviations, and not the scores themselves, also holds where some cells are empty.
    deviation = pd.Series(cells.scores - means[cells.cell])
    apart = ["participant", *(name for name in cells.factors if name not in within)]
    own = deviation.groupby(numbered(cells.units(), list(dict.fromkeys(apart))))
    m = own.transform("count")
    normalised = ((deviation - own.transform("mean")) * np.sqrt(m / (m - 1))).groupby(cells.cell)
    n = normalised.count()
    margins = normalised.sem() * stdtrit(n - 1, 0.975)
    return np.asarray(margins.where(n >= FEWEST_FOR_AN_INTERVAL))


def _drawn(cells: Cells, means: pd.DataFrame, limits: tuple[float, float]) -> pd.DataFrame:
    """Return a table from ``Cells.means`` with the ends of its intervals, and how it was made."""
    estimate, margin = (
        means["estimate"],
        means["margin"].where(means["n"] >= FEWEST_FOR_AN_INTERVAL),
    )
    table = pd.DataFrame({"estimate": estimate, "ci_low": estimate - margin})
    table = table.assign(ci_high=estimate + margin).clip(*limits)
    return table.assign(
        n=means["n"],
        is_within=False,
        reweighting=cells.reweighting(),
        is_adjusted=means["is_adjusted"],
        lacks_some=bool(means["has_too_few"].any()),
    )


def cell_means(cells: Cells, *, within: Sequence[str] = ()) -> pd.DataFrame:
    """Return each cell's ``estimate`` as ``stats.means`` gives it, with ``ci_low`` and ``ci_high``.

    The interval is that of ``stats.means`` or, if some factors are ``within``, the one for
    comparing their levels within participants. The column ``is_within`` says which. The factors
    are in the index, so that they can have any names.
    """
    means = cells.means(cells.scores)
    if within:
        means["margin"] = within_margins(cells, means["estimate"].to_numpy(), within)
    table = _drawn(cells, means, cells.limits).assign(is_within=bool(within))
    return table.set_axis(pd.MultiIndex.from_frame(cells.keys())).dropna(subset="estimate")
