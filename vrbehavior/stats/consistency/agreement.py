"""Do different people respond alike to one trial, and one person alike in two sessions?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import schema
from vrbehavior.data.bare_table import Data, as_record
from vrbehavior.data.measures import VALUE
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.levels import levels_of
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import Analysis, By, Row, need_participants

MAX_PAIRS = 5_000_000
_STIMULUS = ["shape", "target_deg", "movable_deg", "is_match"]


def _cohorts(trials: pd.DataFrame) -> list[pd.DataFrame]:
    """Return each of two cohorts' trials, with a number for each ``stimulus``."""
    cohorts = sorted(trials["cohort"].dropna().unique(), key=natural_key)
    if len(cohorts) != 2:
        raise NoResultError(
            "This analysis compares two cohorts of participants who saw the same stimuli. It needs "
            f"exactly 2 values in the cohort column, but the data have {len(cohorts) or 'none'}. "
            "Give each participant one of two cohorts in that column."
        )
    known = trials.dropna(subset=["cohort", *_STIMULUS]).round({"target_deg": 6, "movable_deg": 6})
    kept = known.filter(["participant", "cohort", "disparity_deg", "rt_s", "n_actions"])
    kept = kept.assign(stimulus=known.groupby(_STIMULUS).ngroup())
    if not (kept.groupby("stimulus")["cohort"].nunique() == 2).any():
        raise NoResultError(
            "The cohorts cannot be compared: either they saw no stimulus in common, or the trials "
            "do not record the shape and the orientations of both objects. If the logs hold the "
            "shape and orientations, name their columns in a layout file. Otherwise these data do "
            "not suit this analysis."
        )
    return [kept[kept["cohort"] == cohort] for cohort in cohorts]


def cohort_pairs(trials: pd.DataFrame) -> pd.DataFrame:
    """Pair each trial of the first cohort with each of the second that showed the same stimulus.

    The second's columns end in ``_2``.
    """
    first, second = _cohorts(trials)
    if (first["stimulus"].value_counts() * second["stimulus"].value_counts()).sum() > MAX_PAIRS:
        raise NoResultError(
            f"The cohorts make over {MAX_PAIRS:,} pairs of trials, which is too many to draw. "
            "Choose fewer participants with a filter."
        )
    return first.merge(second, on="stimulus", suffixes=("", "_2"))


def _weighted(trials: pd.DataFrame, dv: str) -> list[pd.DataFrame]:
    """Return each cohort's trials with a ``weight``: the number of pairs that the trial is in.

    Sums over pairs follow from these, without listing the pairs, which grow as people squared.
    """
    first, second = (cohort.dropna(subset=dv).astype({dv: float}) for cohort in _cohorts(trials))
    for own, other in ((first, second), (second, first)):
        own["weight"] = own["stimulus"].map(other["stimulus"].value_counts())
    return [first.dropna(subset="weight"), second.dropna(subset="weight")]


def _rt_correlation(cohorts: list[pd.DataFrame]) -> Row:
    if (n_stimuli := cohorts[0]["stimulus"].nunique()) < 4:
        raise NoResultError(
            "A correlation needs at least 4 stimuli that both cohorts saw, but the data have "
            f"{n_stimuli}. Include more of the stimuli, or describe each cohort by its means."
        )
    sums = []
    for own in cohorts:
        if own["rt_s"].nunique() < 2:
            raise intervals.no_correlation(f"response time of cohort {own['cohort'].iloc[0]}")
        centred = own["rt_s"] - np.average(own["rt_s"], weights=own["weight"])
        sums.append(centred.groupby(own["stimulus"]).sum() / np.sqrt(centred**2 @ own["weight"]))
    return intervals.fisher_interval(float(sums[0] @ sums[1]), n_stimuli)


def _count_agreement(cohorts: list[pd.DataFrame]) -> Row:
    """Return the share of equal counts, and κ = (share - chance) / (1 - chance) (Cohen 1960)."""
    n_pairs = cohorts[0].groupby("stimulus")["weight"].sum()
    if len(n_pairs) < 2:
        raise NoResultError(
            "Numbers of actions cannot be compared, because fewer than 2 stimuli have recorded "
            "movement in both cohorts. Compare the cohorts by their response times instead."
        )
    first, second = (own.groupby(["stimulus", "n_actions"]).size() for own in cohorts)
    n_equal = first.mul(second, fill_value=0).groupby("stimulus").sum()
    row = intervals.mean_of(n_equal, n_pairs, n_pairs.index, "trials")
    first, second = (own.groupby("n_actions")["weight"].sum() / n_pairs.sum() for own in cohorts)
    chance = (first * second).sum()
    kappa = (row["estimate"] - chance) / (1 - chance) if chance < 1 else np.nan
    return intervals.from_0_to_1(row) | {"effect_size": kappa, "effect_size_name": "Cohen's kappa"}


def cohort_agreement(data: Data, *, by: By = None, subset: str | None = None) -> Result:
    """Return how alike two cohorts of participants respond to the very same stimuli.

    Each trial of one cohort is paired with every trial of the other that shows the same shape, in
    the same orientations, and is of the same type (match or mirror).

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. They need ``shape``, ``target_deg``, ``movable_deg``, ``is_match`` and a column
        ``cohort`` with exactly two values.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        For each setup and disparity, a row for response times and, if the data have actions, one
        for their number. It has the shared columns of :mod:`vrbehavior.stats`.

        - ``estimate``: Pearson's r between the paired response times, or the proportion of pairs
          with the same number of actions.
        - ``effect_size``: Cohen's kappa for the number of actions.
        - ``n_pairs``: the number of pairs. They share trials, so the intervals count each stimulus
          only once.

    References
    ----------
    Khazoum et al. (2025), Figures 17 and 18.

    Examples
    --------
    Two simulated cohorts, with the same stimuli and unrelated noise in their times:

    >>> import vrbehavior as vb
    >>> trials = vb.synthetic.response_times(n_participants=6).trials
    >>> trials["cohort"] = trials["participant"] < "simulated-04"
    >>> trials = trials.assign(shape=trials.index % 8, movable_deg=0)
    >>> trials["target_deg"] = trials["disparity_deg"]
    >>> vb.stats.cohort_agreement(trials)[["disparity_deg", "estimate", "n_pairs"]].round(2)
       disparity_deg  estimate  n_pairs
    0            0.0      0.03      165
    1           60.0      0.01      151
    2          120.0      0.11      163
    3          180.0      0.06      153
    """

    def compute(sample: Sample) -> Iterator[Row]:
        cohorts, is_time = _weighted(sample.trials(), sample.dv), sample.dv == "rt_s"
        row = (_rt_correlation if is_time else _count_agreement)(cohorts)
        sample.keep(pd.concat(cohorts))
        yield row | {"n_pairs": int(cohorts[0]["weight"].sum())}

    data = as_record(data)
    measures = ["rt_s", "n_actions"] if "n_actions" in data else ["rt_s"]
    table = Analysis("cohort_agreement", data, measures, subset, by).tabulate(
        compute,
        per="disparity_deg",
        weighting="pooled pairs",
        columns=["effect_size", "effect_size_name", "n_pairs"],
        across=["cohort"],
        needs=["disparity_deg"],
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
    sample.keep(used[schema.positions_in(means, used, key) >= 0], "had only one session")
    r = intervals.pearson_r(first, second, "first session's score", "second session's score")
    row = intervals.fisher_interval(r, len(first))
    yield row | {"mean_change": (second - first).mean()}


def session_agreement(
    data: Data, dv: str | Sequence[str] = "rt_s", *, by: By = None, subset: str | None = None
) -> Result:
    """Correlate participants' scores in their first session with those in their second.

    Sessions are taken in the natural order of their names, except that ``pre`` comes before
    ``post``. For an intraclass correlation, or more than two sessions, see :func:`reliability`.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str or list of str, default "rt_s"
        The measures, as in :func:`means`.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for each setup and measure, with the shared columns of :mod:`vrbehavior.stats`.

        - ``estimate``: Pearson's r, with an interval from Fisher's z.
        - ``mean_change``: the mean of the second session minus the first.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.training_study(effect_ms_per_deg=5)  # simulated
    >>> vb.stats.session_agreement(study, "rt_s")[["estimate", "mean_change"]].round(2)
       estimate  mean_change
    0       0.7        -0.24
    """
    return Analysis("session_agreement", data, dv, subset, by).tabulate(
        _between_sessions, measure="r of {}", columns=["mean_change"], across=["session"]
    )
