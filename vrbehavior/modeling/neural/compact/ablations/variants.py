"""Each ablation: what it changes in the trained agent, and what it then trains."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from torch import Tensor

from vrbehavior.modeling.neural.compact.ablations import readers, siamese
from vrbehavior.modeling.neural.compact.evaluation import Drawing, responses
from vrbehavior.modeling.neural.compact.networks import latent
from vrbehavior.modeling.neural.compact.networks.decision import DecisionNetwork
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.networks.symbolic import VisionSymbolicModel
from vrbehavior.modeling.neural.compact.stages.decision_stage import DecisionStage
from vrbehavior.modeling.neural.compact.stages.symbolic_stage import description_accuracy
from vrbehavior.modeling.neural.layers import seeded
from vrbehavior.modeling.neural.recipe import CompactRecipe
from vrbehavior.modeling.neural.training.stage import TrainingPlan
from vrbehavior.stimuli import trial_lists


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


def _voxels(_: VisionSymbolicModel, volume: Tensor, turn_deg: Tensor) -> Tensor:
    return latent.turn(volume, turn_deg, latent.UPRIGHT)


def _projected(networks: Networks, recipe: CompactRecipe, features: readers.Features) -> Variant:
    n_features = recipe.symbolic.heads * recipe.symbolic.head_width * (latent.SIDE // 4) ** 3
    if features is _voxels:  # a convolution whose kernel is the whole latent
        n_features = recipe.renderer.latent_channels * latent.SIDE**3
    trained = networks.symbolic
    networks.symbolic = seeded(recipe.seed, readers.Projection, trained, features, n_features)
    return _new_decision(networks, recipe, softmax=False)


def _no_renderer(networks: Networks, recipe: CompactRecipe) -> Variant:
    networks.renderer = readers.NoRenderer()
    networks.symbolic = seeded(recipe.seed, readers.PixelReader, recipe.symbolic)
    _new_decision(networks, recipe, acts=False)
    unturned = partial(DecisionStage, turns_deg=[0.0])
    plan = TrainingPlan.of(networks, {"symbolic": readers.PixelSymbolicStage, "decision": unturned})
    return Variant(plan, keeps_weights=False, own_scores=_reading_scores(networks))


def _siamese(_: Networks, recipe: CompactRecipe, n_pairs: int, draw: Drawing) -> Variant:
    model = seeded(recipe.seed, siamese.SiameseModel)
    # In the plane, it solves the task in network I's steps. In depth, it also gets network II's.
    more_steps = 0 if draw is siamese.in_plane else recipe.symbolic.steps
    schedule = siamese.schedule(recipe.renderer.steps + more_steps)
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
