"""Rules that leave out participants or trials. Nothing is excluded unless one is called.

Each takes a ``Study`` or a ``Behavior`` and returns a new one, whose ``exclusions`` table lists
every trial that went, with the reason.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from vrbehavior.data import choices, selection
from vrbehavior.data.record import (
    EXCLUDED_PREFIX,
    Record,
    contents_of,
    record_of,
    stacked_exclusions,
)
from vrbehavior.data.traces import MAX_TRIAL_S
from vrbehavior.data.words import in_words
from vrbehavior.errors import DataWarning, check_range, refuse

__all__ = ["by_accuracy", "by_interquartile_rule", "by_rt_limits", "by_rt_spread"]

Data = TypeVar("Data", bound=Record)

_CONDITION = ("setup", "disparity_deg", "is_match")
_MAD_TO_SD = 1.4826  # for normal data
_FEWEST_FOR_QUARTILES = 4
_UNJUDGED_SHARE = 0.25
_LARGEST_LOWER_LIMIT_S = 60  # a larger one was surely meant as milliseconds


def _trials(data: Record) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        what = (
            "an exclusion rule cannot be applied to a DataFrame, which has no place to record the "
            "excluded trials"
        )
        raise refuse(what, "Convert it first with study = vb.read(table), and pass that study")
    return contents_of(data).trials


def _without(data: Data, dropped: "pd.Series[bool]", reason: str) -> Data:
    """Leave trials out. Even a rule that drops none is recorded, for the Methods section."""
    old = contents_of(data)
    gone = old.trials[dropped].drop(columns=old.key).dropna(axis=1, how="all")
    columns = {EXCLUDED_PREFIX + name: gone[name].array for name in gone.columns}
    listed = old.keyed(np.flatnonzero(dropped), {"reason": reason, **columns})
    exclusions = stacked_exclusions([old.exclusions, listed])
    rules = [*old.settings.get("exclusion_rules", []), reason]
    settings = {**old.settings, "exclusion_rules": rules}
    kept = old.take(np.flatnonzero(~dropped))
    return record_of(type(data), replace(kept, exclusions=exclusions, settings=settings))


def _warn_of_unjudged(trials: pd.DataFrame, judged: "pd.Series[float]", lacking: str) -> None:
    if names := sorted(set(trials["participant"]) - set(judged.dropna().index)):
        message = (
            f"The exclusion rule cannot be applied to {', '.join(names)}, who had no {lacking}. "
            "Their trials were kept without being judged. To leave them out, exclude them by name."
        )
        warnings.warn(message, DataWarning, stacklevel=3)


def by_interquartile_rule(data: Data, *, factor: float = 1.5) -> Data:
    """Exclude participants who are unusually fast or slow when no rotation is needed.

    Each participant's score is their mean response time on correct match trials at 0°, over all
    setups. In a choice task, all correct trials at 0° count. A participant who has no such trial is
    kept, with a warning.

    Parameters
    ----------
    data : Study or Behavior
        The data. For a DataFrame, pass ``vb.read(table)``.
    factor : float, default 1.5
        A participant is excluded if their score is more than this many interquartile ranges below
        the first quartile, or above the third.

    Returns
    -------
    Study or Behavior
        The data without those trials. Its ``exclusions`` table lists them, with the reason.

    References
    ----------
    Khazoum et al. (2025), Appendix A.2.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.response_times()  # simulated
    >>> vb.exclude.by_interquartile_rule(study, factor=0.5)
    Study(simulated, 1,152 trials, 12 participants, 288 excluded)
    """
    check_range("the option factor", factor, 0, 100, "interquartile ranges")
    trials = _trials(data)
    chooses = choices.is_choice(trials)
    kind = "correct trial" if chooses.any() and chooses.all() else "correct match trial"
    has_match = trials["is_match"].mask(chooses, True)
    baseline = trials[trials["correct"] & has_match & (trials["disparity_deg"] == 0)]
    means_s = baseline.groupby("participant")["rt_s"].mean().dropna()
    if len(means_s) < _FEWEST_FOR_QUARTILES:
        raise refuse(
            f"the interquartile rule needs at least {_FEWEST_FOR_QUARTILES} participants with a "
            f"{kind} at 0°, but the data have {len(means_s)}",
            "Leave this rule out, or exclude participants by their accuracy instead",
        )
    _warn_of_unjudged(trials, means_s, f"{kind} at 0°")
    lower_s, upper_s = means_s.quantile([0.25, 0.75])
    low_s, high_s = lower_s - factor * (upper_s - lower_s), upper_s + factor * (upper_s - lower_s)
    reason = (
        f"the participant's mean response time on {kind}s at 0° is more than "
        f"{factor:g} interquartile ranges outside the quartiles ({low_s:.2f} to {high_s:.2f} s)"
    )
    outside = means_s.index[~means_s.between(low_s, high_s)]
    return _without(data, trials["participant"].isin(outside), reason)


def by_accuracy(data: Data, minimum: float) -> Data:
    """Exclude participants whose accuracy over all their answers is below a minimum.

    Parameters
    ----------
    data : Study or Behavior
        The data. For a DataFrame, pass ``vb.read(table)``.
    minimum : float
        The lowest proportion of correct answers to keep, from 0 to 1. A participant with no
        recorded answers is kept, with a warning.

    Returns
    -------
    Study or Behavior
        The data without those trials. Its ``exclusions`` table lists them, with the reason.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.response_times()  # simulated
    >>> kept = vb.exclude.by_accuracy(study, 0.92)
    >>> kept.exclusions["reason"].iloc[0]
    "the participant's accuracy is below 92%"
    """
    check_range(
        "the minimum accuracy (min_accuracy in a study file)",
        minimum,
        0,
        1,
        "(a proportion, not a percentage)",
    )
    trials = _trials(data)
    accuracy = trials["correct"].astype(float).groupby(trials["participant"]).mean()
    if accuracy.isna().all():
        what = "accuracy cannot be judged, because no trial says whether its answer was correct"
        raise refuse(
            what,
            "If the logs hold the answers, name their column in a layout file. Otherwise leave "
            "this rule out",
        )
    _warn_of_unjudged(trials, accuracy, "recorded answers")
    below = trials["participant"].isin(accuracy.index[accuracy < minimum])
    return _without(data, below, f"the participant's accuracy is below {minimum * 100:g}%")


def by_rt_limits(data: Data, *, min_s: float | None = None, max_s: float | None = None) -> Data:
    """Exclude trials whose response time is outside fixed limits.

    A trial exactly at a limit is kept, and so is a time-out, which has no response time.

    Parameters
    ----------
    data : Study or Behavior
        The data. For a DataFrame, pass ``vb.read(table)``.
    min_s : float, optional
        The shortest response time to keep, in seconds.
    max_s : float, optional
        The longest response time to keep, in seconds. At least one limit must be given.

    Returns
    -------
    Study or Behavior
        The data without those trials. Its ``exclusions`` table lists them, with the reason.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.response_times()  # simulated
    >>> vb.exclude.by_rt_limits(study, min_s=0.3, max_s=8)
    Study(simulated, 1,436 trials, 15 participants, 4 excluded)
    """
    if min_s is None and max_s is None:
        raise refuse(
            "no limit on response times was given", "Give min_s, max_s or both, in seconds"
        )
    if min_s is not None:
        check_range(
            "the minimum response time (min_s, or min_rt_s in a study file)",
            min_s,
            0,
            _LARGEST_LOWER_LIMIT_S,
            "s",
        )
        is_fast = _trials(data)["rt_s"] < min_s
        data = _without(data, is_fast, f"the response time is below {min_s:g} s")
    if max_s is not None:
        check_range(
            "the maximum response time (max_s, or max_rt_s in a study file)",
            max_s,
            min_s or 0,
            MAX_TRIAL_S,
            "s",
        )
        is_slow = _trials(data)["rt_s"] > max_s
        data = _without(data, is_slow, f"the response time is above {max_s:g} s")
    return data


def by_rt_spread(
    data: Data,
    *,
    sd: float | None = None,
    mad: float | None = None,
    within: str | Sequence[str] = _CONDITION,
) -> Data:
    """Exclude trials whose response time is an outlier for their participant and condition.

    The rule is applied once, to correct and incorrect answers together. Where all of a
    participant's times in a condition are equal, none is excluded.

    Parameters
    ----------
    data : Study or Behavior
        The data. For a DataFrame, pass ``vb.read(table)``.
    sd : float, optional
        Exclude times more than this many standard deviations from the mean.
    mad : float, optional
        Exclude times more than this many median absolute deviations (multiplied by 1.4826) from the
        median. Give either ``sd`` or ``mad``.
    within : str or list of str, default ("setup", "disparity_deg", "is_match")
        The columns that define a condition.

    Returns
    -------
    Study or Behavior
        The data without those trials. Its ``exclusions`` table lists them, with the reason.

    Warns
    -----
    DataWarning
        If over a quarter of the trials are in conditions too small for the rule to exclude any.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.response_times()  # simulated
    >>> vb.exclude.by_rt_spread(study, mad=3)
    Study(simulated, 1,360 trials, 15 participants, 80 excluded)
    """
    limit = sd if mad is None else mad
    if limit is None or (sd is not None and mad is not None):
        what = "trimming response times needs exactly one limit"
        raise refuse(what, "Give either sd or mad, as in sd=3 for 3 standard deviations")
    check_range(
        f"the limit for trimming ({'sd' if mad is None else 'mad'})", limit, 0.1, 100, "SDs or MADs"
    )
    trials = _trials(data)
    columns = selection.column_names(trials, "participant", within)
    if choices.is_choice(trials).all():  # the reason must not name what the task lacks
        columns = [name for name in columns if trials[name].notna().any()]
    cell, rt_s = trials.groupby(columns, dropna=False).ngroup(), trials["rt_s"]
    distance_s = (rt_s - rt_s.groupby(cell).transform("median" if mad else "mean")).abs()
    if mad:
        spread_s = _MAD_TO_SD * distance_s.groupby(cell).transform("median")
    else:
        spread_s = rt_s.groupby(cell).transform("std")
    # Of n values, none can lie more than (n - 1) / sqrt(n) SDs from their mean.
    n = rt_s.groupby(cell).transform("count")
    too_few = (n < 3) if mad else ((n - 1) / n.clip(lower=1) ** 0.5 <= limit)
    if too_few.mean() > _UNJUDGED_SHARE:
        message = (
            f"{too_few.mean():.0%} of the trials are in cells too small for trimming: their "
            "participant has so few trials in that condition that none can exceed the limit. Trim "
            "by median absolute deviations instead, which works with few trials, or trim within "
            "fewer conditions."
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    rule = "scaled MADs from the median" if mad else "SDs from the mean"
    reason = f"the response time is more than {limit:g} {rule} for its {in_words(columns)}"
    return _without(data, (distance_s > limit * spread_s) & (spread_s > 0), reason)
