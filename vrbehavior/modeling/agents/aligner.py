"""Agents that turn toward where two objects seem to fit: a perception, a policy and a clock."""

from dataclasses import asdict, dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.files import PathLike
from vrbehavior.data.behavior import Behavior
from vrbehavior.errors import refuse
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agent import Acts, column, person_of
from vrbehavior.modeling.agents import clock_fit, readiness
from vrbehavior.modeling.agents.clock import AlignerClock, AnyClock, Clock, unknown_times
from vrbehavior.modeling.agents.clock_fit import Waits
from vrbehavior.modeling.agents.overlap import N_STEPS, cube_fit
from vrbehavior.modeling.agents.policy import ALSO_FITTED, DefaultPolicy, Percepts, Policy
from vrbehavior.modeling.fitting.estimates import Estimates, with_the_rest_unfitted
from vrbehavior.modeling.fitting.problems import context_of
from vrbehavior.modeling.likelihood.parts import Observed
from vrbehavior.modeling.parameters import bounds_of, bounds_of_parts, values_of, with_parameters
from vrbehavior.modeling.perception import CachedPerception, Perception
from vrbehavior.modeling.registry import require_torch
from vrbehavior.modeling.running import checked

# Only trials with a stick bear on these.
_OF_TURNING = set(DefaultPolicy.bounds) - {"criterion", "lapse_rate"}


@dataclass(frozen=True, kw_only=True)
class AlignerAgent(DefaultPolicy):
    """The agent ``aligner``: it turns toward where two objects fit, and answers by how well.

    It has three parts, and you can replace any of them. The perception gives the misfit d(θ) of
    the two objects after each turn θ. The policy turns the object and answers. The clock adds
    the times.

    The default perception is given the exact centres of both objects' cubes, but neither the
    disparity nor the answer. Its d is the mean distance from a cube to the other object's nearest.
    The default policy draws a goal θ with probability ∝ exp(-d / T + pull (cos 2φ + cos 4φ) - cost
    abs(θ) / 180°), where φ is the angle between the arms. It turns toward the goal, with motor
    noise, until that is within its stopping threshold. Its doubt is 1 - exp(-(min d / 0.4)²): about
    0 on match trials, and 1 on mirror trials.

    The defaults are rounded from a fit to the study of Khazoum et al. 2025. A fit leaves
    ``doubt_temperature``, ``judgement_noise`` and ``imagery_noise`` as they are, because a study of
    that size cannot recover them.

    Parameters
    ----------
    perception : callable, optional
        ``perception(stimuli)`` returns d as an array (stimulus, 72), after adding 0°, 5° and so on
        to ``movable_deg``. An array (stimulus, 2, 72) also gives cos 2φ + cos 4φ. It is called
        once for each different stimulus, and is not fitted.
    policy : callable, optional
        ``policy(percepts, rng)`` takes ``Percepts``, and returns the two tables of ``Agent.act``.
        The numeric parameters below belong to the default policy, and do not apply to yours.
    clock : Clock, callable or None, default AlignerClock()
        ``clock(stimuli, responses, actions, rng)`` returns the last two with times. With None,
        the agent gives no times.
    stick : bool, optional
        Whether it can turn the object. By default it can in the setups that recorded movement.
    tolerance_deg, tolerance_spread : float, default 45.7 and 0.8
        The median stopping threshold, and the SD of its logarithm over trials.
    extra_tolerance_deg : float, default 1.9
        What is added to that threshold once it has made a turn.
    least_turn_deg, gain, gain_noise : float, default 14.7, 0.67 and 0.24
        For an angle s to its goal, it turns by ``least_turn_deg`` + (√(``gain`` s) +
        ``gain_noise`` √90° z)², where z is a normal deviate. So the last is its motor noise.
    wrong_way : float, default 0.053
        The chance that a small turn goes the other way. It rises with s⁴, to a half at 180°.
    offset_deg : float, default 6.5
        A constant bias, which is added to every goal.
    temperature, doubt_temperature : float, default 0.48 and 0.91
        How random its choice of goal is. T is the first, plus the second times the doubt.
    pull, turn_cost : float, default 0.72 and 0.45
        How strongly it is drawn to turns that make the arms parallel, and to small turns.
    persistence : float, default 0.11
        The chance of drawing another goal after each turn is this times the doubt.
    criterion : float, default 0.21
        It answers "same" if the least misfit, with noise added, is below this. No misfit counts as
        more than 0.2 above it.
    judgement_noise, imagery_noise : float, default 0.08 and 0.12
        The SD of that noise is the first, plus the second for each 180° turned in its head.
    no_stick_imagery_noise : float, default 0.12
        This replaces ``imagery_noise`` where the object cannot be turned.
    lapse_rate : float, default 0.04
        The share of trials in which it answers at random.
    readiness, readiness_spread : float, default 0 and 0.65
        The mean and SD of participants' readiness to act, which is normally distributed. A
        participant's stopping threshold is divided by exp(readiness).

    Examples
    --------
    A simulated aligner with a lower stopping threshold makes more actions:

    >>> import vrbehavior as vb
    >>> trials = vb.modeling.balanced_trials(64)
    >>> for threshold_deg in (60, 20):
    ...     agent = vb.modeling.AlignerAgent(tolerance_deg=threshold_deg, readiness_spread=0)
    ...     print(vb.modeling.simulate(agent, trials, 10).trials["n_actions"].mean().round(1))
    1.0
    1.9
    """

    perception: Perception | CachedPerception | None = field(
        default=None, repr=False, compare=False
    )
    policy: Policy | None = None
    clock: AnyClock | None = field(default_factory=AlignerClock)
    stick: bool | None = None

    _name: ClassVar[str] = "aligner"

    def __post_init__(self) -> None:
        super().__post_init__()
        for part in ("perception", "policy", "clock"):
            if getattr(self, part) is not None and not callable(getattr(self, part)):
                remedy = (
                    f"Pass a function as {part}=, or leave it out to use the default. "
                    "help(vb.modeling.AlignerAgent) says what the function takes and returns"
                )
                raise refuse(f"the aligner's {part} is not a function", remedy)
        perception = self.perception or self._default_perception()
        if not isinstance(perception, CachedPerception):
            perception = CachedPerception(perception)
        object.__setattr__(self, "perception", perception)

    def _default_perception(self) -> CachedPerception:
        return CachedPerception(cube_fit, told_the_answer=False)

    @property
    def name(self) -> str:
        """The agent's name in tables, which includes the name of each part that you replaced."""
        perceive = getattr(self.perception, "perceive", None)
        parts = [getattr(part, "func", part) for part in (perceive, self.policy, self.clock)]
        own = [
            getattr(part, "__name__", type(part).__name__)
            for part in parts
            if part is not None and not getattr(part, "__module__", "").startswith("vrbehavior.")
        ]
        return f"{self._name} with {' and '.join(own)}" if own else self._name

    @property
    def told_the_answer(self) -> bool | None:
        """Whether its perception is told the answer, or None if that does not say."""
        return getattr(self.perception, "told_the_answer", None)

    @property
    def sources(self) -> dict[str, str]:
        """The files that its perception was loaded from, with their hashes."""
        return dict(getattr(self.perception, "sources", {}))

    @property
    def fitted_parameters(self) -> dict[str, float]:
        """The parameters of its policy and of its clock."""
        names = [*self.bounds, *ALSO_FITTED] if self.policy is None else []
        values = values_of(self, [*names, *bounds_of_parts(self, "policy", "clock")])
        if not isinstance(self.clock, Clock):
            return values
        of_clock = [name for name in asdict(self.clock) if name != "pace"]  # a fit holds that at 1
        of_clock = of_clock if self.policy is None else clock_fit.PHASE_PARAMETERS
        return values | values_of(self.clock, of_clock)

    def perceive(self, stimuli: pd.DataFrame) -> Percepts:
        """Apply the perception to some trials.

        Parameters
        ----------
        stimuli : pandas.DataFrame
            A row for each trial, as ``Agent.act`` describes.

        Returns
        -------
        Percepts
            What the policy is given.
        """
        assert isinstance(self.perception, CachedPerception)
        seen, pair = self.perception(stimuli)
        if seen.ndim == 2:
            seen = np.stack([seen, np.zeros_like(seen)], axis=1)
        if len(seen) and (seen.shape[1:] != (2, N_STEPS) or not np.isfinite(seen).all()):
            what = (
                f"the function given as perception did not return {N_STEPS} finite numbers for "
                "each stimulus"
            )
            raise refuse(
                what,
                "Make it return how much the two objects differ after turns of 0°, 5° and so on "
                "to 355°, with no missing values",
            )
        misfit, parallel = seen.reshape(-1, 2, N_STEPS).swapaxes(0, 1)
        stick = column(stimuli, "has_stick", 1) if self.stick is None else self.stick
        return Percepts(misfit, parallel, pair, person_of(stimuli), np.full(len(pair), stick, bool))

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """Do the trials: perceive, follow the policy, and add the clock's times.

        Parameters
        ----------
        stimuli : pandas.DataFrame
            A row for each trial, as ``Agent.act`` describes.
        rng : numpy.random.Generator
            The source of random numbers.

        Returns
        -------
        responses, actions : pandas.DataFrame
            The two tables of ``Agent.act``. By default the responses have each person's
            ``true_pace`` and ``true_readiness``.
        """
        acts = (self.policy or self.default_policy)(self.perceive(stimuli), rng)
        if self.clock is None:
            return acts
        if self.policy is not None:
            checked(acts, len(stimuli))  # so that its fault gets a message, and not a traceback
        return self.clock(stimuli, *acts, rng)

    def fit(self, behavior: Behavior, *, seed: int = 0) -> Self:
        """Return a copy that is fitted to all trials: match and mirror, right and wrong.

        The policy is fitted to the answers and actions, by simulation. Who acts when then gives how
        participants differ in readiness. Last, the clock is fitted to the times, given the actions,
        by formula. With no stick, only the answers' parameters and the clock are fitted. A policy
        or a clock of your own is fitted if it declares ``bounds``. Beside your own policy, a
        ``Clock`` is fitted as the corrective agent's is, with no differences in pace.

        Parameters
        ----------
        behavior : Behavior
            People's trials and actions, from ``analyze``.
        seed : int, default 0
            The seed of the simulations.

        Returns
        -------
        AlignerAgent
            The fitted copy. ``vb.modeling.fit_table`` gives its intervals.
        """
        observed = Observed.of(behavior)
        agent, estimates = self, Estimates()
        if self.policy is None:
            agent, estimates = self._fit_default_policy(observed, seed)
        if self.clock is None or isinstance(self.clock, Clock):
            clock, of_clock = agent._fit_clock(observed)
            agent = replace(agent, clock=clock or (self.policy and self.clock))
            estimates |= of_clock
        of_own_parts = bounds_of_parts(agent, "policy", "clock")
        agent, of_parts = fitting.fit_named(agent, of_own_parts, observed, seed)
        return with_the_rest_unfitted(agent, estimates | of_parts)

    def _as_people_saw(self, stimuli: pd.DataFrame) -> Percepts:
        """Return the percepts with the stick that people had, whatever its own ``stick``."""
        return replace(self, stick=None).perceive(stimuli)

    def _fit_default_policy(self, observed: Observed, seed: int) -> tuple[Self, Estimates]:
        has_stick, bounds = observed.stimuli["has_stick"], dict(bounds_of(self))
        if not has_stick.any():
            bounds = {name: bounds[name] for name in bounds if name not in _OF_TURNING}
        if not has_stick.all():
            bounds["no_stick_imagery_noise"] = (0, 0.6)
        # How people differ only widens the threshold, so first all its spread is fitted as one.
        alike = replace(self, readiness=0, readiness_spread=0, stick=None, clock=unknown_times)
        alike, estimates = fitting.fit_named(alike, bounds, observed, seed, from_middle=True)
        if "tolerance_spread" not in bounds:
            return with_parameters(self, values_of(alike, bounds)), estimates
        percepts, acted = (
            alike.perceive(observed.stimuli),
            observed.outcomes["n_actions"].clip(0, 1),
        )
        whole, context = estimates["tolerance_spread"], context_of(observed)
        agent, of_spreads = readiness.split_spread(alike, percepts, acted, whole, context)
        return replace(agent, stick=self.stick, clock=self.clock), estimates | of_spreads

    def _fit_clock(self, observed: Observed) -> tuple[Clock | None, Estimates]:
        assert self.clock is None or isinstance(self.clock, Clock)
        if self.policy is not None:
            return clock_fit.fit_phases(self.clock, observed)
        waits, each = self._waits_and_readiness(observed)
        clock = self.clock or AlignerClock()
        return clock_fit.fit_with_paces(clock, waits, each, context_of(observed))

    def _waits_and_readiness(self, observed: Observed) -> tuple[dict[str, Waits], Floats]:
        percepts = self._as_people_saw(observed.stimuli)
        waits = clock_fit.waits_of(observed, readiness.expected_effort(self, percepts))
        return waits, readiness.estimates(self, percepts, observed.outcomes["n_actions"].clip(0, 1))

    def estimate_participants(self, behavior: Behavior, person: Integers) -> pd.DataFrame:
        """Estimate each person's pace and readiness to act. ``fit_participants`` calls this.

        Parameters
        ----------
        behavior : Behavior
            People's trials and actions, from ``analyze``.
        person : numpy.ndarray of int
            For each trial, the number of its participant, from 0.

        Returns
        -------
        pandas.DataFrame
            A row for each person, with ``pace`` and ``readiness``. With a clock of your own it has
            no pace, and with a policy of your own it is empty.
        """
        if self.policy is not None:
            return pd.DataFrame()
        observed, clock = Observed.of(behavior), self.clock or AlignerClock()
        stimuli = observed.stimuli.assign(person=person[observed.stimuli.index])
        waits, each = self._waits_and_readiness(replace(observed, stimuli=stimuli))
        estimates = {"readiness": each}
        if isinstance(clock, Clock):
            estimates = {"pace": clock_fit.estimated_paces(clock, waits, len(each))} | estimates
        return pd.DataFrame(estimates).reindex(range(person.max() + 1))


@dataclass(frozen=True, kw_only=True)
class NeuralAlignerAgent(AlignerAgent):
    """The agent ``neural-aligner``: an ``AlignerAgent`` whose perception works from pictures.

    The networks of the agent ``neural`` turn each picture into a 3D latent. The misfit is 4 times
    one minus the cosine similarity of the two latents, and the arms' directions are read from the
    latents too. The policy's defaults are fitted for this perception. It needs PyTorch.

    Parameters
    ----------
    weights : str or path, optional
        The folder or weights file of your own training run.
    perception, policy, clock, stick : optional
        As in ``AlignerAgent``.
    tolerance_deg, tolerance_spread, extra_tolerance_deg, readiness, readiness_spread : float
        When it stops turning, as in ``AlignerAgent``. The defaults are 45.4, 0.88, 2.1, 0 and 0.63.
    least_turn_deg, gain, gain_noise, wrong_way : float, default 16, 0.65, 0.24 and 0.043
        How it turns.
    offset_deg, temperature, doubt_temperature, pull, turn_cost, persistence : float
        How it chooses a goal. The defaults are 6.1, 0.49, 0.91, 1.53, 0.48 and 0.13.
    criterion, judgement_noise, imagery_noise, no_stick_imagery_noise, lapse_rate : float
        How it answers. The defaults are 0.26, 0.01, 0.06, 0.11 and 0. The last is not the fitted
        0.09: this perception alone errs about as often as people do, though on other pairs.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> agent = vb.modeling.NeuralAlignerAgent()
    >>> simulated = vb.modeling.simulate(agent, vb.modeling.balanced_trials(8))
    >>> simulated.trials["model"].iloc[0], len(simulated.trials)
    ('neural-aligner', 8)
    """

    tolerance_deg: float = 45.4
    tolerance_spread: float = 0.88
    extra_tolerance_deg: float = 2.1
    least_turn_deg: float = 16.0
    gain: float = 0.65
    gain_noise: float = 0.24
    wrong_way: float = 0.043
    offset_deg: float = 6.1
    temperature: float = 0.49
    pull: float = 1.53
    turn_cost: float = 0.48
    persistence: float = 0.13
    criterion: float = 0.26
    judgement_noise: float = 0.01
    imagery_noise: float = 0.06
    lapse_rate: float = 0.0
    no_stick_imagery_noise: float = 0.11
    readiness_spread: float = 0.63
    weights: PathLike | None = None
    # The perception that it loaded, and from which weights: a copy with others must load its own.
    _loaded: tuple[object, PathLike | None] = field(default=(None, None), repr=False, compare=False)

    _name: ClassVar[str] = "neural-aligner"
    name = AlignerAgent.name  # a subclass has to declare these two itself
    told_the_answer = AlignerAgent.told_the_answer

    def __post_init__(self) -> None:
        if self.perception is self._loaded[0] and self.weights != self._loaded[1]:
            object.__setattr__(self, "perception", None)
        super().__post_init__()

    def _default_perception(self) -> CachedPerception:
        require_torch()
        from vrbehavior.modeling.neural.compact.looking import from_pixels, latent_fit

        perception = from_pixels(latent_fit, self.weights)
        object.__setattr__(self, "_loaded", (perception, self.weights))
        return perception
