"""Each ablation: what it changes in the trained agent, and what it then trains."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from vrbehavior.modeling.neural.compact.ablations import siamese
from vrbehavior.modeling.neural.compact.evaluation import Drawing, responses
from vrbehavior.modeling.neural.compact.networks.decision import DecisionNetwork
from vrbehavior.modeling.neural.compact.networks.latent import SIDE, UPRIGHT, turn
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.networks.renderer import EquivariantRenderer, to_ink
from vrbehavior.modeling.neural.compact.networks.symbolic import (
    Describer,
    VisionSymbolicModel,
    to_tokens,
)
from vrbehavior.modeling.neural.compact.stages.decision_stage import DecisionStage
from vrbehavior.modeling.neural.compact.stages.symbolic_stage import (
    SymbolicTask,
    description_accuracy,
)
from vrbehavior.modeling.neural.compact.stages.views import random_views
from vrbehavior.modeling.neural.layers import convolution, seeded
from vrbehavior.modeling.neural.recipe import CompactRecipe, Schedule, SymbolicRecipe
from vrbehavior.modeling.neural.training.stage import Batch, TrainingPlan
from vrbehavior.stimuli import shapes, trial_lists

Features = Callable[[VisionSymbolicModel, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class Variant:
    """An ablated model, how its trials are drawn, and the scores that only it has."""

    plan: TrainingPlan
    draw: Drawing = trial_lists.render_pairs
    keeps_weights: bool = True
    own_scores: Callable[[], dict[str, float]] = dict


@dataclass(frozen=True)
class Ablation:
    """``build`` changes the networks that it is given. The paper's result is a number or words."""

    build: Callable[[Networks, CompactRecipe], Variant]
    paper_accuracy: float | None = None
    paper_says: str = ""


def _reading_scores(networks: Networks) -> Callable[[], dict[str, float]]:
    n_views = 2 * networks.recipe.symbolic.validation_size
    return partial(description_accuracy, networks, "test", n_views, turned=False)


def _full(networks: Networks, recipe: CompactRecipe) -> Variant:
    return Variant(TrainingPlan.of(networks, {}), own_scores=_reading_scores(networks))


def _new_decision(
    networks: Networks, recipe: CompactRecipe, n_layers: int | None = None, **options: bool
) -> Variant:
    widths = recipe.decision.hidden_widths[:n_layers]
    networks.decision = seeded(recipe.seed, DecisionNetwork, widths, **options)
    return Variant(TrainingPlan.of(networks, {"decision": DecisionStage}))


class Projection(Describer):
    """A frozen random map from some features of the turned latent to 54 numbers."""

    def __init__(self, symbolic: VisionSymbolicModel, features: Features, channels: int) -> None:
        super().__init__()
        self.symbolic, self.features = symbolic, features
        empty = torch.zeros(1, channels, *[SIDE] * 3)
        n_features = features(symbolic, empty, torch.zeros(1)).numel()
        self.project = nn.Linear(n_features, shapes.N_STEPS * len(shapes.LETTERS))

    def read(self, latent: Tensor, turn_deg: Tensor) -> Tensor:
        """Return the projection, shaped like a description's logits."""
        numbers: Tensor = self.project(self.features(self.symbolic, latent, turn_deg).flatten(1))
        return numbers.view(len(latent), shapes.N_STEPS, -1)


def _voxels(_: VisionSymbolicModel, latent: Tensor, turn_deg: Tensor) -> Tensor:
    """Return the whole latent, so that its projection is a convolution with one large kernel."""
    return turn(latent, turn_deg, UPRIGHT)


def _projected(networks: Networks, recipe: CompactRecipe, features: Features) -> Variant:
    trained, channels = networks.symbolic, networks.latent_channels
    networks.symbolic = seeded(recipe.seed, Projection, trained, features, channels)
    return _new_decision(networks, recipe, softmax=False)


class NoRenderer(EquivariantRenderer):
    """Hands on the image in place of a latent."""

    def __init__(self) -> None:
        nn.Module.__init__(self)

    def encode(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """Return the ink unchanged."""
        return ink, ink


class PixelReader(VisionSymbolicModel):
    """Network II with a 2D stem of the same depth and widths, which also gives 64 tokens."""

    def __init__(self, recipe: SymbolicRecipe) -> None:
        super().__init__(recipe, latent_channels=1)
        first, second = recipe.stem_widths
        self.stem = nn.Sequential(
            convolution(1, first, kernel=4, stride=2),  # 32 x 32
            convolution(first, second, kernel=4, stride=2),
            convolution(second, recipe.heads * recipe.head_width, kernel=4, stride=2),  # 8 x 8
        )
        self.stem.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def patches(self, latent: Tensor, turn_deg: Tensor) -> Tensor:
        """Embed the image. It cannot be turned, so the turn is ignored."""
        patches: Tensor = self.stem(latent).flatten(2).mT
        return patches


def _draw_pixels(stances: list[str], size: int, rng: np.random.Generator) -> Batch:
    """Images, no turn, and their descriptions."""
    views = random_views(stances, size, rng, varied=True)
    steps = to_tokens(map(shapes.describe, views.shape, views.azimuth_deg))
    return to_ink(views.images), np.zeros(size), steps


class PixelSymbolicStage(SymbolicTask):
    """Stage II on fresh views. They give it the variety that turned latents give the full agent."""

    can_turn = False

    def __init__(self, networks: Networks, recipe: Schedule) -> None:
        super().__init__(networks, recipe)
        self.draw = partial(_draw_pixels, shapes.all_stances("train"), recipe.batch_size)


def _no_renderer(networks: Networks, recipe: CompactRecipe) -> Variant:
    networks.renderer = NoRenderer()
    networks.symbolic = seeded(recipe.seed, PixelReader, recipe.symbolic)
    _new_decision(networks, recipe, acts=False)
    unturned = partial(DecisionStage, turns_deg=[0.0])
    plan = TrainingPlan.of(networks, {"symbolic": PixelSymbolicStage, "decision": unturned})
    return Variant(plan, keeps_weights=False, own_scores=_reading_scores(networks))


def _siamese(_: Networks, recipe: CompactRecipe, n_pairs: int, draw: Drawing) -> Variant:
    model = seeded(recipe.seed, siamese.SiameseModel)
    # In the plane, it solves the task in network I's steps. In depth, it also gets network II's.
    more_steps = 0 if draw is siamese.in_plane else recipe.symbolic.steps
    steps = recipe.renderer.steps + more_steps
    schedule = Schedule(  # with Muon: with the paper's SGD, the in-plane task stays near chance
        steps=steps,
        batch_size=32,
        learning_rate=0.003,
        weight_decay=0.05,
        checkpoint_every=math.ceil(steps / 20),
        validation_size=min(steps, 480),
    )
    trials = trial_lists.paper_trials("train", seed=recipe.seed + 1)
    pairs = trials.sample(n_pairs, random_state=recipe.seed)
    stage = schedule, lambda: siamese.SiameseStage(model, schedule, pairs, draw)

    def own_scores() -> dict[str, float]:
        return {"accuracy_training_pairs": responses(model, pairs, draw)["correct"].mean()}

    return Variant(TrainingPlan(model, recipe, {"siamese": stage}), draw, False, own_scores)


ABLATIONS = {
    "full": Ablation(_full, 0.9613),
    "siamese-depth": Ablation(
        partial(_siamese, n_pairs=2048, draw=trial_lists.render_pairs), paper_says="chance"
    ),
    "siamese-plane": Ablation(
        partial(_siamese, n_pairs=1024, draw=siamese.in_plane), paper_says="solves it"
    ),
    "no-renderer": Ablation(_no_renderer, paper_says="fails"),
    "random-projection": Ablation(partial(_projected, features=_voxels), 0.3846),
    "patch-only": Ablation(partial(_projected, features=VisionSymbolicModel.patches), 0.3614),
    "encoder-only": Ablation(partial(_projected, features=VisionSymbolicModel.tokens), 0.9071),
    "no-actions": Ablation(partial(_new_decision, acts=False), 0.9703),
    "one-layer": Ablation(partial(_new_decision, n_layers=1), 0.9605),
    "one-layer-no-actions": Ablation(partial(_new_decision, n_layers=1, acts=False), 0.8623),
}
