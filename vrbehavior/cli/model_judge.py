"""The model judge command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vrbehavior.cli import terminal
from vrbehavior.cli.options import Weights


def judge(
    pairs: Annotated[
        Path, Argument(metavar="PAIRS.csv", help="Image files, in columns target and movable.")
    ],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="The table to write; - is standard output."),
    ] = Path("-"),
    weights: Weights = None,
) -> None:
    """Say "same" or "mirror" to pairs of images: adds response_match and n_actions to each row."""
    from vrbehavior.io.export import tables
    from vrbehavior.modeling.neural.judging import PairsFile
    from vrbehavior.modeling.neural.weights import load_networks, weights_path

    listed = PairsFile(pairs)
    images = [path for paths in listed.paths.values() for path in paths]
    tables.check_table_outputs([output], [pairs, weights_path(weights), *images])
    judged = listed.judged(load_networks(weights))
    tables.write_tables({output: {"pairs": judged}})
    answers = judged["response_match"]
    terminal.note(
        f"Judged {len(judged):,} pairs: {answers.sum():,} same, {(~answers).sum():,} mirror, "
        f"{answers.isna().sum():,} with no answer after six rotations."
    )
