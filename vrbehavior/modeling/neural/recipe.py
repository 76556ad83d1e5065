"""A recipe sizes the three networks and says how each is trained."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from vrbehavior.errors import quoted, refuse
from vrbehavior.files import PathLike, shipped
from vrbehavior.settings_files import Settings

# The upper bounds keep a mistyped recipe, or a foreign weights file, from filling the memory.
Width = Annotated[int, Field(ge=1, le=2048)]
Layers = Annotated[int, Field(ge=1, le=12)]
Count = Annotated[int, Field(ge=1)]


class Schedule(Settings):
    """What every stage's training needs."""

    steps: Count
    batch_size: Annotated[int, Field(ge=2, le=8192)]
    learning_rate: Annotated[float, Field(gt=0, le=1)]
    weight_decay: Annotated[float, Field(ge=0, le=1)]
    checkpoint_every: Count
    validation_size: Annotated[int, Field(ge=2, le=100_000)]


class RendererRecipe(Schedule):
    """Stage I. Widths are those of a U-Net's levels, at 16, 8 and 4 pixels."""

    latent_channels: Annotated[int, Field(ge=2, le=64)]
    encoder_widths: tuple[Width, Width, Width]
    decoder_widths: tuple[Width, Width, Width]
    occupancy_weight: Annotated[float, Field(ge=0)]


class SymbolicRecipe(Schedule):
    """Stage II, on the latents of ``n_views`` views."""

    stem_widths: tuple[Width, Width]
    heads: Layers
    head_width: Annotated[int, Field(ge=1, le=128)]
    encoder_layers: Layers
    decoder_layers: Layers
    n_views: Annotated[int, Field(ge=1, le=400_000)]


class DecisionRecipe(Schedule):
    """Stage III, on what stage II reads in ``n_views`` views."""

    hidden_widths: Annotated[tuple[Width, ...], Field(min_length=1, max_length=8)]
    n_views: Annotated[int, Field(ge=1, le=400_000)]


class Recipe(Settings):
    """The contents of a recipe file."""

    version: Literal[1]
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    renderer: RendererRecipe
    symbolic: SymbolicRecipe
    decision: DecisionRecipe


def load_recipe(recipe: PathLike) -> Recipe:
    """Read a shipped recipe by its name, or any other by its path."""
    by_name = {path.stem: path for path in sorted(shipped("modeling").glob("*.toml"))}
    path = by_name.get(str(recipe), Path(recipe))
    if not path.exists():
        raise refuse(
            f"there is no recipe {quoted(recipe)}",
            f"Give {', '.join(by_name)} or the path of a TOML file",
        )
    return Recipe.from_file(path)
