"""The design command."""

from typing import Annotated, Any

from typer import Option

from vrbehavior.cli import options, terminal
from vrbehavior.cli.options import option
from vrbehavior.errors import counted, quoted, refuse

_Items = list[str] | None
_DISPARITIES = "The angles between the two objects, in degrees. The default is 0,60,120,180."
_AXES = "The axes of rotation: vertical (the default), horizontal, picture-plane, or any (random)."
_SHAPES = (
    "By default, the 32 shapes of Khazoum et al. 2025. Give a number to use only that many, a set "
    "(train, validation, test or all), or spellings of shapes, such as bbbdddrrb,ffuubllll."
)


def _list(text: str, *flags: str) -> Any:
    return Option(*flags, metavar="LIST", help=text, show_default=False)


def _degrees(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        remedy = "Give degrees with commas between them, as in 0,22.5,45"
        raise refuse(f"{quoted(text)} in --disparities is not a number", remedy) from None


def design(
    output: options.OutputFolder,
    participants: Annotated[int, option("N", "The number of participants.")] = 24,
    blocks: Annotated[int, option("N", "The number of blocks for each participant.")] = 2,
    trials: Annotated[int, option("N", "The number of trials in each block.")] = 48,
    practice: Annotated[int, option("N", "The number of practice trials at the start.")] = 0,
    disparities: Annotated[_Items, _list(_DISPARITIES, "--disparities", "--disparity")] = None,
    axes: Annotated[_Items, _list(_AXES, "--axes", "--axis")] = None,
    shapes: Annotated[_Items, _list(_SHAPES, "--shapes", "--shape")] = None,
    seed: options.Seed = 0,
) -> None:
    """Plan a study: balanced trial lists, meshes, a logger for Unity, and a study file."""
    from vrbehavior.stimuli.design import folder

    lists: dict[str, Any] = {}
    if disparities:
        lists["disparities"] = list(map(_degrees, options.items(disparities)))
    if axes:
        lists["axes"] = [axis.lower() for axis in options.items(axes)]
    if shapes:
        lists["shapes"] = names = options.items(shapes)
        if len(names) == 1:
            lists["shapes"] = int(names[0]) if names[0].isdecimal() else names[0]
    counts: dict[str, Any] = {"participants": participants, "blocks": blocks, "trials": trials}
    table = folder.design(output, **counts, practice=practice, seed=seed, **lists)
    each = counted(len(table) // participants, "trial")
    terminal.note(
        f"Wrote {counted(participants, 'list')} of {each} to {output / folder.TRIALS_FILE}. The "
        "same folder holds the meshes, TrialLogger.cs for Unity, and the study file study.toml."
    )
