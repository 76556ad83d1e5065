"""Times for an agent's actions: a clock with three phases, or the paper's fixed time per action."""

from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np
import scipy.optimize

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.traces import MAX_TRIAL_S
from vrbehavior.errors import check_range
from vrbehavior.modeling.agent import Columns


def nonnegative_fit(y: Floats, *xs: Floats) -> list[float]:
    """Return the least-squares intercept and slopes, none below 0. All are 0 without a point."""
    known = ~np.isnan(sum(xs, y))
    if not known.any():
        return [0.0] * (1 + len(xs))
    terms = [np.ones(known.sum()), *(x[known] * (np.ptp(x[known]) > 1e-6) for x in xs)]
    return [float(value) for value in scipy.optimize.nnls(np.column_stack(terms), y[known])[0]]


def rests(people: TrialArrays) -> tuple[Integers, Floats]:
    """Return the trial and the length of each rest between two actions."""
    within = np.diff(people.trial_of_action) == 0
    rest_s = people.actions["onset_s"][1:] - people.actions["offset_s"][:-1]
    return people.trial_of_action[1:][within], rest_s[within].clip(0)


def mean_and_spread(times_s: Floats) -> tuple[float, float]:
    """Return the mean and sigma of the log-normal distribution that matches ``times_s``.

    For their mean m and variance v, sigma = sqrt(ln(1 + v / m²)).
    """
    times_s = times_s[~np.isnan(times_s)]
    if not times_s.any():
        return 0.0, 0.0
    return float(times_s.mean()), float(np.sqrt(np.log1p(times_s.var() / times_s.mean() ** 2)))


def _draw(mean_s: Floats, spread: float, rng: np.random.Generator) -> Floats:
    return mean_s * rng.lognormal(-(spread**2) / 2, spread, len(mean_s))


@dataclass(frozen=True, kw_only=True)
class Clock:
    """How long the corrective agent takes. No parameter belongs to one disparity.

    It plans, moves for ``movement_s`` plus ``movement_s_per_deg`` times the amplitude, rests
    between movements, and decides. A trial without an action takes ``unaided_s`` plus
    ``unaided_s_per_deg`` times the disparity. Each wait is log-normal, with the mean given and
    with its ``spread`` as the SD of its logarithm.
    """

    planning_s: float = 1.76
    planning_spread: float = 0.64
    movement_s: float = 0.03
    movement_s_per_deg: float = 0.003
    rest_s: float = 0.67
    rest_spread: float = 0.7
    decision_s: float = 1.13
    decision_spread: float = 0.62
    unaided_s: float = 2.12
    unaided_s_per_deg: float = 0.014
    unaided_spread: float = 0.48

    signed: ClassVar[tuple[str, ...]] = ()  # the parameters that may be negative

    def __post_init__(self) -> None:
        for field in fields(self):
            least = -MAX_TRIAL_S if field.name in self.signed else 0
            check_range(field.name, getattr(self, field.name), least, MAX_TRIAL_S, "")


def fit_clock(people: TrialArrays, disparity_deg: Floats, counted: Flags) -> Clock | None:
    """Fit each part of a clock to its times in the ``counted`` trials. None without phases."""
    names = ("planning_s", "decision_s", "rt_s", "n_actions")
    planning_s, decision_s, rt_s, n_actions = (people.measure(name)[counted] for name in names)
    if np.isnan(decision_s).all():
        return None
    kept = counted[people.trial_of_action]
    onset_s, offset_s = people.actions["onset_s"][kept], people.actions["offset_s"][kept]
    rest_trial, rest_s = rests(people)
    rest_s = rest_s[counted[rest_trial]]
    values: dict[str, float] = {}
    for name, times_s in {"planning": planning_s, "rest": rest_s, "decision": decision_s}.items():
        values[f"{name}_s"], values[f"{name}_spread"] = mean_and_spread(times_s)
    values["movement_s"], values["movement_s_per_deg"] = nonnegative_fit(
        offset_s - onset_s, np.abs(people.actions["amplitude_deg"][kept])
    )
    still = (n_actions == 0) & (rt_s > 0)
    still_deg, still_s = disparity_deg[counted][still], rt_s[still]
    base_s, slope = nonnegative_fit(still_s, still_deg)
    if not still.any():  # people who always act show only how long they plan and decide
        base_s = values["planning_s"] + values["decision_s"]
    spread = mean_and_spread(still_s / np.maximum(base_s + slope * still_deg, 1e-3))[1]
    return Clock(**values, unaided_s=base_s, unaided_s_per_deg=slope, unaided_spread=spread)


def add_times(
    clock: Clock, responses: Columns, actions: Columns, angle_deg: Floats, rng: np.random.Generator
) -> tuple[Columns, Columns]:
    """Return responses with ``rt_s``, and actions with ``onset_s`` and ``offset_s``."""
    waits = ("planning", "rest", "decision")
    means_s = {kind: np.full(len(angle_deg), getattr(clock, f"{kind}_s")) for kind in waits}
    means_s["unaided"] = clock.unaided_s + clock.unaided_s_per_deg * angle_deg
    return draw_times(clock, responses, actions, means_s, rng)


def draw_times(
    clock: Clock,
    responses: Columns,
    actions: Columns,
    means_s: dict[str, Floats],
    rng: np.random.Generator,
    least_s: tuple[float, float] = (0, 0),
    movement_spread: float = 0,
) -> tuple[Columns, Columns]:
    """Do as ``add_times`` does, given each trial's mean time for each kind of wait.

    ``least_s`` is added to planning, and to a trial without an action.
    """
    trial, n_trials = actions["stimulus"], len(means_s["unaided"])
    is_first = np.diff(trial, prepend=-1) > 0
    rest_s = _draw(means_s["rest"][trial], clock.rest_spread, rng)
    planning_s = least_s[0] + _draw(means_s["planning"][trial], clock.planning_spread, rng)
    duration_s = clock.movement_s + clock.movement_s_per_deg * np.abs(actions["amplitude_deg"])
    if movement_spread:
        duration_s = _draw(duration_s, movement_spread, rng)
    step_s = np.where(is_first, planning_s, rest_s) + duration_s
    total_s = np.bincount(trial, step_s, n_trials)
    offset_s = (np.cumsum(step_s) - (np.cumsum(total_s) - total_s)[trial]).clip(0, total_s[trial])
    decision_s = _draw(means_s["decision"], clock.decision_spread, rng)
    rt_s = least_s[1] + _draw(means_s["unaided"], clock.unaided_spread, rng)
    rt_s[trial] = (total_s + decision_s)[trial]
    times = {"onset_s": (offset_s - duration_s).clip(0), "offset_s": offset_s}
    return responses | {"rt_s": rt_s}, actions | times
