"""Network III of the general agent: from two descriptions to an answer, or to a turn."""

import itertools
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.modeling.neural.general.networks.belief import AFTER_TURN, Belief
from vrbehavior.stimuli import chains
from vrbehavior.stimuli.chains import STANCES

RELATIONS = ("same", "mirror", "end arm", "length")
N_FEATURES = 2 * len(RELATIONS) + 3

_FLOOR = 1e-3  # below this, a likelihood ratio says nothing more
_LOOKING_DOWN = np.radians(np.arange(0, 36, 5))  # which tips the vertical toward the camera
_AXES = {
    "vertical": np.c_[0 * _LOOKING_DOWN, np.cos(_LOOKING_DOWN), np.sin(_LOOKING_DOWN)],
    "horizontal": np.array([[1.0, 0, 0]]),
    "picture-plane": np.array([[0, 0, 1.0]]),
}
_WIDEST_TILT_DEG = 33  # figures side by side before one camera are seen from different sides


@cache
def relatives(relation: str) -> sparse.csr_array:
    """For each chain, the share of its relatives that each other chain makes up.

    They are its mirror image, or have an end arm that points another way, or one arm that is a
    cube longer or shorter. The middle arms keep their directions in all.
    """
    known = chains.catalogue()
    own = np.arange(len(known.prior))
    if relation == "same":
        return sparse.eye_array(len(own), format="csr", dtype=np.float32)
    position = np.full((4, 4, *[chains.LONGEST_ARM + 2] * 4), -1)
    place = np.c_[known.twist // 4, known.twist % 4, known.lengths]
    position[tuple(place.T)] = own
    changes = np.eye(6, dtype=int)
    if relation == "mirror":
        others = known.mirrored[None]
    elif relation == "end arm":
        moved = [place + step * change for change in changes[:2] for step in (1, 2, 3)]
        others = np.array([position[(*(one[:, :2] % 4).T, *one[:, 2:].T)] for one in moved])
    else:
        others = np.array([position[tuple((place + c).T)] for c in (*changes[2:], *-changes[2:])])
    counts = (others >= 0) & (others != own) & (others != known.backwards)
    shares = (counts / counts.sum(axis=0).clip(1))[counts].astype(np.float32)
    return sparse.csr_array((shares, (counts.nonzero()[1], others[counts])), (len(own), len(own)))


def turns(target: Belief, movable: Belief) -> Floats:
    """The 24 rotations, in the view, that lay the movable figure's lattice on the target's."""
    return np.asarray(target.lattice @ STANCES @ movable.lattice.T)


def is_about(rotations: Floats, axis: str) -> Flags:
    """Whether each rotation is about a test's axis, which it then leaves nearly where it was."""
    if axis == "any":
        return np.ones(len(rotations), bool)
    cosines = np.einsum("ai,rij,aj->ra", _AXES[axis], rotations, _AXES[axis])
    return np.asarray(cosines.max(axis=1) > np.cos(np.radians(_WIDEST_TILT_DEG)))


def _softened(chances: NDArray[np.float32], prior: NDArray[np.float32]) -> NDArray[np.float32]:
    root = np.sqrt(chances * prior)
    return np.asarray(root / root.sum())


def evidence(target: Belief, movable: Belief, axis: str = "any") -> NDArray[np.float32]:
    """Features (turn, feature) of how the descriptions would compare after each of ``turns``.

    For each relation K, the log of the likelihood ratio ``sum(a(c) K(c, d) b(d) / prior(d))``
    against two unrelated chains, where a and b are the two beliefs. The same follows for less
    confident beliefs, and then the rotation's diagonal. Only a turn about ``axis`` can give "same".
    """
    prior = chains.catalogue().prior.astype(np.float32)
    ratios = []
    for first, second in (
        (target.chances, movable.chances),
        (_softened(target.chances, prior), _softened(movable.chances, prior)),
    ):
        likelihood = np.ascontiguousarray((second / prior).T)
        for relation in RELATIONS:
            by_stances = first @ (relatives(relation) @ likelihood)
            ratios.append(by_stances[AFTER_TURN, np.arange(len(STANCES))].sum(axis=1))
    rotations, by_turn = turns(target, movable), np.transpose(ratios)
    by_turn[~is_about(rotations, axis), :: len(RELATIONS)] = 0
    diagonal = np.diagonal(rotations, axis1=1, axis2=2)
    return np.hstack([np.log(by_turn + _FLOOR), diagonal], dtype=np.float32)


class DecisionNetwork(nn.Module):
    """Scores "same" and "different" after each turn: Bayes' rule, with a learnt correction."""

    def __init__(self, hidden_widths: Sequence[int]) -> None:
        super().__init__()
        sizes = itertools.pairwise((N_FEATURES, *hidden_widths, 2))
        layers = [layer for size in sizes for layer in (nn.Linear(*size), nn.GELU())]
        self.correction = nn.Sequential(*layers[:-1])
        self.unrelated = nn.Parameter(torch.tensor(-5.0))

    def forward(self, features: Tensor) -> Tensor:
        """Log probabilities (pair, turn, 2) that a turn aligns the same or different figures."""
        same, mirror, end_arm = features[..., :3].unbind(dim=-1)
        bayes = torch.stack([same, torch.logaddexp(mirror, end_arm) - 0.7], dim=-1)
        is_log = torch.arange(N_FEATURES, device=features.device) < 2 * len(RELATIONS)
        same, different = (bayes + self.correction(features / (1 + 3 * is_log))).unbind(dim=-1)
        scores = torch.stack([same, torch.logaddexp(different, self.unrelated)], dim=-1)
        return scores - scores.logsumexp(dim=(-2, -1), keepdim=True)
