"""Train an agent's networks one after another, each frozen in turn."""

from pathlib import Path

from vrbehavior._utils.files import PathLike
from vrbehavior.errors import refuse
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.stages import paper_stages
from vrbehavior.modeling.neural.compact.stages.decision_stage import DecisionStage
from vrbehavior.modeling.neural.compact.stages.renderer_stage import RendererStage
from vrbehavior.modeling.neural.compact.stages.symbolic_stage import SymbolicStage
from vrbehavior.modeling.neural.general import decision_stage as general_decision
from vrbehavior.modeling.neural.general.model import GeneralNetworks
from vrbehavior.modeling.neural.general.vision_stage import VisionStage
from vrbehavior.modeling.neural.recipe import GeneralRecipe, PaperRecipe, Recipe
from vrbehavior.modeling.neural.training.loop import CHECKPOINT_FILE, Report, Run, TrainingPlan
from vrbehavior.modeling.neural.training.machine import Machine
from vrbehavior.modeling.neural.weight_files import WEIGHTS_FILE


def training_plan(recipe: Recipe) -> TrainingPlan:
    """New networks, and the stages of their architecture."""
    if isinstance(recipe, GeneralRecipe):
        general = GeneralNetworks(recipe)
        return TrainingPlan(
            general,
            recipe,
            {
                "vision": (recipe.vision, lambda: VisionStage(general.vision, recipe.vision)),
                "decision": (recipe.decision, lambda: general_decision.DecisionStage(general)),
            },
        )
    networks = Networks(recipe)
    if isinstance(recipe, PaperRecipe):
        return TrainingPlan(
            networks,
            recipe,
            {
                "renderer": (recipe.renderer, lambda: paper_stages.RendererStage(networks, recipe)),
                "symbolic": (recipe.symbolic, lambda: paper_stages.SymbolicStage(networks, recipe)),
                "decision": (recipe.decision, lambda: paper_stages.DecisionStage(networks)),
            },
        )
    return TrainingPlan(
        networks,
        recipe,
        {
            "renderer": (recipe.renderer, lambda: RendererStage(networks, recipe.renderer)),
            "symbolic": (recipe.symbolic, lambda: SymbolicStage(networks, recipe)),
            "decision": (recipe.decision, lambda: DecisionStage(networks, recipe.decision)),
        },
    )


def train(
    plan: TrainingPlan, folder: PathLike, machine: Machine, report: Report = lambda record: None
) -> Path:
    """Train, or resume the run in ``folder``, and return the weights file.

    ``report`` is called with each line of the log. The last bits of the weights depend on the
    processor and on the number of threads.
    """
    folder = Path(folder)
    if (folder / WEIGHTS_FILE).exists() and not (folder / CHECKPOINT_FILE).exists():
        raise refuse("this already holds weights", "Train into a new folder", file=folder)
    run = Run(plan, folder, machine, report)
    run.finish()
    run.save(WEIGHTS_FILE, "weights", {})
    return folder / WEIGHTS_FILE
