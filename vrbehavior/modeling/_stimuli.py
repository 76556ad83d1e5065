"""The names of ``vrbehavior.stimuli`` that are public as ``vb.modeling.render`` and so on."""

from vrbehavior.stimuli.rendering import render
from vrbehavior.stimuli.shapes import describe, mirror, objects
from vrbehavior.stimuli.trial_lists import balanced_trials, paper_trials, render_pairs

__all__ = [
    "balanced_trials",
    "describe",
    "mirror",
    "objects",
    "paper_trials",
    "render",
    "render_pairs",
]
