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

from vrbehavior.data import schema, selection
from vrbehavior.data.record import EXCLUDED_PREFIX, Record, contents_of, record_of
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


def _without(data: Data, dropped: "pd.Series[bool]", reason: str) -> Data:
    """Leave trials out. Even a rule that drops none is recorded, for the Methods section."""
    old, contents = contents_of(data), contents_of(data.filter(~dropped, reason=reason))
    gone = old.trials[dropped].drop(columns=old.key).dropna(axis=1, how="all")
    columns = {EXCLUDED_PREFIX + name: gone[name].array for name in gone.columns}
    listed = old.keyed(np.flatnonzero(dropped), {"reason": reason, **columns})
    exclusions = schema.conform(pd.concat([old.exclusions, listed]), "exclusions")
    rules = [*contents.settings.get("exclusion_rules", []), reason]
    settings = {**contents.settings, "exclusion_rules": rules}
    return record_of(type(data), replace(contents, exclusions=exclusions, settings=settings))


def _warn_of_unjudged(trials: pd.DataFrame, judged: "pd.Series[float]", lacking: str) -> None:
    if names := sorted(set(trials["participant"]) - set(judged.dropna().index)):
        message = f"Kept without being judged, as they have no {lacking}: {', '.join(names)}."
        warnings.warn(message, DataWarning, stacklevel=3)


def by_interquartile_rule(data: Data, *, factor: float = 1.5) -> Data:
    """Leave out participants by the rule of Khazoum et al. 2025, Appendix A.2.

    Take each one's mean response time on correct match trials at 0°, over all setups. Those more
    than ``factor`` interquartile ranges outside the quartiles go.
    """
    check_range("the factor", factor, 0, 100, "interquartile ranges")
    trials = contents_of(data).trials
    baseline = trials[trials["correct"] & trials["is_match"] & (trials["disparity_deg"] == 0)]
    means_s = baseline.groupby("participant")["rt_s"].mean().dropna()
    if len(means_s) < _FEWEST_FOR_QUARTILES:
        what = f"only {len(means_s)} participants have a correct match trial at 0°"
        raise refuse(what, f"The interquartile rule needs {_FEWEST_FOR_QUARTILES}; use another")
    _warn_of_unjudged(trials, means_s, "correct match trial at 0°")
    lower_s, upper_s = means_s.quantile([0.25, 0.75])
    low_s, high_s = lower_s - factor * (upper_s - lower_s), upper_s + factor * (upper_s - lower_s)
    reason = (
        f"the participant's mean response time on correct match trials at 0° is more than "
        f"{factor:g} interquartile ranges outside the quartiles ({low_s:.2f} to {high_s:.2f} s)"
    )
    outside = means_s.index[~means_s.between(low_s, high_s)]
    return _without(data, trials["participant"].isin(outside), reason)


def by_accuracy(data: Data, minimum: float) -> Data:
    """Leave out participants whose share of correct trials, from 0 to 1, is below ``minimum``."""
    check_range("the least accuracy", minimum, 0, 1, "(a share, not a percentage)")
    trials = contents_of(data).trials
    accuracy = trials["correct"].astype(float).groupby(trials["participant"]).mean()
    if accuracy.isna().all():
        raise refuse("no trial says whether it was correct", "Read the logs with their answers")
    _warn_of_unjudged(trials, accuracy, "answers")
    below = trials["participant"].isin(accuracy.index[accuracy < minimum])
    return _without(data, below, f"the participant's accuracy is below {minimum * 100:g}%")


def by_rt_limits(data: Data, *, min_s: float | None = None, max_s: float | None = None) -> Data:
    """Leave out trials faster than ``min_s`` or slower than ``max_s``. Time-outs stay."""
    if min_s is None and max_s is None:
        raise refuse("no limit was given", "Give min_s, max_s or both")
    if min_s is not None:
        check_range("the least response time", min_s, 0, _LARGEST_LOWER_LIMIT_S, "s")
        data = _without(
            data,
            contents_of(data).trials["rt_s"] < min_s,
            f"the response time is below {min_s:g} s",
        )
    if max_s is not None:
        check_range("the greatest response time", max_s, min_s or 0, MAX_TRIAL_S, "s")
        data = _without(
            data,
            contents_of(data).trials["rt_s"] > max_s,
            f"the response time is above {max_s:g} s",
        )
    return data


def by_rt_spread(
    data: Data,
    *,
    sd: float | None = None,
    mad: float | None = None,
    within: str | Sequence[str] = _CONDITION,
) -> Data:
    """Leave out trials far from their participant's typical time in their condition, in one pass.

    Give ``sd`` for so many standard deviations from the mean, or ``mad`` for so many median
    absolute deviations (times 1.4826) from the median. ``within`` names the condition's columns.
    Right and wrong answers are judged together. A cell with no spread loses nothing.
    """
    limit = sd if mad is None else mad
    if limit is None or (sd is not None and mad is not None):
        raise refuse("the rule needs one measure of spread", "Give either sd or mad")
    check_range("the limit", limit, 0.1, 100, "SDs or MADs")
    trials = contents_of(data).trials
    columns = selection.column_names(trials, "participant", within)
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
            f"{too_few.mean():.0%} of the trials are in cells too small for this rule to remove "
            "any. Use MADs, limits in seconds, or fewer columns in within."
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    rule = "scaled MADs from the median" if mad else "SDs from the mean"
    reason = f"the response time is more than {limit:g} {rule} for its {in_words(columns)}"
    return _without(data, (distance_s > limit * spread_s) & (spread_s > 0), reason)
