"""The general agent's networks together, and the loop that turns a figure until they answer."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from vrbehavior._utils.arrays import Floats
from vrbehavior.modeling.neural.general.networks import decision, retina, vision
from vrbehavior.modeling.neural.general.networks.belief import UPRIGHT, Belief, belief_of
from vrbehavior.modeling.neural.layers import seeded
from vrbehavior.modeling.neural.recipe import GeneralRecipe
from vrbehavior.modeling.neural.scoring import MAX_ROTATIONS
from vrbehavior.stimuli import chains

# Each figure is also seen flipped left to right and turned over, since the errors then differ.
_VIEWS = torch.tensor([[1.0, 1, 1], [-1, 1, 1], [1, -1, 1], [-1, -1, 1]])
_READINGS = 10  # of each view


@dataclass(frozen=True)
class Seen:
    """One figure in 3D. ``percept`` has a row for each view, all in the picture's own frame."""

    percept: vision.Percept
    trust: Floats  # (view, reading)
    familiar_logit: float

    @property
    def is_familiar(self) -> bool:
        """Whether it looks like a figure of cubes, if other things are as common as those."""
        return self.familiar_logit > math.log(1 / vision.OTHER_THINGS_SHARE - 1)


@dataclass(frozen=True)
class Look:
    """One comparison of the descriptions. It ends in a ``turn``, or else in the answer."""

    turned: Floats  # the rotation of the movable figure so far
    target: Belief
    movable: Belief
    p_match: float  # that they are the same as they now stand, and not different
    turn: Floats | None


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

    @torch.inference_mode()
    def see(self, crop: NDArray[np.uint8], ground: ArrayLike) -> Seen:
        """Take in one figure, as ``retina`` crops it."""
        crops = np.stack([crop[:: int(y), :: int(x)] for x, y, _ in _VIEWS])
        patches = self.vision.encoder(retina.channels(crops, np.array([ground])).to(self.device))
        trace, log_chances = self.vision.tracer.search(patches, _READINGS)
        own, signs = self.vision.lifter(patches, trace), _VIEWS.to(self.device)[:, None, None]
        return Seen(
            vision.Percept(own.directions * signs, own.corners * signs[..., :2], own.features),
            log_chances.softmax(dim=-1).cpu().numpy(),
            float(self.vision.familiar_logit(patches).mean()),
        )

    @torch.inference_mode()
    def describe(self, seen: Seen, turned: Floats) -> Belief:
        """Turn the figure in 3D, and spell it as it then stands."""
        percept = seen.percept.turned(torch.tensor(turned[None]).float().to(self.device))
        signs = _VIEWS.to(self.device)[:, None, None]
        reading = self.vision.describer(replace(percept, directions=percept.directions * signs))
        (twist, lengths), trust = (x.exp().cpu().numpy() for x in reading), seen.trust
        is_flipped = _VIEWS.prod(dim=1).numpy() < 0
        twist[is_flipped] = twist[is_flipped][..., chains.MIRRORED_TWIST]
        chances = _chain_chances(twist.reshape(trust.size, -1), lengths.reshape(trust.size, 4, -1))
        arms = percept.directions.flatten(0, 1).cpu().double().numpy()
        return belief_of(arms, trust.ravel(), chances)

    @torch.inference_mode()
    def think(self, target: Seen, movable: Seen, axis: Floats | None = None) -> list[Look]:
        """Compare two figures. They are called the same only as they stand after the turns.

        With a unit ``axis`` in the view, it turns about no other, as with a thumbstick.
        """
        turned, looks = np.eye(3), list[Look]()
        wanted = self.describe(target, turned)
        while len(looks) <= MAX_ROTATIONS:
            belief = self.describe(movable, turned)
            features = torch.from_numpy(decision.evidence(wanted, belief, turned))
            scores: Tensor = self.decision(features.to(self.device))
            same, different = scores.double().exp().cpu().numpy().T
            turns, is_possible = decision.turns(wanted, belief), np.ones(len(same), bool)
            if axis is not None:
                turns, is_possible = decision.about_axis(turns, axis)
            # It turns to where they are the same or, if they seem not to be, the most alike.
            fit = (same if same.max() > different.sum() else same + different) * is_possible
            best = UPRIGHT if fit[UPRIGHT] >= 0.9 * fit.max() else fit.argmax()
            turn = None if best == UPRIGHT else turns[best]
            p_match = float(same[UPRIGHT] / (same[UPRIGHT] + different.sum()))
            looks.append(Look(turned, wanted, belief, p_match, turn))
            if turn is None:
                break
            turned = turn @ turned
        return looks


def _chain_chances(twist: NDArray[np.float32], lengths: NDArray[np.float32]) -> NDArray[np.float32]:
    """The probability of each chain of the catalogue, for each reading."""
    known = chains.catalogue()
    first, second, third, last = lengths.transpose(1, 2, 0)
    halves = [(a[:, None] * b).reshape(-1, len(twist)) for a, b in ((first, second), (third, last))]
    steps = (known.lengths - 1).reshape(-1, 2, 2) @ (chains.LONGEST_ARM, 1)
    return np.asarray((twist.T[known.twist] * halves[0][steps[:, 0]] * halves[1][steps[:, 1]]).T)
