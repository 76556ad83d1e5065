"""Weights and checkpoints on disk: safetensors, which hold numbers and never code.

The metadata key ``vrbehavior`` holds JSON with the format's name and version, the recipe, and the
tensors' ``sha256``, which the files of release 0.1.0 lack.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from vrbehavior._utils.files import PathLike, whole_file
from vrbehavior.errors import refuse
from vrbehavior.modeling.neural.recipe import Recipe, recipe_from

FORMAT_VERSION = 1
WEIGHTS_FILE = "weights.safetensors"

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
                what = "this file was written by a later release of vrbehavior"
                raise refuse(what, "Upgrade vrbehavior to read it", file=path)
            # Copies free the file's mapping: Windows cannot replace a file that is still mapped.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except FileNotFoundError as error:
        raise refuse("there is no such file", _REMEDY, file=path) from error
    except (OSError, SafetensorError, json.JSONDecodeError) as error:
        what = f"this file is broken, or is not in the safetensors format of weights ({error})"
        raise refuse(what, _REMEDY, file=path) from error
    if not _is_intact(tensors, facts):
        what = "this file is damaged: the weights in it have changed since it was written"
        raise refuse(what, "Copy or download the file again", file=path)
    return tensors, facts


def under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The tensors whose names begin with ``prefix``, by the rest of their names."""
    return {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)}


def check_tensors(network: nn.Module, tensors: dict[str, Tensor], path: Path) -> None:
    """Refuse tensors from ``path`` that ``network`` cannot hold."""
    expected = {name: value.shape for name, value in network.state_dict().items()}
    if expected != {name: value.shape for name, value in tensors.items()}:
        what = (
            "this file was edited or wrongly made: its weights do not have the sizes that the "
            "file's own description of the networks gives"
        )
        raise refuse(what, _REMEDY, file=path)
    if not all(value.float().isfinite().all() for value in tensors.values()):
        raise refuse(
            "some weights in this file are missing or infinite, so the networks cannot run",
            _REMEDY,
            file=path,
        )


def weights_path(weights: PathLike) -> Path:
    """The weights file itself, given that or the folder of its training run."""
    return Path(weights) / WEIGHTS_FILE if Path(weights).is_dir() else Path(weights)


def read_weights(path: Path) -> tuple[Recipe, dict[str, Tensor]]:
    """The recipe and the tensors of a weights file."""
    tensors, facts = read_tensors(path, "weights")
    return recipe_from(facts.get("recipe"), path), tensors
