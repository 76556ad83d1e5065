"""Agents that turn toward where two objects seem to fit: a perception, a policy and a clock."""

from dataclasses import asdict, dataclass, field
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Integers
from vrbehavior.data import targets
from vrbehavior.data.behavior import Behavior
from vrbehavior.errors import refuse
from vrbehavior.modeling import expectation
from vrbehavior.modeling.agent import Acts, column
from vrbehavior.modeling.agents import aligner_fit, clock_fit, loads, readiness
from vrbehavior.modeling.agents.clock import AlignerClock, AnyClock, Clock, mean_unaided_s
from vrbehavior.modeling.agents.overlap import cube_fit
from vrbehavior.modeling.agents.percepts import Percepts, percepts_of
from vrbehavior.modeling.agents.policy import (
    ALSO_FITTED,
    DefaultPolicy,
    Policy,
    chance_of_same,
)
from vrbehavior.modeling.choosing import Pairs
from vrbehavior.modeling.likelihood.parts import Observed
from vrbehavior.modeling.parameters import Bounds, bounds_of_parts, free_bounds, values_of
from vrbehavior.modeling.perception import CachedPerception, Perception
from vrbehavior.modeling.running import checked

_NO_STICK_TIMES: dict[str, tuple[float, float]] = {
    "clock.unaided_s": (0.3, 3),
    "clock.no_stick_s_per_deg": (0.002, 0.04),
    "clock.no_stick_doubt_s": (0, 2),
}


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

    In a trial with several alternatives, it compares the target with each, in its head. If more or
    fewer seem the same than should, it makes up the difference by guessing.

    The defaults are rounded from a fit to the study of Khazoum et al. 2025. A fit leaves
    ``doubt_temperature``, ``judgement_noise`` and ``imagery_noise`` as they are, because a study of
    that size cannot recover them.

    Parameters
    ----------
    perception : callable, optional
        ``perception(stimuli)`` returns d as an array (stimulus, 72), after adding 0°, 5° and so on
        to ``movable_deg``. An array (stimulus, 2, 72) also gives cos 2φ + cos 4φ. It is called
        once for each different pair, and is not fitted. It may instead return a dict of arrays,
        with d as ``misfit`` and any of these. ``parallel`` is the second term. ``reason`` is text
        where a pair cannot be read, and None elsewhere. ``axis`` (stimulus, 3) is what the turns
        are about, in the frame of a trial's orientations. The rest are loads, on which times and
        errors may depend: ``hidden`` (the share of the figures that does not show), ``hidden_cube``
        (that of their most hidden cube), ``extent`` (the logarithm of their length over their
        thickness), ``parallel_ends`` and ``symmetry`` (from 0 to 1), and ``plane_turn`` (the share
        of a half turn in the picture plane).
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
    no_stick_directness : float, default 0
        Where the object cannot be turned, its goal is the best fit with this chance, times one
        minus the doubt. No fit changes it.
    lapse_rate : float, default 0.04
        The share of trials in which it answers at random.
    noise_per_hidden_cube, noise_per_extent : float, default 0
        How much the logarithm of that noise grows with a unit of each load.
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
        names = [*self.bounds, *ALSO_FITTED, *loads.in_use(self, "noise")]
        names = names if self.policy is None else []
        values = values_of(self, [*names, *bounds_of_parts(self, "policy", "clock")])
        if not isinstance(self.clock, Clock):
            return values
        fixed = ("pace", "angle_power", *(f"time_per_{name}" for name in loads.USUAL))
        of_clock = [name for name in asdict(self.clock) if name not in fixed]
        of_clock = of_clock if self.policy is None else clock_fit.PHASE_PARAMETERS
        return values | values_of(self.clock, [*of_clock, *loads.in_use(self.clock, "time")])

    @property
    def bounds_without_a_stick(self) -> Bounds:
        """What ``recover`` draws where nothing can be turned: its times replace its turning."""
        kept = {name: x for name, x in free_bounds(self).items() if name not in self.need_a_stick}
        return kept | (_NO_STICK_TIMES if self.has_formula and self.clock else {})

    @property
    def has_formula(self) -> bool:
        """Whether its answers and times without a stick can be calculated, and need no runs."""
        own: list[tuple[object, type, str]] = [(self.clock, Clock, "__call__")] * bool(self.clock)
        own += [(self, AlignerAgent, "act"), (self, AlignerAgent, "default_policy")]
        return self.policy is None and all(
            getattr(type(part), method) is getattr(base, method) for part, base, method in own
        )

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
        return percepts_of(self.perception, stimuli, self.stick)

    def _untimed(self, pairs: Pairs, percepts: Percepts, rng: np.random.Generator) -> Acts:
        """Follow the policy on each pair, and put together what it did in each trial."""
        acts = (self.policy or self.default_policy)(percepts, rng)
        if self.policy is not None:
            checked(acts, len(percepts.pair))  # so that its fault gets a message, not a traceback
        responses, actions = acts
        if percepts.loads:
            responses = responses.assign(**percepts.trial_loads)
        if (
            "imagined_deg" not in responses
            and np.isnan(column(pairs.stimuli, "disparity_deg")).any()
        ):
            responses = responses.assign(imagined_deg=percepts.angle_deg)  # for the clock
        if len(actions) and percepts.axis is not None:
            axes = percepts.axis[percepts.pair[column(actions, "stimulus").astype(int)]]
            actions = actions.assign(**dict(zip(targets.AXIS, axes.T, strict=True)))
        return pairs.as_trials((responses, actions), percepts.closeness, rng)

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
        pairs = Pairs.of(stimuli, self)
        percepts = self.perceive(pairs.stimuli)
        responses, actions = self._untimed(pairs, percepts, rng)
        if self.clock is not None:
            responses, actions = self.clock(stimuli, responses, actions, rng)
        if not percepts.reason:
            return responses, actions
        reason = percepts.reasons(pairs.trial)
        is_read, responses = reason.isna().to_numpy(), responses.reset_index(drop=True)
        for name in responses.filter(["response_match", "choice", "rt_s", "steps"]):
            responses[name] = responses[name].astype(object).where(is_read)
        responses["reason"] = reason
        responses["has_trace"] = (column(responses, "has_trace", 1) == 1) & is_read
        return responses, actions[is_read[column(actions, "stimulus").astype(int)]]

    def expected(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """Return its chances of each answer in some trials, and its mean times over participants.

        They come from a formula where the object cannot be turned, and otherwise from many runs.

        Parameters
        ----------
        stimuli : pandas.DataFrame
            A row for each trial, as ``Agent.act`` describes. Without a column ``has_stick``, the
            object cannot be turned.

        Returns
        -------
        pandas.DataFrame
            ``p_match``, or for trials with alternatives ``p_match_1`` and so on, with the likeliest
            ``choice``. ``p_correct`` needs the right answer. ``rt_s`` is the mean time,
            ``angle_deg`` the turn that fits best, and any loads follow. Where the pictures cannot
            be read, all of these are missing, and ``reason`` says why.
        """
        stimuli = expectation.filled_in(stimuli)
        pairs = Pairs.of(stimuli, self)
        percepts = self.perceive(pairs.stimuli)
        if self.has_formula and not percepts.has_stick.any():
            same, rt_s = chance_of_same(self, percepts), np.full(len(stimuli), np.nan)
            if isinstance(self.clock, Clock):
                effort = readiness.expected_effort(self, pairs, percepts, self.clock.angle_power)
                rt_s = mean_unaided_s(self.clock, effort, self.readiness_spread)
            table = expectation.table_of(pairs, same, pairs.chance_of_being_right(same), rt_s)
        else:
            table = expectation.by_running(self, stimuli, 0).drop(columns=["reason", "steps"])
        for name, values in ({"angle_deg": percepts.angle_deg} | percepts.trial_loads).items():
            table[name] = pairs.mean_of_likeliest(values, percepts.closeness)
        reason = percepts.reasons(pairs.trial)
        return table.mask(reason.notna(), axis=0).assign(reason=reason)

    def fit(self, behavior: Behavior, *, seed: int = 0) -> Self:
        """Return a copy that is fitted to all trials: match and mirror, right and wrong.

        The policy is fitted to the answers and actions, by simulation. Who acts when then gives how
        participants differ in readiness. Last, the clock is fitted to the times, given the actions,
        by formula. With no stick, only the answers' parameters and the clock are fitted. Trials
        whose pictures it cannot read are left out, with a warning. A policy or a clock of your own
        is fitted if it declares ``bounds``. Beside your own policy and with a stick, a ``Clock`` is
        fitted as the corrective agent's is, with no differences in pace.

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
        return aligner_fit.fitted(self, Observed.of(behavior), seed)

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
        return aligner_fit.participants(self, Observed.of(behavior), person)
