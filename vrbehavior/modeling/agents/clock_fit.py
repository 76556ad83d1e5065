"""Fit a ``Clock`` to people's times, by their exact likelihood given the actions."""

from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.optimize

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.modeling.agent import column
from vrbehavior.modeling.agents import loads
from vrbehavior.modeling.agents.clock import Clock, Effort, Terms, mean_s, pace_power
from vrbehavior.modeling.fitting.estimates import Estimates
from vrbehavior.modeling.fitting.pooling import pooled_estimates
from vrbehavior.modeling.fitting.problems import Problem, context_of
from vrbehavior.modeling.likelihood.parts import Observed
from vrbehavior.stats.grouping.tables import Row

# What is fitted of a clock without doubt or pace.
PHASE_PARAMETERS = ["planning_s", "planning_spread", "rest_s", "rest_spread"]
PHASE_PARAMETERS += ["movement_s", "movement_s_per_deg", "movement_spread"]
PHASE_PARAMETERS += ["decision_s", "decision_spread", "unaided_s", "unaided_s_per_deg"]
PHASE_PARAMETERS += ["unaided_spread"]

_FEWEST_FOR_A_SLOPE = 4  # participants
_SHORTEST_S = 0.01
# A wait's fixed part is below this share of its first percentile. The few waits that are shorter
# still are taken as anticipations, since one of them would otherwise set that part.
_MOST_FIXED_SHARE = 0.9
_PACE_RANGES = {  # the lower bound, the start of the search, and the upper bound
    "pace_spread": (0, 0.3, 1.5),
    "pace_per_readiness": (-2, 0, 2),
    "later_pace_power": (0, 1, 2),
}


class Waits(NamedTuple):
    """One kind of people's times: whose each is, how long, and the terms of its mean."""

    person: Integers
    time_s: Floats
    terms: Terms
    term_sds: Terms  # how far a term is uncertain, as the angle turned in the head is
    loads: Terms


def nonnegative_fit(y: Floats, *xs: Floats) -> list[float]:
    """Return the least-squares intercept and slopes, none below 0. All are 0 without a point."""
    known = ~np.isnan(sum(xs, y))
    if not known.any():
        return [0.0] * (1 + len(xs))
    terms = [np.ones(known.sum()), *(x[known] * (np.ptp(x[known]) > 1e-6) for x in xs)]
    return [float(value) for value in scipy.optimize.nnls(np.column_stack(terms), y[known])[0]]


def waits_of(observed: Observed, effort: Effort) -> dict[str, Waits]:
    """Return each kind of time in the observed trials, the durations of the actions too."""
    people, every = observed.arrays, np.arange(len(observed))
    trial = observed.stimuli.index.get_indexer(pd.Index(people.trial_of_action))
    onset_s, offset_s, amplitude_deg = (
        people.actions[name][trial >= 0] for name in ("onset_s", "offset_s", "amplitude_deg")
    )
    trial, rt_s = trial[trial >= 0], np.exp(observed.outcomes["time"])
    found = {
        "planning": (every, people.measure("planning_s")[observed.stimuli.index]),
        "rest": (trial[1:], np.where(np.diff(trial) == 0, onset_s[1:] - offset_s[:-1], np.nan)),
        "decision": (every, people.measure("decision_s")[observed.stimuli.index]),
        "unaided": (every, np.where(observed.outcomes["n_actions"] == 0, rt_s, np.nan)),
        "no_stick": (every, np.where(effort.has_stick, np.nan, rt_s)),
        "movement": (trial, offset_s - onset_s),
    }
    terms = effort.terms()
    further = effort._replace(imagined_deg=effort.imagined_deg + effort.imagined_sd_deg).terms()
    waits = {}
    for kind, (of_time, time_s) in found.items():
        own, sds = {"movement_s": np.ones(len(trial)), "movement_s_per_deg": abs(amplitude_deg)}, {}
        if kind != "movement":
            own = {name: x[of_time] for name, x in terms[kind].items()}
            sds = {name: x[of_time] - own[name] for name, x in further[kind].items()}
        kept = (time_s > _SHORTEST_S) & ~np.isnan(rt_s[of_time] + sum(own.values()))
        kept &= effort.has_stick[of_time] != (kind == "no_stick")  # a choice may have a trace
        if kept.any():
            own, sds = (
                {n: x[kept] for n, x in of.items() if x[kept].max() > 1e-3} for of in (own, sds)
            )
            given = {} if kind == "movement" else effort.loads
            given = {name: x[of_time[kept]] for name, x in given.items()}
            waits[kind] = Waits(observed.person[of_time[kept]], time_s[kept], own, sds, given)
    return waits


def _setting(kind: str, pattern: str) -> str:
    """Return the name of a kind's parameter. Trials with no stick share those of ``unaided``."""
    return pattern.format(kind.replace("no_stick", "unaided"))


def _sums(clock: Clock, waits: dict[str, Waits], log_pace: Floats) -> Floats:
    """Return Σk²/v, Σke/v and Σ(e²/v + ln v + 2 ln t) for each person.

    Less its fixed part, a time t is log-normal. Its logarithm has the variance v, and lies e above
    what is expected at ``log_pace``, which it follows to the power k.
    """
    sums = np.zeros((3, len(log_pace)))
    for kind, own in waits.items():
        least_s = getattr(clock, _setting(kind, "least_{}_s"), 0)
        log_s = np.log(np.maximum(own.time_s - least_s, _SHORTEST_S))
        mean = np.maximum(mean_s(clock, own.terms, own.loads), _SHORTEST_S / 10)
        v = np.full(len(mean), max(getattr(clock, _setting(kind, "{}_spread")), 0.01) ** 2)
        if own.term_sds:
            v += np.log1p(np.square(mean_s(clock, own.term_sds, own.loads) / mean))
        k = pace_power(clock, kind)
        e = log_s - np.log(mean) + v / 2 - k * log_pace[own.person]
        for row, terms in enumerate((k**2 / v, k * e / v, e**2 / v + np.log(v) + 2 * log_s)):
            sums[row] += np.bincount(own.person, terms, len(log_pace))
    return sums


def estimated_paces(clock: Clock, waits: dict[str, Waits], n_people: int) -> Floats:
    """Return each person's pace, drawn toward the others'. It is NaN without times."""
    precision, pull, _ = _sums(clock, waits, np.zeros(n_people))
    variances = 1 / np.where(precision > 0, precision, np.nan)
    return np.exp(pooled_estimates(pull * variances, variances, widest_sd=2))


def _ranges(waits: dict[str, Waits]) -> dict[str, tuple[float, float, float]]:
    """Return each parameter's lower bound, start and upper bound, on the scale of these times."""
    ranges = {}
    for kind, own in reversed(waits.items()):
        usual_s, spread = float(own.time_s.mean()), float(np.log(own.time_s).std())
        for name, x in own.terms.items():
            alone = usual_s / float(x.mean())  # if this term were all of the mean
            ranges[name] = (0.0, alone / (len(own.terms) + 0.2), 3 * alone)
        ranges[_setting(kind, "{}_spread")] = (0.0, float(np.clip(spread, 0.1, 1.5)), 2.0)
        for name, (low, high) in loads.ranges_of(Clock, "time", own.loads).items():
            ranges[name] = (low, 0.0, high)
    return ranges


def _fitted(
    clock: Clock,
    waits: dict[str, Waits],
    ranges: dict[str, tuple[float, float, float]],
    readiness: Floats,
    context: Row,
) -> tuple[Clock, Estimates]:
    def of_people(clock: Clock) -> Floats:
        """Integrate each person's pace out, which is normal on a log scale."""
        precision, pull, misfit = _sums(clock, waits, clock.pace_per_readiness * readiness)
        ratio = clock.pace_spread**2 * precision
        explained = clock.pace_spread**2 * pull**2 / (1 + ratio)
        return np.asarray((explained - np.log1p(ratio) - misfit) / 2)

    if not waits:
        return clock, {}
    low, start, high = np.array(list(ranges.values())).T
    bounds = {name: (least, most) for name, (least, _, most) in ranges.items()}
    problem = Problem.exact(clock, bounds, of_people, np.arange(len(readiness)))
    return problem.solve(((start - low) / (high - low))[None], context)


def _with_movements(
    clock: Clock, waits: dict[str, Waits], n_people: int, context: Row
) -> tuple[Clock, Estimates]:
    """Fit the durations of the actions, which share no parameter with the waits."""
    own = {kind: times for kind, times in waits.items() if kind == "movement"}
    return _fitted(clock, own, _ranges(own), np.zeros(n_people), context)


def fit_phases(clock: Clock | None, observed: Observed) -> tuple[Clock | None, Estimates]:
    """Return a clock without doubt or pace, and its rows. It is None if there are no phases."""
    n_people, context = observed.person.max() + 1, context_of(observed)
    disparity_deg = column(observed.stimuli, "disparity_deg")
    waits = waits_of(
        observed, Effort(0 * disparity_deg, disparity_deg, np.ones(len(observed), bool))
    )
    if "decision" not in waits:
        return None, {}
    plain, of_movements = _with_movements(Clock(), waits, n_people, context)
    waits.pop("movement", None)
    plain, estimates = _fitted(plain, waits, _ranges(waits), np.zeros(n_people), context)
    # Every setting is replaced, but a user's subclass of the clock stays one.
    settings = asdict(plain) | {"no_stick_s_per_deg": plain.unaided_s_per_deg}
    return replace(clock or Clock(), **settings), estimates | of_movements


def fit_with_paces(
    clock: Clock, waits: dict[str, Waits], readiness: Floats, context: Row
) -> tuple[Clock | None, Estimates]:
    """Fit every parameter that these waits bear on, and how people differ. None without times."""
    if not waits.keys() & {"decision", "unaided", "no_stick"}:
        return None, {}
    clock, of_movements = _with_movements(clock, waits, len(readiness), context)
    waits = {kind: times for kind, times in waits.items() if kind != "movement"}
    ranges = _ranges(waits)
    for kinds in (["planning"], ["unaided", "no_stick"]):
        if kinds := [kind for kind in kinds if kind in waits]:
            times_s = np.concatenate([waits[kind].time_s for kind in kinds])
            most_s = _MOST_FIXED_SHARE * float(np.quantile(times_s, 0.01))
            ranges[_setting(kinds[0], "least_{}_s")] = (0, most_s / 2, most_s)
            waits |= {kind: _longer_than(waits[kind], most_s + _SHORTEST_S) for kind in kinds}
    readiness, enough = np.nan_to_num(readiness), len(readiness) >= _FEWEST_FOR_A_SLOPE
    is_free = {
        "pace_spread": len(readiness) > 1,
        "pace_per_readiness": enough and np.ptp(readiness) > 0.1,
        "later_pace_power": enough and "decision" in waits,
    }
    ranges |= {name: limits for name, limits in _PACE_RANGES.items() if is_free[name]}
    clock = replace(clock, pace=1.0, pace_spread=0.0, pace_per_readiness=0.0)
    clock, estimates = _fitted(clock, waits, ranges, readiness, context)
    return clock, estimates | of_movements


def _longer_than(waits: Waits, least_s: float) -> Waits:
    kept = waits.time_s > least_s
    by_name = ({name: x[kept] for name, x in of.items()} for of in waits[2:])
    return Waits(waits.person[kept], waits.time_s[kept], *by_name)
