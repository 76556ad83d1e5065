"""Times for an agent's actions: a clock with three phases, or the paper's fixed time per action."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd
import scipy.optimize

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data.traces import MAX_TRIAL_S
from vrbehavior.errors import check_range
from vrbehavior.modeling.agent import Acts
from vrbehavior.modeling.running import Run


def rising_line(x: Floats, y: Floats) -> tuple[float, float]:
    """The least-squares intercept and slope that are not negative. Both are 0 without a point."""
    known = ~np.isnan(x + y)
    if not known.any():
        return 0.0, 0.0
    x, y = x[known], y[known]
    intercept, slope = scipy.optimize.nnls(np.column_stack([x * 0 + 1, x * (np.ptp(x) > 0)]), y)[0]
    return float(intercept), float(slope)


def _mean_and_spread(times_s: Floats) -> tuple[float, float]:
    """Those of the log-normal distribution with the same mean and variance."""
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

    @classmethod
    def _from_people(cls, run: Run, disparity_deg: Floats, counted: Flags) -> Self | None:
        """Each part from its own times in the ``counted`` trials. None if they have no phases."""
        trials = {name: values[counted] for name, values in run.trials.items()}
        if np.isnan(trials["decision_s"]).all():
            return None
        trial = run.stimulus[counted[run.stimulus]]
        moves = {name: values[counted[run.stimulus]] for name, values in run.actions.items()}
        rests_s = (moves["onset_s"][1:] - moves["offset_s"][:-1])[np.diff(trial) == 0].clip(0)
        values: dict[str, float] = {}
        waits = {
            "planning": trials["planning_s"],
            "rest": rests_s,
            "decision": trials["decision_s"],
        }
        for name, times_s in waits.items():
            values[f"{name}_s"], values[f"{name}_spread"] = _mean_and_spread(times_s)
        values["movement_s"], values["movement_s_per_deg"] = rising_line(
            np.abs(moves["amplitude_deg"]), moves["offset_s"] - moves["onset_s"]
        )
        still = (trials["n_actions"] == 0) & (trials["rt_s"] > 0)
        still_deg, still_s = disparity_deg[counted][still], trials["rt_s"][still]
        base_s, slope = rising_line(still_deg, still_s)
        if not still.any():  # people who always act show only how long they plan and decide
            base_s = values["planning_s"] + values["decision_s"]
        spread = _mean_and_spread(still_s / np.maximum(base_s + slope * still_deg, 1e-3))[1]
        return cls(**values, unaided_s=base_s, unaided_s_per_deg=slope, unaided_spread=spread)

    def _timed(self, acts: Acts, disparity_deg: Floats, rng: np.random.Generator) -> Acts:
        """Add the times to responses, and to actions that are in trial order."""
        responses, actions = acts
        trial, n_trials, n_actions = actions["stimulus"], len(responses), len(actions)
        wait_s = np.where(
            trial.duplicated(),
            _draw(self.rest_s, self.rest_spread, n_actions, rng),
            _draw(self.planning_s, self.planning_spread, n_actions, rng),
        )
        duration_s = self.movement_s + self.movement_s_per_deg * actions["amplitude_deg"].abs()
        offset_s = (duration_s + wait_s).groupby(trial).cumsum()
        last_s = offset_s.groupby(trial).max().reindex(range(n_trials))
        unaided_s = self.unaided_s + self.unaided_s_per_deg * disparity_deg
        rt_s = last_s + _draw(self.decision_s, self.decision_spread, n_trials, rng)
        rt_s = rt_s.fillna(pd.Series(_draw(unaided_s, self.unaided_spread, n_trials, rng)))
        times = {"onset_s": (offset_s - duration_s).clip(lower=0), "offset_s": offset_s}
        return responses.assign(rt_s=rt_s.to_numpy()), actions.assign(**times)
