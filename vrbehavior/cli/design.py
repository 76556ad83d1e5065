"""The design command."""

import math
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
_SETUPS = (
    "The setups that each participant does: No-Action (nothing moves), Action (a thumbstick turns "
    "the right object; the default) or Grab (it follows the hand)."
)
_ORDER = "The order of the setups: counterbalanced (the default), or fixed as you list them."
_GROUPS = "Assign the participants in turn to these groups, such as control,training."
_BLOCKS = "The number of blocks of each setup. The default is 2, or 1 if there are several setups."
_MARGIN = "How far targets stay from a face-on view, in which their arms hide each other."
_PAPER = "Plan the trials of Khazoum et al. 2025: 50 of No-Action, and then 50 of Action."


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
    setups: Annotated[_Items, _list(_SETUPS, "--setups", "--setup")] = None,
    order: Annotated[str | None, option("NAME", _ORDER)] = None,
    groups: Annotated[_Items, _list(_GROUPS, "--groups", "--group")] = None,
    blocks: Annotated[int | None, option("N", _BLOCKS)] = None,
    trials: Annotated[
        int | None, option("N", "The number of trials in each block, by default 48.")
    ] = None,
    practice: Annotated[int, option("N", "The number of practice trials before each setup.")] = 0,
    disparities: Annotated[_Items, _list(_DISPARITIES, "--disparities", "--disparity")] = None,
    axes: Annotated[_Items, _list(_AXES, "--axes", "--axis")] = None,
    shapes: Annotated[_Items, _list(_SHAPES, "--shapes", "--shape")] = None,
    face_on_margin: Annotated[float, option("DEG", _MARGIN)] = 15,
    paper: Annotated[bool, Option("--paper", help=_PAPER)] = False,
    seed: options.Seed = 0,
) -> None:
    """Plan a study: balanced trial lists, the task's settings, and a study file."""
    from vrbehavior.stimuli.design import folder

    lists: dict[str, Any] = {}
    if disparities:
        lists["disparities"] = list(map(_degrees, options.items(disparities)))
    if axes:
        lists["axes"] = [axis.lower() for axis in options.items(axes)]
    if setups:
        lists["setups"] = options.items(setups)
    if groups:
        lists["groups"] = options.items(groups)
    if shapes:
        lists["shapes"] = names = options.items(shapes)
        if len(names) == 1:
            lists["shapes"] = int(names[0]) if names[0].isdecimal() else names[0]
    counts: dict[str, Any] = {"participants": participants, "blocks": blocks, "trials": trials}
    counts |= {"practice": practice, "face_on_margin_deg": face_on_margin, "seed": seed}
    table = folder.design(output, **counts, **lists, order=order and order.lower(), paper=paper)
    each = counted(len(table) // participants, "trial")
    terminal.note(
        f"Wrote {counted(participants, 'list')} of {each} to {output / folder.TRIALS_FILE}. "
        "Beside it, task.toml holds the instructions and the task's settings, and study.toml the "
        f"planned analysis. To run the task, type: vrbehavior run {output}"
    )
    n_orders = math.factorial(table["setup"].nunique()) if "setup_order" in table else 1
    n_cells = len(folder.SIDES) * n_orders * len(lists.get("groups", [None]))
    if n_cells > len(folder.SIDES) and participants % n_cells:
        terminal.note(
            f"The counterbalancing is complete only with a multiple of {n_cells} participants."
        )
