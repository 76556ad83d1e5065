"""The one clock, which gives an agent's actions and answers their times."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data.traces import MAX_TRIAL_S
from vrbehavior.errors import check_range
from vrbehavior.modeling.agent import Acts, column, person_of
from vrbehavior.modeling.agents import loads
from vrbehavior.modeling.agents.loads import Loads
from vrbehavior.modeling.choosing import Pairs

# Any clock: it takes the stimuli, the responses and the actions, and adds times to the last two.
AnyClock = Callable[[pd.DataFrame, pd.DataFrame, pd.DataFrame, np.random.Generator], Acts]
Terms = dict[str, Floats]  # the terms of a mean time, by the parameter that multiplies each


def unknown_times(
    stimuli: pd.DataFrame, responses: pd.DataFrame, actions: pd.DataFrame, rng: np.random.Generator
) -> Acts:
    """Stand in for the clock while actions are fitted, so that a subclass still finds ``rt_s``."""
    responses["rt_s"] = np.nan
    return responses, actions


class Effort(NamedTuple):
    """What sets each trial's times."""

    doubt: Floats
    imagined_deg: Floats
    has_stick: Flags
    imagined_sd_deg: Floats | float = 0.0  # where a fit knows only the distribution of that angle
    loads: Loads = MappingProxyType({})
    n_comparisons: Floats | float = 1.0

    @classmethod
    def of(cls, stimuli: pd.DataFrame, responses: pd.DataFrame, angle_power: float) -> "Effort":
        """Take the columns of an agent's responses that ``Clock`` describes."""
        imagined_deg = column(responses, "imagined_deg", column(stimuli, "disparity_deg"))
        return cls(
            column(responses, "doubt", 0),
            bent_deg(imagined_deg, angle_power),
            column(responses, "has_trace", 1) == 1,
            loads={name: column(responses, name) for name in loads.USUAL if name in responses},
            n_comparisons=column(responses, "n_comparisons", 1),
        )

    def of_trials(self, pairs: Pairs, closeness: Floats) -> "Effort":
        """Return the effort of each trial, given that of its pairs: a choice trial has several."""
        if not pairs.is_choice.any():
            return self

        def mean(values: Floats | Flags | float) -> Floats:
            return pairs.mean_of_likeliest(np.broadcast_to(values, closeness.shape), closeness)

        return Effort(
            mean(self.doubt),
            mean(self.imagined_deg),
            mean(self.has_stick) == 1,
            mean(self.imagined_sd_deg),
            {name: mean(values) for name, values in self.loads.items()},
            pairs.n_comparisons,
        )

    def terms(self) -> dict[str, Terms]:
        """Return the terms of the mean of each kind of wait."""
        one, doubt, angle_deg = np.ones(len(self.doubt)), self.doubt, self.imagined_deg
        sure_deg, n = angle_deg * (1 - doubt), self.n_comparisons
        return {
            "planning": {"planning_s": one, "planning_doubt_s": doubt},
            "rest": {"rest_s": one},
            "decision": {"decision_s": one},
            "unaided": {"unaided_s": one, "unaided_s_per_deg": sure_deg, "unaided_doubt_s": doubt},
            "no_stick": {"unaided_s": n * one, "no_stick_s_per_deg": n * angle_deg}
            | {"no_stick_doubt_s": n * doubt},
        }


@dataclass(frozen=True, kw_only=True)
class Clock:
    """Gives times to an agent's actions and answers. The defaults are the corrective agent's.

    The agent plans, moves, rests between movements, and decides. A trial without an action is one
    wait, in which it turns the object in its head. Each wait is log-normal, with the mean given.
    No parameter belongs to one disparity.

    Call it as ``clock(stimuli, responses, actions, rng)``. It returns the responses with ``rt_s``,
    and the actions with ``onset_s`` and ``offset_s``. It reads these columns of the responses,
    where the agent gives them: ``doubt`` (from 0 to 1, or else 0), ``imagined_deg`` (the angle
    turned in the head, or else the disparity), ``has_trace``, ``extra_readiness`` (the person's
    readiness above the mean), and ``pace_z`` (their pace as a z score, or else it draws one). Where
    the object cannot be turned, ``n_comparisons`` multiplies the wait. It also reads the five loads
    that are named below.

    Parameters
    ----------
    planning_s, rest_s, decision_s : float, default 1.9, 0.7 and 1.22
        The mean time before the first action, between two actions, and after the last.
    movement_s, movement_s_per_deg : float, default 0.032 and 0.003
        An action lasts the first, plus the second for each degree of its amplitude.
    unaided_s, unaided_s_per_deg : float, default 2.69 and 0.0065
        A trial without an action lasts the first, plus the second for each degree imagined,
        times one minus the doubt.
    planning_spread, rest_spread, decision_spread, unaided_spread, movement_spread : float
        The SD of the logarithm of each time. The defaults are 0.57, 0.76, 0.68, 0.54 and 0.15.
    least_planning_s, least_unaided_s : float, default 0
        A fixed time that is added to planning, and to a trial without an action.
    planning_doubt_s, unaided_doubt_s : float, default 0
        The time that full doubt adds to planning, and to a trial without an action.
    no_stick_s_per_deg, no_stick_doubt_s : float, default 0.0065 and 0
        Where the object cannot be turned, the time for each degree imagined and for full doubt.
    pace, pace_spread, pace_per_readiness : float, default 1, 0 and 0
        A participant's pace multiplies their waits. Its logarithm has the mean ln(``pace``) plus
        ``pace_per_readiness`` times their readiness above the mean, and the SD ``pace_spread``.
    later_pace_power : float, default 1
        Rests and decisions are multiplied by the pace to this power.
    angle_power : float, default 1
        An imagined angle a counts as 180° (a / 180°) to this power. No fit changes it.
    time_per_hidden, time_per_extent, time_per_parallel_ends : float, default 0
        How much the logarithm of each wait grows with a unit of that load, as a perception gives
        it. ``AlignerAgent`` describes the loads.
    time_per_plane_turn, time_per_symmetry : float, default 0
        The same, for the other two loads.

    Examples
    --------
    Simulated trials of an agent that plans for longer than the default:

    >>> import vrbehavior as vb
    >>> agent = vb.modeling.CorrectiveAgent(clock=vb.modeling.Clock(planning_s=3))
    >>> simulated = vb.modeling.simulate(agent, vb.modeling.balanced_trials(800))
    >>> round(simulated.trials["planning_s"].mean())
    3
    """

    planning_s: float = 1.9
    planning_spread: float = 0.57
    movement_s: float = 0.032
    movement_s_per_deg: float = 0.003
    rest_s: float = 0.7
    rest_spread: float = 0.76
    decision_s: float = 1.22
    decision_spread: float = 0.68
    unaided_s: float = 2.69
    unaided_s_per_deg: float = 0.0065
    unaided_spread: float = 0.54
    least_planning_s: float = 0.0
    least_unaided_s: float = 0.0
    later_pace_power: float = 1.0
    planning_doubt_s: float = 0.0
    movement_spread: float = 0.15
    unaided_doubt_s: float = 0.0
    no_stick_s_per_deg: float = 0.0065
    no_stick_doubt_s: float = 0.0
    pace: float = 1.0
    pace_spread: float = 0.0
    pace_per_readiness: float = 0.0
    angle_power: float = 1.0
    time_per_hidden: float = 0.0
    time_per_extent: float = 0.0
    time_per_parallel_ends: float = 0.0
    time_per_plane_turn: float = 0.0
    time_per_symmetry: float = 0.0

    def __post_init__(self) -> None:
        for field in fields(Clock):
            least = -MAX_TRIAL_S if field.name.startswith(("pace_per", "time_per")) else 0
            check_range(field.name, getattr(self, field.name), least, MAX_TRIAL_S, "")

    def __call__(
        self,
        stimuli: pd.DataFrame,
        responses: pd.DataFrame,
        actions: pd.DataFrame,
        rng: np.random.Generator,
    ) -> Acts:
        """Return the responses with ``rt_s``, and the actions with ``onset_s`` and ``offset_s``."""
        effort = Effort.of(stimuli, responses, self.angle_power)
        z = column(responses, "pace_z", 0)
        if self.pace_spread and "pace_z" not in responses:
            z = rng.standard_normal(person_of(stimuli).max(initial=0) + 1)[person_of(stimuli)]
        readiness = column(responses, "extra_readiness", 0)
        pace = self.pace * np.exp(self.pace_per_readiness * readiness + self.pace_spread * z)
        if self.pace_spread or "pace_z" in responses:
            responses = responses.assign(true_pace=pace)
        means_s = {
            kind: pace ** pace_power(self, kind) * mean_s(self, terms, effort.loads)
            for kind, terms in effort.terms().items()
        }
        means_s["unaided"] = np.where(effort.has_stick, means_s["unaided"], means_s["no_stick"])
        actions = actions.take(np.argsort(column(actions, "stimulus"), kind="stable"))
        rt_s, onset_s, offset_s = self._drawn_times_s(means_s, actions, rng)
        return responses.assign(rt_s=rt_s), actions.assign(onset_s=onset_s, offset_s=offset_s)

    def _drawn_times_s(
        self, means_s: dict[str, Floats], actions: pd.DataFrame, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Floats]:
        """Return response times, onsets and offsets, given each trial's mean of each wait."""

        def draw(mean_s: Floats, spread: float) -> Floats:
            return mean_s * rng.lognormal(-(spread**2) / 2, spread, len(mean_s))

        trial = column(actions, "stimulus").astype(np.int64)
        rest_s = draw(means_s["rest"][trial], self.rest_spread)
        planning_s = self.least_planning_s + draw(means_s["planning"][trial], self.planning_spread)
        size_deg = np.abs(column(actions, "amplitude_deg"))
        duration_s = self.movement_s + self.movement_s_per_deg * size_deg
        if self.movement_spread:
            duration_s = draw(duration_s, self.movement_spread)
        step_s = np.where(np.diff(trial, prepend=-1) > 0, planning_s, rest_s) + duration_s
        total_s = np.bincount(trial, step_s, len(means_s["unaided"]))
        earlier_trials_s = np.cumsum(total_s) - total_s
        offset_s = (np.cumsum(step_s) - earlier_trials_s[trial]).clip(0, total_s[trial])
        decision_s = draw(means_s["decision"], self.decision_spread)
        rt_s = self.least_unaided_s + draw(means_s["unaided"], self.unaided_spread)
        rt_s[trial] = (total_s + decision_s)[trial]
        return rt_s, (offset_s - duration_s).clip(0), offset_s


def bent_deg(angle_deg: Floats, power: float) -> Floats:
    """Return what imagined angles count as, given a clock's ``angle_power``."""
    return angle_deg if power == 1 else 180 * (np.abs(angle_deg) / 180) ** power


def mean_s(clock: Clock, terms: Terms, given: Loads) -> Floats:
    """Return the mean of one kind of wait at a pace of 1, without its fixed part."""
    plain_s = sum(getattr(clock, name) * x for name, x in terms.items())
    return np.asarray(plain_s * loads.factor(clock, "time", given))


def mean_unaided_s(clock: Clock, effort: Effort, readiness_spread: float) -> Floats:
    """Return each trial's mean response time over participants, where there is no stick."""
    variance = clock.pace_spread**2 + (clock.pace_per_readiness * readiness_spread) ** 2
    wait_s = mean_s(clock, effort.terms()["no_stick"], effort.loads)
    return np.asarray(clock.least_unaided_s + clock.pace * np.exp(variance / 2) * wait_s)


def pace_power(clock: Clock, kind: str) -> float:
    """Return the power of the pace that multiplies one kind of wait."""
    return {"rest": clock.later_pace_power, "decision": clock.later_pace_power, "movement": 0}.get(
        kind, 1.0
    )


@dataclass(frozen=True, kw_only=True)
class AlignerClock(Clock):
    """A ``Clock`` with the aligner's defaults: doubt takes time, and participants differ in pace.

    The defaults are rounded from a fit to the study of Khazoum et al. 2025.

    Parameters
    ----------
    planning_s, rest_s, decision_s, unaided_s : float, default 1.46, 0.7, 1.24 and 0.93
        The mean waits, as in ``Clock``.
    planning_spread, rest_spread, decision_spread, unaided_spread : float
        The SDs of their logarithms. The defaults are 0.51, 0.71, 0.64 and 0.61.
    movement_s, movement_s_per_deg, movement_spread : float, default 0.032, 0.003 and 0.15
        The duration of an action.
    least_planning_s, least_unaided_s : float, default 0.29 and 0.95
        Fixed times that are added to planning, and to a trial without an action.
    unaided_s_per_deg, no_stick_s_per_deg : float, default 0.01 and 0.019
        The time for each degree imagined, where the object can be turned and where it cannot.
    planning_doubt_s, unaided_doubt_s, no_stick_doubt_s : float, default 0.22, 1.15 and 1.07
        The time that full doubt adds.
    pace, pace_spread, pace_per_readiness, later_pace_power : float
        How participants differ in pace. The defaults are 1, 0.37, -0.42 and 0.61.
    angle_power, time_per_hidden, time_per_extent, time_per_parallel_ends : float
        As in ``Clock``. The defaults are 1, 0, 0 and 0.
    time_per_plane_turn, time_per_symmetry : float, default 0
        As in ``Clock``.

    Examples
    --------
    Simulated participants who all have one pace:

    >>> import vrbehavior as vb
    >>> clock = vb.modeling.AlignerClock(pace_spread=0, pace_per_readiness=0)
    >>> agent, trials = vb.modeling.AlignerAgent(clock=clock), vb.modeling.balanced_trials(8)
    >>> vb.modeling.simulate(agent, trials, repeats=3).trials["true_pace"].unique().tolist()
    [1.0]
    """

    planning_s: float = 1.46
    planning_spread: float = 0.51
    movement_s: float = 0.032
    rest_s: float = 0.7
    rest_spread: float = 0.71
    decision_s: float = 1.24
    decision_spread: float = 0.64
    unaided_s: float = 0.93
    unaided_s_per_deg: float = 0.01
    unaided_spread: float = 0.61
    least_planning_s: float = 0.29
    least_unaided_s: float = 0.95
    later_pace_power: float = 0.61
    planning_doubt_s: float = 0.22
    movement_spread: float = 0.15
    unaided_doubt_s: float = 1.15
    no_stick_s_per_deg: float = 0.019
    no_stick_doubt_s: float = 1.07
    pace_spread: float = 0.37
    pace_per_readiness: float = -0.42
