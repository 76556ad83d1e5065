"""The command ``model judge``, which has an agent answer a lab's pictures."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from vrbehavior._utils.files import whole_folder
from vrbehavior.cli import terminal
from vrbehavior.cli.options import Axis, Images, LayoutPath, Weights, option, output_file
from vrbehavior.errors import counted

if TYPE_CHECKING:
    import pandas as pd


def _summary(judged: "pd.DataFrame", n_rows: int) -> str:
    parts = []
    if "response_match" in judged:
        said = judged["response_match"]
        parts += [f"{said.sum():,} same", f"{(~said).sum():,} different"]
    if "choice" in judged:
        parts.append(f"{judged['choice'].count():,} with a choice among alternatives")
    return (
        f"The agent {judged['agent'].iloc[0]} judged "
        f"{counted(len(judged), 'item' if 'choice' in judged else 'pair')}: {', '.join(parts)}, "
        f"and {judged['reason'].count():,} with no answer."
        + f" They stand in {n_rows:,} rows of the table."
        * (n_rows > len(judged))
    )


def judge(
    pairs: Annotated[
        Path,
        Argument(
            metavar="PICTURES",
            help="A picture of one item, a folder of such pictures, or a table that lists picture "
            "files: in a column named image, or in target and movable, or in target, "
            "alternative_1, alternative_2 and so on.",
        ),
    ],
    output: Annotated[Path, output_file("The file for the answers, or - to print.")] = Path("-"),
    agent: Annotated[
        str | None,
        option(
            "NAME",
            "neural-general (the default) takes cube figures in any style. general-aligner also "
            "gives the time that people would take, and flat-aligner does that for letters, hands "
            "and polygons. neural takes only the line drawings of Khazoum et al. 2025.",
        ),
    ] = None,
    axis: Axis = "any",
    matches: Annotated[
        int | None,
        option("N", "How many of an item's alternatives match. The agent then chooses that many."),
    ] = None,
    weights: Weights = None,
    images: Images = None,
    layout: LayoutPath = None,
    figures: Annotated[
        Path | None, option("DIR", "A new folder for a figure of what the agent did on each item.")
    ] = None,
) -> None:
    """Have an agent take a test from its pictures.

    It says "same" or "different" to a pair of figures, and chooses among a target's alternatives.
    """
    from vrbehavior.io.export import tables
    from vrbehavior.modeling import judging
    from vrbehavior.modeling.picture_list import PictureList

    listed = PictureList(pairs, images, layout)
    model = judging.agent_for_pictures(agent, weights, axis)
    own_weights = map(Path, getattr(model, "sources", {}) if weights else [])
    tables.check_table_outputs([output], [*listed.files, *own_weights])
    with whole_folder(figures) if figures else nullcontext() as draft:
        answers = judging.answers_to(listed, model, matches)
        if draft:
            from vrbehavior.plot.agents.neural_agent import save_figures

            save_figures(model, answers[listed.is_first], listed.paths, draft)
    tables.write_tables({output: {"pairs": listed.beside(answers)}})
    terminal.note(_summary(answers[listed.is_first], len(answers)))
