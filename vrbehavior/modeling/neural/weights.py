"""Weights and checkpoints on disk: safetensors, which hold numbers and never code.

The metadata key ``vrbehavior`` holds JSON with the format's name and version, and the recipe.
"""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from vrbehavior._utils.files import PathLike, shipped, whole_file
from vrbehavior.errors import refuse
from vrbehavior.modeling.neural.networks.model import Networks
from vrbehavior.modeling.neural.recipe import Recipe, recipe_from

FORMAT_VERSION = 1
WEIGHTS_FILE = "weights.safetensors"

_REMEDY = "Give a file or folder that `vrbehavior model train` wrote"


def write_tensors(path: Path, kind: str, tensors: dict[str, Tensor], **facts: Any) -> None:
    """Write a file of the ``kind`` "weights" or "checkpoint"."""
    header = json.dumps({"format": kind, "format_version": FORMAT_VERSION, **facts})
    contiguous = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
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
            return {name: file.get_tensor(name) for name in file.keys()}, facts  # noqa: SIM118
    except FileNotFoundError as error:
        raise refuse("there is no such file", _REMEDY, file=path) from error
    except (OSError, SafetensorError, json.JSONDecodeError) as error:
        raise refuse(f"this is broken, or not safetensors ({error})", _REMEDY, file=path) from error


def check_tensors(network: nn.Module, tensors: dict[str, Tensor], path: Path) -> None:
    """Refuse tensors from ``path`` that ``network`` cannot hold."""
    expected = {name: value.shape for name, value in network.state_dict().items()}
    if expected != {name: value.shape for name, value in tensors.items()}:
        raise refuse("its tensors do not fit its own recipe", _REMEDY, file=path)
    if not all(value.float().isfinite().all() for value in tensors.values()):
        raise refuse("some of its numbers are not finite", _REMEDY, file=path)


def build_networks(recipe: Recipe, tensors: dict[str, Tensor], path: Path) -> Networks:
    """Networks of the recipe's size that hold ``tensors``, which came from ``path``."""
    with torch.device("meta"):  # compare sizes before any memory is taken
        outline = Networks(recipe)
    check_tensors(outline, tensors, path)
    networks = Networks(recipe)
    networks.load_state_dict(tensors)
    return networks


def weights_path(weights: PathLike | None) -> Path:
    """The file meant by a path, a training folder, or None for the shipped weights."""
    path = shipped("modeling") if weights is None else Path(weights)
    return path / WEIGHTS_FILE if path.is_dir() else path


def load_networks(weights: PathLike | None = None) -> Networks:
    """Load trained networks, ready to answer."""
    path = weights_path(weights)
    tensors, facts = read_tensors(path, "weights")
    return build_networks(recipe_from(facts.get("recipe"), path), tensors, path)
