"""The reproduce command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from vrbehavior._utils.table import Table
from vrbehavior.cli import terminal
from vrbehavior.cli.options import output_file


def reproduce(
    folder: Annotated[
        Path | None,
        Argument(
            metavar="DIR", help="The folder of their two CSV files. By default they are downloaded."
        ),
    ] = None,
    output: Annotated[Path | None, output_file("Write the table, unrounded, as CSV.")] = None,
) -> None:
    """Recompute the behavioural results of Khazoum et al. 2025 from their data."""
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
    basis = (
        "Ours come from --method published, which folds angles at 180° as the paper did. Its "
        "amplitudes are therefore smaller than the rotations that people made: see docs/paper.md."
    )
    headers, is_text = ["Quantity", "Setup", "Paper", "Ours", "Agree"], [True, True] + [False] * 3
    reasons = [f"[{number}] {why}" for why, number in notes.items()]
    terminal.show(Table("", headers, rows, is_text, basis, reasons))
