"""Weights and checkpoints on disk: safetensors, which hold numbers and never code.

The metadata key ``vrbehavior`` holds JSON with the format's name and version, the recipe, and the
tensors' ``sha256``, which the files of release 0.1.0 lack.
"""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from vrbehavior._utils.files import PathLike, sha256_of, shipped, whole_file
from vrbehavior.errors import quoted, refuse
from vrbehavior.modeling.neural.compact.networks.model import Module, Networks
from vrbehavior.modeling.neural.general.model import GeneralNetworks
from vrbehavior.modeling.neural.recipe import GeneralRecipe, Recipe, recipe_from

FORMAT_VERSION = 1
WEIGHTS_FILE = "weights.safetensors"
AGENTS = ("compact", "general")

_REMEDY = "Give a file or folder that `vrbehavior model train` wrote"
_LONGEST_ZERO_RUN = 256


def _checksum(tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def _is_intact(tensors: dict[str, Tensor], facts: dict[str, Any]) -> bool:
    """Compare the checksum. With none, look for runs of zeros, which training never leaves."""
    if "sha256" in facts:
        return bool(facts["sha256"] == _checksum(tensors))
    run = _LONGEST_ZERO_RUN
    matrices = (x for name, x in tensors.items() if name.endswith("weight") and x.numel() >= run)
    return all(x.flatten().unfold(0, run, run // 2).any(dim=1).all() for x in matrices)


def write_tensors(path: Path, kind: str, tensors: dict[str, Tensor], **facts: Any) -> None:
    """Write a file of the ``kind`` "weights" or "checkpoint"."""
    contiguous = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    facts |= {"sha256": _checksum(contiguous)}
    header = json.dumps({"format": kind, "format_version": FORMAT_VERSION, **facts})
    with whole_file(path) as draft:
        draft.write_bytes(save(contiguous, {"vrbehavior": header}))


def read_tensors(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Read the tensors and the facts that ``write_tensors`` stored."""
    try:
        with safe_open(path, "pt") as file:
            facts = json.loads((file.metadata() or {}).get("vrbehavior", "{}"))
            if not isinstance(facts, dict) or facts.get("format") != kind:
                raise refuse(f"this is not a vrbehavior {kind} file", _REMEDY, file=path)
            if facts.get("format_version") != FORMAT_VERSION:
                raise refuse("a later release wrote this", "Upgrade vrbehavior", file=path)
            # Copies free the file's mapping: Windows cannot replace a file that is still mapped.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except FileNotFoundError as error:
        raise refuse("there is no such file", _REMEDY, file=path) from error
    except (OSError, SafetensorError, json.JSONDecodeError) as error:
        raise refuse(f"this is broken, or not safetensors ({error})", _REMEDY, file=path) from error
    if not _is_intact(tensors, facts):
        raise refuse("this is damaged: its numbers have changed", "Copy it again", file=path)
    return tensors, facts


def check_tensors(network: nn.Module, tensors: dict[str, Tensor], path: Path) -> None:
    """Refuse tensors from ``path`` that ``network`` cannot hold."""
    expected = {name: value.shape for name, value in network.state_dict().items()}
    if expected != {name: value.shape for name, value in tensors.items()}:
        raise refuse("its tensors do not fit its own recipe", _REMEDY, file=path)
    if not all(value.float().isfinite().all() for value in tensors.values()):
        raise refuse("some of its numbers are not finite", _REMEDY, file=path)


def weights_path(weights: PathLike | None, agent: str = "compact") -> Path:
    """The file meant by a path, a training folder, or None for an agent's shipped weights."""
    if weights is None:
        return shipped("modeling") / (WEIGHTS_FILE if agent == "compact" else "general.safetensors")
    return Path(weights) / WEIGHTS_FILE if Path(weights).is_dir() else Path(weights)


def sources_of(weights: PathLike | None, agent: str = "compact") -> dict[str, str]:
    """The weights file's name and hash, for the record of a simulation."""
    path = weights_path(weights, agent)
    return {"the shipped weights" if weights is None else str(path): sha256_of(path)}


def chosen_agent(agent: str | None, weights: PathLike | None, default: str) -> str:
    """The agent that a user named, or else that of their weights, or else the default."""
    if agent not in (None, *AGENTS):
        raise refuse(f"there is no agent {quoted(agent)}", f"Choose {' or '.join(AGENTS)}")
    if agent is None and weights is not None:
        return _agent_of(_read_weights(weights_path(weights))[0])
    return agent or default


def _agent_of(recipe: Recipe) -> str:
    return "general" if isinstance(recipe, GeneralRecipe) else "compact"


def _read_weights(path: Path) -> tuple[Recipe, dict[str, Tensor]]:
    tensors, facts = read_tensors(path, "weights")
    return recipe_from(facts.get("recipe"), path), tensors


def _load(make: Callable[[Any], Module], weights: PathLike | None, agent: str) -> Module:
    path = weights_path(weights, agent)
    recipe, tensors = _read_weights(path)
    if _agent_of(recipe) != agent:
        what = f"these weights are the {_agent_of(recipe)} agent's, not the {agent} agent's"
        raise refuse(what, "Name the agent that they belong to, or give other weights", file=path)
    with torch.device("meta"):  # compare sizes before any memory is taken
        outline = make(recipe)
    check_tensors(outline, tensors, path)
    networks = make(recipe)
    networks.load_state_dict(tensors)
    return networks


def load_networks(weights: PathLike | None = None) -> Networks:
    """Load the networks of the paper's agent, ready to answer."""
    return _load(Networks, weights, "compact")


def load_general(weights: PathLike | None = None) -> GeneralNetworks:
    """Load the general agent's networks, ready to answer."""
    return _load(GeneralNetworks, weights, "general")
