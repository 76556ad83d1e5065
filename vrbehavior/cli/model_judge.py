"""The model judge command."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from vrbehavior._utils.files import whole_folder
from vrbehavior.cli import terminal
from vrbehavior.cli.options import Weights
from vrbehavior.errors import counted, refuse

if TYPE_CHECKING:
    from vrbehavior.modeling.neural.general.judgement import Judgement


def _save_figure(folder: Path, row: int, judgement: "Judgement") -> None:
    from matplotlib.figure import Figure

    from vrbehavior.plot.agents.general_agent import draw_judgement, size_in

    figure = Figure(size_in(judgement), layout="constrained")
    draw_judgement(judgement, figure.subplots())
    figure.savefig(folder / f"{row + 1:05}.png", dpi=110)


def judge(
    pairs: Annotated[
        Path,
        Argument(
            metavar="PAIRS",
            help="A table that names pictures, in columns target and movable or in one column "
            "image. Or a picture that holds two figures, or a folder of them.",
        ),
    ],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="The table to write; - is standard output."),
    ] = Path("-"),
    agent: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="general takes any style. compact takes the paper's, and is the default for "
            "target and movable files.",
        ),
    ] = None,
    weights: Weights = None,
    images: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where the pictures are, if not beside the table."),
    ] = None,
    figures: Annotated[
        Path | None,
        Option(metavar="DIR", help="Draw what the general agent saw and did, a file for each row."),
    ] = None,
) -> None:
    """Say "same" or "different" to pairs of figures, and add the answer to each row."""
    from vrbehavior.io.export import tables
    from vrbehavior.modeling.neural.judging import agent_for, judged_by_compact, judged_by_general
    from vrbehavior.modeling.neural.picture_list import PictureList
    from vrbehavior.modeling.neural.weight_files import weights_path

    listed = PictureList(pairs, images)
    agent = agent_for(listed, agent, weights)
    if figures and agent != "general":
        raise refuse("--figures shows the general agent", "Add --agent general")
    inputs = [
        listed.source,
        weights_path(weights, agent),
        *(x for row in listed.paths for x in row),
    ]
    tables.check_table_outputs([output], inputs)
    with ExitStack() as drafts:
        if figures:
            draft = drafts.enter_context(whole_folder(figures))
            judged = judged_by_general(listed, weights, lambda *one: _save_figure(draft, *one))
        else:
            judged = (judged_by_general if agent == "general" else judged_by_compact)(
                listed, weights
            )
    tables.write_tables({output: {"pairs": judged}})
    answers = judged["response_match"]
    other, why = ("different", "") if agent == "general" else ("mirror", " after six rotations")
    terminal.note(
        f"Judged {counted(len(judged), 'pair')}: {answers.sum():,} same, "
        f"{(~answers).sum():,} {other}, {answers.isna().sum():,} with no answer{why}."
    )
