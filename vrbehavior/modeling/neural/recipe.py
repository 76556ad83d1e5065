"""A recipe sizes an agent's networks and says how each is trained."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from vrbehavior._utils.files import PathLike, shipped
from vrbehavior._utils.toml_settings import Settings, read_toml
from vrbehavior.errors import quoted, refuse

# The upper bounds keep a mistyped recipe, or a foreign weights file, from filling the memory.
Width = Annotated[int, Field(ge=1, le=2048)]
Narrow = Annotated[int, Field(ge=1, le=256)]
Share = Annotated[float, Field(ge=0, lt=1)]
Layers = Annotated[int, Field(ge=1, le=12)]
Count = Annotated[int, Field(ge=1)]
Rate = Annotated[float, Field(gt=0, le=1)]
Views = Annotated[int, Field(ge=1, le=400_000)]
HeadWidth = Annotated[int, Field(ge=1, le=128)]


class Schedule(Settings):
    """What every stage's training needs. Steps, batch and rate are those of a single process."""

    steps: Count
    batch_size: Annotated[int, Field(ge=2, le=8192)]
    learning_rate: Rate
    weight_decay: Annotated[float, Field(ge=0, le=1)]
    checkpoint_every: Count
    validation_size: Annotated[int, Field(ge=2, le=100_000)]
    optimizer: Literal["muon", "adam", "adamw", "sgd"] = "muon"
    rate_schedule: Literal["trapezoid", "cosine", "constant"] = "trapezoid"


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
    head_width: HeadWidth
    encoder_layers: Layers
    decoder_layers: Layers
    n_views: Views


class DecisionRecipe(Schedule):
    """Stage III, on what stage II reads in ``n_views`` views."""

    hidden_widths: Annotated[tuple[Width, ...], Field(min_length=1, max_length=8)]
    n_views: Views


class PaperRendererRecipe(Schedule):
    """The paper's stage I. Widths change where the resolution does."""

    widths_2d: tuple[Width, Width, Width, Width, Width]
    inverse_projection: tuple[Width, Width, Annotated[Width, Field(multiple_of=32)]]
    widths_3d: tuple[Narrow, Narrow, Narrow]
    projection: tuple[Width, Width, Width]
    views_per_object: Annotated[int, Field(ge=2, le=10_000)]


class PaperSymbolicRecipe(Schedule):
    """The paper's stage II. ``learning_rate`` is the encoder's."""

    heads: Layers
    head_width: HeadWidth
    encoder_layers: Layers
    encoder_feed_forward: Width
    decoder_layers: Layers
    decoder_feed_forward: Width
    dropout: Share
    label_smoothing: Share
    decoder_learning_rate: Rate
    views_per_description: Annotated[int, Field(ge=1, le=1000)]


class PaperDecisionRecipe(Schedule):
    """The paper's stage III, on its 38,400 trials."""

    hidden_widths: Annotated[tuple[Width, ...], Field(min_length=1, max_length=8)]


class VisionRecipe(Schedule):
    """The general agent's networks I and II, which attend to ``patches`` of the 100."""

    stem_widths: tuple[Narrow, Narrow]
    patches: Annotated[int, Field(ge=1, le=100)]
    heads: Layers
    head_width: HeadWidth
    layers: Layers


class _Recipe(Settings):
    version: Literal[1]
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    architecture: Literal["compact", "paper", "general"] = "compact"
    agent: ClassVar[str] = "neural"  # the name of the agent that it trains


class CompactRecipe(_Recipe):
    """A recipe file for networks that train on a processor."""

    renderer: RendererRecipe
    symbolic: SymbolicRecipe
    decision: DecisionRecipe


class PaperRecipe(_Recipe):
    """A recipe file with ``architecture = "paper"``."""

    renderer: PaperRendererRecipe
    symbolic: PaperSymbolicRecipe
    decision: PaperDecisionRecipe


class GeneralRecipe(_Recipe):
    """A recipe file with ``architecture = "general"``."""

    agent: ClassVar[str] = "neural-general"
    vision: VisionRecipe
    decision: DecisionRecipe


ReplicationRecipe = CompactRecipe | PaperRecipe  # of the paper's own task
Recipe = ReplicationRecipe | GeneralRecipe
_BY_ARCHITECTURE: dict[str, type[Recipe]] = {"paper": PaperRecipe, "general": GeneralRecipe}


def recipe_from(values: object, path: Path) -> Recipe:
    """Check a recipe that came from ``path``."""
    architecture = values.get("architecture") if isinstance(values, dict) else None
    return _BY_ARCHITECTURE.get(str(architecture), CompactRecipe).from_values(values, path)


def shortened(recipe: Recipe, max_steps: int) -> Recipe:
    """For trying a recipe out: few steps, a checkpoint after each, and next to no validation."""
    if max_steps < 1:
        raise refuse(f"training cannot take {max_steps} steps", "Set --max-steps to 1 or more")
    values = recipe.model_dump()
    for stage in (part for part in values.values() if isinstance(part, dict)):
        stage.update(steps=min(stage["steps"], max_steps), checkpoint_every=1, validation_size=4)
    return type(recipe).model_validate(values)


def load_recipe(recipe: PathLike) -> Recipe:
    """Read a shipped recipe by its name, or any other by its path."""
    by_name = {path.stem: path for path in sorted(shipped("modeling").glob("*.toml"))}
    path = by_name.get(str(recipe), Path(recipe))
    if not path.exists():
        remedy = (
            f"Name a built-in recipe ({', '.join(by_name)}), or give the path of your TOML file"
        )
        raise refuse(f"there is no training recipe {quoted(recipe)}", remedy)
    return recipe_from(read_toml(path), path)
