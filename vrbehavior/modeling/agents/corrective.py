"""An agent that corrects the disparity it sees, until that is small enough."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays
from vrbehavior.modeling import fitting, histograms
from vrbehavior.modeling.agent import Columns, Stimuli, acts_of, true_turn_deg
from vrbehavior.modeling.agents.clocks import Clock, add_times, fit_clock
from vrbehavior.modeling.agents.hand import HAND_BOUNDS, Hand
from vrbehavior.modeling.parameters import Bounds


@dataclass(frozen=True, kw_only=True)
class CorrectiveAgent(Hand):
    """Sees the remaining disparity with noise, and turns by a noisy fraction of it or stops.

    It is told the true disparity and answer, so it models what people do and not how they see.
    The defaults are rounded from a fit to the 15 participants of Khazoum et al. 2025.

    Parameters
    ----------
    tolerance_deg
        It does not begin to turn if the disparity seems smaller than this.
    later_tolerance_deg
        After a turn, it stops if what is left seems smaller than this.
    tolerance_spread
        The SD, over trials, of the logarithm of both tolerances.
    perceptual_noise_deg
        The SD of the disparity that it sees.
    gain
        The median turn, as a share of the disparity that it sees.
    gain_noise
        The SD of the gain's logarithm.
    wrong_way
        The share of turns that go the other way.
    answer_at_once
        The share of trials in which it does not turn, whatever it sees.
    error_rate
        The share of wrong answers, which fall at random.
    clock
        Its times. With None it has none.
    """

    tolerance_deg: float = 38.0
    tolerance_spread: float = 0.5
    later_tolerance_deg: float = 43.0
    perceptual_noise_deg: float = 15.0
    gain: float = 0.85
    gain_noise: float = 0.43
    wrong_way: float = 0.13
    answer_at_once: float = 0.15
    error_rate: float = 0.04
    clock: Clock | None = field(default_factory=Clock)

    bounds: ClassVar[Bounds] = {
        **HAND_BOUNDS,
        "perceptual_noise_deg": (0, 60),
        "error_rate": (0, 0.5),
    }

    def respond(self, stimuli: Stimuli, rng: np.random.Generator) -> tuple[Columns, Columns]:
        """See ``ArrayAgent.respond``."""
        needed_deg, n_trials = stimuli.cached(true_turn_deg)[stimuli.row], len(stimuli)

        def sight(trial: Integers, turned_deg: Floats) -> Floats:
            noise_deg = self.perceptual_noise_deg * rng.standard_normal(n_trials)[trial]
            return angles.wrap(needed_deg[trial] - turned_deg + noise_deg)

        turns_deg = self._turns_deg(
            sight, np.zeros(n_trials), self.later_tolerance_deg, self.answer_at_once, rng
        )
        says_match = (stimuli["is_match"] == 1) ^ (rng.random(n_trials) < self.error_rate)
        acts = acts_of(says_match, turns_deg)
        return acts if self.clock is None else add_times(self.clock, *acts, np.abs(needed_deg), rng)

    def fit(self, behavior: Behavior, *, subset: str = "correct_match", seed: int = 0) -> Self:
        """Return a copy with its actions fitted to people's, and its clock to their times."""
        fitted = fitting.fit_bounds(replace(self, clock=None), behavior, subset, seed)
        contents = fitting.people_to_fit(behavior)
        task, run = histograms.Task.of(contents.trials, subset), TrialArrays.of(contents)
        counted = task.scored(run.measure("correct"))
        return replace(fitted, clock=fit_clock(run, task.stimuli["disparity_deg"], counted))
