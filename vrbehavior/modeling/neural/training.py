"""Train the three networks one after another, each frozen in turn."""

from pathlib import Path

from vrbehavior.errors import refuse
from vrbehavior.files import PathLike
from vrbehavior.modeling.neural.loop import CHECKPOINT_FILE, Course, Report, Run
from vrbehavior.modeling.neural.machine import Machine
from vrbehavior.modeling.neural.networks import Networks
from vrbehavior.modeling.neural.recipe import PaperRecipe, Recipe
from vrbehavior.modeling.neural.stages import paper
from vrbehavior.modeling.neural.stages.deciding import Deciding
from vrbehavior.modeling.neural.stages.describing import Describing
from vrbehavior.modeling.neural.stages.imagining import Imagining
from vrbehavior.modeling.neural.weights import WEIGHTS_FILE


def course_of(recipe: Recipe) -> Course:
    """New networks, and the three stages of their architecture."""
    networks = Networks(recipe)
    if isinstance(recipe, PaperRecipe):
        return Course(
            networks,
            recipe,
            {
                "renderer": (recipe.renderer, lambda: paper.Imagining(networks, recipe)),
                "symbolic": (recipe.symbolic, lambda: paper.Describing(networks, recipe)),
                "decision": (recipe.decision, lambda: paper.Deciding(networks)),
            },
        )
    return Course(
        networks,
        recipe,
        {
            "renderer": (recipe.renderer, lambda: Imagining(networks, recipe.renderer)),
            "symbolic": (recipe.symbolic, lambda: Describing(networks, recipe)),
            "decision": (recipe.decision, lambda: Deciding(networks, recipe.decision)),
        },
    )


def train(
    course: Course, folder: PathLike, machine: Machine, report: Report = lambda record: None
) -> Path:
    """Train, or resume the run in ``folder``, and return the weights file.

    ``report`` is called with each line of the log. The last bits of the weights depend on the
    processor and on the number of threads.
    """
    folder = Path(folder)
    if (folder / WEIGHTS_FILE).exists() and not (folder / CHECKPOINT_FILE).exists():
        raise refuse("this already holds weights", "Train into a new folder", file=folder)
    run = Run(course, folder, machine, report)
    run.finish()
    run.save(WEIGHTS_FILE, "weights", {})
    return folder / WEIGHTS_FILE
