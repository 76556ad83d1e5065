"""Reliability: does a measure rank people alike in two halves of their trials, or two visits?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import fdtri

from vrbehavior._utils import angles
from vrbehavior.data import selection
from vrbehavior.data.measures import VALUE, usual_kinematics
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.grouping.levels import level_name, levels_of
from vrbehavior.stats.grouping.scores import EX_GAUSSIAN, SLOPE, USUAL_ACTION_MEASURES, group_scores
from vrbehavior.stats.grouping.tables import By, Row, Sample, listed, need_participants, tabulate

N_SPLITS, N_SPLITS_OF_FITS = 200, 20

_CONSTANT = "The values do not vary between participants, so they have no reliability."


def _split_half(used: pd.DataFrame, dv: str, seed: int) -> tuple[Row, "pd.Index[str]"]:
    """Return 2r / (1 + r) (Spearman-Brown), where r is the halves' mean correlation.

    For each split, a participant's trials at each disparity are dealt out in a random order.
    """
    (person, people), rng = pd.factorize(used["participant"]), np.random.default_rng(seed)
    x, y = used["disparity_deg"].to_numpy(), used[VALUE].to_numpy()
    stratum = 200 * person + np.nan_to_num(angles.bin_centres(x), nan=0)
    by_stratum, halves = np.argsort(stratum, kind="stable"), []
    stratum, x, y, person = stratum[by_stratum], x[by_stratum], y[by_stratum], person[by_stratum]
    half = np.empty(len(y), int)
    for _ in range(N_SPLITS_OF_FITS if dv in EX_GAUSSIAN else N_SPLITS):
        # A stable sort of what is nearly in order takes linear time.
        shuffled = np.argsort(stratum + rng.random(len(y))[by_stratum], kind="stable")
        half[shuffled] = np.arange(len(y)) & 1
        group = 2 * person + (half ^ rng.integers(2, size=len(people))[person])
        halves.append(group_scores(dv, group, x, y, 2 * len(people)).reshape(-1, 2))
    kept = np.asarray(~np.isnan(halves).any(axis=(0, 2)))
    need_participants(kept.sum(), 4, " with enough trials for two halves")
    pairs = np.array(halves)[:, kept]
    pairs -= pairs.mean(axis=1, keepdims=True)
    sds = np.sqrt(np.square(pairs).mean(axis=1))
    if not sds.min() > 1e-9:
        raise NoResultError(_CONSTANT)
    r = (pairs.prod(axis=2).mean(axis=1) / sds.prod(axis=1)).mean()
    limits = intervals.fisher_interval(max(r, -1 + 1e-9), kept.sum())
    return {name: 2 * v / (1 + v) for name, v in limits.items()} | {"r": r}, people[kept]


def _retest(sample: Sample, used: pd.DataFrame, visits: str) -> tuple[Row, "pd.Index[str]"]:
    """Return the intraclass correlations of n people at k visits (McGraw and Wong 1996).

    From the mean squares of rows, columns and error, consistency is (MSR - MSE) / (MSR + (k - 1)
    MSE). Agreement adds k (MSC - MSE) / n to the denominator.
    """
    levels = levels_of(used[visits])
    if len(levels) < 2:
        raise NoResultError(f"This needs 2 levels of {visits}.")
    scores = sample.scores(used, [visits]).unstack().reindex(columns=levels).dropna()
    need_participants(
        len(scores), 4, f" with every {visits} ({', '.join(map(level_name, levels[:6]))})"
    )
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
    data: Record,
    *,
    dv: str | Sequence[str] | None = None,
    retest: str | None = None,
    by: By = None,
    subset: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Return each measure's split-half reliability, or with ``retest`` that between visits.

    Split-half is the mean ``r`` over 200 random splits (20 for ex-Gaussian parameters), raised by
    the Spearman-Brown formula.
    Test-retest is the intraclass correlation of consistency, ICC(3,1), with ``agreement``, which
    is ICC(2,1), and Pearson's ``r``. A true difference between groups inflates either, so give
    ``by="group"``.

    ``dv`` is a measure or a list of them, as in ``anova``. The default is the rotation slope, the
    response time, and the measures of actions, with the kinematic ones for orientations and hands.
    """
    contents = contents_of(data)
    has_actions = contents.actions is not None and bool(contents.trials["has_trace"].any())
    measures = listed(
        dv or (SLOPE, "rt_s", *USUAL_ACTION_MEASURES * has_actions, *usual_kinematics(data))
    )
    visits = selection.column_names(contents.trials, retest)

    def compute(sample: Sample) -> Iterator[Row]:
        name, used = sample.dv, sample.measured()
        row, people = _retest(sample, used, retest) if retest else _split_half(used, name, seed)
        used = sample.keep_people(used, people, "too few such trials")
        if name in EX_GAUSSIAN and not retest:
            sample.fewest_trials = used["participant"].value_counts().min() // 2
        yield row

    return tabulate(
        "reliability",
        data,
        compute,
        measures,
        subset,
        by,
        weighting="test-retest, ICC(3,1)" if retest else "split-half, Spearman-Brown",
        columns=["r", *(["agreement", "mean_change"] if retest else [])],
        across=visits,
        estimator="icc" if retest else "split_half",
    )
