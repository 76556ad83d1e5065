"""Models that do the mental rotation task, and the stimuli that they are shown.

Importing this package, its shapes and its renderer needs no torch.
"""

from typing import TYPE_CHECKING

from vrbehavior._lazy import lazy_attributes

if TYPE_CHECKING:
    from vrbehavior.modeling import quadrature
    from vrbehavior.modeling.agent import Agent
    from vrbehavior.modeling.agents.clocks import Clock
    from vrbehavior.modeling.agents.corrective import CorrectiveAgent
    from vrbehavior.modeling.agents.neural_noisy import NoisyNeuralAgent
    from vrbehavior.modeling.agents.timed import TimedAgent
    from vrbehavior.modeling.fitting import fit
    from vrbehavior.modeling.simulation import simulate
    from vrbehavior.stimuli.rendering import render
    from vrbehavior.stimuli.shapes import describe, mirror, objects
    from vrbehavior.stimuli.trial_lists import balanced_trials, paper_trials, render_pairs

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
        "Clock": "agents.clocks",
        "CorrectiveAgent": "agents.corrective",
        "NoisyNeuralAgent": "agents.neural_noisy",
        "TimedAgent": "agents.timed",
        "balanced_trials": ".stimuli.trial_lists",
        "describe": ".stimuli.shapes",
        "fit": "fitting",
        "mirror": ".stimuli.shapes",
        "objects": ".stimuli.shapes",
        "paper_trials": ".stimuli.trial_lists",
        "quadrature": "quadrature",
        "render": ".stimuli.rendering",
        "render_pairs": ".stimuli.trial_lists",
        "simulate": "simulation",
    },
)


def __dir__() -> list[str]:
    return __all__
