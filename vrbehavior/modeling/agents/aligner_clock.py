"""The aligners' clock, in which doubt and imagined turns take time and people differ in pace."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
import scipy.optimize

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data.measures import TrialArrays
from vrbehavior.modeling.agent import Columns
from vrbehavior.modeling.agents import clocks

_FEWEST_FOR_A_SLOPE = 4  # participants
_LATER = ("rest", "decision")
_LEAST_SHARE = 0.75  # of the first percentile of a wait, which is taken as its fixed part


@dataclass(frozen=True, kw_only=True)
class AlignerClock(clocks.Clock):
    """How long an aligner takes: a ``Clock`` whose waits are multiplied by a participant's pace.

    Doubt, from 0 to 1, adds ``planning_doubt_s`` to planning and ``unaided_doubt_s`` to a trial
    without an action, whose angle is the one that the agent imagines. With no stick,
    ``no_stick_s_per_deg`` and ``no_stick_doubt_s`` take the place of the unaided ones. The
    logarithm of a participant's pace has the mean ln(``pace``) + ``pace_per_readiness`` times
    their readiness above the mean, and the SD ``pace_spread``. Rests and decisions are multiplied
    by the pace to the power ``later_pace_power``. ``least_planning_s`` and ``least_unaided_s`` are
    added to those two waits, and depend on neither pace nor chance.
    """

    planning_s: float = 1.41
    planning_spread: float = 0.56
    movement_s: float = 0.033
    movement_s_per_deg: float = 0.003
    rest_s: float = 0.71
    rest_spread: float = 0.66
    decision_s: float = 1.23
    decision_spread: float = 0.61
    unaided_s: float = 1.06
    unaided_s_per_deg: float = 0.0075
    unaided_spread: float = 0.6
    least_planning_s: float = 0.36
    least_unaided_s: float = 0.82
    later_pace_power: float = 0.52
    planning_doubt_s: float = 0.23
    movement_spread: float = 0.17
    unaided_doubt_s: float = 1.16
    no_stick_s_per_deg: float = 0.016
    no_stick_doubt_s: float = 0.82
    pace: float = 1.0
    pace_spread: float = 0.42
    pace_per_readiness: float = -0.51

    signed: ClassVar[tuple[str, ...]] = ("pace_per_readiness",)


class Effort(NamedTuple):
    """What sets each trial's times."""

    doubt: Floats
    imagined_deg: Floats
    has_stick: Flags


class Waits(NamedTuple):
    """One kind of people's waits: each one's trial, its time, and the terms of its mean."""

    trial: Integers
    time_s: Floats
    terms: dict[str, Floats]  # by the name of the parameter that multiplies each


def _terms(effort: Effort) -> dict[str, dict[str, Floats]]:
    one = np.ones(len(effort.doubt))
    in_the_head = {"s_per_deg": effort.imagined_deg, "doubt_s": effort.doubt}
    unaided = {"s": one} | in_the_head | {"s_per_deg": effort.imagined_deg * (1 - effort.doubt)}
    kinds = {"planning": {"s": one, "doubt_s": effort.doubt}, "rest": {"s": one}}
    kinds |= {"decision": {"s": one}, "unaided": unaided, "no_stick": in_the_head}
    named = {kind: {f"{kind}_{end}": x for end, x in own.items()} for kind, own in kinds.items()}
    return named | {"no_stick": {"unaided_s": one} | named["no_stick"]}


def _mean_s(clock: AlignerClock, terms: dict[str, Floats]) -> Floats:
    return np.asarray(sum(getattr(clock, name) * x for name, x in terms.items()))


def _least_s(clock: AlignerClock, kind: str) -> float:
    return float(getattr(clock, f"least_{kind.replace('no_stick', 'unaided')}_s", 0))


def _power(clock: AlignerClock, kind: str) -> float:
    return clock.later_pace_power if kind in _LATER else 1.0


def paces(clock: AlignerClock, readiness: Floats, z: Floats) -> Floats:
    """Return the paces for readiness above the mean, and standard normal deviates ``z``."""
    return clock.pace * np.exp(clock.pace_per_readiness * readiness + clock.pace_spread * z)


def add_times(
    clock: AlignerClock,
    responses: Columns,
    actions: Columns,
    effort: Effort,
    pace: Floats,
    rng: np.random.Generator,
) -> tuple[Columns, Columns]:
    """Return responses with ``rt_s``, and actions with ``onset_s`` and ``offset_s``."""
    means_s = {
        kind: pace ** _power(clock, kind) * _mean_s(clock, terms)
        for kind, terms in _terms(effort).items()
    }
    means_s["unaided"] = np.where(effort.has_stick, means_s["unaided"], means_s["no_stick"])
    least_s = (clock.least_planning_s, clock.least_unaided_s)
    return clocks.draw_times(
        clock, responses, actions, means_s, rng, least_s, clock.movement_spread
    )


def waits_of(people: TrialArrays, effort: Effort) -> dict[str, Waits]:
    """Return people's waits of each kind."""
    rt_s, every = people.measure("rt_s"), np.arange(len(effort.doubt))
    found = {
        "planning": (every, people.measure("planning_s")),
        "rest": clocks.rests(people),
        "decision": (every, people.measure("decision_s")),
        "unaided": (every, np.where(people.measure("n_actions") == 0, rt_s, np.nan)),
        "no_stick": (every, np.where(effort.has_stick, np.nan, rt_s)),
    }
    waits = {}
    for kind, terms in _terms(effort).items():
        trial, time_s = found[kind]
        trial, time_s = trial[time_s > 0], time_s[time_s > 0]
        if len(trial):
            waits[kind] = Waits(trial, time_s, {name: x[trial] for name, x in terms.items()})
    return waits


def _varying_s(clock: AlignerClock, kind: str, waits: Waits) -> Floats:
    return np.maximum(waits.time_s - _least_s(clock, kind), 0.05)


def _log_ratios(clock: AlignerClock, kind: str, waits: Waits) -> Floats:
    return np.log(_varying_s(clock, kind, waits) / np.maximum(_mean_s(clock, waits.terms), 1e-3))


def estimated_paces(clock: AlignerClock, waits: dict[str, Waits], person: Integers) -> Floats:
    """Return each person's likeliest pace, or NaN without times.

    For a wait of spread s, ln(time / mean) + s² / 2 is normal about k ln(pace), where k is the
    pace's power. So it weighs k / s².
    """
    sums, weights = np.zeros((2, person.max() + 1))
    for kind, own in waits.items():
        s, k = (
            max(getattr(clock, f"{kind}_spread", clock.unaided_spread), 0.05),
            _power(clock, kind),
        )
        who, deviation = person[own.trial], _log_ratios(clock, kind, own) + s**2 / 2
        sums += np.bincount(who, deviation, len(sums)) * k / s**2
        weights += np.bincount(who, minlength=len(sums)) * (k / s) ** 2
    return np.asarray(np.exp(sums / np.where(weights > 0, weights, np.nan)))


def _with_means(clock: AlignerClock, kind: str, waits: Waits, pace: Floats | float) -> AlignerClock:
    _, *slopes = waits.terms.values()
    fitted = clocks.nonnegative_fit(_varying_s(clock, kind, waits) / pace, *slopes)
    return replace(clock, **dict(zip(waits.terms, fitted, strict=True)))


def _slope(x: Floats, y: Floats, otherwise: float) -> float:
    has_slope = len(np.unique(x)) >= _FEWEST_FOR_A_SLOPE and np.ptp(x) > 0.1
    return float(np.polyfit(x, y, 1)[0].clip(-5, 5)) if has_slope else otherwise


def fit_with_stick(
    clock: AlignerClock, people: TrialArrays, effort: Effort, person: Integers, readiness: Floats
) -> AlignerClock | None:
    """Fit the means and each person's pace in turn, then how paces vary. None without times."""
    waits, log_pace = waits_of(people, effort), np.zeros(len(readiness))
    if not waits.keys() & {"decision", "unaided"}:
        return None
    for kind in waits.keys() & {"planning", "unaided"}:
        least_s = _LEAST_SHARE * float(np.quantile(waits[kind].time_s, 0.01))
        clock = replace(clock, **{f"least_{kind}_s": least_s})
    clock = replace(clock, later_pace_power=1.0)
    for _ in range(4):
        for kind, own in waits.items():
            x = log_pace[person[own.trial]]
            if kind == "decision":
                power = _slope(x, _log_ratios(clock, kind, own), 1.0)
                clock = replace(clock, later_pace_power=max(power, 0))
            x = x * _power(clock, kind)
            clock = _with_means(clock, kind, own, np.exp(x))
            # This spread gives the log-normal distribution the times' mean logarithm too.
            spread = np.sqrt(max(-2 * (_log_ratios(clock, kind, own) - x).mean(), 0))
            clock = replace(clock, **{f"{kind}_spread": float(spread)})
        log_pace = np.log(estimated_paces(clock, waits, person))
        log_pace -= np.nanmean(log_pace)
    y, x = (values[~np.isnan(log_pace + readiness)] for values in (log_pace, readiness))
    slope = _slope(x, y, 0.0)
    spread = float(np.std(y - slope * x, ddof=1 + (slope != 0))) if len(x) > 1 else 0.0
    clock = replace(clock, pace=1.0, pace_per_readiness=slope, pace_spread=spread)
    size_deg = np.abs(people.actions["amplitude_deg"])
    duration_s = people.actions["offset_s"] - people.actions["onset_s"]
    if not (duration_s > 0).any():
        return clock
    base_s, per_deg = clocks.nonnegative_fit(duration_s, size_deg)
    spread = clocks.mean_and_spread(duration_s / np.maximum(base_s + per_deg * size_deg, 1e-3))[1]
    return replace(clock, movement_s=base_s, movement_s_per_deg=per_deg, movement_spread=spread)


def fit_without_stick(
    clock: AlignerClock, people: TrialArrays, effort: Effort, readiness_spread: float
) -> AlignerClock:
    """Fit the two parameters of trials with no stick to their mean times, if they have any."""
    waits = waits_of(people, effort).get("no_stick")
    if waits is None:
        return clock
    variance = clock.pace_spread**2 + (clock.pace_per_readiness * readiness_spread) ** 2
    mean_pace = clock.pace * float(np.exp(variance / 2))
    _, *names = waits.terms
    added_s = _varying_s(clock, "no_stick", waits) / mean_pace - clock.unaided_s
    fitted = scipy.optimize.nnls(np.column_stack([waits.terms[name] for name in names]), added_s)[0]
    return replace(clock, **dict(zip(names, fitted.tolist(), strict=True)))
