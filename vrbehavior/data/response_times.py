"""Find the numbers among response times that cannot be taken as they stand.

Logs and users' DataFrames are refused by the same rules.
"""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data.schema import PLAUSIBLE_MEDIAN_RT_S

_FEWEST = 3  # fewer odd times may be chance
_NINES_S = (9.99, 9.999, 99.0, 99.9, 99.99, 99.999, 999.0, 999.9, 999.99, 999.999)
_LATE_S = (0.02, 0.05)  # a program notices its deadline a frame late, and a browser a few
_NEARBY_S = 0.2
_QUICKEST_S = 0.1  # a shorter time is that of a key that was down already
_BY_CHANCE = 0.02


def on_another_scale(times: Floats) -> Flags:
    """Flag the times, in any unit, that are about 1,000 times the other times of their column."""
    real = np.sort(times[times > 0])
    if not len(with_decimals := real[real % 1 > 0]):
        return np.zeros(len(times), bool)
    # Where a point groups thousands, a spreadsheet reads 1.042 as 1042 and leaves 0.875 alone.
    typical = np.median(with_decimals)
    lost = (times >= max(1000, 100 * typical)) & (times == np.floor(times))
    may_be_seconds = typical < PLAUSIBLE_MEDIAN_RT_S[1] and lost.any()
    if may_be_seconds and np.median(times[lost]) > 100 * np.median(times[(times > 0) & ~lost]):
        return np.asarray(lost)
    # Among decimals, times that are far too long and all whole have lost a point in any unit.
    is_far, is_whole = times >= 100 * typical, times == np.floor(times)
    others = is_whole[(times > 0) & ~is_far]
    by_chance = ((others.sum() + 1) / (len(others) + 2)) ** is_far.sum()  # by Laplace's rule
    if is_whole[is_far].all() and by_chance < _BY_CHANCE:
        return np.asarray(is_far)
    # Two units in one column. A few very slow or very fast answers are not that.
    n_least = max(_FEWEST, len(real) // 20)
    if len(real) >= 2 * n_least:
        between = np.sqrt(real[n_least - 1] * real[-n_least])
        low, high = real[real <= between], real[real > between]
        are_seconds = np.median(low) >= _QUICKEST_S and (low % 1 > 0).mean() > 0.5
        if len(high) and np.median(high) > 300 * np.median(low) and are_seconds:
            return np.asarray(times > between)
    return np.zeros(len(times), bool)


def is_a_clock(rt_s: Floats) -> bool:
    """Whether times in the order logged rise from trial to trial, by as much as an answer takes.

    They may start again for each participant.
    """
    steps_s = np.diff(rt_s[rt_s > 0]).round(6)
    rises_s = steps_s[steps_s > _NEARBY_S]
    varies = len(np.unique(rises_s)) > 10
    return len(rises_s) >= max(19, 0.95 * len(steps_s)) and varies


def in_another_unit(trials: pd.DataFrame) -> Flags:
    """Flag the sessions whose median time is implausible, and 100 times off the others'."""
    sessions = trials.groupby(["participant", "setup", "session"], dropna=False)["rt_s"]
    median_s = sessions.transform("median")
    is_plausible = median_s.between(*PLAUSIBLE_MEDIAN_RT_S)
    if is_plausible.all() or not is_plausible.any():
        return np.zeros(len(trials), bool)
    ratio = median_s / median_s[is_plausible].median()
    is_off = (ratio > 100) | ((ratio < 1 / 100) & (sessions.transform("count") >= _FEWEST))
    return np.asarray(is_off & ~is_plausible & trials["rt_s"].notna())


def _is_multiple(times_s: Any, step_s: float) -> Flags:
    return np.asarray(np.abs(times_s - np.round(times_s / step_s) * step_s) < 1e-9)


def _stands_out(place: int, times_s: Floats, counts: Any) -> bool:
    """Whether a time is far commoner than its neighbours, or is the longest and has none."""
    is_near = np.abs(times_s - times_s[place]) < _NEARBY_S
    is_near[place] = False
    if place == len(times_s) - 1 and not is_near.any():
        return True
    return bool(counts[place] > max(3 * (counts[is_near].max(initial=0) - 1), 1))


def unmarked_time_outs(rt_s: Floats, correct: "pd.Series[Any]") -> Flags:
    """Flag the times that look like a deadline, or like a code for no answer.

    Those are times that stand out and are all nines, or round and never correct among precise
    times; and the longest times, if they repeat or pile up.
    """
    rt_s = rt_s.round(9)
    times_s, counts = np.unique(rt_s[rt_s > 0], return_counts=True)
    if not len(times_s):
        return np.zeros(len(rt_s), bool)
    is_correct = correct.to_numpy(bool, na_value=False)
    is_scored = bool(correct.notna().any())
    is_special = np.isin(times_s, _NINES_S)
    if len(times_s) > 5 and _is_multiple(times_s, 0.01).mean() < 0.5:
        is_round = _is_multiple(times_s, 0.5) | (times_s == 0.999)  # 999 ms is often a real time
        is_last = times_s == times_s[-1]
        is_odd = is_round & ((counts >= _FEWEST) | (is_last & (is_scored | (counts > 1))))
        is_odd |= is_last & (counts > 1) & is_scored
        is_special |= is_odd & ~np.isin(times_s, rt_s[is_correct])
    odd_s = [
        times_s[n] for n in np.flatnonzero(is_special).tolist() if _stands_out(n, times_s, counts)
    ]
    suspect = np.isin(rt_s, odd_s)
    for width_s in (0, *_LATE_S):
        longest = rt_s >= times_s[-1] - width_s
        others = times_s < times_s[-1] - width_s
        if counts[others].sum() < 5:
            continue
        fewest = round(_FEWEST * counts[others].mean())
        if width_s:  # times that are only close prove less than equal ones
            just_below = counts[others & (times_s > times_s[-1] - _NEARBY_S)].sum()
            is_at_round = abs(times_s[-1] - round(2 * times_s[-1]) / 2) < width_s + _LATE_S[0]
            signs = is_scored or is_at_round if width_s == _LATE_S[0] else is_scored and is_at_round
            fewest = max(fewest, just_below + 1) if signs else len(rt_s)
        if longest.sum() >= fewest and not (width_s and is_correct[longest].any()):
            suspect |= longest
    return np.asarray(suspect)
