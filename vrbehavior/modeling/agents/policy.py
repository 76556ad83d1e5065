"""An aligner's default policy, which turns toward a likely fit."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import ndtr

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.errors import check_range
from vrbehavior.modeling.agent import Acts, acts_of
from vrbehavior.modeling.agents import loads
from vrbehavior.modeling.agents.motor import turn_until_aligned
from vrbehavior.modeling.agents.overlap import STEP_DEG, TURNS_DEG
from vrbehavior.modeling.agents.percepts import POOR_FIT, Percepts
from vrbehavior.modeling.parameters import Bounds, check_parameters

ALSO_FITTED = ("readiness_spread", "no_stick_imagery_noise")  # where the data bear on them

_CLEAR_MISFIT = 0.2  # further above the criterion than this, mirror pairs are no easier for people


Policy = Callable[[Percepts, np.random.Generator], Acts]


class Goals(NamedTuple):
    """What the default policy makes of each different pair."""

    chances: Floats  # of each goal (pair, step)
    least_misfit: Floats
    doubt: Floats
    best_step: Integers
    directness: Floats  # the chance of going straight to that step, where there is no stick

    @property
    def no_stick_chances(self) -> Floats:
        """The chance of each goal, where the object cannot be turned."""
        is_best = np.arange(len(TURNS_DEG)) == self.best_step[:, None]
        return np.asarray(self.chances + self.directness[:, None] * (is_best - self.chances))


@dataclass(frozen=True, kw_only=True)
class DefaultPolicy:
    """The default policy and its parameters, which ``AlignerAgent`` takes and describes."""

    tolerance_deg: float = 45.7
    tolerance_spread: float = 0.8
    extra_tolerance_deg: float = 1.9
    least_turn_deg: float = 14.7
    gain: float = 0.67
    gain_noise: float = 0.24
    wrong_way: float = 0.053
    offset_deg: float = 6.5
    temperature: float = 0.48
    doubt_temperature: float = 0.91
    pull: float = 0.72
    turn_cost: float = 0.45
    persistence: float = 0.11
    criterion: float = 0.21
    judgement_noise: float = 0.08
    imagery_noise: float = 0.12
    no_stick_imagery_noise: float = 0.12
    no_stick_directness: float = 0.0
    lapse_rate: float = 0.04
    noise_per_hidden_cube: float = 0.0
    noise_per_extent: float = 0.0
    readiness: float = 0.0
    readiness_spread: float = 0.65

    bounds: ClassVar[Bounds] = {
        "tolerance_deg": (10, 100),
        "tolerance_spread": (0.1, 2),
        "extra_tolerance_deg": (0, 40),
        "least_turn_deg": (0, 30),
        "gain": (0.3, 1.2),
        "gain_noise": (0, 0.5),
        "wrong_way": (0, 0.3),
        "offset_deg": (-30, 30),
        "temperature": (0.01, 1),
        "pull": (0, 2.5),
        "turn_cost": (0, 2.5),
        "persistence": (0, 0.8),
        "criterion": (0.05, 0.45),
        "lapse_rate": (0, 0.3),
    }
    need_a_stick: ClassVar[set[str]] = set(bounds) - {"criterion", "lapse_rate"}

    def __post_init__(self) -> None:
        check_range("offset_deg", self.offset_deg, -180, 180, "°")
        check_range("temperature", self.temperature, 0.001, 5, "")
        signed = ("readiness", "noise_per_hidden_cube", "noise_per_extent")
        for name in signed:
            check_range(name, getattr(self, name), -10, 10, "")
        others = [x.name for x in fields(DefaultPolicy) if x.name not in ("offset_deg", *signed)]
        check_parameters(
            self, others, shares=("wrong_way", "persistence", "lapse_rate", "no_stick_directness")
        )

    def _movement_deg(self, seen_deg: Floats, z: Floats, u: Floats) -> Floats:
        share = np.abs(seen_deg) / 90
        size_deg = 90 * (np.sqrt(self.gain * share) + self.gain_noise * z) ** 2
        wrong_way = self.wrong_way + (0.5 - self.wrong_way) * (share / 2) ** 4
        return np.copysign(self.least_turn_deg + size_deg, seen_deg * (u - wrong_way))

    def default_policy(self, percepts: Percepts, rng: np.random.Generator) -> Acts:
        """Draw a goal, turn toward it, and answer. A policy of your own may build on this one.

        Parameters
        ----------
        percepts : Percepts
            What was perceived in each trial.
        rng : numpy.random.Generator
            The source of random numbers.

        Returns
        -------
        responses, actions : pandas.DataFrame
            The two tables of ``Agent.act``, without times. The responses also have
            ``true_readiness``, and the columns that a ``Clock`` reads.
        """
        goals, pair, has_stick = goals_of(self, percepts), percepts.pair, percepts.has_stick
        n, doubt, cumulative = len(pair), goals.doubt[pair], np.append(0, goals.chances.cumsum())

        def draw_deg(trial: Integers) -> Floats:
            # Each pair's chances sum to 1, so one table inverts all their distributions.
            u = pair[trial] + rng.random(n)[trial]
            step = (np.searchsorted(cumulative, u, "right") - 1).clip(max=len(cumulative) - 2)
            within = (u - cumulative[step]) / np.maximum(goals.chances.ravel()[step], 1e-12)
            return np.asarray(STEP_DEG * (step + within.clip(0, 1) - 0.5))

        goal_deg = draw_deg(np.arange(n))
        if self.no_stick_directness:
            is_direct = ~has_stick & (rng.random(n) < goals.directness[pair])
            direct_deg = TURNS_DEG[goals.best_step[pair]] + STEP_DEG * (rng.random(n) - 0.5)
            goal_deg = np.where(is_direct, direct_deg, goal_deg)

        def sight(trial: Integers, turned_deg: Floats) -> Floats:
            wavers = (turned_deg != 0) & (rng.random(n)[trial] < self.persistence * doubt[trial])
            goal_deg[trial[wavers]] = draw_deg(trial[wavers])
            return angles.wrap(goal_deg[trial] - turned_deg)

        n_people = percepts.person.max(initial=0) + 1
        readiness_z, pace_z = rng.standard_normal((2, n_people))[:, percepts.person]
        extra_readiness = self.readiness_spread * readiness_z
        readiness = self.readiness + extra_readiness
        factor = np.exp(self.tolerance_spread * rng.standard_normal(n) - readiness)
        limit_deg = np.where(has_stick, self.tolerance_deg * factor, np.inf)
        limits_deg = limit_deg, limit_deg + self.extra_tolerance_deg
        turns_deg = turn_until_aligned(sight, self._movement_deg, limits_deg, 0, rng)
        imagined_deg = np.abs(angles.wrap(goal_deg - turns_deg.sum(axis=1)))
        imagery_noise = np.where(has_stick, self.imagery_noise, self.no_stick_imagery_noise)
        noise = self.judgement_noise + imagery_noise * imagined_deg / 180
        noise *= loads.factor(self, "noise", percepts.trial_loads)
        margin = np.minimum(goals.least_misfit[pair] - self.criterion, _CLEAR_MISFIT)
        says_match, lapse = margin + noise * rng.standard_normal(n) < 0, rng.random(n)
        return acts_of(
            np.where(np.abs(lapse - 0.5) > (1 - self.lapse_rate) / 2, lapse < 0.5, says_match),
            turns_deg,
            has_trace=has_stick,
            true_readiness=readiness,
            doubt=doubt,
            imagined_deg=imagined_deg,
            extra_readiness=extra_readiness,
            pace_z=pace_z,
        )


def goals_of(policy: DefaultPolicy, percepts: Percepts) -> Goals:
    """Return the distribution of goals for each different pair."""
    least = percepts.misfit.min(axis=1)
    doubt = 1 - np.exp(-((least / POOR_FIT) ** 2))
    temperature = policy.temperature + policy.doubt_temperature * doubt
    fit = (least[:, None] - percepts.misfit) / temperature[:, None]
    cost = policy.turn_cost * np.abs(TURNS_DEG) / 180
    weight = np.exp(fit + policy.pull * percepts.parallel - cost)
    whole, part = divmod(policy.offset_deg / STEP_DEG, 1)
    weight = np.roll((1 - part) * weight + part * np.roll(weight, 1, axis=1), int(whole), 1)
    chances, directness = weight / weight.sum(axis=1, keepdims=True), policy.no_stick_directness
    return Goals(chances, least, doubt, percepts.best_step, directness * (1 - doubt))


def chance_of_same(policy: DefaultPolicy, percepts: Percepts) -> Floats:
    """Return each trial's chance of the answer "same", where the object cannot be turned."""
    goals = goals_of(policy, percepts)
    noise = policy.judgement_noise + policy.no_stick_imagery_noise * np.abs(TURNS_DEG) / 180
    noise = np.outer(loads.factor(policy, "noise", percepts.loads), noise).clip(1e-9)
    margin = np.minimum(goals.least_misfit - policy.criterion, _CLEAR_MISFIT)
    judged = (goals.no_stick_chances * ndtr(-margin[:, None] / noise)).sum(axis=1)
    return np.asarray((1 - policy.lapse_rate) * judged + policy.lapse_rate / 2)[percepts.pair]
