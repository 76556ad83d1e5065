"""Reliability: does a measure rank people alike in two halves of their trials, or two visits?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import scipy.stats

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data import selection
from vrbehavior.data.measures import VALUE, condition_of, trials_of
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError
from vrbehavior.stats.factors import SLOPE, cell_values, level_name, levels_of, usable
from vrbehavior.stats.tables import By, Row, counts_of, left_out_note, need_participants, tabulate

N_SPLITS = 200

_OF_EVERY_STUDY = (SLOPE, "rt_s")
_OF_TRACES = ("n_actions", "acted", "planning_s", "action_s", "decision_s", "absolute_residual_deg")
_CONSTANT = "The values do not vary between participants, so they have no reliability."


def group_scores(group: Integers, y: Floats, disparity_deg: Floats | None, n_groups: int) -> Floats:
    """Each group's mean, or with disparities its slope in ms/°. NaN where it has none."""

    def mean(values: Floats) -> Floats:
        counts = np.bincount(group, minlength=n_groups)
        return np.bincount(group, values, n_groups) / np.where(counts > 0, counts, np.nan)

    if disparity_deg is None:
        return mean(y)
    centred = disparity_deg - mean(disparity_deg)[group]
    spread = mean(centred**2)
    return 1000 * mean(centred * y) / np.where(spread > 1e-9, spread, np.nan)


def _spearman_brown(r: Floats) -> Floats:
    return np.asarray(2 * r / (1 + r))


def _split_half(used: pd.DataFrame, dv: str, seed: int) -> tuple[Row, "pd.Index[str]"]:
    """Each participant's trials at each disparity are dealt out in turn, in a random order."""
    person, people = pd.factorize(used["participant"])
    disparity_deg, y = used["disparity_deg"].to_numpy(), used[VALUE].to_numpy()
    stratum, rng = (
        np.nan_to_num(angles.bin_centres(disparity_deg), nan=-1),
        np.random.default_rng(seed),
    )
    halves = []
    for _ in range(N_SPLITS):
        half = np.argsort(np.lexsort([rng.random(len(y)), stratum, person])) % 2
        half ^= rng.integers(2, size=len(people))[person]
        scores = group_scores(
            2 * person + half, y, disparity_deg if dv == SLOPE else None, 2 * len(people)
        )
        halves.append(scores.reshape(-1, 2))
    kept = np.asarray(~np.isnan(halves).any(axis=(0, 2)))
    need_participants(kept.sum(), 4, " with enough trials for two halves")
    pairs = np.array(halves)[:, kept]
    pairs -= pairs.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.square(pairs).mean(axis=1))
    if not spreads.min() > 1e-9:
        raise NoResultError(_CONSTANT)
    r = (pairs.prod(axis=2).mean(axis=1) / spreads.prod(axis=1)).mean()
    reach = scipy.stats.norm.ppf(0.975) / np.sqrt(kept.sum() - 3)
    middle = np.arctanh(np.clip(r, -1 + 1e-9, 1 - 1e-9))
    estimate, low, high = _spearman_brown(np.tanh(middle + np.array([0, -reach, reach])))
    return {"estimate": estimate, "ci_low": low, "ci_high": high, "r": r}, people[kept]


def _retest(used: pd.DataFrame, dv: str, visits: str) -> tuple[Row, "pd.Index[str]"]:
    """Intraclass correlations of consistency and of agreement (McGraw and Wong 1996)."""
    levels = levels_of(used[visits])
    if len(levels) < 2:
        raise NoResultError(f"This needs 2 levels of {visits}.")
    scores = cell_values(used, dv, [visits]).unstack().reindex(columns=levels).dropna()
    need_participants(
        len(scores), 4, f" with every {visits} ({', '.join(map(level_name, levels[:6]))})"
    )
    values, (n, k) = scores.to_numpy(), scores.shape
    people, occasions = k * values.mean(axis=1).var(ddof=1), n * values.mean(axis=0).var(ddof=1)
    left = values - values.mean(axis=0) - values.mean(axis=1, keepdims=True) + values.mean()
    error = np.square(left).sum() / ((n - 1) * (k - 1))
    if not values.std(axis=0).min() > 1e-9:
        raise NoResultError(_CONSTANT)
    scaled = people / np.append(1, scipy.stats.f.ppf([0.975, 0.025], n - 1, (n - 1) * (k - 1)))
    estimate, low, high = (scaled - error) / (scaled + (k - 1) * error)
    return {
        "estimate": estimate,
        "ci_low": low,
        "ci_high": high,
        "r": np.corrcoef(values.T)[np.triu_indices(k, 1)].mean(),
        "agreement": (people - error) / (people + (k - 1) * error + k * (occasions - error) / n),
        "mean_change": values[:, -1].mean() - values[:, 0].mean(),
    }, scores.index


def reliability(
    data: Record,
    *,
    dv: str | Sequence[str] | None = None,
    retest: str | None = None,
    by: By = None,
    subset: str = "correct_match",
    seed: int = 0,
) -> pd.DataFrame:
    """Split-half reliability of each measure, or with ``retest="visit"`` that between visits.

    Split-half is the mean ``r`` over 200 random splits, raised by the Spearman-Brown formula.
    Test-retest is the intraclass correlation of consistency, ICC(3,1), with ``agreement``, which
    is ICC(2,1), and Pearson's ``r``. A true difference between groups inflates either, so give
    ``by="group"``.

    ``dv`` is a measure or a list of them, as in ``anova``. The default is the rotation slope, the
    response time, and the measures of actions. For accuracy, give ``dv="correct", subset="all"``.
    """
    contents = contents_of(data)
    has_actions = contents.actions is not None and bool(contents.trials["has_trace"].any())
    measures = (
        [dv] if isinstance(dv, str) else list(dv or _OF_EVERY_STUDY + _OF_TRACES * has_actions)
    )
    all_trials = trials_of(data, *("rt_s" if name == SLOPE else name for name in measures))
    visits = selection.column_names(all_trials, retest)

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        for name in measures:
            try:
                used = usable(trials, name)
                row, people = (
                    _retest(used, name, retest) if retest else _split_half(used, name, seed)
                )
                row |= counts_of(used[used["participant"].isin(people)])
                row["note"] = left_out_note(trials, people, "too few such trials")
            except NoResultError as reason:
                row = {"note": str(reason)}
            yield row | {"measure": name, "also": condition_of(name)}

    return tabulate(
        data,
        all_trials,
        compute,
        measure="reliability",
        subset=subset,
        by=[by],
        weighting="test-retest, ICC(3,1)" if retest else "split-half, Spearman-Brown",
        columns=["r", *(["agreement", "mean_change"] if retest else [])],
        across=visits,
    )
