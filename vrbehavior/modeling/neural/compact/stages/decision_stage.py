"""Stage III: choose from what stage II really reads, mistakes included."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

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
_OPPOSITE_LETTER = [shapes.LETTERS.index(shapes.backwards(letter)) for letter in shapes.LETTERS]


def _pose(description: str) -> str:
    """Return one spelling for a description, whichever end it is read from."""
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
    """Trains the decision network on pairs of readings of one object, or of it and its mirror."""

    def __init__(
        self,
        networks: Networks,
        recipe: DecisionRecipe,
        turns_deg: Sequence[float] = QUARTER_TURNS_DEG,
    ) -> None:
        super().__init__(networks, recipe)
        n_views = recipe.n_views * len(QUARTER_TURNS_DEG) // len(turns_deg)
        self._logits, poses = self._read_views(n_views, turns_deg)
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
                    choice = right_choice(target, movable) if networks.decision.acts else answer
                    pairs.append((index[target], index[movable], choice))
        self._pairs = np.array(pairs)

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
        return torch.cat(logits).cpu(), poses

    def _some_reading(self, pose: np.ndarray, rng: np.random.Generator) -> Tensor:
        reading = self._readings_by_pose[self._starts[pose] + rng.integers(self._counts[pose])]
        logits = self._logits[torch.from_numpy(reading)]
        if not self._networks.decision.softmax:  # these numbers are not letters
            return logits
        logits = _miscounted(logits, rng)
        # Which end is nearer is often a close call, so a chain must be known from both.
        backwards = torch.from_numpy(rng.random((len(pose), 1, 1)) < BACKWARDS_SHARE)
        return torch.where(backwards, logits.flip(1)[:, :, _OPPOSITE_LETTER], logits)

    def batch(self, rng: np.random.Generator) -> Batch:
        """Two readings, and the right choice."""
        target, movable, choice = rng.choice(self._pairs, self._recipe.batch_size).T
        readings = self._some_reading(target, rng), self._some_reading(movable, rng)
        return *readings, torch.from_numpy(choice.copy())
