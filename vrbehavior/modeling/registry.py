"""Agents by name. Each is imported only when it is asked for."""

import importlib
from importlib.util import find_spec

from vrbehavior._utils.files import PathLike
from vrbehavior.errors import MissingExtraError, quoted, refuse
from vrbehavior.modeling.agent import Agent

_CLASSES = {
    "neural": ("neural.compact.agent", "NeuralAgent"),
    "neural-noisy": ("agents.neural_noisy", "NoisyNeuralAgent"),
    "neural-general": ("neural.general.agent", "GeneralAgent"),
    "quadrant": ("agents.baselines", "QuadrantAgent"),
    "quadrature": ("agents.search", "QuadratureAgent"),
    "hill-climbing": ("agents.search", "HillClimbingAgent"),
    "oracle": ("agents.baselines", "OracleAgent"),
    "aligner": ("agents.aligner", "AlignerAgent"),
    "neural-aligner": ("agents.aligner", "NeuralAlignerAgent"),
    "corrective": ("agents.corrective", "CorrectiveAgent"),
}
NAMES = tuple(_CLASSES)
TOLD_THE_ANSWER = ("corrective", "oracle", "quadrant")


def require_torch() -> None:
    """Give the install command in place of an import error."""
    if not all(map(find_spec, ("torch", "safetensors"))):
        raise MissingExtraError(
            "The neural agent needs PyTorch. In the folder that you installed vrbehavior from, "
            'run: pip install ".[neural]" (this adds the extra vrbehavior[neural]).'
        )


def is_neural(name: object) -> bool:
    """Return whether this names an agent that takes weights."""
    return isinstance(name, str) and name in NAMES and name.startswith("neural")


def named_agent(name: str, weights: PathLike | None = None) -> Agent:
    """Return a shipped agent with its default parameters. Only neural ones take ``weights``."""
    if name not in NAMES:
        raise refuse(f"there is no agent {quoted(name)}", f"Choose {', '.join(NAMES)}")
    if is_neural(name):
        require_torch()
    elif weights is not None:
        raise refuse(f"the agent {quoted(name)} has no weights", "Leave them out")
    module, class_name = _CLASSES[name]
    make = getattr(importlib.import_module(f"{__package__}.{module}"), class_name)
    agent: Agent = make(weights=weights) if is_neural(name) else make()
    return agent


def name_of(agent: object) -> str:
    """Return a shipped agent's name, or else the name of its class."""
    kind = type(agent)
    path = (kind.__module__.removeprefix(f"{__package__}."), kind.__name__)
    return next((name for name in NAMES if _CLASSES[name] == path), kind.__name__)
