"""The general agent's second stage: choose from what its vision really reads, mistakes included."""

from functools import cached_property, partial

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from vrbehavior._utils.arrays import Floats
from vrbehavior._utils.progress import progress
from vrbehavior.modeling.neural.general.networks import decision
from vrbehavior.modeling.neural.general.networks.belief import Belief, nearest_stance
from vrbehavior.modeling.neural.general.networks.model import GeneralNetworks
from vrbehavior.modeling.neural.general.stages import examples
from vrbehavior.modeling.neural.recipe import DecisionRecipe
from vrbehavior.modeling.neural.training.stage import Batch
from vrbehavior.stimuli import chains
from vrbehavior.stimuli.ray_casting import Scene
from vrbehavior.stimuli.styles import random_style

_DIFFERENT = {"mirror": 0.62, "end arm": 0.26, "length": 0.04, "unrelated": 0.08}
_AXES = {"vertical": 0.45, "picture plane": 0.1, "any": 0.45}


def different_object(chain: int, split: str, rng: np.random.Generator) -> tuple[int, Floats]:
    """Return another object, and how it stands when it is shown at no disparity."""
    known, shares = chains.catalogue(), chains.shares(split)
    # Relatives of a training object may be held out. Validation has no such limit.
    allowed = (shares if split == "train" else known.prior) > 0
    while True:
        relation = rng.choice(list(_DIFFERENT), p=list(_DIFFERENT.values()))
        related = shares
        if relation != "unrelated":
            related = decision.relatives(relation)[[chain]].toarray()[0]
        weights = related * allowed
        weights[[chain, known.backwards[chain]]] = 0
        if weights.any():
            # The catalogue mirrors front and back. A lab may mirror in either other plane.
            signs = [(1, 1, 1), (-1, 1, -1), (1, -1, -1)][rng.integers(3) * (relation == "mirror")]
            return int(rng.choice(len(weights), p=weights / weights.sum())), np.diag(signs)


def _random_turn(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The target's pose, and the rotation of the view that gives the movable figure's."""
    kind = rng.choice(list(_AXES), p=list(_AXES.values()))
    pose = examples.random_pose(rng, upright=kind == "vertical")
    axis = rng.normal(size=3) if kind == "any" else np.array([0, 0, 1.0])
    if kind == "vertical":
        axis = pose[:, np.abs(pose[1]).argmax()]
    angle = rng.uniform(-np.pi, np.pi) * (rng.random() < 0.85)
    return pose, Rotation.from_rotvec(axis / np.linalg.norm(axis) * angle).as_matrix()


def _draw_rows(n_pairs: int, size: int, rng: np.random.Generator) -> Batch:
    return (torch.from_numpy(rng.integers(n_pairs, size=size)),)


class DecisionStage:
    """Trains the decision network on a fixed set of pairs, which are drawn and read once."""

    def __init__(self, networks: GeneralNetworks, recipe: DecisionRecipe) -> None:
        self.networks, self.recipe = networks, recipe
        self._training = self._pairs("train", recipe.n_views)
        self.draw = partial(_draw_rows, len(self._training[0]), recipe.batch_size)

    def _triple(self, split: str, rng: np.random.Generator) -> list[tuple[np.ndarray, int, int]]:
        """A target beside itself and beside another: the features, aligning turn and answer."""
        shares, style = chains.shares(split), random_style(rng)
        chain = int(rng.choice(len(shares), p=shares))
        (pose, turn), centre = _random_turn(rng), examples.random_centre(rng)

        def read(shown: int, shown_pose: Floats, place: Floats) -> Belief:
            scene = Scene(chains.catalogue().spellings[shown], shown_pose, place)
            example = examples.figure(scene, style, rng)
            return self.networks.see(example.crop, example.ground).belief

        target, rows = read(chain, pose, centre), []
        others = [(chain, np.eye(3)), different_object(chain, split, rng)]
        for answer, (other, stance) in enumerate(others):
            other_pose = turn @ pose @ stance
            movable = read(other, other_pose, centre * (-1, 1, 1))
            aligning = nearest_stance(target.lattice.T @ pose @ other_pose.T @ movable.lattice)
            rows.append((decision.evidence(target, movable), int(aligning), answer))
        return rows

    def _pairs(self, split: str, n_views: int) -> Batch:
        rng, rows = np.random.default_rng([self.networks.recipe.seed, *split.encode()]), []
        with progress("Reading pairs", max(1, n_views // 3)) as advance:
            for _ in range(max(1, n_views // 3)):
                rows += self._triple(split, rng)
                advance(1)
        columns = (torch.from_numpy(np.array(column)) for column in zip(*rows, strict=True))
        return tuple(column.to(self.networks.device) for column in columns)

    @cached_property
    def _validation(self) -> Batch:
        return self._pairs("validation", self.recipe.validation_size)

    def _log_chances(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Of the right answer, and of the aligning turn."""
        features, aligning, answer = batch
        scores = self.networks.decision(features)
        return (
            scores.logsumexp(dim=1).gather(1, answer[:, None]),
            scores.logsumexp(dim=2).gather(1, aligning[:, None]),
        )

    def loss(self, batch: Batch) -> Tensor:
        """Cross-entropy of the answer, and a little of the turn."""
        (rows,) = batch
        of_answer, of_turn = self._log_chances(tuple(column[rows] for column in self._training))
        return -(of_answer + 0.1 * of_turn).mean()

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """On pairs in random styles, whose cubes need not all show."""
        of_answer, _ = self._log_chances(self._validation)
        is_right = of_answer.exp() > 0.5
        return {"accuracy": float(is_right.float().mean()), "answer_nats": -float(of_answer.mean())}
