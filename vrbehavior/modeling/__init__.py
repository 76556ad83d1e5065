"""Models that do the mental rotation task, and the stimuli that they are shown.

Importing this package, its shapes and its renderer needs no torch.
"""

from typing import TYPE_CHECKING

from vrbehavior._lazy import lazy_attributes

if TYPE_CHECKING:
    from vrbehavior.modeling.agent import Agent
    from vrbehavior.modeling.clock import Clock
    from vrbehavior.modeling.corrective import CorrectiveAgent
    from vrbehavior.modeling.neural_noisy import NoisyNeuralAgent
    from vrbehavior.modeling.timed import TimedAgent
    from vrbehavior.modeling.stimuli import balanced_trials
    from vrbehavior.modeling.shapes import describe
    from vrbehavior.modeling.fitting import fit
    from vrbehavior.modeling.shapes import mirror
    from vrbehavior.modeling.shapes import objects
    from vrbehavior.modeling.stimuli import paper_trials
    from vrbehavior.modeling import quadrature
    from vrbehavior.modeling.rendering import render
    from vrbehavior.modeling.stimuli import render_pairs
    from vrbehavior.modeling.simulation import simulate

__all__ = ['Agent', 'Clock', 'CorrectiveAgent', 'NoisyNeuralAgent', 'TimedAgent', 'balanced_trials', 'describe', 'fit', 'mirror', 'objects', 'paper_trials', 'quadrature', 'render', 'render_pairs', 'simulate']

__getattr__ = lazy_attributes(__name__, {'Agent': 'agent', 'Clock': 'clock', 'CorrectiveAgent': 'corrective', 'NoisyNeuralAgent': 'neural_noisy', 'TimedAgent': 'timed', 'balanced_trials': 'stimuli', 'describe': 'shapes', 'fit': 'fitting', 'mirror': 'shapes', 'objects': 'shapes', 'paper_trials': 'stimuli', 'quadrature': 'quadrature', 'render': 'rendering', 'render_pairs': 'stimuli', 'simulate': 'simulation'})


def __dir__() -> list[str]:
    return __all__
