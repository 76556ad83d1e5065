"""Agents that turn toward where two objects seem to fit, and answer by how well they do."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
import scipy.optimize
from scipy.special import ndtr

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior._utils.files import PathLike
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import contents_of
from vrbehavior.errors import check_range
from vrbehavior.modeling import fitting, histograms
from vrbehavior.modeling.agent import Columns, Stimuli, acts_of
from vrbehavior.modeling.agents import aligner_clock, readiness
from vrbehavior.modeling.agents.aligner_clock import AlignerClock
from vrbehavior.modeling.agents.aligner_fit import every_trial_counts
from vrbehavior.modeling.agents.hand import Hand
from vrbehavior.modeling.agents.overlap import N_STEPS, STEP_DEG, TURNS_DEG, cube_fit
from vrbehavior.modeling.parameters import Bounds
from vrbehavior.modeling.registry import require_torch
from vrbehavior.modeling.simulation import stimuli_of
from vrbehavior.modeling.vision import Vision

_SLIP = 0.02  # in a fit, no answer counts as less likely than this
_POOR_FIT = 0.4  # the misfit of two chains in which two cubes of ten are one edge out of place


class Goals(NamedTuple):
    """The chance of each goal for the distinct stimuli, and which of them each trial shows."""

    chances: Floats  # (stimulus, step)
    least_misfit: Floats
    doubt: Floats
    which: Integers


@dataclass(frozen=True, kw_only=True)
class AlignerAgent(Hand):
    """Turns toward where the cubes overlap and the arms are parallel, and answers by the fit.

    It sees both objects' cube centres, and is told neither the disparity nor the answer. With
    d(θ) the mean distance from a cube to the other object's nearest after a turn θ, it draws a
    goal with probability ∝ exp(-d / T + pull (cos 2φ + cos 4φ)), where φ is the angle between the
    arms. Its doubt is 1 - exp(-(min d / 0.4)²): about 0 on match trials, and 1 on mirror trials.
    It looks, turns and stops as ``CorrectiveAgent`` does. The defaults are rounded from a fit to
    the study of Khazoum et al. 2025.

    Parameters
    ----------
    tolerance_deg, tolerance_spread
        It turns while its goal is further than the tolerance, whose logarithm has this SD over
        trials.
    least_turn_deg, gain, gain_noise
        For an angle s to its goal, it turns by the first plus (√(gain s) + gain_noise √90° z)²,
        where z is a normal deviate.
    wrong_way
        The chance that a small turn goes the other way. It rises with s⁴, to a half at 180°.
    offset_deg
        Added to every goal.
    temperature, doubt_temperature
        T is the first, plus the second times the doubt.
    pull
        How strongly it is drawn to parallel arms.
    persistence
        Times the doubt, the chance of drawing another goal after each turn.
    criterion, judgement_noise, imagery_noise
        It says "same" if min d, with noise, is below the criterion. The noise's SD is the second,
        plus the third for each 180° that is left to turn in its head.
    no_stick_imagery_noise
        With no stick, this takes the place of ``imagery_noise``.
    readiness, readiness_spread
        A participant's tolerance is divided by exp(readiness). ``simulate`` draws each
        participant's readiness from a normal distribution with this mean and SD.
    stick
        Whether it can turn the object. By default it can in the setups that recorded movement.
    clock
        Its times, and how participants differ in pace. With None it has none.
    """

    tolerance_deg: float = 52.7
    tolerance_spread: float = 0.58
    least_turn_deg: float = 11.7
    gain: float = 0.75
    gain_noise: float = 0.23
    wrong_way: float = 0.067
    offset_deg: float = 4.08
    temperature: float = 0.3
    doubt_temperature: float = 0.91
    pull: float = 0.82
    persistence: float = 0.24
    criterion: float = 0.3
    judgement_noise: float = 0.095
    imagery_noise: float = 0.4
    no_stick_imagery_noise: float = 0.3
    readiness: float = 0.0
    readiness_spread: float = 0.73
    stick: bool | None = None
    clock: AlignerClock | None = field(default_factory=AlignerClock)
    _vision: Vision = field(default_factory=lambda: Vision(cube_fit), repr=False, compare=False)

    bounds: ClassVar[Bounds] = {
        "tolerance_deg": (10, 100),
        "tolerance_spread": (0.1, 2),
        "least_turn_deg": (0, 30),
        "gain": (0.3, 1.2),
        "gain_noise": (0, 0.5),
        "wrong_way": (0, 0.3),
        "offset_deg": (-30, 30),
        "temperature": (0.01, 0.6),
        "doubt_temperature": (0, 2),
        "pull": (0, 2),
        "persistence": (0, 0.8),
        "criterion": (0.05, 0.6),
        "judgement_noise": (0, 0.3),
        "imagery_noise": (0, 0.8),
    }
    derived: ClassVar[tuple[str, ...]] = ("readiness_spread", "no_stick_imagery_noise")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("temperature", self.temperature, 0.001, 5, "(a distance)")
        check_range("readiness", self.readiness, -10, 10, "(no unit)")
        for name in self.derived:
            check_range(name, getattr(self, name), 0, 5, "(no unit)")

    def goals(self, stimuli: Stimuli) -> Goals:
        """Return the distribution of goals for some trials."""
        seen, which = stimuli.cached(self._vision)
        misfit, parallel = seen.reshape(-1, 2, N_STEPS).swapaxes(0, 1)
        least = misfit.min(axis=1)
        doubt = 1 - np.exp(-((least / _POOR_FIT) ** 2))
        temperature = self.temperature + self.doubt_temperature * doubt
        weight = np.exp((least[:, None] - misfit) / temperature[:, None] + self.pull * parallel)
        whole, part = divmod(self.offset_deg / STEP_DEG, 1)
        weight = np.roll((1 - part) * weight + part * np.roll(weight, 1, axis=1), int(whole), 1)
        return Goals(weight / weight.sum(axis=1, keepdims=True), least, doubt, which[stimuli.row])

    def _movement_deg(self, seen_deg: Floats, z: Floats, u: Floats) -> Floats:
        share = np.abs(seen_deg) / 90
        size_deg = (
            self.least_turn_deg + 90 * (np.sqrt(self.gain * share) + self.gain_noise * z) ** 2
        )
        wrong_way = self.wrong_way + (0.5 - self.wrong_way) * (share / 2) ** 4
        return np.copysign(size_deg, seen_deg * (u - wrong_way))

    def has_stick(self, stimuli: Stimuli) -> Flags:
        """Return whether it can turn the object in each trial."""
        return stimuli.has_stick if self.stick is None else np.full(len(stimuli), self.stick)

    def respond(self, stimuli: Stimuli, rng: np.random.Generator) -> tuple[Columns, Columns]:
        """See ``ArrayAgent.respond``."""
        n, goals, has_stick = len(stimuli), self.goals(stimuli), self.has_stick(stimuli)
        doubt, cumulative = goals.doubt[goals.which], np.append(0, goals.chances.cumsum())

        def draw_deg(trial: Integers) -> Floats:
            # Each stimulus's chances sum to 1, so one table inverts all their distributions.
            u = goals.which[trial] + rng.random(n)[trial]
            step = (np.searchsorted(cumulative, u, "right") - 1).clip(max=len(cumulative) - 2)
            within = (u - cumulative[step]) / np.maximum(goals.chances.ravel()[step], 1e-12)
            return np.asarray(STEP_DEG * (step + within.clip(0, 1) - 0.5))

        goal_deg = draw_deg(np.arange(n))

        def sight(trial: Integers, turned_deg: Floats) -> Floats:
            wavers = (turned_deg != 0) & (rng.random(n)[trial] < self.persistence * doubt[trial])
            goal_deg[trial[wavers]] = draw_deg(trial[wavers])
            return angles.wrap(goal_deg[trial] - turned_deg)

        traits = rng.standard_normal((2, stimuli.person.max(initial=0) + 1))[:, stimuli.person]
        ready = self.readiness_spread * traits[0]
        eagerness = np.where(has_stick, self.readiness + ready, -np.inf)
        turns_deg = self._turns_deg(sight, eagerness, self.tolerance_deg, 0.0, rng)
        imagined_deg = np.abs(angles.wrap(goal_deg - turns_deg.sum(axis=1)))
        imagery_noise = np.where(has_stick, self.imagery_noise, self.no_stick_imagery_noise)
        noise = self.judgement_noise + imagery_noise * imagined_deg / 180
        misfit = goals.least_misfit[goals.which] + noise * rng.standard_normal(n)
        responses, actions = acts_of(misfit < self.criterion, turns_deg)
        responses |= {"has_trace": has_stick, "true_readiness": self.readiness + ready}
        if self.clock is None:
            return responses, actions
        pace = aligner_clock.paces(self.clock, ready, traits[1])
        effort = aligner_clock.Effort(doubt, imagined_deg, has_stick)
        responses["true_pace"] = pace
        return aligner_clock.add_times(self.clock, responses, actions, effort, pace, rng)

    def _expected_effort(self, stimuli: Stimuli) -> aligner_clock.Effort:
        """Return the doubt, and the mean goal given that the object was not turned."""
        goals, has_stick = self.goals(stimuli), stimuli.has_stick
        spread = np.hypot(self.tolerance_spread, self.readiness_spread)
        stays = 1 - readiness.chance_of_acting(self.tolerance_deg, spread, np.zeros(1)).T
        weight = goals.chances[goals.which] * np.where(has_stick[:, None], stays + 1e-9, 1)
        mean_deg = weight @ np.abs(TURNS_DEG) / weight.sum(axis=1)
        return aligner_clock.Effort(goals.doubt[goals.which], mean_deg, has_stick)

    def traits(self, stimuli: Stimuli, people: TrialArrays) -> tuple[Floats, Floats]:
        """Return each person's estimated pace and readiness, with the other parameters held."""
        goals, acted = self.goals(stimuli), people.measure("acted")
        evidence = readiness.Evidence(goals.chances[goals.which], acted, stimuli.person)
        waits = aligner_clock.waits_of(people, self._expected_effort(stimuli))
        pace = aligner_clock.estimated_paces(self.clock or AlignerClock(), waits, stimuli.person)
        return pace, evidence.estimates(self.tolerance_deg, self.tolerance_spread)

    def _fitted_with_stick(self, behavior: Behavior, seed: int) -> Self:
        contents = fitting.people_to_fit(behavior)
        task, people = histograms.Task.of(contents.trials, "all"), TrialArrays.of(contents)
        seen, which = task.stimuli.cached(self._vision)
        # How people differ only widens the tolerance, so first all its spread is fitted as one.
        alike = replace(self, readiness=0, readiness_spread=0, stick=True, clock=None)
        counts = every_trial_counts(task, seen[which, 0])
        agent = fitting.fit_counts(alike, task, people, counts, seed, from_middle=True)
        goals, acted = agent.goals(task.stimuli), people.measure("acted")
        evidence = readiness.Evidence(goals.chances[goals.which], acted, task.stimuli.person)
        within, between = evidence.split_spread(agent.tolerance_deg, agent.tolerance_spread)
        agent = replace(agent, tolerance_spread=within, readiness_spread=between, stick=self.stick)
        clock = aligner_clock.fit_with_stick(
            self.clock or AlignerClock(),
            people,
            agent._expected_effort(task.stimuli),
            task.stimuli.person,
            evidence.estimates(agent.tolerance_deg, within),
        )
        return replace(agent, clock=clock)

    def _likeliest_no_stick_noise(self, stimuli: Stimuli, says_match: Floats) -> float:
        """Maximise the answers' likelihood, in which P(same) = Φ((criterion - min d) / noise)."""
        goals, known = self.goals(stimuli), ~stimuli.has_stick & ~np.isnan(says_match)
        margin = (self.criterion - goals.least_misfit)[:, None]

        def surprise(imagery_noise: float) -> float:
            noise = self.judgement_noise + imagery_noise * np.abs(TURNS_DEG) / 180 + 1e-9
            p = (goals.chances * ndtr(margin / noise)).sum(axis=1)[goals.which]
            return float(-np.log(np.where(says_match == 1, p, 1 - p)[known].clip(_SLIP)).sum())

        if not known.any():
            return self.no_stick_imagery_noise
        return float(scipy.optimize.minimize_scalar(surprise, bounds=(0, 2)).x)

    def fit(self, behavior: Behavior, *, seed: int = 0) -> Self:
        """Return a copy fitted to all trials, match and mirror, right and wrong.

        Trials with a stick give its actions, answers and clock, and how participants differ.
        A setup without one gives only ``no_stick_imagery_noise``, and the clock's two for that.
        """
        has_traces = fitting.people_to_fit(behavior).trials["has_trace"].any()
        agent = self._fitted_with_stick(behavior, seed) if has_traces else self
        contents = contents_of(behavior)
        stimuli, people = stimuli_of(contents.trials), TrialArrays.of(contents)
        if stimuli.has_stick.all():
            return agent
        noise = agent._likeliest_no_stick_noise(stimuli, people.measure("response_match"))
        effort, spread = agent._expected_effort(stimuli), agent.readiness_spread
        clock = agent.clock and aligner_clock.fit_without_stick(agent.clock, people, effort, spread)
        return replace(agent, no_stick_imagery_noise=noise, clock=clock)


@dataclass(frozen=True, kw_only=True)
class NeuralAlignerAgent(AlignerAgent):
    """``AlignerAgent`` from pixels, with the neural agent's 3D latents in place of cube centres.

    d is 4 times one minus the latents' cosine similarity, and the arms' directions are read from
    the latents too. ``weights`` names your own training run. Its default clock is the aligner's.
    """

    tolerance_deg: float = 49.9
    tolerance_spread: float = 0.61
    least_turn_deg: float = 13.4
    gain: float = 0.7
    gain_noise: float = 0.21
    wrong_way: float = 0.055
    offset_deg: float = 1.31
    temperature: float = 0.32
    doubt_temperature: float = 1.09
    pull: float = 1.25
    persistence: float = 0.37
    criterion: float = 0.29
    judgement_noise: float = 0.0053
    imagery_noise: float = 0.11
    no_stick_imagery_noise: float = 0.28
    readiness_spread: float = 0.75
    weights: PathLike | None = None
    _vision: Vision = field(default=None, repr=False, compare=False)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self._vision is None:
            require_torch()
            from vrbehavior.modeling.neural.compact.looking import latent_fit, pixel_vision

            object.__setattr__(self, "_vision", pixel_vision(latent_fit, self.weights))

    @property
    def sources(self) -> dict[str, str]:
        """The hash of its weights, by their name."""
        return dict(self._vision.sources)
