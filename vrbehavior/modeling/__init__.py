"""Models that do the mental rotation task, and the stimuli that they are shown.

Importing this package, its shapes and its renderer needs no torch.
"""

from typing import TYPE_CHECKING

from vrbehavior._lazy import lazy_attributes

if TYPE_CHECKING:
    from vrbehavior.modeling import quadrature
    from vrbehavior.modeling.agent import Agent
    from vrbehavior.modeling.clock import Clock
    from vrbehavior.modeling.corrective import CorrectiveAgent
    from vrbehavior.modeling.fitting import fit
    from vrbehavior.modeling.neural_noisy import NoisyNeuralAgent
    from vrbehavior.modeling.rendering import render
    from vrbehavior.modeling.shapes import describe, mirror, objects
    from vrbehavior.modeling.simulation import simulate
    from vrbehavior.modeling.stimuli import balanced_trials, paper_trials, render_pairs
    from vrbehavior.modeling.timed import TimedAgent

__all__ = [
    "Agent",
    "Clock",
    "CorrectiveAgent",
    "NoisyNeuralAgent",
    "TimedAgent",
    "balanced_trials",
    "describe",
    "fit",
    "mirror",
    "objects",
    "paper_trials",
    "quadrature",
    "render",
    "render_pairs",
    "simulate",
]

__getattr__ = lazy_attributes(
    __name__,
    {
        "Agent": "agent",
        "Clock": "clock",
        "CorrectiveAgent": "corrective",
        "NoisyNeuralAgent": "neural_noisy",
        "TimedAgent": "timed",
        "balanced_trials": "stimuli",
        "describe": "shapes",
        "fit": "fitting",
        "mirror": "shapes",
        "objects": "shapes",
        "paper_trials": "stimuli",
        "quadrature": "quadrature",
        "render": "rendering",
        "render_pairs": "stimuli",
        "simulate": "simulation",
    },
)


def __dir__() -> list[str]:
    return __all__
