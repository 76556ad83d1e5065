"""95% intervals and t tests, each as the columns of a result's row.

The distributions come from ``scipy.special``, because ``scipy.stats`` and pingouin take a second to
import, and the report runs this code: see benchmarks/standard_routines.py.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from vrbehavior._utils.arrays import Floats
from vrbehavior.errors import NoResultError

Row = dict[str, Any]


def t_interval(estimate: float, se: float, df: float) -> Row:
    """Return an estimate with its 95% interval."""
    margin = stdtrit(df, 0.975) * se
    return {"estimate": estimate, "ci_low": estimate - margin, "ci_high": estimate + margin}


def without_interval(estimate: float, few: str) -> Row:
    """Return an estimate that rests on too ``few`` observations, such as "one trial"."""
    note = (
        f"The estimate rests on only {few}, so it has no confidence interval. An interval needs "
        "more data."
    )
    return {"estimate": estimate, "note": note}


def within_limits(row: Row, least: float, most: float) -> Row:
    """Return a row whose estimate and interval are cut off at what is possible."""
    names = row.keys() & {"estimate", "ci_low", "ci_high"}
    return row | {name: min(max(row[name], float(least)), float(most)) for name in names}


def from_0_to_1(row: Row) -> Row:
    """Return a proportion's row, with any interval cut off at 0 and 1."""
    return within_limits(row, 0, 1)


def t_test(estimate: float, se: float, df: float) -> Row:
    """Return an estimate with its interval, and its two-sided test against 0."""
    if not se > 1e-9 * abs(estimate):
        note = (
            "The values behind this estimate do not vary, so it has no standard error or test. "
            "Report the estimate alone."
        )
        return {"estimate": estimate, "se": se, "note": note}
    t = estimate / se
    return t_interval(estimate, se, df) | {"se": se, "t": t, "df": df, "p": 2 * stdtr(df, -abs(t))}


def one_sample_test(scores: Floats) -> Row:
    """Return the test of whether one score from each participant is 0 on average, with dz."""
    n, mean, sd = len(scores), scores.mean(), scores.std(ddof=1)
    row = t_test(mean, sd / np.sqrt(n), n - 1) | {"n_participants": n, "sd_participants": sd}
    if "t" not in row:
        return row
    return row | {"effect_size": mean / sd, "effect_size_name": "Cohen's dz"}


def mean_of(sums: ArrayLike, counts: ArrayLike, cluster: Any, weighting: str) -> Row:
    """Return the mean of observations, of which each row holds ``counts`` with the total ``sums``.

    With totals y and counts x in each of n clusters, such as participants, the mean is
    R = Σy / Σx, and se² = n / (n - 1) · Σ(y - R x)² / (Σx)², as for a ratio in a cluster sample
    (Cochran 1977). The weighting "participants" takes each cluster's mean as y, and 1 as x.
    """
    codes = pd.factorize(cluster)[0]
    y, x = (
        np.bincount(codes, np.asarray(values, float)).astype(float) for values in (sums, counts)
    )
    own_means, n = y / x, len(x)
    if weighting == "participants":
        y, x = own_means, np.ones(n)
    ratio = y.sum() / x.sum()
    if n < 2:
        return without_interval(ratio, "one participant")
    se = np.sqrt(n / (n - 1) * np.square(y - ratio * x).sum()) / x.sum()
    return t_interval(ratio, se, n - 1) | {"sd_participants": own_means.std(ddof=1)}


def wilson_interval(k: float, n: float) -> Row:
    """Return the proportion k / n, within (k + z²/2 ± z √(k (n - k) / n + z²/4)) / (n + z²).

    This is ours because it runs three times for each participant, and with that of statsmodels
    ``strategies`` is much slower: see benchmarks/standard_routines.py.
    """
    z = ndtri(0.975)
    margin = z * np.sqrt(k * (n - k) / n + z**2 / 4)
    low, high = ((k + z**2 / 2 + sign * margin) / (n + z**2) for sign in (-1, 1))
    return from_0_to_1({"estimate": k / n, "ci_low": low, "ci_high": high})


def fisher_interval(r: float, n: float) -> Row:
    """Return a correlation of n independent pairs, within tanh(artanh r ± z / √(n - 3))."""
    # The small margins keep r = ±1 and n = 3 from dividing by 0.
    inside = np.clip(r, -1 + 1e-9, 1 - 1e-9)
    low, high = np.tanh(np.arctanh(inside) + ndtri([0.025, 0.975]) / np.sqrt(n - 3 + 1e-12))
    return {"estimate": r, "ci_low": low, "ci_high": high}


def no_correlation(constant: str) -> NoResultError:
    """Build the reason that a correlation with a ``constant`` variable, in words, is missing."""
    return NoResultError(
        f"The {constant} does not vary, so the correlation is undefined. Include data in which it "
        "differs, or choose another variable."
    )


def pearson_r(x: Floats, y: Floats, x_words: str, y_words: str) -> float:
    """Return Pearson's correlation, or say which variable does not vary."""
    if not min(np.ptp(x), np.ptp(y)) > 1e-12:
        raise no_correlation(y_words if np.ptp(x) > 1e-12 else x_words)
    return float(np.corrcoef(x, y)[0, 1])


def p_of_r(r: float, df: float) -> float:
    """Return the two-sided p of a correlation, from t = r √(df / (1 - r²))."""
    return float(2 * stdtr(df, -abs(r) * np.sqrt(df / max(1 - r**2, 1e-300))))
