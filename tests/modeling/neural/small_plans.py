"""Every kind of training plan, small enough for a test."""

import shutil
from functools import partial

from safetensors.torch import load_file

from tests.helpers import ROOT
from vrbehavior.modeling.neural.compact.ablations.variants import ABLATIONS
from vrbehavior.modeling.neural.compact.agent import NeuralAgent
from vrbehavior.modeling.neural.lookup import training_plan
from vrbehavior.modeling.neural.recipe import PaperRecipe, load_recipe, shortened

FORMAT_1 = ROOT / "tests" / "formats" / "run_1"
GENERAL = ROOT / "tests" / "modeling" / "neural" / "general_smoke.toml"


def plan_of(recipe):
    return training_plan(load_recipe(recipe))


def narrow_paper():
    """The paper's layers, losses and optimisers, with few channels."""
    values = shortened(load_recipe("paper"), 2).model_dump()
    values["renderer"] |= {"widths_2d": [4] * 5, "widths_3d": [2] * 3, "projection": [8] * 3}
    values["renderer"] |= {"inverse_projection": [8, 8, 32]}
    values["symbolic"] |= {"head_width": 4, "encoder_layers": 1, "decoder_layers": 1}
    for stage in ("renderer", "symbolic", "decision"):
        values[stage] |= {"batch_size": 2, "validation_size": 2}
    return training_plan(PaperRecipe.model_validate(values))


def few_siamese_pairs(patch):
    for name in ("siamese-depth", "siamese-plane"):
        patch.setitem(ABLATIONS[name].build.keywords, "n_pairs", 32)


def _ablation(name):
    networks = NeuralAgent(FORMAT_1).networks
    return ABLATIONS[name].build(networks, networks.recipe).plan


PLANS = {
    "compact": partial(plan_of, FORMAT_1 / "recipe.toml"),
    "paper": narrow_paper,
    "general": lambda: training_plan(shortened(load_recipe(GENERAL), 2)),
    **{name: partial(_ablation, name) for name in ABLATIONS if name != "full"},
}


def keeping_copies(folder):
    """A report that copies the run at each checkpoint, to a folder beside it: ``renderer-5``."""
    return lambda record: shutil.copytree(
        folder, folder.with_name(f"{record['stage']}-{record['step']}")
    )


def weights_in(folder):
    tensors = load_file(folder / "weights.safetensors")
    return {name: tensor.numpy().tobytes() for name, tensor in tensors.items()}
