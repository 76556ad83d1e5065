"""The aligners that perceive with trained networks, which are imported only when one is made."""

from dataclasses import dataclass, field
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


def _clock() -> AlignerClock:
    return AlignerClock(
        time_per_hidden=1.0,
        time_per_extent=-0.1,
        time_per_parallel_ends=0.2,
        time_per_plane_turn=0.1,
    )


@dataclass(frozen=True, kw_only=True)
class GeneralAlignerAgent(LoadingAligner):
    """The agent ``general-aligner``: an ``AlignerAgent`` that reads cube figures in any style."""

    axis: str = "any"
    no_stick_directness: float = 1.0
    clock: AnyClock | None = field(default_factory=_clock)

    _name: ClassVar[str] = "general-aligner"
    name = AlignerAgent.name  # a subclass has to declare these two itself
    told_the_answer = AlignerAgent.told_the_answer

    def _settings(self) -> object:
        return self.weights, self.axis

    def _load(self) -> CachedPerception:
        from vrbehavior.modeling.neural.general.perceiving import cubes_from_pixels

        check_choice("rotation axis", self.axis, AXES)
        return cubes_from_pixels(self.weights, self.axis)
