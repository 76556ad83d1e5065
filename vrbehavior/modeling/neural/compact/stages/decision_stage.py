"""Stage III: choose from what stage II really reads, mistakes included."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from vrbehavior._utils.arrays import Integers
from vrbehavior.modeling.neural.compact.evaluation import responses
from vrbehavior.modeling.neural.compact.networks.decision import MIRROR, SAME
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.stages.views import seen_views
from vrbehavior.modeling.neural.recipe import DecisionRecipe, Schedule
from vrbehavior.modeling.neural.scoring import summarised
from vrbehavior.modeling.neural.training.stage import Batch
from vrbehavior.stimuli import shapes, trial_lists

BACKWARDS_SHARE = 0.3
MISCOUNTED_SHARE = 0.3
QUARTER_TURNS_DEG = (0.0, 90.0, 180.0, 270.0)
_STEPS, _LETTERS = np.arange(shapes.N_STEPS)[None], np.arange(len(shapes.LETTERS))[None]
_OPPOSITES = [shapes.LETTERS.index(shapes.backwards(letter)) for letter in shapes.LETTERS]


def _pose(description: str) -> str:
    """Return one spelling for a description, whichever end it is read from."""
    return min(description, shapes.backwards(description))


def right_choice(target: str, movable: str) -> int:
    """The index in ``CHOICES`` for two true descriptions. A symmetric pose needs no half turn."""
    answers = {_pose(target): SAME, _pose(shapes.mirror(target)): MIRROR}
    quarters = next(k for k in range(4) if _pose(shapes.turned(movable, k)) in answers)
    return MIRROR + quarters if quarters else answers[_pose(movable)]


def _misread(n: int, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """The steps (reading, 9) and the letters (reading, 6) to take in place of the true ones."""
    # Some lose one step and repeat another, which is stage II's usual slip on new objects.
    lost, repeated = rng.integers(shapes.N_STEPS, size=(2, n, 1))
    shift = 1 * ((lost <= _STEPS) & (repeated > _STEPS)) - ((repeated < _STEPS) & (lost >= _STEPS))
    steps = _STEPS + shift * (rng.random((n, 1)) < MISCOUNTED_SHARE)
    # Which end is nearer is often a close call, so a chain must be known from both.
    backwards = rng.random((n, 1)) < BACKWARDS_SHARE
    return np.where(backwards, steps[:, ::-1], steps), np.where(backwards, _OPPOSITES, _LETTERS)


class _Pairs:
    """Draws pairs of readings of one object, or of it and its mirror, given each one's pose."""

    def __init__(self, poses: list[str], size: int, *, acts: bool, are_letters: bool) -> None:
        self._size, self._are_letters = size, are_letters
        names, pose_of_reading, self._counts = np.unique(
            poses, return_inverse=True, return_counts=True
        )
        self._readings_by_pose = np.argsort(pose_of_reading, kind="stable")
        self._starts = np.cumsum(self._counts) - self._counts
        index = {str(name): position for position, name in enumerate(names)}
        pairs = []
        # Quadrant 0 is listed twice, so that the five choices are equally common.
        for target, quarters in itertools.product(index, (0, 0, 1, 2, 3)):
            for answer, version in ((SAME, target), (MIRROR, shapes.mirror(target))):
                movable = _pose(shapes.turned(version, quarters))
                if movable in index:
                    choice = right_choice(target, movable) if acts else answer
                    pairs.append((index[target], index[movable], choice))
        self._pairs = np.array(pairs)

    def _some_reading(self, pose: Integers, rng: np.random.Generator) -> tuple[Integers, Integers]:
        reading = self._readings_by_pose[self._starts[pose] + rng.integers(self._counts[pose])]
        steps, letters = _misread(len(pose), rng) if self._are_letters else (_STEPS, _LETTERS)
        return reading[:, None] * shapes.N_STEPS + steps, letters

    def __call__(self, rng: np.random.Generator) -> Batch:
        """Rows (2, pair, 9) and columns of the table of all readings' steps, and right choices."""
        *poses, choice = rng.choice(self._pairs, self._size).T
        rows, columns = zip(*(self._some_reading(pose, rng) for pose in poses), strict=True)
        return tuple(torch.from_numpy(np.array(part)) for part in (rows, columns, choice))


class DecisionTask:
    """The loss and the validation of any decision network."""

    def __init__(self, networks: Networks, recipe: Schedule) -> None:
        self._networks, self._recipe = networks, recipe

    def loss(self, batch: Batch) -> Tensor:
        """Cross-entropy of the choices."""
        target, movable, choice = batch
        return cross_entropy(self._networks.decision(target, movable), choice)

    def validate(self) -> dict[str, float]:
        """The whole loop, from pixels, on trials of the validation objects."""
        trials = trial_lists.paper_trials("validation").sample(frac=1, random_state=0)
        return summarised(responses(self._networks, trials.head(self._recipe.validation_size)))


class DecisionStage(DecisionTask):
    """Trains the decision network on views that are read once, after each of ``turns_deg``."""

    def __init__(
        self,
        networks: Networks,
        recipe: DecisionRecipe,
        turns_deg: Sequence[float] = QUARTER_TURNS_DEG,
    ) -> None:
        super().__init__(networks, recipe)
        n_views = recipe.n_views * len(QUARTER_TURNS_DEG) // len(turns_deg)
        logits, poses = self._read_views(n_views, turns_deg)
        self._steps = logits.flatten(0, 1)
        acts, are_letters = networks.decision.acts, networks.decision.softmax
        self.draw = _Pairs(poses, recipe.batch_size, acts=acts, are_letters=are_letters)

    @torch.no_grad()
    def _read_views(self, n_views: int, turns_deg: Sequence[float]) -> tuple[Tensor, list[str]]:
        rng = np.random.default_rng([self._networks.recipe.seed, 3])
        logits = []
        poses: list[str] = []
        for views, latent in seen_views(self._networks, "train", n_views, rng):
            for turn_deg in turns_deg:
                turns = torch.full([len(latent)], turn_deg)
                logits.append(self._networks.symbolic.read(latent, turns))
                poses += map(_pose, map(shapes.describe, views.shape, views.azimuth_deg + turn_deg))
        return torch.cat(logits), poses

    def loss(self, batch: Batch) -> Tensor:
        """The loss on the chosen readings."""
        rows, columns, choice = batch
        return super().loss((*self._steps[rows[..., None], columns[:, :, None]], choice))
