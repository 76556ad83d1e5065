"""Means with intervals that respect that trials come in participants."""

import numpy as np
import pandas as pd
import scipy.stats

from vrbehavior.errors import NoResultError, quoted, refuse
from vrbehavior.stats.tables import WEIGHTINGS, Row, need_participants


def weighting_label(weighting: str) -> str:
    """Check a user's ``weighting``, and return its description."""
    if weighting not in WEIGHTINGS:
        raise refuse(
            f"there is no weighting {quoted(weighting)}", f"Choose {', '.join(WEIGHTINGS)}"
        )
    return WEIGHTINGS[weighting]


def t_interval(estimate: float, se: float, df: float) -> Row:
    """An estimate with its 95% interval."""
    reach = scipy.stats.t.ppf(0.975, df) * se
    return {"estimate": estimate, "ci_low": estimate - reach, "ci_high": estimate + reach}


def t_test(estimate: float, se: float, df: float) -> Row:
    """An estimate with its interval, and its two-sided test against 0."""
    if not se > 1e-9 * abs(estimate):
        return {"estimate": estimate, "note": "The values do not vary, so there is no test."}
    t = estimate / se
    return t_interval(estimate, se, df) | {"t": t, "df": df, "p": 2 * scipy.stats.t.sf(abs(t), df)}


def one_sample_test(scores: "pd.Series[float]", having: str) -> Row:
    """Whether one score from each participant is 0 on average, with Cohen's dz."""
    need_participants(len(scores), 2, having)
    row = t_test(scores.mean(), scores.std() / np.sqrt(len(scores)), len(scores) - 1)
    if "t" in row:
        row |= {"effect_size": scores.mean() / scores.std(), "effect_size_name": "Cohen's dz"}
    return row | {"n_participants": len(scores)}


def mean_of(
    sums: "pd.Series[float]",
    counts: "pd.Series[float]",
    participant: "pd.Series[str]",
    weighting: str,
) -> Row:
    """The mean of observations, of which each row holds ``counts`` with the total ``sums``.

    For pooled trials the standard error is that of a ratio over participants, since trials of
    one person are not independent. Either way, t has participants - 1 degrees of freedom.
    """
    totals, weights = sums.groupby(participant).sum(), counts.groupby(participant).sum()
    own_means = totals / weights
    if weighting == "participants":
        totals, weights = own_means, weights * 0 + 1
    estimate, n = totals.sum() / weights.sum(), len(totals)
    if n < 2:
        return {"estimate": estimate, "note": "One participant gives no interval."}
    se = np.sqrt(n / (n - 1) * ((totals - estimate * weights) ** 2).sum()) / weights.sum()
    return t_interval(estimate, se, n - 1) | {"sd_participants": own_means.std()}


def correlation(first: "pd.Series[float]", second: "pd.Series[float]", n_independent: int) -> Row:
    """Pearson's r, with Fisher's interval for so many independent pairs."""
    if n_independent < 4:
        raise NoResultError(f"A correlation needs 4 pairs, and has {n_independent}.")
    if first.nunique() < 2 or second.nunique() < 2:
        raise NoResultError("The values do not vary, so there is no correlation.")
    r = float(np.corrcoef(first, second)[0, 1])
    reach = scipy.stats.norm.ppf(0.975) / np.sqrt(n_independent - 3)
    low, high = np.tanh(np.arctanh(np.clip(r, -1 + 1e-15, 1 - 1e-15)) + np.array([-reach, reach]))
    return {"estimate": r, "ci_low": low, "ci_high": high}
