"""An agent that corrects the disparity it sees, until that is small enough."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.behavior import Behavior
from vrbehavior.modeling import fitting, histograms
from vrbehavior.modeling.agent import Acts, actions_table, true_turn_deg
from vrbehavior.modeling.agents.clocks import Clock
from vrbehavior.modeling.agents.hand import Hand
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
        **Hand.bounds,
        "perceptual_noise_deg": (0, 60),
        "error_rate": (0, 0.5),
    }

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``."""
        needed_deg, n_trials = true_turn_deg(stimuli), len(stimuli)

        def sight(trial: Integers, turned_deg: Floats) -> Floats:
            noise_deg = self.perceptual_noise_deg * rng.standard_normal(n_trials)[trial]
            return angles.wrap(needed_deg[trial] - turned_deg + noise_deg)

        turns_deg = self._turns_deg(sight, n_trials, rng)
        says_match = stimuli["is_match"].to_numpy(bool) ^ (rng.random(n_trials) < self.error_rate)
        steps = 1 + np.count_nonzero(turns_deg, axis=1)
        acts = (
            pd.DataFrame({"response_match": says_match, "steps": steps}),
            actions_table(turns_deg),
        )
        return acts if self.clock is None else self.clock._timed(acts, np.abs(needed_deg), rng)

    def fit(self, behavior: Behavior, *, subset: str = "correct_match", seed: int = 0) -> Self:
        """A copy whose actions are fitted by ``modeling.fit``, and its clock to people's times."""
        fitted = fitting.fit(replace(self, clock=None), behavior, subset=subset, seed=seed)
        contents = fitting.people_to_fit(behavior)
        task, run = histograms.Task.of(contents.trials, subset), histograms.run_of(contents)
        counted = task.scored(run.trials, np.arange(len(task.stimuli)))
        disparity_deg = task.stimuli["disparity_deg"].to_numpy()
        return replace(fitted, clock=Clock._from_people(run, disparity_deg, counted))
