"""The general agent's networks together: they see and describe a figure, and compare two."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from vrbehavior._utils.arrays import Floats
from vrbehavior.modeling.neural.general.networks import decision, retina, vision
from vrbehavior.modeling.neural.general.networks.belief import UPRIGHT, Belief, belief_of
from vrbehavior.modeling.neural.layers import seeded
from vrbehavior.modeling.neural.recipe import GeneralRecipe
from vrbehavior.stimuli import chains

# Each figure is also seen flipped left to right and turned over, since the errors then differ.
_VIEWS = torch.tensor([[1.0, 1, 1], [-1, 1, 1], [1, -1, 1], [-1, -1, 1]])
_READINGS = 8  # of each view
_SURE = 0.85
_LEAST_LOG_CHANCE = -14.0  # products of smaller chances are denormal numbers, which are slow

# Of some views: each trace's arms, corners, trust and chances, and each view's familiar logit.
_Traces = tuple[Floats, Floats, Floats, NDArray[np.float32], Floats]


@dataclass(frozen=True)
class Seen:
    """One figure in 3D: the traces of all its views in the picture's own frame, and their sum."""

    arms: Floats  # (trace, arm, xyz)
    corners: Floats  # (trace, corner, xy), from -1 to 1 across the crop and downward
    trust: Floats
    belief: Belief
    familiar_logit: float

    @property
    def is_familiar(self) -> bool:
        """Whether it looks like a figure of cubes, if other things are as common as those."""
        return self.familiar_logit > math.log(1 / vision.OTHER_THINGS_SHARE - 1)


@dataclass(frozen=True)
class Comparison:
    """How two descriptions compare, once the movable one is turned to where they are most alike."""

    p_match: float
    stance: int  # the position of that turn in ``STANCES``, counted between the two lattices


class GeneralNetworks(nn.Module):
    """Everything that the general agent's weights file holds."""

    def __init__(self, recipe: GeneralRecipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.vision = seeded(recipe.seed, vision.VisionNetwork, recipe.vision)
        self.decision = seeded(recipe.seed, decision.DecisionNetwork, recipe.decision.hidden_widths)
        self.eval()

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.decision.unrelated.device

    def _read(self, crop: NDArray[np.uint8], ground: ArrayLike, views: Tensor) -> _Traces:
        crops = np.stack([crop[:: int(y), :: int(x)] for x, y, _ in views])
        patches = self.vision.encoder(retina.channels(crops, np.array([ground])).to(self.device))
        trace, log_chances = self.vision.tracer.search(patches, _READINGS)
        own, signs = self.vision.lifter(patches, trace), views.to(self.device)[:, None, None]
        described = self.vision.describer(own)
        twist, lengths = (x.clamp(min=_LEAST_LOG_CHANCE).exp().cpu().numpy() for x in described)
        is_flipped = views.prod(dim=1).numpy() < 0
        twist[is_flipped] = twist[is_flipped][..., chains.MIRRORED_TWIST]
        return (
            (own.directions * signs).flatten(0, 1).cpu().double().numpy(),
            (own.corners * signs[..., :2]).flatten(0, 1).cpu().double().numpy(),
            log_chances.softmax(dim=-1).flatten().cpu().numpy(),
            _chain_chances(np.concatenate(twist), np.concatenate(lengths)),
            self.vision.familiar_logit(patches).cpu().numpy(),
        )

    @torch.inference_mode()
    def see(self, crop: NDArray[np.uint8], ground: ArrayLike) -> Seen:
        """Take in one figure, as ``retina`` crops it, in more views if two leave a doubt."""
        read = []
        for views in _VIEWS.chunk(2):
            read.append(self._read(crop, ground, views))
            arms, corners, trust, chances, logits = map(np.concatenate, zip(*read, strict=True))
            seen = Seen(arms, corners, trust, belief_of(arms, trust, chances), float(logits.mean()))
            if seen.is_familiar and 2 * seen.belief.chances.max() > _SURE:  # from both its ends
                break
        return seen

    @torch.inference_mode()
    def compare(self, target: Belief, movable: Belief, axis: str = "any") -> Comparison:
        """Find the best turn about one of ``pairs.AXES``, and say if it makes them the same."""
        features = torch.from_numpy(decision.evidence(target, movable, axis))
        scores: Tensor = self.decision(features.to(self.device))
        same, different = scores.double().exp().cpu().numpy().T
        is_possible = decision.is_about(decision.turns(target, movable), axis)
        same *= is_possible
        # It turns to where they are the same or, if they seem not to be, the most alike.
        fit = same if same.max() > different.sum() else (same + different) * is_possible
        best = UPRIGHT if fit[UPRIGHT] >= 0.9 * fit.max() else int(fit.argmax())
        return Comparison(float(same[best] / (same[best] + different.sum())), best)


def _chain_chances(twist: NDArray[np.float32], lengths: NDArray[np.float32]) -> NDArray[np.float32]:
    """The probability of each chain of the catalogue, for each reading."""
    known = chains.catalogue()
    first, second, third, last = lengths.transpose(1, 2, 0)
    halves = [(a[:, None] * b).reshape(-1, len(twist)) for a, b in ((first, second), (third, last))]
    steps = (known.lengths - 1).reshape(-1, 2, 2) @ (chains.LONGEST_ARM, 1)
    return np.asarray((twist.T[known.twist] * halves[0][steps[:, 0]] * halves[1][steps[:, 1]]).T)
