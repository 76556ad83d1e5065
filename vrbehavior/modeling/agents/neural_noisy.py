"""The neural agent with motor noise. Only its looks at the pictures need PyTorch."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.files import PathLike
from vrbehavior.data.behavior import Behavior
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agent import Acts, acts_of
from vrbehavior.modeling.agents.motor import MotorControl
from vrbehavior.modeling.agents.viewpoints import N_TURNS, nearest_step
from vrbehavior.modeling.perception import CachedPerception
from vrbehavior.modeling.registry import require_torch


@dataclass(frozen=True, kw_only=True)
class NoisyNeuralAgent(MotorControl):
    """The agent ``neural-noisy``: the networks of ``neural``, with motor noise.

    It asks the networks for a rotation from four imagined viewpoints, and averages the four on the
    circle. It stops if that is within its stopping threshold. Otherwise it turns the latent as
    ``CorrectiveAgent`` would, and looks again. Its answer is the networks' at its last look, so an
    early one is little better than a guess. It acts from the pictures alone. The defaults are
    rounded from a fit to the participants of Khazoum et al. 2025. It needs PyTorch.

    Parameters
    ----------
    tolerance_deg, later_tolerance_deg, tolerance_spread : float, default 48, 53 and 0.62
        The thresholds for beginning and for stopping, as in ``CorrectiveAgent``.
    gain, gain_noise, wrong_way : float, default 0.52, 0.56 and 0.19
        The size, the motor noise and the direction of its turns, as in ``CorrectiveAgent``.
    answer_at_once : float, default 0.14
        The share of trials in which it does not turn, whatever it sees.
    weights : str or path, optional
        The folder or weights file of your own training run.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> agent = vb.modeling.NoisyNeuralAgent(answer_at_once=1)
    >>> simulated = vb.modeling.simulate(agent, vb.modeling.balanced_trials(8).head(2))
    >>> simulated.trials["n_actions"].tolist()
    [0, 0]
    """

    tolerance_deg: float = 48.0
    tolerance_spread: float = 0.62
    later_tolerance_deg: float = 53.0
    gain: float = 0.52
    gain_noise: float = 0.56
    wrong_way: float = 0.19
    answer_at_once: float = 0.14
    weights: PathLike | None = None
    # Fitted copies share this, and so share what it remembers of each stimulus.
    _looks: CachedPerception = field(default=None, repr=False, compare=False)  # type: ignore[assignment]
    _weights_of_looks: PathLike | None = field(default=None, repr=False, compare=False)

    name: ClassVar[str] = "neural-noisy"
    told_the_answer: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self._looks is None or self._weights_of_looks != self.weights:
            require_torch()
            from vrbehavior.modeling.neural.compact.looking import from_pixels, look_all_round

            object.__setattr__(self, "_looks", from_pixels(look_all_round, self.weights))
            object.__setattr__(self, "_weights_of_looks", self.weights)

    @property
    def sources(self) -> dict[str, str]:
        """The file of its weights, with its hash."""
        return dict(self._looks.sources)

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """Do the trials from their pictures.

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
        looks, pair = self._looks(stimuli)
        looks, n_trials = looks.reshape(-1, 2, N_TURNS), len(stimuli)

        def sight(trial: Integers, turned_deg: Floats) -> Floats:
            return np.asarray(looks[pair[trial], 0, nearest_step(turned_deg)])

        turns_deg = self._turns_deg(sight, n_trials, rng)
        evidence = looks[pair, 1, nearest_step(turns_deg.sum(axis=1))]
        says_match = np.where(evidence == 0, rng.random(n_trials) < 0.5, evidence > 0)
        return acts_of(says_match, turns_deg)

    def fit(self, behavior: Behavior, *, subset: str = "all", seed: int = 0) -> Self:
        """Return a copy that is fitted by ``vb.modeling.fit_bounds``.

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
        NoisyNeuralAgent
            The fitted copy.
        """
        return fitting.fit_bounds(self, behavior, subset=subset, seed=seed)
