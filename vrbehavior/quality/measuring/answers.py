"""Measure each session's answers and response times."""

import numpy as np
import pandas as pd

from vrbehavior.errors import counted
from vrbehavior.quality.sessions import Measured, Sessions

_CHANCE = 0.5  # of guessing between two answers
_CLEARLY_BELOW_CHANCE_Z = -2.4
_CODES_S = (9.99, 9.999, 99.0, 99.9, 99.99, 99.999, 999.0, 999.9, 999.99, 999.999)
_DEADLINE_JITTER_S = 0.02  # a program notices its deadline up to a frame late


def accuracy_below_chance(sessions: Sessions) -> Measured:
    """Return the accuracy of the sessions in which it is clearly below chance."""
    correct = sessions.grouped(sessions.trials["correct"].astype(float))
    z = (correct.mean() - _CHANCE) / (_CHANCE / np.sqrt(correct.count()))
    return correct.mean()[z < _CLEARLY_BELOW_CHANCE_Z]


def p_of_guessing(sessions: Sessions) -> Measured:
    """Return the p of a one-sided binomial test that accuracy is above chance."""
    from scipy.special import bdtrc  # reading never needs SciPy, which is slow to import

    correct = sessions.grouped(sessions.trials["correct"].astype(float))
    p = bdtrc(correct.sum() - 1, correct.count(), _CHANCE)
    trials = correct.count().map(lambda n: counted(n, "trial"))
    return pd.DataFrame({"value": p, "accuracy": correct.mean(), "trials": trials}).dropna()


def _at_a_deadline(trials: pd.DataFrame) -> "pd.Series[bool]":
    """Flag the longest times, if they recur exactly, or within a frame on trials all wrong."""
    rt_s = trials["rt_s"]
    exact, near = rt_s == rt_s.max(), rt_s >= rt_s.max() - _DEADLINE_JITTER_S
    all_wrong = not trials["correct"][near].fillna(False).any()
    longest = near if all_wrong else exact
    others = rt_s[~longest].dropna()
    recurs = len(others) >= 5 and longest.sum() >= round(3 * len(others) / others.nunique())
    return pd.Series(longest & recurs, dtype=bool)


def unmarked_time_outs(sessions: Sessions) -> Measured:
    """Count the times at a deadline, and the times of all nines that are the longest or recur."""
    rt_s = sessions.trials["rt_s"]
    suspect = _at_a_deadline(sessions.trials)
    for code_s in _CODES_S:
        is_code = (rt_s - code_s).abs() < 1e-9
        # A real time can be 9999 ms too, but then its neighbours recur as well.
        neighbours = rt_s[((rt_s - code_s).abs() < 0.5) & ~is_code]
        by_chance = 3 * (max(neighbours.value_counts(), default=1) - 1)
        if not (rt_s > code_s).any() or is_code.sum() > max(by_chance, 1):
            suspect |= is_code
    times_s = sessions.grouped(rt_s.where(suspect))
    found = pd.DataFrame({"value": times_s.count(), "longest_s": times_s.max()})
    return found.assign(trials=[counted(n, "trial") for n in found["value"]])
