"""Do different people respond alike to one trial, and one person alike in two sessions?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import schema
from vrbehavior.data.measures import VALUE
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.levels import levels_of
from vrbehavior.stats.grouping.tables import By, Row, Sample, need_participants, tabulate

MAX_PAIRS = 5_000_000
_STIMULUS = ["shape", "target_deg", "movable_deg", "is_match"]


def _cohorts(trials: pd.DataFrame) -> list[pd.DataFrame]:
    """Return each of two cohorts' trials, with a number for each ``stimulus``."""
    cohorts = sorted(trials["cohort"].dropna().unique(), key=natural_key)
    if len(cohorts) != 2:
        raise NoResultError(f"This needs exactly 2 cohorts, and has {len(cohorts)}.")
    known = trials.dropna(subset=["cohort", *_STIMULUS]).round({"target_deg": 6, "movable_deg": 6})
    kept = known.filter(["participant", "cohort", "disparity_deg", "rt_s", "n_actions"])
    kept = kept.assign(stimulus=known.groupby(_STIMULUS).ngroup())
    if not (kept.groupby("stimulus")["cohort"].nunique() == 2).any():
        raise NoResultError("The cohorts share no stimulus with a known shape and orientations.")
    return [kept[kept["cohort"] == cohort] for cohort in cohorts]


def cohort_pairs(trials: pd.DataFrame) -> pd.DataFrame:
    """Pair each trial of the first cohort with each of the second that showed the same stimulus.

    The second's columns end in ``_2``.
    """
    first, second = _cohorts(trials)
    if (first["stimulus"].value_counts() * second["stimulus"].value_counts()).sum() > MAX_PAIRS:
        raise NoResultError(f"The cohorts make more than {MAX_PAIRS:,} pairs of trials.")
    return first.merge(second, on="stimulus", suffixes=("", "_2"))


def _weighted(trials: pd.DataFrame, dv: str) -> list[pd.DataFrame]:
    """Return each cohort's trials with a ``weight``: the number of pairs that the trial is in.

    Sums over pairs follow from these, without listing the pairs, which grow as people squared.
    """
    first, second = (cohort.dropna(subset=dv).astype({dv: float}) for cohort in _cohorts(trials))
    return [
        own.assign(weight=own["stimulus"].map(other["stimulus"].value_counts())).dropna(
            subset="weight"
        )
        for own, other in ((first, second), (second, first))
    ]


def _rt_correlation(cohorts: list[pd.DataFrame]) -> Row:
    if (n_stimuli := cohorts[0]["stimulus"].nunique()) < 4:
        raise NoResultError(f"A correlation needs 4 pairs, and has {n_stimuli}.")
    sums = []
    for own in cohorts:
        if own["rt_s"].nunique() < 2:
            raise NoResultError("The values do not vary, so there is no correlation.")
        centred = own["rt_s"] - np.average(own["rt_s"], weights=own["weight"])
        sums.append(centred.groupby(own["stimulus"]).sum() / np.sqrt(centred**2 @ own["weight"]))
    return intervals.fisher_interval(float(sums[0] @ sums[1]), n_stimuli)


def _count_agreement(cohorts: list[pd.DataFrame]) -> Row:
    """Return the share of equal counts, and κ = (share - chance) / (1 - chance) (Cohen 1960)."""
    n_pairs = cohorts[0].groupby("stimulus")["weight"].sum()
    if len(n_pairs) < 2:
        raise NoResultError("Too few shared stimuli have a trace in both cohorts.")
    first, second = (own.groupby(["stimulus", "n_actions"]).size() for own in cohorts)
    n_equal = first.mul(second, fill_value=0).groupby("stimulus").sum()
    row = intervals.mean_of(n_equal, n_pairs, n_pairs.index, "trials")
    first, second = (own.groupby("n_actions")["weight"].sum() / n_pairs.sum() for own in cohorts)
    chance = (first * second).sum()
    kappa = (row["estimate"] - chance) / (1 - chance) if chance < 1 else np.nan
    row |= {"ci_low": max(row["ci_low"], 0), "ci_high": min(row["ci_high"], 1)}
    return row | {"effect_size": kappa, "effect_size_name": "Cohen's kappa"}


def cohort_agreement(data: Record, *, by: By = None, subset: str = "correct_match") -> pd.DataFrame:
    """Return how two cohorts' response times correlate, and how often their counts are equal.

    It uses all pairs of trials, one from each cohort, with the same shape, orientations and
    answer. Pairs share trials, so the intervals count each stimulus once.
    """

    def compute(sample: Sample) -> Iterator[Row]:
        cohorts, is_time = _weighted(sample.trials(), sample.dv), sample.dv == "rt_s"
        row = (_rt_correlation if is_time else _count_agreement)(cohorts)
        sample.keep(pd.concat(cohorts))
        yield row | {"n_pairs": int(cohorts[0]["weight"].sum())}

    table = tabulate(
        "cohort_agreement",
        data,
        compute,
        ["rt_s"] if contents_of(data).actions is None else ["rt_s", "n_actions"],
        subset,
        by,
        "disparity_deg",
        weighting="pooled pairs",
        columns=["effect_size", "effect_size_name", "n_pairs"],
        across=["cohort"],
    )
    names = {"rt_s": "r of rt_s", "n_actions": "share with equal n_actions"}
    return Result(table.assign(measure=table["dv"].map(names)))


def _between_sessions(sample: Sample) -> Iterator[Row]:
    used, key = sample.measured(), ["participant", "session"]
    means = sample.scores(used, ["session"]).rename(VALUE).reset_index()
    place = means["session"].map({name: n for n, name in enumerate(levels_of(means["session"]))})
    means = means.assign(place=place).sort_values(["participant", "place"])
    means = means.groupby("participant").head(2)
    means = means[means.duplicated("participant", keep=False)]
    first, second = means[VALUE].to_numpy().reshape(-1, 2).T
    need_participants(len(first), 4, " with two sessions")
    sample.keep(used[schema.positions_in(means, used, key) >= 0], "having one session")
    row = intervals.fisher_interval(intervals.pearson_r(first, second), len(first))
    yield row | {"mean_change": (second - first).mean()}


def session_agreement(
    data: Record, *, dv: str | Sequence[str] = "rt_s", by: By = None, subset: str | None = None
) -> pd.DataFrame:
    """Return the correlation of participants' scores in their first and second sessions.

    Sessions are in natural order of their names, but ``pre`` comes before ``post``.
    ``mean_change`` is the second minus the first.
    """
    return tabulate(
        "session_agreement",
        data,
        _between_sessions,
        dv,
        subset,
        by,
        measure="r of {}",
        columns=["mean_change"],
        across=["session"],
    )
