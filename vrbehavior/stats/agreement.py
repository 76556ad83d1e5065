"""Do different people respond alike to one trial, and one person alike in two sessions?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_key, natural_order
from vrbehavior.data.measures import VALUE, condition_of, having, trials_of
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError
from vrbehavior.stats import intervals
from vrbehavior.stats.tables import By, Row, counts_of, left_out_note, tabulate

MAX_PAIRS = 5_000_000
_STIMULUS = ["shape", "target_deg", "movable_deg", "is_match"]


def cohort_pairs(trials: pd.DataFrame) -> pd.DataFrame:
    """Each trial of the first cohort with each trial of the second that showed the same stimulus.

    The second's columns end in ``_2``.
    """
    cohorts = sorted(trials["cohort"].dropna().unique(), key=natural_key)
    if len(cohorts) != 2:
        raise NoResultError(f"This needs exactly 2 cohorts, and has {len(cohorts)}.")
    known = trials.dropna(subset=["cohort", *_STIMULUS]).round({"target_deg": 6, "movable_deg": 6})
    kept = known.filter(["participant", "cohort", "disparity_deg", "rt_s", "n_actions"])
    kept = kept.assign(stimulus=known.groupby(_STIMULUS).ngroup(), row=known.index)
    first, second = (kept[kept["cohort"] == cohort] for cohort in cohorts)
    n_pairs = (first["stimulus"].value_counts() * second["stimulus"].value_counts()).sum()
    if not n_pairs:
        raise NoResultError("The cohorts share no stimulus with a known shape and orientations.")
    if n_pairs > MAX_PAIRS:
        raise NoResultError(f"The cohorts make more than {MAX_PAIRS:,} pairs of trials.")
    pairs: pd.DataFrame = first.merge(second, on="stimulus", suffixes=("", "_2"))
    return pairs


def _counts_in(pairs: pd.DataFrame) -> Row:
    return {
        "n_pairs": len(pairs),
        "n_participants": len({*pairs["participant"].unique(), *pairs["participant_2"].unique()}),
        "n_trials": pairs["row"].nunique() + pairs["row_2"].nunique(),
    }


def _rt_correlation(pairs: pd.DataFrame) -> Row:
    pairs = pairs.dropna(subset=["rt_s", "rt_s_2"])
    row = intervals.correlation(pairs["rt_s"], pairs["rt_s_2"], pairs["stimulus"].nunique())
    return row | _counts_in(pairs)


def _count_agreement(pairs: pd.DataFrame) -> Row:
    pairs = pairs.dropna(subset=["n_actions", "n_actions_2"])
    if pairs["stimulus"].nunique() < 2:
        raise NoResultError("Too few shared stimuli have a trace in both cohorts.")
    first, second = pairs["n_actions"], pairs["n_actions_2"]
    same = (first == second).astype(float)
    row = intervals.mean_of(same, same * 0 + 1, pairs["stimulus"], "trials")
    by_chance = (first.value_counts(normalize=True) * second.value_counts(normalize=True)).sum()
    kappa = (same.mean() - by_chance) / (1 - by_chance) if by_chance < 1 else np.nan
    row |= {"ci_low": max(row["ci_low"], 0), "ci_high": min(row["ci_high"], 1)}
    return row | _counts_in(pairs) | {"effect_size": kappa, "effect_size_name": "Cohen's kappa"}


def cohort_agreement(data: Record, *, by: By = None, subset: str = "correct_match") -> pd.DataFrame:
    """The correlation of response times, and the share of equal action counts, across two cohorts.

    It uses all pairs of trials, one from each cohort, with the same shape, orientations and
    answer. Pairs share trials, so the intervals count each stimulus once.
    """
    measures = {"r of rt_s": _rt_correlation}
    if contents_of(data).actions is not None:
        measures["share with equal n_actions"] = _count_agreement

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        pairs = cohort_pairs(trials)
        for measure, result_of in measures.items():
            try:
                yield result_of(pairs) | {"measure": measure}
            except NoResultError as reason:
                yield {"measure": measure, "note": str(reason)}

    return tabulate(
        data,
        trials_of(data),
        compute,
        measure="cohort agreement",
        subset=subset,
        by=[by, "disparity_deg"],
        weighting="pooled pairs",
        columns=["effect_size", "effect_size_name", "n_pairs"],
        across=["cohort"],
    )


def _between_sessions(trials: pd.DataFrame, dv: str) -> Row:
    used = having(trials, dv)
    means = used.groupby(["participant", "session"], as_index=False)[[VALUE]].mean()
    means = means.take(natural_order(means, ["participant", "session"]))
    means["place"] = means.groupby("participant").cumcount()
    two = (
        means.pivot(index="participant", columns="place", values=VALUE)
        .reindex(columns=[0, 1])
        .dropna()
    )
    if len(two) < 4:
        raise NoResultError(f"This needs 4 participants with two sessions, and has {len(two)}.")
    counted = means[means["participant"].isin(two.index) & (means["place"] < 2)]
    return (
        intervals.correlation(two[0], two[1], len(two))
        | counts_of(used.merge(counted[["participant", "session"]]))
        | {
            "mean_change": (two[1] - two[0]).mean(),
            "note": left_out_note(trials, two.index, "having one session"),
        }
    )


def session_agreement(
    data: Record, *, dv: str | Sequence[str] = "rt_s", by: By = None, subset: str = "correct_match"
) -> pd.DataFrame:
    """Over participants, the correlation of their means in their first and second sessions.

    Sessions are in natural order of their names. ``mean_change`` is the second minus the first.
    """
    measures = [dv] if isinstance(dv, str) else list(dv)

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        for measure in measures:
            try:
                row = _between_sessions(trials, measure)
            except NoResultError as reason:
                row = {"note": str(reason)}
            yield row | {"measure": f"r of {measure}", "also": condition_of(measure)}

    return tabulate(
        data,
        trials_of(data, *measures),
        compute,
        measure="session agreement",
        subset=subset,
        by=[by],
        weighting="participant means",
        columns=["mean_change"],
        across=["session"],
    )
