"""Fit a ``Clock`` to people's times: by its phases alone, or with doubt and each person's pace."""

from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
import scipy.optimize

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agent import column
from vrbehavior.modeling.agents.clock import Clock, Effort, Terms, mean_s, pace_power

# What ``fit_phases`` fits.
PHASE_PARAMETERS = ["planning_s", "planning_spread", "movement_s", "movement_s_per_deg"]
PHASE_PARAMETERS += ["rest_s", "rest_spread", "decision_s", "decision_spread"]
PHASE_PARAMETERS += ["unaided_s", "unaided_s_per_deg", "unaided_spread"]

_FEWEST_FOR_A_SLOPE = 4  # participants
_LEAST_SHARE = 0.75  # of the first percentile of a wait, which is taken as its fixed part


class Waits(NamedTuple):
    """One kind of people's waits: each one's trial, its time, and the terms of its mean."""

    trial: Integers
    time_s: Floats
    terms: Terms


def nonnegative_fit(y: Floats, *xs: Floats) -> list[float]:
    """Return the least-squares intercept and slopes, none below 0. All are 0 without a point."""
    known = ~np.isnan(sum(xs, y))
    if not known.any():
        return [0.0] * (1 + len(xs))
    terms = [np.ones(known.sum()), *(x[known] * (np.ptp(x[known]) > 1e-6) for x in xs)]
    return [float(value) for value in scipy.optimize.nnls(np.column_stack(terms), y[known])[0]]


def _rests(people: TrialArrays) -> tuple[Integers, Floats]:
    """Return the trial and the length of each rest between two actions."""
    within = np.diff(people.trial_of_action) == 0
    rest_s = people.actions["onset_s"][1:] - people.actions["offset_s"][:-1]
    return people.trial_of_action[1:][within], rest_s[within].clip(0)


def _mean_and_spread(times_s: Floats) -> tuple[float, float]:
    """Return the mean and sigma of the log-normal distribution that matches ``times_s``.

    For their mean m and variance v, sigma = sqrt(ln(1 + v / m²)).
    """
    times_s = times_s[~np.isnan(times_s)]
    if not times_s.any():
        return 0.0, 0.0
    return float(times_s.mean()), float(np.sqrt(np.log1p(times_s.var() / times_s.mean() ** 2)))


def _line(time_s: Floats, angle_deg: Floats) -> tuple[float, float, float]:
    """Return the intercept and slope of times on angles, and the times' spread about that line."""
    base_s, slope = nonnegative_fit(time_s, angle_deg)
    return base_s, slope, _mean_and_spread(time_s / np.maximum(base_s + slope * angle_deg, 1e-3))[1]


def _movements(people: TrialArrays) -> tuple[Floats, Floats]:
    """Return each action's duration and size."""
    actions = people.actions
    return actions["offset_s"] - actions["onset_s"], np.abs(actions["amplitude_deg"])


def fit_phases(clock: Clock | None, behavior: Behavior, subset: str) -> Clock | None:
    """Return a clock without doubt or pace, fitted phase by phase. None if there are no phases."""
    task, people = fitting.task_and_people(behavior, subset)
    counted = task.scored(people.measure("correct"))
    names = ("planning_s", "decision_s", "rt_s", "n_actions")
    planning_s, decision_s, rt_s, n_actions = (people.measure(name)[counted] for name in names)
    if np.isnan(decision_s).all():
        return None
    rest_trial, rest_s = _rests(people)
    waits_s = {"planning": planning_s, "rest": rest_s[counted[rest_trial]], "decision": decision_s}
    values: dict[str, float] = {}
    for name, times_s in waits_s.items():
        values[f"{name}_s"], values[f"{name}_spread"] = _mean_and_spread(times_s)
    movements = (x[counted[people.trial_of_action]] for x in _movements(people))
    values["movement_s"], values["movement_s_per_deg"] = nonnegative_fit(*movements)
    still = (n_actions == 0) & (rt_s > 0)
    disparity_deg = column(task.stimuli, "disparity_deg")[counted]
    base_s, slope, spread = _line(rt_s[still], disparity_deg[still])
    if not still.any():  # people who always act show only how long they plan and decide
        base_s = values["planning_s"] + values["decision_s"]
    values |= {"unaided_s": base_s, "unaided_s_per_deg": slope, "unaided_spread": spread}
    # Every setting is replaced, but a user's subclass of the clock stays one.
    return replace(clock or Clock(), **asdict(Clock(**values, no_stick_s_per_deg=slope)))


def waits_of(people: TrialArrays, effort: Effort) -> dict[str, Waits]:
    """Return people's waits of each kind."""
    rt_s, every = people.measure("rt_s"), np.arange(len(effort.doubt))
    found = {
        "planning": (every, people.measure("planning_s")),
        "rest": _rests(people),
        "decision": (every, people.measure("decision_s")),
        "unaided": (every, np.where(people.measure("n_actions") == 0, rt_s, np.nan)),
        "no_stick": (every, np.where(effort.has_stick, np.nan, rt_s)),
    }
    waits = {}
    for kind, terms in effort.terms().items():
        trial, time_s = found[kind]
        trial, time_s = trial[time_s > 0], time_s[time_s > 0]
        if len(trial):
            waits[kind] = Waits(trial, time_s, {name: x[trial] for name, x in terms.items()})
    return waits


def _varying_s(clock: Clock, kind: str, waits: Waits) -> Floats:
    """Return the waits without their fixed part."""
    least_s = getattr(clock, f"least_{kind.replace('no_stick', 'unaided')}_s", 0)
    return np.maximum(waits.time_s - least_s, 0.05)


def _log_ratios(clock: Clock, kind: str, waits: Waits) -> Floats:
    return np.log(_varying_s(clock, kind, waits) / np.maximum(mean_s(clock, waits.terms), 1e-3))


def estimated_paces(clock: Clock, waits: dict[str, Waits], person: Integers) -> Floats:
    """Return each person's likeliest pace, or NaN without times.

    For a wait of spread s, ln(time / mean) + s² / 2 is normal about k ln(pace), where k is the
    pace's power. So it weighs k / s².
    """
    sums, weights = np.zeros((2, person.max() + 1))
    for kind, own in waits.items():
        s = max(getattr(clock, f"{kind}_spread", clock.unaided_spread), 0.05)
        k = pace_power(clock, kind)
        who, deviation = person[own.trial], _log_ratios(clock, kind, own) + s**2 / 2
        sums += np.bincount(who, deviation, len(sums)) * k / s**2
        weights += np.bincount(who, minlength=len(sums)) * (k / s) ** 2
    return np.asarray(np.exp(sums / np.where(weights > 0, weights, np.nan)))


def _with_means(clock: Clock, kind: str, waits: Waits, pace: Floats) -> Clock:
    _, *slopes = waits.terms.values()
    fitted = nonnegative_fit(_varying_s(clock, kind, waits) / pace, *slopes)
    return replace(clock, **dict(zip(waits.terms, fitted, strict=True)))


def _slope(x: Floats, y: Floats, otherwise: float) -> float:
    has_slope = len(np.unique(x)) >= _FEWEST_FOR_A_SLOPE and np.ptp(x) > 0.1
    return float(np.polyfit(x, y, 1)[0].clip(-5, 5)) if has_slope else otherwise


def fit_with_stick(
    clock: Clock, people: TrialArrays, effort: Effort, person: Integers, readiness: Floats
) -> Clock | None:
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
            x = x * pace_power(clock, kind)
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
    duration_s, size_deg = _movements(people)
    if not (duration_s > 0).any():
        return clock
    base_s, per_deg, spread = _line(duration_s, size_deg)
    return replace(clock, movement_s=base_s, movement_s_per_deg=per_deg, movement_spread=spread)


def fit_without_stick(
    clock: Clock, people: TrialArrays, effort: Effort, readiness_spread: float
) -> Clock:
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
