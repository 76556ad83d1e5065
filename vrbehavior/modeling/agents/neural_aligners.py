"""The aligners that perceive with trained networks, which are imported only when one is made."""

from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

from vrbehavior._utils.files import PathLike
from vrbehavior.data.selection import check_choice
from vrbehavior.modeling.agents.aligner import AlignerAgent
from vrbehavior.modeling.agents.clock import AlignerClock, AnyClock
from vrbehavior.modeling.perception import CachedPerception
from vrbehavior.modeling.registry import require_torch
from vrbehavior.stimuli.pairs import AXES


@dataclass(frozen=True, kw_only=True)
class LoadingAligner(AlignerAgent):
    """An aligner whose default perception is loaded from a weights file."""

    weights: PathLike | None = None
    # The perception that it loaded, and with which settings: a copy with others must load its own.
    _loaded: tuple[object, object] = field(default=(None, None), repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.perception is self._loaded[0] and self._settings() != self._loaded[1]:
            object.__setattr__(self, "perception", None)
        super().__post_init__()

    def _settings(self) -> object:
        return self.weights

    def _load(self) -> CachedPerception:
        raise NotImplementedError

    def _default_perception(self) -> CachedPerception:
        require_torch()
        perception = self._load()
        object.__setattr__(self, "_loaded", (perception, self._settings()))
        return perception


@dataclass(frozen=True, kw_only=True)
class NeuralAlignerAgent(LoadingAligner):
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
    no_stick_directness, noise_per_hidden_cube, noise_per_extent : float, default 0
        As in ``AlignerAgent``. This perception gives no loads, so the last two have no effect.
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

    _name: ClassVar[str] = "neural-aligner"
    name = AlignerAgent.name  # a subclass has to declare these two itself
    told_the_answer = AlignerAgent.told_the_answer

    def _load(self) -> CachedPerception:
        from vrbehavior.modeling.neural.compact.looking import from_pixels, latent_fit

        return from_pixels(latent_fit, self.weights)


# The fit is that of `python -m benchmarks.general_aligner defaults`. Its other times are within
# 0.04 of the clock's own defaults.
_GeneralClock = partial(
    AlignerClock,
    angle_power=0.75,
    unaided_s=0.98,
    unaided_s_per_deg=0.007,
    no_stick_s_per_deg=0.016,
    no_stick_doubt_s=1.0,
    time_per_hidden=0.68,
    time_per_extent=-0.075,
    time_per_parallel_ends=0.13,
    time_per_plane_turn=0.067,
)


@dataclass(frozen=True, kw_only=True)
class GeneralAlignerAgent(LoadingAligner):
    """The agent ``general-aligner``: an ``AlignerAgent`` that reads cube figures from any pictures.

    The networks of ``neural-general`` read each figure's cubes, once. The aligner turns them about
    the axis that fits best, and gives no answer where a figure cannot be read. A trial that names
    no pictures is drawn from its shapes. It needs PyTorch.

    It is slower where more is hidden, where a shape is compact, where the two end arms are
    parallel, and for turns in the picture plane. The defaults of those effects are fitted to Jost
    & Jansen 2020, on a reconstruction of their figures, and the rest to Khazoum et al. 2025.

    Parameters
    ----------
    axis : {"any", "vertical", "horizontal", "picture-plane"}, default "any"
        The axis that the test turns its figures about. Only such turns make two figures the same.
    weights : str or path, optional
        The folder or weights file of your own training run.
    perception, policy, clock, stick : optional
        As in ``AlignerAgent``. The default clock has an ``angle_power`` of 0.75. Its effects of
        the four loads above are 0.68, -0.075, 0.13 and 0.067.
    tolerance_deg, tolerance_spread, extra_tolerance_deg, readiness, readiness_spread : float
        When it stops turning, as in ``AlignerAgent``. The defaults are 45, 0.88, 2.9, 0 and 0.65.
    least_turn_deg, gain, gain_noise, wrong_way : float, default 15.3, 0.65, 0.25 and 0.05
        How it turns.
    offset_deg, temperature, doubt_temperature, pull, turn_cost, persistence : float
        How it chooses a goal. The defaults are 6.7, 0.34, 0.91, 0.82, 0.39 and 0.13.
    no_stick_directness : float, default 1
        In its head, it turns a figure that matches straight to the best fit.
    criterion, judgement_noise, imagery_noise, no_stick_imagery_noise, lapse_rate : float
        How it answers. The defaults are 0.27, 0.08, 0.12, 0.13 and 0.05.
    noise_per_hidden_cube, noise_per_extent : float, default 0.29 and -0.44
        How its errors depend on the figures.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> trials = vb.modeling.balanced_trials(8).query("is_match").sort_values("disparity_deg")
    >>> vb.modeling.GeneralAlignerAgent().expected(trials)["rt_s"].is_monotonic_increasing
    True
    """

    tolerance_deg: float = 45.0
    tolerance_spread: float = 0.88
    extra_tolerance_deg: float = 2.9
    least_turn_deg: float = 15.3
    gain: float = 0.65
    gain_noise: float = 0.25
    wrong_way: float = 0.05
    offset_deg: float = 6.7
    temperature: float = 0.34
    pull: float = 0.82
    turn_cost: float = 0.39
    persistence: float = 0.13
    criterion: float = 0.27
    lapse_rate: float = 0.05
    no_stick_imagery_noise: float = 0.13
    no_stick_directness: float = 1.0
    noise_per_hidden_cube: float = 0.29
    noise_per_extent: float = -0.44
    clock: AnyClock | None = field(default_factory=_GeneralClock)
    axis: str = "any"

    _name: ClassVar[str] = "general-aligner"
    name = AlignerAgent.name  # a subclass has to declare these two itself
    told_the_answer = AlignerAgent.told_the_answer

    def _settings(self) -> object:
        return self.weights, self.axis

    def _load(self) -> CachedPerception:
        from vrbehavior.modeling.neural.general.perceiving import cubes_from_pixels

        check_choice("rotation axis", self.axis, AXES)
        return cubes_from_pixels(self.weights, self.axis)
