"""Agents by name. Each is imported only when it is asked for."""

from importlib.util import find_spec

from vrbehavior.errors import MissingExtraError, quoted, refuse
from vrbehavior.files import PathLike
from vrbehavior.modeling.agent import Agent

NAMES = ("neural",)


def require_torch() -> None:
    """Give the install command in place of an import error."""
    if not all(map(find_spec, ("torch", "safetensors"))):
        raise MissingExtraError(
            "The neural agent needs PyTorch. In the folder that you installed vrbehavior from, "
            'run: pip install ".[neural]" (this adds the extra vrbehavior[neural]).'
        )


def named_agent(name: str, weights: PathLike | None = None) -> Agent:
    """A shipped agent."""
    if name not in NAMES:
        raise refuse(f"there is no agent {quoted(name)}", f"Choose {', '.join(NAMES)}")
    require_torch()
    from vrbehavior.modeling.neural.agent import NeuralAgent

    return NeuralAgent(weights)
