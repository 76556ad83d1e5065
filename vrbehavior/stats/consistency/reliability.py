"""Reliability: does a measure rank people alike in two halves of their trials, or two visits?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import fdtri

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats
from vrbehavior.data import choices
from vrbehavior.data.bare_table import Data, absent_columns, as_record
from vrbehavior.data.measures import usual_action_measures, usual_kinematics
from vrbehavior.data.record import contents_of
from vrbehavior.data.scores import EX_GAUSSIAN, SCORES, SLOPE
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.disparities import Disparities
from vrbehavior.stats.grouping.factors import LACKED_A_CELL, need_two_levels
from vrbehavior.stats.grouping.levels import level_name, levels_of
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.scores import Points, group_scores, kind_of, without_disparities
from vrbehavior.stats.grouping.tables import Analysis, By, Row, need_participants

N_SPLITS, N_SPLITS_OF_FITS = 200, 20

_HALF = 0.4  # of the trials that a score needs: an even share of the correct ones is not certain
_CONSTANT = (
    "Reliability cannot be computed, because all participants have the same score in one half of "
    "the trials or at one visit. Choose a measure on which they differ."
)


def _split_half(sample: Sample, used: pd.DataFrame, seed: int) -> tuple[Row, "pd.Index[str]"]:
    """Return 2r / (1 + r) (Spearman-Brown), where r is the halves' mean correlation.

    For each split, a participant's trials at each disparity are dealt out in a random order.
    """
    if sample.dv in SCORES:  # a half needs only half the trials, of those who have a whole score
        whole = Cells(used, sample.dv, [])
        sample.note_missing(whole.scores)
        used = used[~np.isnan(whole.scores)[whole.disparities.unit]]
    (person, people), rng = pd.factorize(used["participant"]), np.random.default_rng(seed)
    dv, points = sample.dv, Points.of(used, sample.dv)
    # Both halves share a participant's disparities, which would pass for a stable trait.
    if kind_of(dv) != "line" and (spread := Disparities(used, ["participant"])).is_uneven.any():
        points = without_disparities(dv, spread, points)
        sample.adjusted(spread.how)
    stratum: Floats = np.nan_to_num(angles.bin_centres(points.x_deg), nan=0) + 200 * person
    if kind_of(dv) == "detection":  # each half needs both types of trial
        stratum = stratum + 200 * (person + points.flag)
    by_stratum, halves = np.argsort(stratum, kind="stable"), []
    stratum, points, person = stratum[by_stratum], points.take(by_stratum), person[by_stratum]
    half = np.empty(len(used), int)
    for _ in range(N_SPLITS_OF_FITS if dv in EX_GAUSSIAN else N_SPLITS):
        # A stable sort of what is nearly in order takes linear time.
        shuffled = np.argsort(stratum + rng.random(len(used))[by_stratum], kind="stable")
        half[shuffled] = np.arange(len(used)) & 1
        group = 2 * person + (half ^ rng.integers(2, size=len(people))[person])
        halves.append(group_scores(dv, group, points, 2 * len(people), part=_HALF).reshape(-1, 2))
    # A half can lack a score by chance, as when its accuracy is exactly 50%.
    is_scored = ~np.isnan(halves).any(axis=2)
    kept = np.asarray(is_scored.mean(axis=0) > 0.5)
    need_participants(kept.sum(), 4, " with enough trials to split into two halves")
    is_scored &= kept
    pairs = np.where(is_scored[..., None], halves, np.nan)[is_scored.sum(axis=1) > 3]
    pairs -= np.nanmean(pairs, axis=1, keepdims=True)
    sds = np.sqrt(np.nanmean(np.square(pairs), axis=1))
    if not (len(sds) and sds.min() > 1e-9):
        raise NoResultError(_CONSTANT)
    r = (np.nanmean(pairs.prod(axis=2), axis=1) / sds.prod(axis=1)).mean()
    limits = intervals.fisher_interval(max(r, -1 + 1e-9), kept.sum())
    row = {name: 2 * v / (1 + v) for name, v in limits.items()} | {"r": r}
    return intervals.within_limits(row, -1, 1), people[kept]


def _retest(sample: Sample, used: pd.DataFrame, visits: str) -> tuple[Row, "pd.Index[str]"]:
    """Return the intraclass correlations of n people at k visits (McGraw and Wong 1996).

    From the mean squares of rows, columns and error, consistency is (MSR - MSE) / (MSR + (k - 1)
    MSE). Agreement adds k (MSC - MSE) / n to the denominator.

    This is ours because pingouin's ``intraclass_corr`` rounds its interval to two decimals, and
    its other values as the user's options for pingouin say: see benchmarks/standard_routines.py.
    """
    need_two_levels(used, visits)
    levels = levels_of(used[visits])
    scores = sample.scores(used, [visits]).unstack().reindex(columns=levels).dropna()
    named = ", ".join(map(level_name, levels[:6]))
    need_participants(len(scores), 4, f" with trials at every {words_of(visits)} ({named})")
    values, (n, k) = scores.to_numpy(), scores.shape
    msr, msc = k * values.mean(axis=1).var(ddof=1), n * values.mean(axis=0).var(ddof=1)
    residuals = values - values.mean(axis=0) - values.mean(axis=1, keepdims=True) + values.mean()
    mse = np.square(residuals).sum() / ((n - 1) * (k - 1))
    if not values.std(axis=0).min() > 1e-9:
        raise NoResultError(_CONSTANT)
    scaled = msr / np.append(1, fdtri(n - 1, (n - 1) * (k - 1), [0.975, 0.025]))
    estimate, low, high = (scaled - mse) / (scaled + (k - 1) * mse)
    return {
        "estimate": estimate,
        "ci_low": low,
        "ci_high": high,
        "r": np.corrcoef(values.T)[np.triu_indices(k, 1)].mean(),
        "agreement": (msr - mse) / (msr + (k - 1) * mse + k * (msc - mse) / n),
        "mean_change": values[:, -1].mean() - values[:, 0].mean(),
    }, scores.index


def reliability(
    data: Data,
    dv: str | Sequence[str] | None = None,
    *,
    retest: str | None = None,
    by: By = None,
    subset: str | None = None,
    seed: int = 0,
) -> Result:
    """Return each measure's split-half reliability, or its test-retest reliability between visits.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str or list of str, optional
        The measures, as in :func:`means`. By default: the rotation slope, the response time, and
        those usual measures of actions and kinematics that the data have.
    retest : str, optional
        The column that names the visit, for test-retest reliability.
    by : str or list of str, optional
        Columns to split the result by. A true difference between groups inflates reliability, so
        pass ``by="group"`` if you have groups.
    subset : str, optional
        The trials to use, as in :func:`means`.
    seed : int, default 0
        The seed of the random numbers. The same seed and data give the same result.

    Returns
    -------
    Result
        A row for each setup and measure, with the shared columns of :mod:`vrbehavior.stats`.

        - ``estimate``: the split-half reliability or, with ``retest``, the intraclass correlation
          of consistency, ICC(3,1).
        - ``r``: the mean Pearson correlation between halves or between visits.
        - ``agreement`` (with ``retest``): the intraclass correlation of agreement, ICC(2,1).
        - ``mean_change`` (with ``retest``): the mean of the last visit minus the first.

    Notes
    -----
    Each participant's trials at each disparity are split into random halves 200 times (20 times for
    ex-Gaussian parameters). The mean correlation r between the halves is then corrected by the
    Spearman-Brown formula, 2r / (1 + r).

    References
    ----------
    McGraw, K. O., & Wong, S. P. (1996). Forming inferences about some intraclass correlation
    coefficients. *Psychological Methods, 1*, 30-46.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.response_times()  # simulated
    >>> vb.stats.reliability(study)[["measure", "estimate", "ci_low", "ci_high"]].round(2)
                measure  estimate  ci_low  ci_high
    0  slope_ms_per_deg      0.79    0.34     0.93
    1              rt_s      0.92    0.74     0.97
    """
    data = as_record(data)
    if not dv:
        of_times = ["rt_s"] if absent_columns(data, "disparity_deg") else [SLOPE, "rt_s"]
        trials = contents_of(data).trials
        if choices.lacks(trials, "rt_s") or choices.lacks(trials, "disparity_deg"):
            of_times = ["item_score", *(["rt_s"] if trials["rt_s"].notna().any() else [])]
        of_actions = usual_action_measures(data) if data["has_trace"].any() else []
        dv = of_times + of_actions + usual_kinematics(data)
    analysis = Analysis("reliability", data, dv, subset, by)

    def compute(sample: Sample) -> Iterator[Row]:
        used = sample.measured()
        row, people = _retest(sample, used, retest) if retest else _split_half(sample, used, seed)
        sample.keep_people(used, people, LACKED_A_CELL if retest else "")
        yield row

    return analysis.tabulate(
        compute,
        weighting="test-retest, ICC(3,1)" if retest else "split-half, Spearman-Brown",
        columns=["r", "agreement", "mean_change"] if retest else ["r"],
        across=analysis.columns(retest),
        estimator="icc" if retest else "split_half",
    )
