"""Times for an agent's actions: a clock with three phases, or the paper's fixed time per action."""

from dataclasses import dataclass, fields

import numpy as np
import scipy.optimize

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.traces import MAX_TRIAL_S
from vrbehavior.errors import check_range
from vrbehavior.modeling.agent import Columns


def nonnegative_line(x: Floats, y: Floats) -> tuple[float, float]:
    """Return the least-squares intercept and slope, neither below 0. Both are 0 without a point."""
    known = ~np.isnan(x + y)
    if not known.any():
        return 0.0, 0.0
    x, y = x[known], y[known]
    intercept, slope = scipy.optimize.nnls(np.column_stack([x * 0 + 1, x * (np.ptp(x) > 0)]), y)[0]
    return float(intercept), float(slope)


def _mean_and_spread(times_s: Floats) -> tuple[float, float]:
    """Return the mean and sigma of the log-normal distribution that matches ``times_s``.

    For their mean m and variance v, sigma = sqrt(ln(1 + v / m²)).
    """
    times_s = times_s[~np.isnan(times_s)]
    if not times_s.any():
        return 0.0, 0.0
    return float(times_s.mean()), float(np.sqrt(np.log1p(times_s.var() / times_s.mean() ** 2)))


def _draw(mean_s: float | Floats, spread: float, n: int, rng: np.random.Generator) -> Floats:
    return mean_s * rng.lognormal(-(spread**2) / 2, spread, n)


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

    def __post_init__(self) -> None:
        for field in fields(self):
            check_range(field.name, getattr(self, field.name), 0, MAX_TRIAL_S, "")


def fit_clock(people: TrialArrays, disparity_deg: Floats, counted: Flags) -> Clock | None:
    """Fit each part of a clock to its times in the ``counted`` trials. None without phases."""
    names = ("planning_s", "decision_s", "rt_s", "n_actions")
    planning_s, decision_s, rt_s, n_actions = (people.measure(name)[counted] for name in names)
    if np.isnan(decision_s).all():
        return None
    kept = counted[people.trial_of_action]
    onset_s, offset_s = people.actions["onset_s"][kept], people.actions["offset_s"][kept]
    rest_s = (onset_s[1:] - offset_s[:-1])[np.diff(people.trial_of_action[kept]) == 0].clip(0)
    values: dict[str, float] = {}
    for name, times_s in {"planning": planning_s, "rest": rest_s, "decision": decision_s}.items():
        values[f"{name}_s"], values[f"{name}_spread"] = _mean_and_spread(times_s)
    values["movement_s"], values["movement_s_per_deg"] = nonnegative_line(
        np.abs(people.actions["amplitude_deg"][kept]), offset_s - onset_s
    )
    still = (n_actions == 0) & (rt_s > 0)
    still_deg, still_s = disparity_deg[counted][still], rt_s[still]
    base_s, slope = nonnegative_line(still_deg, still_s)
    if not still.any():  # people who always act show only how long they plan and decide
        base_s = values["planning_s"] + values["decision_s"]
    spread = _mean_and_spread(still_s / np.maximum(base_s + slope * still_deg, 1e-3))[1]
    return Clock(**values, unaided_s=base_s, unaided_s_per_deg=slope, unaided_spread=spread)


def add_times(
    clock: Clock, responses: Columns, actions: Columns, angle_deg: Floats, rng: np.random.Generator
) -> tuple[Columns, Columns]:
    """Return responses with ``rt_s``, and actions with ``onset_s`` and ``offset_s``."""
    trial, n_trials = actions["stimulus"], len(angle_deg)
    is_first = np.diff(trial, prepend=-1) > 0
    rest_s = _draw(clock.rest_s, clock.rest_spread, len(trial), rng)
    planning_s = _draw(clock.planning_s, clock.planning_spread, len(trial), rng)
    duration_s = clock.movement_s + clock.movement_s_per_deg * np.abs(actions["amplitude_deg"])
    step_s = np.where(is_first, planning_s, rest_s) + duration_s
    total_s = np.bincount(trial, step_s, n_trials)
    offset_s = (np.cumsum(step_s) - (np.cumsum(total_s) - total_s)[trial]).clip(0, total_s[trial])
    decision_s = _draw(clock.decision_s, clock.decision_spread, n_trials, rng)
    unaided_s = clock.unaided_s + clock.unaided_s_per_deg * angle_deg
    rt_s = _draw(unaided_s, clock.unaided_spread, n_trials, rng)
    rt_s[trial] = (total_s + decision_s)[trial]
    times = {"onset_s": (offset_s - duration_s).clip(0), "offset_s": offset_s}
    return responses | {"rt_s": rt_s}, actions | times
