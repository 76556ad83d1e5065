"""One pass that asks whether each participant's data are plausible.

Each check looks at every session, and returns what it saw in those that fail it. To add a check,
write such a function and list it in ``_CHECKS``.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import counting_from, starts_of
from vrbehavior.data.traces import Traces
from vrbehavior.errors import counted, quoted, roll_call
from vrbehavior.io.assemble import trace_checks
from vrbehavior.io.formats.trial_table import PLAUSIBLE_MEDIAN_RT_S
from vrbehavior.io.layout.findings import Findings

if TYPE_CHECKING:
    from pandas.api.typing import SeriesGroupBy

SLOWEST_GOOD_RATE_HZ = 40.0

_FEWEST_SAMPLES_FOR_A_RATE, _STEPS_TO_JUDGE_BY = 10, 16
_FEWEST_STILL_TRIALS, _RADIANS_SPAN = 5, 15.0
_CODES_S = (9.99, 9.999, 99.0, 99.9, 99.99, 99.999, 999.0, 999.9, 999.99, 999.999)
_DEADLINE_JITTER_S = 0.02  # a program notices its deadline up to a frame late
_SESSION = ["participant", "setup", "session"]


@dataclass(frozen=True)
class Sessions:
    """A study's trials and traces, with the number of each trial's session."""

    trials: pd.DataFrame
    traces: Traces
    number: "pd.Series[int]"

    def grouped(self, per_trial: Any) -> "SeriesGroupBy[Any, Any]":
        """Group one value for each trial by session."""
        return pd.Series(per_trial, self.trials.index).groupby(self.number)


def _below_chance(sessions: Sessions) -> "pd.Series[str]":
    correct = sessions.grouped(sessions.trials["correct"].astype(float))
    share, n = correct.mean(), correct.count()
    z = (share - 0.5) / (0.5 / np.sqrt(n))  # against guessing between two answers
    return share[(z < -2.4) & (share < 1 / 3)].map("{:.0%} correct".format)


def _other_unit_of_time(sessions: Sessions) -> "pd.Series[str]":
    median_s = sessions.grouped(sessions.trials["rt_s"]).median().dropna()
    return median_s[~median_s.between(*PLAUSIBLE_MEDIAN_RT_S)].map("typically {:g} s".format)


def _at_a_deadline(trials: pd.DataFrame) -> "pd.Series[bool]":
    """Flag the longest times, if they recur exactly, or within a frame on trials all wrong."""
    rt_s = trials["rt_s"]
    exact, near = rt_s == rt_s.max(), rt_s >= rt_s.max() - _DEADLINE_JITTER_S
    all_wrong = not trials["correct"][near].fillna(False).any()
    longest = near if all_wrong else exact
    others = rt_s[~longest].dropna()
    recurs = len(others) >= 5 and longest.sum() >= round(3 * len(others) / others.nunique())
    return pd.Series(longest & recurs, dtype=bool)


def _unmarked_time_outs(sessions: Sessions) -> "pd.Series[str]":
    """Find times at a deadline, and times of all nines that are the longest or recur."""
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
    counts, longest_s = times_s.count(), times_s.max()
    seen = {n: f"{counted(counts[n], 'trial')} of {longest_s[n]:g} s" for n in counts.index}
    return pd.Series(seen, dtype=object)[counts > 0]


def _slow_sampling(sessions: Sessions) -> "pd.Series[str]":
    traces = sessions.traces
    n_steps = np.clip(traces.lengths - 1, 0, _STEPS_TO_JUDGE_BY)
    samples = counting_from(
        starts_of(traces.lengths) + (traces.lengths - n_steps - 1) // 2, n_steps
    )
    steps_s = traces.time_s[samples + 1] - traces.time_s[samples]
    steps = pd.Series(steps_s, np.repeat(sessions.number.to_numpy(), n_steps))[steps_s > 0]
    enough = sessions.grouped(traces.lengths).max() >= _FEWEST_SAMPLES_FOR_A_RATE
    rate_hz = (1 / steps.groupby(level=0).median()).where(enough).round(3)
    slow_hz = rate_hz[rate_hz < SLOWEST_GOOD_RATE_HZ]
    return slow_hz.map("{0:.0f} Hz, only about {0:.0f} samples a second".format)


def _hardly_moving(sessions: Sessions) -> "pd.Series[str]":
    """Find traces that stay within what a few turns in radians would span."""
    traces = sessions.traces
    range_deg = sessions.grouped(trace_checks.range_deg(traces)).max()
    logged = sessions.grouped(traces.lengths).sum() >= _FEWEST_SAMPLES_FOR_A_RATE
    n_traces = sessions.grouped(sessions.trials["has_trace"]).sum()
    # Where only movement is logged, one short session without any is no surprise.
    whole = pd.Series(traces.lengths).groupby(sessions.trials["participant"]).transform("sum") == 0
    silent = sessions.grouped(whole).all() & (n_traces >= _FEWEST_STILL_TRIALS)
    return range_deg[(logged | silent) & (range_deg < _RADIANS_SPAN)].map("at most {:.2g}°".format)


def _drifting(sessions: Sessions) -> "pd.Series[str]":
    drift = trace_checks.drift_deg_s(sessions.traces, sessions.trials["rt_s"].to_numpy())
    drift_deg_s = sessions.grouped(drift).median()
    return drift_deg_s[drift_deg_s > 0].map("{:.0f}°/s".format)


def _coarse_clock(sessions: Sessions) -> "pd.Series[str]":
    share = sessions.grouped(trace_checks.has_coarse_clock(sessions.traces)).mean()
    return share[share >= 0.25].map("{:.0%} of trials".format)


# For each kind of warning: its check, what is wrong, and the remedy.
_CHECKS: dict[str, tuple[Callable[[Sessions], "pd.Series[str]"], str, str]] = {
    "below_chance": (
        _below_chance,
        "accuracy is far below chance",
        "Check whether the buttons were swapped, or the layout's true and false values",
    ),
    "rt_unit": (
        _other_unit_of_time,
        "the response times look like another unit",
        "Give all participants' times in one unit, and state it under [units] in a layout file",
    ),
    "unmarked_time_outs": (
        _unmarked_time_outs,
        "a response time looks like a deadline or a code for no answer",
        "If it is, list it as the file spells it under [time_outs] in a layout file: rt = [9999]",
    ),
    "slow_sampling": (
        _slow_sampling,
        "the samples were logged slowly",
        "Onsets will be coarse, and brief actions may be missed",
    ),
    "hardly_moving": (
        _hardly_moving,
        "the tracker never moves, or its angles are not degrees,",
        'Check which object was logged. For radians, write angle = "rad" under [units] in a '
        "layout file. One part of a quaternion is no angle: name all four under [columns]",
    ),
    "drift": (
        _drifting,
        "the object never rests, but drifts one way,",
        "That shifts onsets, amplitudes and residuals. Check the tracker, or the stick's dead zone",
    ),
    "coarse_clock": (
        _coarse_clock,
        "the clock is too coarse, with only hundredths of a second,",
        "Speeds then jump from frame to frame, which can make false actions. Smooth over 0.05 s, "
        "and log time with more digits: a 32-bit float loses them after three hours",
    ),
}


def _labels(sessions: Sessions) -> "pd.Series[str]":
    """Name each session's participant, with the setup and session where they have several."""
    keys = sessions.trials[_SESSION].groupby(sessions.number).first()
    labels = keys["participant"].map(quoted)
    for name in _SESSION[1:]:
        several = keys.groupby("participant")[name].transform("nunique") > 1
        labels = labels.where(~several, labels + f" in {name} " + keys[name].map(quoted))
    return labels


def warn_of_implausible(trials: pd.DataFrame, traces: Traces, findings: Findings) -> None:
    """Give one warning for each check that fails, naming the participants who fail it."""
    sessions = Sessions(trials, traces, trials.groupby(_SESSION, sort=False).ngroup())
    for kind, (check, what, remedy) in _CHECKS.items():
        is_said = any(warning.kind == kind for warning in findings.warnings)  # by a reader
        if len(trials) and not is_said and len(seen := check(sessions)):
            labels = _labels(sessions)[seen.index]
            who = roll_call([f"{name} ({text})" for name, text in zip(labels, seen, strict=True)])
            findings.warn(f"{what} for participant {who}", remedy, kind=kind)
