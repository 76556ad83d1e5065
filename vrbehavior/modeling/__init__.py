"""Models that do the mental rotation task, and the stimuli that they are shown.

Importing this package, its shapes and its renderer needs no PyTorch.
"""

from vrbehavior.modeling import quadrature
from vrbehavior.modeling.agent import Agent
from vrbehavior.modeling.agents.aligner import AlignerAgent
from vrbehavior.modeling.agents.clock import AlignerClock, Clock
from vrbehavior.modeling.agents.corrective import CorrectiveAgent
from vrbehavior.modeling.agents.flat_aligner import FlatAlignerAgent
from vrbehavior.modeling.agents.neural_aligners import GeneralAlignerAgent, NeuralAlignerAgent
from vrbehavior.modeling.agents.neural_noisy import NoisyNeuralAgent
from vrbehavior.modeling.agents.percepts import Percepts
from vrbehavior.modeling.agents.timed import TimedAgent
from vrbehavior.modeling.figures import pictures_of
from vrbehavior.modeling.fitting import fit, fit_bounds
from vrbehavior.modeling.fitting.estimates import fit_table
from vrbehavior.modeling.fitting.participants import fit_participants
from vrbehavior.modeling.item_predictions import predict_items
from vrbehavior.modeling.judging import judge
from vrbehavior.modeling.likelihood import log_likelihood
from vrbehavior.modeling.perception import CachedPerception
from vrbehavior.modeling.recovery import Recovery, recover
from vrbehavior.modeling.simulation import simulate
from vrbehavior.stimuli.rendering import render
from vrbehavior.stimuli.shapes import describe, mirror, objects
from vrbehavior.stimuli.trial_lists import balanced_trials, paper_trials, render_pairs

__all__ = [
    "Agent",
    "AlignerAgent",
    "AlignerClock",
    "CachedPerception",
    "Clock",
    "CorrectiveAgent",
    "FlatAlignerAgent",
    "GeneralAlignerAgent",
    "NeuralAlignerAgent",
    "NoisyNeuralAgent",
    "Percepts",
    "Recovery",
    "TimedAgent",
    "balanced_trials",
    "describe",
    "fit",
    "fit_bounds",
    "fit_participants",
    "fit_table",
    "judge",
    "log_likelihood",
    "mirror",
    "objects",
    "paper_trials",
    "pictures_of",
    "predict_items",
    "quadrature",
    "recover",
    "render",
    "render_pairs",
    "simulate",
]
