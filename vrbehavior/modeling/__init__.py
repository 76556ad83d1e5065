"""Models that do the mental rotation task, and the stimuli that they are shown.

Importing this package, its shapes and its renderer needs no torch.
"""

from typing import TYPE_CHECKING

from vrbehavior._lazy import lazy_attributes

if TYPE_CHECKING:
    from vrbehavior.modeling.agent import Agent
    from vrbehavior.modeling.rendering import render
    from vrbehavior.modeling.shapes import describe, mirror, objects
    from vrbehavior.modeling.simulation import simulate
    from vrbehavior.modeling.stimuli import balanced_trials, paper_trials, render_pairs

__all__ = [
    "Agent",
    "balanced_trials",
    "describe",
    "mirror",
    "objects",
    "paper_trials",
    "render",
    "render_pairs",
    "simulate",
]

__getattr__ = lazy_attributes(
    __name__,
    {
        "Agent": "agent",
        "balanced_trials": "stimuli",
        "describe": "shapes",
        "mirror": "shapes",
        "objects": "shapes",
        "paper_trials": "stimuli",
        "render": "rendering",
        "render_pairs": "stimuli",
        "simulate": "simulation",
    },
)


def __dir__() -> list[str]:
    return __all__
