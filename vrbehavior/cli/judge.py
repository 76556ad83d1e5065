"""The command ``model judge``, which has an agent answer a lab's pictures."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument

from vrbehavior._utils.files import whole_folder
from vrbehavior.cli import terminal
from vrbehavior.cli.options import Weights, option, output_file
from vrbehavior.errors import counted


def judge(
    pairs: Annotated[
        Path,
        Argument(
            metavar="PAIRS",
            help="A picture that holds two figures, a folder of such pictures, or a table that "
            "lists picture files in columns named target and movable, or in one named image.",
        ),
    ],
    output: Annotated[Path, output_file("The file for the answers, or - to print.")] = Path("-"),
    agent: Annotated[
        str | None,
        option(
            "NAME",
            "neural-general takes cube figures in any style. neural takes only line drawings "
            "like those of Khazoum et al. 2025, and is the default when a pair is two files.",
        ),
    ] = None,
    weights: Weights = None,
    images: Annotated[
        Path | None, option("DIR", "The pictures' folder, if it is not the table's own folder.")
    ] = None,
    figures: Annotated[
        Path | None, option("DIR", "A new folder for a figure of what the agent did on each pair.")
    ] = None,
) -> None:
    """Have a neural agent say "same" or "different" to pairs of figures in picture files."""
    from vrbehavior.io.export import tables
    from vrbehavior.modeling.registry import require_torch

    require_torch()
    from vrbehavior.modeling.neural.lookup import load_agent
    from vrbehavior.modeling.neural.picture_list import PictureList

    listed = PictureList(pairs, images)
    model = load_agent(agent, weights, listed.default_agent)
    pictures = [path for paths in listed.paths for path in paths]
    tables.check_table_outputs([output], [listed.source, model.weights_file, *pictures])
    with whole_folder(figures) if figures else nullcontext() as draft:
        judged = listed.beside(model.judge(listed))
        if draft:
            from vrbehavior.plot.agents.neural_agent import save_thinking

            save_thinking(model, listed.paths, draft)
    tables.write_tables({output: {"pairs": judged}})
    answers = judged["response_match"]
    terminal.note(
        f"The agent {model.name} judged {counted(len(judged), 'pair')}: {answers.sum():,} same, "
        f"{(~answers).sum():,} different, and {answers.isna().sum():,} with no answer."
    )
