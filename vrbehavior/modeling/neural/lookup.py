"""The table of neural agents, which are found by name or by the recipe in their weights."""

from typing import Any

from vrbehavior._utils.files import PathLike
from vrbehavior.errors import quoted, refuse
from vrbehavior.modeling.neural.compact.agent import NeuralAgent
from vrbehavior.modeling.neural.general.agent import GeneralAgent
from vrbehavior.modeling.neural.interface import NetworkAgent
from vrbehavior.modeling.neural.recipe import Recipe
from vrbehavior.modeling.neural.training.stage import TrainingPlan
from vrbehavior.modeling.neural.weight_files import read_weights, weights_path

AGENTS: dict[str, Any] = {agent.name: agent for agent in (NeuralAgent, GeneralAgent)}
_BY_RECIPE_NAME = {"compact": NeuralAgent.name, "general": GeneralAgent.name}


def owner_of(weights: PathLike) -> str:
    """Return the name of the agent that some weights belong to."""
    return read_weights(weights_path(weights))[0].agent


def load_agent(name: str | None, weights: PathLike | None, default: str) -> NetworkAgent[Any]:
    """Load the agent that a user named, or else that of their weights, or else the default."""
    if name is None:
        name = default if weights is None else owner_of(weights)
    name = _BY_RECIPE_NAME.get(name, name)
    if name not in AGENTS:
        what = f"there is no neural agent {quoted(name)}"
        raise refuse(what, f"Choose {' or '.join(AGENTS)}")
    agent: NetworkAgent[Any] = AGENTS[name](weights)
    return agent


def training_plan(recipe: Recipe) -> TrainingPlan:
    """Return untrained networks, with the stages that train them."""
    agent = AGENTS[recipe.agent]
    return TrainingPlan.of(agent.build(recipe), agent.stages[recipe.architecture])
