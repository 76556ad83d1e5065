"""The package's agents by name. Each is imported only when it is asked for."""

import pkgutil
from importlib.util import find_spec
from typing import cast

from vrbehavior._utils.files import PathLike
from vrbehavior.data.selection import check_choice
from vrbehavior.errors import MissingExtraError, refuse
from vrbehavior.modeling.agent import Agent
from vrbehavior.stimuli.pairs import AXES

_CLASSES = {
    "neural": "neural.compact.agent:NeuralAgent",
    "neural-noisy": "agents.neural_noisy:NoisyNeuralAgent",
    "neural-general": "neural.general.agent:GeneralAgent",
    "quadrant": "agents.baselines:QuadrantAgent",
    "quadrature": "agents.search:QuadratureAgent",
    "hill-climbing": "agents.search:HillClimbingAgent",
    "oracle": "agents.baselines:OracleAgent",
    "aligner": "agents.aligner:AlignerAgent",
    "flat-aligner": "agents.flat_aligner:FlatAlignerAgent",
    "neural-aligner": "agents.neural_aligners:NeuralAlignerAgent",
    "general-aligner": "agents.neural_aligners:GeneralAlignerAgent",
    "corrective": "agents.corrective:CorrectiveAgent",
}
NAMES = tuple(_CLASSES)
_TAKE_AN_AXIS = ("neural-general", "general-aligner")


def require_torch() -> None:
    """Give the install command in place of an import error."""
    if not all(map(find_spec, ("torch", "safetensors"))):
        raise MissingExtraError(
            "The neural agents need PyTorch, which is not installed. In the folder that you "
            'installed vrbehavior from, run: pip install ".[neural]" (this adds the extra '
            "vrbehavior[neural])."
        )


def is_neural(name: object) -> bool:
    """Return whether this is the name of an agent that needs PyTorch, and can be given weights."""
    return isinstance(name, str) and name in NAMES and name.startswith(("neural", "general"))


def as_agent(agent: str | Agent, weights: PathLike | None = None, axis: str = "any") -> Agent:
    """Return an agent as it is, or the one of this name with its default parameters.

    The test's ``axis`` goes to the named agents that look for one. The others have no use for it.
    """
    check_choice("rotation axis", axis, AXES)
    if isinstance(agent, str):
        check_choice("agent", agent, NAMES)
        place = f"{__package__}.{_CLASSES[agent]}"
        if is_neural(agent):
            require_torch()
            options = {"axis": axis} if agent in _TAKE_AN_AXIS and axis != "any" else {}
            return cast("Agent", pkgutil.resolve_name(place)(weights=weights, **options))
        agent = pkgutil.resolve_name(place)()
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
