"""Stage III: choose from what stage II really reads, mistakes included."""

import itertools

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from vrbehavior.modeling import shapes, stimuli
from vrbehavior.modeling.neural.decision import MIRROR, SAME
from vrbehavior.modeling.neural.evaluation import score
from vrbehavior.modeling.neural.networks import Networks
from vrbehavior.modeling.neural.stages.views import seen_views

BACKWARDS_SHARE = 0.3
MISCOUNTED_SHARE = 0.3
_OPPOSITE_LETTER = [shapes.LETTERS.index(shapes.backwards(letter)) for letter in shapes.LETTERS]


def _pose(description: str) -> str:
    """The same name for a description from either end."""
    return min(description, shapes.backwards(description))


def right_choice(target: str, movable: str) -> int:
    """The index in ``CHOICES`` for two true descriptions. A symmetric pose needs no half turn."""
    answers = {_pose(target): SAME, _pose(shapes.mirror(target)): MIRROR}
    quarters = next(k for k in range(4) if _pose(shapes.turned(movable, k)) in answers)
    return MIRROR + quarters if quarters else answers[_pose(movable)]


def _miscounted(logits: Tensor, rng: np.random.Generator) -> Tensor:
    """In some readings, lose one step and repeat another: stage II's usual slip on new objects."""
    steps = np.arange(shapes.N_STEPS)
    lost, repeated = rng.integers(shapes.N_STEPS, size=(2, len(logits), 1))
    shift = 1 * ((lost <= steps) & (steps < repeated)) - ((repeated < steps) & (steps <= lost))
    source = steps + shift * (rng.random((len(logits), 1)) < MISCOUNTED_SHARE)
    return logits[torch.arange(len(logits))[:, None], torch.from_numpy(source)]


class Deciding:
    """Trains the decision network on pairs of readings of one object, or of it and its mirror."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._recipe = networks.recipe.decision
        self._logits, poses = self._read_views()
        names, pose_of_reading, self._counts = np.unique(
            poses, return_inverse=True, return_counts=True
        )
        self._readings_by_pose = np.argsort(pose_of_reading, kind="stable")
        self._starts = np.cumsum(self._counts) - self._counts
        index = {str(name): position for position, name in enumerate(names)}
        pairs = []
        # Quadrant 0 is listed twice, so that the five choices are equally common.
        for target, quarters in itertools.product(index, (0, 0, 1, 2, 3)):
            for version in (target, shapes.mirror(target)):
                movable = _pose(shapes.turned(version, quarters))
                if movable in index:
                    pairs.append((index[target], index[movable], right_choice(target, movable)))
        self._pairs = np.array(pairs)

    @torch.no_grad()
    def _read_views(self) -> tuple[Tensor, list[str]]:
        rng = np.random.default_rng([self._networks.recipe.seed, 3])
        logits = []
        poses: list[str] = []
        for views, latent in seen_views(self._networks, "train", self._recipe.n_views, rng):
            for turn_deg in (0.0, 90.0, 180.0, 270.0):
                logits.append(
                    self._networks.symbolic.read(latent, torch.full([len(latent)], turn_deg))
                )
                poses += map(_pose, map(shapes.describe, views.shape, views.azimuth_deg + turn_deg))
        return torch.cat(logits), poses

    def _some_reading(self, pose: np.ndarray, rng: np.random.Generator) -> Tensor:
        reading = self._readings_by_pose[self._starts[pose] + rng.integers(self._counts[pose])]
        logits = _miscounted(self._logits[torch.from_numpy(reading)], rng)
        # Which end is nearer is often a close call, so a chain must be known from both.
        backwards = torch.from_numpy(rng.random((len(pose), 1, 1)) < BACKWARDS_SHARE)
        return torch.where(backwards, logits.flip(1)[:, :, _OPPOSITE_LETTER], logits)

    def loss(self, rng: np.random.Generator) -> Tensor:
        """Cross-entropy of the five choices."""
        target, movable, choice = rng.choice(self._pairs, self._recipe.batch_size).T
        logits = self._networks.decision(
            self._some_reading(target, rng), self._some_reading(movable, rng)
        )
        return cross_entropy(logits, torch.from_numpy(choice.copy()))

    def validate(self) -> dict[str, float]:
        """The whole loop, from pixels, on trials of the validation objects."""
        trials = stimuli.paper_trials("validation").sample(frac=1, random_state=0)
        return score(self._networks, trials.head(self._recipe.validation_size))
