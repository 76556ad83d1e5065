"""The design command."""

from typing import Annotated, Any

from typer import Option

from vrbehavior.cli import options, terminal
from vrbehavior.errors import counted, quoted, refuse


def _count(text: str) -> Any:
    return Option(metavar="N", help=text)


def _list(plural: str, singular: str, text: str) -> Any:
    return Option(plural, singular, metavar="LIST", help=text, show_default=False)


def _degrees(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        remedy = "Give degrees with commas between them, as in 0,22.5,45"
        raise refuse(f"the disparity {quoted(text)} is not a number", remedy) from None


def design(
    output: options.OutputFolder,
    participants: Annotated[int, _count("How many participants get a list.")] = 24,
    blocks: Annotated[int, _count("How many blocks each list has.")] = 2,
    trials: Annotated[int, _count("How many trials each block has.")] = 48,
    practice: Annotated[int, _count("How many practice trials come first.")] = 0,
    disparities: Annotated[
        list[str] | None, _list("--disparities", "--disparity", "By default 0,60,120,180.")
    ] = None,
    axes: Annotated[
        list[str] | None,
        _list("--axes", "--axis", "Any of vertical (the default), horizontal, picture-plane, any."),
    ] = None,
    shapes: Annotated[
        list[str] | None,
        _list(
            "--shapes",
            "--shape",
            "By default the paper's 32. Or how many of those; train, validation, test or all; or "
            "spellings such as bbbdddrrb,ffuubllll.",
        ),
    ] = None,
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
        f"Wrote {counted(participants, 'list')} of {each} to {output / folder.TRIALS_FILE}, and "
        "beside it meshes, TrialLogger.cs and study.toml."
    )
