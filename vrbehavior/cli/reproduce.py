"""The reproduce command."""

import textwrap
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vrbehavior.cli import terminal


def reproduce(
    folder: Annotated[
        Path | None,
        Argument(metavar="DIR", help="The study's two CSV files. Without it, they are downloaded."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the table, unrounded, as CSV."),
    ] = None,
) -> None:
    """Print the behavioural numbers of Khazoum et al. 2025 beside ours."""
    from vrbehavior import datasets, reproduction
    from vrbehavior.io.export import tables

    tables.check_table_outputs([output], datasets.study_files(folder) if folder else [])
    table = reproduction.reproduce(folder)
    tables.write_tables({output: {"reproduction": table}} if output else {})
    if output == tables.STANDARD_OUTPUT:
        return
    notes = {why: n for n, why in enumerate(table.loc[~table["agrees"], "explanation"].unique(), 1)}
    rows = [
        [
            row["quantity"] + (f" ({row['unit']})" if row["unit"] else ""),
            row["setup"],
            row["paper_says"],
            f"{row['ours']:.3f}".removesuffix(".000"),
            "yes" if row["agrees"] else f"NO [{notes[row['explanation']]}]",
        ]
        for row in table.to_dict("records")
    ]
    terminal.table(["Quantity", "Setup", "Paper", "Ours", "Agree"], rows, n_left=2)
    terminal.say()
    for why, number in notes.items():
        terminal.say(textwrap.fill(f"[{number}] {why}", 80, subsequent_indent="    "))
    terminal.say("\nOurs use the published detector. Its amplitudes come from folded angles, so")
    terminal.say("they are smaller than the rotations that people made: see docs/paper.md.")
