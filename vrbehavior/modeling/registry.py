"""The package's agents by name. Each is imported only when it is asked for."""

import importlib
import inspect
from collections.abc import Callable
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


def require_torch() -> None:
    """Give the install command in place of an import error."""
    if not all(map(find_spec, ("torch", "safetensors"))):
        raise MissingExtraError(
            "The neural agents need PyTorch, which is not installed. In the folder that you "
            'installed vrbehavior from, run: pip install ".[neural]" (this adds the extra '
            "vrbehavior[neural])."
        )


def _class_named(name: str) -> Callable[..., Agent]:
    if name not in NAMES:
        raise refuse(f"there is no agent {quoted(name)}", f"Choose one of {', '.join(NAMES)}")
    module, class_name = _CLASSES[name]
    try:
        make: Callable[..., Agent] = getattr(
            importlib.import_module(f"{__package__}.{module}"), class_name
        )
    except ModuleNotFoundError:
        require_torch()
        raise
    return make


def takes_weights(name: object) -> bool:
    """Return whether this is the name of an agent that can be given weights."""
    if not isinstance(name, str) or name not in NAMES:
        return False
    return "weights" in inspect.signature(_class_named(name)).parameters


def as_agent(agent: str | Agent, weights: PathLike | None = None) -> Agent:
    """Return an agent as it is, or the one of this name with its default parameters."""
    if isinstance(agent, str):
        make = _class_named(agent)
        if takes_weights(agent):
            return make(weights=weights)
        agent = make()
    if isinstance(agent, type):
        what = f"the agent was given as the class {agent.__name__}, and not as an object"
        raise refuse(what, f"Add brackets: {agent.__name__}()")
    if not isinstance(agent, Agent):
        what = f"this {type(agent).__name__} is not an agent, because it has no act method"
        raise refuse(what, f"Give an object that has one, or one of the names {', '.join(NAMES)}")
    if weights is not None:
        what = "weights were given, but only a neural agent that is given by name takes them"
        raise refuse(what, "Leave out the weights, or give a name such as 'neural'")
    return agent
