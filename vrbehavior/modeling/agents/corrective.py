"""An agent that corrects the disparity it sees, until that is small enough."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.behavior import Behavior
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agent import Acts, acts_of, true_turn_and_answer
from vrbehavior.modeling.agents.clock import AnyClock, Clock, unknown_times
from vrbehavior.modeling.agents.clock_fit import PHASE_PARAMETERS, fit_phases
from vrbehavior.modeling.agents.motor import MotorControl
from vrbehavior.modeling.fitting.estimates import with_the_rest_unfitted
from vrbehavior.modeling.likelihood.parts import Observed
from vrbehavior.modeling.parameters import (
    Bounds,
    bounds_of,
    bounds_of_parts,
    check_parameters,
    values_of,
)

# What response times say of the clock, where no actions divide them.
_WITHOUT_PHASES = {
    "clock.planning_s": (0.1, 15.0),
    "clock.planning_spread": (0.05, 1.5),
    "clock.unaided_s": (0.1, 15.0),
    "clock.unaided_spread": (0.05, 1.5),
}


@dataclass(frozen=True, kw_only=True)
class CorrectiveAgent(MotorControl):
    """The agent ``corrective``: it turns by a noisy share of the disparity until little is left.

    It is told the true disparity and answer, so it models what people do and not how they see.
    The defaults are rounded from a fit to all Action trials of Khazoum et al. 2025.

    Parameters
    ----------
    tolerance_deg : float, default 42
        It does not begin to turn if the disparity seems smaller than this threshold.
    later_tolerance_deg : float, default 39
        The stopping threshold: after a turn, it stops if what is left seems smaller than this.
    tolerance_spread : float, default 0.46
        The SD, over trials, of the logarithm of both thresholds.
    perceptual_noise_deg : float, default 22
        The SD of the disparity that it sees.
    gain : float, default 0.8
        The median turn, as a share of the disparity that it sees.
    gain_noise : float, default 0.41
        Its motor noise: the SD of the gain's logarithm.
    wrong_way : float, default 0.12
        The share of turns that go the other way.
    answer_at_once : float, default 0.19
        The share of trials in which it does not turn, whatever it sees.
    mirror_guess_rate : float, default 0.97
        The share of mirror trials, which no turn aligns, in which it aims at a random angle.
    error_rate : float, default 0.047
        The share of wrong answers, which fall at random.
    clock : Clock, callable or None, default Clock()
        What gives its times, as in ``AlignerAgent``. With None, it gives no times.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> agent = vb.modeling.CorrectiveAgent(error_rate=0.2)
    >>> simulated = vb.modeling.simulate(agent, vb.modeling.balanced_trials(800))
    >>> float(simulated.trials["correct"].mean().round(1))
    0.8
    """

    perceptual_noise_deg: float = 22.0
    mirror_guess_rate: float = 0.97
    error_rate: float = 0.047
    clock: AnyClock | None = field(default_factory=Clock)

    name: ClassVar[str] = "corrective"
    told_the_answer: ClassVar[bool] = True
    bounds: ClassVar[Bounds] = {
        **MotorControl.bounds,
        "perceptual_noise_deg": (0, 60),
        "mirror_guess_rate": (0, 1),
        "error_rate": (0, 0.5),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        shares = ["mirror_guess_rate", "error_rate"]
        check_parameters(self, ["perceptual_noise_deg", *shares], shares)

    @property
    def bounds_without_a_stick(self) -> Bounds:
        """The free parameters that still matter where nothing can be turned."""
        of_turning = set(CorrectiveAgent.bounds) - {"error_rate"}
        kept = {name: x for name, x in bounds_of(self).items() if name not in of_turning}
        return {**kept, **bounds_of_parts(self, "clock")}

    @property
    def fitted_parameters(self) -> dict[str, float]:
        """The parameters of its actions and of its clock."""
        of_clock = values_of(self.clock, PHASE_PARAMETERS) if isinstance(self.clock, Clock) else {}
        return values_of(self, [*self.bounds, *bounds_of_parts(self, "clock")]) | of_clock

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """Do the trials. It turns the object in every setup, even one without a stick.

        Parameters
        ----------
        stimuli : pandas.DataFrame
            A row for each trial, as ``Agent.act`` describes.
        rng : numpy.random.Generator
            The source of random numbers.

        Returns
        -------
        responses, actions : pandas.DataFrame
            The two tables of ``Agent.act``.
        """
        (needed_deg, is_match), n_trials = true_turn_and_answer(stimuli), len(stimuli)
        guesses = ~is_match & (rng.random(n_trials) < self.mirror_guess_rate)
        needed_deg = np.where(guesses, 360 * rng.random(n_trials) - 180, needed_deg)

        def sight(trial: Integers, turned_deg: Floats) -> Floats:
            noise_deg = self.perceptual_noise_deg * rng.standard_normal(n_trials)[trial]
            return angles.wrap(needed_deg[trial] - turned_deg + noise_deg)

        turns_deg = self._turns_deg(sight, n_trials, rng)
        says_match = is_match ^ (rng.random(n_trials) < self.error_rate)
        if self.clock is None:
            return acts_of(says_match, turns_deg)
        acts = acts_of(says_match, turns_deg, imagined_deg=np.abs(needed_deg))
        return self.clock(stimuli, *acts, rng)

    def fit(self, behavior: Behavior, *, subset: str = "all", seed: int = 0) -> Self:
        """Return a copy with its actions fitted to people's, and its clock to their times.

        Parameters
        ----------
        behavior : Behavior
            People's trials and actions, from ``analyze``.
        subset : str, default "all"
            The trials to fit, as in ``vb.stats``.
        seed : int, default 0
            The seed of the simulations.

        Returns
        -------
        CorrectiveAgent
            The fitted copy.
        """
        observed, bounds = Observed.of(behavior, subset), bounds_of(self)
        if not observed.stimuli["has_stick"].any():
            timed = self.clock is not None and not np.isnan(observed.outcomes["time"]).all()
            bounds = dict(self.bounds_without_a_stick)
            bounds |= _WITHOUT_PHASES if timed and isinstance(self.clock, Clock) else {}
            agent, rows = fitting.fit_named(self, bounds, observed, seed)
            return with_the_rest_unfitted(agent, {x.removeprefix("clock."): rows[x] for x in rows})
        agent, rows = fitting.fit_named(replace(self, clock=unknown_times), bounds, observed, seed)
        if self.clock is None or isinstance(self.clock, Clock):
            clock, of_clock = fit_phases(self.clock, observed)
            return with_the_rest_unfitted(replace(agent, clock=clock), rows | of_clock)
        agent = replace(agent, clock=self.clock)
        agent, of_clock = fitting.fit_named(agent, bounds_of_parts(self, "clock"), observed, seed)
        return with_the_rest_unfitted(agent, rows | of_clock)
